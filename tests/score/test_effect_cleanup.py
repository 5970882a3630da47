"""Removal of generated effects that cannot be played."""

from gtr_ctrl.score import Beat, Duration, Grace, Note, Trill
from gtr_ctrl.score.effect_cleanup import remove_invalid_effects
from tests.support.builders import make_bar, make_beat


def test_open_string_has_no_vibrato():
    chord = make_beat(1, Note(2, 2, vibrato="slight"), Note(3, 0, vibrato="slight"))
    (bar,) = remove_invalid_effects([make_bar(chord)], drums=False)
    assert [note.vibrato for note in bar.voices[0][0].notes] == ["slight", None]


def test_grace_notes_and_trills_stay_below_the_last_fret_with_a_capo():
    ornamented = make_bar(Beat(Duration(1), (Note(1, 12, grace=Grace(13), trill=Trill(14)),)))
    assert remove_invalid_effects([ornamented], drums=False, capo=10) == (ornamented,)
    assert remove_invalid_effects([ornamented], drums=False, capo=12)[0].voices[0][0].notes == (Note(1, 12),)
