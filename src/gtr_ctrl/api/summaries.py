"""Summarizing the metrics of many tabs, and comparing them with real songs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle
from typing import NamedTuple

import gtr_ctrl
from gtr_ctrl.api.evaluation import Evaluator, MetricValues
from gtr_ctrl.api.subsets import select_corpus_songs, shuffle_items
from gtr_ctrl.api.tab_sets import (
    TabResult,
    Tabs,
    TabSet,
    TabSource,
    is_corpus,
    list_inputs,
    resolve_corpus,
    resolve_tab_set,
)
from gtr_ctrl.api.validation import AnyPath
from gtr_ctrl.corpus.database import Corpus, SongRecord
from gtr_ctrl.defaults import EVALUATION_SPLIT
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.metrics.aggregation import MetricSummary, summarize_metric
from gtr_ctrl.metrics.frechet import MIN_SAMPLE_SIZE, compute_frechet_distance
from gtr_ctrl.score import Score

_MIN_REFERENCE_COUNT = 200  # real songs, if the split has that many besides the baseline's


class FrechetResult(NamedTuple):
    """Two Fréchet distances to the same real songs. Their sample sizes are equal, and so is roughly their bias."""

    distance: float  # from the tabs
    real_distance: float  # from other real songs
    sample_size: int  # of the tabs, and of the other real songs
    reference_size: int


class Summary(NamedTuple):
    """Each dictionary of metrics omits those that are undefined for every song."""

    metrics: dict[str, MetricSummary]
    genres: dict[str, dict[str, MetricSummary]]  # for a corpus: the metrics of each genre, the most frequent first
    real_metrics: dict[str, MetricSummary]  # empty without `against`
    frechet: FrechetResult | None  # None without `against`, or with fewer than 2 tabs or 4 real songs
    results: list[TabResult]  # one for each tab, including those with an `error`


def summarize_tabs(
    tabs: Tabs,
    instruments: str | Sequence[str] | None = None,
    bars: str | int | range | None = None,
    *,
    against: Corpus | AnyPath | None = None,
    likelihood: bool = False,
    genre: str | None = None,
    model: gtr_ctrl.Model | AnyPath | None = None,
    split: str | None = None,
    count: int | None = None,
    seed: int = 0,
    all_formats: bool = False,
    progress: bool = False,
) -> Summary:
    """Return each metric's mean, median and confidence interval. The arguments are those of `evaluate_tabs`.

    `against` is a corpus. Random songs of its `split` and `genre`, cut to the bars of the tabs, give the real
    metrics and the Fréchet distance.
    """
    inputs = list_inputs(tabs)
    is_split_of_tabs = against is None or any(map(is_corpus, inputs))
    tab_set = resolve_tab_set(inputs, split if is_split_of_tabs else None, genre, count, seed, all_formats)
    evaluator = Evaluator.from_arguments(
        instruments, bars, likelihood, False, against is not None, None if tab_set.corpus else genre, model
    )
    if against is not None:  # before the work, so that a bad corpus fails quickly
        corpus = resolve_corpus(against)
        real_songs = _list_real_songs(corpus, EVALUATION_SPLIT if split is None else split, genre, seed, tab_set)

    results = list(tab_set.map_scores(evaluator.evaluate_source, progress))
    valid_results = [result for result in results if not result.error]
    genre_counts = Counter(result.song.genre for result in valid_results if result.song and result.song.genre)
    genres = {
        name: _summarize_results([result for result in valid_results if result.song and result.song.genre == name])
        for name, _ in genre_counts.most_common()
    }
    summary = Summary(_summarize_results(valid_results), genres, {}, None, results)
    if against is None or not valid_results:
        return summary

    samples = shuffle_items(valid_results, seed)
    baseline_count = min(len(samples), len(real_songs) // 2)
    real_songs = real_songs[: baseline_count + max(len(samples), _MIN_REFERENCE_COUNT)]
    # The real songs take the samples' lengths in turn, because every metric depends on the length.
    bar_counts = {song.path: sample.values["bars"] for song, sample in zip(real_songs, cycle(samples))}
    evaluate_song = partial(_evaluate_real_song, evaluator, bar_counts, tab_set.corpus is not None)
    real_results = list(TabSet.from_songs(corpus, real_songs).map_scores(evaluate_song, progress))
    return summary._replace(
        real_metrics=_summarize_results(real_results[baseline_count:]),
        frechet=_compare_embeddings(samples, real_results[:baseline_count], real_results[baseline_count:]),
    )


def _list_real_songs(corpus: Corpus, split: str, genre: str | None, seed: int, tab_set: TabSet) -> list[SongRecord]:
    """Return the selected songs in random order, without those that are in `tab_set` themselves."""
    evaluated_songs = {source.song for source in tab_set.sources}
    songs = [song for song in select_corpus_songs(corpus, split, genre) if song not in evaluated_songs]
    if not songs:
        raise RequestError(
            t"every song of {Parameter('against')} is among the evaluated ones; omit it, or set {Parameter('count')}",
            "against",
        )
    return shuffle_items(songs, seed)


def _evaluate_real_song(
    evaluator: Evaluator, bar_counts: Mapping[str, int], use_label: bool, song: Score, source: TabSource
) -> MetricValues:
    """Evaluate the same bars as in a sample, with the same conditioning. A real song has no prompted instruments."""
    label = source.song.genre if use_label and source.song else None
    return evaluator._replace(prompted_families=()).evaluate_score(song, label, bar_counts[source.name])


def _summarize_results(results: Sequence[TabResult]) -> dict[str, MetricSummary]:
    """`bits_a_note` is weighted by `notes`, so that its mean is the ratio of the sums."""
    summaries = {}
    for name in dict.fromkeys(name for result in results for name in result.values if name != "embedding"):
        if defined := [(index, result) for index, result in enumerate(results) if result.values.get(name) is not None]:
            summaries[name] = summarize_metric(
                [float(result.values[name]) for _, result in defined],
                [result.values["notes"] if name == "bits_a_note" else 1 for _, result in defined],
                [(result.song and result.song.artist) or f"/{index}" for index, result in defined],
            )
    return summaries


def _compare_embeddings(
    samples: Sequence[TabResult], baseline: Sequence[TabResult], reference: Sequence[TabResult]
) -> FrechetResult | None:
    sample_vectors, baseline_vectors, reference_vectors = (
        [result.values["embedding"] for result in results if result.values.get("embedding")]
        for results in (samples, baseline, reference)
    )
    sample_size = min(len(sample_vectors), len(baseline_vectors))
    if min(sample_size, len(reference_vectors)) < MIN_SAMPLE_SIZE:
        return None
    return FrechetResult(
        compute_frechet_distance(sample_vectors[:sample_size], reference_vectors),
        compute_frechet_distance(baseline_vectors[:sample_size], reference_vectors),
        sample_size,
        len(reference_vectors),
    )
