"""`gtr-ctrl prepare`, `train`, `finetune` and `train-gpbert`."""

import argparse
import os
import sys
from functools import partial

import gtr_ctrl
from gtr_ctrl import defaults
from gtr_ctrl.cli import common


def add_commands(subparsers: common.Subparsers) -> None:
    _add_prepare_command(subparsers)
    _add_train_command(subparsers)
    _add_finetune_command(subparsers)
    _add_train_gpbert_command(subparsers)


def _add_prepare_command(subparsers: common.Subparsers) -> None:
    parser = common.add_command(
        subparsers,
        "prepare",
        _run_prepare,
        help="turn a directory of tabs into a corpus",
        description="Parse tabs, remove duplicates and split by artist. A repeated run resumes.",
    )
    parser.add_argument("tabs", metavar="TABS", help="a directory of tabs, ideally with one subdirectory per artist")
    parser.add_argument("-o", "--output", metavar="CORPUS", required=True, help="the output directory")
    parser.add_argument("--labels", metavar="CSV", help="genre labels: a table with the columns artist and genre")
    parser.add_argument(
        "--split", metavar="FILE", help="use this split: a corpus's split.csv, or DadaGP's _DadaGP_all_metadata.json"
    )
    common.add_all_formats_option(parser)


def _add_train_command(subparsers: common.Subparsers) -> None:
    parser = _add_training_command(subparsers, "train", _run_train, "train a model on a corpus", "Train a model.")
    parser.add_argument("corpus", metavar="CORPUS", help="a directory from gtr-ctrl prepare")
    parser.add_argument("--size", help=f"{', '.join(defaults.SIZES)} (default: {defaults.SIZE})")
    parser.add_argument("--layers", type=int, metavar="N", help="the number of layers (default: the size's)")
    parser.add_argument("--width", type=int, metavar="N", help="a multiple of 64 (default: the size's)")
    parser.add_argument("--context", type=int, metavar="N", help="tokens per training sequence (default: the size's)")
    parser.add_argument(
        "--memory", type=int, metavar="N", help="Transformer-XL: tokens that attention reaches (default: the size's)"
    )
    parser.add_argument(
        "--variant",
        help="Transformer-XL: unconditional, inst-ctrl, genre-ctrl or all "
        "(default: all; for the paper's sizes, unconditional)",
    )
    parser.add_argument(
        "--tag-songs",
        type=int,
        default=defaults.TAG_SONGS,
        metavar="N",
        help="for genre controls: a tag with more songs than this is a genre too (default: %(default)s)",
    )
    parser.add_argument(
        "--minutes", type=float, help=f"the budget, including earlier runs (default: {defaults.TRAINING_MINUTES:g})"
    )
    parser.add_argument("--steps", type=int, metavar="N", help="a budget in steps, which makes a run reproducible")
    parser.add_argument(
        "--learning-rate",
        type=float,
        metavar="RATE",
        help="the peak (default: the size's; less with --from)",
    )
    parser.add_argument("--batch-size", type=int, metavar="N", help="sequences per step (default: the size's)")
    _add_initialization_options(parser, default_seed=None)  # None lets a resumed run keep its seed


def _add_finetune_command(subparsers: common.Subparsers) -> None:
    parser = _add_training_command(
        subparsers,
        "finetune",
        _run_finetune,
        "adapt the model to the style of a few tabs",
        "Fine-tune a model for --model on a directory of tabs, ideally twenty or more in one style. It holds out some "
        "songs, and stops early when their loss no longer improves.",
    )
    parser.add_argument("tabs", metavar="TABS", help="a directory of tabs")
    parser.add_argument(
        "--minutes", type=float, default=defaults.FINETUNING_MINUTES, help="the time limit (default: %(default)g)"
    )
    common.add_all_formats_option(parser)
    common.add_model_option(parser, "the base model")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="for the data order (default: 0)")
    parser.add_argument("--force", action="store_true", help="overwrite an existing model")


def _add_train_gpbert_command(subparsers: common.Subparsers) -> None:
    parser = _add_training_command(
        subparsers,
        "train-gpbert",
        _run_train_gpbert,
        "train a genre classifier on a corpus",
        "Pre-train GPBERT on masked tokens, fine-tune it on genres, and test it against a linear classifier.",
    )
    parser.add_argument("corpus", metavar="CORPUS", help="a directory from gtr-ctrl prepare with --labels")
    parser.add_argument("--size", default="medium", help=f"{', '.join(defaults.GPBERT_SIZES)} (default: %(default)s)")
    parser.add_argument(
        "--language", help="the tokenizer: compact or dadagp (default: compact; for the paper's size, dadagp)"
    )
    parser.add_argument(
        "--by-song",
        action=argparse.BooleanOptionalAction,
        help="split 800 songs per genre 80/10/10 instead of by artist (default: for the paper's size)",
    )
    parser.add_argument(
        "--minutes", type=float, help=f"for both phases (default: {defaults.GPBERT_MINUTES:g}, or the paper's epochs)"
    )
    parser.add_argument("--steps", type=int, metavar="N", help="a budget in steps")
    _add_initialization_options(parser, default_seed=0)


