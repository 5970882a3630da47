"""Soft constraints on how a track plays: its role, easy difficulty, and the final chord."""

from gtr_ctrl.generation.constraints.base import Constraint
from gtr_ctrl.generation.constraints.playability import find_longest_duration
from gtr_ctrl.generation.constraints.track_state import CHORD_TYPES, EFFECT_TYPES, TrackBarState
from gtr_ctrl.score.instruments import LEAD, RHYTHM
from gtr_ctrl.tokenization.compact.bar_encoding import DURATION_TICKS
from gtr_ctrl.tokenization.compact.vocabulary import TOKEN_TYPES, TOKEN_VALUES

_LEAD_MAX_SEMITONES_BELOW_TOP_STRING = 9
_LEAD_MAX_CHORD_SIZE = 2

_EASY_MAX_FRET = 9
_EASY_MAX_LEAD_FRET = 15
_EASY_MAX_FRET_DISTANCE = 2
_EASY_MAX_FRETTED_NOTES = 4
_ADVANCED_EFFECTS = frozenset(
    ("bend", "harmonic", "trill", "tremolo", "grace", "technique", "whammy", "whammy_vibrato", "rasgueado")
)


class RoleConstraint(Constraint):
    """A lead plays one voice of high single or double notes. A rhythm part's lowest note is below the top string."""

    def __init__(self, state: TrackBarState, role: str) -> None:
        self._state = state
        self._role = role
        self._top_string_pitch = max(state.open_pitches.values(), default=0)

    def is_allowed(self, token: int) -> bool:
        token_type = TOKEN_TYPES[token]
        if token_type == "voice":
            return self._role != LEAD
        if token_type not in CHORD_TYPES or self._state.is_drums:
            return True
        pitches = self._state.get_pitches_after(token)
        if self._role == LEAD:
            min_pitch = self._top_string_pitch - _LEAD_MAX_SEMITONES_BELOW_TOP_STRING
            return len(pitches) <= _LEAD_MAX_CHORD_SIZE and pitches[0] >= min_pitch
        return self._role != RHYTHM or pitches[0] < self._top_string_pitch


class EasyTechniqueConstraint(Constraint):
    """For beginners: one voice, narrow chord shapes on low frets, and no advanced effects."""

    def __init__(self, state: TrackBarState, role: str | None = None) -> None:
        self._state = state
        self._max_fret = _EASY_MAX_LEAD_FRET if role == LEAD else _EASY_MAX_FRET

    def is_allowed(self, token: int) -> bool:
        token_type = TOKEN_TYPES[token]
        if token_type in CHORD_TYPES:
            frets = [fret for fret in self._state.get_frets_after(token).values() if fret]
            if not frets:
                return True
            max_fret = min(self._max_fret, min(frets) + _EASY_MAX_FRET_DISTANCE)
            return max(frets) <= max_fret and len(frets) <= _EASY_MAX_FRETTED_NOTES
        if token_type in EFFECT_TYPES:
            effect_name, _ = TOKEN_VALUES[token]
            return effect_name not in _ADVANCED_EFFECTS
        return token_type != "voice"


class MinDurationConstraint(Constraint):
    """Rejects a beat shorter than `min_ticks`, and one that would leave less than that before the bar line."""

    def __init__(self, state: TrackBarState, min_ticks: int) -> None:
        self._state = state
        self._min_ticks = min_ticks

    def is_allowed(self, token: int) -> bool:
        if TOKEN_TYPES[token] != "duration":
            return True
        ticks = DURATION_TICKS[token]
        remaining_ticks = self._state.remaining_ticks
        return ticks >= min(self._min_ticks, remaining_ticks) and not 0 < remaining_ticks - ticks < self._min_ticks


class FinalChordConstraint(Constraint):
    """The last bar of a song: one onset in one voice, sustained to the bar line with the fewest ties."""

    allows_rest_instead = True

    def __init__(self, state: TrackBarState) -> None:
        self._state = state

    def is_allowed(self, token: int) -> bool:
        state = self._state
        token_type = TOKEN_TYPES[token]
        if token_type == "duration":
            first_beat_is_empty = state.beat_count == 1 and not state.frets
            return token == find_longest_duration(state.remaining_ticks) and not first_beat_is_empty
        if token_type in CHORD_TYPES:
            must_be_tie = state.beat_count > 1
            return (token_type == "tie") == must_be_tie
        return token_type != "voice"
