"""Note, pitch bend and conductor events in MIDI files, as mido parses them."""

import pytest

import gtr_ctrl
from gtr_ctrl.score import Bar, Marker, Metre, Note, TempoChange
from gtr_ctrl.score.bend_curves import build_bend_curve
from tests.oracles import midi
from tests.support.builders import make_band_song, make_bar, make_beat, make_quarter_notes, make_song, make_track

HALF_NOTE_TICKS = 1920
BEND_CENTRE = 8192
DRUM_CHANNEL = 9


@pytest.fixture
def render_events(tmp_path):
    """Return a function that saves a Score and returns one track's (tick, message) pairs of the given types."""

    def render(score, *message_types, track_index=1):
        gtr_ctrl.save(score, tmp_path / "a.mid")
        events = midi.read_midi_events(tmp_path / "a.mid")[track_index]
        return [(tick, message) for tick, message in events if message.type in message_types]

    return render


def build_one_bar_song(*beats):
    return make_song(make_track(make_bar(*beats)))


def build_bent_note(string, fret, cents):
    return Note(string, fret, bend=build_bend_curve("bend", cents))


def test_onsets_match_alphatab_export(alphatab, tmp_path):
    bars = [Bar(repeat_open=True, swing="eighth"), Bar(endings=(1, 2), repeat_plays=3), Bar(endings=(3,))]
    score = gtr_ctrl.Score(tuple(bars), make_band_song(2, 3).tracks)
    for suffix in (".gp", ".mid"):
        gtr_ctrl.save(score, tmp_path / f"a{suffix}")
    assert sorted(midi.read_midi_onsets(tmp_path / "a.mid")) == sorted(alphatab.read(tmp_path / "a.gp", midi=True).midi)


def test_track_name_is_utf8(render_events):
    score = make_song(make_track(make_quarter_notes(0, 0, 0, 0), name="Ritmo é"))
    assert [message.name for _, message in render_events(score, "track_name")] == ["Ritmo é"]


def test_conductor_track_repeats_tempos_metres_and_markers(render_events):
    bars = [
        Bar(Metre(6, 8), repeat_open=True, marker=Marker("Verse")),
        Bar(tempos=(TempoChange(60.0),), repeat_plays=2),
    ]
    score = make_song(make_track(make_quarter_notes(0, 0, 0), make_quarter_notes(0, 0, 0, 0)), bars=bars)
    tempos = [(tick, message.tempo) for tick, message in render_events(score, "set_tempo", track_index=0)]
    assert tempos == [(0, 500_000), (2880, 1_000_000), (6720, 500_000), (9600, 1_000_000)]
    signatures = render_events(score, "time_signature", track_index=0)
    assert [(message.numerator, message.denominator) for _, message in signatures] == [(6, 8), (4, 4)] * 2
    markers = [(tick, message.text) for tick, message in render_events(score, "marker", track_index=0)]
    assert markers == [(0, "Verse"), (6720, "Verse")]


def test_bend_affects_only_its_own_note(render_events):
    chord = make_beat(2, (1, 5), build_bent_note(2, 8, 100), build_bent_note(3, 7, 200))
    score = build_one_bar_song(chord, make_beat(2, Note(3, 7, vibrato="slight")))
    channels = {message.note: message.channel for tick, message in render_events(score, "note_on") if tick == 0}
    controls = render_events(score, "control_change")
    bend_ranges = {message.channel: message.value for _, message in controls if message.control == 6}
    bends = [message for tick, message in render_events(score, "pitchwheel") if tick < HALF_NOTE_TICKS]

    def get_peak_semitones(channel):
        peak = max((message.pitch for message in bends if message.channel == channel), default=0)
        return round(peak / BEND_CENTRE * bend_ranges[channel], 2)

    assert {key: get_peak_semitones(channel) for key, channel in channels.items()} == {69: 0, 67: 1, 62: 2}


def test_pitch_bend_is_reset_before_the_next_note(render_events):
    score = build_one_bar_song(make_beat(2, build_bent_note(3, 7, 200)), make_beat(2, (3, 5)))
    *_, (reset_tick, reset), (onset_tick, onset) = render_events(score, "note_on", "pitchwheel")
    assert (reset_tick, reset.type, reset.pitch) == (HALF_NOTE_TICKS, "pitchwheel", 0)
    assert (onset_tick, onset.type) == (HALF_NOTE_TICKS, "note_on")


def test_legato_slide_is_one_bent_note(render_events):
    score = build_one_bar_song(make_beat(2, Note(3, 5, slides=("legato",))), make_beat(2, (3, 8)))
    events = render_events(score, "note_on", "note_off")
    assert [(tick, message.note) for tick, message in events] == [(0, 60), (3840, 60)]
    _, last_bend = render_events(score, "pitchwheel")[-1]
    assert last_bend.pitch == 3 * BEND_CENTRE // 12


def test_articulations_set_duration_and_velocity(render_events):
    notes = (Note(6, 0, palm_mute=True), Note(5, 0, let_ring=True, accent="normal"), Note(4, 0, ghost=True), Note(5, 2))
    score = build_one_bar_song(*(make_beat(4, note) for note in notes))
    ends = {message.note: tick for tick, message in render_events(score, "note_off")}
    assert ends == {40: 240, 45: 2880, 50: 2880, 47: 3840}
    assert [message.velocity for _, message in render_events(score, "note_on")] == [87, 111, 79, 95]


def test_tracks_beyond_the_channel_count_use_another_port(render_events):
    track_count = 17
    score = make_song(*(make_track(make_quarter_notes(0, 0, 0, 0), program=program) for program in range(track_count)))
    addresses = set()
    for track_index in range(1, track_count + 1):
        (_, port), (_, program) = render_events(score, "midi_port", "program_change", track_index=track_index)
        addresses.add((port.port, program.channel))
    assert len(addresses) == track_count
    assert DRUM_CHANNEL not in {channel for _, channel in addresses}
