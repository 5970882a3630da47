import pytest

import gtr_ctrl
from gtr_ctrl.score import Bar, ChordDiagram, Grace, Harmonic, Marker, Note, Trill
from gtr_ctrl.score.harmonics import get_sounding_pitch
from gtr_ctrl.score.playability import is_playable_chord
from gtr_ctrl.score.tunings import TUNINGS
from gtr_ctrl.transforms.chord_symbols import transpose_chord_name
from tests.support.builders import (
    STANDARD,
    list_onsets,
    make_band_song,
    make_bar,
    make_beat,
    make_drum_track,
    make_quarter_notes,
    make_song,
    make_track,
)


def make_guitar_song(*bars, **fields):
    return make_song(make_track(*bars, **fields))


def list_notes(score, track_index=0):
    return [note for bar in score.tracks[track_index].bars for _, beat in bar.timed_beats() for note in beat.notes]


def list_pitches(score):
    return [get_sounding_pitch(score.tracks[0], note) for note in list_notes(score)]


def test_shapes_and_key_signatures_move_and_drums_stay():
    riff = make_bar(*(make_beat(4, (5, fret + 2), (6, fret)) for fret in (0, 3, 5, 3)))
    song = make_song(
        make_track(riff), make_track(make_quarter_notes(0, 3, 5, 3)), make_drum_track(make_quarter_notes(36))
    )
    result = gtr_ctrl.transpose(song, 3)
    assert [(n.string, n.fret) for n in list_notes(result.score)] == [(n.string, n.fret + 3) for n in list_notes(song)]
    assert result.score.tracks[2] == song.tracks[2]
    assert {bar.key for bar in result.score.bars} == {-3}
    assert (result.tracks, result.remarks) == ((1, 2), [])
    assert gtr_ctrl.transpose(result.score, -3).score == song


def test_one_track_leaves_the_key_signature():
    song = make_band_song(1, length=2)
    score = gtr_ctrl.transpose(song, 2, tracks=2).score
    assert (score.bars, score.tracks[0]) == (song.bars, song.tracks[0])
    assert score.tracks[1] != song.tracks[1]


def test_a_whole_track_is_tuned_down_to_keep_its_lowest_notes():
    song = make_guitar_song(make_quarter_notes(0, 3, 5, 0))
    result = gtr_ctrl.transpose(song, -2)
    assert list_pitches(result.score) == [38, 41, 43, 38]
    assert result.remarks == ["track 1 is retuned to D G C F A D, so that every note is kept"]
    with_capo = gtr_ctrl.transpose(make_guitar_song(make_quarter_notes(0, 3, 5, 0), capo=3), -2).score.tracks[0]
    assert (with_capo.tuning, with_capo.capo) == (STANDARD, 1)


def test_notes_below_a_requested_tuning_are_counted():
    result = gtr_ctrl.transpose(make_guitar_song(make_quarter_notes(0, 3, 5, 0)), -2, tuning="standard")
    assert list_pitches(result.score) == [50, 41, 43, 50]
    (remark,) = result.remarks
    assert "octave" in remark and "2" in remark


def test_strings_are_not_tuned_up_by_more_than_a_whole_step():
    result = gtr_ctrl.transpose(make_guitar_song(make_quarter_notes(24, 12, 12, 12, string=1)), 5)
    assert result.score.tracks[0].tuning == STANDARD
    assert "octave" in result.remarks[0]


def test_a_bar_that_leaves_the_fretboard_is_refingered_at_its_pitches():
    song = make_guitar_song(make_bar(make_beat(1, (4, 2), (5, 0))), make_quarter_notes(5, 7, 5, 7))
    result = gtr_ctrl.transpose(song, -2)
    assert sorted(list_pitches(result.score)) == sorted(pitch - 2 for pitch in list_pitches(song))
    assert min(note.fret for note in list_notes(result.score)) >= 0
    assert result.score.tracks[0].bars[1] == make_quarter_notes(3, 5, 3, 5)


@pytest.mark.parametrize("semitones", [-2, 2])
def test_ornaments_and_harmonics_follow(semitones):
    song = make_guitar_song(
        make_bar(make_beat(2, Note(3, 7, grace=Grace(5))), make_beat(2, Note(3, 7, trill=Trill(9)))),
        make_bar(make_beat(1, Note(2, 5, harmonic=Harmonic("tapped", 17.0)))),
        make_bar(make_beat(2, Note(3, 7, harmonic=Harmonic("natural"))), make_beat(2, Note(3, 7, tie=True))),
    )
    score = gtr_ctrl.transpose(song, semitones).score
    graced, trilled, _, harmonic, tied = list_notes(score)
    assert list_pitches(score)[:4] == [pitch + semitones for pitch in list_pitches(song)[:4]]
    assert (graced.fret - graced.grace.fret, trilled.trill.fret - trilled.fret) == (2, 2)
    assert (tied.tie, tied.string, tied.fret) == (True, harmonic.string, harmonic.fret)


