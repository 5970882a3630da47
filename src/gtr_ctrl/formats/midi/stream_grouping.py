"""Decide which tracks and channels of a MIDI file are one instrument."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby, pairwise

from gtr_ctrl.formats.midi.parsing import MidiSequence, NoteStream
from gtr_ctrl.score import QUARTER
from gtr_ctrl.score.midi_channels import DRUM_CHANNEL

GUITAR_PROGRAMS = range(24, 32)
_BASS_PROGRAMS = range(32, 40)
_NYLON_GUITAR_PROGRAM = 24
_MAX_FRET = 24
# Notation programs export each voice of a solo piece as a track with such a name.
_VOICE_NAME = re.compile(rb"\s*(staff|voice|layer|melody|treble|bass|upper|middle|lower)[-\s\d]*", re.IGNORECASE)

type StreamGroup = list[NoteStream]


def group_streams(sequence: MidiSequence) -> list[StreamGroup]:
    """Return the streams of each instrument, in the order of the file."""
    streams = sorted(sequence.streams.values(), key=lambda stream: stream.key)
    programs = {stream.key: get_main_program([stream]) for stream in streams}
    drum_streams = [stream for stream in streams if stream.key.channel == DRUM_CHANNEL]
    melodic_streams = [stream for stream in streams if stream.key.channel != DRUM_CHANNEL]
    if len(melodic_streams) <= 4 and all(
        programs[key] == _NYLON_GUITAR_PROGRAM and _VOICE_NAME.fullmatch(sequence.track_names.get(key.track_index, b""))
        for key in programs
    ):
        return [streams]
    groups = _group_drum_streams(drum_streams)
    track_streams = defaultdict(list)
    for program, run in groupby(melodic_streams, key=lambda stream: programs[stream.key]):
        candidates = list(run)
        if _has_channel_per_string(candidates, program):
            groups.append(candidates)
            continue
        for stream in candidates:
            track_streams[stream.key.channel if sequence.is_single_track else stream.key.track_index].append(stream)
    # Tracks with the same channels and program are one instrument too.
    channel_groups: defaultdict[object, StreamGroup] = defaultdict(list)
    for same_track in track_streams.values():
        for group in _split_by_program(same_track):
            channel_groups[get_main_program(group), *(stream.key[1:] for stream in group)] += group
    return sorted([*groups, *channel_groups.values()], key=lambda group: group[0].key)


def get_main_program(streams: Iterable[NoteStream]) -> int:
    """Return the program that plays the most notes."""
    return Counter(note.program for stream in streams for note in stream.notes).most_common(1)[0][0]


def _split_by_program(streams: StreamGroup) -> list[StreamGroup]:
    """Split the channels of one track. Those with a program in common, such as a bend channel, stay together."""
    groups: list[StreamGroup] = []
    for stream in streams:
        matches = (group for group in groups if group[0].state.program == stream.state.program)
        if group := next(matches, None):
            group.append(stream)
        else:
            groups.append([stream])
    return groups


def _group_drum_streams(streams: StreamGroup) -> list[StreamGroup]:
    """Merge tracks that hold different drums of one kit. A track that repeats a drum is another kit."""
    groups: list[StreamGroup] = []
    used_pitches: set[int] = set()
    for stream in streams:
        pitches = {note.pitch for note in stream.notes}
        if not groups or pitches & used_pitches:
            groups.append([])
            used_pitches = set()
        groups[-1].append(stream)
        used_pitches |= pitches
    return groups


def _has_channel_per_string(streams: StreamGroup, program: int) -> bool:
    """Return whether `streams` are monophonic, each within one string's range, and ordered by pitch."""
    min_count = 5 if program in GUITAR_PROGRAMS else 4
    if not (program in GUITAR_PROGRAMS or program in _BASS_PROGRAMS) or not min_count <= len(streams) <= 8:
        return False
    lowest_pitches = []
    for stream in streams:
        pitches = [note.pitch for note in stream.notes]
        if max(pitches) - min(pitches) > _MAX_FRET:
            return False
        if any(note.end - following.start > QUARTER // 8 for note, following in pairwise(stream.notes)):
            return False
        lowest_pitches.append(min(pitches))
    return sorted(set(lowest_pitches)) in (lowest_pitches, lowest_pitches[::-1])
