"""The tempo, mixer levels and sounds in effect at each bar, in play order."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Final, NamedTuple

from msgspec.structs import replace

from gtr_ctrl.score.duration import Duration, find_tied_durations
from gtr_ctrl.score.model import Bar, Score, TempoChange, TrackBar
from gtr_ctrl.score.notes import Beat, Fade, MixChange, Sound
from gtr_ctrl.score.repeats import iter_play_order

LEVELS: Final = ("volume", "balance", "chorus", "reverb", "phaser", "tremolo")
LEVEL_STEP = 8  # Mixer levels per unit of Fade.value
WAH_OFF = -2
MAX_PLAYED_BARS = 100_000  # nested repeats grow exponentially, so the play order is truncated here


class Control(NamedTuple):
    """The key of one value in a PlaybackState."""

    name: str  # one of LEVELS, "patch", "wah" or "tempo"
    track_index: int = -1  # -1 for the tempo


class Patch(NamedTuple):
    """The sound of a track, in the fields of MixChange."""

    program: int
    sound: Sound | None
    sampled: bool
    preset: str = ""


TEMPO = Control("tempo")
# A level is 0 to 128, the tempo is in bpm, "patch" is a Patch and "wah" is as in MixChange.
PlaybackState = Mapping[Control, Any]


class ControlChange(NamedTuple):
    """A new value for `control`, at `tick` from the start of a bar."""

    control: Control
    value: Any
    tick: int
    ramp_beats: int = 0
    all_tracks: bool = False


class PlayedBar(NamedTuple):
    """One pass through a written bar. A ramp counts as complete in the bar where it starts."""

    bar_index: int
    entry_state: PlaybackState
    changes: Sequence[ControlChange]  # sorted by tick
    exit_state: PlaybackState


def get_play_order(bars: Sequence[Bar]) -> list[int]:
    """Return at most MAX_PLAYED_BARS bar indices, in play order."""
    return list(islice(iter_play_order(bars), MAX_PLAYED_BARS))


def get_initial_state(score: Score) -> PlaybackState:
    state: dict[Control, Any] = {TEMPO: score.tempo.bpm}
    for index, track in enumerate(score.tracks):
        mixer = track.mixer
        state |= {Control(name, index): getattr(mixer, name) for name in LEVELS}
        state[Control("patch", index)] = Patch(mixer.program, mixer.sound if mixer.sampled else None, mixer.sampled)
        state[Control("wah", index)] = WAH_OFF
    return state


def list_changes(score: Score, bar_index: int) -> list[ControlChange]:
    """Return the tempo and mix changes of all tracks in one bar, sorted by tick."""
    changes = [ControlChange(TEMPO, tempo.bpm, tempo.tick, tempo.ramp) for tempo in score.bars[bar_index].tempos]
    for index, track in enumerate(score.tracks):
        for tick, beat in track.bars[bar_index].timed_beats():
            if not (mix := beat.mix):
                continue
            if mix.program is not None:
                patch = Patch(mix.program, mix.sound if mix.sampled else None, mix.sampled, mix.preset)
                changes.append(ControlChange(Control("patch", index), patch, tick))
            if mix.wah is not None:
                changes.append(ControlChange(Control("wah", index), mix.wah, tick))
            for fade in mix.fades:
                changes += [
                    ControlChange(
                        Control(fade.control, target), LEVEL_STEP * fade.value, tick, fade.beats, fade.all_tracks
                    )
                    for target in (range(len(score.tracks)) if fade.all_tracks else [index])
                ]
    return sorted(changes, key=lambda change: change.tick)


def _apply_changes(state: PlaybackState, changes: Sequence[ControlChange]) -> PlaybackState:
    return {**state, **{change.control: change.value for change in changes}} if changes else state


def trace_playback(score: Score) -> Iterator[PlayedBar]:
    """Yield the bars in play order.

    Mixer levels and sounds carry across every jump. A backward jump restores its target's first tempo.
    """
    state, previous_index = get_initial_state(score), -1
    first_passes: dict[int, PlayedBar] = {}
    for index in islice(iter_play_order(score.bars), MAX_PLAYED_BARS):
        first_pass = first_passes.get(index)
        if first_pass and index <= previous_index:
            state = {**state, TEMPO: first_pass.entry_state[TEMPO]}
        changes = first_pass.changes if first_pass else list_changes(score, index)
        played = PlayedBar(index, state, changes, _apply_changes(state, changes))
        first_passes.setdefault(index, played)
        yield played
        state, previous_index = played.exit_state, index


def iter_first_passes(score: Score) -> Iterator[PlayedBar]:
    """The first pass through each bar, in written order. An unplayed bar follows the bar written before it."""
    passes: dict[int, PlayedBar] = {}
    trace, state = trace_playback(score), get_initial_state(score)
    for index in range(len(score.bars)):
        while index not in passes and (played := next(trace, None)):
            passes.setdefault(played.bar_index, played)
        if index not in passes:
            changes = list_changes(score, index)
            passes[index] = PlayedBar(index, state, changes, _apply_changes(state, changes))
        yield passes[index]
        state = passes[index].exit_state


def get_entry_state(score: Score, bar_index: int) -> PlaybackState:
    """The state when `bar_index` is first reached."""
    played = next(islice(iter_first_passes(score), bar_index, None), None)
    return played.entry_state if played else get_initial_state(score)


def get_bar_tempos(score: Score) -> list[float]:
    """The tempo at the middle of each bar, on its first pass."""
    if not any(bar.tempos for bar in score.bars):
        return [score.tempo.bpm] * len(score.bars)
    tempos = []
    for bar, played in zip(score.bars, iter_first_passes(replace(score, tracks=())), strict=True):
        early_changes = [change for change in played.changes if 2 * change.tick <= bar.metre.ticks]
        tempos.append(_apply_changes(played.entry_state, early_changes)[TEMPO])
    return tempos


def set_initial_tempo(bar: Bar, bpm: float) -> Bar:
    """`bar` with a tempo change at tick 0, unless it has one there."""
    if any(change.tick == 0 for change in bar.tempos):
        return bar
    return replace(bar, tempos=(TempoChange(float(bpm)), *bar.tempos))


def remove_final_ramp(score: Score) -> Score:
    """`score` without `linear` on its last tempo change, which would start a ramp to any change that is appended."""
    index = max((index for index, bar in enumerate(score.bars) if bar.tempos), default=None)
    if index is None:
        return replace(score, tempo=replace(score.tempo, linear=False))
    *earlier, last = score.bars[index].tempos
    bar = replace(score.bars[index], tempos=(*earlier, replace(last, linear=False)))
    return replace(score, bars=(*score.bars[:index], bar, *score.bars[index + 1 :]))


def build_mix_change(state: PlaybackState, track_index: int) -> MixChange | None:
    """The change that sets every control of `track_index` in `state`, or None if `state` has none."""
    values = {control.name: value for control, value in state.items() if control.track_index == track_index}
    if not values:
        return None
    fades = [Fade(name, quantize_level(values[name])) for name in LEVELS if name in values]
    mix = MixChange(fades=tuple(fades), wah=values.get("wah"))
    return replace(mix, **values["patch"]._asdict()) if "patch" in values else mix


def quantize_level(level: float) -> int:
    """The nearest Fade.value. A positive `level` never becomes 0."""
    return max(round(level / LEVEL_STEP), 1 if level > 0 else 0)


def merge_mix_changes(first: MixChange | None, second: MixChange | None) -> MixChange | None:
    """One change with the effect of `first` followed by `second`."""
    if not (first and second):
        return first or second
    fades = {fade.control: fade for fade in (*first.fades, *second.fades)}
    sounding = first if second.program is None else second
    return replace(sounding, fades=tuple(fades.values()), wah=first.wah if second.wah is None else second.wah)


def insert_mix_change(bar: TrackBar, mix: MixChange | None, bar_ticks: int, tick: int = 0) -> TrackBar:
    """`bar` with `mix` on the beat nearest to `tick`. That beat's own changes win. An empty bar gets rests."""
    if mix is None:
        return bar
    beats = list(bar.voices[0] if bar.voices else ())
    beats = beats or [Beat(duration) for duration in find_tied_durations(bar_ticks) or (Duration(1),)]
    onsets = [onset for onset, _ in TrackBar((tuple(beats),)).timed_beats()]
    index = min(range(len(beats)), key=lambda index: (bool(beats[index].grace), abs(onsets[index] - tick)))
    beats[index] = replace(beats[index], mix=merge_mix_changes(mix, beats[index].mix), blank=False)
    return replace(bar, voices=(tuple(beats), *bar.voices[1:]))
