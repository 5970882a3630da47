"""The actions that make takes: the options of each, and the function of the Python API that it calls."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pydantic import Field

import gtr_ctrl
from gtr_ctrl.api.continuation_form import count_min_continuation_bars, parse_continuation_form
from gtr_ctrl.api.form_parsing import FormDefaults, count_bars, parse_form
from gtr_ctrl.api.options import Options
from gtr_ctrl.api.validation import parse_bar_range
from gtr_ctrl.errors import RequestError, TabError
from gtr_ctrl.score import Score
from gtr_ctrl.studio import schemas
from gtr_ctrl.studio.job_queue import ProgressCallback
from gtr_ctrl.studio.schemas import OptionalText, StrictRequest, Text
from gtr_ctrl.studio.serializers import check_song_length, load_upload

_MAX_CELL_COUNT = 10_000
_DECODING_KEYWORDS = ("model", "on_progress", "on_bars")
_CELL_TRANSFORM_FIELDS = {"cells", "locked", "amount", "keep", "semitones", "interval", "seed", "takes", "temperature"}


class _Cell(StrictRequest):
    bars: int | Text
    track: int
    chords: OptionalText = None
    controls: OptionalText = None


class _CellSelection(StrictRequest):
    cells: list[_Cell] | None = Field(None, max_length=_MAX_CELL_COUNT)
    locked: list[_Cell] = Field([], max_length=_MAX_CELL_COUNT)


class RegenerateOptions(_CellSelection, schemas.TakesRequest):
    pass


class _TransformOptions(_CellSelection, schemas.BarSelection):
    """It has either `cells`, or the selection of the command line."""


class _TrackTransformOptions(_TransformOptions):
    tracks: list[int] | None = Field(None, max_length=128)


class SimplifyOptions(_TrackTransformOptions):
    amount: float | None = None


class VaryOptions(SimplifyOptions):
    keep: OptionalText = None
    temperature: float | None = None
    seed: int | None = None
    takes: int = Field(1, ge=1, le=schemas.MAX_TAKES)


class TransposeOptions(_TrackTransformOptions):
    semitones: int | None = None
    key: OptionalText = None
    tuning: OptionalText = None
    capo: int | None = None


class HarmonizeOptions(_TransformOptions):
    interval: OptionalText = None
    track: int | None = None


class Action(NamedTuple):
    label: str  # of its step in a song's history
    options_class: type[StrictRequest]
    function_name: str  # in `gtr_ctrl`, which imports it on first use
    keywords: tuple[str, ...] = _DECODING_KEYWORDS  # those of the server that the function accepts


ACTIONS = {
    "generate": Action("Generate", schemas.GenerateRequest, "generate"),
    "continue": Action("Continue", schemas.ContinueOptions, "continue_song"),
    "add-track": Action("Add track", schemas.AddTrackOptions, "add_track"),
    "rewrite": Action("Rewrite", schemas.RewriteOptions, "rewrite"),
    "regenerate": Action("Regenerate", RegenerateOptions, "rewrite_cells"),
    "vary": Action("Vary", VaryOptions, "vary", ("model", "on_progress")),
    "simplify": Action("Simplify", SimplifyOptions, "simplify", ()),
    "harmonize": Action("Harmonize", HarmonizeOptions, "add_track"),
    "transpose": Action("Transpose", TransposeOptions, "transpose", ("model",)),
}
_TRANSFORM_CELLS = Action("", _TransformOptions, "transform_cells", ("model", "on_progress"))


class ActionRunner(NamedTuple):
    """Runs actions with one model. `model_path` is the `--model` value for command lines, if one is needed."""

    model: gtr_ctrl.Model
    model_path: str | None

    def make_takes(
        self,
        action_name: str,
        options: StrictRequest,
        song: Score | None,
        on_progress: ProgressCallback,
        on_bars: Callable[[gtr_ctrl.PartialTake], object] | None = None,
    ) -> list[gtr_ctrl.Take]:
        """`song` is None only for "generate"."""
        action = ACTIONS[action_name]
        arguments = _get_arguments(options)
        if isinstance(options, _TransformOptions) and options.cells is not None:
            action, arguments["transform"] = _TRANSFORM_CELLS, action_name
        if song is not None:
            check_form_length(options, song)
            _check_bar_selection(options, song)
            arguments["tab"] = song
        if isinstance(options, schemas.TakesRequest) and options.like is not None:
            arguments["like"] = load_upload(options.like).score
        server_arguments = {"model": self.model, "on_progress": on_progress, "on_bars": on_bars}
        function: Callable[..., Any] = getattr(gtr_ctrl, action.function_name)
        result = function(**arguments, **{name: server_arguments[name] for name in action.keywords})
        takes = [_convert_to_take(result)] if isinstance(result, gtr_ctrl.TransformResult) else result
        for take in takes:
            check_song_length(take.score)
        return takes

    def get_command(self, action_name: str, options: StrictRequest) -> tuple[str | None, Mapping[str, object]]:
        """Return the name and the options of the command that is equivalent to an action. Cells have none."""
        if isinstance(options, RegenerateOptions) or getattr(options, "cells", None) is not None:
            return None, {}
        command_options = _get_arguments(options)
        if self.model_path and "model" in ACTIONS[action_name].keywords:
            command_options["model"] = self.model_path
        if isinstance(options, schemas.TakesRequest) and options.like is not None:
            command_options["like"] = "reference.gp"  # a placeholder, because an upload has no name
        return "add-track" if action_name == "harmonize" else action_name, command_options


def _get_arguments(options: StrictRequest) -> dict[str, Any]:
    """Return the keyword arguments that differ from their defaults, without files."""
    arguments = options.model_dump(exclude_defaults=True, exclude={"file", "like"})
    for name in arguments.keys() & {"cells", "locked"}:
        arguments[name] = [gtr_ctrl.Cell(**cell) for cell in arguments[name]]
    if isinstance(options, _TransformOptions):
        unused_names = (
            arguments.keys() - _CELL_TRANSFORM_FIELDS if "cells" in arguments else arguments.keys() & {"locked"}
        )
        for name in sorted(unused_names):
            raise RequestError(
                f"{name} does not apply {'with' if 'cells' in arguments else 'without'} cells; omit it", name
            )
    if isinstance(options, HarmonizeOptions) and "cells" not in arguments:
        arguments["instruments"] = f"harmony:{arguments.pop('interval', 'thirds')}"
    return arguments


def _convert_to_take(result: gtr_ctrl.TransformResult) -> gtr_ctrl.Take:
    return gtr_ctrl.Take(**result._asdict(), seed=0, genre=None, key=None)


def _check_bar_selection(options: StrictRequest, song: Score) -> None:
    """Raise RequestError for bars outside the song. The Python API raises TabError, which names no field."""
    if isinstance(options, schemas.BarSelection):
        try:
            parse_bar_range(options.bars, len(song.bars), clip=False)
        except TabError as error:
            raise RequestError(error.message, "bars") from error


def check_form_length(options: StrictRequest, song: Score | None = None) -> None:
    """Enforce MAX_BARS for a form. It may repeat the song, so without `song` a continuation has only a lower bound."""
    if not isinstance(options, schemas.GenerateRequest | schemas.ContinueOptions) or options.form is None:
        return
    form_defaults = FormDefaults.from_options(Options(key=options.key, chords=options.chords))
    if isinstance(options, schemas.GenerateRequest):
        new_bar_count = count_bars(parse_form(options.form, form_defaults))
    elif song is None:
        new_bar_count = count_min_continuation_bars(options.form)
    else:
        new_bar_count = count_bars(parse_continuation_form(options.form, song, form_defaults)[1:])
    if new_bar_count > schemas.MAX_BARS:
        raise RequestError(f"the form is longer than the studio's limit of {schemas.MAX_BARS} bars", "form")
