import gtr_ctrl
from gtr_ctrl.score import Bend, BendPoint, Grace, Note
from tests.support.builders import list_onsets, make_bar, make_beat, make_quarter_notes, make_song, make_track

C_MAJOR_SCALE = make_quarter_notes(1, 3, 5, 6, string=2), make_quarter_notes(8, 10, 12, 13, string=2)


def add_harmony(*bars, instrument="harmony", **arguments):
    return gtr_ctrl.add_track(make_song(make_track(*bars)), instrument, **arguments)[0]


def list_harmony_pitches(take):
    return [pitch for track_index, *_, pitch in list_onsets(take.score) if track_index == take.tracks[0] - 1]


def test_thirds_lie_above_and_sixths_below_in_the_estimated_key():
    thirds = [64, 65, 67, 69, 71, 72, 74, 76]
    assert list_harmony_pitches(add_harmony(*C_MAJOR_SCALE)) == thirds
    assert list_harmony_pitches(add_harmony(*C_MAJOR_SCALE, instrument="harmony:sixths")) == [p - 12 for p in thirds]


def test_a_requested_key_sets_the_scale():
    assert list_harmony_pitches(add_harmony(make_bar(make_beat(1, (2, 1))), key="C minor")) == [63]


def test_techniques_follow_and_a_bend_reaches_the_scale():
    def make_bend(cents):
        return Bend((BendPoint(0, 0), BendPoint(1, cents)))

    notes = Note(2, 1, bend=make_bend(200)), Note(2, 3, hammer=True), Note(2, 5, grace=Grace(3)), Note(2, 5, tie=True)
    take = add_harmony(make_bar(*(make_beat(4, note) for note in notes)), key="C")
    expected = (
        Note(2, 5, bend=make_bend(100)),
        Note(2, 6, hammer=True),
        Note(2, 8, grace=Grace(6)),
        Note(2, 8, tie=True),
    )
    assert take.score.tracks[1].bars == (make_bar(*(make_beat(4, note) for note in expected)),)


def test_a_bar_at_the_top_of_the_neck_is_harmonized_below():
    take = add_harmony(make_bar(make_beat(1, (1, 24))), key="C")
    assert list_harmony_pitches(take) == [79]
    assert "a sixth below in 1 bar" in take.remarks[-1]


def test_the_melodic_guitar_is_followed_in_the_selected_bars():
    chords = make_bar(*[make_beat(4, (4, 5), (5, 3))] * 4)
    song = make_song(make_track(chords, chords), make_track(*C_MAJOR_SCALE))
    (take,) = gtr_ctrl.add_track(song, "harmony", bars=2, key="C")
    assert take.score.tracks[:2] == song.tracks
    assert list_harmony_pitches(take) == [71, 72, 74, 76]
    assert take.score.tracks[2].mixer.channel not in {track.mixer.channel for track in song.tracks}
    assert list_harmony_pitches(gtr_ctrl.add_track(song, "harmony", track=1, bars=1, key="C")[0]) == [52] * 4
