"""Choosing the track controls that a training window is conditioned on, with a preference for rare values."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from gtr_ctrl.corpus.database import Corpus, SongRecord
from gtr_ctrl.tokenization.compact.encoding import EncodedBar, ExcerptEncoder
from gtr_ctrl.tokenization.compact.track_controls import CONTROL_VALUES, TrackControls, label_track_bar

_TRACK_PROBABILITY = 0.45  # that one control of one track is used in a window
_BAR_PROBABILITIES = (1.0, 1.0, 0.4)  # that it is then given in a bar; one is drawn uniformly
_SAMPLED_BAR_COUNT = 8  # per song, for frequencies and rarity

# By header track index, and then by field of `TrackControls`: the probability that the control is given in a bar.
type ControlProbabilities = Sequence[Sequence[float]]


def sample_control_probabilities(track_count: int, rng: random.Random) -> ControlProbabilities:
    """Draw which controls one window uses."""
    return [
        [rng.choice(_BAR_PROBABILITIES) if rng.random() < _TRACK_PROBABILITY else 0.0 for _ in CONTROL_VALUES]
        for _ in range(track_count)
    ]


class TrackControlSampler:
    """Weights each control value by 1 / sqrt(its frequency in `songs`). No draw depends on an earlier one."""

    def __init__(self, corpus: Corpus, songs: Iterable[SongRecord]) -> None:
        self._corpus = corpus
        self._rarities: dict[SongRecord, float] = {}  # a run draws each song many times
        counts = Counter(value for song in songs for value in self._iter_sampled_values(song))
        self._weights = {value: (counts[value] + 1) ** -0.5 for values in CONTROL_VALUES.values() for value in values}

    def sample_controls(
        self, bar: EncodedBar, probabilities: ControlProbabilities, rng: random.Random
    ) -> tuple[TrackControls, ...]:
        """Return controls that `bar` satisfies, for each of its tracks."""
        track_controls = []
        for tokens, track_probabilities in zip(bar.track_bars, probabilities, strict=True):
            sampled_values = [
                self._sample_value(values, rng) if values and rng.random() < probability else None
                for values, probability in zip(label_track_bar(tokens), track_probabilities, strict=True)
            ]
            track_controls.append(TrackControls._make(sampled_values))
        return tuple(track_controls)

    def compute_rarity(self, song: SongRecord) -> float:
        """Return the mean inverse frequency of the control values in a sample of the bars of `song`."""
        if song not in self._rarities:
            weights = [self._weights[value] ** 2 for value in self._iter_sampled_values(song)]
            self._rarities[song] = sum(weights) / max(len(weights), 1)
        return self._rarities[song]

    def _sample_value(self, values: Sequence[str], rng: random.Random) -> str:
        if len(values) == 1:
            rng.random()  # as `choices` does
            return values[0]
        return rng.choices(values, [self._weights[value] for value in values])[0]

    def _iter_sampled_values(self, song: SongRecord) -> Iterator[str]:
        """Yield the control values of every track in evenly spaced bars. No two controls share a value."""
        for bar in ExcerptEncoder(self._corpus.load_bar_sample(song, _SAMPLED_BAR_COUNT)):
            for tokens in bar.track_bars:
                for values in label_track_bar(tokens):
                    yield from values
