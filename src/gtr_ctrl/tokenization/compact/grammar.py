"""An incremental parser that gives each token's input features and the set of tokens that may follow it.

    song = header (`bar` (beats unit)? swing? tempo? (track (ago | copy | track_bar))*)* `end`

`ago` refers to an earlier bar of the same track, and `copy` to a preceding track in the same bar. header.py and
beat_grammar.py parse `header` and `track_bar`. Each rule is a coroutine (see `GrammarRule`). Training, scoring and
constrained decoding all run this one parser.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from gtr_ctrl.score import Metre
from gtr_ctrl.score.model import Swing
from gtr_ctrl.tokenization.bitsets import to_bitmask
from gtr_ctrl.tokenization.compact.bar_encoding import ParsedTrackBar, TokenIds
from gtr_ctrl.tokenization.compact.beat_grammar import (
    GrammarRule,
    TokenQueue,
    get_duration_mask,
    parse_beats,
)
from gtr_ctrl.tokenization.compact.conditioning import NO_CONDITIONING, BarConditioning
from gtr_ctrl.tokenization.compact.features import FeatureRow, join_shared_columns, make_feature_row, make_track_row
from gtr_ctrl.tokenization.compact.header import Header, TrackHeader, parse_header
from gtr_ctrl.tokenization.compact.hints import TrackBars, TrackHistory, find_neighbor_tracks, predict_next_track_token
from gtr_ctrl.tokenization.compact.track_controls import NO_TRACK_CONTROLS, TrackControls
from gtr_ctrl.tokenization.compact.undo_log import UndoLog
from gtr_ctrl.tokenization.compact.vocabulary import (
    BAR,
    END,
    MASK_BY_TYPE,
    MAX_BARS_AGO,
    START,
    TOKEN_IDS,
    TOKEN_MASKS,
    TOKEN_TYPES,
    TOKEN_VALUES,
    get_token_mask,
)

_AGO_TOKENS = list(reversed(TOKEN_IDS["ago"].values()))  # for the oldest bar first
_BAR_OR_END_MASK = to_bitmask((BAR, END))
_BAR_POSITION_PERIOD = 16


class BarTiming(NamedTuple):
    """The attributes of a bar that all tracks share."""

    metre: Metre
    swing: Swing | None
    tempo: int


class ParsedBar(NamedTuple):
    """A bar of all tracks, with references resolved."""

    timing: BarTiming
    track_bars: list[ParsedTrackBar | None]  # by track index; None if the track is silent


class GrammarCheckpoint(NamedTuple):
    """The state of a `Grammar` just after a `bar` token."""

    bar_count: int
    known_track_bar_count: int
    section_bar_index: int
    tracks: list[TrackHistory]
    undo_log: UndoLog


@lru_cache(maxsize=1024)
def _make_bar_rows(conditioning: BarConditioning, position: int, genre: int, transposition: int) -> list[FeatureRow]:
    """Return rows that hold only the per-bar features, one for each requested chord and at least one."""
    row = make_feature_row(bar_position=position, genre=genre, **conditioning.to_named_features(transposition))
    return [make_feature_row(row, **chord) for chord in conditioning.to_chord_features(transposition)] or [row]


@lru_cache(maxsize=4096)
def _make_track_base_row(index: int, header: TrackHeader, controls: TrackControls) -> FeatureRow:
    """Return a row that holds only the per-track features."""
    return make_feature_row(track=index + 1, **header.to_named_features(), **controls.to_named_features())


class Grammar:
    """The parser state, initially just after the `start` token.

    `row` is the network input for the latest token, and `allowed_tokens` is the bitmask of its valid successors.
    """

    header: Header  # set once the header has been parsed

    def __init__(
        self, unprompted_tracks: tuple[TrackHeader, ...] = (), opening: BarConditioning = NO_CONDITIONING
    ) -> None:
        """The header rows carry the levels of the `opening` bar, so that the sampled tempo can suit them."""
        self.bars: list[ParsedBar] = []
        self.known_track_bars: dict[TokenIds, ParsedTrackBar] = {}  # interns equal bars
        self.references: dict[ParsedTrackBar, int] = {}  # after a `track` token: the reference token for each bar
        self.section_bar_index = -1  # of the latest bar
        self.computes_rows = True  # if not, each `row` of a track is empty. Change it only between tracks
        self._queue = TokenQueue([], [], [])
        self._unprompted_tracks = unprompted_tracks
        self._genre_feature = 0
        self._tracks: list[TrackHistory] = []
        self._undo_log: UndoLog | None = None  # of the latest checkpoint
        levels = BarConditioning(density=opening.density, variation=opening.variation, difficulty=opening.difficulty)
        self._header_row = make_feature_row(**levels.to_named_features(0))
        self._parser = self._parse_song()
        self.row, self.allowed_tokens = next(self._parser)

    def append_token(self, token: int) -> None:
        """Advance by one token. Raise ValueError if it is not in `allowed_tokens`."""
        if not self.allowed_tokens >> token & 1:
            raise ValueError(f"the grammar does not allow {TOKEN_TYPES[token]} {TOKEN_VALUES[token]} here")
        self.row, self.allowed_tokens = self._parser.send(token)

    def append_tokens(self, tokens: Sequence[int], rows: list[FeatureRow], allowed_tokens: list[int]) -> None:
        """Like `append_token` for each of `tokens`. Append each `row` and `allowed_tokens` to the given lists."""
        queued_tokens, queued_rows, queued_masks = self._queue
        queued_tokens += tokens[::-1]
        try:
            while queued_tokens:
                self.append_token(queued_tokens.pop())
                queued_rows.append(self.row)
                queued_masks.append(self.allowed_tokens)
        finally:
            rows += queued_rows
            allowed_tokens += queued_masks
            del queued_tokens[:], queued_rows[:], queued_masks[:]

    def set_conditioning(self, conditioning: BarConditioning) -> None:
        """Condition the bar whose `bar` token was just appended. This replaces `row`."""
        if conditioning.section_bar_index is not None:
            self.section_bar_index = conditioning.section_bar_index
        self._chords = conditioning.chords
        self._track_controls = conditioning.track_controls
        if conditioning.track_controls:
            conditioning = conditioning._replace(track_controls=())  # for more cache hits
        position = self.section_bar_index % _BAR_POSITION_PERIOD + 1
        self._bar_rows = _make_bar_rows(conditioning, position, self._genre_feature, self.header.global_transposition)
        self.row = make_feature_row(self._bar_rows[0], token=BAR, hint_previous_bar=self._first_track_hint)

    def save_checkpoint(self) -> GrammarCheckpoint:
        """Call this just after a `bar` token, before `set_conditioning`. The cost does not grow with the song."""
        self._undo_log = UndoLog(self._undo_log)
        tracks = self._tracks
        self._tracks = [track.copy_state(self._undo_log) for track in tracks]
        return GrammarCheckpoint(
            len(self.bars), len(self.known_track_bars), self.section_bar_index, tracks, self._undo_log
        )

    def restore_checkpoint(self, checkpoint: GrammarCheckpoint) -> None:
        """Undo every token since `checkpoint`. It can be restored again, but later checkpoints become invalid."""
        self._undo_log = checkpoint.undo_log
        self._undo_log.undo_writes()
        self._tracks = [track.copy_state(self._undo_log) for track in checkpoint.tracks]
        del self.bars[checkpoint.bar_count :]
        for track in self._tracks:
            del track.bars[checkpoint.bar_count :]
        while len(self.known_track_bars) > checkpoint.known_track_bar_count:
            self.known_track_bars.popitem()
        self.section_bar_index = checkpoint.section_bar_index - 1  # `_parse_bar` increments it
        self._parser = self._parse_bars()
        self.row, self.allowed_tokens = next(self._parser)

    def close(self) -> None:
        """End parsing. The parser and the grammar refer to each other, so until then only a collection frees them."""
        self._parser.close()

    def get_latest_timing(self) -> BarTiming:
        """Return the timing of the last bar in `bars`, or the header's if there is none."""
        return self.bars[-1].timing if self.bars else BarTiming(self.header.metre, None, self.header.tempo)

    def _make_header_row(self, token: int) -> FeatureRow:
        return (token, *self._header_row[1:])

    def _parse_song(self) -> GrammarRule:
        header_parser = parse_header()
        token = START
        allowed = next(header_parser)
        try:
            while True:
                token = yield self._make_header_row(token), allowed
                if TOKEN_TYPES[token] == "genre":
                    self._genre_feature = TOKEN_VALUES[token] + 1
                    self._header_row = make_feature_row(self._header_row, genre=self._genre_feature)
                allowed = header_parser.send(token)
        except StopIteration as result:
            self.header = result.value._replace(unprompted_tracks=self._unprompted_tracks)
        self._initialize_tracks()
        yield self._make_header_row(token), 1 << BAR
        return (yield from self._parse_bars())

    def _parse_bars(self) -> GrammarRule:
        """Parse the tokens after the first `bar` token."""
        while (yield from self._parse_bar()) == BAR:
            pass
        yield self._make_header_row(END), 0
        return END

    def _initialize_tracks(self) -> None:
        headers = self.header.all_tracks
        ngram_tables: dict[str, dict[int, int]] = {header.instrument: {} for header in headers}
        self._tracks = [
            TrackHistory(index, header, self.header.global_transposition, ngram_tables[header.instrument])
            for index, header in enumerate(headers)
        ]
        self._track_base_rows = [
            _make_track_base_row(index, header, NO_TRACK_CONTROLS) for index, header in enumerate(headers)
        ]
        self._track_mask = get_token_mask("track", range(len(headers)))
        self._closing_masks = [  # by track index: the tokens that may follow the track's bar
            get_token_mask("track", range(index + 1, len(headers))) | _BAR_OR_END_MASK for index in range(len(headers))
        ]

    def _parse_bar(self) -> GrammarRule:
        """Parse one bar. Only the changes from the previous bar's timing have tokens."""
        timing = self.get_latest_timing()
        self._previous_track_bars = self.bars[-1].track_bars if self.bars else []
        self._first_track_hint = predict_next_track_token(self._previous_track_bars, 0)
        self.section_bar_index += 1
        self.set_conditioning(NO_CONDITIONING)
        after_tempo = self._track_mask | _BAR_OR_END_MASK
        after_swing = MASK_BY_TYPE["tempo"] & ~(1 << TOKEN_IDS["tempo"][timing.tempo]) | after_tempo
        after_metre = MASK_BY_TYPE["swing"] & ~(1 << TOKEN_IDS["swing"][timing.swing]) | after_swing
        token = yield self.row, MASK_BY_TYPE["beats"] | after_metre
        bar_row = self.row  # the caller may have replaced it through `set_conditioning`
        if TOKEN_TYPES[token] == "beats":
            unit_token = yield make_feature_row(bar_row, token=token), MASK_BY_TYPE["unit"]
            timing = timing._replace(metre=Metre(TOKEN_VALUES[token], TOKEN_VALUES[unit_token]))
            token = yield make_feature_row(bar_row, token=unit_token), after_metre
        if TOKEN_TYPES[token] == "swing":
            timing = timing._replace(swing=TOKEN_VALUES[token])
            token = yield make_feature_row(bar_row, token=token), after_swing
        if TOKEN_TYPES[token] == "tempo":
            timing = timing._replace(tempo=TOKEN_VALUES[token])
            token = yield make_feature_row(bar_row, token=token), after_tempo
        track_bars: list[ParsedTrackBar | None] = [None] * len(self._tracks)
        self.bars.append(ParsedBar(timing, track_bars))
        ticks = timing.metre.ticks
        while TOKEN_TYPES[token] == "track":
            token = yield from self._parse_track_bar(token, track_bars, ticks)
        for track, track_bar in zip(self._tracks, track_bars, strict=True):
            track.bars.append(track_bar)
        return token

    def _parse_track_bar(self, track_token: int, track_bars: list[ParsedTrackBar | None], ticks: int) -> GrammarRule:
        """Parse a reference or beats, and store the result in `track_bars`."""
        index = TOKEN_VALUES[track_token]
        track = self._tracks[index]
        other_track_bars = tuple(track_bars[:index])
        self.references = references = _find_references(track, other_track_bars, ticks)
        prediction = track.start_bar(other_track_bars, self._chords)
        shared_columns: list[tuple[int, ...]] = []
        row: FeatureRow = ()
        if self.computes_rows:
            track_row = self._track_base_rows[index]
            if index < len(self._track_controls):
                track_row = _make_track_base_row(index, track.header, self._track_controls[index])
            shared_columns = [join_shared_columns(track_row, bar_row) for bar_row in self._bar_rows]
            # The next token is a whole-bar choice, so here the hint columns hold reference tokens.
            hints = (
                references.get(prediction.by_history, 0),
                track.last_opening_token,
                references.get(prediction.by_other_tracks, 0),
                references.get(prediction.by_phrase, 0),
            )
            row = make_track_row(
                track_token,
                shared_columns[0],
                hints=hints,
                match_rank=prediction.history_rank,
                previous_bass=track.last_bass_pitch,
                remaining_ticks=ticks,
            )
        allowed = get_duration_mask(ticks)
        for reference in references.values():
            allowed |= TOKEN_MASKS[reference]
        token = yield row, allowed

        track.last_opening_token = token
        closing_mask = self._closing_masks[index]
        next_track_hint = predict_next_track_token(self._previous_track_bars, index + 1)
        if TOKEN_TYPES[token] == "duration":
            bar = ParsedTrackBar(ticks)
            token = yield from parse_beats(
                bar,
                token,
                track,
                shared_columns=shared_columns,
                predicted_bar=track.select_predicted_bar(prediction),
                neighbors=find_neighbor_tracks(track, self._tracks, track_bars),
                closing_mask=closing_mask,
                next_track_hint=next_track_hint,
                queue=self._queue,
            )
            bar = self.known_track_bars.setdefault(bar.tokens, bar)
        else:
            value = TOKEN_VALUES[token]
            referenced_bar = track_bars[value] if TOKEN_TYPES[token] == "copy" else track.bars[-value]
            assert referenced_bar is not None
            bar = referenced_bar
            track.apply_reference(bar)
            if shared_columns:
                hints = (0, next_track_hint, 0, 0)
                row = make_track_row(
                    token, shared_columns[0], hints=hints, pitch=bar.root, previous_bass=track.last_bass_pitch
                )
            token = yield row, closing_mask
        track_bars[index] = bar
        track.finish_bar(bar, prediction)
        return token


def _find_references(track: TrackHistory, other_track_bars: TrackBars, ticks: int) -> dict[ParsedTrackBar, int]:
    """Map each bar that `track` may refer to, to its one canonical token.

    That is `copy` of the first track that plays it in this bar, or else `ago` for its latest occurrence in `track`.
    Later assignments override earlier ones, so both loops run in order of increasing priority.
    """
    recent_bars = track.bars[-MAX_BARS_AGO:]
    ago_tokens = zip(recent_bars, _AGO_TOKENS[MAX_BARS_AGO - len(recent_bars) :], strict=True)
    references = {bar: token for bar, token in ago_tokens if bar and bar.ticks == ticks}
    for other_index in reversed(range(track.index)):
        bar = other_track_bars[other_index]
        if bar and not bar.note_mask & track.fretboard.missing_note_mask:
            references[bar] = TOKEN_IDS["copy"][other_index]
    return references
