"""The long-running commands, on inputs small enough to interrupt and rerun many times."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import gtr_ctrl
from gtr_ctrl.corpus.database import Corpus
from tests.support.builders import make_band_song

OUTPUT_PATH = Path("out")


class CliScenario(NamedTuple):
    """The commands run in the directory that `write_input_files` populated."""

    setup_command: str  # writes the earlier output that `command` updates
    command: str
    load_output: Callable[[], object]  # loads OUTPUT_PATH as a user would, and raises if it is corrupt


def write_input_files(song_count):
    """Compared with `tabs`, `before` has half of the songs, one more that was deleted, and one that differs."""
    for index in range(song_count):
        Path(f"tabs/Band {index}").mkdir(parents=True)
        gtr_ctrl.save(make_band_song(index, 12), f"tabs/Band {index}/song.gp5")
    for index in range(song_count // 2):
        shutil.copytree(f"tabs/Band {index}", f"before/Band {index}")
    for index in range(3):
        shutil.copytree(f"tabs/Band {index}", f"few/Band {index}")
    gtr_ctrl.save(make_band_song(-100, 10), "before/Band 0/song.gp5")
    gtr_ctrl.save(make_band_song(-101, 10), "before/Band 0/gone.gp5")
    Path("labels.csv").write_text("artist,genre\n" + "".join(f"Band {n},metal\n" for n in range(song_count)))
    gtr_ctrl.prepare("tabs", "corpus", "labels.csv")
    gtr_ctrl.train("corpus", "base", size="tiny", steps=40)


def _load_corpus():
    with Corpus(OUTPUT_PATH) as corpus:
        return [(song, corpus.load_score(song)) for song in corpus.songs]


def _evaluate_model():
    return gtr_ctrl.evaluate(make_band_song(0, 2), likelihood=True, model=OUTPUT_PATH)


def _evaluate_finetuned_model():
    """Omit the likelihood, because the weights depend on how many steps fit in the time limit."""
    return _evaluate_model()["notes"], gtr_ctrl.Model(OUTPUT_PATH).config.training["fine_tuning"]["songs"]


def _check_report():
    assert (OUTPUT_PATH / "report.html").read_text(encoding="utf-8").endswith("</html>")


_REPRODUCE = "reproduce corpus -o out --model base --bars 3 --count 1 --songs 1 --experiments"
SCENARIOS = {
    "convert": CliScenario(
        "convert before out --to gp",
        "convert tabs out --to gp --force",
        lambda: [gtr_ctrl.load(path) for path in sorted(OUTPUT_PATH.rglob("*.gp"))],
    ),
    "prepare": CliScenario("prepare before -o out", "prepare tabs -o out", _load_corpus),
    "train": CliScenario("train corpus -o out --size tiny --steps 2", "train corpus -o out --steps 8", _evaluate_model),
    "finetune": CliScenario(
        "finetune before -o out --model base --minutes 0.01",
        "finetune few -o out --model base --minutes 0.01 --force",
        _evaluate_finetuned_model,
    ),
    "reproduce": CliScenario(f"{_REPRODUCE} classifiers", f"{_REPRODUCE} classifiers,likelihood", _check_report),
}


def read_output():
    """Return a hash of each output file, or None for one that depends on the time or on the order of its rows."""
    unhashed_names = ("checkpoint.pt", "model.json", "weights.safetensors", "loss.png", "log.jsonl", "corpus.sqlite")
    files = sorted(path for path in OUTPUT_PATH.rglob("*") if path.is_file())
    return {
        path: None if path.name in unhashed_names else hashlib.sha256(path.read_bytes()).hexdigest() for path in files
    }
