"""Passing the finished first bars of each take to `on_bars`, while the later bars are decoded."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gtr_ctrl.api.takes import BarObserver, GeneratedScore
from gtr_ctrl.score import Score, TrackBar, replace


class PartialTake(NamedTuple):
    """The start of a take that is still being decoded.

    Its notes are final. Its key signature, its ghost notes, and a hammer-on or slide from its last beat depend on later
    bars, and a track that was not requested appears once it has played.
    """

    score: Score  # from the song's first bar to the last finished one
    take_index: int  # into the list of takes that the call returns
    bars: range  # 1-based numbers, from the first generated bar to the last of `score`


type PartialTakeCallback = Callable[[PartialTake], object]
# Takes the model's output, padded with empty bars, and its count of finished bars. Returns the finished song's start.
type PrefixBuilder = Callable[[GeneratedScore, int], Score]


class TakeStream:
    """Calls `on_bars` after 1, 2, 4, 8, ... of each take's `bar_count` bars, since a call rebuilds the whole Score."""

    def __init__(
        self, on_bars: PartialTakeCallback | None, seeds: Sequence[int], bar_count: int, first_bar_number: int = 1
    ) -> None:
        self._on_bars = on_bars
        self._seeds = seeds
        self._bar_count = bar_count
        self._first_bar_number = first_bar_number
        self._finished_counts = Counter[int]()  # by seed; one thread at a time decodes a take

    def create_observer(self, request_bar_count: int, build_prefix: PrefixBuilder) -> BarObserver | None:
        """Return the observer for one request. The requests of a take must run in the order of their bars."""
        if not (on_bars := self._on_bars):
            return None
        request_counts = Counter[int]()

        def observe_bar(seed: int, get_generated: Callable[[], GeneratedScore]) -> None:
            request_counts[seed] += 1
            self._finished_counts[seed] += 1
            finished_count = self._finished_counts[seed]
            if finished_count.bit_count() == 1 and finished_count < self._bar_count:
                generated = get_generated()
                padded = generated._replace(score=_pad_score(generated.score, request_bar_count))
                score = build_prefix(padded, request_counts[seed])
                bar_numbers = range(self._first_bar_number, len(score.bars) + 1)
                on_bars(PartialTake(score, self._seeds.index(seed), bar_numbers))

        return observe_bar


def _pad_score(score: Score, bar_count: int) -> Score:
    """Append empty bars up to `bar_count`, so that `score` can be annotated or spliced like a complete one."""
    missing_count = bar_count - len(score.bars)
    tracks = [replace(track, bars=track.bars + (TrackBar(),) * missing_count) for track in score.tracks]
    return replace(score, bars=score.bars + (replace(score.bars[-1], tempos=()),) * missing_count, tracks=tuple(tracks))
