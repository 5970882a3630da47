"""Write a Score as a MIDI file: a conductor track, then a named track for each part."""

import struct
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

from gtr_ctrl.formats import limits
from gtr_ctrl.formats.feature_support import SerializationResult
from gtr_ctrl.formats.midi import events
from gtr_ctrl.formats.midi.automation import Curve
from gtr_ctrl.formats.midi.events import MidiEvent, build_meta_event, build_setting_event, to_file_ticks
from gtr_ctrl.formats.midi.mixer import ChannelSettings
from gtr_ctrl.formats.midi.parts import build_parts
from gtr_ctrl.formats.midi.rendering import MidiNote
from gtr_ctrl.formats.midi.tempo import Timeline, build_tempo_curve
from gtr_ctrl.formats.midi.unsupported import find_unsupported_features
from gtr_ctrl.score import WHOLE, Metre, Score
from gtr_ctrl.score.lyrics import assign_syllables
from gtr_ctrl.score.playback_state import trace_playback
from gtr_ctrl.score.repeats import iter_play_order

_MICROSECONDS_PER_MINUTE = 60_000_000
_CLOCKS_PER_CLICK = 24
_THIRTY_SECONDS_PER_QUARTER = 8
_RELEASE_VELOCITY = 64
_BEND_CENTRE = 8192
_MAX_BEND = 16383


class PartEvents(NamedTuple):
    port: int
    events: list[MidiEvent]


class MidiTracks(NamedTuple):
    """A Score as MIDI events. Times are in the Score's ticks."""

    conductor: list[MidiEvent]
    parts: list[PartEvents]
    tempo_curve: Curve  # in quarter notes per minute
    end: int
    unplayed_features: set[str]  # what the available channels cannot play, and muted tracks


def write_score(score: Score, charset: str | None) -> SerializationResult:
    """Serialize `score` with its repeats expanded. `charset` encodes the text events; the default is UTF-8."""
    tracks = build_tracks(score, charset or "utf-8")
    data = events.encode_file([tracks.conductor, *(part.events for part in tracks.parts)], tracks.end)
    return SerializationResult(data, tracks.unplayed_features | find_unsupported_features(score))


def build_tracks(score: Score, charset: str) -> MidiTracks:
    """Return the events of `score` with its repeats expanded."""
    *bar_starts, end = accumulate(map(score.bar_ticks, _list_play_order(score)), initial=0)
    timeline = list(zip(bar_starts, trace_playback(score), strict=True))
    parts, left_out = build_parts(score, timeline)
    has_ports = any(part.port for part in parts)
    syllables = assign_syllables(score)
    part_events = []
    for track_indices, part in zip(score.parts, parts, strict=True):
        track = score.tracks[track_indices[0]]
        track_events = [_build_text_event(events.META_TRACK_NAME, 0, track.name, charset)]
        if has_ports:
            track_events.append(build_meta_event(events.META_PORT, 0, bytes([part.port])))
        for channel, notes in part.channels.items():
            track_events += _iter_mixer_events(part.settings, channel, end)
            track_events += _iter_note_events(notes, channel, track.drums)
        for start, played in timeline:
            for tick, syllable in syllables.get((track_indices[0], played.bar_index), {}).items():
                text = syllable.removesuffix("-") if syllable.endswith("-") else f"{syllable} "
                track_events.append(_build_text_event(events.META_LYRIC, start + tick, text, charset))
        part_events.append(PartEvents(part.port, track_events))
    tempo_curve = build_tempo_curve(score, timeline)
    conductor = list(_iter_conductor_events(score, timeline, tempo_curve, end, charset))
    return MidiTracks(conductor, part_events, tempo_curve, end, left_out)


def _list_play_order(score: Score) -> list[int]:
    """Return the index of each played bar. Raise TabError if the expanded song exceeds a limit."""
    limit_name = "bars with its repeats played"
    bar_indices = list(islice(iter_play_order(score.bars), limits.LIMITS[limit_name] + 1))
    limits.check_limit(limit_name, len(bar_indices))
    beat_counts = [
        sum(len(voice) for track in score.tracks for voice in track.bars[index].voices)
        for index in range(len(score.bars))
    ]
    limits.check_limit("beats", sum(beat_counts[index] for index in bar_indices))
    return bar_indices


def _build_text_event(kind: int, tick: int, text: str, charset: str) -> MidiEvent:
    return build_meta_event(kind, tick, text.encode(charset, "replace"))


