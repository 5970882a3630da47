"""Classifier-free guidance: extrapolating the logits away from those of a copy of the sequence without conditioning."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gtr_ctrl.inference.kv_cache import Logits
from gtr_ctrl.tokenization.compact.features import Feature, FeatureRow
from gtr_ctrl.tokenization.compact.vocabulary import TOKEN_TYPES

# Guidance adds a second sequence to each forward pass. The default skips these bars, where the first, guided bars
# are still in the context window and the model imitates them.
_UNGUIDED_BAR_INDICES = range(4, 16)


class ClassifierFreeGuidance(NamedTuple):
    """Guided logits are `conditional + weight * (conditional - unconditional)`."""

    weight: float  # Hugging Face's `guidance_scale` is this weight + 1
    # Returns the unconditional input. It must treat each row independently, because it receives any slice of rows.
    drop_conditioning: Callable[[Sequence[FeatureRow]], list[FeatureRow]]

    def apply_in_place(self, conditional_logits: Logits, unconditional_logits: Logits) -> None:
        conditional_logits += self.weight * (conditional_logits - unconditional_logits)


def build_guidance(
    scale: float, drop_conditioning: Callable[[Sequence[FeatureRow]], list[FeatureRow]]
) -> ClassifierFreeGuidance | None:
    """Return None if `scale` is 1, which leaves the conditional logits unchanged."""
    return None if scale == 1 else ClassifierFreeGuidance(scale - 1, drop_conditioning)


def drop_genre(rows: Sequence[FeatureRow]) -> list[FeatureRow]:
    """Remove the genre token, and clear the genre feature of all other rows."""
    token_column, genre_column = Feature.TOKEN, Feature.GENRE
    return [
        (*row[:genre_column], 0, *row[genre_column + 1 :]) for row in rows if TOKEN_TYPES[row[token_column]] != "genre"
    ]


_GENRE_GUIDANCE = ClassifierFreeGuidance(weight=1.0, drop_conditioning=drop_genre)


def get_genre_guidance(
    bar_index: int, last_row: FeatureRow, scale: float | None = None
) -> ClassifierFreeGuidance | None:
    """Return the guidance for the token after `last_row`, or None if the row has no genre or the bar is unguided.

    An explicit `scale` applies to every bar.
    """
    if not last_row[Feature.GENRE]:
        return None
    if scale is not None:
        return build_guidance(scale, drop_genre)
    return None if bar_index in _UNGUIDED_BAR_INDICES else _GENRE_GUIDANCE
