"""`gtr-ctrl convert` and `show`."""

import argparse
import os

import gtr_ctrl
from gtr_ctrl.cli import common


def add_commands(subparsers: common.Subparsers) -> None:
    parser = common.add_command(
        subparsers,
        "convert",
        _run_convert,
        help="convert a tab, or a directory of tabs",
        description="Reads Guitar Pro 3 to 8, text tab, MIDI, MusicXML and DadaGP. "
        "Writes .gp5, .gp, .musicxml, .mid, .tab, .txt (DadaGP), .pdf and .wav.",
    )
    parser.add_argument("source", metavar="IN", help="a tab, - for standard input, or a directory tree")
    parser.add_argument("output", metavar="OUT", help="a file, whose extension selects the format, or a directory")
    parser.add_argument(
        "--to", metavar="FORMAT", help="for a directory: gp5, gp, musicxml, midi, tab, dadagp, pdf or wav"
    )
    _add_track_option(parser)
    parser.add_argument(
        "--tuning", help='finger the guitars for drop-d, dadgad, "C G D G B D" and so on; the basses for bass-drop-d'
    )
    parser.add_argument("--capo", type=int, metavar="FRET", help="finger the guitars for this capo")
    common.add_all_formats_option(parser)
    common.add_encoding_option(parser)
    common.add_force_option(parser)

    parser = common.add_command(
        subparsers, "show", _run_show, help="print a tab", description="Print a song's summary and tablature."
    )
    parser.add_argument("tab", metavar="FILE", help=common.TAB_HELP)
    _add_track_option(parser)
    parser.add_argument("--bars", metavar="1-8", help="only these bars")
    parser.add_argument("--width", type=int, metavar="N", help="characters per line (default: the terminal's width)")
    common.add_encoding_option(parser)


def _add_track_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--track",
        type=common.parse_track_list,
        action="extend",
        metavar="1,3",
        help="only these tracks, numbered from 1",
    )


def _run_convert(args: argparse.Namespace) -> int:
    results = gtr_ctrl.convert(**common.get_keyword_arguments(args), progress=True)
    for result in results:
        common.print_remarks(result.remarks, result.source if os.path.isdir(args.source) else None)
        common.print_left_out(result.output, result.left_out)
    errors = [result.error for result in results if result.error]
    for error in errors:
        common.print_error(error, args.parser)
    if os.path.isdir(args.source):
        print(f"{args.output}: {len(results) - len(errors):,} converted, {len(errors):,} failed")
    else:
        print(results[0].output)
    return common.EXIT_FAILURE if errors else common.EXIT_SUCCESS


def _run_show(args: argparse.Namespace) -> None:
    width = common.get_terminal_width() if args.width is None else args.width
    score, remarks = gtr_ctrl.resolve_tab(args.tab, args.encoding)
    print(gtr_ctrl.show(score, args.track, args.bars, width=width))
    common.print_remarks(remarks)
