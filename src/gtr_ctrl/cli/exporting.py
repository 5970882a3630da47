"""`gtr-ctrl export`."""

import argparse

import gtr_ctrl
from gtr_ctrl import defaults
from gtr_ctrl.cli import common


def add_commands(subparsers: common.Subparsers) -> None:
    parser = common.add_command(
        subparsers,
        "export",
        _run_export,
        help="write a corpus as tokens, to train another model",
        description="Write one JSON object per song: path, artist, split, genre, tags, tokens and ids.",
        epilog="example: gtr-ctrl export corpus -o tokens.jsonl --language dadagp",
    )
    parser.add_argument("corpus", metavar="CORPUS", help="a directory that prepare wrote")
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="the JSON Lines file to write")
    parser.add_argument(
        "--language",
        default=defaults.LANGUAGES[0],
        metavar="|".join(defaults.LANGUAGES),
        help="the tokenization (default: %(default)s)",
    )
    parser.add_argument("--genre", help="only this genre's songs")
    common.add_subset_options(parser, "all")
    common.add_force_option(parser)


def _run_export(args: argparse.Namespace) -> None:
    song_counts = gtr_ctrl.export_corpus(**common.get_keyword_arguments(args), progress=True)
    print(f"{args.output}: " + ", ".join(f"{count:,} {split}" for split, count in song_counts.items()) + " songs")
