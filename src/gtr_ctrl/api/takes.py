"""The two steps that generating and editing share: sampling one score per seed, and saving the takes."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

from gtr_ctrl.api.options import GenerationOptions
from gtr_ctrl.api.results import Take
from gtr_ctrl.api.style_prompts import add_style_prompt
from gtr_ctrl.formats import registry
from gtr_ctrl.generation.request import GenerationRequest
from gtr_ctrl.generation.scheduler import generate_sequences
from gtr_ctrl.generation.sequence import SequenceState
from gtr_ctrl.inference.model import Model
from gtr_ctrl.score import Score
from gtr_ctrl.utils.filesystem import write_atomically


class GeneratedScore(NamedTuple):
    """The model's output for one seed, before it is arranged or spliced into a song."""

    score: Score
    seed: int
    genre: str | None


# Called once for each finished bar, with the take's seed and a function that returns its bars so far.
type BarObserver = Callable[[int, Callable[[], GeneratedScore]], object]


def generate_scores(
    model: Model, request: GenerationRequest, options: GenerationOptions, observe_bar: BarObserver | None = None
) -> Iterator[GeneratedScore]:
    """Yield one score for each of `options.seeds`, in order."""
    if options.like is not None:
        request = add_style_prompt(request, options.like, model.config)
    completed_bar_counter = count(1)  # unlike `+= 1`, `next` is atomic across the sampling threads
    total_bar_count = request.bar_count * len(options.seeds)

    def report_progress() -> None:
        if options.on_progress:
            options.on_progress(next(completed_bar_counter), total_bar_count)

    def build_generated_score(seed: int, sequence: SequenceState) -> GeneratedScore:
        genre = None if sequence.genre is None else model.genres[sequence.genre]
        return GeneratedScore(sequence.to_score(), seed, genre)

    def report_sequence(seed: int, sequence: SequenceState) -> None:
        if observe_bar:
            observe_bar(seed, partial(build_generated_score, seed, sequence))

    sequences = generate_sequences(model, [(request, seed) for seed in options.seeds], report_progress, report_sequence)
    yield from map(build_generated_score, options.seeds, sequences, strict=True)


def save_takes(takes: list[Take], options: GenerationOptions, encoding: str | None = None) -> list[Take]:
    """Write the takes to `options.output_paths`, if any, and return them with `path` and `left_out` updated.

    Every take is serialized before any is written, so that a serialization error leaves no file.
    """
    if not options.output_paths:
        return takes
    serialized_takes = [
        registry.dumps(take.score, registry.get_format_from_path(path), encoding)
        for take, path in zip(takes, options.output_paths, strict=True)
    ]
    saved_takes = []
    for take, path, serialized in zip(takes, options.output_paths, serialized_takes, strict=True):
        write_atomically(path, serialized.data, overwrite=options.overwrite)
        saved_takes.append(take._replace(path=path, left_out=sorted({*take.left_out, *serialized.left_out})))
    return saved_takes
