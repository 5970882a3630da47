"""Compute each part's program and controller curves over the played bars."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from gtr_ctrl.formats.midi.automation import Curve, Transition, get_value, render_curve
from gtr_ctrl.formats.midi.rendering import MidiNote
from gtr_ctrl.formats.midi.tempo import Timeline
from gtr_ctrl.score import QUARTER, Score, Track, TrackBar
from gtr_ctrl.score.playback_state import LEVELS, TEMPO, WAH_OFF

# MIDI controller numbers.
_BANK = 0
_VOLUME = 7
_BALANCE = 10
_EXPRESSION = 11
_BRIGHTNESS = 74
_CONTROLLERS = {"volume": _VOLUME, "balance": _BALANCE, "reverb": 91, "tremolo": 92, "chorus": 93, "phaser": 95}

_MAX_LEVEL = 127
_NEUTRAL_BRIGHTNESS = 64
_OPEN_WAH_BRIGHTNESS = 114
_DRUM_KITS = frozenset({0, 8, 16, 24, 25, 32, 40, 48, 56})  # of General MIDI 2; 0 is the standard kit


class ChannelSettings(NamedTuple):
    """The automation that every channel of one part receives."""

    programs: Curve
    controllers: dict[int, Curve]  # by controller number; one that stays at its MIDI default is absent


def build_settings(score: Score, timeline: Timeline) -> list[ChannelSettings]:
    """Return the settings of each of `score.parts`. The changes in either staff of a part apply to both."""
    parts = score.parts
    part_indices = {track_index: index for index, track_indices in enumerate(parts) for track_index in track_indices}
    transitions: list[defaultdict[str, list[Transition]]] = [defaultdict(list) for _ in parts]
    for start, played in timeline:
        for change in played.changes:
            if change.control != TEMPO:
                name = change.control.name
                value = change.value.program if name == "patch" else change.value
                transition = Transition(start + change.tick, value, max(change.ramp_beats, 0) * QUARTER)
                transitions[part_indices[change.control.track_index]][name].append(transition)
    for index, track in enumerate(score.tracks):
        transitions[part_indices[index]]["expression"] += _iter_fade_ins(track, timeline)
    return [
        _render_settings(score.tracks[track_indices[0]], part_transitions)
        for track_indices, part_transitions in zip(parts, transitions, strict=True)
    ]


def _iter_fade_ins(track: Track, timeline: Timeline) -> Iterator[Transition]:
    """Yield an expression ramp over the first three quarters of each beat that fades in."""

    @cache
    def list_fade_ins(bar: TrackBar) -> list[tuple[int, int]]:
        return [(tick, beat.ticks) for tick, beat in bar.timed_beats() if beat.fade_in and beat.notes]

    for start, played in timeline:
        for tick, duration in list_fade_ins(track.bars[played.bar_index]):
            yield Transition(start + tick, 0)
            yield Transition(start + tick, _MAX_LEVEL, duration * 3 // 4)


def _render_settings(track: Track, transitions: defaultdict[str, list[Transition]]) -> ChannelSettings:
    programs = render_curve(track.mixer.program, transitions["patch"])
    if track.drums:
        programs = [(tick, program if program in _DRUM_KITS else 0) for tick, program in programs]
    controllers: dict[int, Curve] = {_BANK: [(0, track.mixer.bank)]} if track.mixer.bank and not track.drums else {}
    for name in LEVELS:
        level = getattr(track.mixer, name)
        if level or transitions[name] or _CONTROLLERS[name] in (_VOLUME, _BALANCE):
            controllers[_CONTROLLERS[name]] = render_curve(level, transitions[name])
    if transitions["expression"]:
        controllers[_EXPRESSION] = render_curve(_MAX_LEVEL, transitions["expression"])
    if transitions["wah"]:  # the pedal runs from 0, open, to 100, closed
        pedal = render_curve(WAH_OFF, transitions["wah"])
        controllers[_BRIGHTNESS] = [
            (tick, _NEUTRAL_BRIGHTNESS if wah < 0 else _OPEN_WAH_BRIGHTNESS - wah) for tick, wah in pedal
        ]
    return ChannelSettings(programs, controllers)


def merge_drum_settings(
    settings: Sequence[ChannelSettings], notes: Sequence[list[MidiNote]]
) -> tuple[ChannelSettings, bool]:
    """Return the settings of the channel that several drum parts share, and whether any part's settings are lost.

    The channel has the highest of the volumes, and the velocities in `notes` are scaled in place to each part's own.
    All other settings are those of the part with the most notes.
    """
    volumes = [part.controllers[_VOLUME] for part in settings]
    ticks = sorted({tick for curve in volumes for tick, _ in curve})
    max_volume = [(tick, max(get_value(curve, tick) for curve in volumes)) for tick in ticks]
    candidates = [part._replace(controllers=part.controllers | {_VOLUME: max_volume}) for part in settings]
    shared = candidates[max(range(len(notes)), key=lambda index: len(notes[index]))]
    for curve, part_notes in zip(volumes, notes, strict=True):
        for note in part_notes:
            if (volume := get_value(curve, note.start)) < (channel_volume := get_value(max_volume, note.start)):
                note.velocity = max(round(note.velocity * volume / channel_volume), 1)
    return shared, any(candidate != shared for candidate in candidates)
