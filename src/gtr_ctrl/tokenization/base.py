"""The interface that every tokenizer implements. `registry.get_tokenizer` returns the implementations."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.score import Score
from gtr_ctrl.tokenization.likelihood import ScoringInput


class EmbeddingLayout(NamedTuple):
    """How the input columns of a network share one embedding table."""

    offsets: NDArray[np.int64]  # [columns]: the first table row of each column
    table_size: int


class DecodingResult(NamedTuple):
    """The music in a token sequence, and the number of its tokens that the grammar does not allow."""

    score: Score | None  # None if the sequence has no complete bar
    invalid_count: int


class Tokenizer(Protocol):
    """Converts a Score to network input. Implementations are stateless."""

    vocab_size: int
    classifier_layout: EmbeddingLayout  # for the columns that `encode_classifier_rows` returns

    @property
    def token_names(self) -> Sequence[str]:
        """The name of each token ID. There may be fewer than `vocab_size`, which is padded."""
        ...

    def tokenize_song(self, score: Score) -> list[str]:
        """Return the token names of the whole of `score`, which must have notes, without control tokens."""
        ...

    def decode_song(self, tokens: Sequence[str]) -> DecodingResult:
        """Parse token names up to the song's `end`, skipping those that the grammar does not allow."""
        ...

    def build_scoring_input(
        self,
        score: Score,
        genre_index: int | None,
        bar_indices: range | None = None,
        *,
        context_length: int,
        variant: str,
    ) -> ScoringInput:
        """Tokenize `bar_indices`, by default the first `SCORED_BAR_COUNT` bars, for `compute_nll_bits`.

        `context_length` and `variant` are those of the model's config.
        """
        ...

    def encode_classifier_rows(self, score: Score, bar_indices: range, min_length: int) -> NDArray[np.int64]:
        """Return the header and `bar_indices` as [time, columns], without the genre. Column 0 is the token ID.

        Encoding may stop early once there are `min_length` rows.
        """
        ...
