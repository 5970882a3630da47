"""Inputs that commonly break converters. alphaTab and mido are the oracles for the output."""

from pathlib import Path

import pytest
from lxml import etree

import gtr_ctrl
from gtr_ctrl.errors import TabError
from gtr_ctrl.score import (
    Bar,
    ChordDiagram,
    Credits,
    Duration,
    Grace,
    Lyrics,
    Marker,
    Metre,
    MixChange,
    Note,
    TrackBar,
)
from gtr_ctrl.score.tunings import TUNINGS
from tests.oracles import midi
from tests.support.builders import (
    list_onsets,
    make_band_song,
    make_bar,
    make_beat,
    make_drum_track,
    make_quarter_notes,
    make_song,
    make_track,
)

for_each_guitar_pro_suffix = pytest.mark.parametrize("suffix", [".gp5", ".gp"])
SUFFIXES = (".gp5", ".gp", ".musicxml", ".mid", ".tab", ".txt")


@pytest.fixture
def save_as(tmp_path):
    """A function that saves a Score with a suffix, and returns the path."""

    def save(score, suffix):
        gtr_ctrl.save(score, tmp_path / f"song{suffix}")
        return tmp_path / f"song{suffix}"

    return save


@pytest.mark.parametrize(("title", "charset"), [("Жизнь", "cp1251"), ("Żółć ść", "cp1250"), ("夜空中的星", "gbk")])
def test_convert_preserves_text_in_explicit_charset(run_cli, title, charset):
    score = make_song(make_track(make_quarter_notes(0, 1, 2, 3), name=title), credits=Credits(title))
    gtr_ctrl.save(score, "a.gp5", charset)
    assert title.encode(charset) in Path("a.gp5").read_bytes()
    assert run_cli("convert", "a.gp5", "b.gp5").exit_code == 0
    assert Path("b.gp5").read_bytes() == Path("a.gp5").read_bytes()
    assert run_cli("convert", "a.gp5", "c.gp", "--encoding", charset).exit_code == 0
    assert gtr_ctrl.load("c.gp").credits.title == title
    assert "specify an encoding" in run_cli("convert", "c.gp", "d.gp5").stderr


def test_convert_rejects_unknown_charset(run_cli):
    gtr_ctrl.save(make_band_song(1, length=1), "a.gp5")
    run_cli("convert", "a.gp5", "b.gp", "--encoding", "klingon").assert_error(2, "klingon", "cp1251")


def test_load_accepts_unknown_enum_values(save_as, caplog):
    chord = ChordDiagram("X", 1, (0,) * 6, recipe=(0, 0, 3, 0, 2, 0, 0, 0, 0, 0))
    path = save_as(
        make_song(
            make_track(make_bar(make_beat(1, (1, 5), chord=chord))), bars=[Bar(key=-3, marker=Marker("M", (1, 2, 3)))]
        ),
        ".gp5",
    )
    data = path.read_bytes()
    key = bytes([1, 2, 3, 0, 253, 0])  # the marker's colour, then the key signature
    recipe = bytes([3, 0, 0, 0, 0, 2, 0, 0, 0])
    assert data.count(key) == data.count(recipe) == 1
    path.write_bytes(
        data.replace(key, bytes([1, 2, 3, 0, 77, 9])).replace(recipe, bytes([99, 0, 0, 0, 0, 55, 0, 0, 0]))
    )
    assert list_onsets(gtr_ctrl.load(path)) == [(0, 0, 0, 69)]
    assert not caplog.text


@for_each_guitar_pro_suffix
def test_save_preserves_tunings_and_capos(alphatab, save_as, suffix):
    tunings_and_capos = [(TUNINGS["dadgad"], 0), (TUNINGS["open-g"], 2), (TUNINGS["drop-a"], 0)]
    tracks = [
        make_track(make_bar(make_beat(1, (1, 3), (len(tuning), 0))), tuning=tuning, capo=capo)
        for tuning, capo in tunings_and_capos
    ]
    actual = alphatab.read(save_as(make_song(*tracks), suffix))
    assert [(tuple(staff["tuning"]), staff["capo"]) for staff in actual.staves] == tunings_and_capos
    assert sorted((note.staff, note.fret, note.pitch) for note in actual.notes) == [
        (0, 0, 38),
        (0, 3, 65),
        (1, 0, 40),
        (1, 3, 67),
        (2, 0, 33),
        (2, 3, 67),
    ]


def test_gp5_rejects_eight_strings(run_cli, alphatab):
    gtr_ctrl.save(
        make_song(make_track(make_quarter_notes(0, 0, 1, 0, string=8), tuning=TUNINGS["eight-string"])), "a.gp"
    )
    run_cli("convert", "a.gp", "a.gp5").assert_error(1, "8 strings", "write .gp")
    assert not Path("a.gp5").exists()
    assert [note.pitch for note in alphatab.read(Path("a.gp").absolute()).notes] == [30, 30, 31, 30]


