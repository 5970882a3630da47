"""Parse a Standard MIDI File with mido into notes and conductor events. Times are the Score's ticks."""

import io
import re
from collections import defaultdict
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple

import mido

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import limits
from gtr_ctrl.score import QUARTER, Bend, Metre
from gtr_ctrl.score.duration import NOTE_VALUES
from gtr_ctrl.score.notes import Slide, Vibrato

DEFAULT_BEND_RANGE = 2  # semitones

_CHUNK_HEADER_SIZE = 8
_TRUNCATED = "it is a truncated MIDI file; download or export it again"
_MIDO_ERRORS = (OSError, EOFError, ValueError, LookupError, TypeError, mido.KeySignatureError)
# Meta events that players ignore and mido rejects: an SMPTE offset, and a key signature with values out of range.
_IGNORABLE_META_EVENT = re.compile(rb"\xff(?:\x54(?=\x05)|\x59(?=\x02(?![\x00-\x07\xf9-\xff][\x00\x01])))")
_SEQUENCER_SPECIFIC_META_EVENT = b"\xff\x7f"
_MAX_LATE_NOTE_OFF = QUARTER // 8
_KEY_NAMES = ("Cb", "Gb", "Db", "Ab", "Eb", "Bb", "F", "C", "G", "D", "A", "E", "B", "F#", "C#", "G#", "D#", "A#")
# Controller numbers.
_DATA_ENTRY, _SUSTAIN_PEDAL, _RPN_LSB, _RPN_MSB, _RESET_CONTROLLERS = 6, 64, 100, 101, 121
_NRPN_CONTROLLERS = (98, 99)


@dataclass(slots=True, eq=False)
class PlayedNote:
    """A note as performed. The stages after parsing fill in the fields from `curve` on."""

    start: int
    end: int
    pitch: int
    velocity: int
    program: int = 0
    let_ring: bool = False
    curve: Bend | None = None  # the pitch bend over the note's duration
    vibrato: Vibrato | None = None
    slides: tuple[Slide, ...] = ()
    slide_semitones: int = 0  # the interval of a slide at the note's end
    is_legato: bool = False  # whether the note is reached by a slide, without a note-on
    string: int = 0


@dataclass(slots=True)
class ChannelState:
    """The settings of one channel, which all tracks on its port share."""

    program: int = 0
    controllers: dict[int, int] = field(default_factory=dict)  # the latest value, by controller number
    bend_range: int = DEFAULT_BEND_RANGE
    bends: list[tuple[int, int]] = field(default_factory=list)  # tick and cents


class StreamKey(NamedTuple):
    track_index: int
    port: int
    channel: int


@dataclass(slots=True)
class NoteStream:
    """The notes of one channel in one track, sorted by start."""

    key: StreamKey
    state: ChannelState
    controllers: dict[int, int]  # the values at the first note
    notes: list[PlayedNote] = field(default_factory=list)
    open_notes: dict[int, PlayedNote] = field(default_factory=dict)  # by pitch
    restruck_pitches: set[int] = field(default_factory=set)  # whose previous note has not had its note-off

    def start_note(self, note: PlayedNote) -> None:
        if previous := self.open_notes.get(note.pitch):
            previous.end = note.start
            self.restruck_pitches.add(note.pitch)
        self.open_notes[note.pitch] = note
        self.notes.append(note)

    def end_note(self, pitch: int, tick: int) -> None:
        """Apply a note-off. One that closely follows a repeated note-on belongs to the previous note."""
        if note := self.open_notes.get(pitch):
            is_late = pitch in self.restruck_pitches and tick - note.start <= _MAX_LATE_NOTE_OFF
            self.restruck_pitches.discard(pitch)
            if not is_late:
                self.open_notes.pop(pitch).end = tick


@dataclass(slots=True)
class MidiSequence:
    """The content of a file. Conductor events are keyed by tick, in ascending order. Text is not decoded."""

    is_single_track: bool
    streams: dict[StreamKey, NoteStream] = field(default_factory=dict)
    tempos: dict[int, float] = field(default_factory=dict)  # in bpm
    metres: dict[int, Metre] = field(default_factory=dict)
    keys: dict[int, tuple[int, bool]] = field(default_factory=dict)  # `Bar.key` and `Bar.minor`
    markers: dict[int, bytes] = field(default_factory=dict)
    track_names: dict[int, bytes] = field(default_factory=dict)  # by track index
    copyright: bytes = b""


