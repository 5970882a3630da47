import csv
from pathlib import Path

import pytest

import gtr_ctrl
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.experiments import config, model_samples
from gtr_ctrl.formats.dadagp.reader import tokens_to_score
from tests.support.builders import make_band_song

pytest.importorskip("scipy")

from benchmarks import results
from gtr_ctrl.experiments.sections import box_plots


def read_sample_rows(system):
    with open("report/samples.csv", encoding="utf-8-sig") as file:
        return [row for row in csv.DictReader(file) if row["system"] == system]


@pytest.fixture
def generated_requests(monkeypatch):
    """Replace decoding by a fixed song, and plotting by a fixed file. Return the list of the requests decoded."""
    requests = []

    class FixedSequence:
        def to_score(self):
            return make_band_song(0, 3)

    def generate_sequences(model, seeded_requests, on_bar):
        for request, _ in seeded_requests:
            requests.append(request)
            yield FixedSequence()

    monkeypatch.setattr(model_samples, "generate_sequences", generate_sequences)
    monkeypatch.setattr(box_plots, "render_box_plots", lambda *_: b"png")
    return requests


def test_report_has_every_section_and_real_songs_are_test_songs(run_cli, metal_corpus, monkeypatch):
    monkeypatch.setitem(config.GROUPS, config.INSTRUMENTS, ("dg-b-d",))
    monkeypatch.setitem(config.GROUPS, config.STYLES, ("metal",))
    result = run_cli("reproduce", metal_corpus, "-o", "report", "--count", 1, "--bars", 3, "--songs", 1)
    assert result.stdout.strip() == str(Path("report/report.html"))
    page = Path("report/report.html").read_text(encoding="utf-8")
    for fragment in ("78.2%", "min-p 0.008", "shipped, guided", "Untrained", "does not beat the linear classifier"):
        assert fragment in page
    assert Path("report/figure-3-model-1.png").read_bytes().startswith(b"\x89PNG")
    rows = read_sample_rows("shipped")
    assert {(row["group"], row["prompt"]) for row in rows} == {
        *(("dg-b-d", prompt) for prompt in ("full", "partial", "empty")),
        *(("metal", prompt) for prompt in ("full", "partial", "empty", "unconditional", "guided")),
    }
    assert {(row["bars"], row["status"]) for row in rows} == {("3", "complete")}
    real_rows = read_sample_rows("corpus")
    assert [row["group"] for row in real_rows] == ["dg-b-d", "metal"]
    assert {row["source"] for row in real_rows} <= {f"./{song.path}" for song in Corpus(metal_corpus).get_split("test")}

    page_path = Path("docs/results.md")
    Path("docs/figures").mkdir(parents=True)
    Path("docs/figures/stale.png").touch()
    page_path.write_text(f"Introduction\n{results.MARKER}\n![](figures/stale.png)\n")
    results.update_page(Path("report"), page_path)
    assert page_path.read_text(encoding="utf-8").startswith(f"Introduction\n{results.MARKER}\n## Models and samplers")
    assert sorted(path.name for path in Path("docs/figures").iterdir()) == [
        f"figure-{n}-model-1.png" for n in (1, 2, 3)
    ]


def test_rerun_generates_only_missing_samples(run_cli, metal_corpus, generated_requests):
    def count_new_samples(*options):
        generated_requests.clear()
        command = ("reproduce", metal_corpus, "-o", "report", "--experiments", "instruments", "--bars", 3)
        assert run_cli(*command, *options).exit_code == 0
        return len(generated_requests)

    condition_count = count_new_samples("--count", 1)
    assert condition_count > len(config.BANDS)
    page = Path("report/report.html").read_bytes()
    assert count_new_samples("--count", 1) == 0
    assert Path("report/report.html").read_bytes() == page
    assert count_new_samples("--count", 2) == condition_count
    assert count_new_samples("--count", 1, "--top-p", 0.5) == condition_count
    assert "top-p 0.5" in Path("report/report.md").read_text(encoding="utf-8")


def test_short_and_broken_external_samples_are_counted(run_cli, metal_corpus, generated_requests):
    command = ("reproduce", metal_corpus, "-o", "report", "--experiments", "instruments", "--count", 1, "--bars", 8)
    run_cli(*command)
    prompt_text = Path("report/prompts/dg-b-d/full/1.txt").read_text()
    assert prompt_text.split()[-1] == "wait:960"
    assert ":rest" not in prompt_text
    assert tokens_to_score(prompt_text.split()).note_count == 3

    directory = Path("external/DG-B-D/full")
    directory.mkdir(parents=True)
    gtr_ctrl.save(make_band_song(7), directory / "=long.gp5")
    gtr_ctrl.save(make_band_song(7, 2), directory / "short.gp5")
    (directory / "echo.txt").write_text(prompt_text)
    (directory / "empty.txt").touch()
    (directory / "truncated.gp5").write_bytes((directory / "short.gp5").read_bytes()[:200])
    Path("external/README.txt").write_text("Not a sample")
    command += ("--samples", "<i>|=external")
    assert run_cli(*command).exit_code == 0
    rows = {Path(row["source"]).stem: row for row in read_sample_rows("<i>|")}
    assert {name: (row["status"], row["pip"], row["uip"]) for name, row in rows.items()} == {
        "=long": ("complete", "1.0", "0.0"),
        "short": ("short", "0.25", "0.0"),
        **dict.fromkeys(("echo", "empty", "truncated"), ("broken", "0.0", "")),
    }
    assert float(rows["=long"]["pce"]) == gtr_ctrl.evaluate(make_band_song(7), bars="1-8")["pce"]
    assert "<i>" not in Path("report/report.html").read_text(encoding="utf-8")
    assert r"| \<i\>\| | 5 | 1 | 1 | 3 |" in Path("report/report.md").read_text(encoding="utf-8")

    gtr_ctrl.save(make_band_song(7), "external/stray.gp5")
    run_cli(*command).assert_error(2, "stray.gp5", "GROUP/PROMPT")


@pytest.mark.parametrize(("option", "value"), [("--experiments", "genre"), ("--songs", 0), ("--top-p", 2)])
def test_invalid_option_is_rejected(run_cli, metal_corpus, option, value):
    run_cli("reproduce", metal_corpus, "-o", "report", option, value).assert_error(2, str(value))
