"""The paper's tokenization: DadaGP tokens, preceded by control tokens.

    song = `end` controls? `artist:unknown` downtune tempo `start` bars `end`
    controls = `inst_start` prefix+ `inst_end` | genre+

A prefix is DadaGP's name for an instrument, such as `distorted0`. A token's ID is its index in `TOKENS`, so trained
weights depend on that order. Building the vocabulary is slow, so code on the default path imports this module lazily.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import product, takewhile

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.formats.dadagp import constants
from gtr_ctrl.formats.dadagp.reader import tokens_to_score
from gtr_ctrl.formats.dadagp.writer import WHOLE_WAITS, score_to_tokens
from gtr_ctrl.score import Score
from gtr_ctrl.score.instruments import BASS, DRUMS
from gtr_ctrl.tokenization.base import DecodingResult, EmbeddingLayout
from gtr_ctrl.tokenization.bitsets import to_bitmask
from gtr_ctrl.tokenization.compact.features import FeatureRow
from gtr_ctrl.tokenization.likelihood import SCORED_BAR_COUNT, ScoringInput

# Model variants, by the control tokens that they take.
UNCONDITIONAL = "unconditional"
INST = "inst-ctrl"
GENRE = "genre-ctrl"
VARIANTS = (UNCONDITIONAL, INST, GENRE)
ALL_VARIANTS = "all"  # of a model that was trained on each of them

MAX_GENRES = 200
_FRETS = range(-2, 31)
_TEMPOS = range(10, 430, 10)


def _expand_pattern(pattern: str, *values: Iterable[object]) -> Iterator[str]:
    """Yield `pattern` formatted with each combination of `values`."""
    return (pattern.format(*combination) for combination in product(*values))


def _iter_note_tokens(prefix: str) -> Iterator[str]:
    if prefix == DRUMS:
        return _expand_pattern("drums:note:{}", range(100))
    return _expand_pattern(prefix + ":note:s{}:f{}", range(1, 7 if prefix == BASS else 8), _FRETS)


_TOKENS_BY_TYPE: dict[str, list[str]] = {
    "mark": ["pad", "unknown", "artist:unknown", "start", "end", "new_measure", "inst_start", "inst_end"],
    "prefix": list(constants.PROGRAMS),
    "genre": [*_expand_pattern("genre:{}", range(MAX_GENRES))],  # an index into the model's genres
    "downtune": [*_expand_pattern("downtune:{}", range(-12, 7))],
    "tempo": [*_expand_pattern("tempo:{}", _TEMPOS)],
    "wait": [*_expand_pattern("wait:{}", sorted(WHOLE_WAITS | {1 << bit for bit in range(15)}))],
    "note": [token for prefix in constants.PROGRAMS for token in _iter_note_tokens(prefix)],
    "rest": [*_expand_pattern("{}:rest", constants.PROGRAMS)],
    "measure": [
        *_expand_pattern("measure:{}", ("repeat_open", "triplet_feel:1", "triplet_feel:2", *constants.DIRECTIONS)),
        *_expand_pattern("measure:repeat_{}:{}", ("alternative", "close"), range(1, 17)),
    ],
    "nfx": [
        *_expand_pattern("nfx:{}", ("tie", "dead", "vibrato", *constants.NOTE_FLAGS, *constants.ACCENTS)),
        *_expand_pattern("nfx:bend:type{}", range(6)),
        *_expand_pattern("nfx:slide:{}", constants.SLIDES),
        *_expand_pattern("nfx:{}:fret{}", ("grace", "trill"), range(-1, 25)),
        *_expand_pattern("nfx:harmonic:{}", (1, 4, 5, *_expand_pattern("2:pitch{}:octave{}", range(12), range(3)))),
        *_expand_pattern("nfx:harmonic:3:fret{}", range(12, 37)),
        *_expand_pattern("nfx:tremoloPicking:duration{}", (120, 240, 480)),
    ],
    "bfx": [
        *_expand_pattern("bfx:{}", ("fade_in", "has_rasgueado", "vibrato", "tempo_interpolation")),
        *_expand_pattern("bfx:pick_stroke:{}", constants.STROKES),
        *_expand_pattern("bfx:slap_effect:{}", constants.TECHNIQUES),
        *_expand_pattern("bfx:stroke:{}:{}", constants.STROKES, (4, 8, 16, 32, 64, 128)),
        *_expand_pattern("bfx:tremolo_bar:type{}", range(6, 12)),
        *_expand_pattern("bfx:tempo_change:{}", _TEMPOS),
    ],
    "param": [
        *_expand_pattern("param:dur{}", range(1, 13)),
        *_expand_pattern("param:val{}:vib{}", range(-24, 13), (0, 1)),
        *_expand_pattern(
            "param:duration{}:dead{}:beat{}:transition{}", (16, 32, 64), (0, 1), (0, 1), constants.TRANSITIONS
        ),
        *_expand_pattern("param:duration{}", (60, 120, 240)),
    ],
}
TOKENS = [token for group in _TOKENS_BY_TYPE.values() for token in group]
TOKEN_TYPES = [token_type for token_type, group in _TOKENS_BY_TYPE.items() for _ in group]
TOKEN_IDS = {token: token_id for token_id, token in enumerate(TOKENS)}
MASK_BY_TYPE = {
    token_type: to_bitmask(map(TOKEN_IDS.__getitem__, group)) for token_type, group in _TOKENS_BY_TYPE.items()
}
VOCAB_SIZE = math.ceil(len(TOKENS) / 64) * 64  # a multiple of 64, for efficient matrix kernels
PAD = TOKEN_IDS["pad"]
UNKNOWN = TOKEN_IDS["unknown"]
END = TOKEN_IDS["end"]
BAR = TOKEN_IDS["new_measure"]

_MASK_BY_PREFIX = {
    prefix: to_bitmask(TOKEN_IDS[token] for token in (*_iter_note_tokens(prefix), f"{prefix}:rest"))
    for prefix in constants.PROGRAMS
}
_ALWAYS_ALLOWED_MASK = MASK_BY_TYPE["wait"] | MASK_BY_TYPE["bfx"] | to_bitmask((BAR, END, UNKNOWN))
# Token type -> the further tokens that may follow it.
_SUCCESSOR_MASKS = {
    "note": MASK_BY_TYPE["nfx"],
    "nfx": MASK_BY_TYPE["nfx"] | MASK_BY_TYPE["param"],
    "bfx": MASK_BY_TYPE["param"],
    "param": MASK_BY_TYPE["nfx"] | MASK_BY_TYPE["param"],
    "measure": MASK_BY_TYPE["measure"],
}


def find_sounding_instruments(tokens: Sequence[str]) -> list[str]:
    """Return the prefixes that have a note in `tokens`, in canonical order."""
    sounding = {token.partition(":")[0] for token in set(tokens) if ":note:" in token}
    return [prefix for prefix in constants.PROGRAMS if prefix in sounding]


def build_control_tokens(variant: str, prefixes: Sequence[str], genres: Sequence[int]) -> list[str]:
    """Return the control tokens of `variant`. `genres` are indices into the model's genres."""
    if variant == INST:
        return ["inst_start", *prefixes, "inst_end"]
    return [f"genre:{genre}" for genre in genres] if variant == GENRE else []


