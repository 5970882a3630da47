"""A soft constraint that stops a track from reproducing a banned bar note by note."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from gtr_ctrl.generation.constraints.base import Constraint
from gtr_ctrl.generation.constraints.track_state import CHORD_TYPES, NOTE_TYPES, TrackBarState
from gtr_ctrl.tokenization.compact.bar_encoding import DURATION_TICKS, TokenIds
from gtr_ctrl.tokenization.compact.vocabulary import AGAIN, TOKEN_PITCHES, TOKEN_TYPES, VOICE

# The largest share of a banned bar's onsets that a new bar may repeat.
_MAX_SHARED_ONSETS = 0.5
_MAX_SHARED_DRUM_ONSETS = 0.85

_Onset = tuple[int, int, int]  # start tick, end tick, and the `_get_note_key` of the lowest note


def _get_note_key(token: int) -> int:
    """Return a note's pitch, so that another string does not make it new. Ties and drums get negative keys."""
    return TOKEN_PITCHES[token] or -token


@lru_cache(maxsize=1024)
def _extract_onsets(tokens: TokenIds) -> frozenset[_Onset]:
    """Return the onsets of a track bar's first voice."""
    onsets = set()
    tick = 0
    note_key = 0
    for token, next_token in pairwise(tokens):
        if token == VOICE:
            break
        if TOKEN_TYPES[token] != "duration":
            continue
        if TOKEN_TYPES[next_token] in NOTE_TYPES:
            note_key = _get_note_key(next_token)
        if TOKEN_TYPES[next_token] in CHORD_TYPES:
            onsets.add((tick, tick + DURATION_TICKS[token], note_key))
        tick += DURATION_TICKS[token]
    return frozenset(onsets)


class NoveltyConstraint(Constraint):
    """Limits the onsets that this bar shares with each of `banned_patterns`, the tokens of other track bars."""

    def __init__(self, state: TrackBarState, banned_patterns: Iterable[TokenIds]) -> None:
        self._state = state
        self._banned_onsets = [_extract_onsets(tokens) for tokens in banned_patterns]
        self._max_share = _MAX_SHARED_DRUM_ONSETS if state.is_drums else _MAX_SHARED_ONSETS
        self._onsets: set[_Onset] = set()

    def is_allowed(self, token: int) -> bool:
        if TOKEN_TYPES[token] not in CHORD_TYPES or self._state.frets:
            return True
        onset = self._make_onset(self._state.chord_tokens[0] if token == AGAIN else token)
        return all(
            onset not in banned or len(banned & self._onsets) + 1 <= self._max_share * len(banned)
            for banned in self._banned_onsets
        )

    def advance(self, token: int) -> None:
        if TOKEN_TYPES[token] in NOTE_TYPES and not self._state.frets:
            self._onsets.add(self._make_onset(token))

    def _make_onset(self, token: int) -> _Onset:
        return self._state.start_tick, self._state.end_tick, _get_note_key(token)
