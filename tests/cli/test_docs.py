"""The manual's examples run as they are written."""

import random
import re
import shlex
import shutil
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import gtr_ctrl
from gtr_ctrl.models.config import NetworkConfig
from gtr_ctrl.models.serialization import PRETRAINED_MODEL_DIRECTORY

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md"), *PRETRAINED_MODEL_DIRECTORY.glob("*.md")]
)
BUDGETS = {
    "train": "--steps 30",
    "train-gpbert": "--steps 2",
    "finetune": "--minutes 0.01",
    "reproduce": "--experiments likelihood --songs 1",
}


def find_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def find_commands(page):
    lines = [line for block in find_code_blocks(page, "sh") for line in re.split(r"\n| && ", block)]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("gtr-ctrl")]


def add_small_budget(words):
    """A long command gets a small budget."""
    if "paper-small" in words:  # no later command samples from these models
        return [*words, "--steps", "1"]
    if words[:3] == ["generate", "--model", "paper"]:
        # A barely trained Transformer-XL writes very long bars.
        return [*words, "--bars", "1"]
    return [*words, *BUDGETS.get(words[0], "").split()]


@pytest.mark.parametrize("page", [page for page in PAGES if find_commands(page)], ids=lambda page: page.name)
def test_the_commands(run_cli, page, tabs, monkeypatch):
    if any(words[0] in BUDGETS for words in find_commands(page)):
        pytest.importorskip("torch")
        from gtr_ctrl.training import presets

        monkeypatch.setitem(presets.PRESETS, "medium", presets.PRESETS["tiny"])
        for size in ("paper-small", "xl-small"):
            network = NetworkConfig(1, 64, 1, 128, memory_length=64, is_windowed=size == "xl-small")
            monkeypatch.setitem(presets.PRESETS, size, presets.Preset(network, 8 if size == "paper-small" else 2, 1e-2))
        monkeypatch.setitem(presets.GPBERT_PRESETS, "medium", presets.GPBERT_PRESETS["tiny"])
    shutil.copytree(tabs, "tabs")
    shutil.copytree(tabs / "Band 1", "my-tabs")
    shutil.copy(tabs / "labels.csv", ".")
    if page.name == "paper.md":
        gtr_ctrl.prepare("tabs", "corpus", "labels.csv")
    if page.name not in ("README.md", "researchers.md"):  # these start without a song of the reader's
        for name in ("song.gp5", "song.gpx"):
            shutil.copy(tabs / "Band 0/1.gp5", name)
    for words in find_commands(page):
        assert (result := run_cli(*add_small_budget(words))).exit_code == 0, (words, result.stderr)


def test_the_readme_activates_the_environment_before_it_runs_a_program():
    steps = re.split(r"\n| && ", find_code_blocks("README.md", "sh")[0])
    assert steps[1:3] == [". .venv/bin/activate", "pip install ."]


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    declared = {
        re.match(r"[\w-]+", line)[0]
        for line in (*project["dependencies"], *extras["train"], *extras["paper"], *extras["render"])
    }
    source = "\n".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    imported = set(re.findall(r"^ *(?:from(?= [\w.]+ import )|import(?= [\w.]+(?: as \w+)?$)) (\w+)", source, re.M))
    distributions = packages_distributions()
    for module in imported - sys.stdlib_module_names - {"gtr_ctrl"}:
        assert declared & {name.lower() for name in distributions.get(module, [module])}, module


def test_readme_python_example_prints_a_tab(capsys):
    exec(*find_code_blocks("README.md", "python"), {})
    assert "8 bars" in capsys.readouterr().out


def test_python_example_saves_a_file(run_cli):
    exec(*find_code_blocks("docs/python.md", "python"), {})
    assert gtr_ctrl.load("slow.gp").tempo.bpm == 80


def test_toolkit_example_trains_a_model_on_the_export(run_cli, corpus):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    random.seed(0)
    gtr_ctrl.export_corpus(corpus, "tokens.jsonl", "dadagp", count=12)
    (source,) = find_code_blocks("docs/toolkit.md", "python")
    exec(source, {})
    assert len(source.splitlines()) == 10
    song = gtr_ctrl.load("sample.gp5")
    assert len(song.bars) > 1
    assert song.note_count > 100


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
