"""Control constraints for drums. They require only the hits that define a groove; the model adds the others."""

from gtr_ctrl.generation.constraints.base import Constraint
from gtr_ctrl.generation.constraints.track_state import CHORD_TYPES, TrackBarState
from gtr_ctrl.generation.track_targets import KICK_MASK, SNARE_MASK, TOM_MASK
from gtr_ctrl.score import QUARTER, Metre
from gtr_ctrl.tokenization.bitsets import to_bitmask
from gtr_ctrl.tokenization.compact.bar_encoding import DURATION_TICKS
from gtr_ctrl.tokenization.compact.vocabulary import AGAIN, MASK_BY_TYPE, TOKEN_TYPES

_EIGHTH = QUARTER // 2
_CYMBAL_MASK = MASK_BY_TYPE["drum"] & ~(KICK_MASK | SNARE_MASK | TOM_MASK)  # and other percussion


def _get_required_hits(groove: str, metre: Metre) -> dict[int, tuple[int, ...]]:
    """Return, by tick, the token masks of which the hit must contain one drum each."""
    ticks = metre.ticks
    match groove:
        case "beat":
            is_compound = metre.unit == 8 and metre.beats % 3 == 0
            return {0: (KICK_MASK, _CYMBAL_MASK), 3 * _EIGHTH if is_compound else QUARTER: (SNARE_MASK,)}
        case "backbeat":
            return {0: (KICK_MASK,), QUARTER: (SNARE_MASK,), 3 * QUARTER: (SNARE_MASK,)}
        case "half-time":
            return {0: (KICK_MASK,), ticks // 2: (SNARE_MASK,)}
        case "fast-beat":
            return {tick: (SNARE_MASK if tick % QUARTER else KICK_MASK,) for tick in range(0, ticks, _EIGHTH)}
        case "double-kick":
            return dict.fromkeys(range(0, ticks, _EIGHTH // 2), (KICK_MASK,))
        case "fill":
            return dict.fromkeys(range(0, ticks, _EIGHTH)[-3:], (TOM_MASK,))
    return {}


# Drums that may sound only where the groove requires them.
_RESTRICTED_MASKS = {
    "beat": TOM_MASK,
    "backbeat": SNARE_MASK,
    "half-time": SNARE_MASK,
    "fast-beat": TOM_MASK,
    "light": SNARE_MASK | TOM_MASK,
}


class GrooveConstraint(Constraint):
    """Keeps a bar in `groove`, one of DRUM_TEXTURES."""

    def __init__(self, state: TrackBarState, groove: str, metre: Metre) -> None:
        self._state = state
        self._required_hits = _get_required_hits(groove, metre)
        self._restricted_mask = _RESTRICTED_MASKS.get(groove, 0)

    def is_allowed(self, token: int) -> bool:
        state = self._state
        token_type = TOKEN_TYPES[token]
        required_masks = self._required_hits.get(state.start_tick, ()) if state.beat_count else ()
        tokens = state.chord_tokens if state.frets or token == AGAIN else []
        hit_mask = to_bitmask([*tokens, token])
        missing_masks = [mask for mask in required_masks if not mask & hit_mask]
        if token_type in CHORD_TYPES:
            if hit_mask & self._restricted_mask & ~sum(required_masks):
                return False
            # The drums of a hit are in ascending order, so a missing drum needs a higher token than this one.
            return not missing_masks or (token != AGAIN and all(mask >> token for mask in missing_masks))
        if missing_masks:
            return False
        if token_type == "duration":
            return not any(0 < tick - state.end_tick < DURATION_TICKS[token] for tick in self._required_hits)
        return True