@for_each_guitar_pro_suffix
def test_save_preserves_time_signatures_and_endings(alphatab, save_as, suffix):
    metres = [(6, 8), (5, 4), (7, 8), (2, 2)]
    # PyGuitarPro uses the wrong byte order for a bar with both an ending and a change of metre.
    bars = [Bar(Metre(*metre), endings=(2,)) for metre in metres]
    actual = alphatab.read(save_as(make_song(make_track(*[make_quarter_notes(1)] * 4), bars=bars), suffix))
    assert [(tuple(bar["metre"]), bar["repeat"][2]) for bar in actual.bars] == [(metre, 2) for metre in metres]


def test_pickup_bar_has_length_of_its_notes(alphatab, save_as):
    score = make_song(
        make_track(make_quarter_notes(1), make_quarter_notes(2, 2, 2, 2)),
        make_track(make_bar(make_beat(1)), make_bar()),
        bars=[Bar(pickup=True), Bar()],
    )
    assert alphatab.read(save_as(score, ".gp")).bars[0] == {"metre": [4, 4], "repeat": [False, 0, 0], "pickup": True}
    assert midi.read_midi_onsets(save_as(score, ".mid"))[:2] == [(0, 0, 41), (0, 960, 42)]
    assert etree.parse(save_as(score, ".musicxml")).find("part/measure").get("implicit") == "yes"


@pytest.mark.parametrize("suffix", [".gp5", ".gp", ".txt"])
def test_tuplets_and_double_dots_keep_their_onsets(round_trip, suffix):
    values = [
        *[Duration(8, 0, (3, 2))] * 3,
        *[Duration(16, 0, (5, 4))] * 5,
        *[Duration(16, 0, (7, 4))] * 7,
        Duration(8, 2),
        Duration(32),
    ]
    score = make_song(make_track(make_bar(*(make_beat(value, (1, fret)) for fret, value in enumerate(values)))))
    actual = round_trip(score, suffix)
    assert list_onsets(actual) == list_onsets(score)
    tie_count = sum(note.tie for beat in actual.tracks[0].bars[0].voices[0] for note in beat.notes)
    assert tie_count == (0 if suffix == ".gp" else 1)  # only .gp has double dots


def test_tie_has_no_onset_unless_it_lacks_an_origin(alphatab, save_as):
    tie = Note(3, 7, tie=True)
    orphan = Note(1, 5, tie=True)
    score = make_song(make_track(make_bar(make_beat(1, (3, 7))), make_bar(make_beat(2, tie), make_beat(2, orphan))))
    events = midi.read_midi_events(save_as(score, ".mid"))[1]
    assert [(tick, message.type, message.note) for tick, message in events if message.type.startswith("note")] == [
        (0, "note_on", 62),
        (5760, "note_off", 62),
        (5760, "note_on", 69),
        (7680, "note_off", 69),
    ]
    for suffix in (".gp", ".gp5"):
        assert list(alphatab.read(save_as(score, suffix)).list_onsets()) == [(0, 0, 0, 62), (0, 1, 1920, 69)]
    assert [tie.get("type") for tie in etree.parse(save_as(score, ".musicxml")).iter("tie")] == ["start", "stop"]


@for_each_guitar_pro_suffix
def test_grace_notes_take_no_bar_time(alphatab, save_as, suffix):
    grace_effect_bar = make_bar(make_beat(2, (1, 0)), make_beat(2, Note(1, 5, grace=Grace(3))))
    grace_beat_bar = make_bar(make_beat(2, (1, 0)), make_beat(8, (2, 8), grace="before"), make_beat(2, (1, 5)))
    actual = alphatab.read(save_as(make_song(make_track(grace_effect_bar, grace_beat_bar)), suffix))
    assert [(note.onset, note.length, note.pitch) for note in actual.notes] == [
        (0, 1920, 64),
        (1920, 0, 67),
        (1920, 1920, 69),
    ] * 2


def test_repeats_stay_as_written_and_are_unrolled_in_midi(round_trip, save_as):
    bars = [
        Bar(repeat_open=True),
        Bar(endings=(1,), repeat_plays=2),
        Bar(endings=(2,), directions=("Segno",)),
        Bar(directions=("Da Coda",)),
        Bar(directions=("Da Segno al Coda",)),
        Bar(directions=("Coda",)),
    ]
    score = make_song(make_track(*(make_bar(make_beat(1, (6, fret))) for fret in range(6))), bars=bars)
    for suffix in (".gp5", ".gp", ".txt"):
        assert round_trip(score, suffix).bars == score.bars
    assert [key - 40 for _, _, key in midi.read_midi_onsets(save_as(score, ".mid"))] == [0, 1, 0, 2, 3, 4, 2, 3, 5]


