"""The keyword arguments that generating and editing share, and their parsed form."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from gtr_ctrl import defaults
from gtr_ctrl.analysis.harmony import estimate_key_from_chords
from gtr_ctrl.api.validation import AnyPath, validate_float, validate_int
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.formats import registry
from gtr_ctrl.generation.request import HIGH, LOW, MEDIUM, MusicalControls, Section
from gtr_ctrl.generation.token_sampling import SamplingOptions
from gtr_ctrl.inference.model import Model
from gtr_ctrl.score import Score
from gtr_ctrl.score.harmony import Key
from gtr_ctrl.score.parsing import parse_chords, parse_key
from gtr_ctrl.score.progressions import contradicts_key
from gtr_ctrl.utils.choices import parse_choice
from gtr_ctrl.utils.filesystem import check_output_path

_RANDOM_SEED_LIMIT = 1_000_000  # small, so that a random seed is easy to retype
_LEVEL_ALIASES = {"sparse": "low", "dense": "high", "mid": "medium", "normal": "medium"}


class Options(TypedDict, total=False):
    """Keywords of `generate`, `continue_song`, `add_track` and `rewrite`. The model chooses any omitted control."""

    key: str | None  # such as "G major", "Em", "D dorian" or "A blues"
    chords: str | None  # one per bar ("Em C G D") or grouped by bar lines ("Em | C G"), or "twelve-bar"; they repeat
    density: str | None  # "low", "medium" or "high": onsets per bar
    variation: str | None  # "low", "medium" or "high": the share of distinct bars. To vary a riff, use `vary`
    difficulty: str | None  # "easy", "medium" or "hard". To make an existing part easier, use `simplify`
    like: Score | AnyPath | None  # a style prompt: a tab whose excerpt precedes the new music in the model's context
    seed: int | None  # the same arguments with the same seed give the same notes
    takes: int  # the number of takes
    temperature: float | None  # lower is more repetitive, higher more random. Default: 1, or 1.2 for the paper's models
    top_k: int | None  # sample from this many of the most probable tokens. Default: 0, which keeps all
    top_p: float | None  # nucleus sampling; 1 keeps all tokens. Default: 1, or 0.9 for the paper's models
    min_p: float | None  # drop tokens below this fraction of the top probability. Default: 0.008, or 0 for the paper's
    # The classifier-free guidance scale of every bar; 1 is off. Default: 2 in bars 1-4 and from bar 17 of a new song,
    # and off in edits and for the paper's models.
    guidance: float | None
    model: Model | AnyPath | None  # a `Model`, or a directory that `train` wrote. Default: the pretrained model
    # The file to write. Several takes are numbered: t.gp5 gives t-1.gp5, t-2.gp5. "{seed}" expands to the first seed.
    output: AnyPath | None
    force: bool  # overwrite existing files
    # Called with the completed and the total bar count, on any thread. It may raise an exception to cancel.
    on_progress: Callable[[int, int], object] | None


@dataclass(frozen=True, kw_only=True)
class GenerationOptions:
    """`Options` after parsing and validation."""

    controls: MusicalControls
    seeds: tuple[int, ...]  # one per take
    sampling: SamplingOptions
    model: Model | AnyPath | None  # not loaded yet, so that invalid arguments fail quickly
    output_paths: tuple[Path, ...]  # one per take, or none
    overwrite: bool
    on_progress: Callable[[int, int], object] | None
    like: Score | AnyPath | None = None

    @property
    def writes_gp5(self) -> bool:
        return any(registry.get_format_from_path(path) == "gp5" for path in self.output_paths)


def parse_options(
    keywords: Options, *, loop: bool = False, form: tuple[Section, ...] = (), song_key: Key | None = None
) -> GenerationOptions:
    """Validate the keywords and the output paths, before any work is done. `song_key` is that of an edited song."""
    if unknown_names := keywords.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown_names)!r}")
    key_text = keywords.get("key")
    key = None if key_text is None else parse_key(key_text)
    chords = keywords.get("chords")
    controls = MusicalControls(
        key=key,
        chords=() if chords is None else parse_chords(chords, key or song_key),
        density=parse_level("density", keywords.get("density"), defaults.LEVELS),
        variation=parse_level("variation", keywords.get("variation"), defaults.LEVELS),
        difficulty=parse_level("difficulty", keywords.get("difficulty"), defaults.DIFFICULTIES),
        loop=bool(loop),
        form=form,
    )
    _check_key(controls)
    take_count = validate_int("takes", keywords.get("takes", 1), 1, defaults.MAX_TAKES)
    seed = keywords.get("seed")
    if seed is None:
        seed = random.SystemRandom().randrange(_RANDOM_SEED_LIMIT)
    seeds = derive_seeds(validate_int("seed", seed, 0, defaults.MAX_SEED), take_count)
    output = keywords.get("output")
    overwrite = keywords.get("force", False)
    return GenerationOptions(
        controls=controls,
        seeds=seeds,
        sampling=parse_sampling_options(keywords),
        model=keywords.get("model"),
        like=keywords.get("like"),
        output_paths=() if output is None else resolve_output_paths(Path(output), seeds, overwrite),
        overwrite=overwrite,
        on_progress=keywords.get("on_progress"),
    )


def parse_sampling_options(keywords: Options) -> SamplingOptions:
    """Validate the keywords that `SamplingOptions` has."""

    def parse_float(parameter: str, minimum: float, maximum: float) -> float | None:
        value = keywords.get(parameter)
        return None if value is None else validate_float(parameter, value, minimum, maximum)

    top_k = keywords.get("top_k")
    return SamplingOptions(
        temperature=parse_float("temperature", defaults.MIN_TEMPERATURE, defaults.MAX_TEMPERATURE),
        min_p=parse_float("min_p", 0, 1),
        top_p=parse_float("top_p", 0, 1),
        top_k=None if top_k is None else validate_int("top_k", top_k, 0, defaults.MAX_TOP_K),
        guidance=parse_float("guidance", 0, defaults.MAX_GUIDANCE),
    )


def _check_key(controls: MusicalControls) -> None:
    """Raise RequestError if the chords contradict the key. Single sections may modulate."""
    has_chords_throughout = controls.chords or all(section.chords for section in controls.form)
    chords = controls.all_chords
    if controls.key and has_chords_throughout and contradicts_key(chords, controls.key):
        symbols = " ".join(dict.fromkeys(str(chord) for bar_chords in chords for chord in bar_chords))
        suggestion = Parameter("key", str(estimate_key_from_chords(chords)))
        raise RequestError(
            t"the chords {symbols} are not in {controls.key}; omit {Parameter('key')}, or use {suggestion}", "key"
        )


def parse_level(parameter: str, value: str | None, names: Sequence[str]) -> int | None:
    if value is None:
        return None
    aliases = {alias: name for alias, name in _LEVEL_ALIASES.items() if name in names}
    level_by_name = dict(zip(names, (LOW, MEDIUM, HIGH), strict=True))
    return level_by_name[parse_choice(parameter, value, names, aliases)]


def derive_seeds(first_seed: int, take_count: int) -> tuple[int, ...]:
    """Return one distinct seed per take. Consecutive seeds would make seeds 1 and 2 share most of their takes."""
    seeds = [first_seed]
    rng = random.Random(f"takes of {first_seed}")  # changing this string changes every later take
    while len(seeds) < take_count:
        seed = int(rng.random() * 1000 * _RANDOM_SEED_LIMIT)
        if seed not in seeds:
            seeds.append(seed)
    return tuple(seeds)


def resolve_output_paths(output: Path, seeds: Sequence[int], overwrite: bool) -> tuple[Path, ...]:
    """Return one path per take, after checking that each can be written."""
    registry.get_format_from_path(output)  # raises for an unknown suffix
    output = output.with_name(output.name.replace("{seed}", str(seeds[0])))
    paths = [output]
    if len(seeds) > 1:
        paths = [output.with_stem(f"{output.stem}-{take_number}") for take_number in range(1, len(seeds) + 1)]
    for path in paths:
        check_output_path(path, overwrite)
    return tuple(paths)