def _iter_conductor_events(
    score: Score, timeline: Timeline, tempo_curve: Curve, end: int, charset: str
) -> Iterator[MidiEvent]:
    if score.credits.title:
        yield _build_text_event(events.META_TRACK_NAME, 0, score.credits.title, charset)
    if score.credits.copyright:
        yield _build_text_event(events.META_COPYRIGHT, 0, score.credits.copyright, charset)
    yield from _iter_signature_events(score, timeline)
    periods = [(tick, _MICROSECONDS_PER_MINUTE / bpm) for tick, bpm in tempo_curve]
    for tick, microseconds in _quantize_curve(periods, end, 0xFFFFFF):
        yield build_meta_event(events.META_TEMPO, tick, microseconds.to_bytes(3))
    for start, played in timeline:
        if marker := score.bars[played.bar_index].marker:
            yield _build_text_event(events.META_MARKER, start, marker.label, charset)


def _iter_signature_events(score: Score, timeline: Timeline) -> Iterator[MidiEvent]:
    """Yield each change of the time or key signature. A pickup bar gets a time signature of its actual length."""
    previous: dict[int, bytes] = {}
    for start, played in timeline:
        bar = score.bars[played.bar_index]
        metre = bar.metre
        if (duration := score.bar_ticks(played.bar_index)) != metre.ticks:
            unit = next((unit for unit in (metre.unit, 8, 16, 32) if duration % (WHOLE // unit) == 0), 64)
            metre = Metre(min(max(duration * unit // WHOLE, 1), 255), unit)
        log2_unit = metre.unit.bit_length() - 1
        signatures = {
            events.META_TIME_SIGNATURE: bytes([metre.beats, log2_unit, _CLOCKS_PER_CLICK, _THIRTY_SECONDS_PER_QUARTER]),
            events.META_KEY_SIGNATURE: struct.pack("b?", bar.key, bar.minor),
        }
        for kind, data in signatures.items():
            if previous.get(kind) != data:
                yield build_meta_event(kind, start, data)
        previous = signatures


def _quantize_curve(curve: Curve, end: int, maximum: int) -> Iterator[tuple[int, int]]:
    """Yield the points up to the tick `end` at which the value, as an integer from 0 to `maximum`, changes."""
    previous = None
    for tick, value in curve:
        if tick <= end and (level := min(max(round(value), 0), maximum)) != previous:
            previous = level
            yield tick, level


def _iter_mixer_events(settings: ChannelSettings, channel: int, end: int) -> Iterator[MidiEvent]:
    # Controllers come first, because a bank select takes effect at the next program change.
    for controller, curve in settings.controllers.items():
        for tick, level in _quantize_curve(curve, end, 127):
            yield build_setting_event(tick, events.CONTROL_CHANGE | channel, controller, level)
    for tick, program in _quantize_curve(settings.programs, end, 127):
        yield build_setting_event(tick, events.PROGRAM_CHANGE | channel, program)


def _iter_note_events(notes: list[MidiNote], channel: int, is_drums: bool) -> Iterator[MidiEvent]:
    """Yield the bend range, note and pitch bend events of one channel. `notes` is sorted by start."""
    max_cents = max((abs(cents) for note in notes for _, cents in note.curve), default=0)
    bend_range = 12 if max_cents <= 1200 else 24  # in semitones
    if not is_drums:
        # Select registered parameter 0 (pitch bend sensitivity), set it, then select the null parameter.
        for controller, value in ((101, 0), (100, 0), (6, bend_range), (38, 0), (101, 127), (100, 127)):
            yield build_setting_event(0, events.CONTROL_CHANGE | channel, controller, value)
    current_cents = 0
    previous_curve: list[tuple[int, int]] = []
    for note, end in zip(notes, _compute_note_ends(notes), strict=True):
        yield (
            to_file_ticks(note.start),
            events.ORDER_NOTE_ON,
            bytes([events.NOTE_ON | channel, note.key, note.velocity]),
        )
        yield end, events.ORDER_NOTE_OFF, bytes([events.NOTE_OFF | channel, note.key, _RELEASE_VELOCITY])
        if note.curve and note.curve == previous_curve:  # notes that bend together share the events
            continue
        previous_curve = note.curve
        for tick, cents in ({note.start: 0} | dict(note.curve)).items():
            if cents != current_cents and tick < note.end:
                current_cents = cents
                value = min(max(_BEND_CENTRE + round(cents * _BEND_CENTRE / (100 * bend_range)), 0), _MAX_BEND)
                yield build_setting_event(tick, events.PITCH_BEND | channel, value & 0x7F, value >> 7)


def _compute_note_ends(notes: list[MidiNote]) -> list[int]:
    """Return each note's end in the file's ticks: after its start, and no later than the next note-on of its key."""
    next_starts: dict[int, int] = {}  # by key
    ends = []
    for note in reversed(notes):
        start = to_file_ticks(note.start)
        end = to_file_ticks(note.end)
        if (next_start := next_starts.get(note.key, end)) > start:
            end = min(end, next_start)
        ends.append(max(end, start + 1))
        next_starts[note.key] = start
    return ends[::-1]
