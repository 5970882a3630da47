"""The parsers of keys, chords, tunings and time signatures."""

import pytest

from gtr_ctrl.errors import RequestError
from gtr_ctrl.score import Metre
from gtr_ctrl.score.harmony import Key
from gtr_ctrl.score.parsing import parse_chords, parse_key, parse_time_signature, parse_tuning

STANDARD = (64, 59, 55, 50, 45, 40)


@pytest.mark.parametrize(
    ("texts", "key"),
    [
        (["G", "g major", " G  MAJOR ", "Gmaj", "G ionian"], Key(7, "major")),
        (["Em", "e minor", "E-minor", "Emin"], Key(4, "minor")),
        (["Bbm", "bb minor", "B flat minor", "A\u266f aeolian"], Key(10, "minor")),
        (["bm", "B minor"], Key(11, "minor")),
        (["A harmonic minor"], Key(9, "harmonic minor")),
    ],
)
def test_parse_key_accepts_common_spellings(texts, key):
    assert {parse_key(text) for text in texts} == {key}


def test_parse_chords_accepts_common_spellings():
    def format_chords(text):
        return [" ".join(map(str, chords)) for chords in parse_chords(text)]

    assert format_chords("em, c - G-D") == format_chords("| Em | C | G | D |") == ["Em", "C", "G", "D"]
    assert format_chords("CM7 B\u266dmin | d/f# Asus") == ["Cmaj7 Bbm", "D/F# Asus4"]


@pytest.mark.parametrize(
    ("text", "tuning"),
    [
        *(
            (text, STANDARD)
            for text in ("EADGBE", "EADGBe", "eadgbe", "e, a, d, g, b, e", "E2 A2 D3 G3 B3 E4", "E Standard")
        ),
        *(
            (text, tuple(pitch - 1 for pitch in STANDARD))
            for text in ("Eb", "EbAbDbGbBbEb", "D# G# C# F# A# D#", "E\u266d")
        ),
        ("D-A-D-D-A-D", (62, 57, 50, 50, 45, 38)),
        ("BEADGBE", (*STANDARD, 35)),
    ],
)
def test_parse_tuning_accepts_common_spellings(text, tuning):
    assert parse_tuning(text) == tuning


def test_parse_time_signature_ignores_whitespace():
    assert parse_time_signature(" 7 / 8") == Metre(7, 8)


@pytest.mark.parametrize("text", ["0/4", "33/4", "4/5", "4"])
def test_parse_time_signature_rejects_unsupported_values(text):
    with pytest.raises(RequestError, match="1 to 32 beats"):
        parse_time_signature(text)
