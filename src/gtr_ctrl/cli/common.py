"""Helpers that several commands share.

Every command module is imported at startup, so none of them imports `typing` or the library at module level.
"""

import argparse
import shutil
import sys
from collections.abc import Callable, Sequence

from gtr_ctrl import defaults
from gtr_ctrl.errors import ErrorMessage, Parameter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

type Subparsers = argparse._SubParsersAction[Any]
type Handler = Callable[[argparse.Namespace], int | None]  # returns the exit status; None means 0

TAB_HELP = "Guitar Pro, text tab, MIDI, MusicXML or DadaGP; - is standard input"

EXIT_SUCCESS = 0
EXIT_FAILURE = 1
EXIT_USAGE = 2
EXIT_INTERRUPTED = 130  # what a shell reports for SIGINT

# Parameters of other commands, which a message may mention, whose option is not their name with hyphens.
_OPTION_NAMES = {"start_from": "--from"}


def add_command(subparsers: Subparsers, name: str, handler: Handler, **settings: Any) -> argparse.ArgumentParser:
    """Add a subcommand. Its namespace holds `handler` and `parser` beside the arguments."""
    parser: argparse.ArgumentParser = subparsers.add_parser(name, **settings)
    parser.set_defaults(handler=handler, parser=parser)
    return parser


def add_encoding_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoding",
        metavar="CHARSET",
        help="of the text in Guitar Pro 3 to 5 files, such as cp1251, gbk or shift_jis (default: detected)",
    )


def add_all_formats_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--all-formats", action="store_true", help="in a directory, also read text tab, MIDI and MusicXML files"
    )


def add_subset_options(parser: argparse.ArgumentParser, default_split: str) -> None:
    parser.add_argument("--split", help=f"of a corpus: training, validation or test (default: {default_split})")
    parser.add_argument("--count", type=int, metavar="N", help="only a random subset of N songs")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="selects the random songs (default: 0)")


def add_force_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="overwrite existing files")


def add_model_option(parser: argparse.ArgumentParser, description: str = "a model from train or finetune") -> None:
    parser.add_argument("--model", metavar="DIR", help=f"{description} (default: the pretrained one)")


def get_keyword_arguments(args: argparse.Namespace) -> dict[str, Any]:
    """Return a command's arguments, whose names are the parameter names of its API function."""
    return {name: value for name, value in vars(args).items() if name not in ("handler", "parser")}


def get_terminal_width() -> int:
    return max(shutil.get_terminal_size((defaults.TAB_WIDTH, 0)).columns, defaults.MIN_TAB_WIDTH)


def format_parameter(parameter: Parameter, parser: argparse.ArgumentParser) -> str:
    """Spell a parameter of the Python API as the argument of the command that `parser` parses."""
    name = _OPTION_NAMES.get(parameter.name, "--" + parameter.name.replace("_", "-"))
    for action in parser._actions:
        if action.dest == parameter.name:
            long_options = (option for option in action.option_strings if option.startswith("--"))
            name = next(long_options, str(action.metavar))  # a positional argument has only its metavar
    if parameter.value is None or parameter.value is True:
        return name
    if parameter.value is False:
        return "--no-" + name.removeprefix("--")
    value = str(parameter.value)
    return f'{name} "{value}"' if " " in value else f"{name} {value}"


def print_error(message: ErrorMessage, parser: argparse.ArgumentParser) -> None:
    """Print one line to standard error, with each parameter spelled as an argument of `parser`."""
    text = message.respell(lambda parameter: format_parameter(parameter, parser))
    print("gtr-ctrl:", *text.splitlines(), file=sys.stderr)


def print_remarks(remarks: Sequence[str], path: object = None) -> None:
    for remark in remarks:
        print("note:", remark if path is None else f"{path}: {remark}", file=sys.stderr)


def print_left_out(path: object, left_out: Sequence[str]) -> None:
    if left_out:
        print(f"{path}: left out: {', '.join(left_out)}", file=sys.stderr)


def parse_track_list(text: str) -> list[int]:
    """Parse an option value such as "1,3"."""
    try:
        return [int(word) for word in text.replace(",", " ").split() or [text]]
    except ValueError:
        raise argparse.ArgumentTypeError(f"invalid track number {text!r}") from None
