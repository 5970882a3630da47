"""Computing the metrics of songs. The inference modules are imported only if a requested value needs them."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import gtr_ctrl  # `gtr_ctrl.Model` in an annotation is imported only when the annotation is evaluated
from gtr_ctrl.api.loading import resolve_tab
from gtr_ctrl.api.tab_sets import TabResults, Tabs, TabSource, resolve_tab_set
from gtr_ctrl.api.validation import AnyPath, parse_bar_range, parse_instrument_names
from gtr_ctrl.errors import TabError
from gtr_ctrl.metrics import instrument_presence, pitch, playability, rhythm
from gtr_ctrl.score import Score
from gtr_ctrl.score.instruments import get_instrument_family

if TYPE_CHECKING:
    from gtr_ctrl.api.likelihood import LikelihoodScorer

MetricValues = dict[str, Any]  # numbers, or None if undefined; `tokens`, `log_probs` and `embedding` are lists


class Evaluator(NamedTuple):
    """The parsed arguments of `evaluate`. It is picklable, for worker processes."""

    prompted_families: tuple[str, ...]
    bars: str | int | range | None
    scorer: LikelihoodScorer | None
    include_embedding: bool

    @classmethod
    def from_arguments(
        cls,
        instruments: str | Sequence[str] | None,
        bars: str | int | range | None,
        likelihood: bool,
        log_probs: bool,
        embedding: bool,
        genre: str | None,
        model: gtr_ctrl.Model | AnyPath | None,
    ) -> Evaluator:
        instrument_names = () if instruments is None else parse_instrument_names(instruments)
        scorer = None
        if likelihood or log_probs:
            from gtr_ctrl.api.likelihood import LikelihoodScorer

            scorer = LikelihoodScorer(model, genre, include_tokens=log_probs, limit_bars=bars is None)
        return cls(tuple(map(get_instrument_family, instrument_names)), bars, scorer, embedding)

    def evaluate_source(self, song: Score, source: TabSource) -> MetricValues:
        return self.evaluate_score(song, source.song.genre if source.song else None)

    def evaluate_score(self, song: Score, label: str | None = None, max_bar_count: int | None = None) -> MetricValues:
        """`label` is the song's genre in a corpus, which the likelihood is conditioned on."""
        bar_indices = parse_bar_range(self.bars, len(song.bars))[:max_bar_count]
        excerpt = song.only_bars(bar_indices)
        values: MetricValues = {
            "bars": len(bar_indices),
            "pip": instrument_presence.compute_prompted_presence(excerpt, self.prompted_families),
            "uip": instrument_presence.compute_unprompted_presence(excerpt, self.prompted_families),
            "pce": pitch.compute_pitch_class_entropy(excerpt),
            "gc": rhythm.compute_groove_consistency(excerpt),
            "gc_sixteenths": rhythm.compute_sixteenth_groove_consistency(excerpt),
            "distinct": rhythm.compute_distinct_bar_share(excerpt),
            "bass_fit": pitch.compute_bass_fit(excerpt),
            "playability": playability.compute_playability(excerpt),
        }
        if self.scorer:
            values |= self.scorer.score_song(song, bar_indices, label)
        if self.include_embedding:
            from gtr_ctrl.api.classification import resolve_classifier

            has_notes = excerpt.note_count > 0
            values["embedding"] = resolve_classifier(None).compute_embedding(excerpt).tolist() if has_notes else None
        return values


def evaluate(
    tab: Score | AnyPath,
    instruments: str | Sequence[str] | None = None,
    bars: str | int | range | None = None,
    *,
    likelihood: bool = False,
    log_probs: bool = False,
    embedding: bool = False,
    genre: str | None = None,
    model: gtr_ctrl.Model | AnyPath | None = None,
) -> MetricValues:
    """Return the paper's metrics and gtr-ctrl's own, by name. A metric that is undefined for this song is None.

    Args:
        instruments: the prompted instruments, which `pip` and `uip` need.
        bars: 1-based bar numbers, such as "1-48". An end beyond the song's is clipped.
        likelihood: adds the model's negative log-likelihood in `bits` for the `notes` of those bars (by default the
            first 48), and `seen`, which is true if the song is in the model's training set.
        log_probs: adds the likelihood, the scored `tokens`, and their `log_probs` as natural logarithms.
        embedding: adds the pretrained classifier's `embedding` of those bars.
        genre: the genre that the likelihood is conditioned on; by default none.
    """
    if isinstance(tab, str | os.PathLike) and os.path.isdir(tab):
        raise TabError("it is a directory; use evaluate_tabs or summarize_tabs", tab)
    evaluator = Evaluator.from_arguments(instruments, bars, likelihood, log_probs, embedding, genre, model)
    return evaluator.evaluate_score(resolve_tab(tab).score)


def evaluate_tabs(
    tabs: Tabs,
    instruments: str | Sequence[str] | None = None,
    bars: str | int | range | None = None,
    *,
    likelihood: bool = False,
    log_probs: bool = False,
    embedding: bool = False,
    genre: str | None = None,
    model: gtr_ctrl.Model | AnyPath | None = None,
    split: str | None = None,
    count: int | None = None,
    seed: int = 0,
    all_formats: bool = False,
) -> TabResults:
    """Yield the `values` of `evaluate` for each tab, computed on all cores. A bad tab has an `error` instead.

    Args:
        tabs: files, directory trees and Scores, or one corpus.
        genre: in a corpus, selects its songs. There, the likelihood is conditioned on each song's own genre.
        split: of a corpus; by default "test".
        count, seed: a random subset of that many tabs.
        all_formats: in a directory, also read text tab, MIDI and MusicXML files.
    """
    tab_set = resolve_tab_set(tabs, split, genre, count, seed, all_formats)
    conditioning_genre = None if tab_set.corpus else genre
    evaluator = Evaluator.from_arguments(instruments, bars, likelihood, log_probs, embedding, conditioning_genre, model)
    return tab_set.map_scores(evaluator.evaluate_source)
