"""The MIDI reader. Test files have 480 ticks per quarter; a note is (start, duration, pitch) in quarters."""

import io
import random
from pathlib import Path

import mido
import pytest

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import registry
from gtr_ctrl.score import QUARTER, Bar, Beat, Duration, Metre, Note, Score, Track, TrackBar
from gtr_ctrl.score.bend_curves import build_bend_curve
from gtr_ctrl.score.validation import validate_score
from tests.support.mutation import mutate_bytes


def build_track(notes=(), channel=0, program=25, events=(), name=""):
    """`events` has (time in quarters, message). A note may have a velocity as its fourth item."""
    timed = [(0, mido.MetaMessage("track_name", name=name))]
    timed += [(0, mido.Message("program_change", channel=channel, program=program)), *events]
    for start, duration, pitch, *velocity in notes:
        timed.append((start, mido.Message("note_on", channel=channel, note=pitch, velocity=(*velocity, 95)[0])))
        timed.append((start + duration, mido.Message("note_on", channel=channel, note=pitch, velocity=0)))
    track = mido.MidiTrack()
    previous_tick = 0
    for time, message in sorted(timed, key=lambda event: event[0]):
        track.append(message.copy(time=round(480 * time) - previous_tick))
        previous_tick = round(480 * time)
    return track


def build_file(*tracks, **options):
    file = io.BytesIO()
    mido.MidiFile(tracks=list(tracks), **options).save(file=file)
    return file.getvalue()


def read_notes(notes, **options):
    return registry.loads(build_file(build_track(notes, **options)))


def format_voice(beats):
    """Return a word for each beat: its value, dots, "t" in a tuplet, then "r" for a rest or "~" for a tie."""
    return " ".join(
        f"{beat.duration.value}{'.' * beat.duration.dots}{'t' * (beat.duration.tuplet != (1, 1))}"
        + ("r" if not beat.notes else "~" * beat.notes[0].tie)
        for beat in beats
    )


def format_rhythm(score):
    return " | ".join(" / ".join(map(format_voice, bar.voices)) for bar in score.tracks[0].bars)


def list_notes(score):
    return [note for bar in score.tracks[0].bars for _, beat in bar.timed_beats() for note in beat.notes]


def build_line(onsets, end):
    return [
        (start, stop - start, 60 + index % 5)
        for index, (start, stop) in enumerate(zip(onsets, [*onsets[1:], end], strict=True))
    ]


RIFF = build_file(build_track(build_line([0, 1, 1.5, 2, 3], 4)))


@pytest.mark.parametrize(
    ("onsets", "end", "expected"),
    [
        ([0, 1.5, 2, 2.75], 4, "4. 8 8. 16 4~"),
        ([0, 0.5, 1.5, 3], 6, "8 4 8 4~ 4 | 2~ 2r"),
        ([0, 1 / 3, 2 / 3, 1, 2, 8 / 3, 10 / 3], 4, "8t 8t 8t 4 4t 4t 4t"),
        ([0, 0.2, 0.4, 0.6, 0.8, 1, 1.125, 1.25], 2, "16t 16t 16t 16t 16t 32 32 8. 2r"),
        ([1], 4, "4r 2."),
    ],
)
def test_sequenced_rhythm_is_notated_exactly(onsets, end, expected):
    assert format_rhythm(read_notes(build_line(onsets, end))) == expected


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("offsets", "swing"), [((0, 0.5), None), ((0, 2 / 3), "eighth")])
def test_live_eighths_are_notated_as_eighths(offsets, swing, seed):
    rng = random.Random(seed)
    onsets = [max(beat + offset + rng.gauss(0.04, 0.03), 0) for beat in range(32) for offset in offsets]
    imported = registry.read_data(build_file(build_track(build_line(onsets, 32))))
    assert format_rhythm(imported.score) == " | ".join(["8 8 8 8 8 8 8 8"] * 8)
    assert {bar.swing for bar in imported.score.bars} == {swing}
    assert "quantized" in imported.remarks[0]


def test_sixteenth_swing_is_detected():
    score = read_notes(build_line([index / 2 + offset for index in range(8) for offset in (0, 1 / 3)], 4))
    assert (score.bars[0].swing, format_rhythm(score)) == ("sixteenth", " ".join(["16"] * 16))


def test_held_bass_gets_second_voice():
    assert format_rhythm(read_notes([(0, 4, 40), *build_line([0, 1, 2, 3], 4)])) == "4 4 4 4 / 1"


def test_arpeggio_is_marked_let_ring():
    score = read_notes([(index, 4 - index, pitch) for index, pitch in enumerate((40, 47, 52, 56))])
    assert format_rhythm(score) == "4 4 4 4"
    assert [note.let_ring for note in list_notes(score)] == [True, True, True, False]


