"""Render a track as MIDI notes, with their timing, velocity and pitch curve. Times are the Score's ticks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from gtr_ctrl.formats.midi.beat_timing import compute_strum_delays, iter_timed_beats
from gtr_ctrl.formats.midi.dynamics import get_metric_accent, needs_metric_accents
from gtr_ctrl.formats.midi.tempo import Timeline
from gtr_ctrl.score import QUARTER, WHOLE, Bar, Beat, Bend, Metre, Note, Track
from gtr_ctrl.score.drums import get_general_midi_number
from gtr_ctrl.score.harmonics import get_sounding_pitch
from gtr_ctrl.score.note_links import LinkedBeat, get_link_key, link_notes

_ACCENT_VELOCITIES = {"normal": 16, "heavy": 32}
_DYNAMIC_STEP = 16  # the velocity difference between adjacent dynamics
_MAX_RING_DURATION = 2 * WHOLE
_CURVE_STEP = QUARTER // 24  # between the points of a pitch curve
_VIBRATO_PERIOD = QUARTER // 3
_VIBRATO_CENTS = {"slight": 30, "wide": 70, None: 0}
# The extent of slides that have no note at their other end.
_SLIDE_IN_CENTS = {"in_below": -400, "in_above": 400}
_SLIDE_OUT_CENTS = {"out_down": -400, "out_up": 400, "scrape_down": -400, "scrape_up": 400}


@dataclass(slots=True)
class MidiNote:
    """One note-on and note-off pair. It spans several written notes if they are tied or joined by a legato slide."""

    start: int
    end: int
    key: int
    velocity: int
    link_key: int  # its string or drum, from `get_link_key`
    curve: list[tuple[int, int]] = field(default_factory=list)  # tick, and cents relative to `key`
    held_cents: int = 0  # the final value of the last bend, which a tied note continues


def render_track(track: Track, bars: Sequence[Bar], timeline: Timeline) -> list[MidiNote]:
    """Return the notes of `track` over the played bars, sorted by start."""
    linked_bars = link_notes(track)
    notes: list[MidiNote] = []
    for voice_index in range(max(map(len, linked_bars), default=0)):
        renderer = _VoiceRenderer(track, notes)
        for bar_start, played in timeline:
            voices = linked_bars[played.bar_index]
            if voice_index < len(voices):
                bar = bars[played.bar_index]
                renderer.begin_bar(bar_start, bar.metre)
                for linked, onset, duration in iter_timed_beats(voices[voice_index], bar.swing):
                    renderer.render_beat(linked, max(bar_start + onset, 0), duration)
    notes.sort(key=lambda note: note.start)
    last_notes: dict[int, MidiNote] = {}
    for note in notes:  # a string is monophonic
        if (previous := last_notes.get(note.link_key)) and previous.start < note.start:
            previous.end = min(previous.end, note.start)
        last_notes[note.link_key] = note
    return notes


class _VoiceRenderer:
    """Appends the notes of one voice to `output`, and extends them for ties, legato slides and let ring."""

    def __init__(self, track: Track, output: list[MidiNote]) -> None:
        self._track = track
        self._output = output
        self._last_notes: dict[int, tuple[MidiNote | None, Note | None]] = {}  # by link key
        self._ringing: list[MidiNote] = []
        self._has_metric_accents = needs_metric_accents(track)
        self._bar_start = 0
        self._metre = Metre()

    def begin_bar(self, start: int, metre: Metre) -> None:
        self._bar_start = start
        self._metre = metre

    def render_beat(self, linked: LinkedBeat, start: int, duration: int) -> None:
        beat = linked.beat
        track = self._track
        end = start + duration
        # Let ring ends at a rest, or after _MAX_RING_DURATION.
        self._ringing = [note for note in self._ringing if beat.notes and start - note.start < _MAX_RING_DURATION]
        for ringing in self._ringing:
            ringing.end = max(ringing.end, end)
        delays = {} if track.drums else compute_strum_delays(beat)
        for note_index, note in enumerate(beat.notes):
            link_key = get_link_key(track, note)
            origin = linked.origins.get(note_index)
            target = linked.targets.get(note_index)
            key = get_general_midi_number(note.fret) if track.drums else get_sounding_pitch(track, note)
            midi_note, previous = self._last_notes.get(link_key, (None, None))
            onset = start + min(delays.get(link_key, 0), duration - 1)
            is_tied = note.tie and origin is not None
            if is_tied and previous and (previous.tremolo or previous.trill) and not (note.tremolo or note.trill):
                note = previous  # a tremolo or a trill continues through a tie
            if note.tremolo or (note.trill and not track.drums):
                self._last_notes[link_key] = self._render_repetitions(note, key, onset, end), note
                continue
            if origin and note.tie:
                if midi_note is None or previous is None or previous.fret != origin.fret:
                    continue  # a repeat jumped here, so the origin of the tie was not played
                if not track.drums:
                    key = get_sounding_pitch(track, previous)
            elif midi_note is None or track.drums or not (origin and "legato" in origin.slides and previous == origin):
                is_hammered = bool(origin and origin.hammer and not track.drums)
                velocity = _compute_velocity(note, is_hammered, self._get_metric_accent(note, key, start))
                midi_note = MidiNote(onset, 0, key, velocity, link_key)
                self._output.append(midi_note)
            self._last_notes[link_key] = midi_note, note
            is_continued = target is not None and (target.tie or "legato" in note.slides)
            note_end = end if is_continued else start + _compute_sounding_duration(note, duration)
            midi_note.end = max(note_end, midi_note.start + 1)
            if note.let_ring and not (note.dead or note.palm_mute or note.staccato):
                self._ringing.append(midi_note)
            if not track.drums:
                slide_cents = 0
                if target and ("shift" in note.slides or "legato" in note.slides):
                    slide_cents = 100 * (target.fret - note.fret)
                base_cents = 100 * (key - midi_note.key)
                _extend_curve(midi_note, beat, note, base_cents, slide_cents, max(start, midi_note.start), end)

    def _get_metric_accent(self, note: Note, key: int, tick: int) -> int:
        if not self._has_metric_accents or note.accent or note.ghost:
            return 0
        return get_metric_accent(tick - self._bar_start, self._metre, key if self._track.drums else None)

    def _render_repetitions(self, note: Note, key: int, start: int, end: int) -> MidiNote:
        """Append the notes of a trill or of tremolo picking, and return the last."""
        trill = None if self._track.drums else note.trill
        keys = (key, self._track.pitch(note.string, trill.fret)) if trill else (key, key)
        step = WHOLE // (trill.value if trill else note.tremolo or 16)
        velocity = _compute_velocity(note, is_hammered=False)
        link_key = get_link_key(self._track, note)
        for index, tick in enumerate(range(start, end, step)):
            self._output.append(MidiNote(tick, min(tick + step, end), keys[index % 2], velocity, link_key))
        return self._output[-1]


def _compute_velocity(note: Note, is_hammered: bool, metric_accent: int = 0) -> int:
    velocity = note.velocity + metric_accent + _ACCENT_VELOCITIES.get(note.accent or "", 0)
    if note.ghost:
        velocity -= _DYNAMIC_STEP
    if is_hammered:
        velocity -= _DYNAMIC_STEP
    if note.dead or note.palm_mute:
        velocity -= _DYNAMIC_STEP // 2
    return min(max(velocity, 1), 127)


def _compute_sounding_duration(note: Note, written_duration: int) -> int:
    if note.dead:
        return min(written_duration, WHOLE // 64)
    if note.palm_mute:
        return min(written_duration * 2 // 3, WHOLE // 16)
    return round(written_duration * (0.5 if note.staccato else min(max(note.sustain, 0.05), 2)))


def _interpolate_cents(bend: Bend, position: float) -> float:
    """Return the pitch offset at `position`, a fraction of the note, by linear interpolation."""
    for left, right in pairwise(bend.points):
        if left.position <= position < right.position:
            progress = (position - left.position) / (right.position - left.position)
            return left.cents + progress * (right.cents - left.cents)
    return bend.points[0 if position < bend.points[0].position else -1].cents


def _extend_curve(
    midi_note: MidiNote, beat: Beat, note: Note, base_cents: int, slide_cents: int, start: int, end: int
) -> None:
    """Append the pitch curve of the written `note` between the ticks `start` and `end`.

    `base_cents` is its pitch relative to `midi_note.key`. `slide_cents` is the interval of a slide to the next note.
    """
    if note.bend:
        midi_note.held_cents = note.bend.points[-1].cents
    elif not note.tie:
        midi_note.held_cents = 0
    vibrato_cents = max(_VIBRATO_CENTS[note.vibrato], _VIBRATO_CENTS[beat.whammy_vibrato])
    if not (note.bend or beat.whammy or note.slides or vibrato_cents or base_cents or midi_note.curve):
        return
    points = [point for bend in (note.bend, beat.whammy) if bend for point in bend.points]
    vibrato_start = min((point.position for point in points if point.vibrato), default=math.inf)
    cents_in = sum(_SLIDE_IN_CENTS.get(slide, 0) for slide in note.slides)
    cents_out = slide_cents + sum(_SLIDE_OUT_CENTS.get(slide, 0) for slide in note.slides)
    slide_duration = min((end - start) // 2, QUARTER // 2) or 1
    previous_cents = midi_note.curve[-1][1] if midi_note.curve else 0
    for tick in range(start, end, _CURVE_STEP):
        position = (tick - start) / max(end - start - _CURVE_STEP, 1)
        slide_offset = cents_in * max(1 - 2 * (tick - start) / slide_duration, 0)
        slide_offset += cents_out * max(1 - (end - tick) / slide_duration, 0)
        cents = base_cents + round(slide_offset, -2)  # a slide moves in semitones
        cents += _interpolate_cents(note.bend, position) if note.bend else midi_note.held_cents
        if beat.whammy:
            cents += _interpolate_cents(beat.whammy, position)
        depth = vibrato_cents or (_VIBRATO_CENTS["slight"] if position >= vibrato_start else 0)
        cents += depth * math.sin(2 * math.pi * (tick - start) / _VIBRATO_PERIOD)
        if round(cents) != previous_cents:
            previous_cents = round(cents)
            midi_note.curve.append((tick, previous_cents))
