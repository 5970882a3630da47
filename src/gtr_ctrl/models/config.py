"""The configuration of a model, as stored in model.json and in checkpoints."""

from enum import StrEnum, auto
from typing import Annotated, Any

import msgspec

from gtr_ctrl.tokenization.compact import vocabulary

FORMAT_VERSION = 2  # version 1 differs only in its graph, which is rebuilt at load

NORM_EPSILON = 1e-5
MLP_RATIO = 4  # feed-forward width / hidden_size
WINDOW_PREFIX = "window."  # of the graph inputs that hold the positions of the sliding-window layers

# Tokenizer IDs: (name, vocabulary version).
COMPACT = (vocabulary.NAME, vocabulary.VERSION)
DADAGP = ("dadagp", 1)

# Encoder variants: pre-trained on masked tokens only, or fine-tuned on genres with a split by artist or by song.
MASKED = "masked"
BY_ARTIST = "genres-by-artist"
BY_SONG = "genres-by-song"
CLASSIFIER_VARIANTS = (BY_ARTIST, BY_SONG)

_PositiveInt = Annotated[int, msgspec.Meta(gt=0)]
_NonNegativeInt = Annotated[int, msgspec.Meta(ge=0)]

# Attribute name -> key in model.json and in checkpoints. The keys are part of format version 1.
_STORED_KEYS = {
    "num_layers": "layers",
    "hidden_size": "width",
    "num_heads": "heads",
    "context_length": "context",
    "sliding_window": "near",
    "memory_length": "memory",
    "encoder_tokenizer": "encodes",
    "network": "shape",
    "tokenizer_id": "language",
}


class Architecture(StrEnum):
    """The network families."""

    DECODER = auto()  # the default generator, on compact tokens
    TRANSFORMER_XL = auto()  # the paper's generator, on DadaGP tokens
    ENCODER = auto()  # GPBERT, the genre classifier, on either tokenization


class NetworkConfig(msgspec.Struct, frozen=True, rename=_STORED_KEYS):
    """The hyperparameters that determine the architecture and the weight shapes. Lengths are in tokens."""

    num_layers: _PositiveInt
    hidden_size: _PositiveInt
    num_heads: _PositiveInt
    context_length: _PositiveInt  # of a training sequence
    sliding_window: _PositiveInt = 128  # attention window of the decoder's even-indexed layers
    memory_length: _NonNegativeInt = 0  # Transformer-XL only
    encoder_tokenizer: str = ""  # encoder only: the name of its tokenizer
    has_track_controls: bool = False  # decoder only: whether it has the inputs for `TrackControls`
    # Transformer-XL only: it trains as a `WindowedTransformerXL` on song openings, instead of as in the paper.
    is_windowed: bool = False

    @property
    def architecture(self) -> Architecture:
        """The architecture. It is not stored, but implied by the architecture-specific fields."""
        if self.memory_length:
            return Architecture.TRANSFORMER_XL
        if self.encoder_tokenizer:
            return Architecture.ENCODER
        return Architecture.DECODER

    @property
    def required_tokenizer_id(self) -> tuple[str, int]:
        """The ID of the tokenizer whose output this network takes."""
        if self.architecture is Architecture.TRANSFORMER_XL or self.encoder_tokenizer == DADAGP[0]:
            return DADAGP
        return COMPACT

    @property
    def num_key_value_heads(self) -> int:
        """1 except in Transformer-XL: multi-query attention keeps the KV cache small enough for the CPU cache."""
        return self.num_heads if self.architecture is Architecture.TRANSFORMER_XL else 1

    @property
    def head_dim(self) -> int:
        return self.hidden_size // self.num_heads

    def get_attention_window(self, layer_index: int) -> int | None:
        """Return the attention window of a decoder layer, or None for full attention. The two kinds alternate."""
        return self.sliding_window if layer_index % 2 == 0 else None


class ModelConfig(msgspec.Struct, frozen=True, rename=_STORED_KEYS):
    """The contents of model.json."""

    network: NetworkConfig
    genres: tuple[str, ...]  # in the order of their tokens
    training: dict[str, Any] = {}  # training metadata; resuming without a checkpoint reads it
    format_version: int = FORMAT_VERSION
    tokenizer_id: tuple[str, int] = COMPACT
    variant: str = ""  # Transformer-XL: the control tokens that it takes. Encoder: MASKED, BY_ARTIST or BY_SONG
    # Multiplies the track-control vectors at inference. A gain above 1 makes a control hold more often.
    track_control_gain: Annotated[float, msgspec.Meta(ge=0, le=10)] = 1.0

    @property
    def tokenizer_name(self) -> str:
        return self.tokenizer_id[0]

    def get_genre_index(self, genre: str) -> int | None:
        """Return the index of `genre`, or None if the model was not trained on it."""
        return self.genres.index(genre) if genre in self.genres else None
