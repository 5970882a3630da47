import pytest

import gtr_ctrl
from gtr_ctrl.score import Bend, BendPoint, Note
from tests.support.builders import list_onsets, make_band_song, make_bar, make_beat, make_song, make_track

RIFF = make_bar(*(make_beat(8, Note(5, fret, palm_mute=True, velocity=63)) for fret in (7, 7, 10, 7, 5, 7, 9, 5)))
ANSWER = make_bar(*(make_beat(8, (4, fret)) for fret in (7, 9, 10, 9, 7, 5, 7, 9)))
SONG = make_song(make_track(RIFF, ANSWER, RIFF, ANSWER))


def vary_song(song=SONG, **arguments):
    return gtr_ctrl.vary(song, **{"seed": 1, **arguments})[0].score


def test_a_default_variation_keeps_most_notes_and_its_repeats():
    score = vary_song()
    bars = score.tracks[0].bars
    assert 0.5 <= len(set(list_onsets(score)) & set(list_onsets(SONG))) / 32 <= 0.9
    assert bars[:2] == bars[2:]
    assert all(bar.ticks == RIFF.ticks for bar in bars)
    assert all(note.palm_mute and note.velocity == 63 for _, beat in bars[0].timed_beats() for note in beat.notes)


def test_keeping_the_rhythm_changes_only_pitches():
    onsets = list_onsets(vary_song(keep="rhythm"))
    assert [onset[:3] for onset in onsets] == [onset[:3] for onset in list_onsets(SONG)]
    assert onsets != list_onsets(SONG)


def test_keeping_the_pitches_changes_only_the_rhythm():
    onsets = list_onsets(vary_song(keep="pitches"))
    assert [onset[3] for onset in onsets] == [onset[3] for onset in list_onsets(SONG)]
    assert onsets != list_onsets(SONG)


def test_amount_zero_changes_nothing_and_says_so():
    (take,) = gtr_ctrl.vary(SONG, 0)
    assert take.score == SONG
    assert "unchanged" in take.remarks[0]


def test_each_take_is_reproduced_by_its_seed():
    first, second = gtr_ctrl.vary(SONG, bars="1-2", seed=5, takes=2)
    assert first.score != second.score
    assert vary_song(bars="1-2", seed=second.seed) == second.score


def test_only_the_selection_changes():
    song = make_band_song(3, length=3)
    guitar, bass, drums = vary_song(song, bars=2).tracks
    for old, new in zip(song.tracks, (guitar, bass), strict=False):
        assert (new.bars[0], new.bars[2]) == (old.bars[0], old.bars[2])
        assert new.bars[1] != old.bars[1]
    assert drums == song.tracks[2]


def test_doubled_guitars_stay_doubled():
    first, second = vary_song(make_song(make_track(RIFF), make_track(RIFF))).tracks
    assert first.bars == second.bars != (RIFF,)


def test_ties_and_bends_survive_the_largest_amount():
    bend = Bend((BendPoint(0, 0), BendPoint(0.3, 175)))
    beats = make_beat(4, Note(3, 5, tie=True)), make_beat(4, (3, 4)), make_beat(4, Note(3, 7, bend=bend))
    tied_bar = make_bar(*beats, make_beat(4, (3, 5)))
    song = make_song(make_track(make_bar(make_beat(1, (3, 5))), tied_bar, tied_bar))
    bars = vary_song(song, amount=1, bars=2).tracks[0].bars
    notes = [note for _, beat in bars[1].timed_beats() for note in beat.notes]
    assert (notes[0], notes[-1], bars[2]) == (Note(3, 5, tie=True), Note(3, 5), tied_bar)
    assert Note(3, 7, bend=bend) in notes


@pytest.mark.parametrize("fields", [{"program": 0}, {"program": 0, "drums": True}], ids=["keyboard", "drums"])
def test_tracks_without_frets_are_varied(fields):
    bar = make_bar(*(make_beat(8, (1, number)) for number in (48, 50, 45, 47, 48, 43, 45, 50)))
    song = make_song(make_track(bar, tuning=(0,) * 6, **fields))
    onsets = list_onsets(vary_song(song, keep="rhythm"))
    assert len(onsets) == 8
    assert 5 <= len(set(onsets) & set(list_onsets(song))) <= 6
    assert all(36 <= pitch <= 57 for *_, pitch in onsets)


def test_a_beat_with_the_same_drum_twice_is_kept():
    bar = make_bar(*[make_beat(4, (1, 38), (2, 38), (3, 42))] * 4)
    song = make_song(make_track(bar, tuning=(0,) * 6, drums=True))
    assert vary_song(song, amount=1) == song
