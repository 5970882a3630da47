"""Turning a condition and a prompt into a request that gives a model nothing else."""

from collections.abc import Iterator, Sequence

from gtr_ctrl.experiments.config import (
    BANDS,
    GUIDANCE_SCALE,
    GUIDED,
    UNCONDITIONAL,
    Condition,
    ExperimentSettings,
)
from gtr_ctrl.experiments.prompts import STANDARD_TUNING, Prompt
from gtr_ctrl.generation.request import BarPlan, EditContext, FixedAttributes, GenerationRequest, Planner, TrackSpec
from gtr_ctrl.generation.token_sampling import COMPACT_SAMPLING, DADAGP_SAMPLING, SamplingParams
from gtr_ctrl.models.config import COMPACT, ModelConfig
from gtr_ctrl.score.instruments import DEFAULT_PROGRAMS
from gtr_ctrl.tokenization.compact.encoding import ExcerptEncoder
from gtr_ctrl.tokenization.compact.vocabulary import MAX_TRACKS


def resolve_sampling_params(config: ModelConfig, settings: ExperimentSettings) -> SamplingParams:
    return settings.sampling.resolve_params(COMPACT_SAMPLING if config.tokenizer_id == COMPACT else DADAGP_SAMPLING)


def supports_condition(config: ModelConfig, condition: Condition) -> bool:
    """A compact header must list the instruments, so such a model has no unconditional instrument experiment."""
    if condition.prompt == UNCONDITIONAL:
        return condition.group not in BANDS or config.tokenizer_id != COMPACT
    if condition.group in BANDS:
        return condition.prompt != GUIDED
    return condition.group in config.genres


def build_request(
    config: ModelConfig, condition: Condition, prompt: Prompt | None, settings: ExperimentSettings
) -> GenerationRequest:
    """Return a request whose sample includes `prompt`. The instrument mask is off, or UIP would be 0."""
    has_controls = condition.prompt != UNCONDITIONAL
    request = GenerationRequest(
        genre=config.get_genre_index(condition.group) if has_controls else None,
        tracks=tuple(map(TrackSpec, BANDS.get(condition.group, ()))) if has_controls else (),
        bar_count=settings.bar_count,
        sampling=settings.sampling._replace(guidance=GUIDANCE_SCALE if condition.prompt == GUIDED else 1.0),
        unconstrained=True,
        use_header_controls=has_controls,
        is_plain_opening=True,
    )
    if prompt is None:
        return request
    if config.tokenizer_id != COMPACT:
        return request._replace(prompt_tokens=prompt.to_tokens())
    return _add_bar_prompt(request, prompt) if prompt.has_whole_bars else _add_first_beat_prompt(request, prompt)


def _add_bar_prompt(request: GenerationRequest, prompt: Prompt) -> GenerationRequest:
    """Unlike `continue`, this derives no key, presence or other conditioning from the prompt's bars."""
    encoder = ExcerptEncoder(prompt.score)
    # The DadaGP prompt has the instrument classes but not their MIDI programs.
    tracks = tuple(track._replace(midi_program=DEFAULT_PROGRAMS[track.instrument]) for track in encoder.header.tracks)
    header = encoder.header._replace(tracks=tracks, song_position="opening")
    unprompted_indices = frozenset(range(len(tracks), MAX_TRACKS))
    prompt_plans = [BarPlan(fixed_bar=bar, silent_tracks=unprompted_indices) for bar in encoder]
    return request._replace(
        edit_context=EditContext(header, [0] * len(tracks)), planner=_make_planner(prompt_plans, request.bar_count)
    )


def _add_first_beat_prompt(request: GenerationRequest, prompt: Prompt) -> GenerationRequest:
    """The metre is not fixed, because that would ban metre changes and so raise the groove consistency."""
    first_beats = {
        request.header_order.index(track_index) if request.tracks else 0: track.bars[0].voices[0][0]
        for track_index, track in enumerate(prompt.score.tracks)
    }
    prompt_plan = BarPlan(forced_first_beats=first_beats, required_tracks=frozenset(first_beats))
    return request._replace(
        fixed_attributes=FixedAttributes(tempo=int(prompt.score.tempo.bpm), tuning=STANDARD_TUNING),
        planner=_make_planner([prompt_plan], request.bar_count),
    )


def _make_planner(prompt_plans: Sequence[BarPlan], bar_count: int) -> Planner:
    def iter_plans(_: object) -> Iterator[BarPlan]:
        yield from prompt_plans
        yield from [BarPlan()] * (bar_count - len(prompt_plans))

    return iter_plans
