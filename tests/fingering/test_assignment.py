import random

import pytest

import gtr_ctrl
from gtr_ctrl.fingering import assign_strings
from gtr_ctrl.metrics.playability import compute_playability
from gtr_ctrl.score import Bend, BendPoint, ChordDiagram, Grace, Harmonic, Note, TrackBar, replace
from gtr_ctrl.score.harmonics import get_sounding_pitch
from gtr_ctrl.score.tunings import TUNINGS
from gtr_ctrl.score.validation import validate_score
from tests.support.builders import list_onsets, make_band_song, make_bar, make_beat, make_song, make_track

STANDARD = TUNINGS["standard"]


def make_chord(*pitches, value=4):
    return make_beat(value, *enumerate(sorted(pitches, reverse=True), 1))


def make_unfretted_song(*bars, program=27):
    return make_song(make_track(*bars, tuning=(0,) * 8, program=program))


def list_notes(score):
    return [note for bar in score.tracks[0].bars for voice in bar.voices for beat in voice for note in beat.notes]


def test_a_chord_gets_its_standard_shape():
    song = make_unfretted_song(make_bar(make_chord(40, 47, 52, 56, 59, 64), make_chord(48, 52, 55, 60, 64)))
    result = assign_strings(song, 0, None)
    assert result.score.tracks[0].tuning == STANDARD
    assert [note.fret for note in list_notes(result.score)] == [0, 0, 1, 2, 2, 0, 0, 1, 0, 2, 3]
    assert result.format_remarks(0) == []


def test_later_notes_decide_the_position_of_earlier_ones():
    def get_first_fret(*pitches):
        song = make_unfretted_song(make_bar(*(make_chord(pitch, value=8) for pitch in pitches)), program=30)
        return list_notes(assign_strings(song, 0, None).score)[0].fret

    assert get_first_fret(67, 69, 71, 74, 76, 79, 81, 79) > get_first_fret(67, 64, 60, 55, 52, 48, 43, 40)


@pytest.mark.parametrize(
    ("pitches", "program", "tuning_name"),
    [((38, 45, 50), 30, "drop-d"), ((35,), 30, "seven-string"), ((28,), 33, "bass"), ((23,), 33, "bass-five-string")],
)
def test_the_default_tuning_fits_the_notes(pitches, program, tuning_name):
    song = make_unfretted_song(make_bar(make_chord(*pitches)), program=program)
    result = assign_strings(song, 0, None)
    assert result.score.tracks[0].tuning == TUNINGS[tuning_name]
    assert list_onsets(result.score) == list_onsets(song)


def test_unplayable_notes_are_moved_or_left_out_and_counted():
    song = make_unfretted_song(make_bar(make_chord(30), make_chord(100), make_chord(40, 45, 50, 52, 55, 59, 64)))
    result = assign_strings(song, 0, None, tuning=STANDARD)
    assert [pitch for *_, pitch in list_onsets(result.score)] == [42, 88, 40, 45, 50, 55, 59, 64]
    assert result.format_remarks(0) == [
        "track 1: unplayable notes moved by an octave: 2",
        "track 1: unplayable notes left out: 1",
    ]


def test_linked_notes_share_a_string_and_effects_stay_on_the_fretboard():
    bend = Bend((BendPoint(0, 0), BendPoint(1, 200)))
    notes = [Note(1, 62, hammer=True), Note(1, 64), Note(1, 57, slides=("legato",)), Note(1, 69)]
    next_notes = [Note(1, 69, tie=True), Note(1, 64, bend=bend), Note(1, 59, grace=Grace(57))]
    song = make_unfretted_song(*(make_bar(*(make_beat(4, note) for note in bar)) for bar in (notes, next_notes)))
    result = assign_strings(song, 0, None)
    hammer, hammered, slide, target, tie, bent, graced = list_notes(result.score)
    assert hammer.hammer
    assert hammer.string == hammered.string
    assert (slide.slides, tie.tie) == (("legato",), True)
    assert slide.string == target.string == tie.string
    assert bent.fret > 0
    assert graced.grace.fret == graced.fret - 2 >= 0


