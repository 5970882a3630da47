"""The command line. It calls the public API, which is imported only when a command runs."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence

import gtr_ctrl
from gtr_ctrl.cli import conversion, evaluation, exporting, generation, reproduction, studio, training, transforms
from gtr_ctrl.cli.common import EXIT_FAILURE, EXIT_INTERRUPTED, EXIT_SUCCESS, EXIT_USAGE, print_error
from gtr_ctrl.cli.streams import TrustedText, guard_streams
from gtr_ctrl.errors import GtrCtrlError, RequestError

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from typing import NoReturn

_GC_THRESHOLD = 100_000  # allocations. At the default, garbage collection takes a tenth of a short run.


class _CommandLineParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RequestError(f"{message}; see {self.prog} --help")

    def print_help(self, file: object = None) -> None:
        sys.stdout.write(TrustedText(self.format_help()))  # keeps argparse's color escapes


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Without `argv`, it owns the process and tunes the collector."""
    if argv is None:
        gc.set_threshold(_GC_THRESHOLD)
        atexit.register(_skip_final_collection)
    with guard_streams() as stdout:
        exit_status = _run_command(argv)
        stdout.flush()
        # A broken pipe means that the reader, such as `head`, needs no more output.
        if stdout.error and not isinstance(stdout.error, BrokenPipeError):
            print(f"gtr-ctrl: cannot write to standard output: {stdout.error.strerror}", file=sys.stderr)
            return exit_status or EXIT_FAILURE
        return exit_status


def _skip_final_collection() -> None:
    if "torch" not in sys.modules:  # its compiler would report every remaining object as a leak
        gc.freeze()


def _build_parser() -> argparse.ArgumentParser:
    parser = _CommandLineParser(
        prog="gtr-ctrl", description="Generate playable band tablature, steered by genre and instruments."
    )
    parser.add_argument("--version", action="version", version=f"gtr-ctrl {gtr_ctrl.__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (generation, transforms, studio, conversion, evaluation, reproduction, training, exporting):
        module.add_commands(subparsers)
    return parser


def _run_command(argv: Sequence[str] | None) -> int:
    parser = _build_parser()
    try:
        args = parser.parse_args(argv)
        parser = args.parser
        return args.handler(args) or EXIT_SUCCESS
    except SystemExit as system_exit:
        if system_exit.code != 0:
            raise
        return EXIT_SUCCESS  # --help or --version, whose output has yet to be flushed
    except GtrCtrlError as error:
        print_error(error.message, parser)
        return EXIT_USAGE if isinstance(error, RequestError) else EXIT_FAILURE
    except KeyboardInterrupt:
        print("gtr-ctrl: interrupted; run the same command to resume", file=sys.stderr)
        return EXIT_INTERRUPTED
    except OSError as error:
        prefix = f"{error.filename}: " if error.filename else ""
        print(f"gtr-ctrl: {prefix}{error.strerror or error}; check the disk and its permissions", file=sys.stderr)
        return EXIT_FAILURE
