"""A song as sections by tracks, and edits of its cells."""

import pytest

import gtr_ctrl
from gtr_ctrl import Cell
from gtr_ctrl.score import Bar, Marker, Note, TrackBar, replace
from tests.support.builders import (
    list_onsets,
    make_band_song,
    make_bar,
    make_beat,
    make_quarter_notes,
    make_song,
    make_track,
)

RIFF = make_quarter_notes(0, 3, 5, 7)
HAMMER_BAR = make_bar(make_beat(2, (6, 0)), make_beat(2, Note(6, 5, hammer=True)))
TARGET_BAR = make_quarter_notes(7, 5, 3, 2)
TIED_BAR = make_bar(make_beat(2, Note(6, 7, tie=True)), make_beat(2, (6, 3)))
# Bar 1 hammers into bar 2, and bar 5 is tied to bar 4.
LINKED_SONG = make_song(make_track(HAMMER_BAR, TARGET_BAR, RIFF, RIFF, TIED_BAR))
LINKED_LOCKS = [Cell(1, 1), Cell(5, 1)]


def add_markers(song, names):
    bars = [replace(bar, marker=Marker(names[i]) if i in names else None) for i, bar in enumerate(song.bars)]
    return replace(song, bars=tuple(bars))


SONG = add_markers(make_band_song(2, length=6), {0: "Verse", 2: "Chorus", 4: "Outro"})


def list_sections(song):
    return [(s.name, s.first_bar, s.last_bar) for s in gtr_ctrl.describe_arrangement(song).sections]