def parse_sequence(data: bytes) -> MidiSequence:
    """Raise TabError if `data` is truncated, corrupt, of type 2 or above the size limit."""
    limits.check_limit("bytes of MIDI", len(data))
    midi_file = _parse_file(_extract_chunks(data))
    if midi_file.type == 2 and len(midi_file.tracks) > 1:
        raise TabError("it is a MIDI file of type 2, a set of separate patterns; export it as type 0 or 1")
    division = midi_file.ticks_per_beat
    # A negative division is in SMPTE frames, which tempo events do not affect. It is read at 120 bpm.
    ticks_per_two_quarters = 2 * division if division >= 0 else -(division >> 8) * (division & 0xFF)
    if not ticks_per_two_quarters:
        raise TabError("it is a corrupt MIDI file (it has 0 ticks per quarter note); export it again")
    events: list[tuple[int, int, Any]] = []
    for track_index, track in enumerate(midi_file.tracks):
        file_tick = 0
        for message in track:
            file_tick += message.time
            events.append((2 * QUARTER * file_tick // ticks_per_two_quarters, track_index, message))
    events.sort(key=itemgetter(0))
    sequence = MidiSequence(is_single_track=midi_file.type == 0)
    _read_events(events, sequence)
    if division < 0:
        sequence.tempos.clear()
    return sequence


def _extract_chunks(data: bytes) -> bytes:
    """Return the header and track chunks, without a RIFF wrapper, chunks of other types or trailing bytes."""
    offset = data.find(b"MThd")
    if offset < 0:
        raise TabError(_TRUNCATED)
    track_count = int.from_bytes(data[offset + 10 : offset + 12])
    chunks: list[bytes] = []
    while len(chunks) <= track_count:
        end = offset + _CHUNK_HEADER_SIZE + int.from_bytes(data[offset + 4 : offset + _CHUNK_HEADER_SIZE])
        if end > len(data):
            raise TabError(_TRUNCATED)
        if not chunks or data.startswith(b"MTrk", offset):
            chunks.append(data[offset:end])
        offset = end
    return b"".join(chunks)


def _parse_file(data: bytes) -> Any:
    try:
        return mido.MidiFile(file=io.BytesIO(data), clip=True)
    except _MIDO_ERRORS as error:
        repaired_data = _IGNORABLE_META_EVENT.sub(_SEQUENCER_SPECIFIC_META_EVENT, data)
        if repaired_data != data:
            return _parse_file(repaired_data)
        cause = "an event is incomplete" if isinstance(error, EOFError | LookupError) else error
        raise TabError(f"it is a corrupt MIDI file ({cause}); download or export it again") from error


def _read_events(events: list[tuple[int, int, Any]], sequence: MidiSequence) -> None:
    ports: defaultdict[int, int] = defaultdict(int)  # by track index
    states: defaultdict[tuple[int, int], ChannelState] = defaultdict(ChannelState)  # by port and channel
    programs: dict[tuple[int, int, int], int] = {}  # a track's own program overrides that of a shared channel
    streams: dict[Any, NoteStream] = sequence.streams  # a plain tuple is faster to build than its equal StreamKey
    for tick, track_index, message in events:
        kind = message.type
        if kind == "midi_port":
            ports[track_index] = message.port
        elif message.is_meta:
            _read_meta_event(tick, track_index, message, sequence)
        elif (channel := getattr(message, "channel", None)) is not None:
            key = track_index, ports[track_index], channel
            state = states[key[1:]]
            if kind == "note_on" and message.velocity:
                if key not in streams:
                    streams[StreamKey(*key)] = NoteStream(StreamKey(*key), state, dict(state.controllers))
                program = programs.get(key, state.program)
                is_sustained = state.controllers.get(_SUSTAIN_PEDAL, 0) >= 64
                # A note without a note-off lasts a quarter.
                note = PlayedNote(tick, tick + QUARTER, message.note, message.velocity, program, is_sustained)
                streams[key].start_note(note)
            elif kind in ("note_on", "note_off") and key in streams:
                streams[key].end_note(message.note, tick)
            elif kind == "pitchwheel":
                state.bends.append((tick, round(message.pitch * state.bend_range * 100 / 8192)))
            elif kind == "program_change":
                programs[key] = state.program = message.program
            elif kind == "control_change":
                _apply_controller(state, tick, message.control, message.value)


def _apply_controller(state: ChannelState, tick: int, controller: int, value: int) -> None:
    controllers = state.controllers
    controllers[controller] = value
    if controller in _NRPN_CONTROLLERS:
        controllers[_RPN_LSB] = 127
    elif controller == _DATA_ENTRY and controllers.get(_RPN_LSB) == 0 and not controllers.get(_RPN_MSB):
        state.bend_range = min(value, 24)
    elif controller == _RESET_CONTROLLERS:
        controllers[_SUSTAIN_PEDAL] = 0
        state.bends.append((tick, 0))


def _read_meta_event(tick: int, track_index: int, message: Any, sequence: MidiSequence) -> None:
    """Store one event, unless its values are invalid. mido decodes text as Latin-1, which preserves the bytes."""
    match message.type:
        case "set_tempo" if message.tempo:
            sequence.tempos[tick] = mido.tempo2bpm(message.tempo)
        case "time_signature" if 1 <= message.numerator <= 127 and message.denominator in NOTE_VALUES:
            sequence.metres[tick] = Metre(message.numerator, message.denominator)
        case "key_signature":
            is_minor = message.key.endswith("m")
            sharp_count = _KEY_NAMES.index(message.key.removesuffix("m")) - _KEY_NAMES.index("A" if is_minor else "C")
            sequence.keys.setdefault(tick, (sharp_count, is_minor))
        case "marker":
            sequence.markers[tick] = message.text.encode("latin-1")
        case "track_name":
            sequence.track_names.setdefault(track_index, message.name.encode("latin-1"))
        case "copyright":
            sequence.copyright = sequence.copyright or message.text.encode("latin-1")
