"""The output of `gtr-ctrl evaluate --summary`."""

from collections.abc import Iterator

import gtr_ctrl

_STATISTIC_NAMES = ("songs", "mean", "95% interval", "median")


def format_cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.4f}" if value < 10 else f"{value:.1f}"
        case _:
            return str(value)


def format_summary(summary: gtr_ctrl.Summary) -> str:
    """Return one table with a row per metric, followed by the notes that its values need."""
    column_count = len(_STATISTIC_NAMES) * (2 if summary.real_metrics else 1)
    header = ["metric", *_STATISTIC_NAMES, *(f"real {name}" for name in _STATISTIC_NAMES)]
    rows = [row[: 1 + column_count] for row in (header, *_iter_rows(summary))]
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join((name.ljust(name_width), *map(str.rjust, cells, widths, strict=True))) for name, *cells in rows]
    return "\n".join((*lines, "", *_iter_notes(summary)))


def _iter_rows(summary: gtr_ctrl.Summary) -> Iterator[list[str]]:
    for name, metric in summary.metrics.items():
        yield [name, *_format_statistics(metric), *_format_statistics(summary.real_metrics.get(name))]
        if name == "bits_a_note":
            for genre, metrics in summary.genres.items():
                yield [f"  {genre}", *_format_statistics(metrics.get(name)), *_format_statistics(None)]
    if frechet := summary.frechet:
        row = ["frechet"]
        for distance in (frechet.distance, frechet.real_distance):
            row += map(format_cell, (frechet.sample_size, distance, None, None))
        yield row


def _format_statistics(metric: gtr_ctrl.MetricSummary | None) -> list[str]:
    if metric is None:
        return [format_cell(None)] * len(_STATISTIC_NAMES)
    interval = metric.interval and " to ".join(map(format_cell, metric.interval))
    return [format_cell(value) for value in (metric.song_count, metric.mean, interval, metric.median)]


def _iter_notes(summary: gtr_ctrl.Summary) -> Iterator[str]:
    yield "The interval of each mean is a bootstrap over the files, or over the artists of a corpus."
    if "bits_a_note" in summary.metrics:
        yield "The mean of bits_a_note is all bits over all notes. seen is the share of songs in the training set."
    if summary.frechet:
        yield (
            f"frechet is the distance to {summary.frechet.reference_size} real songs. Small samples inflate it, "
            "so compare it with the real value: that of as many other real songs."
        )
    elif summary.real_metrics:
        yield "frechet is undefined: it needs 2 tabs and 4 real songs that have notes."


def convert_summary_to_json(summary: gtr_ctrl.Summary) -> dict[str, object]:
    """Return the fields of `summary` as JSON values, with the failed files in place of `results`."""

    def convert_metrics(metrics: dict[str, gtr_ctrl.MetricSummary]) -> dict[str, object]:
        return {name: metric._asdict() for name, metric in metrics.items()}

    return {
        "metrics": convert_metrics(summary.metrics),
        "genres": {genre: convert_metrics(metrics) for genre, metrics in summary.genres.items()},
        "real_metrics": convert_metrics(summary.real_metrics),
        "frechet": summary.frechet and summary.frechet._asdict(),
        "failed": [result.file for result in summary.results if result.error],
    }