def test_ties_across_the_edges_of_a_range_are_struck():
    bars = [make_bar(make_beat(1, Note(3, 5, tie=index > 0))) for index in range(5)]
    result = gtr_ctrl.transpose(make_guitar_song(*bars), 2, bars="2-3")
    expected = [(5, False), (7, False), (7, True), (5, False), (5, True)]
    assert [(note.fret, note.tie) for note in list_notes(result.score)] == expected
    assert [bar.key for bar in result.score.bars] == [0, 2, 2, 0, 0]
    assert "removed 1 link" in result.remarks[0]
    assert result.remarks[1] == "track 1: unplayable ties struck again: 1"


def test_a_slide_to_what_becomes_the_same_fret_is_removed():
    song = make_guitar_song(make_bar(make_beat(1, Note(3, 7, slides=("legato",)))), make_bar(make_beat(1, (3, 5))))
    assert list_notes(gtr_ctrl.transpose(song, 2, bars=2).score) == [Note(3, 7), Note(3, 7)]
    assert list_notes(gtr_ctrl.transpose(song, 1, bars=2).score)[0].slides == ("legato",)


def test_every_occurrence_of_a_section_is_transposed():
    bars = [Bar(marker=Marker(name)) for name in ("Chorus", "Verse", "Chorus")]
    song = make_song(make_track(*[make_bar(make_beat(1, (3, 5)))] * 3), bars=bars)
    assert [note.fret for note in list_notes(gtr_ctrl.transpose(song, 1, section="chorus").score)] == [6, 5, 6]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("Am7", "Bm7"), ("D/F#", "E/G#"), ("Bbmaj7(#11)", "Cmaj7(#11)"), ("C6/9", "D6/9"), ("Bridge", "Bridge")],
)
def test_chord_names(name, expected):
    assert transpose_chord_name(name, 2, flats=False) == expected


def test_chord_diagrams_follow():
    chord = ChordDiagram("Am", 1, (0, 1, 2, 2, 0, -1))
    song = make_guitar_song(make_bar(make_beat(1, (3, 2), chord=chord)))
    moved = gtr_ctrl.transpose(song, 5).score.tracks[0].bars[0].voices[0][0].chord
    assert moved == ChordDiagram("Dm", 5, (5, 6, 7, 7, 5, -1))


def test_a_keyboard_keeps_its_voicing():
    song = make_guitar_song(make_bar(make_beat(1, (1, 72), (2, 48))), tuning=(0,) * 6, program=0)
    assert list_pitches(gtr_ctrl.transpose(song, -7).score) == [65, 41]


def test_key_moves_the_estimated_tonic_by_the_smaller_interval():
    song = make_guitar_song(make_quarter_notes(5, 8, 12, 5), make_quarter_notes(5, 7, 8, 5))  # A minor
    assert list_pitches(gtr_ctrl.transpose(song, key="G").score)[0] == 43
    assert list_pitches(gtr_ctrl.transpose(song, key="Cm").score)[0] == 48
    with pytest.raises(gtr_ctrl.RequestError, match="keeps the mode"):
        gtr_ctrl.transpose(song, key="G major")


def test_retuning_keeps_the_pitches_and_the_bass():
    song = make_band_song(2, length=2)
    score = gtr_ctrl.transpose(song, tuning="drop-d").score
    assert list_onsets(score) == list_onsets(song)
    assert (score.tracks[0].tuning, score.tracks[1:]) == (TUNINGS["drop-d"], song.tracks[1:])
    assert gtr_ctrl.transpose(song, tuning="drop-d", tracks=2).score.tracks[1].tuning == TUNINGS["bass-drop-d"]


def test_a_capo_refingers_the_notes_below_it():
    song = make_guitar_song(make_bar(make_beat(2, (2, 0), (3, 2)), make_beat(2, (1, 0))))
    score = gtr_ctrl.transpose(song, capo=2).score
    assert (score.tracks[0].capo, list_onsets(score)) == (2, list_onsets(song))
    assert min(note.fret for note in list_notes(score)) >= 0
    assert is_playable_chord(note.fret for note in score.tracks[0].bars[0].voices[0][0].notes)


def list_beat_pitches(score):
    """Return the sorted (pitch, is tied) pairs of each beat."""
    (track,) = score.tracks
    beats = [beat for bar in track.bars for _, beat in bar.timed_beats()]
    return [sorted((get_sounding_pitch(track, note), note.tie) for note in beat.notes) for beat in beats]