VOICES = tuple((make_beat(1, (string, 3)),) for string in range(1, 5))
FOUR_VOICE_SCORE = make_song(make_track(TrackBar(VOICES)))


def test_gp_keeps_four_voices(round_trip):
    assert list_onsets(round_trip(FOUR_VOICE_SCORE, ".gp")) == list_onsets(FOUR_VOICE_SCORE)


def test_gp5_drops_silent_voices_to_fit_two(round_trip):
    score = make_song(make_track(TrackBar((VOICES[0], (), (make_beat(1),), VOICES[3]))))
    assert list_onsets(round_trip(score, ".gp5")) == list_onsets(score)


def test_gp5_rejects_four_voices(tmp_path):
    with pytest.raises(TabError, match=r"4 voices in bar 1.*write \.gp"):
        gtr_ctrl.save(FOUR_VOICE_SCORE, tmp_path / "a.gp5")


def test_dadagp_reports_note_lost_in_merging_voices(tmp_path):
    score = make_song(make_track(TrackBar((VOICES[0], (make_beat(1, (1, 5)),)))))
    assert any(loss.startswith("1 note lost") for loss in gtr_ctrl.save(score, tmp_path / "a.txt"))


def test_save_preserves_program_change(round_trip, save_as):
    bar_with_change = make_bar(make_beat(2, (1, 0)), make_beat(2, (1, 1), mix=MixChange(program=25)))
    score = make_song(make_track(make_quarter_notes(0, 0, 0, 0), bar_with_change))
    for suffix in (".gp5", ".gp"):
        assert round_trip(score, suffix).tracks[0].bars[1].voices[0][1].mix.program == 25
    assert list_onsets(round_trip(score, ".txt")) == list_onsets(score)
    programs = [
        (tick, message.program)
        for tick, message in midi.read_midi_events(save_as(score, ".mid"))[1]
        if message.type == "program_change"
    ]
    assert programs == [(0, 30), (5760, 25)]


def test_gp5_fills_empty_bar_with_rest(alphatab, save_as):
    actual = alphatab.read(
        save_as(make_song(make_track(make_bar(), make_quarter_notes(1, 1, 1, 1), make_bar())), ".gp5")
    )
    assert actual.staves[0]["lengths"] == [[3840]] * 3


def test_drums_are_on_channel_ten(alphatab, save_as, round_trip):
    drum_track = make_drum_track(make_bar(make_beat(2, (1, 49), (2, 36)), make_beat(2, Note(1, 46, stroke=92))))
    score = gtr_ctrl.Score((Bar(),), (drum_track,))  # its mixer is set to channel 1
    assert round_trip(score, ".gp5").tracks[0].mixer.channel == 9
    assert {
        message.channel for _, message in midi.read_midi_events(save_as(score, ".mid"))[1] if message.type == "note_on"
    } == {9}
    assert {key for _, _, key in alphatab.read(save_as(score, ".gp"), midi=True).midi} == {49, 36, 46}
    assert round_trip(score, ".gp").tracks[0].bars == drum_track.bars


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_convert_accepts_song_without_notes(run_cli, suffix):
    gtr_ctrl.save(make_song(make_track(make_bar(), make_bar()), make_drum_track(make_bar(), make_bar())), "a.gp")
    assert run_cli("convert", "a.gp", f"b{suffix}").exit_code == 0
    if suffix in (".gp5", ".gp", ".txt"):
        assert gtr_ctrl.load(f"b{suffix}").note_count == 0


def test_xml_formats_escape_titles_and_lyrics(alphatab, save_as, round_trip):
    text = "<b>&amp;]]></Title>\"'"
    score = make_song(
        make_track(make_quarter_notes(1, 2), name=text),
        credits=Credits(f"{text}\x07"),
        lyrics=Lyrics(1, ((1, f"{text} la"),)),
    )
    document = etree.parse(save_as(score, ".musicxml"))
    assert [document.findtext(path) for path in ("work/work-title", ".//part-name", ".//lyric/text")] == [text] * 3
    assert round_trip(score, ".gp").lyrics.lines[0] == (1, f"{text} la")
    assert alphatab.read(save_as(score, ".gp")).title == text


@for_each_guitar_pro_suffix
def test_load_detects_format_from_content(save_as, suffix):
    path = save_as(make_band_song(1), suffix)
    assert list_onsets(gtr_ctrl.load(path.rename(path.with_suffix(".gp3")))) == list_onsets(make_band_song(1))
