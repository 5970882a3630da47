"""`gtr-ctrl transpose`, `vary` and `simplify`."""

import argparse
import sys
from collections.abc import Callable

import gtr_ctrl
from gtr_ctrl import defaults
from gtr_ctrl.cli import common, generation


def add_commands(subparsers: common.Subparsers) -> None:
    parser = _add_transform_command(
        subparsers,
        "transpose",
        _run_transpose,
        "change your song's key, tuning or capo",
        "--semitones -2",
        "all but drums",
    )
    parser.add_argument("--semitones", type=int, metavar="N", help="up if positive")
    parser.add_argument("--key", action=generation.JoinWordsAction, help='the new key, such as G or "F# minor"')
    parser.add_argument(
        "--tuning", action=generation.JoinWordsAction, help="refinger the guitars for this tuning; the pitches stay"
    )
    parser.add_argument("--capo", type=int, metavar="FRET", help="refinger the guitars for this capo; 0 removes one")
    common.add_model_option(parser)
    generation.add_output_options(parser, "FILE-transposed, in the directory of FILE")

    parser = _add_transform_command(
        subparsers, "vary", _run_vary, "vary the riffs of your song", "--bars 9-12 --takes 3", "guitars and basses"
    )
    _add_amount_option(parser, defaults.VARIATION_AMOUNT, "the share of the onsets to change")
    parser.add_argument("--keep", metavar="rhythm|pitches", help="what must not change")
    generation.add_sampling_options(parser)
    generation.add_output_options(parser, "FILE-SEED, in the directory of FILE")

    parser = _add_transform_command(
        subparsers, "simplify", _run_simplify, "make your song easier to play", "--track 1", "guitars and basses"
    )
    _add_amount_option(parser, defaults.SIMPLIFICATION_AMOUNT, "the share by which the difficulty should fall")
    generation.add_output_options(parser, "FILE-simplified, in the directory of FILE")


def _add_transform_command(
    subparsers: common.Subparsers, name: str, handler: common.Handler, summary: str, example: str, default_tracks: str
) -> argparse.ArgumentParser:
    parser = generation.add_edit_command(subparsers, name, handler, summary, f"song.gp5 {example} -o new.gp5")
    parser.description = f"{summary.capitalize()}. Other bars and tracks are preserved."
    generation.add_bar_selection_options(parser, "only")
    parser.add_argument(
        "--track",
        "--tracks",
        dest="tracks",
        type=common.parse_track_list,
        action="extend",
        metavar="N",
        help=f"only these tracks, separated by commas and numbered from 1 (default: {default_tracks})",
    )
    return parser


def _add_amount_option(parser: argparse.ArgumentParser, default: float, description: str) -> None:
    parser.add_argument(
        "--amount", type=float, default=default, metavar="X", help=f"{description}, from 0 to 1 (default: {default})"
    )


def _run_transpose(args: argparse.Namespace) -> None:
    _run_transform(gtr_ctrl.transpose, args, "transposed")


def _run_simplify(args: argparse.Namespace) -> None:
    _run_transform(gtr_ctrl.simplify, args, "simplified")


def _run_vary(args: argparse.Namespace) -> None:
    generation.create_takes(gtr_ctrl.vary, args, args.tab)


def _run_transform(
    api_function: Callable[..., gtr_ctrl.TransformResult], args: argparse.Namespace, name_suffix: str
) -> None:
    if args.output is None:
        args.output = generation.get_default_output(args.tab, name_suffix)
    result = api_function(**common.get_keyword_arguments(args))
    if sys.stdout.isatty():
        generation.print_preview(result)
    common.print_left_out(result.path, result.left_out)
    track_names = ", ".join(result.score.tracks[track_number - 1].name for track_number in result.tracks)
    print(f"{result.path}: bars {result.bars[0]}-{result.bars[-1]}; {track_names}")
    common.print_remarks(result.remarks)
