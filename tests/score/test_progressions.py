"""Scales, the twelve-bar progression, cadence chords, and chords that contradict a key."""

import pytest

from gtr_ctrl.analysis.harmony import estimate_key_from_chords
from gtr_ctrl.score.harmony import to_pitch_class_set
from gtr_ctrl.score.parsing import parse_chords, parse_key
from gtr_ctrl.score.pitches import parse_pitch_class
from gtr_ctrl.score.progressions import contradicts_key, get_cadence_chord
from gtr_ctrl.tokenization.compact.conditioning import BarConditioning


@pytest.mark.parametrize(
    ("text", "expected_notes", "expected_model_key"),
    [
        ("A blues", "A C D Eb E G", "Am"),
        ("Am pentatonic", "A C D E G", "Am"),
        ("G major pentatonic", "G A B D E", "G"),
        ("E Phrygian Dominant", "E F G# A B C D", "A harmonic minor"),
    ],
)
def test_scale_has_its_notes_and_a_trained_conditioning(text, expected_notes, expected_model_key):
    key = parse_key(text)
    assert key.pitch_classes == to_pitch_class_set(map(parse_pitch_class, expected_notes.split()))
    actual, expected = (BarConditioning(key=item).to_named_features(0) for item in (key, parse_key(expected_model_key)))
    assert actual["key_scale"] == expected["key_scale"]


@pytest.mark.parametrize(
    ("text", "key", "expected_chords"),
    [
        ("twelve-bar", None, "E7 E7 E7 E7 A7 A7 E7 E7 B7 A7 E7 B7"),
        ("12 bar blues", "F", "F7 F7 F7 F7 Bb7 Bb7 F7 F7 C7 Bb7 F7 C7"),
        ("Twelve-Bar in Am", "C", "Am7 Am7 Am7 Am7 Dm7 Dm7 Am7 Am7 E7 Dm7 Am7 E7"),
    ],
)
def test_twelve_bar_is_built_in_the_key(text, key, expected_chords):
    assert " ".join(str(chord) for (chord,) in parse_chords(text, key and parse_key(key))) == expected_chords


def test_key_of_a_twelve_bar_is_a_blues_key():
    assert str(estimate_key_from_chords(parse_chords("twelve-bar in A"))) == "A blues"


@pytest.mark.parametrize(
    ("key", "chords", "expected"),
    [
        ("C", "F# B C#", True),
        ("G", "Gm Eb F", True),
        ("Em", "E A B", True),
        ("E", "E G A C", False),
        ("Am", "Dm G F E", False),
        ("A", "twelve-bar in A", False),
        ("A blues", "A7 D7 E7", False),
        ("A blues", "Bb7 Eb7 F7", True),
    ],
)
def test_only_mostly_foreign_chords_contradict_a_key(key, chords, expected):
    assert contradicts_key(parse_chords(chords), parse_key(key)) is expected


@pytest.mark.parametrize(
    ("key", "expected_chord"),
    [("C", "G"), ("Cm", "Bb"), ("A harmonic minor", "E"), ("E phrygian", "F"), ("A blues", "E7")],
)
def test_cadence_chord_suits_the_mode(key, expected_chord):
    assert str(get_cadence_chord(parse_key(key))) == expected_chord
