"""The velocity of new notes, and the fades of a new track."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median_high

from gtr_ctrl.editing.steady_state import ConstantInterval, append_interval, find_steady_level_index
from gtr_ctrl.score import Fade, MixChange, Score, Track, TrackBar, replace
from gtr_ctrl.score.notes import DYNAMICS, FORTE, get_dynamic_name
from gtr_ctrl.score.playback_state import Control, insert_mix_change, iter_first_passes, quantize_level

_RECENT_BAR_COUNT = 16
_MAX_FADE_GAIN = 0.85  # above this, the band counts as playing at full level


def _get_modal_velocity(bars: Iterable[TrackBar]) -> int | None:
    velocities = Counter(note.velocity for bar in bars for _, beat in bar.timed_beats() for note in beat.notes)
    return max(velocities, key=velocities.__getitem__, default=None)


def find_steady_velocity(bars: Iterable[TrackBar]) -> int:
    """Return the velocity for notes that follow `bars`: that before a closing diminuendo or a single accented bar."""
    intervals: list[ConstantInterval] = []
    for bar in bars:
        if velocity := _get_modal_velocity([bar]):
            append_interval(intervals, ConstantInterval(velocity, 1))
    if not intervals:
        return FORTE
    intervals = intervals[: find_steady_level_index(intervals) + 1]
    is_crescendo = len(intervals) > 2 and intervals[-3].value < intervals[-2].value < intervals[-1].value
    if intervals[-1].bar_count > 1 or is_crescendo:
        return int(intervals[-1].value)
    velocities: list[int] = [interval.value for interval in intervals for _ in range(int(interval.bar_count))]
    return median_high(velocities[-_RECENT_BAR_COUNT:])


def get_rewritten_velocities(track: Track, bar_indices: range) -> list[int]:
    """Return each bar's modal velocity, which preserves a fade. An empty bar gets the track's steady velocity."""
    preceding = track.bars[: bar_indices.start]
    default = find_steady_velocity(preceding if any(bar.note_count for bar in preceding) else track.bars[::-1])
    return [_get_modal_velocity([track.bars[index]]) or default for index in bar_indices]


def _combine_gains(gains: Iterable[float]) -> float:
    """The band is as loud as its loudest track, so only a fade of every sounding track counts."""
    gain = max(gains, default=1.0)
    return gain if gain <= _MAX_FADE_GAIN else 1.0


def get_band_velocities(song: Score) -> list[int]:
    """Return an added track's velocity for each bar: forte, scaled down where all tracks are below their median."""
    gains: list[list[float]] = [[] for _ in song.bars]
    for track in song.tracks:
        velocities = {
            index: velocity for index, bar in enumerate(track.bars) if (velocity := _get_modal_velocity([bar]))
        }
        median_level = median_high(velocities.values() or [FORTE])
        for index, velocity in velocities.items():
            gains[index].append(velocity / median_level)
    return [DYNAMICS[get_dynamic_name(round(FORTE * _combine_gains(bar_gains)))] for bar_gains in gains]


def copy_band_fades(song: Score, added: Track) -> Track:
    """Return `added` with a volume change wherever every sounding track of `song` fades on its own."""
    if added.drums and any(track.drums for track in song.tracks):
        return added  # it shares their MIDI channel, and so their fades
    passes = list(iter_first_passes(song))
    median_levels: dict[Control, int] = {}
    for index, track in enumerate(song.tracks):
        control = Control("volume", index)
        levels = [
            max(played.entry_state[control], played.exit_state[control])
            for played in passes
            if track.bars[played.bar_index].note_count
        ]
        if not track.mixer.mute and (median_level := median_high(levels or [0])):
            median_levels[control] = median_level
    bars, current_gain = list(added.bars), 1.0
    for played in passes:
        index, state = played.bar_index, dict(played.entry_state)
        sounding: Sequence[Control] = [
            control for control in median_levels if song.tracks[control.track_index].bars[index].note_count
        ]
        changes = [change for change in played.changes if change.control in median_levels]
        for tick in sorted({0, *(change.tick for change in changes)}):
            simultaneous = [change for change in changes if change.tick == tick]
            state |= {change.control: change.value for change in simultaneous}
            # In a bar where no track sounds, the previous gain holds unless a change is written there.
            controls = sounding or [change.control for change in simultaneous]
            gain = (
                _combine_gains(state[control] / median_levels[control] for control in controls)
                if controls
                else current_gain
            )
            if gain != current_gain and not any(change.all_tracks for change in simultaneous):
                ramp = max((change.ramp_beats for change in simultaneous), default=0)
                mix = MixChange(fades=(Fade("volume", quantize_level(gain * added.mixer.volume), ramp),))
                bars[index] = insert_mix_change(bars[index], mix, song.bar_ticks(index), tick)
            current_gain = gain
    return replace(added, bars=tuple(bars))
