"""The state behind the hint features, which predict the next token from earlier bars.

There are two kinds of predictor. An n-gram table with backoff predicts single tokens, as in prompt lookup decoding.
Tables keyed by the preceding bars, the other tracks or the chords predict a whole track bar.
"""

from collections.abc import Sequence
from copy import copy

import msgspec

from gtr_ctrl.score.harmony import Chord
from gtr_ctrl.tokenization.compact.bar_encoding import ParsedTrackBar
from gtr_ctrl.tokenization.compact.header import TrackHeader, get_fretboard
from gtr_ctrl.tokenization.compact.undo_log import UndoLog
from gtr_ctrl.tokenization.compact.vocabulary import (
    BAR,
    TOKEN_IDS,
    TOKEN_PITCHES,
    TOKEN_TYPES,
    TOKEN_VALUES,
    VOCAB_SIZE,
)

# An n-gram context is a track's latest tokens packed into one integer, with the newest in the lowest bits.
TOKEN_BITS = VOCAB_SIZE.bit_length()
_NGRAM_ORDERS = (24, 12, 6, 3, 2)  # tokens, in backoff order
NGRAM_MASKS = [(1 << TOKEN_BITS * order) - 1 for order in _NGRAM_ORDERS]
CONTEXT_MASK = NGRAM_MASKS[0]

_HISTORY_ORDERS = (7, 3, 2, 1)  # bars, in backoff order
_PHRASE_BAR_COUNT = 4

TrackBars = tuple[ParsedTrackBar | None, ...]  # None is a silent bar


class BarPrediction(msgspec.Struct, frozen=True):
    """Earlier bars of a track that the current bar may repeat, and the lookup keys that found them."""

    by_history: ParsedTrackBar | None  # followed the same preceding bars
    by_other_tracks: ParsedTrackBar | None  # accompanied the same bars of the preceding tracks
    by_phrase: ParsedTrackBar | None  # was played over the same chords, or else one phrase ago
    history_rank: int  # 1 if the longest history matched, 2 for the next, and so on; 0 for no match
    histories: list[TrackBars]
    other_track_bars: TrackBars
    chords: tuple[Chord, ...]


class NeighborTracks(msgspec.Struct, frozen=True):
    """What the preceding tracks play in the current bar."""

    pitched_bars: list[ParsedTrackBar]
    closest_bar: ParsedTrackBar | None  # the one that this track most likely follows
    is_same_instrument: bool  # if so, `closest_bar` hints whole beats; otherwise only its lowest notes


