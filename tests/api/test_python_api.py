"""The documented signatures, and the validation of what a caller passes."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import gtr_ctrl
from gtr_ctrl.errors import RequestError, TabError
from gtr_ctrl.formats import registry
from gtr_ctrl.score import Bar, Bend, Credits, Duration, Metre, Note, TempoChange, TrackBar, replace
from tests.support.builders import list_onsets, make_bar, make_beat, make_quarter_notes, make_song, make_track

RIFF = make_quarter_notes(0, 1, 2, 3)
SCORE = make_song(make_track(RIFF, RIFF))
DOCUMENTATION = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
SIGNATURES = [
    signature
    for cell in re.findall(r"^\| (`.*?) \|", DOCUMENTATION, re.MULTILINE)
    for signature in re.findall(r"`(\w+)\((.*?)\)`", cell)
]


def test_errors_and_result_types_are_exported():
    for name in ("CorpusError", "ModelError", "OutputError", "RequestError", "TabError"):
        assert issubclass(getattr(gtr_ctrl, name), gtr_ctrl.GtrCtrlError)
    assert isinstance(gtr_ctrl.dumps(SCORE, "gp5"), gtr_ctrl.SerializationResult)
    assert {"Take", "ConversionResult", "ClassificationResult", "TrainingResult"} <= set(gtr_ctrl.__all__)


def test_every_exported_function_is_documented():
    functions = {name for name in gtr_ctrl.__all__ if inspect.isfunction(getattr(gtr_ctrl, name))}
    assert functions <= {name for name, _ in SIGNATURES}


@pytest.mark.parametrize(("name", "documented"), SIGNATURES, ids=[name for name, _ in SIGNATURES])
def test_a_documented_signature_matches(name, documented):
    expected = inspect.signature(eval(f"lambda {documented}: None")).parameters.values()
    actual = inspect.signature(getattr(gtr_ctrl, name)).parameters
    assert [(p.name, p.kind) for p in actual.values()] == [(p.name, p.kind) for p in expected]
    assert all(actual[p.name].default == p.default for p in expected if p.default is not p.empty)


@pytest.mark.parametrize("format", registry.FORMATS)
@pytest.mark.parametrize("encoding", ["klingon", "utf-16", "base64", 1251])
def test_dumps_checks_the_encoding(format, encoding):
    with pytest.raises(RequestError, match="not a charset"):
        gtr_ctrl.dumps(SCORE, format=format, encoding=encoding)


@pytest.mark.parametrize("format", ["gp5", "gp", "dadagp"])
@pytest.mark.parametrize("convert", [bytearray, memoryview])
def test_loads_accepts_any_buffer(format, convert):
    data = gtr_ctrl.dumps(SCORE, format=format).data
    assert gtr_ctrl.loads(convert(data)) == gtr_ctrl.loads(data)


def test_loads_accepts_dadagp_as_a_str():
    assert list_onsets(gtr_ctrl.loads(gtr_ctrl.dumps(SCORE, "dadagp").data.decode())) == list_onsets(SCORE)
    with pytest.raises(TabError, match="binary mode"):
        gtr_ctrl.loads(gtr_ctrl.dumps(SCORE, "gp5").data.decode("latin-1"))
    with pytest.raises(RequestError, match="use load"):
        gtr_ctrl.loads(Path("song.gp5"))


def build_song(second_bar):
    return make_song(make_track(RIFF, RIFF), make_track(RIFF, second_bar))


INVALID_SCORES = {
    r"track 2, bar 2: .*\.string is 7; expected a string from 1 to 6": build_song(make_bar(make_beat(1, (7, 0)))),
    r"track 2, bar 2: .*\.string is 0": build_song(make_bar(make_beat(1, (0, 0)))),
    r"track 2, bar 2: .*\.fret is '3'": build_song(make_bar(make_beat(1, (1, "3")))),
    r"track 2, bar 2: .*\.fret is 2\.5": build_song(make_bar(make_beat(1, (1, 2.5)))),
    r"track 2, bar 2: .*duration\.value is 0": build_song(make_bar(make_beat(0))),
    r"track 2, bar 2: .*duration\.value is 3": build_song(make_bar(make_beat(3))),
    r"duration\.dots is -1": build_song(make_bar(make_beat(Duration(4, -1)))),
    r"duration\.tuplet is \(0, 2\)": build_song(make_bar(make_beat(Duration(4, 0, (0, 2))))),
    r"\.slides\[0\] is 'up'; expected one of": build_song(make_bar(make_beat(1, Note(1, 0, slides=("up",))))),
    r"bend\.points is \(\)": build_song(make_bar(make_beat(1, Note(1, 0, bend=Bend(()))))),
    r"\.notes is \[.*expected a tuple": build_song(make_bar(replace(make_beat(1), notes=[Note(1, 0)]))),
    r"\.voices has length 5": build_song(TrackBar(RIFF.voices * 5)),
    r"score\.tempo\.bpm is 0": replace(SCORE, tempo=TempoChange(0)),
    r"score\.tempo is 120; expected type TempoChange": replace(SCORE, tempo=120),
    r"bar 2: .*bpm is nan": replace(SCORE, bars=(Bar(), Bar(tempos=(TempoChange(float("nan")),)))),
    r"bar 1: .*metre\.unit is 3": replace(SCORE, bars=(Bar(Metre(4, 3)), Bar())),
    r"bar 1: .*beam_groups is \(3, 3\)": replace(SCORE, bars=(Bar(beam_groups=(3, 3)), Bar())),
    r"track 2: .*bars has length 1; expected 2": make_song(make_track(RIFF, RIFF), make_track(RIFF)),
    r"track 1: .*tuning is \(\)": make_song(make_track(RIFF, tuning=())),
    r"track 1: .*program is 4294967296": make_song(make_track(RIFF, program=2**32)),
    r"score\.tracks is \(\)": replace(SCORE, tracks=()),
    r"title is None": replace(SCORE, credits=Credits(None)),
    r"score is None; expected type Score": None,
}


@pytest.mark.parametrize("message", INVALID_SCORES)
def test_an_invalid_score_is_refused_by_every_function(message):
    score = INVALID_SCORES[message]
    calls = [
        *((gtr_ctrl.dumps, format) for format in registry.FORMATS),
        *((function,) for function in (gtr_ctrl.show, gtr_ctrl.evaluate, gtr_ctrl.classify, gtr_ctrl.continue_song)),
        (gtr_ctrl.add_track, "bass"),
        (gtr_ctrl.rewrite, 1),
    ]
    for function, *arguments in calls:
        with pytest.raises(TabError, match=message):
            function(score, *arguments)


def test_numpy_integers_and_lists_of_bars_are_accepted():
    score = gtr_ctrl.Score([Bar()], [make_track(make_bar(make_beat(1, (np.int64(1), np.int64(3)))))])
    assert list_onsets(gtr_ctrl.loads(gtr_ctrl.dumps(score, "gp5").data)) == [(0, 0, 0, 67)]


@pytest.mark.parametrize("format", registry.FORMATS)
def test_dumps_accepts_the_out_of_range_program_that_stored_corpora_have(format):
    score = make_song(make_track(RIFF), make_track(RIFF, program=255))
    assert gtr_ctrl.dumps(score, format).data
