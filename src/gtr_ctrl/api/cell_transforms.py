"""Varying, simplifying, transposing and harmonizing cells of an arrangement."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from itertools import count

from gtr_ctrl import defaults
from gtr_ctrl.api.cells import Cell, resolve_locked_bars, resolve_unlocked_runs
from gtr_ctrl.api.harmony import HARMONY, parse_harmony_intervals
from gtr_ctrl.api.loading import resolve_tab
from gtr_ctrl.api.model_loading import resolve_editing_model
from gtr_ctrl.api.options import parse_options
from gtr_ctrl.api.results import Take
from gtr_ctrl.api.transforms import build_take
from gtr_ctrl.api.validation import AnyPath, validate_float, validate_int
from gtr_ctrl.editing.locks import find_linked_bars
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.inference.model import Model
from gtr_ctrl.score import Score
from gtr_ctrl.transforms.harmonization import add_harmony_track
from gtr_ctrl.transforms.selection import Selection, TransformedScore, group_into_ranges
from gtr_ctrl.transforms.simplification import simplify_score
from gtr_ctrl.transforms.transposition import transpose_score
from gtr_ctrl.transforms.variation import VariationGenerator, VariationParams
from gtr_ctrl.transforms.variation_edits import KEPT_ASPECTS
from gtr_ctrl.utils.choices import parse_choice

_PARAMETERS_BY_TRANSFORM = {
    "vary": ("amount", "keep", "takes", "temperature"),
    "simplify": ("amount",),
    "transpose": ("semitones",),
    "harmonize": ("interval",),
}


def transform_cells(
    tab: Score | AnyPath,
    transform: str,
    cells: Sequence[Cell],
    *,
    locked: Sequence[Cell] = (),
    amount: float | None = None,
    keep: str | None = None,
    semitones: int | None = None,
    interval: str | None = None,
    seed: int | None = None,
    takes: int = 1,
    temperature: float | None = None,
    model: Model | AnyPath | None = None,
    encoding: str | None = None,
    on_progress: Callable[[int, int], object] | None = None,
) -> list[Take]:
    """Change the notes of cells, apart from the `locked` ones. The other arguments are those of `vary` and `transpose`.

    Args:
        transform: "vary", "simplify", "transpose" or "harmonize". Only "vary" changes drums, or has several takes.
            "harmonize" adds a track for each track of `cells`. It changes no cell, so it follows locked ones too.
        interval: of a harmony, "thirds" or "sixths".
    """
    transform = parse_choice("transform", transform, tuple(_PARAMETERS_BY_TRANSFORM), {"harmonise": "harmonize"})
    arguments = {"amount": amount, "keep": keep, "semitones": semitones, "interval": interval}
    for name, value in {**arguments, "takes": None if takes == 1 else takes, "temperature": temperature}.items():
        if value is not None and name not in _PARAMETERS_BY_TRANSFORM[transform]:
            raise RequestError(t"{Parameter(name)} does not apply to {transform}; omit it", name)
    if transform == "transpose":
        semitones = validate_int("semitones", semitones, *defaults.SEMITONE_BOUNDS)
    default_amount = defaults.VARIATION_AMOUNT if transform == "vary" else defaults.SIMPLIFICATION_AMOUNT
    amount = validate_float("amount", default_amount if amount is None else amount, 0, 1)
    kept_name = None if keep is None else parse_choice("keep", keep, KEPT_ASPECTS)
    harmony_interval, *_ = parse_harmony_intervals(f"{HARMONY}:{interval or ''}")
    options = parse_options({"seed": seed, "takes": takes, "temperature": temperature})
    params = VariationParams(amount, [aspect for aspect in KEPT_ASPECTS if aspect == kept_name], options.sampling)

    song, import_remarks = resolve_tab(tab, encoding)
    locked_bars = resolve_locked_bars(song, locked)
    selections, lock_remarks = _select_cells(song, cells, {} if transform == "harmonize" else locked_bars, transform)
    load_model = cache(partial(resolve_editing_model, model))
    completed_bar_counter = count(1)
    take_bar_count = sum(selection.bar_indices[-1] + 1 - selection.bar_indices[0] for selection in selections)

    def report_progress() -> None:
        if on_progress:
            on_progress(next(completed_bar_counter), take_bar_count * len(options.seeds))

    def transform_selection(score: Score, selection: Selection, take_seed: int) -> TransformedScore:
        match transform:
            case "vary":
                generator = VariationGenerator(score, selection, params)
                return generator.generate_take(load_model(), take_seed, report_progress)
            case "simplify":
                return simplify_score(score, selection, amount)
            case "transpose":
                return transpose_score(score, selection, semitones or 0, {}, load_model)
        remarks: list[str] = []
        for track_index in selection.track_indices:
            score, track_remarks = add_harmony_track(
                score, track_index, selection.bar_indices, harmony_interval, None, load_model
            )
            remarks += track_remarks
        return TransformedScore(score, remarks)

    bar_indices = sorted({index for selection in selections for index in selection.bar_indices})
    bar_ranges = [range(run.start + 1, run.stop + 1) for run in group_into_ranges(bar_indices)]
    track_indices = sorted(index for selection in selections for index in selection.track_indices)
    results = []
    for take_seed in options.seeds:
        score, remarks = song, [*import_remarks, *lock_remarks]
        for selection in selections:
            score, selection_remarks = transform_selection(score, selection, take_seed)
            remarks += selection_remarks
        changed = Selection(bar_indices, range(len(song.tracks), len(score.tracks)) or track_indices)
        results.append(build_take(TransformedScore(score), changed, remarks, take_seed)._replace(bar_ranges=bar_ranges))
    return results


def _select_cells(
    song: Score, cells: Sequence[Cell], locked_bars: Mapping[int, Collection[int]], transform: str
) -> tuple[list[Selection], list[str]]:
    """Return one selection for each group of tracks with the same bars, and remarks on the bars that locks exclude."""
    bars_by_track = defaultdict[int, set[int]](set)
    for run in resolve_unlocked_runs(song, cells, locked_bars):
        bars_by_track[run.track_index].update(run.bar_indices)
    tracks_by_bars = defaultdict(list)
    remarks = []
    for track_index, bar_indices in sorted(bars_by_track.items()):
        track = song.tracks[track_index]
        if track.drums and transform != "vary":
            continue
        for bar_index in sorted(bar_indices & find_linked_bars(track, locked_bars.get(track_index, ()))):
            cause = f"a tie, hammer-on or slide joins bar {bar_index + 1} of track {track_index + 1} to a locked cell"
            if transform == "transpose":  # one bar in the old key would be a wrong result
                raise RequestError(f"{cause}; unlock that cell", "locked")
            remarks.append(f"{cause}, so it is unchanged")
            bar_indices.remove(bar_index)
        if any(track.bars[index].note_count for index in bar_indices):
            tracks_by_bars[tuple(sorted(bar_indices))].append(track_index)
    if not tracks_by_bars:
        notes = "notes" if transform == "vary" else "pitched notes"
        raise RequestError(f"the selected cells have no {notes} to {transform}; select others", "cells")
    return [Selection(*entry) for entry in tracks_by_bars.items()], remarks
