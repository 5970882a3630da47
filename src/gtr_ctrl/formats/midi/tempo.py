"""Compute the tempo over the played bars, with ramps and fermatas."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise

from gtr_ctrl.formats.midi.automation import Curve, Transition, get_value, render_curve
from gtr_ctrl.score import QUARTER, Fermata, Score
from gtr_ctrl.score.playback_state import TEMPO, PlayedBar

Timeline = Sequence[tuple[int, PlayedBar]]  # each played bar with its start tick


def build_tempo_curve(score: Score, timeline: Timeline) -> Curve:
    """Return the tempo in bpm. A fermata lowers the tempo, so that the notes stay on the bar grid."""
    tempo = render_curve(score.tempo.bpm, _iter_transitions(score, timeline))
    list_stretch_changes = cache(lambda bar_index: list(_iter_stretch_changes(score, bar_index)))
    stretch_changes = (
        Transition(start + tick, stretch)
        for start, played in timeline
        for tick, stretch in list_stretch_changes(played.bar_index)
    )
    stretch = render_curve(1, stretch_changes)
    ticks = sorted({tick for tick, _ in (*tempo, *stretch)})
    return [(tick, get_value(tempo, tick) / get_value(stretch, tick)) for tick in ticks]


def _iter_transitions(score: Score, timeline: Timeline) -> Iterator[Transition]:
    outgoing_ramps = _index_outgoing_ramps(score)
    previous_bpm = score.tempo.bpm
    for start, played in timeline:
        if played.entry_state[TEMPO] != previous_bpm:  # a backward jump has restored it
            yield Transition(start, played.entry_state[TEMPO])
        previous_bpm = played.exit_state[TEMPO]
        for change in score.bars[played.bar_index].tempos:
            tick = start + min(change.tick, score.bar_ticks(played.bar_index))
            yield Transition(tick, change.bpm, 0 if score.kept else max(change.ramp, 0) * QUARTER)
        for transition in outgoing_ramps.get(played.bar_index, ()):
            yield transition._replace(tick=start + transition.tick)


def _index_outgoing_ramps(score: Score) -> dict[int, list[Transition]]:
    """Split each linear ramp between two tempo changes by bar index, so that a repeat can enter a ramp midway."""
    starts = list(accumulate(map(score.bar_ticks, range(len(score.bars))), initial=0))
    changes = [(0, score.tempo), *((index, change) for index, bar in enumerate(score.bars) for change in bar.tempos)]
    ramps = defaultdict(list)
    for (first_index, origin), (last_index, target) in pairwise(changes):
        # An older corpus stores `linear` as `ramp` for a .gp file, which sets `Score.kept`.
        if not (origin.linear or (origin.ramp and score.kept)):
            continue
        start = starts[first_index] + origin.tick
        end = starts[last_index] + target.tick
        for index in range(first_index, last_index + 1):
            left, right = max(start, starts[index]), min(end, starts[index + 1])
            if left < right:
                slope = (target.bpm - origin.bpm) / (end - start)
                tick = left - starts[index]
                ramps[index].append(Transition(tick, origin.bpm + slope * (left - start)))
                ramps[index].append(Transition(tick, origin.bpm + slope * (right - start), right - left))
    return ramps


def _iter_stretch_changes(score: Score, bar_index: int) -> Iterator[tuple[int, float]]:
    """Yield the tick and the new time stretch factor of each change. A fermata covers the shortest note at its tick."""
    bar_ticks = score.bar_ticks(bar_index)
    fermatas = {fermata.tick: fermata for fermata in score.bars[bar_index].fermatas if 0 <= fermata.tick < bar_ticks}
    if not fermatas:
        return
    beats_by_tick = defaultdict(list)
    for track in score.tracks:
        for tick, beat in track.bars[bar_index].timed_beats():
            if not beat.grace:
                beats_by_tick[tick].append((not beat.notes, beat.ticks))
    for tick, limit in pairwise([*sorted(fermatas), bar_ticks]):
        _, duration = min(beats_by_tick[tick], default=(True, QUARTER))  # notes sort before rests
        yield tick, _get_stretch(fermatas[tick])
        yield min(tick + duration, limit), 1


def _get_stretch(fermata: Fermata) -> float:
    """Return 1.5, 2 and 4 at the lengths 0, 0.5 and 1, as in MuseScore's import, and linear in between."""
    length = min(max(fermata.length, 0), 1)
    return max(1.5 + length, 4 * length)
