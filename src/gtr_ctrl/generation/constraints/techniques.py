"""Control constraints on playing techniques."""

from gtr_ctrl.generation.constraints.base import Constraint
from gtr_ctrl.generation.constraints.track_state import EFFECT_TYPES, NOTE_TYPES, TrackBarState
from gtr_ctrl.score.playability import HARMONIC_FRETS
from gtr_ctrl.tokenization.bitsets import to_bitmask
from gtr_ctrl.tokenization.compact.track_controls import TECHNIQUE_BY_EFFECT
from gtr_ctrl.tokenization.compact.vocabulary import AGAIN, MASK_BY_TYPE, TOKEN_TYPES, TOKEN_VALUES, TOKENS

TECHNIQUE_MASKS = {
    technique: to_bitmask(
        token
        for token, (token_type, value) in enumerate(TOKENS)
        if token_type in EFFECT_TYPES and TECHNIQUE_BY_EFFECT.get(value[0]) == technique
    )
    for technique in TECHNIQUE_BY_EFFECT.values()
}
CONTINUOUS_TECHNIQUES = ("palm-mute", "let-ring", "tremolo")  # they apply to a passage instead of to one note


class BannedTokensConstraint(Constraint):
    """Rejects the tokens of `token_mask`."""

    def __init__(self, token_mask: int) -> None:
        self._token_mask = token_mask

    def is_allowed(self, token: int) -> bool:
        return not self._token_mask >> token & 1


class ContinuousTechniqueConstraint(Constraint):
    """Keeps `technique`, one of CONTINUOUS_TECHNIQUES, on at least half of the onsets so far."""

    def __init__(self, state: TrackBarState, technique: str) -> None:
        self._state = state
        self._effect_mask = TECHNIQUE_MASKS[technique]
        self._marked_onset_count = 0  # before the current beat
        self._is_beat_marked = False
        self._was_chord_marked = False  # the chord that `again` repeats, with its effects

    def is_allowed(self, token: int) -> bool:
        state = self._state
        if 2 * self._marked_onset_count > len(state.earlier_onsets) or self._effect_mask >> token & 1:
            return True
        if token == AGAIN:
            return self._was_chord_marked
        is_part_of_note = TOKEN_TYPES[token] in NOTE_TYPES or TOKEN_TYPES[token] == "note_effect"
        return is_part_of_note or not state.has_onset or self._has_technique()

    def advance(self, token: int) -> None:
        if self._effect_mask >> token & 1:
            self._is_beat_marked = True
        elif TOKEN_TYPES[token] == "duration" and self._state.frets:
            self._was_chord_marked = self._has_technique()
            self._marked_onset_count += self._was_chord_marked and self._state.has_onset
            self._is_beat_marked = False

    def get_substitutes(self, token: int) -> int:
        return self._effect_mask & MASK_BY_TYPE["chord_effect"]

    def _has_technique(self) -> bool:
        return self._was_chord_marked if self._state.repeats_chord else self._is_beat_marked


class TechniqueConstraint(Constraint):
    """Puts `technique` on at least one note that can take it.

    It is favoured until the model uses it, so that the model chooses the note, and is required only late in the bar.
    """

    def __init__(self, state: TrackBarState, technique: str) -> None:
        self._state = state
        self._technique = technique
        self._effect_mask = TECHNIQUE_MASKS[technique]
        self._is_present = False
        self._legato_origin: tuple[int, int, int] | None = None  # its end tick, string index and fret
        # Legato needs a following note in the bar.
        self._due_tick = state.bar_ticks // 2 if technique == "legato" else 3 * state.bar_ticks // 4

    def is_allowed(self, token: int) -> bool:
        state = self._state
        token_type = TOKEN_TYPES[token]
        if self._effect_mask >> token & 1:
            return self._is_playable(token)
        if self._legato_origin and self._legato_origin[0] == state.start_tick and not state.frets:
            _, origin_string, origin_fret = self._legato_origin
            if token_type != "note":
                return False
            string_index, fret = state.get_position(token)
            return string_index == origin_string and fret != origin_fret
        if self._is_present or state.end_tick < self._due_tick or token_type in NOTE_TYPES:
            return True
        if token == AGAIN:  # no note effect can follow it
            return self._technique == "tap-slap"
        return not state.frets or token_type == "note_effect" or not self._can_take_technique()

    def advance(self, token: int) -> None:
        if self._effect_mask >> token & 1 and not self._is_present:
            self._is_present = True
            if self._technique == "legato":
                self._legato_origin = (self._state.end_tick, *self._get_last_position())

    def get_substitutes(self, token: int) -> int:
        return self._effect_mask if self._state.frets else 0

    def get_favoured_tokens(self) -> int:
        return 0 if self._is_present else self._effect_mask

    def _can_take_technique(self) -> bool:
        match self._technique:
            case "bend" | "vibrato":
                return self._get_last_position()[1] > 0
            case "legato":
                return self._state.remaining_ticks > 0
            case "dead":
                return not self._state.has_tie
        return True

    def _is_playable(self, token: int) -> bool:
        if TOKEN_VALUES[token] == ("harmonic", "natural"):
            return self._get_last_position()[1] in HARMONIC_FRETS
        return self._is_present or self._can_take_technique()

    def _get_last_position(self) -> tuple[int, int]:
        """Return the string index and the fret of the latest note."""
        return next(reversed(self._state.frets.items()))
