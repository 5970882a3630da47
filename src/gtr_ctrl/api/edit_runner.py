"""Running a planned edit: sampling its bars for each seed, splicing them into the song, and saving the takes."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress, count, pairwise
from typing import NamedTuple

from gtr_ctrl.api.model_loading import parse_genre, resolve_editing_model
from gtr_ctrl.api.options import GenerationOptions
from gtr_ctrl.api.results import Take
from gtr_ctrl.api.streaming import PartialTakeCallback, TakeStream
from gtr_ctrl.api.takes import GeneratedScore, generate_scores, save_takes
from gtr_ctrl.arrangement.provenance import read_stored_genre
from gtr_ctrl.classification import linear
from gtr_ctrl.editing import planning
from gtr_ctrl.editing.layout import count_finished_bars
from gtr_ctrl.editing.splicing import splice_bars
from gtr_ctrl.formats import registry
from gtr_ctrl.generation.request import GenerationRequest
from gtr_ctrl.inference.model import Model
from gtr_ctrl.score import Score, TrackBar, replace


class LaterEdits(NamedTuple):
    """The edits after the first, such as a section's other occurrences. Each is planned on the earlier ones' result."""

    bar_ranges: Sequence[range]  # in the order of their first bars
    plan_range: Callable[[int, Score], planning.EditPlan]  # its index counts the first edit


def run_edit(
    song: Score,
    plan: planning.EditPlan,
    options: GenerationOptions,
    genre: str | None,
    encoding: str | None,
    remarks: Sequence[str] = (),
    later_edits: LaterEdits | None = None,
    on_bars: PartialTakeCallback | None = None,
    use_track_defaults: bool = False,
) -> list[Take]:
    """Return the takes of `plan`, followed by `later_edits`. `song` is the song before the edit."""
    if options.writes_gp5:
        _check_gp5_capacity(plan, encoding)
    model = resolve_editing_model(options.model)
    genre_index = parse_genre(_infer_genre(song, model) if genre is None else genre, model)
    bar_ranges = [plan.bar_indices, *(later_edits.bar_ranges if later_edits else ())]
    options = _accumulate_progress(options, sum(map(len, bar_ranges)))
    # A bar is not finished while a later edit has other tracks of it.
    is_streamed = [*(earlier.stop <= later.start for earlier, later in pairwise(bar_ranges)), True]
    stream = TakeStream(on_bars, options.seeds, sum(map(len, compress(bar_ranges, is_streamed))), bar_ranges[0][0] + 1)

    def generate(index: int, plan: planning.EditPlan, seeds: tuple[int, ...]) -> Iterator[GeneratedScore]:
        request = _build_request(plan, genre_index, options)._replace(use_track_defaults=use_track_defaults)
        observe_bar = stream.create_observer(request.bar_count, partial(_build_prefix, plan))
        seed_options = dataclasses.replace(options, seeds=seeds)
        return generate_scores(model, request, seed_options, observe_bar if is_streamed[index] else None)

    takes = []
    for generated in generate(0, plan, options.seeds):
        take = _build_take(generated, plan, remarks)
        for index in range(1, len(bar_ranges)):
            assert later_edits
            later_plan = later_edits.plan_range(index, take.score)
            (later,) = generate(index, later_plan, (take.seed,))
            take = _merge_takes(take, _build_take(later, later_plan, ()))
        takes.append(take)
    return save_takes(takes, options, encoding)


def _infer_genre(song: Score, model: Model) -> str | None:
    """Return the genre that `song` was generated with, or else its estimated genre, if `model` has it."""
    if (stored_genre := read_stored_genre(song)) in model.genres:
        return stored_genre
    estimated_genre = linear.load_default_classifier().predict_genre(song) if song.note_count else None
    return estimated_genre if estimated_genre in model.genres else None


def _accumulate_progress(options: GenerationOptions, bar_count: int) -> GenerationOptions:
    """Return `options` whose `on_progress` counts across all requests for takes of `bar_count` bars."""
    if not (on_progress := options.on_progress):
        return options
    counter = count(1)
    return dataclasses.replace(
        options, on_progress=lambda *_: on_progress(next(counter), bar_count * len(options.seeds))
    )


def _merge_takes(earlier: Take, later: Take) -> Take:
    return earlier._replace(
        score=later.score,
        bars=range(earlier.bars.start, max(earlier.bars.stop, later.bars.stop)),
        bar_ranges=tuple(dict.fromkeys((*earlier.bar_ranges, *later.bar_ranges))),
        tracks=tuple(sorted({*earlier.tracks, *later.tracks})),
        left_out=sorted({*earlier.left_out, *later.left_out}),
        remarks=list(dict.fromkeys((*earlier.remarks, *later.remarks))),
    )


def _build_request(plan: planning.EditPlan, genre_index: int | None, options: GenerationOptions) -> GenerationRequest:
    return GenerationRequest(
        genre=genre_index,
        tracks=(),
        bar_count=len(plan.bar_indices),
        sampling=options.sampling,
        musical_controls=plan.controls,
        edit_context=plan.context,
        planner=plan.planner,
    )


def _check_gp5_capacity(plan: planning.EditPlan, encoding: str | None) -> None:
    """Raise TabError, before sampling, if GP5 cannot store the part of the song that the edit preserves."""
    tracks = list(plan.score.tracks)
    for track_index in plan.track_indices:
        track = tracks[track_index]
        bars = tuple(TrackBar() if index in plan.bar_indices else bar for index, bar in enumerate(track.bars))
        tracks[track_index] = replace(track, bars=bars)
    registry.dumps(replace(plan.score, tracks=tuple(tracks)), "gp5", encoding)


def _build_prefix(plan: planning.EditPlan, padded: GeneratedScore, finished_count: int) -> Score:
    """Return the edited song up to the end of the first `finished_count` bars of `plan`."""
    stop = plan.bar_indices.start + finished_count
    bar_count = count_finished_bars(plan.layout, stop) if plan.layout else stop
    return splice_bars(plan, padded.score).score.only_bars(range(bar_count))


def _build_take(generated: GeneratedScore, plan: planning.EditPlan, remarks: Sequence[str]) -> Take:
    spliced = splice_bars(plan, generated.score)
    bar_numbers = range(spliced.bar_indices.start + 1, spliced.bar_indices.stop + 1)
    return Take(
        score=spliced.score,
        seed=generated.seed,
        genre=generated.genre,
        key=str(plan.key) if plan.key else None,
        bars=bar_numbers,
        bar_ranges=(bar_numbers,),
        tracks=tuple(sorted(track_index + 1 for track_index in plan.track_indices)),
        left_out=sorted(set(spliced.left_out)),
        remarks=[*remarks, *spliced.remarks],
    )
