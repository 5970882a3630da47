"""A sliding context window over a compact token sequence."""

from collections.abc import Sequence
from copy import copy
from itertools import pairwise
from typing import NamedTuple

from gtr_ctrl.tokenization.compact.bar_encoding import TokenIds
from gtr_ctrl.tokenization.compact.conditioning import NO_CONDITIONING, BarConditioning
from gtr_ctrl.tokenization.compact.encoding import EncodedBar
from gtr_ctrl.tokenization.compact.features import FeatureRow
from gtr_ctrl.tokenization.compact.grammar import BarTiming, Grammar, GrammarCheckpoint
from gtr_ctrl.tokenization.compact.header import Header, encode_header
from gtr_ctrl.tokenization.compact.vocabulary import BAR, TOKEN_IDS

# Fractions of the part of context_length that follows the style prompt.
_RETAINED_FRACTION = 0.6  # the most that remains after a slide
_SUFFIX_FRACTION = 0.2  # once the window is this long, no further suffix bar is added


class WindowCheckpoint(NamedTuple):
    """The state of a window just after a `bar` token."""

    window: ContextWindow
    row_count: int
    grammar_checkpoint: GrammarCheckpoint

    def restore_window(self) -> ContextWindow:
        """Undo every later token and slide, and return the saved window. Later checkpoints become invalid."""
        window, row_count = self.window, self.row_count
        window.grammar.restore_checkpoint(self.grammar_checkpoint)
        window.rows[row_count - 1 :] = [window.grammar.row]
        del window.allowed_tokens[row_count:]
        window.bar_start_indices = [index for index in window.bar_start_indices if index < row_count]
        return window


class ContextWindow:
    """The rows of one forward pass: any style prompt, the header, any suffix bars, and then the latest bars.

    The grammar keeps the bars that have left the window, so references and hints still reach them. Without a `header`,
    the caller appends the header tokens. `opening` is the conditioning of the first bar.
    """

    def __init__(
        self,
        header: Header | None = None,
        opening: BarConditioning = NO_CONDITIONING,
        style_prompt: Sequence[FeatureRow] = (),
    ) -> None:
        self.grammar = Grammar(header.unprompted_tracks if header else (), opening)
        self.rows: list[FeatureRow] = [*style_prompt, self.grammar.row]
        self._prompt_length = len(style_prompt)
        # For each row, the bitmask of its valid successors; 0 in the style prompt.
        self.allowed_tokens = [0] * self._prompt_length + [self.grammar.allowed_tokens]
        self.bar_start_indices: list[int] = []  # row index of each `bar` token, except those of suffix bars
        if header:
            for token in encode_header(header)[1:]:
                self.append_token(token)
            self.append_token(BAR)

    def append_token(self, token: int) -> None:
        grammar = self.grammar
        grammar.append_token(token)
        if token == BAR:
            self.bar_start_indices.append(len(self.rows))
        self.rows.append(grammar.row)
        self.allowed_tokens.append(grammar.allowed_tokens)

    def is_full(self, context_length: int) -> bool:
        """At a bar line, return whether a bar as long as the longest in the window might not fit."""
        max_bar_length = max((end - start for start, end in pairwise(self.bar_start_indices)), default=0)
        return max_bar_length > 0 and len(self.rows) + min(max_bar_length, context_length // 4) > context_length

    def slide(self, context_length: int) -> ContextWindow:
        """Return a window without the oldest bars. It keeps all rows before the first bar, and shares the grammar."""
        pinned_length = self.bar_start_indices[0]
        max_length = self._get_max_length(_RETAINED_FRACTION, context_length)
        start = next(
            (index for index in self.bar_start_indices if pinned_length + len(self.rows) - index <= max_length),
            self.bar_start_indices[-1],
        )
        window = copy(self)
        window.rows = self.rows[:pinned_length] + self.rows[start:]
        window.allowed_tokens = self.allowed_tokens[:pinned_length] + self.allowed_tokens[start:]
        window.bar_start_indices = [index - start + pinned_length for index in self.bar_start_indices if index >= start]
        return window

    def save_checkpoint(self) -> WindowCheckpoint:
        """Call this just after a `bar` token, before `begin_bar`."""
        return WindowCheckpoint(self, len(self.rows), self.grammar.save_checkpoint())

    def add_suffix_context(self, bars: Sequence[EncodedBar], context_length: int) -> None:
        """For fill-in-the-middle, append as many of the `bars` after the gap as fit. Call it before any other bar."""
        for bar in bars:
            if len(self.rows) < self._get_max_length(_SUFFIX_FRACTION, context_length):
                self.append_bar(bar, BarConditioning(is_suffix=True))

    def _get_max_length(self, fraction: float, context_length: int) -> float:
        return self._prompt_length + fraction * (context_length - self._prompt_length)

    def begin_bar(self, conditioning: BarConditioning, timing: BarTiming | None) -> None:
        """Condition the current bar, and append its changes of timing. If `timing` is None, the caller appends them."""
        grammar = self.grammar
        grammar.set_conditioning(conditioning)
        self.rows[-1] = grammar.row
        if conditioning.is_suffix:
            self.bar_start_indices.pop()
        if timing is None:
            return
        previous = grammar.get_latest_timing()
        if timing.metre != previous.metre:
            self.append_token(TOKEN_IDS["beats"][timing.metre.beats])
            self.append_token(TOKEN_IDS["unit"][timing.metre.unit])
        if timing.swing != previous.swing:
            self.append_token(TOKEN_IDS["swing"][timing.swing])
        if timing.tempo != previous.tempo:
            self.append_token(TOKEN_IDS["tempo"][timing.tempo])

    def append_track_bars(self, track_bars: Sequence[TokenIds]) -> None:
        """Append the first `len(track_bars)` tracks of the current bar, each as a reference if one exists."""
        for track_index, tokens in enumerate(track_bars):
            if tokens:
                self.append_token(TOKEN_IDS["track"][track_index])
                self.append_track_body(tokens)

    def append_track_body(self, tokens: TokenIds) -> None:
        """After a `track` token, append a reference to the bar `tokens` if one exists, and otherwise its tokens."""
        grammar = self.grammar
        known_bar = grammar.known_track_bars.get(tokens)
        if known_bar and known_bar in grammar.references:
            self.append_token(grammar.references[known_bar])
        else:
            grammar.append_tokens(tokens, self.rows, self.allowed_tokens)

    def append_bar(self, bar: EncodedBar, conditioning: BarConditioning = NO_CONDITIONING, closing: int = BAR) -> None:
        """Append a whole bar, followed by the `closing` token: BAR or END."""
        self.begin_bar(conditioning, bar.timing)
        self.append_track_bars(bar.track_bars)
        self.append_token(closing)

    def skip_bar(self, bar: EncodedBar, conditioning: BarConditioning = NO_CONDITIONING) -> None:
        """Append a whole bar to the grammar only, as if it had left the window. Its rows are never computed."""
        start = self.bar_start_indices[-1]
        self.grammar.computes_rows = False
        self.append_bar(bar, conditioning)
        self.grammar.computes_rows = True
        del self.rows[start:-1], self.allowed_tokens[start:-1], self.bar_start_indices[-1]
