"""The network's input features. Each token position is a row with one integer per `Feature`.

Every feature indexes its own slice of one embedding table, and the embeddings of a row are summed. The value 0 always
means "none" or "unspecified".

The four hints are predictions of the next token, looked up in earlier bars (see hints.py). They save the network from
learning to copy: it takes them as input, and a copy gate learns how much to add to each hinted token's logit.

To add a conditioning input:

1. Append a member to `Feature` and its size to `FEATURE_SIZES`. Stored weights depend on the order, so only append,
   and record in `NetworkConfig` whether a model has the new columns.
2. For a per-bar input, add a field to `BarConditioning` and return its value from `to_named_features`. For a per-track
   input, add a field to `TrackHeader` and return its value from `TrackHeader.to_named_features`.
3. In `join_shared_columns`, take the new column from the bar's row or from the track's.

The grammar's per-token loop copies all the shared columns, so it needs no change.
"""

import struct
from collections.abc import Sequence
from enum import IntEnum, auto
from functools import lru_cache
from itertools import accumulate, starmap

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.score import WHOLE
from gtr_ctrl.score.sections import SECTION_KINDS
from gtr_ctrl.tokenization.compact.conditioning import GOALS, LEVEL_COUNT, MAX_COUNTDOWN
from gtr_ctrl.tokenization.compact.track_controls import CONTROL_VALUES
from gtr_ctrl.tokenization.compact.vocabulary import MAX_GENRES, MAX_TRACKS, TOKEN_IDS, VOCAB_SIZE

GRID = WHOLE // 48  # ticks per grid cell
_OFF_GRID = 98  # the largest value of `quantize_ticks`

FeatureRow = tuple[int, ...]  # indexed by Feature


class Feature(IntEnum):
    """The column indices of a `FeatureRow`."""

    # Per token. At a `track` token, the hints are the references that are likely to follow (see `Grammar`).
    TOKEN = 0
    HINT_NGRAM = auto()  # the token that followed the longest earlier match of the latest tokens
    HINT_PREVIOUS_BAR = auto()  # the token at this position in the track's previous bar
    HINT_PREDICTED_BAR = auto()  # the token at this position in the earlier bar that is predicted to repeat
    HINT_NEIGHBOR_TRACK = auto()  # the token at this position in a preceding track
    NGRAM_MATCH_RANK = auto()  # 1 for the longest n-gram order, 2 for the next, and so on
    HINT_STREAKS = auto()  # for the other three hints, 2 bits each: the bucketed count of consecutive hits
    PITCH = auto()  # MIDI pitch of the note, or of the first note of a referenced bar
    PITCH_CLASS = auto()
    PREVIOUS_CHORD_BASS = auto()  # lowest MIDI pitch of the track's previous chord
    # Per beat.
    DURATION = auto()
    ONSET = auto()
    REMAINING_TICKS = auto()  # from the end of the beat to the end of the bar
    CHROMA_LOW = auto()  # bitmask of the pitch classes C to F that sound in the preceding tracks
    CHROMA_HIGH = auto()  # the same for F sharp to B
    # Per track.
    TRACK = auto()
    INSTRUMENT_AND_PRESENCE = auto()
    TUNING = auto()
    ROLE = auto()
    # Per bar.
    BAR_POSITION = auto()  # index in the section, modulo 16
    GENRE = auto()
    KEY_SCALE = auto()
    KEY_TONIC = auto()
    NEXT_BAR_BASS = auto()
    DENSITY = auto()
    VARIATION = auto()
    DIFFICULTY = auto()
    SECTION = auto()  # the kind of section, and whether this bar starts it
    GOAL = auto()  # the goal and the countdown to it, or 1 in a suffix bar
    # Per requested chord.
    CHORD_CHROMA_LOW = auto()
    CHORD_CHROMA_HIGH = auto()
    CHORD_BASS = auto()
    # Per track and bar: the fields of `TrackControls`. A model without `has_track_controls` ignores them.
    ONSET_COUNT = auto()
    TEXTURE = auto()
    TECHNIQUE = auto()
    REGISTER = auto()


