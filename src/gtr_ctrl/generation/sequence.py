"""The decoding state of one take, for any tokenizer: a coroutine that suspends whenever it needs logits."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator

from gtr_ctrl.generation.guidance import ClassifierFreeGuidance
from gtr_ctrl.generation.request import GenerationRequest
from gtr_ctrl.generation.token_sampling import SamplingParams, TokenPool, TokenSampler
from gtr_ctrl.inference.kv_cache import Logits
from gtr_ctrl.models.config import ModelConfig
from gtr_ctrl.score import Score
from gtr_ctrl.tokenization.likelihood import TokenWindow

# Yields when it needs the logits that follow the window's last row, and is sent them.
DecodingSteps = Generator[None, Logits]
# Selects one token, given the logits and the bitmask of allowed tokens.
TokenSelector = Callable[[Logits, int], int]


class SequenceState(ABC):
    """Call `start`, then `advance` until `is_finished`, then `to_score`. `on_bar` is called once per completed bar."""

    window: TokenWindow
    _steps: DecodingSteps

    def __init__(
        self, config: ModelConfig, request: GenerationRequest, seed: int, on_bar: Callable[[], object]
    ) -> None:
        self._config = config
        self._request = request
        self._sampler = TokenSampler(seed)
        self._on_bar = on_bar
        self.genre = request.genre
        self.is_finished = False
        self.sampled_token_count = 0  # excludes forced tokens
        # Incremented when rows of `window` are removed or replaced, which invalidates their cached keys and values.
        self.revision = 0

    @abstractmethod
    def _decode(self) -> DecodingSteps:
        """Append all tokens of the take to `window`."""

    @abstractmethod
    def to_score(self) -> Score:
        """Return the bars so far without arrangement, omitting silent tracks that were not requested."""

    def get_guidance(self) -> ClassifierFreeGuidance | None:
        """Return the guidance to apply to the next logits, if any."""
        return None

    def start(self) -> None:
        """Decode until logits are first needed. A take whose tokens are all forced finishes here."""
        self._steps = self._decode()
        try:
            next(self._steps)
        except StopIteration:
            self.is_finished = True

    def advance(self, logits: Logits) -> None:
        """Decode until logits are needed again. `logits` [vocab_size] follow the last row of `window`."""
        try:
            self._steps.send(logits)
        except StopIteration:
            self.is_finished = True

    def _decode_token(self, token_mask: int, select_token: TokenSelector) -> Generator[None, Logits, int]:
        """Append one token of `token_mask` and return it. A mask of one token forces it, without a forward pass."""
        if token_mask.bit_count() > 1:
            logits = yield
            token = select_token(logits, token_mask)
            self.sampled_token_count += 1
        else:
            token = token_mask.bit_length() - 1
        self.window.append_token(token)
        return token

    def _sample_token(
        self, token_mask: int, params: SamplingParams, pool: TokenPool | None = None
    ) -> Generator[None, Logits, int]:
        """`_decode_token` without rejection sampling."""
        return self._decode_token(
            token_mask, lambda logits, mask: self._sampler.sample_token(logits, mask, params, pool)
        )
