"""End-to-end generation with the pretrained model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gtr_ctrl
from gtr_ctrl.arrangement.track_setup import arrange_score
from gtr_ctrl.models.serialization import PRETRAINED_MODEL_DIRECTORY
from gtr_ctrl.score import Note
from gtr_ctrl.score.instruments import get_track_instrument
from tests.oracles.rules import find_orphan_ties, find_rule_violations
from tests.support.builders import list_onsets, make_bar, make_beat, make_song, make_track

BAND = "distorted,distorted,bass,drums"


def test_generate_command_writes_an_arranged_song(run_cli):
    result = run_cli("generate", "--genre", "metal", "--instruments", BAND, "--bars", 16, "--seed", 5, "-o", "song.gp5")
    assert (result.exit_code, result.stderr) == (0, "")
    assert "song.gp5: seed 5" in result.stdout
    score = gtr_ctrl.load("song.gp5")
    assert len(score.bars) == 16
    assert [track.name for track in score.tracks] == ["Distorted Guitar 1", "Distorted Guitar 2", "Bass", "Drums"]
    left, right, bass, drums = (track.mixer for track in score.tracks)
    assert left.balance < bass.balance == 64 < right.balance
    assert drums.channel == 9
    assert list_onsets(score) == list_onsets(gtr_ctrl.generate("metal", BAND, 16, seed=5)[0].score)


@pytest.mark.parametrize(
    ("genre", "instruments", "bars", "temperature"),
    [
        ("metal", BAND, 8, 1.0),
        ("classical", "clean", 16, 1.0),
        ("folk", "drums,pads,clean,leads,bass", 1, 1.0),
        ("jazz", "clean,bass,drums", 3, 2.0),
        ("punk", "bass,clean", 2, 5.0),
        ("rock", "distorted,drums", 8, 0.05),
        ("classical", "leads,leads", 80, 1.2),  # longer than the context
    ],
)
def test_every_take_is_playable(alphatab, tmp_path, genre, instruments, bars, temperature):
    takes = gtr_ctrl.generate(
        genre, instruments, bars, seed=1, takes=4, temperature=temperature, output=tmp_path / "t.gp5"
    )
    for take in takes:
        song = alphatab.read(take.path)
        assert list(find_rule_violations(song)) == list(find_orphan_ties(take.score)) == []
        assert len(song.bars) == bars
        assert [get_track_instrument(track) for track in take.score.tracks] == instruments.split(",")
        assert {note.staff for note in song.notes if not note.tie} == set(range(len(take.score.tracks)))


def test_generate_command_needs_no_options(run_cli):
    result = run_cli("generate")
    (path,) = Path().iterdir()
    assert f"seed {path.stem.removeprefix('song-')}," in result.stdout
    assert all(any(bar.note_count for bar in track.bars) for track in gtr_ctrl.load(path).tracks)


def test_sampled_instruments_depend_on_the_genre():
    def count_distorted_takes(genre):
        takes = gtr_ctrl.generate(genre, bars=1, seed=1, takes=24)
        return sum(any(get_track_instrument(track) == "distorted" for track in take.score.tracks) for take in takes)

    assert count_distorted_takes("metal") > 16 > 8 > count_distorted_takes("classical")


def test_arrangement_names_tracks_and_clears_all_ghost_tracks():
    ghost_track = make_track(make_bar(*[make_beat(4, Note(1, 5, ghost=True))] * 4), program=65)
    guitar = make_track(make_bar(make_beat(2, Note(6, 0, ghost=True)), make_beat(2, (6, 0))))
    band_score, solo_score = arrange_score(make_song(guitar, ghost_track)), arrange_score(make_song(ghost_track))
    assert [track.name for track in (*band_score.tracks, *solo_score.tracks)] == [
        "Distorted Guitar",
        "Melody",
        "Saxophone",
    ]
    assert [track.bars[0].voices[0][0].notes[0].ghost for track in band_score.tracks] == [True, False]


def test_onnx_runtime_writes_no_telemetry(tmp_path):
    """Its telemetry would store events in the home directory, to send them later."""
    home = {name: str(tmp_path) for name in ("HOME", "USERPROFILE", "LOCALAPPDATA")}
    base_environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "SYSTEMROOT") if name in os.environ}
    command = [sys.executable, "-m", "gtr_ctrl", "generate", "--bars", "1", "-o", "song.gp5"]
    subprocess.run(command, cwd=tmp_path, env=home | base_environment, check=True, capture_output=True)
    assert [path.name for path in tmp_path.iterdir()] == ["song.gp5"]


def test_take_seed_reproduces_the_take():
    takes = gtr_ctrl.generate("rock", BAND, 12, seed=3, takes=11)
    assert len({take.score.tracks for take in takes}) == 11
    for take in takes[::5]:
        assert gtr_ctrl.generate("rock", BAND, 12, seed=take.seed)[0].score == take.score


def test_guidance_resumes_after_bar_16(monkeypatch):
    first, _ = gtr_ctrl.generate("folk", "clean", 24, seed=3, takes=2)
    assert gtr_ctrl.generate("folk", "clean", 24, seed=first.seed)[0].score == first.score
    monkeypatch.setattr("gtr_ctrl.generation.guidance._UNGUIDED_BAR_INDICES", range(4, 24))
    guided, unguided = (
        first.score.tracks[0].bars,
        gtr_ctrl.generate("folk", "clean", 24, seed=first.seed)[0].score.tracks[0].bars,
    )
    assert guided[:15] == unguided[:15] and guided[16:] != unguided[16:]


def test_takes_are_numbered_and_nothing_is_overwritten(run_cli):
    Path("t-2.gp5").write_text("mine")
    run_cli("generate", "--bars", 1, "--takes", 3, "-o", "t.gp5").assert_error(1, "t-2.gp5", "--force")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("t-2.gp5", "mine")]
    assert run_cli("generate", "--bars", 1, "--takes", 3, "-o", "t.gp5", "--force").exit_code == 0
    assert sorted(path.name for path in Path().iterdir()) == ["t-1.gp5", "t-2.gp5", "t-3.gp5"]


def test_arguments_ignore_case_and_spaces(run_cli):
    run_cli(
        "generate", "--genre", " METAL ", "--instruments", "Piano ,", " BASS", "--bars", 2, "--seed", 1, "-o", "a.GP5"
    )
    run_cli("generate", "--genre", "metal", "--instruments", "piano,bass", "--bars", 2, "--seed", 1, "-o", "b.gp5")
    assert Path("a.GP5").read_bytes() == Path("b.gp5").read_bytes()
    assert gtr_ctrl.load("b.gp5").tracks[0].mixer.program == 0


def test_only_unconstrained_takes_add_instruments():
    def collect_instruments(unconstrained):
        takes = gtr_ctrl.generate("rock", "bass", 4, seed=1, takes=4, temperature=4, unconstrained=unconstrained)
        return {get_track_instrument(track) for take in takes for track in take.score.tracks}

    assert collect_instruments(False) == {"bass"} < collect_instruments(True)


def test_progress_is_reported_for_every_bar():
    progress_reports = []
    gtr_ctrl.generate(bars=3, takes=2, on_progress=lambda *counts: progress_reports.append(counts))
    assert sorted(progress_reports) == [(done, 6) for done in range(1, 7)]


def test_exception_in_progress_callback_cancels(tmp_path):
    with pytest.raises(ZeroDivisionError):
        gtr_ctrl.generate(bars=500, takes=20, output=tmp_path / "t.gp5", on_progress=lambda *_: 1 / 0)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "exit_code", "fragments"),
    [
        (["--genre", "polka"], 2, ["polka", "metal, rock"]),
        (["--instruments", "bass,drusm"], 2, ["drusm", "did you mean drums"]),
        (["--instruments", ","], 2, ["no instruments"]),
        (["--instruments", ",".join(["bass"] * 17)], 2, ["1 to 16"]),
        (["--bars", "0"], 2, ["bars", "1 to 2000"]),
        (["--bars", "many"], 2, ["--bars", "many"]),
        (["--takes", "0"], 2, ["takes"]),
        (["--seed", "-1"], 2, ["seed"]),
        (["--temperature", "nan"], 2, ["temperature"]),
        (["-o", "missing/song.gp5"], 1, ["missing", "does not exist"]),
        (["-o", "song.mp3"], 2, [".gp5"]),
        (["-o", ""], 2, [".gp5"]),
        (["--model", "nowhere"], 1, ["nowhere", "not a model directory"]),
    ],
)
def test_invalid_argument_is_an_error_and_writes_no_file(run_cli, arguments, exit_code, fragments):
    run_cli("generate", *arguments).assert_error(exit_code, *fragments)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("name", "corrupt", "fragment"),
    [
        ("weights.safetensors", lambda data: data[:1000], "damaged"),
        ("weights.safetensors", lambda data: data[:-9] + bytes(9), "checksum"),
        ("network.onnx", lambda data: data[:100], "damaged"),
        ("model.json", lambda data: b"{", "damaged"),
        ("model.json", lambda data: data.replace(b'"layers": ', b'"layers": 1'), "damaged"),
        ("model.json", lambda data: json.dumps(json.loads(data) | {"format_version": 99}).encode(), "version 99"),
    ],
)
def test_corrupt_model_error_names_the_directory(run_cli, name, corrupt, fragment):
    shutil.copytree(PRETRAINED_MODEL_DIRECTORY, "model")
    Path("model", name).write_bytes(corrupt((PRETRAINED_MODEL_DIRECTORY / name).read_bytes()))
    run_cli("generate", "--model", "model", "-o", "song.gp5").assert_error(1, "model", fragment)
    assert not Path("song.gp5").exists()


@pytest.mark.parametrize(
    ("arguments", "unexpected_modules"),
    [
        (["--help"], {"numpy", "msgspec"}),
        (["--version"], {"numpy", "msgspec"}),
        (["generate"], {"torch", "onnx", "lxml"}),
    ],
)
def test_commands_import_only_what_they_need(tmp_path, arguments, unexpected_modules):
    command = [sys.executable, "-X", "importtime", "-m", "gtr_ctrl", *arguments]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "gtr_ctrl.cli" in imported
    assert not unexpected_modules & imported
