"""Keystrokes as commands, and the validity of every export after arbitrary ones."""

import json
import random

import pytest

import gtr_ctrl
from gtr_ctrl import editor
from gtr_ctrl.editor.commands import apply_commands
from gtr_ctrl.formats.registry import FORMATS
from gtr_ctrl.score import Duration
from tests.support.builders import list_onsets, make_band_song

RIGHT = {"type": "move", "direction": "right"}
DOWN = {"type": "move", "direction": "down"}


def enter_fret(digit, previous=None):
    return {"type": "enter_fret", "digit": digit, "previous": previous}


def test_typing_fills_a_bar_and_appends_the_next():
    keys = [{"type": "change_duration", "value": "longer"}, enter_fret(1), enter_fret(2, 1), RIGHT]
    keys += [enter_fret(3), enter_fret(5, 3), RIGHT, DOWN, enter_fret(0)]
    result = apply_commands(editor.create_song(bars=1), None, keys)
    beats = [beat for bar in result.score.tracks[0].bars for beat in bar.voices[0]]
    assert [(beat.duration, beat.notes[0].string, beat.notes[0].fret) for beat in beats] == [
        (Duration(2), 1, 12),
        (Duration(2), 1, 5),
        (Duration(2), 2, 0),
    ]
    assert (result.label, result.state["status"]["filled_beats"]) == ("Enter fret", 2)


def test_moving_changes_nothing_and_skips_hidden_tracks():
    song = make_band_song(1, 2)
    result = apply_commands(song, {"beat": 6, "string": 6}, [DOWN | {"hidden_tracks": [2]}])
    assert result.score is song
    assert (result.state["cursor"]["track"], result.state["cursor"]["beat"]) == (3, 3)


def test_impossible_command_does_not_lose_the_next():
    result = apply_commands(editor.create_song(), None, [{"type": "toggle_tie"}, enter_fret(7)])
    assert result.state["errors"] == ["string 1 has no earlier note to tie to"]
    assert result.state["status"]["fret"] == 7


def test_drum_needs_both_digits():
    result = apply_commands(
        editor.create_song("drums"), None, [enter_fret(4), enter_fret(2, 4), {"type": "toggle_drum", "drum": 36}]
    )
    assert [drum["name"] for drum in result.state["status"]["kit"] if drum["is_played"]] == ["Hi-Hat Closed", "Kick"]


@pytest.mark.parametrize(
    ("cursor", "command"), [({"bar": "1"}, RIGHT), ({"row": 1}, RIGHT), ({}, {"type": "fly"}), ({}, enter_fret("1"))]
)
def test_malformed_json_is_refused(cursor, command):
    with pytest.raises(gtr_ctrl.RequestError, match="invalid"):
        apply_commands(editor.create_song(), cursor, [command])


def draw_command(rng, clipboard):
    first = rng.randint(1, 5)
    region = rng.choice([None, {"first": first, "last": first + rng.randint(0, 1), "tracks": [rng.randint(1, 3)]}])
    position = {name: rng.randint(0, 7) for name in ("track", "bar", "beat", "string")}
    simple_types = ["delete_note", "set_rest", "toggle_tie", "insert_beat", "delete_beat", "repeat_beat", "toggle_drum"]
    return rng.choice(
        [
            *[RIGHT, enter_fret(rng.randrange(10), rng.choice([None, 1, 4]))] * 5,
            *[{"type": rng.choice(simple_types)}] * 5,
            *[{"type": "change_duration", "value": rng.choice(["shorter", "longer", "dot", "triplet"])}] * 3,
            *[{"type": "toggle_technique", "technique": rng.choice(editor.TECHNIQUES)}] * 3,
            {"type": "move", "direction": rng.choice(["left", "up", "down", "bar_end", "next_bar", "next_track"])},
            {"type": "select", "position": position},
            {"type": rng.choice(["insert_bar", "switch_voice", "remove_track"])},
            {"type": rng.choice(["delete_bars", "clear_bars", "copy_bars"]), "region": region},
            {"type": "paste_bars", "clipboard": clipboard, "insert": rng.random() < 0.5},
            {"type": "set_bar_properties", "tempo": rng.randint(60, 200), "time": rng.choice(["3/4", "7/8", None])},
            {"type": "toggle_repeat", "sign": rng.choice(["open", "close"])},
            {"type": "add_track", "instrument": rng.choice(["piano", "bass", "drums"])},
        ]
    )


def apply_random_commands(song, seed, count):
    rng, cursor, clipboard = random.Random(seed), None, ""
    for _ in range(count):
        result = apply_commands(song, cursor, [draw_command(rng, clipboard)])
        state = json.loads(json.dumps(result.state))
        song, cursor, clipboard = result.score, state["cursor"], state["clipboard"] or clipboard
    return song


@pytest.mark.parametrize("seed", range(6))
def test_every_export_is_valid_after_random_commands(seed):
    song = apply_random_commands(make_band_song(seed, 4) if seed % 2 else editor.create_song(bars=2), seed, 150)
    files = {name: gtr_ctrl.dumps(song, name).data for name in FORMATS}
    assert all(files.values())
    for name in ("gp5", "gp"):
        loaded = gtr_ctrl.loads(files[name])
        assert (list_onsets(loaded), loaded.bar_tempos) == (list_onsets(song), song.bar_tempos)
