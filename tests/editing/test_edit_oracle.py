"""`find_changes_outside` accepts the intended side effects of an edit, and reports every similar change."""

import pytest

from gtr_ctrl.score import Bar, Lyrics, Note, replace
from tests.oracles.edits import find_changes_outside
from tests.support.builders import make_bar, make_beat, make_quarter_notes, make_song, make_track

RIFF = make_quarter_notes(0, 3, 5, 3)
HAMMER = Note(6, 5, hammer=True)
SLIDE = Note(6, 5, slides=("legato",))
PLAIN = Note(6, 5)


def make_whole_notes(*notes):
    return make_song(make_track(*(make_bar(make_beat(1, note)) for note in notes)))


def make_song_with_directions(*directions):
    bars = [Bar(directions=(name,) if name else ()) for name in directions]
    return make_song(make_track(*[RIFF] * len(bars)), bars=bars)


@pytest.mark.parametrize(
    ("directions", "expected"),
    [
        (("Da Coda", "Da Capo al Coda", "Coda"), []),
        (("Da Coda", "Da Capo al Coda", ""), ["bar 1", "bar 2"]),
        (("Da Coda", "Da Capo al Fine", "Coda"), ["bar 1"]),
        (("", "Da Capo", ""), ["bar 1", "bar 2"]),  # bar 2 would be played twice
        (("Da Coda", "Da Capo al Coda"), ["bar 1", "bar 2"]),  # no bar is appended
    ],
)
def test_fine_may_only_become_a_jump_to_appended_bars(directions, expected):
    original = make_song_with_directions("Fine", "Da Capo al Fine")
    assert find_changes_outside(original, make_song_with_directions(*directions), [len(directions)], [1]) == expected


@pytest.mark.parametrize("origin", [HAMMER, SLIDE])
@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        ((PLAIN, Note(5, 7)), []),
        ((PLAIN, Note(6, 5)), []),
        ((PLAIN, Note(6, 9)), ["track 1, bar 1"]),  # the link has a target
        ((Note(6, 5, ghost=True), Note(5, 7)), ["track 1, bar 1"]),
    ],
)
def test_link_may_only_be_removed_without_a_target(origin, notes, expected):
    original = make_whole_notes(origin, Note(6, 7))
    assert find_changes_outside(original, make_whole_notes(*notes), [2], [1]) == expected


def test_link_between_unchanged_bars_may_not_be_removed():
    edited = make_whole_notes(PLAIN, PLAIN, Note(5, 7))
    assert find_changes_outside(make_whole_notes(HAMMER, PLAIN, PLAIN), edited, [3], [1]) == ["track 1, bar 1"]


@pytest.mark.parametrize(("origin", "expected"), [(SLIDE, []), (HAMMER, ["track 1, bar 1"])])
def test_continuation_may_remove_a_final_slide_but_no_hammer_on_with_a_target(origin, expected):
    assert find_changes_outside(make_whole_notes(origin), make_whole_notes(PLAIN, Note(6, 7)), [2], [1]) == expected


@pytest.mark.parametrize(
    ("text", "expected"), [("a+b+c+d e f", []), ("a e f", ["lyrics"]), ("a+b+c d e f", ["lyrics"])]
)
def test_lyrics_may_only_be_realigned(text, expected):
    original = make_song(make_track(RIFF, RIFF), lyrics=Lyrics(1, ((1, "a b c d e f"),)))
    track = replace(original.tracks[0], bars=(make_bar(make_beat(1, PLAIN)), RIFF))
    edited = replace(original, tracks=(track,), lyrics=Lyrics(1, ((1, text),)))
    assert find_changes_outside(original, edited, [1], [1]) == expected
