"""Frets, rhythm, ties and techniques."""

from fractions import Fraction

import pytest

import gtr_ctrl
from gtr_ctrl import editor
from gtr_ctrl.editor import Position
from gtr_ctrl.score import Duration, Fade, MixChange, Note, TrackBar, replace
from tests.cli.test_docs import find_code_blocks
from tests.support.builders import make_band_song, make_bar, make_beat, make_quarter_notes, make_song, make_track

LOW_STRING = Position(string=6)


def list_notes(song, track_index=0):
    return [note for bar in song.tracks[track_index].bars for _, beat in bar.timed_beats() for note in beat.notes]


def make_held_note():
    tied = make_bar(make_beat(1, Note(6, 3, tie=True)))
    return make_song(make_track(make_bar(make_beat(1, (6, 3))), tied, tied, make_quarter_notes(3, 3, 3, 3)))


def test_documented_example_saves_its_riff(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(*find_code_blocks("docs/note-editing.md", "python"), {})
    assert [note.fret for note in list_notes(gtr_ctrl.load("riff.gp"))] == [0, 0, 3, 5] * 2


def test_blank_song_has_the_requested_setup():
    song = editor.create_song("distorted,bass,drums", bars=3, tempo=90, time="7/8", tuning="drop-d", capo=2)
    assert [(track.name, track.tuning[-1], track.capo) for track in song.tracks] == [
        ("Rhythm Guitar", 38, 2),
        ("Bass", 26, 0),
        ("Drums", 0, 0),
    ]
    assert (len(song.bars), song.bars[2].metre.beats, song.tempo.bpm, song.note_count) == (3, 7, 90, 0)


def test_set_fret_shares_unchanged_bars_and_keeps_techniques():
    song = make_band_song(1, 4)
    song = editor.set_technique(song, LOW_STRING, "vibrato")
    edited = editor.set_fret(song, LOW_STRING, 17)
    assert editor.get_note(edited, LOW_STRING) == replace(editor.get_note(song, LOW_STRING), fret=17)
    assert edited.tracks[1] is song.tracks[1]
    assert edited.tracks[0].bars[1] is song.tracks[0].bars[1]
    assert editor.set_fret(edited, LOW_STRING, 17) is edited


def test_new_beat_inherits_duration_and_dynamic():
    song = make_song(make_track(make_bar(make_beat(8, Note(6, 0, velocity=47))), TrackBar()))
    for position in (Position(beat=2), Position(bar=2)):
        assert editor.get_beat(editor.set_fret(song, position, 5), position) == make_beat(8, Note(1, 5, velocity=47))


def test_bar_may_be_overfull_and_no_note_leaves_it():
    song = make_song(make_track(make_quarter_notes(1, 2, 3, 4), make_quarter_notes(5, 6, 7, 8)))
    edited = editor.set_duration(song, LOW_STRING, 2, dots=1)
    assert editor.get_bar_fill(edited, LOW_STRING) == Fraction(3, 2)
    assert list_notes(edited) == list_notes(song)
    triplet = editor.set_duration(edited, LOW_STRING, tuplet=3)
    assert editor.get_beat(triplet, LOW_STRING).duration == Duration(2, 1, (3, 2))


def test_tied_notes_follow_their_origin():
    assert [note.fret for note in list_notes(editor.set_fret(make_held_note(), LOW_STRING, 7))] == [7, 7, 7, 3, 3, 3, 3]


def test_typing_over_a_tied_note_strikes_it():
    notes = list_notes(editor.set_fret(make_held_note(), LOW_STRING._replace(bar=2), 7))
    assert [(note.fret, note.tie) for note in notes[:3]] == [(3, False), (7, False), (7, True)]


@pytest.mark.parametrize("remove", [editor.delete_note, editor.set_rest, editor.delete_beat])
def test_removing_an_origin_unties_the_next_note(remove):
    assert [note.tie for note in list_notes(remove(make_held_note(), LOW_STRING))[:2]] == [False, True]


def test_set_tie_adds_the_previous_fret():
    song = make_song(make_track(make_quarter_notes(9)))
    position = LOW_STRING._replace(beat=2)
    assert editor.get_note(editor.set_tie(song, position), position) == Note(6, 9, tie=True)


@pytest.mark.parametrize("technique", editor.TECHNIQUES)
def test_technique_survives_a_file_and_can_be_removed(technique):
    song = make_song(make_track(make_quarter_notes(5, 7, 5, 7)))
    edited = editor.set_technique(song, LOW_STRING, technique)
    loaded = gtr_ctrl.loads(gtr_ctrl.dumps(edited, "gp").data)
    assert editor.list_techniques(editor.get_note(loaded, LOW_STRING)) == [technique]
    assert editor.set_technique(edited, LOW_STRING, technique, False) == song


def test_technique_in_bars_skips_drums_and_other_bars():
    song = make_band_song(1, 3)
    edited = editor.set_technique_in_bars(song, 2, "let_ring")
    assert [note.let_ring for note in list_notes(edited, 1)] == [False] * 4 + [True] * 4 + [False] * 4
    assert edited.tracks[2] is song.tracks[2]


def test_drums_are_addressed_by_midi_number():
    song = editor.set_fret(make_band_song(1, 1), Position(3), 49)
    song = editor.delete_note(song, Position(3, string=42))
    song = editor.set_technique(song, Position(3, string=49), "accent")
    assert editor.get_beat(song, Position(3)).notes == (Note(2, 36), Note(3, 49, accent="normal"))


def test_deleted_beat_takes_its_grace_beat_and_leaves_its_mixer_change():
    mix = MixChange(fades=(Fade("volume", 3),))
    bar = make_bar(make_beat(32, (1, 2), grace="before"), make_beat(2, (1, 4), mix=mix), make_beat(2, (1, 5)))
    edited = editor.delete_beat(make_song(make_track(bar)), Position())
    assert edited.tracks[0].bars[0] == make_bar(make_beat(2, (1, 5), mix=mix))


def test_edited_bar_loses_its_simile_sign():
    bar = make_quarter_notes(1, 2, 3, 4)
    song = make_song(make_track(bar, replace(bar, simile="one")))
    assert editor.set_fret(song, LOW_STRING._replace(bar=2), 9).tracks[0].bars[1].simile is None


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda song: editor.set_fret(song, Position(), 25), "fret cannot be 25; expected an integer from 0 to 24"),
        (lambda song: editor.set_fret(song, Position(2, string=5), 1), "string cannot be 5; .* 1 to 4"),
        (lambda song: editor.set_fret(song, Position(bar=3), 1), "bar cannot be 3; .* 1 to 2"),
        (lambda song: editor.set_fret(song, Position(beat=10), 1), "beat cannot be 10; .* 1 to 9"),
        (lambda song: editor.set_duration(song, Position(), 3), "value cannot be 3"),
        (lambda song: editor.set_duration(song, Position(), 64, dots=2), "too short for two dots"),
        (lambda song: editor.set_tie(song, Position()), "string 1 has no earlier note"),
        (lambda song: editor.set_technique(song, Position(), "vibrato"), "vibrato needs a note"),
        (lambda song: editor.set_technique(song, Position(3, string=42), "bend"), "does not apply to drums"),
        (lambda song: editor.set_technique(song, LOW_STRING, "vibratto"), "did you mean vibrato"),
        (lambda song: editor.set_marker(song, 1, "x" * 101), "101 characters"),
        (lambda song: editor.delete_bars(song, "1-2"), "at least one bar"),
        (lambda song: editor.delete_bars(song, "2-9"), "no bar 9"),
    ],
)
def test_impossible_edit_names_its_cause(edit, message):
    with pytest.raises(gtr_ctrl.RequestError, match=message):
        edit(make_band_song(1, 2))
