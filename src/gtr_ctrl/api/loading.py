"""The import pipeline: reading a tab, and completing what its format leaves undetermined."""

import os
import sys
from collections.abc import Buffer
from typing import TYPE_CHECKING, NamedTuple

from gtr_ctrl import defaults
from gtr_ctrl.api.validation import AnyPath, validate_int
from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import registry
from gtr_ctrl.formats.importing import ImportedScore
from gtr_ctrl.formats.limits import LIMITS
from gtr_ctrl.score import Score
from gtr_ctrl.score.tunings import BASS_TUNINGS
from gtr_ctrl.score.validation import validate_score

if TYPE_CHECKING:
    from gtr_ctrl.inference.model import Model


class LoadResult(NamedTuple):
    """A complete Score, and warnings about what was estimated or changed on the way."""

    score: Score
    remarks: tuple[str, ...] = ()


def resolve_tab(
    tab: Score | AnyPath, encoding: str | None = None, *, tuning: str | None = None, capo: int | None = None
) -> LoadResult:
    """Read a tab in any input format, or validate a Score. The path "-" is standard input.

    Args:
        encoding: the charset of the text in a file that records none. By default it is detected.
        tuning, capo: the instrument to finger every guitar for, or with a bass tuning, every bass. Pitches stay the
            same. By default a track keeps its own, and one without frets gets a tuning that fits.
    """
    registry.check_encoding(encoding)
    open_pitches, capo = parse_instrument(tuning, capo)
    if not isinstance(tab, str | os.PathLike):
        validate_score(tab)
        imported = ImportedScore(tab)
    elif tab == defaults.STANDARD_INPUT:
        imported = _read_standard_input(encoding)
    else:
        imported = registry.read_file(tab, encoding)
    return complete_import(imported, open_pitches, capo)


def load(path: str | os.PathLike[str], encoding: str | None = None) -> Score:
    """Return the Score of `resolve_tab`. The content determines the format, not the extension."""
    return complete_import(registry.read_file(path, encoding)).score


def loads(data: Buffer | str, encoding: str | None = None) -> Score:
    """Like `load`, from a file's content: any bytes-like object, or text as a str."""
    return complete_import(registry.read_data(data, encoding)).score


def parse_instrument(tuning: str | None, capo: int | None) -> tuple[tuple[int, ...] | None, int | None]:
    """Return the pitches of `tuning` and the validated `capo`. None stays None."""
    capo = None if capo is None else validate_int("capo", capo, 0, defaults.MAX_CAPO)
    if tuning is None:
        return None, capo
    from gtr_ctrl.score.parsing import parse_tuning  # most commands do not need this module

    return BASS_TUNINGS.get(str(tuning).strip().lower()) or parse_tuning(tuning), capo


def complete_import(
    imported: ImportedScore, tuning: tuple[int, ...] | None = None, capo: int | None = None
) -> LoadResult:
    """Choose among the rhythm candidates of `imported`, and assign strings to its unfretted tracks."""
    score, remarks = imported.score, imported.remarks
    if imported.rhythm_candidates:
        from gtr_ctrl.api.rhythm_selection import select_rhythms

        score = select_rhythms(score, imported.rhythm_candidates, _load_model())
    if imported.unfretted_track_indices or tuning is not None or capo is not None:
        from gtr_ctrl.fingering.importing import assign_song_strings

        score, fingering_remarks = assign_song_strings(
            score, imported.unfretted_track_indices, _load_model, tuning, capo
        )
        remarks = (*remarks, *fingering_remarks)
    return LoadResult(score, remarks)


def _load_model() -> Model:
    from gtr_ctrl.api.model_loading import resolve_model

    return resolve_model(None)


def _read_standard_input(encoding: str | None) -> ImportedScore:
    try:
        return registry.read_data(sys.stdin.buffer.read(max(LIMITS.values()) + 1), encoding)
    except TabError as error:
        raise TabError(t"{error}", "standard input") from error