@pytest.mark.parametrize(("pitches", "direction"), [((40, 47, 52, 56), "down"), ((56, 52, 47, 40), "up")])
def test_strum_is_one_beat(pitches, direction):
    score = read_notes([(0.04 * index, 4 - 0.04 * index, pitch) for index, pitch in enumerate(pitches)])
    ((beat,),) = score.tracks[0].bars[0].voices
    assert (len(beat.notes), beat.strum.direction) == (4, direction)


def test_note_off_after_next_note_on_ends_previous_note():
    assert format_rhythm(read_notes([(0, 2.01, 60), (2, 2, 60)])) == "2 2"


def test_conductor_events_and_names_are_read():
    events = [
        (0, mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(91))),
        (0, mido.MetaMessage("time_signature", numerator=6, denominator=8)),
        (0, mido.MetaMessage("key_signature", key="Gm")),
        (3, mido.MetaMessage("marker", text="Chorus\x1b")),
        (4.5, mido.MetaMessage("set_tempo", tempo=400_000)),
    ]
    tracks = build_track(events=events, name="Étude"), build_track(build_line([0, 1, 3], 6), name="Lead")
    for charset in ("utf-8", "cp1252"):
        score = registry.loads(build_file(*tracks, charset=charset))
        assert (score.credits.title, score.tracks[0].name, score.tempo.bpm) == ("Étude", "Lead", 91)
    bar = score.bars[1]
    assert (bar.metre, bar.key, bar.minor, bar.marker.text) == (Metre(6, 8), -2, True, "Chorus")
    assert [(change.bpm, change.tick) for change in bar.tempos] == [(150, 3 * QUARTER // 2)]
    assert format_rhythm(score) == "4 8 4.~ | 2."


def test_type_0_is_split_by_channel():
    tracks = [build_track([(0, 1, 40)], channel, program) for channel, program in ((0, 30), (1, 33), (9, 0))]
    imported = registry.read_data(build_file(mido.merge_tracks(tracks), type=0))
    assert [track.name for track in imported.score.tracks] == ["Guitar", "Bass", "Drums"]
    assert imported.unfretted_track_indices == (0, 1)


def test_channel_per_string_is_one_track():
    tracks = [build_track([(0, 4, pitch)], channel) for channel, pitch in enumerate((64, 59, 55, 50, 45, 40))]
    for data in (build_file(*tracks), build_file(mido.merge_tracks(tracks), type=0)):
        assert [note.fret for note in list_notes(registry.loads(data))] == [64, 59, 55, 50, 45, 40]


def test_drum_tracks_of_one_kit_are_merged():
    kick, snare = [(0, 0.1, 36), (2, 0.1, 36)], [(1, 0.1, 38), (2.5, 0.1, 38, 40), (3, 0.1, 38)]
    score = registry.loads(build_file(build_track(kick, 9), build_track(snare, 9)))
    assert format_rhythm(score) == "4 4 8 8 4"
    assert [note.ghost for note in list_notes(score)] == [False, False, False, True, False]


def test_velocities_become_one_dynamic_per_passage():
    velocities = (44, 50, 47, 53, 110, 115, 106, 112)
    score = read_notes([(index, 1, 60, velocity) for index, velocity in enumerate(velocities)])
    assert [note.velocity for note in list_notes(score)] == [47] * 4 + [111] * 4


def test_pitch_wheel_in_default_range_is_bend():
    events = [(step / 8, mido.Message("pitchwheel", pitch=min(2048 * step, 8191))) for step in range(5)]
    (note,) = list_notes(read_notes([(0, 4, 67)], events=events))
    assert (note.fret, note.bend) == (67, build_bend_curve("bend", 200))


def test_exported_effects_are_read_back():
    bend, release, dive = (build_bend_curve(shape, 200) for shape in ("bend", "release", "dive"))
    beats = (
        Beat(Duration(), (Note(2, 8), Note(3, 7, bend=bend))),  # the export needs a bend channel
        Beat(Duration(), (Note(3, 7, bend=release),)),
        Beat(Duration(), (Note(3, 7, vibrato="slight"),)),
        Beat(Duration(), (Note(3, 0),), whammy=dive),
        Beat(Duration(), (Note(3, 5, slides=("legato",)),)),
        Beat(Duration(), (Note(3, 7),)),
        Beat(Duration(), (Note(3, 9, slides=("shift",)),)),
        Beat(Duration(), (Note(3, 4, slides=("out_down",)),)),
    )
    track = Track("Lead", (64, 59, 55, 50, 45, 40), (TrackBar((beats[:4],)), TrackBar((beats[4:],))))
    (imported,) = registry.loads(registry.dumps(Score((Bar(), Bar()), (track,)), "midi").data).tracks

    def list_effects(track):
        return [
            (track.pitch(note.string, note.fret), note.bend, note.vibrato, note.slides, beat.whammy)
            for bar in track.bars
            for _, beat in bar.timed_beats()
            for note in beat.notes
        ]

    assert list_effects(imported) == list_effects(track)


def test_large_chord_saves_as_gp5_and_counts_lost_notes():
    imported = registry.read_data(build_file(build_track([(0, 4, 40 + index) for index in range(16)], program=0)))
    assert "left out: 2" in imported.remarks[0]
    assert registry.loads(registry.dumps(imported.score, "gp5").data).note_count == 14


def insert_event(data, event):
    """Insert `event` at the start of the only track of `data`."""
    return data[:18] + (len(data) - 22 + len(event)).to_bytes(4) + event + data[22:]


@pytest.mark.parametrize(
    "data",
    [
        RIFF + b"\0\0\x1a",
        b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + RIFF,
        RIFF[:14] + b"XFIH\0\0\0\2ab" + RIFF[14:],
        insert_event(RIFF, b"\0\xff\x59\2\1\xff"),
        insert_event(RIFF, b"\0\xff\x54\5\xff\xff\0\0\0"),
        insert_event(RIFF, b"\0\xc5\xff"),
        RIFF[:12] + bytes([256 - 24, 40]) + RIFF[14:],
    ],
    ids=["padding", "RIFF", "unknown chunk", "invalid key", "invalid SMPTE offset", "data byte", "SMPTE division"],
)
def test_irregular_file_equals_clean_file(data):
    assert registry.loads(data) == registry.loads(RIFF)


INVALID_FILES = {
    "without notes": build_file(build_track()),
    "truncated": RIFF[:-9],
    "type 2": build_file(build_track(), build_track(), type=2),
    "0 ticks": RIFF[:12] + bytes(2) + RIFF[14:],
    "corrupt": insert_event(RIFF, b"\0\x40\x40"),
    "10,000 bars": build_file(build_track([(500_000, 1, 60)])),
    "250,000 quarter notes": build_file(*(build_track([(30_000, 1, 60)], channel) for channel in range(9))),
    "pitch bend points": build_file(
        build_track(
            [(4 * bar, 4, pitch) for bar in range(21) for pitch in range(128)],
            events=[(index / 100, mido.Message("pitchwheel", pitch=index % 99)) for index in range(8400)],
        )
    ),
    "2 MB of MIDI": RIFF + bytes(2**21),
}


@pytest.mark.parametrize("message_fragment", INVALID_FILES)
def test_invalid_file_gets_one_line_and_no_output(run_cli, message_fragment):
    Path("song.mid").write_bytes(INVALID_FILES[message_fragment])
    run_cli("convert", "song.mid", "out.gp").assert_error(1, "song.mid", message_fragment)
    assert not Path("out.gp").exists()


def test_every_prefix_is_reported_as_truncated():
    for size in range(4, len(RIFF)):
        with pytest.raises(TabError, match="truncated"):
            registry.loads(RIFF[:size])


@pytest.mark.parametrize("seed", range(40))
def test_random_notes_fill_their_bars(seed):
    rng = random.Random(seed)
    step = rng.choice((1 / 480, 1 / 24, 1 / 5, 1 / 3, 1 / 4))
    notes = [(step * rng.randrange(round(16 / step)), rng.expovariate(1), rng.randrange(40, 80)) for _ in range(40)]
    metres = [{"numerator": rng.randint(1, 12), "denominator": rng.choice((2, 4, 8, 16))} for _ in range(2)]
    events = [
        (index * rng.uniform(0, 12), mido.MetaMessage("time_signature", **metre)) for index, metre in enumerate(metres)
    ]
    score = read_notes(notes, events=events, channel=rng.choice((0, 0, 9)))
    validate_score(score)
    for bar, track_bar in zip(score.bars, score.tracks[0].bars, strict=True):
        assert {sum(beat.ticks for beat in voice) for voice in track_bar.voices} == {bar.metre.ticks}
    assert {note.fret for note in list_notes(score)} == {pitch for _, _, pitch in notes}


def test_mutated_file_is_valid_or_raises_tab_error():
    read_count = 0
    for seed in range(300):
        try:
            score = registry.loads(mutate_bytes(RIFF, seed))
        except TabError:
            continue
        validate_score(score)
        read_count += 1
    assert 0 < read_count < 300