def _add_training_command(
    subparsers: common.Subparsers, name: str, handler: common.Handler, summary: str, description: str
) -> argparse.ArgumentParser:
    parser = common.add_command(
        subparsers,
        name,
        partial(_run_with_sigterm_as_interrupt, handler),
        help=summary,
        description=f"{description} A repeated run resumes. Needs the train extra.",
    )
    parser.add_argument("-o", "--output", metavar="MODEL", required=True, help="the output directory")
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: auto, which is CUDA if torch can run on it)")
    return parser


def _add_initialization_options(parser: argparse.ArgumentParser, default_seed: int | None) -> None:
    parser.add_argument(
        "--from", dest="start_from", metavar="MODEL", help='initialize the weights from this model, or from "shipped"'
    )
    default_text = "0, or 1 more than that of --from" if default_seed is None else default_seed
    parser.add_argument(
        "--seed",
        type=int,
        default=default_seed,
        metavar="N",
        help=f"for initial weights and data order (default: {default_text})",
    )


def _run_with_sigterm_as_interrupt(handler: common.Handler, args: argparse.Namespace) -> int | None:
    """SIGTERM acts as Ctrl-C outside the training loop too, so that temporary files are removed."""
    import signal  # only here, because every command imports this module at startup

    from gtr_ctrl.training.allocator import tune_malloc

    tune_malloc()
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return handler(args)
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


def _is_main_process() -> bool:
    """Under torchrun, only rank 0 prints the result."""
    return os.environ.get("RANK", "0") == "0"


def _format_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


def _run_prepare(args: argparse.Namespace) -> None:
    result = gtr_ctrl.prepare(**common.get_keyword_arguments(args), progress=True)
    song_count = sum(result.splits.values())
    print(f"{args.output}: {song_count:,} songs from {result.files:,} files ({_format_counts(result.splits)})")
    if result.genres:
        print(f"Genres: {_format_counts(result.genres)}")
    skipped_counts = {"unusable": result.unreadable, "duplicates": result.copies, "in no split": result.unplaced}
    if any(skipped_counts.values()):
        print(f"Skipped: {_format_counts(skipped_counts)}. The reasons are in {result.skipped_list}")


def _run_train(args: argparse.Namespace) -> None:
    result = gtr_ctrl.train(**common.get_keyword_arguments(args), progress=True)
    if not _is_main_process():
        return
    summary = f"step {result.steps:,} after {result.minutes:.1f} minutes"
    if result.bits_a_note:
        summary += f", {result.bits_a_note:.3f} bits per note on validation"
    print(f"{result.path}: {summary}. Rerun with a larger budget to train further.")


def _run_finetune(args: argparse.Namespace) -> None:
    result = gtr_ctrl.finetune(**common.get_keyword_arguments(args), progress=True)
    for name, reason in result.skipped.items():
        print(f"skipped {name}: {reason}", file=sys.stderr)
    print(
        f"{result.path}: learned from {result.songs} songs in {result.minutes:.1f} minutes. "
        f"Validation songs, which selected the weights: {result.validation_song_count}."
    )
    if result.before is None or result.after is None:
        has_improved = result.steps > 0
        print(
            "The gain is not measured, because there is no test song. That takes at least three songs, "
            "with one that the base model is known not to have seen."
        )
    else:
        has_improved = result.after < result.before
        print(
            f"Bits per note on the {result.held_out} held out for the test, which the base model has not seen: "
            f"{result.before:.3f} before, {result.after:.3f} after ({result.after / result.before - 1:+.1%})."
        )
    print(f"Use it with --model {result.path}" if has_improved else "It gained nothing; give it more tabs.")


def _run_train_gpbert(args: argparse.Namespace) -> None:
    result = gtr_ctrl.train_gpbert(**common.get_keyword_arguments(args), progress=True)
    if not _is_main_process():
        return
    print(f"{result.path}: {', '.join(result.genres)}, in {result.minutes:.1f} minutes.")
    if result.gpbert is None or result.linear is None:
        print("The accuracy is not measured, because there is no labelled test song that the model has not seen.")
        return
    print(f"Balanced accuracy on the test songs: GPBERT {result.gpbert:.1%}, linear {result.linear:.1%}")
    if result.by_song:
        print(
            "These figures are optimistic. With the split by song, training includes the test songs' artists and "
            "other versions, and pre-training includes most test songs without their labels."
        )