def test_an_impossible_slide_is_removed_and_counted():
    song = make_unfretted_song(make_bar(make_beat(4, Note(1, 41, slides=("shift",))), make_chord(80)))
    result = assign_strings(song, 0, None)
    assert (list_notes(result.score)[0].slides, result.broken_link_count) == ((), 1)


def test_a_sounding_note_keeps_its_string_from_the_other_voice():
    song = make_unfretted_song(TrackBar(((make_beat(2), make_chord(48, value=2)), (make_chord(45, value=1),))))
    melody, bass = list_notes(assign_strings(song, 0, None).score)
    assert melody.string != bass.string


def test_retuning_keeps_the_sound_of_harmonics_and_only_the_name_of_a_diagram():
    harmonics = [make_beat(4, Note(string, 7, harmonic=Harmonic("natural"))) for string in (4, 6)]
    song = make_song(make_track(make_bar(*harmonics, make_beat(2, (6, 0), chord=ChordDiagram("E", 1, (0,) * 6)))))
    score = assign_strings(song, 0, None, tuning=TUNINGS["drop-d"]).score
    assert [get_sounding_pitch(score.tracks[0], note) for note in list_notes(score)] == [69, 59, 40]
    assert list_notes(score)[0] == harmonics[0].notes[0]
    assert score.tracks[0].bars[0].voices[0][2].chord == ChordDiagram("E")


def test_only_the_selected_bars_change_and_their_ties_stay_valid():
    tied_bar = make_bar(make_beat(2, Note(5, 19, tie=True)), make_beat(2, (4, -2)))
    song = make_song(make_track(make_bar(make_beat(1, (5, 19))), tied_bar, make_bar(make_beat(1, (6, 1), (1, 20)))))
    score = assign_strings(song, 0, None, bar_indices=range(1, 2)).score
    assert score.tracks[0].bars[::2] == song.tracks[0].bars[::2]
    assert list_notes(score)[1] == Note(5, 19, tie=True)
    assert list_notes(score)[2].fret >= 0
    assert list_onsets(score) == list_onsets(song)


def test_the_model_reads_each_distinct_bar_once_and_equal_bars_stay_equal(monkeypatch):
    model, row_counts = gtr_ctrl.Model(), []
    compute_logits = model.compute_logits
    monkeypatch.setattr(model, "compute_logits", lambda rows: row_counts.append(len(rows)) or compute_logits(rows))
    assign_strings(make_band_song(1, 8), 0, model, tuning=TUNINGS["drop-d"])
    short_row_counts, row_counts[:] = row_counts.copy(), []
    song = make_band_song(1, 40)
    score = assign_strings(song, 0, model, tuning=TUNINGS["drop-d"]).score
    assert row_counts == short_row_counts != []
    assert len(set(score.tracks[0].bars)) == len(set(song.tracks[0].bars))
    assert list_onsets(score) == list_onsets(song)


@pytest.mark.parametrize("seed", range(10))
def test_random_notes_give_a_playable_score_with_valid_ties(seed):
    rng = random.Random(seed)

    def make_voice():
        for _ in range(2):
            beat = make_chord(*rng.sample(range(30, 95), rng.choice((1, 1, 2, 4, 7))))
            yield replace(beat, notes=tuple(replace(note, hammer=rng.random() < 0.1) for note in beat.notes))
            yield replace(beat, notes=tuple(replace(note, tie=rng.random() < 0.6) for note in beat.notes))

    song = make_unfretted_song(*(TrackBar((tuple(make_voice()), tuple(make_voice()))) for _ in range(3)))
    result = assign_strings(song, 0, None, tuning=rng.choice(list(TUNINGS.values())), capo=seed)
    validate_score(result.score)
    assert compute_playability(result.score) == 1
    assert len(list_onsets(result.score)) + result.dropped_note_count == len(list_onsets(song))
    for voice_index in range(2):
        frets = {}
        for bar in result.score.tracks[0].bars:
            for note in (note for beat in bar.voices[voice_index] for note in beat.notes):
                assert note.fret == frets[note.string] if note.tie else note.fret >= 0
                frets[note.string] = note.fret
