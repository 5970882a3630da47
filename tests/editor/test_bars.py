"""Inserting, deleting and pasting bars keeps the rest of the song as it played."""

import pytest

import gtr_ctrl
from gtr_ctrl import editor
from gtr_ctrl.score import Bar, Lyrics, Marker, Metre, MixChange, Note, TempoChange, TrackBar, replace
from gtr_ctrl.score.lyrics import assign_syllables
from gtr_ctrl.score.playback_state import get_play_order
from tests.support.builders import (
    list_onsets,
    make_band_song,
    make_bar,
    make_beat,
    make_quarter_notes,
    make_song,
    make_track,
)

OPEN, CLOSE = Bar(repeat_open=True), Bar(repeat_plays=2)
ENDINGS = [OPEN, Bar(), Bar(endings=(1,)), CLOSE, Bar(endings=(2,)), Bar()]


def make_numbered_song(bars, **fields):
    """Each bar has one note, whose fret is the bar's number."""
    track_bars = (make_bar(make_beat(1, (6, number))) for number in range(1, len(bars) + 1))
    return make_song(make_track(*track_bars), bars=bars, **fields)


def list_played_frets(song):
    bars = [song.tracks[0].bars[index] for index in get_play_order(song.bars)]
    return [bar.voices[0][0].notes[0].fret if bar.note_count else 0 for bar in bars]


@pytest.mark.parametrize(
    "bars",
    [
        [Bar(), OPEN, Bar(), CLOSE, Bar()],
        [OPEN, CLOSE, OPEN, CLOSE],
        [Bar(), *ENDINGS],
        [Bar(), Bar(directions=("Segno",)), Bar(directions=("Fine",)), Bar(), Bar(directions=("Da Segno al Fine",))],
    ],
)
def test_deleting_one_bar_keeps_the_order_of_the_others(bars):
    song = make_numbered_song(bars)
    for number in range(1, len(bars) + 1):
        expected = [fret for fret in list_played_frets(song) if fret != number]
        assert list_played_frets(editor.delete_bars(song, number)) == expected, number


def test_deleting_a_whole_repeat_leaves_no_sign():
    assert editor.delete_bars(make_numbered_song([Bar(), *ENDINGS]), "2-5").bars == (Bar(),) * 3


@pytest.mark.parametrize("number", range(1, 8))
def test_inserting_a_bar_keeps_the_order_of_the_others(number):
    song = make_numbered_song(ENDINGS)
    played = list_played_frets(editor.insert_bars(song, number))
    assert 0 in played
    assert [fret for fret in played if fret] == list_played_frets(song)


def test_following_bars_keep_tempo_section_and_sound():
    song = make_numbered_song([Bar(), Bar(marker=Marker("Solo"), tempos=(TempoChange(90),)), Bar()])
    first, _, last = song.tracks[0].bars
    song = replace(song, tracks=(make_track(first, make_bar(make_beat(1, mix=MixChange(program=27))), last),))
    for deleted, index in (("2", 1), ("1-2", 0)):
        edited = editor.delete_bars(song, deleted)
        assert (edited.bar_tempos[index], edited.bars[index].marker) == (90, Marker("Solo"))
        assert edited.tracks[0].bars[index].voices[0][0].mix.program == 27
    assert editor.clear_bars(song, 2).tracks[0].bars[2].voices[0][0].mix.program == 27


def test_links_are_cut_where_the_neighbour_changes():
    held = make_bar(make_beat(1, Note(6, 3, tie=True)))
    song = make_song(make_track(make_bar(make_beat(1, Note(5, 2, hammer=True), (6, 3))), held, held))

    def list_links(edited):
        return [n.tie or n.hammer for bar in edited.tracks[0].bars for _, b in bar.timed_beats() for n in b.notes]

    assert list_links(editor.delete_bars(song, 2)) == [False, False, True]
    assert list_links(editor.delete_bars(song, 1)) == [False, True]
    assert list_links(editor.insert_bars(song, 2)) == [False, False, False, True]


def test_lyrics_stay_on_their_notes():
    song = make_numbered_song([Bar()] * 4, lyrics=Lyrics(1, ((2, "two three four"),)))
    assert assign_syllables(editor.insert_bars(song, 1, 2))[0, 5] == {0: "four"}
    assert assign_syllables(editor.delete_bars(song, 3))[0, 2] == {0: "four"}


def test_paste_overwrites_one_track_and_extends_the_song():
    song = make_band_song(1, 3)
    edited = editor.paste_bars(song, editor.copy_bars(song, "1-2", 2), 3, 2)
    assert edited.tracks[1].bars == song.tracks[1].bars[:2] * 2
    assert edited.tracks[0].bars == (*song.tracks[0].bars, TrackBar())


def test_inserted_copy_has_its_signs_and_the_next_bar_keeps_its_tempo():
    section = [replace(OPEN, marker=Marker("Riff"), tempos=(TempoChange(150),)), replace(CLOSE, metre=Metre(3, 4))]
    song = make_numbered_song([Bar(), Bar(), *section])
    edited = editor.paste_bars(song, editor.copy_bars(song, "3-4"), 2, insert=True)
    assert list_played_frets(edited) == [1, 3, 4, 3, 4, 2, 3, 4, 3, 4]
    assert edited.bar_tempos == [120, 150, 150, 120, 150, 150]
    assert edited.bars[1:3] == song.bars[2:]
    half = editor.paste_bars(song, editor.copy_bars(song, 4), 2, insert=True)
    assert list_played_frets(half) == [1, 4, 2, 3, 4, 3, 4]


def test_paste_into_other_strings_keeps_pitches_or_is_refused():
    song = make_band_song(1, 1)
    song = editor.paste_bars(song, make_song(make_track(make_quarter_notes(0, 3, 5, 7))), 1, 2)
    assert [pitch for track, *_, pitch in list_onsets(song) if track == 1] == [40, 43, 45, 47]
    with pytest.raises(gtr_ctrl.RequestError, match="only one of them is drums"):
        editor.paste_bars(song, editor.copy_bars(song, 1, 3), 1, 1)


def test_time_signature_and_tempo_last_until_the_next_change():
    song = make_numbered_song([Bar(), Bar(), Bar(), Bar(Metre(5, 4), tempos=(TempoChange(60),))])
    edited = editor.set_tempo(editor.set_time_signature(song, 2, "6/8"), 2, 140.5)
    assert [bar.metre.beats for bar in edited.bars] == [4, 6, 6, 5]
    assert edited.bar_tempos == [120, 140.5, 140.5, 60]
    assert edited.tracks == song.tracks
    assert editor.set_tempo(edited, 2, None).bar_tempos == [120, 120, 120, 60]


def test_tracks_can_be_added_and_removed():
    song = editor.add_empty_track(editor.set_tempo(make_band_song(1, 2), 2, 99), "clean")
    edited = editor.rename_track(editor.remove_track(song, 1), 3, " Gitarre\n2 ")
    assert [track.name for track in edited.tracks] == ["Bass", "Drums", "Gitarre 2"]
    assert gtr_ctrl.loads(gtr_ctrl.dumps(edited, "gp5").data).bar_tempos == [120, 99]
