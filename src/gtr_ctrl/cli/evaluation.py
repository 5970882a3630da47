"""`gtr-ctrl evaluate` and `classify`."""

import argparse

import gtr_ctrl
from gtr_ctrl import defaults
from gtr_ctrl.cli import common
from gtr_ctrl.cli.streams import has_stdout_failed
from gtr_ctrl.cli.summary_table import convert_summary_to_json, format_cell, format_summary
from gtr_ctrl.errors import RequestError

_METRICS_LEGEND = "gc is MusPy's, at 960 ticks per quarter; gc_sixteenths follows the bar lines. - is undefined."
_MIN_COLUMN_WIDTH = 7
_GENRE_COLUMN_WIDTH = 9


def add_commands(subparsers: common.Subparsers) -> None:
    parser = common.add_command(
        subparsers,
        "evaluate",
        _run_evaluate,
        help="compute the metrics of tabs",
        description="Compute the paper's metrics for each tab, and optionally its likelihood under a model.",
        epilog="example: gtr-ctrl evaluate takes --summary --against corpus",
    )
    _add_tab_arguments(parser)
    parser.add_argument("--instruments", metavar="NAMES", help="the prompted instruments, which pip and uip need")
    parser.add_argument("--bars", metavar="1-48", help="only these bars, clipped to each song's length")
    parser.add_argument(
        "--likelihood", action="store_true", help="add the model's bits per note for those bars, or for the first 48"
    )
    parser.add_argument(
        "--genre", help="the genre to condition the likelihood on (default: none); in a corpus, only its songs"
    )
    common.add_model_option(parser, "with --likelihood: a model from train or finetune")
    parser.add_argument(
        "--summary",
        action=argparse.BooleanOptionalAction,
        help="print each metric's mean, confidence interval and median (default: for a corpus, or with --against)",
    )
    parser.add_argument(
        "--against", metavar="CORPUS", help="add the metrics of its real songs, and a Fréchet distance to them"
    )
    parser.add_argument(
        "--log-probs", action="store_true", help="add each token and its log-probability; implies --json"
    )
    parser.add_argument("--embedding", action="store_true", help="add each song's embedding; implies --json")
    parser.add_argument("--json", action="store_true", help="print one JSON object per line instead of a table")

    parser = common.add_command(
        subparsers,
        "classify",
        _run_classify,
        help="classify the genre of tabs",
        description="Classify the genre of each whole song with GPBERT.",
    )
    _add_tab_arguments(parser)
    common.add_model_option(parser, "a classifier from train-gpbert")
    parser.add_argument(
        "--fast", action="store_true", help="read less of a song whose genre is clear; the scores become estimates"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object per line: file, genre and scores")


def _add_tab_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tabs", metavar="TABS", nargs="+", help="files and directory trees, or one corpus")
    common.add_subset_options(parser, defaults.EVALUATION_SPLIT)
    common.add_all_formats_option(parser)


def _run_evaluate(args: argparse.Namespace) -> int:
    from gtr_ctrl.api.tab_sets import is_corpus

    has_corpus = args.against is not None or any(map(is_corpus, args.tabs))
    if not (args.likelihood or args.log_probs):
        if args.model:
            raise RequestError("--model affects only the likelihood; add --likelihood")
        if args.genre and not has_corpus:
            raise RequestError("--genre affects only the likelihood and a corpus; add --likelihood")
    has_vectors = args.log_probs or args.embedding
    arguments = common.get_keyword_arguments(args)
    del arguments["json"], arguments["summary"]
    if args.summary or args.against is not None or (args.summary is None and has_corpus and not has_vectors):
        if has_vectors or args.summary is False:
            raise RequestError(
                "--summary and --against print no single song; omit --log-probs, --embedding and --no-summary"
            )
        del arguments["log_probs"], arguments["embedding"]
        return _print_summary(gtr_ctrl.summarize_tabs(**arguments, progress=True), args)
    del arguments["against"]
    return _print_results(gtr_ctrl.evaluate_tabs(**arguments), args, args.json or has_vectors, _METRICS_LEGEND)


def _run_classify(args: argparse.Namespace) -> int:
    arguments = common.get_keyword_arguments(args)
    del arguments["json"]
    return _print_results(gtr_ctrl.classify_tabs(**arguments), args, args.json)


def _print_summary(summary: gtr_ctrl.Summary, args: argparse.Namespace) -> int:
    import json

    for result in summary.results:
        _print_diagnostics(result, args)
    if args.json:
        print(json.dumps(convert_summary_to_json(summary)))
    elif summary.metrics:
        print(format_summary(summary))
    return common.EXIT_FAILURE if any(result.error for result in summary.results) else common.EXIT_SUCCESS


def _print_results(
    results: gtr_ctrl.TabResults, args: argparse.Namespace, is_json: bool, legend: str | None = None
) -> int:
    """Print a table row or a JSON line as each result arrives. Return the exit status."""
    import json

    path_width = max(map(len, ["file", *results.files]))
    is_header_printed = False
    exit_status = common.EXIT_SUCCESS
    for result in results:
        _print_diagnostics(result, args)
        if result.error:
            exit_status = common.EXIT_FAILURE
        elif is_json:
            print(json.dumps({"file": result.file, **result.values}))
        else:
            row = dict(result.values)
            row |= row.pop("scores", {})  # a column for each genre
            widths = [_GENRE_COLUMN_WIDTH if name == "genre" else max(len(name), _MIN_COLUMN_WIDTH) for name in row]
            if not is_header_printed:
                print("file".ljust(path_width), *map(str.rjust, row, widths, strict=True))
                is_header_printed = True
            print(result.file.ljust(path_width), *map(str.rjust, map(format_cell, row.values()), widths, strict=True))
        if has_stdout_failed():
            break
    if legend and is_header_printed:
        print(f"\n{legend}")
    return exit_status


def _print_diagnostics(result: gtr_ctrl.TabResult, args: argparse.Namespace) -> None:
    common.print_remarks(result.remarks, result.file)
    if result.error:
        common.print_error(result.error, args.parser)
