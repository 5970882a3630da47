"""Metric accents of drums and bass in MIDI."""

import pytest

from benchmarks.continuation import perform_score
from gtr_ctrl.score import Bar, Metre, Note
from gtr_ctrl.score.notes import DYNAMICS, FORTE
from gtr_ctrl.score.tunings import TUNINGS
from tests.support.builders import make_bar, make_beat, make_drum_track, make_song, make_track

EIGHTHS = make_bar(*[make_beat(8, (4, 0))] * 8)


def make_bass_track(*bars):
    return make_track(*bars, tuning=TUNINGS["bass"], program=33)


def list_velocities(song, key=None):
    return [note.velocity for note in perform_score(song).notes if key in (None, note.key)]


def test_hi_hat_is_softer_than_kick_and_snare_and_softest_between_beats():
    beats = [beat for drum in (36, 38, 36, 38) for beat in (make_beat(8, (1, 42), (2, drum)), make_beat(8, (1, 42)))]
    song = make_song(make_drum_track(make_bar(*beats)))
    hi_hats = list_velocities(song, 42)
    assert max(hi_hats[1::2]) < min(hi_hats[::2])
    assert max(hi_hats) < min(list_velocities(song, 36) + list_velocities(song, 38))


@pytest.mark.parametrize("swing", [None, "eighth"])
def test_bass_accents_the_downbeat_then_the_beats(swing):
    velocities = list_velocities(make_song(make_bass_track(EIGHTHS, EIGHTHS), bars=[Bar(swing=swing)] * 2))
    assert velocities == [103, 89, 97, 89, 97, 89, 97, 89] * 2


def test_compound_metre_accents_dotted_beats():
    song = make_song(make_bass_track(make_bar(*EIGHTHS.voices[0][:6])), bars=[Bar(Metre(6, 8))])
    assert list_velocities(song) == [103, 89, 89, 97, 89, 89]


def test_one_written_dynamic_leaves_the_whole_track_as_written():
    soft_bar = make_bar(make_beat(1, Note(4, 0, velocity=DYNAMICS["p"])))
    assert list_velocities(make_song(make_bass_track(EIGHTHS, soft_bar))) == [FORTE] * 8 + [DYNAMICS["p"]]


def test_written_accent_does_not_depend_on_its_position():
    accented_bar = make_bar(*[make_beat(8, Note(4, 0, accent="normal"))] * 8)
    assert set(list_velocities(make_song(make_bass_track(accented_bar)))) == {FORTE + 16}


def test_guitar_has_no_metric_accents():
    assert set(list_velocities(make_song(make_track(EIGHTHS)))) == {FORTE}
