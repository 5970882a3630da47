"""Mixer, tempo and channel rendering in MIDI files."""

import io
from itertools import accumulate

import mido
import pytest

from gtr_ctrl.formats.midi.writer import write_score
from gtr_ctrl.score import (
    QUARTER,
    Bar,
    Bend,
    BendPoint,
    Fade,
    Fermata,
    Grace,
    MixChange,
    Note,
    PartialCapo,
    TempoChange,
    replace,
)
from gtr_ctrl.score.bend_curves import build_bend_curve
from tests.support.builders import make_bar, make_beat, make_drum_track, make_quarter_notes, make_song, make_track

BAR_TICKS = 3840
OPEN_STRINGS = make_quarter_notes(0, 0, 0, 0)


class RenderedMidi:
    """A Score's MIDI file as mido parses it. Track 0 is the conductor track."""

    def __init__(self, score):
        data, self.left_out = write_score(score, None)
        self.file = mido.MidiFile(file=io.BytesIO(data))

    def get_events(self, track_index, kind):
        messages = self.file.tracks[track_index]
        timed = zip(accumulate(message.time for message in messages), messages, strict=True)
        return [(tick, message) for tick, message in timed if message.type == kind]

    def get_levels(self, track_index, controller=7):
        events = self.get_events(track_index, "control_change")
        return {tick: message.value for tick, message in events if message.control == controller}

    def get_notes(self, track_index):
        return [(tick, message.note) for tick, message in self.get_events(track_index, "note_on")]

    def get_tempos(self):
        return {tick: round(mido.tempo2bpm(message.tempo), 2) for tick, message in self.get_events(0, "set_tempo")}


def replace_mixer(track, **fields):
    return replace(track, mixer=replace(track.mixer, **fields))


def build_mix_bar(*fades, **fields):
    return make_bar(make_beat(1, (6, 0), mix=MixChange(fades=fades, **fields)))


@pytest.mark.parametrize("all_tracks", [True, False])
def test_fade_applies_to_all_tracks_if_set(all_tracks):
    fading = make_track(build_mix_bar(Fade("volume", 0, 4, all_tracks)), OPEN_STRINGS)
    rendered = RenderedMidi(make_song(fading, replace_mixer(make_track(OPEN_STRINGS, OPEN_STRINGS), volume=64)))
    assert [rendered.get_levels(1)[tick] for tick in (0, 1920, 3840)] == [104, 52, 0]
    levels = rendered.get_levels(2)
    assert [levels.get(tick) for tick in (0, 1920, 3840)] == ([64, 32, 0] if all_tracks else [64, None, None])


def test_later_change_interrupts_a_ramp():
    score = make_song(make_track(build_mix_bar(Fade("volume", 0, 8)), build_mix_bar(Fade("volume", 15)), OPEN_STRINGS))
    assert list(RenderedMidi(score).get_levels(1).items())[-1] == (BAR_TICKS, 120)


def test_ramp_ends_with_the_song():
    assert RenderedMidi(make_song(make_track(build_mix_bar(Fade("volume", 0, 16))))).file.length == pytest.approx(2)


def test_mixer_changes_follow_the_play_order():
    bars = [Bar(repeat_open=True), Bar(endings=(1,), repeat_plays=2), Bar(endings=(2,))]
    track = make_track(
        build_mix_bar(Fade("volume", 10), program=25), build_mix_bar(Fade("volume", 5), program=30), make_bar()
    )
    rendered = RenderedMidi(make_song(track, bars=bars))
    assert rendered.get_levels(1) == {0: 80, BAR_TICKS: 40, 2 * BAR_TICKS: 80}
    assert [message.program for _, message in rendered.get_events(1, "program_change")] == [25, 30, 25]


def test_lower_staff_changes_the_mixer_of_its_part():
    lower = make_track(OPEN_STRINGS, build_mix_bar(Fade("volume", 5)), lower_staff=True)
    assert RenderedMidi(make_song(make_track(OPEN_STRINGS, OPEN_STRINGS), lower)).get_levels(1) == {
        0: 104,
        BAR_TICKS: 40,
    }


