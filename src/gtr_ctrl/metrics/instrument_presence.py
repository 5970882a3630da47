"""Prompted and unprompted instrument presence (Sarmento et al. 2023, equations 1 and 2).

Each prompted name is matched to one track: the unmatched track of that instrument with the most sounding bars.
Every other track that has a note is unprompted.
"""

from collections.abc import Sequence

from gtr_ctrl.score import Score
from gtr_ctrl.score.instruments import get_track_instrument


def _count_sounding_bars(score: Score, prompted: Sequence[str]) -> tuple[list[int], list[int]]:
    """Return the sounding bar counts of the prompted instruments, and those of the unprompted tracks."""
    unmatched = sorted(
        (sum(bar.note_count > 0 for bar in track.bars), get_track_instrument(track)) for track in score.tracks
    )
    prompted_counts = []
    for name in prompted:
        bar_count = 0
        if candidates := [index for index, (_, instrument) in enumerate(unmatched) if instrument == name]:
            bar_count, _ = unmatched.pop(candidates[-1])
        prompted_counts.append(bar_count)
    return prompted_counts, [bar_count for bar_count, _ in unmatched if bar_count]


def compute_prompted_presence(score: Score, prompted: Sequence[str]) -> float | None:
    """Return PIP: sounding bars of prompted instruments over all bars of all instruments. None without a prompt."""
    if not prompted:
        return None
    prompted_counts, unprompted_counts = _count_sounding_bars(score, prompted)
    instrument_count = len(prompted_counts) + len(unprompted_counts)
    return sum(prompted_counts) / (len(score.bars) * instrument_count)


def compute_unprompted_presence(score: Score, prompted: Sequence[str]) -> float | None:
    """Return UIP: the unprompted instruments' fraction of the sounding bars. None without a prompt or without notes."""
    if not prompted:
        return None
    prompted_counts, unprompted_counts = _count_sounding_bars(score, prompted)
    total_count = sum(prompted_counts) + sum(unprompted_counts)
    return sum(unprompted_counts) / total_count if total_count else None
