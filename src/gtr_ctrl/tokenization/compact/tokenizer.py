"""The `Tokenizer` implementation for compact tokens."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.score import Score
from gtr_ctrl.tokenization.base import DecodingResult, EmbeddingLayout
from gtr_ctrl.tokenization.compact.context_window import ContextWindow
from gtr_ctrl.tokenization.compact.encoding import ExcerptEncoder, decode_score
from gtr_ctrl.tokenization.compact.features import BASE_TABLE_SIZE, FEATURE_OFFSETS, Feature, FeatureRow
from gtr_ctrl.tokenization.compact.grammar import Grammar
from gtr_ctrl.tokenization.compact.token_names import get_token_ids, get_token_names
from gtr_ctrl.tokenization.compact.vocabulary import BAR, END, START, VOCAB_SIZE
from gtr_ctrl.tokenization.likelihood import SCORED_BAR_COUNT, ScoringInput

# The classifier's input columns. The other features would leak a masked token or the genre.
_CLASSIFIER_FEATURES = [
    Feature.TOKEN,
    Feature.PITCH,
    Feature.PITCH_CLASS,
    Feature.ONSET,
    Feature.TRACK,
    Feature.INSTRUMENT_AND_PRESENCE,
    Feature.TUNING,
]


class CompactTokenizer:
    """See `Tokenizer` for the contract of each method."""

    vocab_size = VOCAB_SIZE
    classifier_layout = EmbeddingLayout(FEATURE_OFFSETS[_CLASSIFIER_FEATURES], BASE_TABLE_SIZE)

    @property
    def token_names(self) -> Sequence[str]:
        return get_token_names()

    def tokenize_song(self, score: Score) -> list[str]:
        excerpt = ExcerptEncoder(score)
        window = ContextWindow(excerpt.header)
        for bar_index, bar in enumerate(excerpt):
            window.append_bar(bar, closing=END if bar_index == len(score.bars) - 1 else BAR)
        token_names = get_token_names()
        return [token_names[row[Feature.TOKEN]] for row in window.rows]

    def decode_song(self, tokens: Sequence[str]) -> DecodingResult:
        """A bar is complete only when `bar` or `end` follows it."""
        token_ids = [get_token_ids().get(token) for token in tokens]
        grammar = Grammar()
        complete_bar_count = invalid_count = 0
        for token_id in token_ids[1:] if token_ids[:1] == [START] else token_ids:
            if token_id is None or not grammar.allowed_tokens >> token_id & 1:
                invalid_count += 1
                continue
            grammar.append_token(token_id)
            if token_id in (BAR, END):
                complete_bar_count = len(grammar.bars)
            if token_id == END:
                break
        score = decode_score(grammar.header, grammar.bars[:complete_bar_count]) if complete_bar_count else None
        return DecodingResult(score, invalid_count)

    def build_scoring_input(
        self,
        score: Score,
        genre_index: int | None,
        bar_indices: range | None = None,
        *,
        context_length: int,
        variant: str = "",
        style_prompt: Sequence[FeatureRow] = (),
    ) -> ScoringInput:
        """Start a new window whenever `context_length` is reached. Compact models have no variants."""
        if bar_indices is None:
            bar_indices = range(SCORED_BAR_COUNT)
        start, stop = bar_indices.start, bar_indices.stop
        excerpt = ExcerptEncoder(score, start, stop)
        if not excerpt.track_indices:
            return ScoringInput([], 0)
        window = ContextWindow(excerpt.header._replace(genre=genre_index), style_prompt=style_prompt)
        windows = [(window, len(window.rows) - 1)]
        for bar_index, bar in enumerate(excerpt, start):
            if window.is_full(context_length):
                window = window.slide(context_length)
                windows.append((window, len(window.rows) - 1))
            window.append_bar(bar, closing=END if bar_index == len(score.bars) - 1 else BAR)
        # Tracks beyond MAX_TRACKS are not encoded and cost no bits, so their notes must not be counted.
        tracks = [score.tracks[index] for index in excerpt.track_indices]
        return ScoringInput(windows, sum(bar.note_count for track in tracks for bar in track.bars[start:stop]))

    def encode_classifier_rows(self, score: Score, bar_indices: range, min_length: int) -> NDArray[np.int64]:
        """The header includes each track's MIDI program."""
        excerpt = ExcerptEncoder(score, bar_indices.start, bar_indices.stop)
        track_headers = tuple(
            track_header._replace(midi_program=excerpt.programs.get(track_index))
            for track_header, track_index in zip(excerpt.header.tracks, excerpt.track_indices, strict=True)
        )
        window = ContextWindow(excerpt.header._replace(tracks=track_headers))
        for bar in excerpt:
            window.append_bar(bar)
            if len(window.rows) >= min_length:
                break
        return np.array(window.rows[:min_length], np.int64)[:, _CLASSIFIER_FEATURES]