@pytest.mark.parametrize(
    ("first", "second", "note_counts", "expected_feature"),
    [
        ({"mute": True}, {}, [0, 4], "muted tracks"),
        ({"solo": True}, {}, [4, 0], "tracks that are muted by a solo track"),
        ({"solo": True, "mute": True}, {"solo": True}, [0, 4], "muted tracks"),
    ],
)
def test_muted_tracks_are_silent_and_reported(first, second, note_counts, expected_feature):
    rendered = RenderedMidi(
        make_song(replace_mixer(make_track(OPEN_STRINGS), **first), replace_mixer(make_track(OPEN_STRINGS), **second))
    )
    assert [len(rendered.get_notes(index)) for index in (1, 2)] == note_counts
    assert rendered.left_out == {expected_feature, "strings and frets"}


def test_invalid_drum_program_selects_the_standard_kit():
    drum_track = make_drum_track(
        *(make_bar(make_beat(1, (1, 36), mix=MixChange(program))) for program in (None, 16, 33))
    )
    events = RenderedMidi(make_song(replace_mixer(drum_track, program=30))).get_events(1, "program_change")
    assert [message.program for _, message in events] == [0, 16, 0]


def test_drum_tracks_keep_their_relative_volume_on_one_channel():
    drum_track = make_drum_track(make_bar(make_beat(1, Note(1, 36, velocity=100))))
    rendered = RenderedMidi(
        make_song(
            replace_mixer(drum_track, volume=120),
            replace_mixer(drum_track, volume=30),
            replace_mixer(drum_track, mute=True, volume=0),
        )
    )
    assert [rendered.get_levels(index) for index in (1, 2, 3)] == [{0: 120}, {0: 120}, {}]
    assert [rendered.get_events(index, "note_on")[0][1].velocity for index in (1, 2)] == [100, 25]
    assert not any("drum tracks" in name for name in rendered.left_out)


def test_drum_tracks_with_different_kits_are_reported():
    drum_track = make_drum_track(make_bar(make_beat(1, Note(1, 36, velocity=100))))
    assert any(
        "drum tracks" in name
        for name in RenderedMidi(make_song(drum_track, replace_mixer(drum_track, program=16))).left_out
    )


def test_bank_is_selected_before_the_program():
    messages = RenderedMidi(make_song(replace_mixer(make_track(OPEN_STRINGS), bank=8))).file.tracks[1]
    selections = [message for message in messages if message.is_cc(0) or message.type == "program_change"]
    assert [message.bytes()[1:] for message in selections] == [[0, 8], [30]]


def test_wah_sets_the_brightness():
    rendered = RenderedMidi(make_song(make_track(*(build_mix_bar(wah=wah) for wah in (0, 100, -2)))))
    assert list(rendered.get_levels(1, 74).values()) == [114, 14, 64]


def test_fade_in_ramps_the_expression():
    levels = RenderedMidi(make_song(make_track(OPEN_STRINGS, make_bar(make_beat(1, (6, 0), fade_in=True))))).get_levels(
        1, 11
    )
    assert [levels[tick] for tick in (0, BAR_TICKS, BAR_TICKS + 1440, BAR_TICKS + 2880)] == [127, 0, 64, 127]


def test_vibrato_on_a_bend_point_modulates_the_pitch():
    bend = Bend((BendPoint(0, 0), BendPoint(0.5, 200, vibrato=True), BendPoint(1, 200)))
    events = RenderedMidi(make_song(make_track(make_bar(make_beat(1, Note(3, 7, bend=bend)))))).get_events(
        1, "pitchwheel"
    )
    cents = [round(message.pitch * 1200 / 8192) for tick, message in events if tick > 1920]
    assert (min(cents), max(cents)) == (170, 230)


def test_partial_capo_raises_only_its_strings():
    track = make_track(
        make_bar(*(make_beat(4, (string, 0)) for string in (6, 5, 4, 3))), partial_capo=PartialCapo(2, (3, 4, 5))
    )
    assert [note for _, note in RenderedMidi(make_song(track)).get_notes(1)] == [40, 47, 52, 57]


