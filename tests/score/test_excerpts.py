"""Extracting tracks from a Score."""

import gtr_ctrl
from gtr_ctrl.score import Bar, Fade, Lyrics, MixChange, TempoChange, replace
from gtr_ctrl.score.excerpts import extract_tracks
from gtr_ctrl.score.playback_state import Control, get_entry_state, insert_mix_change
from tests.support.builders import make_quarter_notes, make_song, make_track

RIFF = make_quarter_notes(0, 1, 2, 3)


def make_trio():
    fade = MixChange(fades=(Fade("volume", 4, all_tracks=True), Fade("balance", 0)))
    first = make_track(insert_mix_change(RIFF, fade, RIFF.ticks), RIFF, name="First")
    bars = [Bar(tempos=(TempoChange(90.0, track=2),)), Bar()]
    others = [make_track(RIFF, RIFF, name=name) for name in ("Second", "Third")]
    score = make_song(first, *others, bars=bars, lyrics=Lyrics(3, ((1, "la la"),)))
    muted = replace(score.tracks[2], mixer=replace(score.tracks[2].mixer, mute=True))
    return replace(score, tracks=(*score.tracks[:2], muted))


def test_extract_tracks_keeps_only_the_shared_fades_of_removed_tracks():
    state = get_entry_state(extract_tracks(make_trio(), [2, 1]), 1)
    assert [state[Control("volume", index)] for index in range(2)] == [32, 32]
    assert state[Control("balance", 0)] == 64


def test_extract_tracks_renumbers_lyrics_and_tempo_changes():
    score = extract_tracks(make_trio(), [1, 2])
    assert (score.lyrics.track, score.bars[0].tempos[0].track) == (2, 1)
    assert extract_tracks(make_trio(), [0]).lyrics is None


def test_convert_writes_the_selected_tracks_unmuted(run_cli):
    gtr_ctrl.save(make_trio(), "trio.gp")
    assert run_cli("convert", "trio.gp", "duo.gp", "--track", "3,1").exit_code == 0
    tracks = gtr_ctrl.load("duo.gp").tracks
    assert [(track.name, track.mixer.mute) for track in tracks] == [("Third", False), ("First", False)]
    run_cli("convert", "trio.gp", "bad.gp", "--track", "4").assert_error(2, "no track 4", "3 Third")


def test_show_prints_the_selected_tracks():
    lines = gtr_ctrl.show(make_trio(), [1, 3]).splitlines()
    assert [line for line in lines if line in ("First", "Second", "Third")] == ["First", "Third"]
