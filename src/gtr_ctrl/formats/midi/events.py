"""The binary encoding of a Standard MIDI File. Functions take the Score's ticks; a MidiEvent has the file's ticks."""

import struct
from collections.abc import Sequence
from functools import cache
from operator import itemgetter

from gtr_ctrl.score import QUARTER
from gtr_ctrl.score.duration import COARSE_TICKS_PER_QUARTER

# Status bytes. The low 4 bits are the channel.
NOTE_OFF = 0x80
NOTE_ON = 0x90
CONTROL_CHANGE = 0xB0
PROGRAM_CHANGE = 0xC0
PITCH_BEND = 0xE0

META_COPYRIGHT = 0x02
META_TRACK_NAME = 0x03
META_LYRIC = 0x05
META_MARKER = 0x06
META_PORT = 0x21
META_TEMPO = 0x51
META_TIME_SIGNATURE = 0x58
META_KEY_SIGNATURE = 0x59
_META_STATUS = 0xFF
_END_OF_TRACK = bytes([_META_STATUS, 0x2F, 0])

# The order of events at one tick.
ORDER_NOTE_OFF, ORDER_SETTING, ORDER_NOTE_ON = range(3)

type MidiEvent = tuple[int, int, bytes]  # tick, order and message; a plain tuple, because a song has very many


def to_file_ticks(score_ticks: int) -> int:
    """Convert to the file's resolution, rounding half up."""
    return (2 * score_ticks * COARSE_TICKS_PER_QUARTER + QUARTER) // (2 * QUARTER)


def build_setting_event(score_tick: int, *message: int) -> MidiEvent:
    """Return an event that takes effect before the notes that start at `score_tick`."""
    return to_file_ticks(score_tick), ORDER_SETTING, bytes(message)


def build_meta_event(kind: int, score_tick: int, data: bytes) -> MidiEvent:
    return build_setting_event(score_tick, _META_STATUS, kind, *_encode_variable_length(len(data)), *data)


def encode_file(tracks: Sequence[list[MidiEvent]], score_end: int) -> bytes:
    """Return a file of format 1. Each track is sorted in place, and lasts at least until the tick `score_end`."""
    header = struct.pack(">4sIHHH", b"MThd", 6, 1, len(tracks), COARSE_TICKS_PER_QUARTER)
    return header + b"".join(_encode_track(events, to_file_ticks(score_end)) for events in tracks)


def _encode_track(events: list[MidiEvent], end: int) -> bytes:
    events.sort(key=itemgetter(0, 1))  # stable, so that settings at one tick keep their sequence
    data = bytearray()
    previous_tick = 0
    for tick, _, message in events:
        data += _encode_variable_length(tick - previous_tick) + message
        previous_tick = tick
    data += _encode_variable_length(max(end - previous_tick, 0)) + _END_OF_TRACK
    return struct.pack(">4sI", b"MTrk", len(data)) + data


@cache
def _encode_variable_length(value: int) -> bytes:
    """Encode a variable-length quantity: 7 bits per byte, with the top bit set on all bytes but the last."""
    groups = [value & 0x7F]
    while value > 0x7F:
        value >>= 7
        groups.append(value & 0x7F | 0x80)
    return bytes(reversed(groups))
