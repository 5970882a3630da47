"""Evaluation metrics. Expected values are computed by hand."""

import math

import pytest

from gtr_ctrl.metrics import harmony, instrument_presence, pitch, playability, rhythm
from gtr_ctrl.score import Bar, Metre, Note
from gtr_ctrl.score.harmony import Chord, Key
from gtr_ctrl.score.tunings import TUNINGS
from tests.support.builders import (
    make_bar,
    make_beat,
    make_drum_track,
    make_quarter_notes,
    make_song,
    make_track,
)

RIFF = make_quarter_notes(0, 0, 3, 5)
SILENCE = make_bar(make_beat(1))


def make_bass_track(*bars):
    return make_track(*bars, tuning=TUNINGS["bass"], program=33)


@pytest.mark.parametrize(
    ("prompted", "pip", "uip"),
    [
        (["distorted", "bass"], (4 + 2) / 12, 1 / 7),  # the second guitar is unprompted
        (["distorted", "distorted", "bass"], 7 / 12, 0),
        (["bass", "drums"], 2 / 16, 5 / 7),  # drums are prompted, and have four empty bars
        ([], None, None),
    ],
)
def test_instrument_presence_matches_each_prompted_name_to_one_track(prompted, pip, uip):
    bass_bar = make_quarter_notes(0, 0, 0, 0, string=4)
    score = make_song(
        make_track(RIFF, *[SILENCE] * 3),
        make_track(*[RIFF] * 4),
        make_bass_track(bass_bar, bass_bar, make_bar(), make_bar()),
        make_track(*[SILENCE] * 4, program=48),
    )
    assert instrument_presence.compute_prompted_presence(score, prompted) == pip
    assert instrument_presence.compute_unprompted_presence(score, prompted) == uip


def test_pitch_class_entropy_ignores_ties_and_drums():
    guitar = make_track(RIFF, make_bar(make_beat(2, Note(6, 5, tie=True)), make_beat(2, Note(6, 1, dead=True))))
    score = make_song(guitar, make_drum_track(make_quarter_notes(36, 38, 42, 46), make_bar()))
    assert pitch.compute_pitch_class_entropy(score, dead_notes=False) == 1.5
    assert pitch.compute_pitch_class_entropy(score) == pytest.approx(0.4 * math.log2(2.5) + 0.6 * math.log2(5))


def test_groove_consistency_compares_adjacent_bars():
    halves = make_bar(make_beat(2, (6, 0)), make_beat(2, (6, 0)))
    score = make_song(make_track(RIFF, halves))
    # The last note ends on the bar line, where MusPy opens a third, empty bar.
    assert rhythm.compute_groove_consistency(score) == 1 - (2 + 2) / (2 * 3840)
    assert rhythm.compute_sixteenth_groove_consistency(score) == 1 - 2 / 16


def test_sixteenth_groove_consistency_uses_the_longer_bar_of_a_pair():
    score = make_song(make_track(make_quarter_notes(0, 0, 0), RIFF, RIFF), bars=[Bar(Metre(3, 4)), Bar(), Bar()])
    assert rhythm.compute_sixteenth_groove_consistency(score) == 1 - 1 / 32


@pytest.fixture
def guitar_and_bass():
    bass_line = make_bar(make_beat(4, (4, 0)), make_beat(8, (4, 1)), make_beat(8, (4, 1)), make_beat(2, (4, 3)))
    guitar = make_track(RIFF, RIFF, SILENCE, make_quarter_notes(1, 1, 1, 1))
    return make_song(guitar, make_bass_track(bass_line, make_bar(), bass_line, make_bar()))


def test_distinct_bar_share_counts_sounding_bars_per_track(guitar_and_bass):
    assert rhythm.compute_distinct_bar_share(guitar_and_bass) == (2 + 1) / (3 + 2)


def test_bass_fit_counts_simultaneous_onsets(guitar_and_bass):
    assert pitch.compute_bass_fit(guitar_and_bass) == 2 / 3


def test_playability_limits_span_frets_and_limbs():
    chords = make_bar(
        make_beat(4, (5, 5), (6, 1)), make_beat(4, (5, 6), (6, 1)), make_beat(4, (5, 20), (6, 0)), make_beat(4, (1, 25))
    )
    drum_bar = make_bar(make_beat(2, (1, 49), (2, 38), (3, 36)), make_beat(2, (1, 49), (2, 42), (3, 38)))
    assert playability.compute_playability(make_song(make_track(chords), make_drum_track(drum_bar))) == 3 / 6


def test_in_key_share_counts_note_onsets():
    score = make_song(make_track(make_quarter_notes(0, 1, 2, 3)))  # E, F, F# and G
    assert harmony.compute_in_key_share(score, Key(4, "minor")) == 3 / 4


def test_chord_fit_repeats_the_progression():
    e_minor = make_quarter_notes(0, 3, 7, 1)  # three chord tones in four notes
    score = make_song(make_track(e_minor, e_minor, e_minor, SILENCE))
    assert harmony.compute_chord_fit(score, [(Chord(4, "m"),), (Chord(2),)]) == 2 / 3
