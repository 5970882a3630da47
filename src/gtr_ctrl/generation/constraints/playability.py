"""The hard constraint. The grammar accepts whatever occurs in real tabs; these rules keep a take playable."""

from functools import cache

from gtr_ctrl.generation.constraints.base import Constraint
from gtr_ctrl.generation.constraints.track_state import (
    CHORD_TYPES,
    DEAD_CHORD,
    DEAD_NOTE,
    NOTE_TYPES,
    FretsByString,
    TrackBarState,
)
from gtr_ctrl.score import WHOLE, Duration
from gtr_ctrl.score.playability import is_playable_chord, is_playable_drum_hit
from gtr_ctrl.tokenization.compact.bar_encoding import DURATION_TICKS
from gtr_ctrl.tokenization.compact.vocabulary import TOKEN_IDS, TOKEN_TYPES, TOKEN_VALUES

_GRID_TICKS = WHOLE // 64
# After this many beats, a voice takes the longest durations: alphaTab rejects a GP5 voice of over 100 beats in a bar.
_MAX_FREE_BEATS = 64
_DRUM_TIE = TOKEN_IDS["note_effect"]["tie", True]


@cache
def _is_valid_duration(token: int, remaining_ticks: int) -> bool:
    """Return whether the bar can be completed after this duration, by finishing its tuplet on the 64th-note grid."""
    duration = TOKEN_VALUES[token]
    if duration.dots > 1:
        return False
    ticks_after = remaining_ticks - DURATION_TICKS[token]
    tuplet_step = Duration(64, 0, duration.tuplet).ticks
    remainders = range(ticks_after, ticks_after - duration.tuplet[0] * tuplet_step, -tuplet_step)
    return any(remainder >= 0 and remainder % _GRID_TICKS == 0 for remainder in remainders)


@cache
def find_longest_duration(remaining_ticks: int) -> int:
    """Return the token of the longest duration after which the bar can be completed."""
    valid_tokens = [token for token in DURATION_TICKS if _is_valid_duration(token, remaining_ticks)]
    return max(valid_tokens, key=DURATION_TICKS.__getitem__)


class PlayabilityConstraint(Constraint):
    """Allows only full bars that one musician can play. After any allowed token, the bar can still be completed."""

    def __init__(self, state: TrackBarState, capo: int = 0) -> None:
        self._state = state
        self._capo = capo

    def is_allowed(self, token: int) -> bool:
        state = self._state
        token_type = TOKEN_TYPES[token]
        if token_type == "duration":
            if state.beat_count >= _MAX_FREE_BEATS:
                return token == find_longest_duration(state.remaining_ticks)
            return _is_valid_duration(token, state.remaining_ticks)
        if token_type in CHORD_TYPES:
            return self._is_playable(state.get_frets_after(token))
        if token_type == "voice":
            # Guitar Pro 5 stores two voices, and the second needs a string that the first does not use.
            used_strings = {string_index for beat in state.first_voice_beats for string_index in beat.frets}
            return state.voice_index == 0 and len(used_strings) < len(state.open_pitches)
        if token in (DEAD_NOTE, DEAD_CHORD):  # a tied note cannot be muted
            note_types = [TOKEN_TYPES[note] for note in state.chord_tokens if TOKEN_TYPES[note] in NOTE_TYPES]
            muted_types = note_types[-1:] if token == DEAD_NOTE else note_types
            return "tie" not in muted_types
        return token != _DRUM_TIE

    def _is_playable(self, frets_by_string: FretsByString) -> bool:
        if self._state.is_drums:
            return is_playable_drum_hit(frets_by_string)
        frets = frets_by_string.values()
        if None in frets or not is_playable_chord(frets, self._capo):
            return False
        for other in self._state.first_voice_frets:
            if not (other.keys().isdisjoint(frets_by_string) and is_playable_chord((*frets, *other.values()))):
                return False
        return True
