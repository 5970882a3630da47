import gtr_ctrl
from gtr_ctrl.analysis.attributes import compute_difficulty
from gtr_ctrl.score import Grace, Note, Trill
from tests.support.builders import list_onsets, make_band_song, make_bar, make_beat, make_song, make_track

F_BARRE = ((1, 1), (2, 1), (3, 2), (4, 3), (5, 3), (6, 1))


def simplify_bars(*bars, **arguments):
    return gtr_ctrl.simplify(make_song(make_track(*bars)), **arguments).score.tracks[0].bars


def test_a_barre_chord_becomes_its_triad_and_ties_follow():
    tied_notes = [Note(*position, tie=True) for position in F_BARRE]
    (bar,) = simplify_bars(make_bar(make_beat(2, *F_BARRE), make_beat(2, *tied_notes)))
    assert bar == make_bar(make_beat(2, *F_BARRE[1:4]), make_beat(2, *tied_notes[1:4]))


def test_ornaments_go_before_notes():
    ornate = make_bar(make_beat(2, Note(3, 5, trill=Trill(7))), make_beat(2, Note(3, 7, grace=Grace(5))))
    assert simplify_bars(ornate) == (make_bar(make_beat(2, (3, 5)), make_beat(2, (3, 7))),)


def test_repeated_sixteenths_become_eighths_but_text_keeps_its_beat():
    beats = [make_beat(16, (6, 3), text="here" if index == 15 else None) for index in range(16)]
    assert simplify_bars(make_bar(*beats)) == (make_bar(*[make_beat(8, (6, 3))] * 7, *beats[14:]),)


def test_a_run_loses_few_pitches_by_default_and_more_on_request():
    runs = [make_bar(*(make_beat(16, (3, first + step % 4)) for step in range(16))) for first in range(1, 9)]
    song = make_song(make_track(*runs))
    default, strong = (gtr_ctrl.simplify(song, amount).score for amount in (0.3, 1))
    assert set(list_onsets(strong)) < set(list_onsets(default)) < set(list_onsets(song))
    assert len(list_onsets(default)) >= 0.8 * len(list_onsets(song))
    assert compute_difficulty(strong) < compute_difficulty(default) < compute_difficulty(song)
    assert {bar.ticks for bar in strong.tracks[0].bars} == {runs[0].ticks}


def test_only_the_selection_changes():
    song = make_band_song(1, length=3)
    guitar, *others = gtr_ctrl.simplify(song, 1, bars=2, tracks=1).score.tracks
    assert [new == old for new, old in zip(guitar.bars, song.tracks[0].bars, strict=True)] == [True, False, True]
    assert tuple(others) == song.tracks[1:]


def test_a_part_that_cannot_be_easier_is_unchanged():
    song = make_song(make_track(make_bar(make_beat(1, (6, 0)))))
    result = gtr_ctrl.simplify(song)
    assert result.score == song
    assert "unchanged" in result.remarks[0]
