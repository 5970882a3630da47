"""Key, chord, density, difficulty and role estimates. Expected values are computed by hand."""

import pytest

from gtr_ctrl.analysis.attributes import compute_density, compute_difficulty, estimate_role
from gtr_ctrl.analysis.harmony import compute_chroma, estimate_chords, estimate_key, find_bar_roots
from gtr_ctrl.score import Note
from gtr_ctrl.score.harmony import Chord, Key
from tests.support.builders import make_bar, make_beat, make_drum_track, make_quarter_notes, make_song, make_track

C_MAJOR = ((3, 0), (4, 2), (5, 3))
F_MAJOR = ((2, 1), (3, 2), (4, 3))
G_MAJOR = ((4, 0), (5, 2), (6, 3))
E_POWER_CHORD = ((5, 2), (6, 0))


def compute_chord_chroma(*chords):
    return compute_chroma(make_song(make_track(*(make_bar(make_beat(1, *chord)) for chord in chords))))


def test_estimate_key_finds_the_tonic_of_a_cadence():
    assert estimate_key(compute_chord_chroma(C_MAJOR, F_MAJOR, G_MAJOR, C_MAJOR)) == Key(0, "major")


def test_estimate_key_ignores_drums():
    assert estimate_key(compute_chroma(make_song(make_drum_track(make_quarter_notes(36, 38, 36, 38))))) is None


def test_find_bar_roots_returns_none_for_a_rest():
    assert find_bar_roots(compute_chord_chroma(G_MAJOR, ())) == [7, None]


def test_estimate_chords_splits_a_bar_with_two_chords():
    score = make_song(make_track(make_bar(make_beat(2, *F_MAJOR), make_beat(2, *G_MAJOR)), make_bar()))
    assert estimate_chords(compute_chroma(score), None) == [(Chord(5), Chord(7)), ()]


@pytest.mark.parametrize(("mode", "quality"), [("major", ""), ("minor", "m")])
def test_estimate_chords_takes_the_third_of_a_power_chord_from_the_key(mode, quality):
    assert estimate_chords(compute_chord_chroma(E_POWER_CHORD), Key(4, mode)) == [(Chord(4, quality),)]


def test_compute_density_ignores_ties_and_empty_bars():
    sustained = make_bar(make_beat(2, (6, 0)), make_beat(2, Note(6, 0, tie=True)))
    assert compute_density(make_song(make_track(make_quarter_notes(0, 0, 0, 0), make_bar(), sustained))) == 1.25 / 2


def test_compute_difficulty_counts_onsets_fingering_changes_and_shifts():
    cost = 4 * 0.5 + 2 * 0.5 + 0.3 * (7 - 2)
    assert compute_difficulty(make_song(make_track(make_quarter_notes(1, 1, 8, 8)))) == pytest.approx(cost / 2)


@pytest.mark.parametrize(
    ("notes", "expected"), [(((1, 12),), "lead"), (E_POWER_CHORD, "rhythm"), (((3, 0),), None), ((), None)]
)
def test_estimate_role_uses_register_and_polyphony(notes, expected):
    assert estimate_role(make_track(make_bar(make_beat(1, *notes))), range(1)) == expected