def find_changed_cells(song, edited):
    """Return (section number, track number) for a song whose sections have two bars."""
    return {
        (bar_index // 2 + 1, track_number)
        for track_number, (old, new) in enumerate(zip(song.tracks, edited.tracks, strict=False), 1)
        for bar_index in range(len(song.bars))
        if old.bars[bar_index] != new.bars[bar_index]
    }


def test_markers_start_sections_and_earlier_bars_have_no_name():
    song = add_markers(make_band_song(0, length=30), {2: "Verse", 26: "Outro"})
    assert list_sections(song) == [(None, 1, 2), ("Verse", 3, 26), ("Outro", 27, 30)]


@pytest.mark.parametrize(
    ("bars", "expected_bounds"),
    [
        ([Bar()], [(1, 1)]),
        ([Bar()] * 19, [(1, 8), (9, 19)]),
        ([Bar()] * 20, [(1, 8), (9, 16), (17, 20)]),
        ([Bar(), Bar(double_bar=True), *[Bar()] * 16], [(1, 2), (3, 10), (11, 18)]),
    ],
)
def test_a_song_without_markers_is_divided_into_phrases(bars, expected_bounds):
    song = make_song(make_track(*[RIFF] * len(bars)), bars=bars)
    assert list_sections(song) == [(None, *bounds) for bounds in expected_bounds]


def test_a_pickup_does_not_shift_the_phrases():
    song = make_song(make_track(make_bar(make_beat(4, (6, 3))), *[RIFF] * 16), bars=[Bar(pickup=True), *[Bar()] * 16])
    assert list_sections(song) == [(None, 1, 9), (None, 10, 17)]


def test_chords_onsets_and_controls_are_described():
    a_minor = make_bar(make_beat(1, (5, 0), (4, 2), (3, 2), (2, 1)))
    arrangement = gtr_ctrl.describe_arrangement(make_song(make_track(a_minor, TrackBar())))
    assert arrangement.sections[0].chords == "Am | -"
    assert arrangement.tracks[0].onset_counts == [1, 0]
    guitar, _, drums = gtr_ctrl.describe_arrangement(SONG).tracks
    assert guitar.controls["role"] == ["rhythm", "lead"] and "eighths" in guitar.controls["onset_count"]
    assert set(drums.controls) == {"texture", "onset_count"}


def test_only_the_unlocked_selected_cells_change():
    cells = [Cell("1-2", 1), Cell("3-4", 1), Cell("5-6", 2)]
    (take,) = gtr_ctrl.rewrite_cells(SONG, cells, locked=[Cell("3-4", 1)], seed=1)
    assert find_changed_cells(SONG, take.score) == {(1, 1), (3, 2)}
    assert (take.bar_ranges, take.tracks) == ((range(1, 3), range(5, 7)), (1, 2))


def test_by_default_every_unlocked_cell_with_notes_is_regenerated():
    (take,) = gtr_ctrl.rewrite_cells(SONG, locked=[Cell("1-6", 3), Cell("1-4", 2), Cell("3-4", 1)], seed=1)
    assert find_changed_cells(SONG, take.score) == {(1, 1), (3, 1), (3, 2)}


def test_one_cell_equals_a_rewrite():
    expected = gtr_ctrl.rewrite(SONG, "3-4", "1:lead:bend", chords="Am F", seed=5)
    assert gtr_ctrl.rewrite_cells(SONG, [Cell("3-4", 1, "Am F", "lead:bend")], seed=5) == expected


def test_each_cell_has_its_own_chords_and_controls():
    cells = [Cell("1-4", 2, "C D E F", "quarters"), Cell("5-6", 2, "G A", "eighths")]
    (take,) = gtr_ctrl.rewrite_cells(SONG, cells, locked=[Cell("1-2", 2)], seed=1)
    downbeats = [pitch % 12 for track, _, tick, pitch in list_onsets(take.score) if (track, tick) == (1, 0)]
    assert downbeats[2:] == [4, 5, 7, 9]
    onset_counts = gtr_ctrl.describe_arrangement(take.score).tracks[1].onset_counts
    assert set(onset_counts[2:4]) <= {3, 4} and set(onset_counts[4:]) <= {7, 8}


def test_equal_sections_stay_equal():
    song = add_markers(make_song(make_track(RIFF, TARGET_BAR, RIFF, TARGET_BAR)), {0: "Riff", 2: "Riff"})
    bars = gtr_ctrl.rewrite_cells(song, seed=1)[0].score.tracks[0].bars
    assert bars[:2] == bars[2:] != song.tracks[0].bars[:2]


def test_empty_sections_are_equal_only_if_their_names_are():
    song = add_markers(make_song(make_track(*[TrackBar()] * 6)), {0: "Verse 1", 2: "Chorus", 4: "Verse 2"})
    (take,) = gtr_ctrl.rewrite_cells(song, [Cell(bars, 1) for bars in ("1-2", "3-4", "5-6")], seed=1)
    bars = take.score.tracks[0].bars
    assert bars[:2] == bars[4:] != bars[2:4]


@pytest.mark.parametrize("seed", range(3))
def test_locked_links_keep_their_origins_and_targets(seed):
    (take,) = gtr_ctrl.rewrite_cells(LINKED_SONG, locked=LINKED_LOCKS, seed=seed)
    bars = take.score.tracks[0].bars
    assert (bars[0], bars[4]) == (HAMMER_BAR, TIED_BAR)
    edge_notes = (*bars[1].voices[0][0].notes, *bars[3].voices[0][-1].notes)
    assert [(note.string, note.fret) for note in edge_notes] == [(6, 7), (6, 7)]


@pytest.mark.parametrize(
    ("transform", "arguments"), [("vary", {"amount": 1}), ("simplify", {"amount": 1}), ("transpose", {"semitones": 2})]
)
def test_a_transform_changes_only_the_unlocked_selected_cells(transform, arguments):
    cells = [Cell("1-2", 1), Cell("3-4", 1), Cell("5-6", 1)]
    (take,) = gtr_ctrl.transform_cells(SONG, transform, cells, locked=[Cell("3-4", 1)], seed=1, **arguments)
    assert find_changed_cells(SONG, take.score) == {(1, 1), (3, 1)}


def test_transposing_skips_drums():
    cells = [Cell("1-2", 1), Cell("3-4", 2), Cell("3-4", 3)]
    (take,) = gtr_ctrl.transform_cells(SONG, "transpose", cells, semitones=2)
    moved = {(0, 0), (0, 1), (1, 2), (1, 3)}
    expected = [
        (*position, tick, pitch + 2 * (tuple(position) in moved)) for *position, tick, pitch in list_onsets(SONG)
    ]
    assert (list_onsets(take.score), take.tracks) == (expected, (1, 2))


def test_a_harmony_is_one_track_for_all_cells_of_its_source():
    cells = [Cell(1, 1), Cell("3-4", 1)]
    (take,) = gtr_ctrl.transform_cells(LINKED_SONG, "harmonize", cells, locked=cells, interval="sixths")
    source, harmony = take.score.tracks
    assert source == LINKED_SONG.tracks[0] and take.tracks == (2,)
    assert [bar.note_count for bar in harmony.bars] == [2, 0, 4, 4, 0]


def test_a_transform_keeps_the_bars_that_locked_links_need():
    cells = [Cell("1-5", 1)]
    (take,) = gtr_ctrl.transform_cells(LINKED_SONG, "vary", cells, locked=LINKED_LOCKS, amount=1, seed=1)
    pairs = zip(LINKED_SONG.tracks[0].bars, take.score.tracks[0].bars, strict=True)
    assert [old == new for old, new in pairs] == [True, True, False, True, True]
    with pytest.raises(gtr_ctrl.RequestError, match="joins bar 2 of track 1 to a locked cell"):
        gtr_ctrl.transform_cells(LINKED_SONG, "transpose", cells, locked=LINKED_LOCKS, semitones=1)


@pytest.mark.parametrize(
    ("cells", "locked", "message"),
    [
        ([], [], "no cell is selected"),
        ([Cell("1-2", 1)], [Cell("1-6", 1)], "every selected cell is locked"),
        ([Cell("1-3", 1), Cell("3-4", 1)], [], "two cells have bar 3 of track 1"),
        ([Cell("5-9", 1)], [], "within 1-6"),
        ([Cell(1, 1)], [Cell(1, 4)], "no track 4"),
        ([(1, 1)], [], r"expected Cell\(bars, track\)"),
        ([Cell(1, 1), Cell(6, 3, controls="bend")], [], "bend does not fit drums"),
        ([Cell(1, 1), Cell(6, 1, chords="X7")], [], "X7"),
    ],
)
def test_invalid_cells_are_refused_before_sampling(cells, locked, message):
    with pytest.raises(gtr_ctrl.RequestError, match=message):
        gtr_ctrl.rewrite_cells(SONG, cells, locked=locked, on_progress=lambda *_: pytest.fail("sampling started"))


@pytest.mark.parametrize(
    ("transform", "track", "arguments", "message"),
    [
        ("transpose", 1, {}, "semitones cannot be None"),
        ("simplify", 1, {"takes": 2}, "takes does not apply to simplify"),
        ("harmonize", 3, {}, "no pitched notes to harmonize"),
        ("reverse", 1, {}, "unknown transform"),
    ],
)
def test_invalid_transforms_are_refused(transform, track, arguments, message):
    with pytest.raises(gtr_ctrl.RequestError, match=message):
        gtr_ctrl.transform_cells(SONG, transform, [Cell(1, track)], **arguments)
