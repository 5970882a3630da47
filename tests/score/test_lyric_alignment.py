"""Lyrics after an edit that changes the number of sung beats."""

import pytest

from gtr_ctrl.score import Lyrics, replace
from gtr_ctrl.score.lyric_alignment import realign_lyrics
from gtr_ctrl.score.lyrics import assign_syllables
from tests.support.builders import make_bar, make_beat, make_quarter_notes, make_song, make_track

RIFF = make_quarter_notes(0, 0, 3, 5)
TEXT = "one [softly]two beau-[all]ty\n[Chorus]\nfive six"


@pytest.mark.parametrize(
    ("new_bar", "expected_text"),
    [
        (make_bar(make_beat(1, (6, 0))), "[softly][all]one+two+beauty\n[Chorus]\nfive six"),
        (make_bar(make_beat(1)), "[softly][all][Chorus]one+two+beauty+five six"),
    ],
)
def test_joined_syllables_keep_the_comments_between_them(new_bar, expected_text):
    original = make_song(make_track(RIFF, RIFF), lyrics=Lyrics(1, ((1, TEXT),)))
    lyrics = realign_lyrics(original, make_song(make_track(new_bar, RIFF)), 1)
    assert lyrics.lines == ((1, expected_text),)
    edited = make_song(make_track(new_bar, RIFF), lyrics=lyrics)
    assert list(assign_syllables(edited)[0, 1].values())[1:] == ["six"]


@pytest.mark.parametrize(
    ("text", "expected_syllables"),
    [
        ("a b-c d", ["a", "b-", "c", "d"]),
        ("a  b c", ["a", None, "b", "c"]),
        ("a- b c", ["a-", None, "b", "c"]),
        ("a---b", ["a-", None, None, "b"]),
        ("a \r\nb c", ["a", None, "b", "c"]),
        ("[Verse 1]\r\na\r\n\r\n[Pre-chorus]\r\nb+c d", ["a", "b c", "d", None]),
    ],
)
def test_each_extra_separator_skips_a_note(text, expected_syllables):
    syllables = assign_syllables(make_song(make_track(RIFF), lyrics=Lyrics(1, ((1, text),))))[0, 0]
    assert [syllables.get(tick) for tick, _ in RIFF.timed_beats()] == expected_syllables


@pytest.mark.parametrize("note_count", [0, 1, 2, 8])
@pytest.mark.parametrize("text", ["a  b--c  d", "a--b c\n[Chorus]\nd  e", "a\n   b  c"])
def test_syllables_after_skipped_notes_stay_on_their_notes(text, note_count):
    original = make_song(make_track(RIFF, RIFF), lyrics=Lyrics(1, ((1, text),)))
    edited = make_song(make_track(make_bar(*[make_beat(8, (6, 0))] * note_count), RIFF))
    edited = replace(edited, lyrics=realign_lyrics(original, edited, 1))
    expected, actual = assign_syllables(original)[0, 1], assign_syllables(edited)[0, 1]
    assert expected and all(actual[tick].endswith(syllable) for tick, syllable in expected.items())
    assert assign_syllables(original.only_bars(range(1, 2)))[0, 0] == expected
