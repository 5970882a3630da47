"""Selecting the control constraints of one track in one bar from its `TrackTarget`."""

from collections.abc import Callable, Iterator

from gtr_ctrl.generation.constraints.base import Constraint
from gtr_ctrl.generation.constraints.grooves import GrooveConstraint
from gtr_ctrl.generation.constraints.ranges import OnsetCountConstraint, RegisterConstraint
from gtr_ctrl.generation.constraints.techniques import (
    CONTINUOUS_TECHNIQUES,
    TECHNIQUE_MASKS,
    BannedTokensConstraint,
    ContinuousTechniqueConstraint,
    TechniqueConstraint,
)
from gtr_ctrl.generation.constraints.textures import (
    ArpeggioConstraint,
    ChordOpeningConstraint,
    ChordTonesConstraint,
    FingerstyleConstraint,
    FullChordsConstraint,
    PowerChordsConstraint,
    RiffConstraint,
    SingleNotesConstraint,
)
from gtr_ctrl.generation.constraints.track_state import TrackBarState
from gtr_ctrl.generation.control_rules import get_value_range
from gtr_ctrl.generation.track_targets import TrackTarget
from gtr_ctrl.score import Metre
from gtr_ctrl.tokenization.compact.track_controls import TrackControls

_TEXTURE_CONSTRAINTS: dict[str, Callable[[TrackBarState], Constraint]] = {
    "single-notes": SingleNotesConstraint,
    "power-chords": PowerChordsConstraint,
    "chords": FullChordsConstraint,
    "riff": RiffConstraint,
    "arpeggio": ArpeggioConstraint,
    "fingerstyle": FingerstyleConstraint,
}
_TEXTURE_ONSET_COUNTS = {"riff": "3+", "arpeggio": "4+", "fingerstyle": "4+"}
_CHORD_DEPTHS = {"power-chords": 4, "riff": 4, "chords": 10, "fingerstyle": 16}  # semitones below a chord's mean pitch


def build_control_constraints(
    state: TrackBarState, *, target: TrackTarget, metre: Metre, miss_count: int
) -> list[Constraint]:
    """Return the constraints for a bar after `miss_count` attempts have missed `target`.

    Constraints make lines stiff, so a control gets one only after the model has missed it despite its conditioning.
    """
    input_controls = target.get_input_controls(is_retry=miss_count > 0)
    constraints = list(_iter_chord_constraints(state, target, input_controls.texture))
    if miss_count > 0:
        constraints += _iter_control_constraints(state, input_controls if miss_count > 1 else target.controls, metre)
    return constraints


def _iter_chord_constraints(state: TrackBarState, target: TrackTarget, texture: str | None) -> Iterator[Constraint]:
    if target.chord_tones:
        yield ChordTonesConstraint(state, target.chord_tones, texture)
    if target.bass_notes:
        yield ChordOpeningConstraint(state, len(target.bass_notes))


def _iter_control_constraints(state: TrackBarState, controls: TrackControls, metre: Metre) -> Iterator[Constraint]:
    texture = controls.texture or ""
    if onset_count := controls.onset_count or _TEXTURE_ONSET_COUNTS.get(texture):
        yield OnsetCountConstraint(state, *get_value_range(onset_count))
    if texture:
        yield GrooveConstraint(state, texture, metre) if state.is_drums else _TEXTURE_CONSTRAINTS[texture](state)
    if texture == "riff":
        yield BannedTokensConstraint(TECHNIQUE_MASKS["let-ring"])
    if texture == "arpeggio" and controls.technique != "let-ring":
        yield ContinuousTechniqueConstraint(state, "let-ring")
    if controls.technique == "plain":
        yield BannedTokensConstraint(sum(TECHNIQUE_MASKS.values()))
    elif controls.technique in CONTINUOUS_TECHNIQUES:
        yield ContinuousTechniqueConstraint(state, controls.technique)
    elif controls.technique:
        yield TechniqueConstraint(state, controls.technique)
    if controls.register:
        yield RegisterConstraint(state, *get_value_range(controls.register), _CHORD_DEPTHS.get(texture, 0))
