"""The CSV files that gtr-ctrl writes, and the labels that it reads."""

import csv
import io
import re
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import gtr_ctrl
from gtr_ctrl.corpus.csv_io import encode_table, read_table
from gtr_ctrl.corpus.labels import Label, read_labels
from tests.support.builders import make_band_song


def assert_no_formulas(data):
    text = data.decode("utf-8-sig")
    for separator in ",;\t| ":
        parsed = [cell for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator) for cell in row]
        unquoted = [cell.lstrip(' "') for cell in re.split(f"[{separator}\r\n]", text)]
        prefixes = "=" if separator == " " else tuple("=+-@")
        assert [cell for cell in (*parsed, *unquoted) if cell.startswith(prefixes)] == []


@example(cells=["", '= "='])
@given(cells=st.lists(st.text("=+-@,;|\t\r\n \"'a", max_size=8), min_size=2, max_size=2))
def test_encode_table_escapes_formulas_reversibly(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "table.csv"
    path.write_bytes(encode_table([("file", "reason"), cells]))
    assert_no_formulas(path.read_bytes())
    assert read_table(path, ["file"]) == [(2, {"file": cells[0].strip(), "reason": cells[1].strip()})]


def test_encode_table_keeps_numbers_and_common_names():
    assert encode_table([("Artist - Title", -0.5, None, 3)]) == b'\xef\xbb\xbf"Artist - Title",-0.5,,3\r\n'


def test_split_file_round_trips_formula_like_names(tmp_path):
    (tmp_path / "tabs").mkdir()
    for seed, name in enumerate(("x;=2+2;.gp5", "=1+1.gp5", "y,'-3.gp5")):
        gtr_ctrl.save(make_band_song(seed), tmp_path / "tabs" / name)
    gtr_ctrl.prepare(tmp_path / "tabs", tmp_path / "a")
    prepared = gtr_ctrl.prepare(tmp_path / "tabs", tmp_path / "b", split=tmp_path / "a/split.csv")
    assert_no_formulas((tmp_path / "a/split.csv").read_bytes())
    assert (sum(prepared.splits.values()), prepared.unplaced) == (3, 0)


@pytest.mark.parametrize(("first", "second"), [("The Beatles", '"Beatles, The"'), ("Mot\u00f6rhead", "motorhead")])
def test_labels_reject_conflicting_genres_for_one_artist(run_cli, first, second):
    Path("labels.csv").write_text(f"artist,genre\n{first},rock\n{second},pop\n", encoding="utf-8")
    result = run_cli("prepare", ".", "-o", "corpus", "--labels", "labels.csv")
    result.assert_error(1, "row 3", "row 2", "both rock and pop", first.lower())


def test_labels_merge_compatible_rows(tmp_path):
    (tmp_path / "labels.csv").write_text("artist,genre,tags\nAC/DC,,hard rock\nACDC,rock,blues;hard rock\n")
    assert read_labels(tmp_path / "labels.csv") == dict.fromkeys(("ac/dc", "acdc"), Label("rock", "hard rock;blues"))


@pytest.mark.parametrize("name", ["report.html", "report.md", "samples.csv"])
def test_report_does_not_overwrite_unrelated_file(run_cli, corpus, name):
    pytest.importorskip("scipy")
    Path(name).write_text("unrelated")
    result = run_cli("reproduce", corpus, "-o", ".", "--quick")
    result.assert_error(1, name, "already exists")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [(name, "unrelated")]
