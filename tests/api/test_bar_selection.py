"""Selecting bars by number or by section."""

import pytest

from gtr_ctrl.api.bar_selection import resolve_bar_ranges
from gtr_ctrl.errors import RequestError
from gtr_ctrl.score import Bar, Marker
from tests.support.builders import make_bar, make_quarter_notes, make_song, make_track

MARKERS = {
    1: Marker("Verse 1"),
    2: Marker("Pre-Chorus"),
    3: Marker("CHORUS"),
    5: Marker("Verse 2", letter="B"),
    6: Marker("Riff 1"),
    7: Marker("Refrain"),
}
RIFF = make_quarter_notes(0, 0, 3, 5)
SONG = make_song(make_track(*[RIFF] * 9, make_bar()), bars=[Bar(marker=MARKERS.get(index)) for index in range(10)])


@pytest.mark.parametrize(
    ("bars", "section", "expected_ranges"),
    [
        (None, None, [range(10)]),
        ("2-3", None, [range(1, 3)]),
        (None, "chorus", [range(3, 5), range(7, 9)]),
        (None, "pre chorus", [range(2, 3)]),
        (None, "Verse", [range(1, 2), range(5, 6)]),
        (None, "verse2", [range(5, 6)]),
        (None, "b", [range(5, 6)]),
        (None, "riff", [range(6, 7)]),
    ],
)
def test_selection_resolves_to_ranges(bars, section, expected_ranges):
    assert resolve_bar_ranges(SONG, bars, section) == expected_ranges


@pytest.mark.parametrize(
    ("song", "bars", "section", "message"),
    [
        (SONG, "1", "chorus", "both select bars"),
        (SONG, None, "solo", "no section 'solo'; choose from Verse 1, Pre-Chorus"),
        (SONG, None, "", "no section ''"),
        (SONG, None, "section", "no section 'section'"),
        (make_song(make_track(RIFF)), None, "chorus", "no section markers"),
    ],
)
def test_invalid_selection_is_rejected(song, bars, section, message):
    with pytest.raises(RequestError, match=message):
        resolve_bar_ranges(song, bars, section)
