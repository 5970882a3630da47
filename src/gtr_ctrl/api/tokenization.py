"""The public tokenizer, for training other models on tabs and decoding their output."""

from collections.abc import Iterable
from operator import index
from typing import SupportsIndex

from gtr_ctrl import defaults
from gtr_ctrl.api.loading import resolve_tab
from gtr_ctrl.api.validation import AnyPath
from gtr_ctrl.arrangement.track_setup import arrange_score
from gtr_ctrl.errors import RequestError, TabError
from gtr_ctrl.score import Score
from gtr_ctrl.tokenization.base import DecodingResult
from gtr_ctrl.tokenization.registry import get_tokenizer
from gtr_ctrl.utils.choices import parse_choice

# Names or IDs, as a list, an array or a tensor; or names in one string, separated by whitespace.
type Tokens = str | Iterable[str | SupportsIndex]


class Tokenizer:
    """Converts between songs, token names and token IDs. `language` is "compact" or "dadagp".

    The IDs are those of gtr-ctrl's own models. Every song starts with `bos_token_id` and ends with `eos_token_id`.
    """

    def __init__(self, language: str = defaults.LANGUAGES[0]) -> None:
        self.language = parse_choice("language", language, defaults.LANGUAGES)
        self._tokenizer = get_tokenizer(self.language)
        self._token_names = self._tokenizer.token_names
        self.vocab = {name: token_id for token_id, name in enumerate(self._token_names)}
        self.vocab_size = len(self.vocab)
        self.pad_token_id = self.vocab["pad"]
        self.bos_token_id = self.vocab["artist:unknown" if self.language == "dadagp" else "start"]
        self.eos_token_id = self.vocab["end"]
        self.unk_token_id = self.vocab.get("unknown")  # None for compact tokens, which never leave their vocabulary

    def __len__(self) -> int:
        return self.vocab_size

    def __reduce__(self) -> tuple[type[Tokenizer], tuple[str]]:
        return Tokenizer, (self.language,)

    def tokenize(self, tab: Score | AnyPath) -> list[str]:
        """Return the token names of a whole song, with its repeats as written."""
        score = resolve_tab(tab).score
        if not score.note_count:
            raise TabError("it has no notes to tokenize", None if isinstance(tab, Score) else tab)
        return self._tokenizer.tokenize_song(score)

    def encode(self, tab: Score | AnyPath) -> list[int]:
        """Return the token IDs of a whole song."""
        return self.convert_tokens_to_ids(self.tokenize(tab))

    def decode(self, tokens: Tokens) -> Score:
        """Return the song up to the first `end`, without the tokens that `count_invalid_tokens` counts."""
        score = self._decode_song(tokens).score
        if score is None:
            raise TabError(f"the {self.language} tokens contain no complete bar after a header; generate more tokens")
        return arrange_score(score) if self.language == "compact" else score

    def count_invalid_tokens(self, tokens: Tokens) -> int:
        """Return the number of tokens before the first `end` that the grammar does not allow at their position."""
        return self._decode_song(tokens).invalid_count

    def convert_tokens_to_ids(self, tokens: Iterable[str]) -> list[int]:
        """A DadaGP token outside the vocabulary, such as a very high fret, gets `unk_token_id`."""
        token_ids = []
        for token in tokens:
            if (token_id := self.vocab.get(token, self.unk_token_id)) is None:
                raise RequestError(f"{token!r} is not in the {self.language} vocabulary", "tokens")
            token_ids.append(token_id)
        return token_ids

    def convert_ids_to_tokens(self, ids: Iterable[SupportsIndex]) -> list[str]:
        return [self._get_token_name(token_id) for token_id in ids]

    def _get_token_name(self, token_id: SupportsIndex) -> str:
        try:
            if index(token_id) >= 0:
                return self._token_names[index(token_id)]
        except IndexError, TypeError:
            pass
        raise RequestError(
            f"{token_id!r:.40} is not a {self.language} token ID; "
            f"expected one sequence of integers from 0 to {self.vocab_size - 1}",
            "tokens",
        )

    def _decode_song(self, tokens: Tokens) -> DecodingResult:
        items = tokens.split() if isinstance(tokens, str) else tokens
        names = [item if isinstance(item, str) else self._get_token_name(item) for item in items]
        return self._tokenizer.decode_song([name for name in names if name != "pad"])
