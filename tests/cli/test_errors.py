"""Exit statuses, and how errors and remarks are spelled on the command line. No test loads a model."""

import errno
import inspect
import pickle
from pathlib import Path
from unittest.mock import Mock

import pytest

import gtr_ctrl
from gtr_ctrl import cli
from gtr_ctrl.errors import CorpusError, ModelError, OutputError, Parameter, RequestError, TabError
from tests.support.builders import make_band_song


def patch_function(monkeypatch, name, function):
    monkeypatch.setitem(vars(gtr_ctrl), name, function)


def patch_to_raise(monkeypatch, name, error):
    def raise_error(*_, **__):
        raise error

    patch_function(monkeypatch, "resolve_tab", lambda *_: gtr_ctrl.LoadResult(make_band_song(1, 1)))
    patch_function(monkeypatch, name, raise_error)


@pytest.mark.parametrize("arguments", [["--version"], ["--help"], ["show", "--help"], ["show", "a.gp5"]])
def test_success_exits_with_0(run_cli, arguments):
    gtr_ctrl.save(make_band_song(1, 1), "a.gp5")
    result = run_cli(*arguments)
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout


@pytest.mark.parametrize(
    ("error", "exit_code", "fragment"),
    [
        (TabError("it is empty", "a.gp5"), 1, "a.gp5: it is empty"),
        (CorpusError("no corpus"), 1, "no corpus"),
        (ModelError("two\nlines"), 1, "two lines"),
        (OutputError("no space"), 1, "no space"),
        (OSError(errno.EIO, "I/O error", "a.gp5"), 1, "a.gp5: I/O error"),
        (RequestError("invalid value"), 2, "invalid value"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_each_exception_has_its_exit_status(run_cli, monkeypatch, error, exit_code, fragment):
    patch_to_raise(monkeypatch, "show", error)
    run_cli("show", "a.gp5").assert_error(exit_code, fragment)


@pytest.mark.parametrize("arguments", [[], ["sing"], ["show"], ["show", "a.gp5", "--width", "wide"]])
def test_a_usage_error_exits_with_2(run_cli, arguments):
    run_cli(*arguments).assert_error(2, "--help")


@pytest.mark.parametrize(
    ("command", "function_name", "parameter", "expected"),
    [
        ("generate", "generate", Parameter("force", True), "--force"),
        ("generate", "generate", Parameter("output"), "--output"),
        ("generate", "generate", Parameter("key", "G major"), '--key "G major"'),
        ("generate", "generate", Parameter("start_from"), "--from"),
        ("convert a b", "convert", Parameter("source"), "IN"),
        ("convert a b", "convert", Parameter("output"), "OUT"),
        ("show a", "show", Parameter("tab"), "FILE"),
        ("rewrite a --bars 1", "rewrite", Parameter("tracks"), "--track"),
        ("add-track a --instrument bass", "add_track", Parameter("instruments"), "--instrument"),
        ("reproduce a -o b", "reproduce", Parameter("models"), "--model"),
        ("train a -o b", "train", Parameter("start_from", "shipped"), "--from shipped"),
        ("train a -o b", "train", Parameter("tag_songs", 0), "--tag-songs 0"),
        ("train-gpbert a -o b", "train_gpbert", Parameter("by_song", False), "--no-by-song"),
    ],
)
def test_a_parameter_is_spelled_as_the_commands_argument(
    run_cli, monkeypatch, command, function_name, parameter, expected
):
    patch_to_raise(monkeypatch, function_name, RequestError(t"change {parameter}"))
    assert run_cli(*command.split()).stderr == f"gtr-ctrl: change {expected}\n"


@pytest.mark.parametrize("command", ["convert a b", "prepare a -o b", "finetune a -o b", "reproduce a -o b"])
def test_every_argument_is_a_parameter_of_the_api_function(command):
    args = cli._build_parser().parse_args(command.split())
    function = getattr(gtr_ctrl, command.split()[0])
    assert cli.common.get_keyword_arguments(args).keys() <= inspect.signature(function).parameters.keys()


def test_a_per_file_error_of_evaluate_keeps_its_parameters(run_cli, monkeypatch):
    error = TabError(t"set {Parameter('bars', '1-2')}", "a.gp5")
    monkeypatch.setattr("gtr_ctrl.api.tab_sets.resolve_tab", Mock(side_effect=error))
    run_cli("evaluate", "a.gp5").assert_error(1, "a.gp5: set --bars 1-2")


def test_a_per_file_error_of_convert_is_spelled_for_each_interface(run_cli):
    gtr_ctrl.save(make_band_song(1, 1), "a.gp5")
    Path("a.mid").write_text("existing")
    run_cli("convert", ".", ".", "--to", "midi").assert_error(1, "a.mid", "--force")
    (result,) = pickle.loads(pickle.dumps(gtr_ctrl.convert(".", ".", "midi")))  # as from a worker process
    assert result.error.endswith("force=True")
    assert result.error.respell(lambda parameter: parameter.name.upper()).endswith("FORCE")


def test_the_remarks_of_every_take_are_printed(run_cli, monkeypatch):
    take = gtr_ctrl.Take(make_band_song(1, 1), 1, None, None, range(1, 2), (1,), Path("t-1.gp5"), remarks=["shared"])
    takes = [take, take._replace(path=Path("t-2.gp5"), remarks=["shared", "second only"])]
    patch_function(monkeypatch, "continue_song", lambda **_: takes)
    assert run_cli("continue", "a.gp5").stderr.splitlines() == ["note: shared", "note: t-2.gp5: second only"]