# The number of distinct values of each feature, including 0.
FEATURE_SIZES = {
    Feature.TOKEN: VOCAB_SIZE,
    Feature.HINT_NGRAM: VOCAB_SIZE,
    Feature.HINT_PREVIOUS_BAR: VOCAB_SIZE,
    Feature.HINT_PREDICTED_BAR: VOCAB_SIZE,
    Feature.HINT_NEIGHBOR_TRACK: VOCAB_SIZE,
    Feature.NGRAM_MATCH_RANK: 8,
    Feature.HINT_STREAKS: 64,
    Feature.PITCH: 128,
    Feature.PITCH_CLASS: 13,
    Feature.PREVIOUS_CHORD_BASS: 128,
    Feature.DURATION: len(TOKEN_IDS["duration"]) + 1,
    Feature.ONSET: _OFF_GRID + 1,
    Feature.REMAINING_TICKS: _OFF_GRID + 1,
    Feature.CHROMA_LOW: 64,
    Feature.CHROMA_HIGH: 64,
    Feature.TRACK: MAX_TRACKS + 1,
    Feature.INSTRUMENT_AND_PRESENCE: 6 * 4 + 1,
    Feature.TUNING: len(TOKEN_IDS["tuning"]) + 1,
    Feature.ROLE: len(TOKEN_IDS["role"]) + 1,
    Feature.BAR_POSITION: 17,
    Feature.GENRE: MAX_GENRES + 1,
    Feature.KEY_SCALE: 25,
    Feature.KEY_TONIC: 13,
    Feature.NEXT_BAR_BASS: 13,
    Feature.DENSITY: LEVEL_COUNT + 1,
    Feature.VARIATION: LEVEL_COUNT + 1,
    Feature.DIFFICULTY: LEVEL_COUNT + 1,
    Feature.SECTION: 2 * len(SECTION_KINDS) + 1,
    Feature.GOAL: len(GOALS) * MAX_COUNTDOWN + 2,
    Feature.CHORD_CHROMA_LOW: 64,
    Feature.CHORD_CHROMA_HIGH: 64,
    Feature.CHORD_BASS: 13,
    **{Feature[name.upper()]: len(values) + 1 for name, values in CONTROL_VALUES.items()},
}
HINT_FEATURES = slice(Feature.HINT_NGRAM.value, Feature.HINT_NEIGHBOR_TRACK.value + 1)
HINT_COUNT = HINT_FEATURES.stop - HINT_FEATURES.start
*_offsets, EMBEDDING_TABLE_SIZE = accumulate((FEATURE_SIZES[feature] for feature in Feature), initial=0)
FEATURE_OFFSETS = np.array(_offsets, dtype=np.int64)  # the first embedding table row of each feature
# The features before the track controls, which every model has, and their rows of the table.
BASE_FEATURE_COUNT = Feature.ONSET_COUNT.value
BASE_TABLE_SIZE = _offsets[BASE_FEATURE_COUNT]

_TRACK_FEATURES = slice(Feature.TRACK.value, Feature.BAR_POSITION.value)
_BAR_FEATURES = slice(Feature.BAR_POSITION.value, BASE_FEATURE_COUNT)
_CONTROL_FEATURES = slice(BASE_FEATURE_COUNT, None)
_EMPTY_ROW = (0,) * len(Feature)
_PACKED_ROW = struct.Struct(f"{len(Feature)}q")
_INDEX_BY_KEYWORD: dict[str, int] = {feature.name.lower(): feature.value for feature in Feature}


def make_feature_row(base: FeatureRow = _EMPTY_ROW, /, **values: int) -> FeatureRow:
    """Return a copy of `base`, by default all 0, with `values` set. Keywords are `Feature` names in lower case."""
    row = list(base)
    for keyword, value in values.items():
        row[_INDEX_BY_KEYWORD[keyword]] = value
    return tuple(row)


def join_shared_columns(track_row: FeatureRow, bar_row: FeatureRow) -> tuple[int, ...]:
    """Return the columns from `Feature.TRACK` on, which the tokens of one track share for the length of a chord."""
    return track_row[_TRACK_FEATURES] + bar_row[_BAR_FEATURES] + track_row[_CONTROL_FEATURES]


def make_track_row(
    token: int,
    shared_columns: tuple[int, ...],
    *,
    hints: tuple[int, int, int, int] = (0, 0, 0, 0),
    match_rank: int = 0,
    pitch: int = 0,
    previous_bass: int = 0,
    remaining_ticks: int = 0,
) -> FeatureRow:
    """Return the row of a track's token that is in no beat. It is several times faster than `make_feature_row`."""
    pitch_class = pitch % 12 + 1 if pitch else 0
    remaining = quantize_ticks(remaining_ticks)
    return (token, *hints, match_rank, 0, pitch, pitch_class, previous_bass, 0, 0, remaining, 0, 0, *shared_columns)


def to_feature_array(rows: Sequence[FeatureRow]) -> NDArray[np.int64]:
    """Return shape [len(rows), feature]. Packing the rows is several times faster than `np.array`."""
    return np.frombuffer(bytearray().join(starmap(_PACKED_ROW.pack, rows)), np.int64).reshape(len(rows), len(Feature))


@lru_cache(maxsize=4096)
def quantize_ticks(ticks: int) -> int:
    """Return 1 + the number of grid cells in `ticks`. All off-grid and out-of-range times share one value."""
    cell_count, remainder = divmod(ticks, GRID)
    return _OFF_GRID if remainder or cell_count >= _OFF_GRID - 1 else cell_count + 1
