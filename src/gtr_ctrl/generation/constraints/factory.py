"""Selecting the constraints of one track in one bar from the bar's plan."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gtr_ctrl.generation.constraints.base import Constraint, ConstraintSet
from gtr_ctrl.generation.constraints.harmony import (
    BassFollowsGuitarsConstraint,
    ChordChangeConstraint,
    HarmonyConstraint,
    OutOfScaleBudget,
    collect_guitar_pitch_classes,
)
from gtr_ctrl.generation.constraints.novelty import NoveltyConstraint
from gtr_ctrl.generation.constraints.playability import PlayabilityConstraint
from gtr_ctrl.generation.constraints.style import (
    EasyTechniqueConstraint,
    FinalChordConstraint,
    MinDurationConstraint,
    RoleConstraint,
)
from gtr_ctrl.generation.constraints.track_state import SustainedNotes, TrackBarState
from gtr_ctrl.generation.request import LOW, BarPlan, GenerationRequest
from gtr_ctrl.score import QUARTER
from gtr_ctrl.score.harmony import ALL_PITCH_CLASSES
from gtr_ctrl.score.instruments import BASS, CLEAN, DISTORTED, LEAD
from gtr_ctrl.tokenization.compact.bar_encoding import TokenIds
from gtr_ctrl.tokenization.compact.grammar import ParsedBar
from gtr_ctrl.tokenization.compact.header import Header, get_fretboard

_EASY_MIN_NOTE_SECONDS = 0.17


class TrackBarContext(NamedTuple):
    """Everything that the constraints of one track in one bar depend on."""

    request: GenerationRequest
    header: Header
    plan: BarPlan
    bar: ParsedBar  # its timing, and the tracks that precede this one
    track_index: int
    capo: int
    is_first_bar: bool
    previous_notes: SustainedNotes
    banned_patterns: tuple[TokenIds, ...]


def build_constraints(
    context: TrackBarContext,
    budget: OutOfScaleBudget,
    build_controls: Callable[[TrackBarState], Sequence[Constraint]] = lambda _: (),
) -> ConstraintSet:
    """Return constraints at the start of the bar. They update `budget` as they advance."""
    header = context.header
    fretboard = get_fretboard(header.all_tracks[context.track_index].tuning, header.global_transposition)
    bar_ticks = context.bar.timing.metre.ticks
    state = TrackBarState(fretboard, header.global_transposition, bar_ticks, context.previous_notes)
    hard = [PlayabilityConstraint(state, context.capo)]
    return ConstraintSet(state, hard, _build_soft_constraints(context, state, budget), build_controls(state))


def _build_soft_constraints(
    context: TrackBarContext, state: TrackBarState, budget: OutOfScaleBudget
) -> list[Constraint]:
    request, header, plan = context.request, context.header, context.plan
    track = header.all_tracks[context.track_index]
    chords = plan.conditioning.chords
    is_easy = plan.conditioning.difficulty == LOW
    constraints: list[Constraint] = []

    if plan.is_final:  # it determines every duration, so no other duration constraint applies
        constraints.append(FinalChordConstraint(state))
    else:
        if is_easy:
            min_ticks = round(_EASY_MIN_NOTE_SECONDS * context.bar.timing.tempo / 60 * QUARTER)
            constraints.append(MinDurationConstraint(state, min_ticks))
        if len(chords) > 1:
            constraints.append(ChordChangeConstraint(state, len(chords)))
    if is_easy:
        constraints.append(EasyTechniqueConstraint(state, track.role))
    if track.role:
        constraints.append(RoleConstraint(state, track.role))
    if context.banned_patterns and not chords:
        constraints.append(NoveltyConstraint(state, context.banned_patterns))
    if request.edit_context and track.instrument == BASS and not chords:
        guitar_bars = [
            track_bar
            for other, track_bar in zip(header.all_tracks, context.bar.track_bars, strict=True)
            if track_bar and other.instrument in (DISTORTED, CLEAN)
        ]
        guitar_pitch_classes = collect_guitar_pitch_classes(guitar_bars, header.global_transposition)
        if guitar_pitch_classes and not context.request.is_plain_opening:
            constraints.append(BassFollowsGuitarsConstraint(state, guitar_pitch_classes))

    # A new take in a requested key opens on the tonic.
    first_root = None
    if context.is_first_bar and request.musical_controls.key and plan.conditioning.key and not request.edit_context:
        first_root = plan.conditioning.key.tonic
    # The harmony constraint also accrues the budget, so it accompanies every other soft constraint.
    if constraints or chords or plan.scale != ALL_PITCH_CLASSES or first_root is not None:
        is_main_accompaniment = track.role != LEAD and (context.track_index == 0 or plan.is_final)
        plays_chord_root = track.instrument == BASS or is_main_accompaniment
        constraints.append(
            HarmonyConstraint(
                state, budget, plan.scale, chords, plays_chord_root=plays_chord_root, first_root=first_root
            )
        )
    return constraints
