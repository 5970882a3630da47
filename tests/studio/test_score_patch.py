"""A patch holds the blocks of bars whose drawing changed."""

from base64 import b64decode

import gtr_ctrl
from gtr_ctrl import editor
from gtr_ctrl.editor import Position
from gtr_ctrl.score import Lyrics, replace
from gtr_ctrl.studio.score_patch import build_patch
from tests.support.builders import make_band_song

SONG = make_band_song(1, 40)


def list_block_indices(edited, original=SONG):
    return [block["index"] for block in build_patch(original, edited)["blocks"]]


def load_block_bars(block):
    return gtr_ctrl.loads(b64decode(block["file"])).tracks[0].bars


def test_block_has_the_edited_bars_and_an_empty_one_on_each_side():
    edited = editor.set_fret(SONG, Position(2, 8, 1, 4), 19)
    (block,) = build_patch(SONG, edited)["blocks"]
    assert (block["index"], block["first_bar"], block["parts"]) == (1, 4, [1])
    before, *bars, after = load_block_bars(block)
    assert tuple(bars) == edited.tracks[1].bars[4:8]
    assert (before.note_count, after.note_count) == (0, 0)


def test_first_and_last_bar_of_the_song_keep_their_notes():
    song = make_band_song(1, 4)
    edited = editor.set_fret(song, Position(2, 2, 1, 4), 19)
    assert load_block_bars(build_patch(song, edited)["blocks"][0]) == edited.tracks[1].bars


def test_tie_between_blocks_has_both_notes_in_each():
    edited = editor.set_tie(SONG, Position(2, 9, 1, 4))
    first, second = map(load_block_bars, build_patch(SONG, edited)["blocks"])
    assert first[-2:] == second[:2] == edited.tracks[1].bars[7:9]


def test_neighbouring_block_is_redrawn_if_it_depends_on_the_edit():
    assert list_block_indices(editor.set_tie(SONG, Position(2, 9, 1, 4))) == [1, 2]
    assert list_block_indices(editor.insert_bars(SONG, 41)) == [9, 10]
    assert list_block_indices(editor.delete_bars(SONG, 40)) == [9]
    assert list_block_indices(SONG) == []


def test_changed_bars_include_both_ends_of_a_tie():
    tied = editor.set_tie(SONG, Position(2, 7, 1, 4))
    assert build_patch(SONG, editor.set_fret(SONG, Position(2, 7, 1, 4), 19))["changed_bars"] == [7]
    assert build_patch(SONG, tied)["changed_bars"] == build_patch(tied, SONG)["changed_bars"] == [6, 7]


def test_new_sung_note_shifts_the_lyrics():
    song = replace(SONG, lyrics=Lyrics(2, ((1, "la la"),)))
    for track, expected in ((1, False), (2, True)):
        assert build_patch(song, editor.set_rest(song, Position(track)))["shifts_lyrics"] is expected


def test_new_fret_on_a_sung_note_does_not_shift_the_lyrics():
    song = replace(SONG, lyrics=Lyrics(2, ((1, "la la"),)))
    assert not build_patch(song, editor.set_fret(song, Position(2, 1, 1, 4), 19))["shifts_lyrics"]


def test_block_has_every_part_if_a_master_bar_changes_or_is_a_pickup():
    assert [block["parts"] for block in build_patch(SONG, editor.insert_bars(SONG, 41))["blocks"]] == [None, None]
    song = replace(SONG, bars=(replace(SONG.bars[0], pickup=True), *SONG.bars[1:]))
    (block,) = build_patch(song, editor.set_fret(song, Position(2, 1, 1, 4), 19))["blocks"]
    assert block["parts"] is None
    assert len(gtr_ctrl.loads(b64decode(block["file"])).tracks) == len(song.tracks)


def test_large_change_has_no_patch():
    assert build_patch(SONG, editor.insert_bars(SONG, 1)) is None
    assert build_patch(SONG, editor.remove_track(SONG, 1)) is None


def test_drum_kit_of_a_gp_file_is_reduced_to_the_used_strokes():
    song = gtr_ctrl.loads(gtr_ctrl.dumps(SONG, "gp").data)
    (block,) = build_patch(editor.set_rest(song, Position(3, 8)), song)["blocks"]
    drums, original = gtr_ctrl.loads(b64decode(block["file"])).tracks[0], song.tracks[2]
    assert drums.bars[1:5] == original.bars[4:8]
    assert drums.kept[0].count("<Articulation>") < original.kept[0].count("<Articulation>") / 2
