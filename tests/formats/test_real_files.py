"""Public test files saved by Guitar Pro."""

import zipfile

import pytest

import gtr_ctrl
from benchmarks.fidelity import compare_notes
from gtr_ctrl.formats.discovery import find_tabs
from gtr_ctrl.score import replace

PRESERVED_TAGS = (
    b"DSPParam_",
    b"<Fermata>",
    b"<Diagram ",
    b"<Effect id",
    b"<BackingTrack>",
    b"SyncPoint",
    b"<SystemsLayout",
)


def test_load_reads_every_file(shared):
    paths = find_tabs(shared / "formats")
    assert len(paths) > 500
    assert all(gtr_ctrl.load(path).tracks for path in paths)


@pytest.mark.parametrize("version", range(3, 9))
def test_gp_output_has_same_onsets_in_alphatab(shared, alphatab, tmp_path, version):
    for path in find_tabs(shared / "formats" / "alphatab" / f"guitarpro{version}"):
        gtr_ctrl.save(gtr_ctrl.load(path), tmp_path / "a.gp")
        expected = alphatab.read(path).list_onsets()
        actual = alphatab.read(tmp_path / "a.gp").list_onsets()
        assert compare_notes(expected, actual) == ([], []), path


def test_gp5_to_gp5_is_idempotent(shared, round_trip):
    for path in sorted((shared / "formats" / "pyguitarpro").glob("*.gp5")):
        normalized = round_trip(gtr_ctrl.load(path), ".gp5")  # in which empty bars gain rests
        assert replace(normalized, tracks=()) == replace(gtr_ctrl.load(path), tracks=()), path
        assert round_trip(normalized, ".gp5") == normalized, path


def test_gp_to_gp_keeps_sounds_layout_and_audio(shared, round_trip, tmp_path):
    paths = sorted(path for path in (shared / "formats" / "alphatab").rglob("*.gp") if path.stem != "faulty")
    for path in paths:
        score = gtr_ctrl.load(path)
        actual = round_trip(score, ".gp")
        assert (actual.bars, actual.credits, actual.lyrics) == (score.bars, score.credits, score.lyrics), path
        assert [replace(track, kept=()) for track in actual.tracks] == [
            replace(track, kept=()) for track in score.tracks
        ], path
        with zipfile.ZipFile(path) as original_archive, zipfile.ZipFile(tmp_path / "song.gp") as output_archive:
            for name in (name for name in original_archive.namelist() if not name.endswith(("/", ".gpif"))):
                assert output_archive.read(name) == original_archive.read(name), (path, name)
            expected_xml = original_archive.read("Content/score.gpif")
            actual_xml = output_archive.read("Content/score.gpif")
            for tag in PRESERVED_TAGS:
                assert actual_xml.count(tag) == expected_xml.count(tag), (path, tag)
