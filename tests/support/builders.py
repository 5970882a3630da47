"""Builders of small Scores for tests."""

import random

from gtr_ctrl.score import Bar, Beat, Credits, Duration, Mixer, Note, Score, Track, TrackBar
from gtr_ctrl.score.midi_channels import assign_channels
from gtr_ctrl.score.tunings import DRUM_TUNING, TUNINGS

STANDARD = TUNINGS["standard"]


def make_beat(value=4, *notes, **fields):
    """`value` is a note value or a Duration. Each note is a Note or a (string, fret) pair."""
    duration = value if isinstance(value, Duration) else Duration(value)
    return Beat(duration, tuple(note if isinstance(note, Note) else Note(*note) for note in notes), **fields)


def make_bar(*beats):
    return TrackBar((beats,) if beats else ())


def make_quarter_notes(*frets, string=6):
    return make_bar(*(make_beat(4, (string, fret)) for fret in frets))


def make_track(*bars, name="Guitar", tuning=STANDARD, program=30, **fields):
    return Track(name, tuning, bars, mixer=Mixer(program), **fields)


def make_drum_track(*bars):
    return make_track(*bars, name="Drums", tuning=DRUM_TUNING, program=0, drums=True)


def make_song(*tracks, bars=None, **fields):
    return Score(tuple(bars or [Bar()] * len(tracks[0].bars)), assign_channels(tracks), **fields)


def make_band_song(seed, length=24, artist=""):
    """A song of `length` bars for guitar, bass and drums, made of eight random riffs that repeat."""
    rng = random.Random(seed)
    riffs = [[rng.randrange(12) for _ in range(8)] for _ in range(8)]
    bar_riffs = [rng.choice(riffs) if bar_index >= len(riffs) else riffs[bar_index] for bar_index in range(length)]
    guitar = [
        make_bar(*(make_beat(8, (5, fret + 2), Note(6, fret, palm_mute=fret < 3)) for fret in riff))
        for riff in bar_riffs
    ]
    bass = [make_quarter_notes(*riff[::2], string=4) for riff in bar_riffs]
    drum_bar = make_bar(*(make_beat(4, (1, 42), (2, drum)) for drum in (36, 38, 36, 38)))
    return make_song(
        make_track(*guitar),
        make_track(*bass, name="Bass", tuning=TUNINGS["bass"], program=33),
        make_drum_track(*[drum_bar] * length),
        credits=Credits(f"Song {seed}", artist=artist),
    )


def list_onsets(score):
    """Return the sorted (track index, bar index, tick, pitch) of each note that is neither a tie nor a grace note."""
    return sorted(
        (track_index, bar_index, tick, track.pitch(note.string, note.fret))
        for track_index, track in enumerate(score.tracks)
        for bar_index, track_bar in enumerate(track.bars)
        for tick, beat in track_bar.timed_beats()
        for note in beat.notes
        if not note.tie and not beat.grace
    )
