"""Decoding one bar in compact tokens: masks select the tracks, and a track that misses its target is resampled."""

from collections.abc import Callable, Generator
from functools import partial
from typing import NamedTuple

from gtr_ctrl.generation.constraints.base import ConstraintSet
from gtr_ctrl.generation.constraints.control_factory import build_control_constraints
from gtr_ctrl.generation.constraints.factory import TrackBarContext, build_constraints
from gtr_ctrl.generation.constraints.harmony import OutOfScaleBudget
from gtr_ctrl.generation.constraints.track_state import TRACK_BAR_TYPES, SustainedNotes
from gtr_ctrl.generation.header_decoder import METRE_BEATS_MASK, METRE_UNIT_MASK
from gtr_ctrl.generation.request import LOW, BarPlan, GenerationRequest
from gtr_ctrl.generation.sequence import TokenSelector
from gtr_ctrl.generation.token_sampling import COMPACT_SAMPLING, TokenSampler
from gtr_ctrl.generation.token_selection import ConstrainedTokenSelector
from gtr_ctrl.generation.track_targets import NO_TARGET, TrackTarget, count_misses, resolve_targets
from gtr_ctrl.inference.kv_cache import Logits
from gtr_ctrl.score.instruments import LEAD
from gtr_ctrl.score.model import get_default_swing
from gtr_ctrl.tokenization.compact.bar_encoding import BarEncoder, ParsedTrackBar, TokenIds
from gtr_ctrl.tokenization.compact.conditioning import BarConditioning
from gtr_ctrl.tokenization.compact.context_window import ContextWindow
from gtr_ctrl.tokenization.compact.encoding import EncodedBar
from gtr_ctrl.tokenization.compact.grammar import ParsedBar
from gtr_ctrl.tokenization.compact.header import Header, get_fretboard
from gtr_ctrl.tokenization.compact.track_controls import TrackControls
from gtr_ctrl.tokenization.compact.vocabulary import (
    BAR,
    END,
    MASK_BY_TYPE,
    TOKEN_IDS,
    TOKEN_TYPES,
    TOKEN_VALUES,
    get_token_mask,
)

_FULL_BAND_BAR_NUMBER = 4  # every track has played by the end of this bar
_MAX_SILENT_BARS = 8
_ALWAYS_BANNED_MASK = 1 << END | (MASK_BY_TYPE["beats"] & ~METRE_BEATS_MASK) | (MASK_BY_TYPE["unit"] & ~METRE_UNIT_MASK)
_MAX_TRACK_ATTEMPTS = 5  # per track and bar; then the attempt with the fewest misses is kept


class DecodedBar(NamedTuple):
    """A finished bar, with the state that is needed to resume decoding after it."""

    parsed_bar: ParsedBar
    conditioning: BarConditioning
    sustained_notes: dict[int, SustainedNotes]  # at the bar's end, by track index
    out_of_scale_budget: float
    is_forced: bool  # no token was sampled, so decoding it again gives the same bar


class BarDecodingContext(NamedTuple):
    """What all bars of one take share."""

    request: GenerationRequest
    header: Header
    capos: list[int]  # for each of `header.all_tracks`
    sampler: TokenSampler
    decode_token: Callable[[int, TokenSelector], Generator[None, Logits, int]]  # appends the token to the window
    rewind_window: Callable[[], None]  # to the start of the current bar
    has_control_inputs: bool  # whether the model can be conditioned on track controls


class _TrackAttempt(NamedTuple):
    miss_count: int
    controls: TrackControls  # that the model was conditioned on
    tokens: TokenIds
    next_token: int  # `track` or `bar`
    sustained_notes: SustainedNotes
    out_of_scale_budget: float


def find_required_tracks(
    request: GenerationRequest, header: Header, plan: BarPlan, previous_bars: list[DecodedBar]
) -> set[int]:
    """Return the indices of the tracks that must play in the bar after `previous_bars`."""
    required = {*(plan.required_tracks or ()), *plan.playing_tracks}
    if plan.is_final:
        required |= _find_active_tracks(previous_bars[-1:])
    if plan.required_tracks is not None or request.unconstrained:
        return required
    regular_tracks = {index for index, track in enumerate(header.tracks) if track.presence == "throughout"}
    if plan.conditioning.section == "chorus" and _is_section_start(plan):
        return required | regular_tracks
    if len(previous_bars) + 1 >= min(_FULL_BAND_BAR_NUMBER, request.bar_count):
        required |= regular_tracks - _find_active_tracks(previous_bars[-_MAX_SILENT_BARS:])
    return required


def _find_active_tracks(bars: list[DecodedBar]) -> set[int]:
    return {index for bar in bars for index, track_bar in enumerate(bar.parsed_bar.track_bars) if track_bar}


