"""MIDI channels in GP5 files. alphaTab 1.8 ignores the port; later versions index its channels from 1 to 16."""

import guitarpro
import pytest

import gtr_ctrl
from gtr_ctrl.formats.gp345.normalization import normalize_for_gp5
from gtr_ctrl.score import replace
from gtr_ctrl.score.midi_channels import assign_free_channel, move_to_first_port
from tests.support.builders import make_drum_track, make_quarter_notes, make_song, make_track

BAR = make_quarter_notes(0, 0, 0, 0)


def add_tracks(score, *programs):
    for program in programs:
        score = replace(
            score, tracks=(*score.tracks, assign_free_channel(make_track(BAR, program=program), score.tracks))
        )
    return score


@pytest.mark.parametrize(
    ("programs", "added"),
    [
        (range(7), (40, 41, 42)),  # pairs of channels
        ([*range(14), 0], (40,)),  # one channel each, of which two have equal settings
        (range(15), (3,)),
    ],
)
def test_added_track_stays_on_the_first_port(alphatab, tmp_path, programs, added):
    score = add_tracks(
        make_song(*(make_track(BAR, program=program) for program in programs), make_drum_track(BAR)), *added
    )
    gtr_ctrl.save(score, tmp_path / "a.gp5")
    for written in guitarpro.parse(str(tmp_path / "a.gp5")).tracks:
        assert written.port == 1
        assert max(written.channel.channel, written.channel.effectChannel) < 16
    staves = alphatab.read(tmp_path / "a.gp5").staves
    assert [staff["program"] for staff in staves if not staff["drums"]] == [*programs, *added]


def test_added_track_takes_an_effect_channel_and_no_main_channel():
    before = make_song(*(make_track(BAR, program=program) for program in range(7)))
    mixers = [fitted.mixer for fitted in move_to_first_port(add_tracks(before, 40, 41).tracks)]
    assert [mixer.channel for mixer in mixers[:7]] == [original.mixer.channel for original in before.tracks]
    used = [channel for mixer in mixers for channel in {mixer.channel, mixer.effect_channel}]
    assert len(used) == len(set(used))


def test_valid_channels_are_unchanged():
    tracks = make_song(make_track(BAR), make_track(BAR, program=33), make_drum_track(BAR)).tracks
    assert move_to_first_port(tracks) == tracks


def test_sixteen_distinct_sounds_are_reported():
    fitted, left_out = normalize_for_gp5(make_song(*(make_track(BAR, program=program) for program in range(16))))
    assert len({written.mixer.channel for written in fitted.tracks}) == 16
    assert any("past 15 channels" in name for name in left_out)
