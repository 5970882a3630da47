"""Rejection sampling of one track's tokens in one bar."""

from collections.abc import Callable

from gtr_ctrl.generation.constraints.base import ConstraintSet
from gtr_ctrl.generation.constraints.track_state import TRACK_BAR_TYPES
from gtr_ctrl.generation.token_sampling import SamplingParams, TokenSampler, add_logit_bias
from gtr_ctrl.inference.kv_cache import Logits
from gtr_ctrl.tokenization.compact.vocabulary import TOKEN_TYPES

_REFERENCE_TYPES = ("ago", "copy")  # one token that repeats an earlier bar of this track, or doubles another track
_FAVOURED_TOKEN_BIAS = 4.0  # added to their logits


class ConstrainedTokenSelector:
    """Selects tokens that satisfy `constraints`. The caller advances them.

    `replay_reference` returns the constraints at the end of the bar that a reference token names, or None to reject it.
    """

    def __init__(
        self,
        sampler: TokenSampler,
        params: SamplingParams,
        constraints: ConstraintSet,
        replay_reference: Callable[[int], ConstraintSet | None],
    ) -> None:
        self.constraints = constraints
        self._sampler = sampler
        self._params = params
        self._replay_reference = replay_reference

    def select_token(self, logits: Logits, token_mask: int) -> int:
        """If the constraints reject every token, drop the control constraints, and then the soft constraints."""
        token = None
        if self.constraints.has_controls:
            biased_logits = add_logit_bias(logits, self.constraints.get_favoured_tokens(), _FAVOURED_TOKEN_BIAS)
            token = self._find_controlled_token(biased_logits, token_mask)
        for apply_soft_constraints in (True, False):
            if token is None:
                candidates = self._sampler.iter_candidates(logits, token_mask, self._params)
                token = next((token for token in candidates if self._try_accept(token, apply_soft_constraints)), None)
        if token is None:
            raise AssertionError(f"the hard constraints reject every token of mask {token_mask:#x}")
        return token

    def _find_controlled_token(self, logits: Logits, token_mask: int, may_substitute: bool = True) -> int | None:
        """The substitutes of a rejected token come first: the model's second choice is often a spurious extra note."""
        constraints = self.constraints
        untried_mask = token_mask if may_substitute else 0
        for token in self._sampler.iter_candidates(logits, token_mask, self._params):
            token_type = TOKEN_TYPES[token]
            if token_type in TRACK_BAR_TYPES and not constraints.is_allowed(token):
                continue
            if token_type in _REFERENCE_TYPES or constraints.satisfies_controls(token):
                if self._try_accept(token, apply_soft_constraints=True):
                    return token
                continue
            constraints.record_rejection(token)
            if substitute_mask := constraints.get_substitutes(token) & untried_mask:
                untried_mask &= ~substitute_mask
                if substitute := self._find_controlled_token(logits, substitute_mask, may_substitute=False):
                    return substitute
        return None

    def _try_accept(self, token: int, apply_soft_constraints: bool) -> bool:
        token_type = TOKEN_TYPES[token]
        if token_type in _REFERENCE_TYPES:
            replayed = self._replay_reference(token)
            self.constraints = replayed or self.constraints
            return replayed is not None
        if token_type not in TRACK_BAR_TYPES:
            return True
        if not self.constraints.is_allowed(token):
            return False
        if not apply_soft_constraints or self.constraints.is_preferred(token):
            return True
        self.constraints.record_rejection(token)
        return False
