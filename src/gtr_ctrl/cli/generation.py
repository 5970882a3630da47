"""`gtr-ctrl generate`, `continue`, `add-track` and `rewrite`."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Sequence

import gtr_ctrl
from gtr_ctrl import defaults
from gtr_ctrl.cli import common
from gtr_ctrl.cli.streams import TrustedText

_PREVIEW_BAR_COUNT = 4
_PROGRESS_DELAY_SECONDS = 1  # a shorter run shows no progress
_CLEAR_PROGRESS_LINE = f"\r{'':30}\r"
_EDIT_OUTPUT_DEFAULT = "FILE-SEED, in the directory of FILE"


class JoinWordsAction(argparse.Action):
    """Joins one or more words with spaces, so that a value such as `G major` needs no quotes."""

    def __init__(self, option_strings: list[str], dest: str, **settings: object) -> None:
        super().__init__(option_strings, dest, nargs="+", **settings)  # type: ignore[arg-type]

    def __call__(self, parser: object, namespace: object, values: object, option_string: object = None) -> None:
        setattr(namespace, self.dest, " ".join(values))  # type: ignore[arg-type]


def add_commands(subparsers: common.Subparsers) -> None:
    _add_generate_command(subparsers)

    parser = add_edit_command(
        subparsers, "continue", _run_continue, "add bars at the end of your song", "riff.gp5 --bars 16 -o longer.gp5"
    )
    _add_length_options(
        parser, 'reusing those that FILE marks; without markers, FILE is the first: "verse chorus verse"'
    )
    _add_shared_options(parser, _EDIT_OUTPUT_DEFAULT)

    parser = add_edit_command(
        subparsers,
        "add-track",
        _run_add_track,
        "add instruments to your song",
        "song.gp5 --instrument bass -o band.gp5",
    )
    parser.add_argument(
        "--instrument",
        "--instruments",
        dest="instruments",
        action=JoinWordsAction,
        required=True,
        metavar="NAMES",
        help="separated by commas: bass, drums, guitar, rhythm, lead, or any that generate accepts; "
        "or harmony or harmony:sixths, for a twin guitar",
    )
    parser.add_argument("--track", type=int, metavar="N", help="the track that a harmony follows (default: the melody)")
    add_bar_selection_options(parser, "play only in")
    _add_shared_options(parser, _EDIT_OUTPUT_DEFAULT)

    parser = add_edit_command(
        subparsers, "rewrite", _run_rewrite, "regenerate some bars of your song", "song.gp5 --bars 9-12 -o new.gp5"
    )
    add_bar_selection_options(parser, "regenerate", has_default=False)
    parser.add_argument(
        "--track",
        "--tracks",
        dest="tracks",
        type=_parse_rewritten_tracks,
        action="extend",
        metavar="N",
        help="only these tracks, separated by commas and numbered from 1, each with optional track controls, as in "
        "2:lead:bend (default: all that play in those bars)",
    )
    _add_shared_options(parser, _EDIT_OUTPUT_DEFAULT)


def _add_generate_command(subparsers: common.Subparsers) -> None:
    parser = common.add_command(
        subparsers,
        "generate",
        _run_generate,
        help="generate a new tab",
        description="Generate a new tab. The model chooses whatever you omit.",
        epilog="example: gtr-ctrl generate --genre metal --instruments distorted,distorted,bass,drums -o song.gp5",
    )
    parser.add_argument(
        "--instruments",
        action=JoinWordsAction,
        metavar="NAMES",
        help="separated by commas: distorted, clean, acoustic, bass, drums, vocals, leads, piano, pads; a repeated "
        "name adds another track; a role and track controls follow a name, as in distorted:rhythm:palm-mute, "
        "clean:arpeggio or drums:half-time",
    )
    _add_length_options(parser, 'with any settings of their own: "intro:4 verse(Em C, no bass) x2 chorus solo chorus"')
    parser.add_argument("--time", metavar="7/8", help="the time signature")
    parser.add_argument(
        "--tuning",
        action=JoinWordsAction,
        help="standard, drop-d, drop-c, eb, dadgad, open-g, seven-string and more, or notes",
    )
    parser.add_argument("--capo", type=int, default=0, metavar="FRET", help="for all guitars except the bass")
    parser.add_argument("--unconstrained", action="store_true", help="allow instruments that were not requested")
    _add_shared_options(parser, "song-SEED.gp5")


def add_edit_command(
    subparsers: common.Subparsers, name: str, handler: common.Handler, summary: str, example: str
) -> argparse.ArgumentParser:
    parser = common.add_command(
        subparsers,
        name,
        handler,
        help=summary,
        description=f"{summary.capitalize()}. The rest is preserved. Key and genre are estimated from the notes.",
        epilog=f"example: gtr-ctrl {name} {example}",
    )
    parser.add_argument("tab", metavar="FILE", help=common.TAB_HELP)
    common.add_encoding_option(parser)
    return parser


def _add_length_options(parser: argparse.ArgumentParser, form_help: str) -> None:
    parser.add_argument("--bars", type=int, metavar="N", help=f"the number of new bars (default: {defaults.BARS})")
    parser.add_argument("--form", action=JoinWordsAction, help=f"sections and their bar counts, {form_help}")
    parser.add_argument("--loop", action="store_true", help="the end leads back to the start")
    parser.add_argument("--tempo", type=int, metavar="BPM", help="quarter notes per minute")
    parser.add_argument("--swing", action="store_true", help="a triplet feel")


def _add_shared_options(parser: argparse.ArgumentParser, default_output: str) -> None:
    levels = "|".join(defaults.LEVELS)
    difficulties = "|".join(defaults.DIFFICULTIES)
    parser.add_argument(
        "--genre",
        action=JoinWordsAction,
        help="metal, rock, punk, folk, classical, pop, jazz, blues and more, or a subgenre such as thrash-metal, "
        "grunge or pop-punk; an unknown name lists them all",
    )
    parser.add_argument("--like", metavar="TAB", help="a style prompt: the model reads an excerpt of this tab first")
    parser.add_argument("--key", action=JoinWordsAction, help='such as "G major", Em, "D dorian" or "A blues"')
    parser.add_argument(
        "--chords",
        action=JoinWordsAction,
        help='one per bar ("Em C G D"), grouped by bar lines ("Em | C G"), or twelve-bar',
    )
    parser.add_argument("--density", metavar=levels, help="the number of onsets per bar")
    parser.add_argument("--variation", metavar=levels, help="the share of distinct bars; to vary a riff, see vary")
    parser.add_argument(
        "--difficulty",
        metavar=difficulties,
        help="in speed, stretches, shifts and techniques; to make a part easier, see simplify",
    )
    add_sampling_options(parser)
    parser.add_argument(
        "--guidance",
        type=float,
        metavar="SCALE",
        help="classifier-free guidance in every bar; 1 is off (default: 2, in bars 1-4 and from bar 17 of a new song; "
        "off for the paper's models)",
    )
    add_output_options(parser, default_output)


def add_sampling_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, metavar="N", help="the same seed gives the same notes (default: random)")
    parser.add_argument(
        "--takes",
        type=int,
        default=1,
        metavar="N",
        help="the number of takes; t.gp5 becomes t-1.gp5, t-2.gp5 and so on",
    )
    parser.add_argument(
        "--temperature",
        type=float,
        metavar="T",
        help="lower is more repetitive, higher more random (default: 1; 1.2 for the paper's models)",
    )
    parser.add_argument("--top-k", type=int, metavar="K", help="keep the K most probable tokens (default: 0, all)")
    parser.add_argument(
        "--top-p", type=float, metavar="P", help="nucleus sampling (default: 1, off; 0.9 for the paper's models)"
    )
    parser.add_argument(
        "--min-p",
        type=float,
        metavar="P",
        help="drop tokens below P times the top probability (default: 0.008; 0, off, for the paper's models)",
    )
    common.add_model_option(parser)


def add_bar_selection_options(parser: argparse.ArgumentParser, scope: str, has_default: bool = True) -> None:
    default_help = " (default: all)" if has_default else ""
    parser.add_argument("--bars", metavar="9-12", help=f"{scope} these bars, numbered from 1{default_help}")
    parser.add_argument("--section", action=JoinWordsAction, help=f"{scope} this marked section, such as chorus")


def add_output_options(parser: argparse.ArgumentParser, default_output: str) -> None:
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help=f"ending in .gp5, .gp, .musicxml, .mid, .tab or .txt (default: {default_output})",
    )
    common.add_force_option(parser)


def _parse_rewritten_tracks(text: str) -> Sequence[int | str]:
    """Leave a list with track controls to `rewrite`, which knows the instruments."""
    return [text] if ":" in text else common.parse_track_list(text)


def _run_generate(args: argparse.Namespace) -> None:
    create_takes(gtr_ctrl.generate, args, None)


def _run_continue(args: argparse.Namespace) -> None:
    create_takes(gtr_ctrl.continue_song, args, args.tab)


def _run_add_track(args: argparse.Namespace) -> None:
    create_takes(gtr_ctrl.add_track, args, args.tab)


def _run_rewrite(args: argparse.Namespace) -> None:
    create_takes(gtr_ctrl.rewrite, args, args.tab)


def create_takes(
    api_function: Callable[..., list[gtr_ctrl.Take]], args: argparse.Namespace, input_path: str | None
) -> None:
    """Call `api_function` and print its takes. `input_path` is the edited file, or None for a new song."""
    if args.output is None:
        args.output = get_default_output(input_path or "song")
    on_progress = _make_progress_printer() if sys.stderr.isatty() else None
    takes = api_function(**common.get_keyword_arguments(args), on_progress=on_progress)
    if sys.stdout.isatty():
        print_preview(takes[0])
    for take in takes:
        common.print_left_out(take.path, take.left_out)
        print(_format_summary(take, is_edit=input_path is not None))
    _print_remarks(takes)


def get_default_output(input_path: str, name_suffix: str = "{seed}") -> str:
    """Return a path template next to the input."""
    from gtr_ctrl.formats.discovery import get_edit_suffix

    if input_path == defaults.STANDARD_INPUT:
        return f"song-{name_suffix}.gp"
    return f"{os.path.splitext(input_path)[0]}-{name_suffix}{get_edit_suffix(input_path)}"


def _make_progress_printer() -> Callable[[int, int], None]:
    start_time = time.monotonic() + _PROGRESS_DELAY_SECONDS

    def print_progress(completed_count: int, total_count: int) -> None:
        if time.monotonic() > start_time:
            is_finished = completed_count >= total_count
            line = _CLEAR_PROGRESS_LINE if is_finished else f"\r{completed_count} of {total_count} bars"
            sys.stderr.write(TrustedText(line))

    return print_progress


def print_preview(take: gtr_ctrl.Take | gtr_ctrl.TransformResult) -> None:
    track_number = take.tracks[0] if len(take.tracks) == 1 else None
    bar_numbers = take.bars[:_PREVIEW_BAR_COUNT]
    print(gtr_ctrl.show(take.score, track_number, bar_numbers, width=common.get_terminal_width()), end="\n\n")


def _format_summary(take: gtr_ctrl.Take, is_edit: bool) -> str:
    details = [f"seed {take.seed}", take.genre, take.key]
    if is_edit:
        details.append(
            "bars " + " and ".join(f"{numbers[0]}-{numbers[-1]}" for numbers in take.bar_ranges or [take.bars])
        )
    else:
        bar_noun = "bar" if len(take.bars) == 1 else "bars"
        details += [f"{len(take.bars)} {bar_noun}", f"{take.score.tempo.bpm:g} bpm"]
    track_names = ", ".join(take.score.tracks[track_number - 1].name for track_number in take.tracks)
    return f"{take.path}: {', '.join(filter(None, details))}; {track_names}"


def _print_remarks(takes: list[gtr_ctrl.Take]) -> None:
    """Print a remark that all takes share once, and any other with the path of its take."""
    shared_remarks = [remark for remark in takes[0].remarks if all(remark in take.remarks for take in takes)]
    common.print_remarks(shared_remarks)
    for take in takes:
        common.print_remarks([remark for remark in take.remarks if remark not in shared_remarks], take.path)
