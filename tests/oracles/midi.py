"""Parse MIDI files with mido, a library that is independent of the writer under test."""

from itertools import accumulate

import mido


def read_midi_events(path):
    """Return each track's (absolute tick, message) pairs. Track 0 is the conductor track."""
    tracks = mido.MidiFile(path, charset="utf-8").tracks
    return [list(zip(accumulate(message.time for message in track), track, strict=True)) for track in tracks]


def read_midi_onsets(path):
    """Return (part index, tick, MIDI key) for each note-on message."""
    return [
        (part_index, tick, message.note)
        for part_index, events in enumerate(read_midi_events(path)[1:])
        for tick, message in events
        if message.type == "note_on"
    ]
