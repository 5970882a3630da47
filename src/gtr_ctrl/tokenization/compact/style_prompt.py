"""Style prompts: an excerpt of a reference song that precedes a take in the context window.

Training packs different songs by one artist into a sequence, so the network learns to continue their style.
"""

from gtr_ctrl.score import Score
from gtr_ctrl.score.sections import find_section_starts, find_sounding_bars
from gtr_ctrl.tokenization.compact.context_window import ContextWindow
from gtr_ctrl.tokenization.compact.encoding import ExcerptEncoder
from gtr_ctrl.tokenization.compact.features import FeatureRow
from gtr_ctrl.tokenization.compact.vocabulary import BAR, END

_CONTEXT_FRACTION = 0.375
_MAX_BAR_COUNT = 48
_COMPARED_BAR_COUNT = 8  # from each candidate for the first bar


def build_style_prompt(score: Score, genre_index: int | None, context_length: int) -> tuple[FeatureRow, ...]:
    """Return the rows of an excerpt of `score`, which must have notes. As in training, they may end inside a bar."""
    max_row_count = int(_CONTEXT_FRACTION * context_length)
    start = _find_fullest_section(score)
    excerpt = ExcerptEncoder(score, start, start + _MAX_BAR_COUNT)
    tracks = tuple(
        track._replace(midi_program=excerpt.programs.get(index))
        for track, index in zip(excerpt.header.tracks, excerpt.track_indices, strict=True)
    )
    window = ContextWindow(excerpt.header._replace(tracks=tracks, genre=genre_index, song_position="section"))
    for bar_index, bar in enumerate(excerpt, start):
        if len(window.rows) >= max_row_count:
            break
        window.append_bar(bar, closing=END if bar_index == len(score.bars) - 1 else BAR)
    return tuple(window.rows[:max_row_count])


def _find_fullest_section(score: Score) -> int:
    """Return the first bar of the earliest section in whose first bars the most tracks play."""

    def count_sounding_track_bars(start: int) -> int:
        bars = (bar for track in score.tracks for bar in track.bars[start : start + _COMPARED_BAR_COUNT])
        return sum(bar.note_count > 0 for bar in bars)

    return max(sorted({find_sounding_bars(score)[0], *find_section_starts(score)}), key=count_sounding_track_bars)
