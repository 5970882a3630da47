"""Look up a tokenizer by name."""

from gtr_ctrl.tokenization.base import Tokenizer
from gtr_ctrl.tokenization.compact import vocabulary
from gtr_ctrl.tokenization.compact.tokenizer import CompactTokenizer


def get_tokenizer(name: str) -> Tokenizer:
    """Return the tokenizer for `ModelConfig.tokenizer_name`: "compact" or "dadagp"."""
    if name == vocabulary.NAME:
        return CompactTokenizer()
    if name == "dadagp":
        # Imported lazily, because building its vocabulary would slow down every start-up.
        from gtr_ctrl.tokenization.dadagp import DadaGPTokenizer

        return DadaGPTokenizer()
    raise ValueError(f"unknown tokenizer name {name!r}")
