"""Writing a report: an HTML page, its main sections as Markdown, the figures, and a CSV of every sample."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from gtr_ctrl.corpus.csv_io import encode_table
from gtr_ctrl.errors import OutputError
from gtr_ctrl.experiments.config import Sample
from gtr_ctrl.experiments.document import Image, render_html, render_markdown
from gtr_ctrl.experiments.runner import ExperimentConfig, ExperimentResults
from gtr_ctrl.experiments.sections import box_plots, consistency, genres, held_out, instruments, setup, targets
from gtr_ctrl.models.config import BY_SONG
from gtr_ctrl.models.serialization import read_config
from gtr_ctrl.utils.filesystem import create_directory, write_atomically

MARKDOWN_FILE = "report.md"
_PAGE_FILE = "report.html"
_SAMPLES_FILE = "samples.csv"
_TITLE = "GTR-CTRL, rerun"
_CSV_METRICS = ("pce", "gc", "gc_sixteenths", "pip", "uip")
_CSV_DETAILS = ("linear_genre", "uip_classes", "status")
# How each file of a report begins. A rerun replaces only files that match.
_SIGNATURES = {
    _PAGE_FILE: rf"<!doctype html>.*<title>{_TITLE}</title>".encode(),
    MARKDOWN_FILE: rf"# {_TITLE}\r?\n".encode(),
    _SAMPLES_FILE: rb'(\xef\xbb\xbf)?"?system\W+group\W+prompt\W',
}


def check_report_files(output_directory: Path) -> None:
    """Refuse a directory in which the report would replace an unrelated file."""
    for name in _SIGNATURES:
        if os.path.lexists(path := output_directory / name) and not _is_report_file(path):
            raise OutputError(f"{path} already exists and is not from a gtr-ctrl report; choose another directory")


def _is_report_file(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return re.match(_SIGNATURES[path.name], file.read(256)) is not None


def write_report(config: ExperimentConfig, results: ExperimentResults, output_directory: Path) -> Path:
    """Write all files of the report, and return the path of the HTML page."""
    samples = results.samples
    systems = config.list_system_names()
    is_split_by_song = read_config(config.classifier.path).variant == BY_SONG
    blocks = [
        *setup.build_setup_section(config, results),
        *targets.build_target_section(config, results),
        *instruments.build_instrument_section(samples, systems),
        *genres.build_genre_section(samples, systems),
        *consistency.build_consistency_section(samples, systems),
        *held_out.build_likelihood_section(config, results),
        *held_out.build_classifier_section(results.predictions, is_split_by_song),
        *box_plots.build_figure_section(samples, systems),
        *setup.build_method_section(),
    ]
    appendix_blocks = [
        *consistency.build_omnibus_section(samples, systems),
        *genres.build_confusion_section(samples, systems, config.classifier.genres),
    ]
    contents = {
        _SAMPLES_FILE: _encode_samples(samples, config.classifier.genres),
        MARKDOWN_FILE: render_markdown(_TITLE, blocks).encode(errors="backslashreplace"),
        _PAGE_FILE: render_html(_TITLE, blocks + appendix_blocks).encode(errors="backslashreplace"),
    }
    check_report_files(output_directory)
    create_directory(output_directory)
    for block in blocks:
        if isinstance(block, Image):
            write_atomically(output_directory / block.file_name, block.png)
    for name, content in contents.items():
        write_atomically(output_directory / name, content, overwrite=_is_report_file(output_directory / name))
    return output_directory / _PAGE_FILE


def _encode_samples(samples: Sequence[Sample], classifier_genres: Sequence[str]) -> bytes:
    score_columns = [f"score_{genre}" for genre in classifier_genres]
    header = ("system", "group", "prompt", "source", "bars", *_CSV_METRICS, *score_columns, *_CSV_DETAILS)
    rows = [
        (
            *sample.condition,
            sample.source,
            sample.metrics.bar_count,
            *(getattr(sample.metrics, name) for name in _CSV_METRICS),
            *map(sample.metrics.scores.get, classifier_genres),
            *(getattr(sample.metrics, name) for name in _CSV_DETAILS),
            sample.prompt_id,
            sample.artist,
        )
        for sample in samples
    ]
    return encode_table([(*header, "prompt_id", "artist"), *rows])