class TrackHistory:
    """The bars that one track has played, and the lookup tables built from them."""

    def __init__(self, index: int, header: TrackHeader, transposition: int, ngram_table: dict[int, int]) -> None:
        self.index = index
        self.header = header
        self.instrument = header.instrument
        self.fretboard = get_fretboard(header.tuning, transposition)
        # Context -> the token that last followed it. Tracks of the same instrument share one table.
        self.ngram_table = ngram_table
        self.ngram_context = 0
        self.bars: list[ParsedTrackBar | None] = []
        self.last_sounding_bar: ParsedTrackBar | None = None
        self.last_opening_token = 0  # the reference or duration that followed this track's latest `track` token
        self.last_note_by_string: dict[int, int] = {}  # reference string index -> note token; resolves ties
        self.last_bass_pitch = 0  # the lowest pitch of the latest chord
        self._bar_by_history: dict[TrackBars, ParsedTrackBar] = {}
        self._bar_by_other_tracks: dict[TrackBars, ParsedTrackBar] = {}
        self._bar_by_chords: dict[tuple[Chord, ...], ParsedTrackBar] = {}
        self.undo_log: UndoLog | None = None  # records writes to the tables, once the grammar has a checkpoint

    def copy_state(self, undo_log: UndoLog) -> TrackHistory:
        """Return a copy that shares `bars` and the lookup tables, and records its table writes in `undo_log`."""
        track = copy(self)
        track.last_note_by_string = self.last_note_by_string.copy()
        track.undo_log = undo_log
        return track

    def start_bar(self, other_track_bars: TrackBars, chords: tuple[Chord, ...]) -> BarPrediction:
        """Append a bar line to the n-gram context, and predict the bar from the preceding tracks and the chords."""
        self.ngram_context = (self.ngram_context << TOKEN_BITS | BAR) & CONTEXT_MASK
        recent_bars = tuple(self.bars[-_HISTORY_ORDERS[0] :])
        histories = [recent_bars[-order:] for order in _HISTORY_ORDERS]
        by_history = None
        history_rank = 0
        for rank, history in enumerate(histories, 1):
            if by_history := self._bar_by_history.get(history):
                history_rank = rank
                break
        by_other_tracks = self._bar_by_other_tracks.get(other_track_bars) if any(other_track_bars) else None
        by_chords = self._bar_by_chords.get(chords) if chords else None
        by_phrase = by_chords or self._get_earlier_bar(_PHRASE_BAR_COUNT)
        return BarPrediction(by_history, by_other_tracks, by_phrase, history_rank, histories, other_track_bars, chords)

    def select_predicted_bar(self, prediction: BarPrediction) -> ParsedTrackBar | None:
        """Return the source of `Feature.HINT_PREDICTED_BAR`."""
        return prediction.by_other_tracks or prediction.by_history or prediction.by_phrase or self._get_earlier_bar(2)

    def apply_reference(self, bar: ParsedTrackBar) -> None:
        """Advance the per-token state past a referenced bar, whose tokens are not read again."""
        shift = TOKEN_BITS * min(len(bar.tokens), _NGRAM_ORDERS[0])
        self.ngram_context = (self.ngram_context << shift | bar.context) & CONTEXT_MASK
        lowest_note, _ = bar.harmony[-1]
        self.last_bass_pitch = TOKEN_PITCHES[lowest_note]
        _, last_chord, _ = bar.voices[0][-1]
        for token in last_chord:
            if TOKEN_TYPES[token] == "note":
                string_index, _ = TOKEN_VALUES[token]
                self.last_note_by_string[string_index] = token

    def finish_bar(self, bar: ParsedTrackBar, prediction: BarPrediction) -> None:
        """Record `bar` as the outcome for the lookup keys of `prediction`."""
        self.last_sounding_bar = bar
        if self.undo_log:
            self.undo_log.record_values(self._bar_by_other_tracks, [prediction.other_track_bars])
            self.undo_log.record_values(self._bar_by_chords, [prediction.chords])
            self.undo_log.record_values(self._bar_by_history, prediction.histories)
        self._bar_by_other_tracks[prediction.other_track_bars] = bar
        self._bar_by_chords[prediction.chords] = bar
        for history in prediction.histories:
            self._bar_by_history[history] = bar

    def _get_earlier_bar(self, distance: int) -> ParsedTrackBar | None:
        return self.bars[-distance] if len(self.bars) >= distance else None


def predict_next_track_token(previous_track_bars: Sequence[ParsedTrackBar | None], start_index: int) -> int:
    """Return the token of the first track from `start_index` on that played in the previous bar, or else BAR."""
    for track_index in range(start_index, len(previous_track_bars)):
        if previous_track_bars[track_index]:
            return TOKEN_IDS["track"][track_index]
    return BAR


def find_neighbor_tracks(
    track: TrackHistory, tracks: Sequence[TrackHistory], track_bars: Sequence[ParsedTrackBar | None]
) -> NeighborTracks:
    """Find the neighbors of `track` among the `track_bars` of the current bar that have been read so far."""
    pitched_bars = []
    same_instrument_bar = None
    for other in tracks[: track.index]:
        if bar := track_bars[other.index]:
            if other.fretboard.open_string_offsets:
                pitched_bars.append(bar)
            if other.instrument == track.instrument:
                same_instrument_bar = bar
    if same_instrument_bar:
        return NeighborTracks(pitched_bars, same_instrument_bar, True)
    if not pitched_bars:
        return NeighborTracks(pitched_bars, None, False)
    # A pitched track follows the first pitched track. Drums follow the last, which is usually the bass.
    closest_bar = pitched_bars[0] if track.fretboard.open_string_offsets else pitched_bars[-1]
    return NeighborTracks(pitched_bars, closest_bar, False)
