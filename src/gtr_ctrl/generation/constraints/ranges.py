"""Control constraints that keep a bar's onset count or its mean pitch in a range."""

from math import ceil
from statistics import fmean

from gtr_ctrl.generation.constraints.base import Constraint
from gtr_ctrl.generation.constraints.track_state import CHORD_TYPES, TrackBarState
from gtr_ctrl.score import QUARTER
from gtr_ctrl.tokenization.compact.bar_encoding import DURATION_TICKS
from gtr_ctrl.tokenization.compact.vocabulary import TOKEN_TYPES

_GRID_TICKS = (QUARTER, QUARTER // 2, QUARTER // 4, QUARTER // 6, QUARTER // 8)


class OnsetCountConstraint(Constraint):
    """Paces the bar so that it has from `minimum` to `maximum` onsets, without a burst or a silence at its end."""

    allows_rest_instead = True

    def __init__(self, state: TrackBarState, minimum: int, maximum: int) -> None:
        self._state = state
        self._minimum = minimum
        self._maximum = maximum
        # The rest of the bar must be able to reach the range with onsets that are between these distances apart.
        self._min_step = next((step for step in _GRID_TICKS if state.bar_ticks // step >= minimum), _GRID_TICKS[-1])
        self._max_step = 2 * state.bar_ticks / maximum

    def is_allowed(self, token: int) -> bool:
        state = self._state
        token_type = TOKEN_TYPES[token]
        if token_type == "voice":
            return False
        onset_count = len(state.earlier_onsets) + state.has_onset
        if token_type in CHORD_TYPES and token_type != "tie":
            return state.has_onset or onset_count < self._maximum
        if not state.frets and state.beat_count and not self._can_reach_minimum(onset_count, state.remaining_ticks):
            return False  # the beat would be a rest or a tie
        if token_type != "duration" or onset_count >= self._maximum:
            return True
        remaining_ticks = state.remaining_ticks - DURATION_TICKS[token]
        fits_maximum = onset_count + 1 + ceil(remaining_ticks / self._max_step) <= self._maximum
        return fits_maximum and self._can_reach_minimum(onset_count + 1, remaining_ticks)

    def _can_reach_minimum(self, onset_count: int, remaining_ticks: int) -> bool:
        return onset_count + remaining_ticks // self._min_step >= self._minimum


class RegisterConstraint(Constraint):
    """Keeps the mean pitch from `minimum` to `maximum`, which are MIDI pitches without the transposition.

    A chord is decoded from its lowest note, which may be up to `chord_depth` semitones below the range.
    """

    def __init__(self, state: TrackBarState, minimum: int, maximum: int, chord_depth: int) -> None:
        self._state = state
        self._minimum = minimum + state.transposition
        self._maximum = maximum + state.transposition
        self._chord_depth = chord_depth
        self._pitches: list[int] = []

    def is_allowed(self, token: int) -> bool:
        if TOKEN_TYPES[token] not in ("note", "again"):
            return True
        pitches = self._state.get_pitches_after(token)[len(self._state.frets) :]
        if self._minimum <= fmean(self._pitches + pitches) <= self._maximum:
            return True
        is_too_low = bool(self._pitches) and fmean(self._pitches) < self._minimum
        chord_depth = 0 if is_too_low and not self._state.frets else self._chord_depth
        return self._minimum - chord_depth <= fmean(pitches) <= self._maximum

    def advance(self, token: int) -> None:
        if TOKEN_TYPES[token] == "note":
            self._pitches.append(self._state.get_pitch(token))
