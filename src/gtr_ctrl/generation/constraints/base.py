"""The constraint protocol, and the composition of hard, soft and control constraints."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_
from typing import Protocol

from gtr_ctrl.generation.constraints.track_state import CHORD_TYPES, TrackBarState
from gtr_ctrl.tokenization.compact.vocabulary import AGAIN, MASK_BY_TYPE, TOKEN_TYPES


class Constraint(Protocol):
    """A rule for the tokens of one track in one bar. It reads the `TrackBarState` that it was constructed with."""

    # True if it rejects notes because of their timing rather than their pitch, so that a rest is a valid alternative.
    allows_rest_instead: bool = False

    def is_allowed(self, token: int) -> bool:
        """Return whether `token` may come next. It has no side effects."""

    def advance(self, token: int) -> None:
        """Record an accepted token, before the state is updated. `again` arrives as the tokens of its chord."""
        return

    def get_substitutes(self, token: int) -> int:
        """For a control constraint that rejects `token`, return the bitmask of the tokens to try first instead."""
        return MASK_BY_TYPE["duration"] if TOKEN_TYPES[token] == "duration" else 0

    def get_favoured_tokens(self) -> int:
        """For a control constraint, return the bitmask of the tokens to make more probable now."""
        return 0


class ConstraintSet:
    """The constraints of one track in one bar, with the state that they share.

    Hard constraints always leave a way to finish the bar. Soft constraints may reject every token, and the decoder
    then ignores them for that step. Control constraints are soft too, but are ignored first, so that the key and the
    chords outrank a track control. They also judge the `track` or `bar` token that ends the track's bar.
    """

    def __init__(
        self,
        state: TrackBarState,
        hard: Sequence[Constraint],
        soft: Sequence[Constraint] = (),
        controls: Sequence[Constraint] = (),
    ) -> None:
        self.state = state
        self._hard = hard
        self._soft = soft
        self._controls = controls
        self.has_controls = bool(controls)
        self._constraints = (*hard, *soft, *controls)
        self._note_rejected = False

    def is_allowed(self, token: int) -> bool:
        """Return whether all hard constraints allow `token`."""
        for constraint in self._hard:  # noqa: SIM110 - all() with a generator is slower, and this runs per token
            if not constraint.is_allowed(token):
                return False
        return True

    def is_preferred(self, token: int) -> bool:
        """Return whether all soft constraints allow `token`, which must satisfy the hard constraints."""
        for constraint in self._soft:
            if not constraint.is_allowed(token):
                return False
        return not (self._note_rejected and TOKEN_TYPES[token] == "duration")

    def satisfies_controls(self, token: int) -> bool:
        """Return whether all control constraints allow `token`, which must satisfy the hard constraints."""
        if self._note_rejected and TOKEN_TYPES[token] in ("track", "bar"):
            return False
        return all(constraint.is_allowed(token) for constraint in self._controls)

    def get_substitutes(self, token: int) -> int:
        """Return the substitutes that the first control constraint to reject `token` proposes."""
        return next((control.get_substitutes(token) for control in self._controls if not control.is_allowed(token)), 0)

    def get_favoured_tokens(self) -> int:
        return reduce(or_, (constraint.get_favoured_tokens() for constraint in self._controls), 0)

    def record_rejection(self, token: int) -> None:
        """Record that `token` was sampled but is not preferred.

        If it was a beat's first note, another note should replace it. A duration token would turn the beat into a
        rest, so durations are not preferred until the next `advance`.
        """
        if TOKEN_TYPES[token] not in CHORD_TYPES or self.state.frets:
            return
        if all(constraint.is_allowed(token) for constraint in self._constraints if constraint.allows_rest_instead):
            self._note_rejected = True

    def advance(self, token: int) -> None:
        """Update the constraints and the state with an accepted token."""
        self._note_rejected = False
        if token == AGAIN:
            for chord_token in tuple(self.state.chord_tokens):
                self.advance(chord_token)
            self.state.repeats_chord = True
            return
        for constraint in self._constraints:
            constraint.advance(token)
        self.state.advance(token)

    def try_replay(self, tokens: Iterable[int]) -> bool:
        """Advance through `tokens`. Return False at the first violation of any constraint; discard the set then."""
        for token in tokens:
            if not (self.is_allowed(token) and self.is_preferred(token)):
                return False
            self.advance(token)
        return True