def assert_exact_retuning(song, **setup):
    result = gtr_ctrl.transpose(song, **setup)
    assert list_beat_pitches(result.score) == list_beat_pitches(song)
    (track,) = result.score.tracks
    assert all(note.fret >= 0 and note.string <= len(track.tuning) for note in list_notes(result.score))
    return result


def test_a_chord_without_a_playable_shape_keeps_its_pitches():
    song = make_guitar_song(make_bar(make_beat(1, (1, 0), (2, 0), (3, 4), (4, 4), (5, 2))))
    result = assert_exact_retuning(song, capo=2)
    assert result.remarks == ["track 1: chords too wide for one hand, kept at their pitches: 1"]


def test_a_chord_that_was_already_too_wide_keeps_its_pitches_without_a_remark():
    song = make_guitar_song(make_bar(make_beat(2, (1, 22), (6, 3)), make_beat(2, (2, 0))))
    assert assert_exact_retuning(song, capo=2).remarks == []


def test_the_ties_of_an_arpeggio_stay():
    positions = [(5, 3), (4, 0), (3, 0), (2, 1), (1, 0)]
    arpeggio = make_bar(*(make_beat(8, position) for position in positions))
    chord = make_bar(make_beat(1, *(Note(*position, tie=True) for position in reversed(positions))))
    assert_exact_retuning(
        make_guitar_song(arpeggio, chord, tuning=tuple(pitch - 1 for pitch in STANDARD)), tuning="dadgad"
    )


def test_a_tie_across_a_gap_follows_its_refingered_origin():
    bars = [make_bar(make_beat(1, note)) for note in (Note(3, 0), Note(1, 5), Note(3, 0, tie=True))]
    assert assert_exact_retuning(make_guitar_song(*bars), capo=2).remarks == []


def test_the_ties_of_a_removed_string_stay():
    bar = make_bar(*(make_beat(2, Note(6, 9, tie=tie), Note(7, 7, tie=tie)) for tie in (False, True)))
    result = assert_exact_retuning(make_guitar_song(bar, tuning=TUNINGS["seven-string"]), tuning="standard")
    assert (result.score.tracks[0].tuning, result.remarks) == (STANDARD, [])


def test_frets_above_24_are_used_if_the_track_has_them():
    song = make_guitar_song(make_bar(make_beat(2, (1, 27)), make_beat(2, (2, 0))), frets=29)
    assert assert_exact_retuning(song, capo=2).remarks == []


def test_a_harmonic_of_a_note_below_the_lowest_string_keeps_its_sounding_pitch():
    song = make_guitar_song(make_bar(make_beat(1, Note(6, 0, harmonic=Harmonic("artificial", 12.0)))))
    assert assert_exact_retuning(song, capo=2).remarks == []


def test_a_dead_note_yields_its_string_to_a_pitched_note():
    song = make_guitar_song(make_bar(make_beat(1, Note(5, 0), Note(6, 2, dead=True))))
    result = gtr_ctrl.transpose(song, capo=2)
    assert (list_pitches(result.score), result.remarks) == ([45], ["track 1: unplayable notes left out: 1"])


def test_two_pitches_that_need_the_same_string_are_counted():
    result = gtr_ctrl.transpose(make_guitar_song(make_bar(make_beat(1, (5, 0), (6, 2)))), capo=2)
    assert result.remarks == ["track 1: unplayable notes moved by an octave: 1"]


def test_a_slide_that_no_string_can_play_is_counted():
    song = make_guitar_song(make_bar(make_beat(2, Note(2, 0, slides=("legato",))), make_beat(2, (2, 24))))
    result = assert_exact_retuning(song, capo=2)
    assert result.remarks == ["track 1: unplayable ties, hammer-ons or slides removed: 1"]


def test_a_tie_without_a_written_fret_follows_its_origin():
    song = make_guitar_song(make_bar(make_beat(2, (3, 0)), make_beat(2, Note(3, 0, tie=True, unfretted=True))))
    assert assert_exact_retuning(song, tuning="d-standard").remarks == []


@pytest.mark.parametrize("semitones", [-3, 2])
def test_a_tie_to_a_dead_note_stays(semitones):
    dead, tied = Note(4, 0, dead=True, unfretted=True), Note(4, 0, tie=True)
    song = make_guitar_song(make_bar(make_beat(2, dead), make_beat(2, tied)))
    result = gtr_ctrl.transpose(song, semitones, tuning="standard")
    assert (list_notes(result.score), result.remarks) == ([dead, tied], [])
