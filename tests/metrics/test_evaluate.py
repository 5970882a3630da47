"""The `evaluate` function and command."""

import csv
import json
from pathlib import Path

import pytest

import gtr_ctrl
from gtr_ctrl.corpus.deduplication import compute_fingerprint
from gtr_ctrl.corpus.membership import TrainingSetIndex
from gtr_ctrl.score import MixChange, replace
from tests.support.builders import make_band_song, make_bar, make_beat, make_quarter_notes, make_song, make_track


def test_evaluate_reports_undefined_metrics_as_null(run_cli):
    rest = make_bar(make_beat(1))
    gtr_ctrl.save(make_song(make_track(rest, rest)), "a.gp5")
    metrics = json.loads(run_cli("evaluate", "a.gp5", "--json", "--likelihood").stdout)
    defined = {name: value for name, value in metrics.items() if value is not None}
    assert defined == {"file": "a.gp5", "bars": 2, "notes": 0, "seen": False}


def test_evaluate_clips_the_bar_range_and_keeps_an_earlier_program_change():
    riff = make_quarter_notes(0, 0, 3, 5)
    score = make_song(make_track(make_bar(make_beat(1, (6, 0), mix=MixChange(program=25))), riff, riff))
    metrics = gtr_ctrl.evaluate(score, "clean", "2-48", likelihood=True)
    assert (metrics["bars"], metrics["notes"], metrics["pip"]) == (2, 8, 1)
    assert metrics["bits"] == pytest.approx(8 * metrics["bits_a_note"])


def test_evaluate_table_continues_after_an_invalid_file(run_cli):
    gtr_ctrl.save(make_band_song(1), "a.gp5")
    Path("bad.gp5").write_bytes(b"")
    result = run_cli("evaluate", "bad.gp5", "a.gp5", "--instruments", "distorted,bass")
    result.assert_error(1, "bad.gp5", "empty")
    heading, row = (line.split() for line in result.stdout.splitlines()[:2])
    assert dict(zip(heading, row, strict=True)).items() >= {"file": "a.gp5", "pip": "0.6667", "uip": "0.3333"}.items()


def test_evaluate_rejects_a_model_without_likelihood(run_cli):
    gtr_ctrl.save(make_band_song(1), "a.gp5")
    run_cli("evaluate", "a.gp5", "--model", "m").assert_error(2, "--likelihood")


@pytest.fixture
def file_names(run_cli):
    """Thirty tabs in the working directory of `run_cli`."""
    names = [f"{seed}.gp5" for seed in range(30)]
    for seed, name in enumerate(names):
        gtr_ctrl.save(make_band_song(seed), name)
    return names


def test_evaluate_batch_equals_single_file_results(run_cli, file_names):
    Path("bad.gp5").write_bytes(b"")
    result = run_cli("evaluate", *file_names[:9], "bad.gp5", *file_names[9:], "--likelihood", "--bars", "1-2", "--json")
    result.assert_error(1, "bad.gp5", "empty")
    expected = [{"file": name, **gtr_ctrl.evaluate(name, bars="1-2", likelihood=True)} for name in file_names]
    assert [json.loads(line) for line in result.stdout.splitlines()] == expected


def test_evaluate_batch_reports_an_unknown_instrument_once(run_cli, file_names):
    run_cli("evaluate", *file_names, "--instruments", "kazoo").assert_error(2, "kazoo")


def test_evaluate_marks_training_songs_as_seen_in_any_key(tabs, corpus, tmp_path):
    pytest.importorskip("torch")
    model = gtr_ctrl.Model(gtr_ctrl.train(corpus, tmp_path, size="tiny", steps=1).path)
    _, *rows = csv.reader((corpus / "split.csv").read_text(encoding="utf-8-sig").splitlines())
    for name, split in rows[::3]:
        score = gtr_ctrl.load(tabs / name)
        with_capo = replace(score, tracks=tuple(replace(track, capo=2) for track in score.tracks))
        for version in (score, with_capo):
            assert gtr_ctrl.evaluate(version, bars=1, likelihood=True, model=model)["seen"] == (split == "training")
    assert not gtr_ctrl.evaluate(make_band_song(99), likelihood=True, model=model)["seen"]


def test_training_set_index_excludes_a_long_song_that_contains_a_short_one():
    short_song, *others = (make_band_song(seed) for seed in range(9))
    index = TrainingSetIndex.from_fingerprints([compute_fingerprint(short_song)])
    assert index.contains(replace(short_song, tracks=short_song.tracks + others[0].tracks))
    assert not index.contains(replace(short_song, tracks=sum((other.tracks for other in others), short_song.tracks)))
