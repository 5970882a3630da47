"""`gtr-ctrl show` and `gtr_ctrl.show`."""

import pytest

import gtr_ctrl
from gtr_ctrl.formats import registry
from gtr_ctrl.score import Bar, Credits, Marker, Mixer, Note, replace
from gtr_ctrl.score.bend_curves import build_bend_curve
from tests.support.builders import (
    make_band_song,
    make_bar,
    make_beat,
    make_drum_track,
    make_song,
    make_track,
)


def test_show_uses_conventional_text_tab_notation():
    lick = make_bar(
        make_beat(8, Note(3, 5, hammer=True)),
        make_beat(8, Note(3, 7, hammer=True)),
        make_beat(8, Note(3, 5, slides=("shift",))),
        make_beat(8, Note(3, 9, vibrato="slight")),
        make_beat(4, Note(2, 10, bend=build_bend_curve("bend", 200))),
        make_beat(8, Note(6, 0, palm_mute=True)),
        make_beat(8, Note(6, 0, dead=True, palm_mute=True)),
    )
    kit = make_drum_track(make_bar(make_beat(2, (1, 42), (2, 36)), make_beat(2, (1, 46), (2, 38))))
    score = make_song(
        make_track(lick), kit, bars=[Bar(marker=Marker("Riff"), repeat_plays=2)], credits=Credits("Lick\x1b[2J")
    )
    assert gtr_ctrl.show(score).splitlines() == [
        "Lick [2J",
        "1 bar in 4/4, 120 bpm",
        "  1. Guitar (distorted, E A D G B E)",
        "  2. Drums (drums)",
        "",
        "   1 [Riff] 4/4 x2",
        "Guitar",
        "e |--------------------:|",
        "B |----------10b12-----:|",
        "G |-5h7p5/9~-----------:|",
        "D |--------------------:|",
        "A |--------------------:|",
        "E |----------------0-x-:|",
        "                   PM-",
        "Drums",
        "HH|-x--------o---------:|",
        "SD|----------o---------:|",
        "BD|-o------------------:|",
    ]


@pytest.mark.parametrize("width", [30, 47, 80])
def test_show_wraps_lines_without_losing_notes(width):
    dense = make_bar(*(make_beat(32, (1, 10 + index % 10)) for index in range(32)))
    lines = gtr_ctrl.show(make_song(make_track(dense, dense)), width=width).splitlines()[2:]
    assert max(map(len, lines)) <= width
    top = "".join(line[2:] for line in lines if line.startswith("e|"))
    assert top.replace("|", "-").replace("-", " ").split() == [str(10 + index % 10) for index in range(32)] * 2


def test_show_keeps_string_names_and_technique_marks_readable():
    ringing = make_bar(*(make_beat(8, Note(1, 0, let_ring=index % 4 == 0)) for index in range(8)))
    text = gtr_ctrl.show(make_song(make_track(ringing, tuning=(61, 56, 52, 47, 42, 35))))
    assert "B F# B E G# C#" in text
    assert "let ring let ring" in text


@pytest.mark.parametrize(
    ("tuning", "expected_details"),
    [((0,) * 7, "leads"), ((0,) * 4, "leads"), ((28,) * 8, "leads, numbers count from E1")],
)
def test_keyboard_has_no_tuning_and_is_read_back_with_its_pitches(tuning, expected_details):
    chord = make_bar(make_beat(1, (1, 67), (2, 64), (len(tuning), 48)))
    text = gtr_ctrl.show(make_song(replace(make_track(chord, tuning=tuning), name="Piano", mixer=Mixer(0))))
    assert f"  1. Piano ({expected_details})" in text.splitlines()
    (track,) = registry.loads(text).tracks
    pitches = [track.pitch(note.string, note.fret) for beat in track.bars[0].voices[0] for note in beat.notes]
    assert pitches == [tuning[0] + fret for fret in (67, 64, 48)]


def test_show_selects_a_track_and_bars(run_cli):
    gtr_ctrl.save(make_band_song(1), "a.gp5")
    output = run_cli("show", "a.gp5", "--track", 2, "--bars", "23 - 99").stdout
    staff = [line for line in output.splitlines() if "|" in line]
    assert [(line[0], line.count("|")) for line in staff] == [(name, 3) for name in "GDAE"]


@pytest.mark.parametrize(
    ("arguments", "exit_code", "fragments"),
    [(["--track", "4"], 2, ["track 4", "3 Drums"]), (["--bars", "5-9"], 1, ["1-2"]), (["--bars", "2-1"], 2, ["1-2"])],
)
def test_show_rejects_a_missing_track_or_bar(run_cli, arguments, exit_code, fragments):
    gtr_ctrl.save(make_band_song(1, 2), "a.gp5")
    run_cli("show", "a.gp5", *arguments).assert_error(exit_code, *fragments)