def encode_song(score: Score, variant: str, genres: Sequence[int]) -> list[str]:
    """Return the control tokens of `variant`, followed by the DadaGP tokens of `score`."""
    tokens = score_to_tokens(score, set())
    return [*build_control_tokens(variant, find_sounding_instruments(tokens), genres), *tokens]


def convert_tokens_to_ids(tokens: Iterable[str]) -> list[int]:
    """Return the ID of each token, or UNKNOWN for one outside the vocabulary."""
    return [TOKEN_IDS.get(token, UNKNOWN) for token in tokens]


class DadaGPWindow:
    """A `TokenWindow` for a song with the instruments `prefixes`. Its masks are valid only after `start`."""

    def __init__(self, prefixes: Iterable[str] = constants.PROGRAMS) -> None:
        self._base_mask = _ALWAYS_ALLOWED_MASK | sum(_MASK_BY_PREFIX[prefix] for prefix in set(prefixes))
        self.rows: list[FeatureRow] = []
        self.allowed_tokens: list[int] = []
        self.append_token(END)  # in training, a song follows the end of another

    def append_token(self, token: int) -> None:
        if token == UNKNOWN:  # it may stand for a token of any type
            successor_mask = MASK_BY_TYPE["measure"] | MASK_BY_TYPE["nfx"] | MASK_BY_TYPE["param"]
        elif token == BAR:
            successor_mask = MASK_BY_TYPE["measure"]
        else:
            successor_mask = _SUCCESSOR_MASKS.get(TOKEN_TYPES[token], 0)
        self.rows.append((token,))
        self.allowed_tokens.append(self._base_mask | successor_mask)


class DadaGPTokenizer:
    """See `Tokenizer` for the contract of each method."""

    vocab_size = VOCAB_SIZE
    token_names = TOKENS
    classifier_layout = EmbeddingLayout(np.zeros(1, np.int64), VOCAB_SIZE)

    def tokenize_song(self, score: Score) -> list[str]:
        return encode_song(score, UNCONDITIONAL, ())

    def decode_song(self, tokens: Sequence[str]) -> DecodingResult:
        """The order of the header tokens, which precede the first `new_measure`, is not checked."""
        song_tokens = list(takewhile("end".__ne__, tokens))
        if "new_measure" not in song_tokens:
            return DecodingResult(None, 0)
        header_length = song_tokens.index("new_measure")
        valid_tokens = song_tokens[:header_length]
        window = DadaGPWindow()
        for token in song_tokens[header_length:]:
            if window.allowed_tokens[-1] >> (token_id := TOKEN_IDS.get(token, UNKNOWN)) & 1:
                window.append_token(token_id)
                valid_tokens.append(token)
        return DecodingResult(tokens_to_score(valid_tokens), len(song_tokens) - len(valid_tokens))

    def build_scoring_input(
        self,
        score: Score,
        genre_index: int | None,
        bar_indices: range | None = None,
        *,
        context_length: int,
        variant: str,
    ) -> ScoringInput:
        """Return one window of any length, since Transformer-XL processes it in segments.

        The instruments are given through the token masks. DadaGP has no metre token to condition on.
        """
        if bar_indices is None:
            bar_indices = range(len(score.bars))[:SCORED_BAR_COUNT]
        excerpt = score.only_bars(bar_indices)
        variant = GENRE if variant == ALL_VARIANTS else variant
        tokens = encode_song(excerpt, variant, () if genre_index is None else [genre_index])
        if bar_indices.stop < len(score.bars):
            tokens[-1] = "new_measure"  # replaces `end`, because the song continues
        prefixes = {token.partition(":")[0] for token in set(tokens) if token.endswith(":rest") or ":note:" in token}
        window = DadaGPWindow(prefixes)
        for token_id in convert_tokens_to_ids(tokens):
            window.append_token(token_id)
        return ScoringInput([(window, tokens.index("new_measure") + 1)], excerpt.note_count)

    def encode_classifier_rows(self, score: Score, bar_indices: range, min_length: int) -> NDArray[np.int64]:
        """The token ID is the only column."""
        token_ids = convert_tokens_to_ids(encode_song(score.only_bars(bar_indices), UNCONDITIONAL, ()))
        return np.array(token_ids, np.int64)[:, None]