def _is_section_start(plan: BarPlan) -> bool:
    return bool(plan.conditioning.section) and plan.conditioning.section_bar_index == 0


def _plan_partial_repeat(plan: BarPlan, source: ParsedBar) -> tuple[BarPlan, dict[int, TokenIds]]:
    """Return a plan that decodes only `plan.changed_tracks`, and the tokens of the tracks to copy from `source`."""
    unchanged_bars = {index: bar for index, bar in enumerate(source.track_bars) if index not in plan.changed_tracks}
    copied_bars = {index: bar.tokens for index, bar in unchanged_bars.items() if bar}
    plan = plan._replace(
        repeat_of_bar=None,
        fixed_bar=EncodedBar(source.timing, ()),
        playing_tracks=plan.playing_tracks.union(copied_bars),
        silent_tracks=plan.silent_tracks.union(unchanged_bars).difference(copied_bars),
    )
    return plan, copied_bars


class BarDecoder:
    """Appends the bar that `plan` describes to `window`. Use one instance per bar."""

    def __init__(
        self, context: BarDecodingContext, window: ContextWindow, plan: BarPlan, previous_bars: list[DecodedBar]
    ) -> None:
        self._source = None if plan.repeat_of_bar is None else previous_bars[plan.repeat_of_bar]
        self._copied_bars: dict[int, TokenIds] = {}  # by track index
        if self._source and plan.changed_tracks:
            plan, self._copied_bars = _plan_partial_repeat(plan, self._source.parsed_bar)
        self._context = context
        self._window = window
        self._plan = plan
        self._previous_bars = previous_bars
        self._tracks = context.header.all_tracks
        self._params = context.request.sampling.resolve_params(COMPACT_SAMPLING)
        self._fixed_track_count = len(plan.fixed_bar.track_bars) if plan.fixed_bar else 0
        timing = plan.fixed_bar.timing if plan.fixed_bar else window.grammar.get_latest_timing()
        self._targets = resolve_targets(context.request, context.header, plan, len(previous_bars), timing.metre)
        track_controls = tuple(target.get_input_controls(is_retry=False) for target in self._targets)
        self._conditioning = plan.conditioning._replace(track_controls=track_controls)
        self._required_tracks = find_required_tracks(context.request, context.header, plan, previous_bars)
        if plan.required_tracks is None and not context.request.unconstrained:
            self._required_tracks |= {index for index, target in enumerate(self._targets) if target != NO_TARGET}
        self._required_tracks -= plan.silent_tracks
        self._sustained_notes: dict[int, SustainedNotes] = {}  # of the tracks decoded so far
        self._out_of_scale_budget = previous_bars[-1].out_of_scale_budget if previous_bars else 0.0
        self._is_forced = True

    def decode(self) -> Generator[None, Logits, DecodedBar]:
        """Append the bar and its closing `bar` token."""
        plan, window = self._plan, self._window
        if plan.repeat_of_bar is not None:
            source = self._previous_bars[plan.repeat_of_bar]
            self._conditioning = plan.conditioning._replace(track_controls=source.conditioning.track_controls)
            window.append_bar(EncodedBar.from_parsed_bar(source.parsed_bar), self._conditioning)
            self._sustained_notes = source.sustained_notes
        else:
            token = yield from self._decode_timing()
            while token != BAR:
                track_index = TOKEN_VALUES[token]
                decode_track = self._copy_track if track_index in self._copied_bars else self._decode_track
                token = yield from decode_track(track_index)
        return DecodedBar(
            window.grammar.bars[-1],
            self._conditioning,
            self._sustained_notes,
            self._out_of_scale_budget,
            self._is_forced,
        )

    def _decode_timing(self) -> Generator[None, Logits, int]:
        """Append the bar's metre, swing, tempo and fixed tracks. Return the `track` or `bar` token that follows."""
        fixed_bar = self._plan.fixed_bar
        self._window.begin_bar(self._conditioning, fixed_bar.timing if fixed_bar else None)
        banned_mask = self._get_banned_mask(self._fixed_track_count - 1, is_bar_empty=self._fixed_track_count == 0)
        token_mask = ~(banned_mask | self._get_banned_timing_mask())
        if fixed_bar:
            self._window.append_track_bars(fixed_bar.track_bars)
            token_mask &= get_token_mask("track", range(self._fixed_track_count, len(self._tracks))) | 1 << BAR
        elif self._context.request.fixed_attributes.swing and not self._previous_bars:
            self._window.append_token(TOKEN_IDS["swing"][get_default_swing(self._context.header.metre)])
        select_token = partial(self._context.sampler.sample_token, params=self._params)
        while True:
            allowed_mask = self._window.grammar.allowed_tokens & token_mask
            token = yield from self._decode_token(allowed_mask, select_token)
            if token == BAR or TOKEN_TYPES[token] == "track":
                return token

    def _copy_track(self, track_index: int) -> Generator[None, Logits, int]:
        """After a `track` token, append that track's bar from the repeated bar. Return the next token."""
        assert self._source
        self._window.append_track_body(self._copied_bars[track_index])
        self._sustained_notes[track_index] = self._source.sustained_notes.get(track_index, ())
        token_mask = (MASK_BY_TYPE["track"] | 1 << BAR) & ~self._get_banned_mask(track_index, is_bar_empty=False)
        select_token = partial(self._context.sampler.sample_token, params=self._params)
        return self._decode_token(self._window.grammar.allowed_tokens & token_mask, select_token)

    def _decode_track(self, track_index: int) -> Generator[None, Logits, int]:
        """Decode the tokens after a `track` token, again if they miss the track's target. Return the next token."""
        target = self._targets[track_index]
        max_attempts = _MAX_TRACK_ATTEMPTS if self._context.request.enforce_track_controls else 1
        track_context = self._build_track_context(track_index)
        bar = EncodedBar(
            track_context.bar.timing, EncodedBar.from_parsed_bar(track_context.bar).track_bars[:track_index]
        )
        budget = self._out_of_scale_budget
        attempts: list[_TrackAttempt] = []
        while not attempts or (attempts[-1].miss_count and len(attempts) < max_attempts):
            if attempts:
                self._restart_bar(bar, track_index, target.get_input_controls(is_retry=True))
                self._window.append_token(TOKEN_IDS["track"][track_index])
            attempts.append((yield from self._sample_track(track_context, budget, len(attempts))))
        best = min(attempts, key=lambda attempt: attempt.miss_count)
        if best is not attempts[-1]:
            self._restart_bar(bar._replace(track_bars=(*bar.track_bars, best.tokens)), track_index, best.controls)
            self._window.append_token(best.next_token)
        self._sustained_notes[track_index] = best.sustained_notes
        self._out_of_scale_budget = best.out_of_scale_budget
        return best.next_token

    def _restart_bar(self, bar: EncodedBar, track_index: int, controls: TrackControls) -> None:
        """Replace the current bar's tokens by those of `bar`, and condition `track_index` on `controls`."""
        track_controls = list(self._conditioning.track_controls)
        track_controls[track_index] = controls
        self._conditioning = self._conditioning._replace(track_controls=tuple(track_controls))
        self._context.rewind_window()
        self._window.begin_bar(self._conditioning, bar.timing)
        self._window.append_track_bars(bar.track_bars)

    def _sample_track(
        self, track_context: TrackBarContext, out_of_scale_budget: float, attempt_index: int
    ) -> Generator[None, Logits, _TrackAttempt]:
        context, grammar = self._context, self._window.grammar
        track_index = track_context.track_index
        budget = OutOfScaleBudget(out_of_scale_budget)
        enforced_target = self._targets[track_index] if context.request.enforce_track_controls else NO_TARGET
        # A model without control inputs would miss a requested control, so it is constrained from the start.
        skips_first_attempt = any(enforced_target.controls) and not context.has_control_inputs
        build_controls = partial(
            build_control_constraints,
            target=enforced_target,
            metre=track_context.bar.timing.metre,
            miss_count=attempt_index + skips_first_attempt,
        )
        selector = ConstrainedTokenSelector(
            context.sampler,
            self._params,
            build_constraints(track_context, budget, build_controls),
            partial(self._replay_reference, track_context, enforced_target, budget),
        )
        token_mask = ~self._get_banned_mask(track_index, is_bar_empty=False)
        forced_tokens = self._encode_forced_first_beat(track_index)
        while True:
            forced_mask = grammar.allowed_tokens & 1 << forced_tokens.pop(0) if forced_tokens else 0
            token = yield from self._decode_token(
                forced_mask or grammar.allowed_tokens & token_mask, selector.select_token
            )
            if TOKEN_TYPES[token] in TRACK_BAR_TYPES:
                selector.constraints.advance(token)
            elif token == BAR or TOKEN_TYPES[token] == "track":
                break
        track_bar = grammar.bars[-1].track_bars[track_index]
        assert track_bar is not None
        return _TrackAttempt(
            miss_count=self._count_misses(enforced_target, track_bar, track_index),
            controls=self._conditioning.track_controls[track_index],
            tokens=track_bar.tokens,
            next_token=token,
            sustained_notes=selector.constraints.state.sustained_notes,
            out_of_scale_budget=budget.note_count,
        )

    def _decode_token(self, token_mask: int, select_token: TokenSelector) -> Generator[None, Logits, int]:
        self._is_forced = self._is_forced and token_mask.bit_count() == 1
        return self._context.decode_token(token_mask, select_token)

    def _count_misses(self, target: TrackTarget, track_bar: ParsedTrackBar, track_index: int) -> int:
        return count_misses(target, track_bar, self._tracks[track_index], self._context.header.global_transposition)

    def _replay_reference(
        self, track_context: TrackBarContext, target: TrackTarget, budget: OutOfScaleBudget, token: int
    ) -> ConstraintSet | None:
        """Replay the bar that a reference names through new constraints. If valid, return them and update `budget`."""
        references = self._window.grammar.references
        track_bar = next(track_bar for track_bar, reference in references.items() if reference == token)
        if track_bar.tokens in track_context.banned_patterns:
            return None
        if TOKEN_TYPES[token] == "copy" and not self._may_double(track_context.track_index):
            return None
        if self._count_misses(target, track_bar, track_context.track_index):
            return None
        trial_budget = OutOfScaleBudget(budget.note_count)
        constraints = build_constraints(track_context, trial_budget)
        if not constraints.try_replay(track_bar.tokens):
            return None
        budget.note_count = trial_budget.note_count
        return constraints

    def _may_double(self, track_index: int) -> bool:
        edit_context = self._context.request.edit_context
        if edit_context and track_index in edit_context.no_copy_tracks:
            return False
        return self._tracks[track_index].role != LEAD

    def _get_banned_mask(self, last_track_index: int, is_bar_empty: bool) -> int:
        """Return the tokens that open a silent track, skip a required one, or close an empty bar."""
        banned_mask = _ALWAYS_BANNED_MASK | get_token_mask("track", self._plan.silent_tracks)
        if pending_tracks := [index for index in self._required_tracks if index > last_track_index]:
            skipping_mask = get_token_mask("track", range(min(pending_tracks) + 1, len(self._tracks)))
            return banned_mask | 1 << BAR | skipping_mask
        can_fill_bar = is_bar_empty and len(self._plan.silent_tracks) < len(self._tracks)
        return banned_mask | 1 << BAR if can_fill_bar else banned_mask

    def _get_banned_timing_mask(self) -> int:
        """Return the tempo and metre tokens that may not open this bar."""
        fixed, conditioning = self._context.request.fixed_attributes, self._plan.conditioning
        # The header sets the first bar's timing, and a form or a loop changes it only between sections.
        keeps_timing = not self._previous_bars or (conditioning.goal and not _is_section_start(self._plan))
        banned_mask = 0
        if keeps_timing or fixed.tempo or conditioning.difficulty == LOW:
            banned_mask |= MASK_BY_TYPE["tempo"]
        if keeps_timing or fixed.metre or fixed.swing:
            banned_mask |= MASK_BY_TYPE["beats"]
        if fixed.swing:
            banned_mask |= MASK_BY_TYPE["swing"]
        return banned_mask

    def _build_track_context(self, track_index: int) -> TrackBarContext:
        previous_notes: SustainedNotes = ()
        # A section may be repeated after any other section, so no tie leads into it.
        if self._previous_bars and not _is_section_start(self._plan):
            previous_notes = self._previous_bars[-1].sustained_notes.get(track_index, ())
        return TrackBarContext(
            request=self._context.request,
            header=self._context.header,
            plan=self._plan,
            bar=self._window.grammar.bars[-1],
            track_index=track_index,
            capo=self._context.capos[track_index],
            is_first_bar=not self._previous_bars,
            previous_notes=previous_notes,
            banned_patterns=self._find_banned_patterns(track_index),
        )

    def _find_banned_patterns(self, track_index: int) -> tuple[TokenIds, ...]:
        """Return the bars that this track must not repeat. Tracks after the first pitched one just follow it."""
        if track_index == self._plan.soloist:
            return tuple(track_bar.tokens for track_bar in self._window.grammar.references)
        if any(self._tracks[index].tuning for index in self._sustained_notes):
            return ()
        plan = self._plan
        patterns = []
        if plan.replaced_track_bars and plan.replaced_track_bars[track_index]:
            patterns.append(plan.replaced_track_bars[track_index])
        if plan.max_lookback_bars is not None and self._tracks[track_index].tuning:
            for track_bar, reference in self._window.grammar.references.items():
                if TOKEN_TYPES[reference] == "ago" and TOKEN_VALUES[reference] > plan.max_lookback_bars:
                    patterns.append(track_bar.tokens)
        return tuple(patterns)

    def _encode_forced_first_beat(self, track_index: int) -> list[int]:
        beat = self._plan.forced_first_beats.get(track_index)
        if beat is None:
            return []
        fretboard = get_fretboard(self._tracks[track_index].tuning, self._context.header.global_transposition)
        return BarEncoder(fretboard).encode_first_beat(beat)