@pytest.mark.parametrize(("length", "bpm"), [(0, 80), (0.5, 60), (1, 30), (2, 30)])
def test_fermata_holds_its_beat_on_every_pass(length, bpm):
    bars = [Bar(repeat_plays=2, fermatas=(Fermata(QUARTER, length=length),))]
    rendered = RenderedMidi(
        make_song(make_track(make_bar(make_beat(4, (6, 0)), make_beat(2, (6, 3)), make_beat(4))), bars=bars)
    )
    assert rendered.get_tempos() == {0: 120, 960: bpm, 2880: 120, 4800: bpm, 6720: 120}
    assert "fermatas" not in rendered.left_out


def test_tempo_ramp_reaches_its_change():
    rendered = RenderedMidi(
        make_song(make_track(*[OPEN_STRINGS] * 3), bars=[Bar(), Bar(tempos=(TempoChange(60.0, ramp=4),)), Bar()])
    )
    assert [rendered.get_tempos()[tick] for tick in (0, 5760, 7680)] == [120, 90, 60]


def test_linear_tempo_of_a_gp_file_reaches_the_next_change_and_resumes_in_a_repeat():
    bars = [Bar(), Bar(repeat_open=True), Bar(tempos=(TempoChange(60.0),), repeat_plays=2)]
    score = make_song(make_track(*[OPEN_STRINGS] * 3), bars=bars, tempo=TempoChange(120.0, ramp=1), kept=("<GPIF/>",))
    tempos = RenderedMidi(score).get_tempos()
    assert [tempos[index * BAR_TICKS] for index in range(5)] == [120, 90, 60, 90, 60]


def test_tempo_of_a_skipped_ending_is_not_applied():
    bars = [Bar(repeat_open=True), Bar(endings=(1,), repeat_plays=2, tempos=(TempoChange(60.0),)), Bar(endings=(2,))]
    assert RenderedMidi(make_song(make_track(*[OPEN_STRINGS] * 3), bars=bars)).get_tempos() == {
        0: 120,
        3840: 60,
        7680: 120,
    }


def test_tracks_get_channels_before_bends():
    chord = make_bar(make_beat(1, (1, 5), Note(3, 7, bend=build_bend_curve("bend", 200))))
    rendered = RenderedMidi(make_song(*(make_track(chord, program=program) for program in range(10))))
    track_indices = range(1, 11)
    channels = [{message.channel for _, message in rendered.get_events(index, "note_on")} for index in track_indices]
    assert not any(rendered.get_events(index, "midi_port") for index in track_indices)
    assert list(map(len, channels)) == [2] * 5 + [1] * 5
    assert set().union(*channels) == set(range(16)) - {9}
    # Without a second channel, the bend reaches its pitch in steps and leaves the other note in tune.
    assert not rendered.get_events(10, "pitchwheel")
    assert [note for _, note in rendered.get_notes(10)] == [62, 69, 63, 64]
    assert any("semitone steps" in name for name in rendered.left_out)


@pytest.mark.parametrize(
    ("track", "expected_feature"),
    [
        (make_track(OPEN_STRINGS, twelve_string=True), "twelve-string doubling"),
        (make_track(make_bar(make_beat(1, (6, 0), technique="slap"))), "the tone of taps, slaps and pops"),
        (make_track(make_bar(make_beat(1, (6, 0), pick="up"))), "pick strokes"),
        (make_track(make_bar(make_beat(1, Note(6, 2, grace=Grace(0, 16))))), "grace note lengths (played as 32nds)"),
        (make_track(build_mix_bar(sampled=True)), "Guitar Pro 5 sounds"),
        (replace_mixer(make_track(OPEN_STRINGS), humanise=10), "automatic humanising and accentuation"),
        (replace_mixer(make_track(OPEN_STRINGS), equaliser=(1.0, 0.0, 0.0, 0.0)), "equalisers"),
        (make_drum_track(make_bar(make_beat(1, Note(1, 38, stroke=91)))), "drum articulations"),
    ],
)
def test_unrendered_features_are_reported(track, expected_feature):
    assert RenderedMidi(make_song(track)).left_out == {expected_feature, "strings and frets"}
