"""`gtr-ctrl reproduce`."""

import argparse
import os

import gtr_ctrl
from gtr_ctrl.cli import common


def add_commands(subparsers: common.Subparsers) -> None:
    parser = common.add_command(
        subparsers,
        "reproduce",
        _run_reproduce,
        help="rerun the paper's experiments",
        description="Rerun the paper's experiments and write a report. A repeated run resumes. Needs the paper extra.",
    )
    parser.add_argument("corpus", metavar="CORPUS", help="a directory from gtr-ctrl prepare with --labels")
    parser.add_argument("-o", "--output", metavar="REPORT", required=True, help="the output directory")
    parser.add_argument(
        "--model",
        dest="models",
        type=_parse_named_directory,
        action="append",
        metavar="[NAME=]DIR",
        help='once for each model, or "shipped" (the default); give the paper\'s three variants the same NAME',
    )
    parser.add_argument(
        "--samples",
        type=_parse_named_directory,
        action="append",
        metavar="NAME=DIR",
        help="another model's tabs, in DIR/GROUP/PROMPT/",
    )
    parser.add_argument("--classifier", metavar="DIR", help="one from train-gpbert (default: the pretrained one)")
    parser.add_argument(
        "--experiments", metavar="NAMES", help="any of instruments,genres,likelihood,classifiers (default: all)"
    )
    parser.add_argument("--bars", type=int, metavar="N", help="bars per sample (default: 34, the paper's mean)")
    parser.add_argument("--count", type=int, metavar="N", help="samples per group and prompt (default: the paper's)")
    parser.add_argument("--songs", type=int, metavar="N", help="test songs to measure (default: all)")
    parser.add_argument("--quick", action="store_true", help="5 samples of 8 bars per group and prompt, and 50 songs")
    for option, value_type in (("--temperature", float), ("--top-k", int), ("--top-p", float), ("--min-p", float)):
        parser.add_argument(option, type=value_type, metavar="X", help="for every model (default: each model's own)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="for the prompts and the samples (default: 0)")


def _parse_named_directory(text: str) -> str | tuple[str, str]:
    """Split NAME=DIR, unless the whole text is an existing directory."""
    name, separator, directory = text.partition("=")
    return (name, directory) if separator and not os.path.isdir(text) else text


def _run_reproduce(args: argparse.Namespace) -> None:
    print(gtr_ctrl.reproduce(**common.get_keyword_arguments(args), progress=True))
