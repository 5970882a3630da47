"""Repeat signs and jumps, for bars that are appended or copied."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gtr_ctrl.errors import RequestError
from gtr_ctrl.score import Bar, replace
from gtr_ctrl.score.playback_state import MAX_PLAYED_BARS, get_play_order

_AL_FINE = " al Fine"


class _NavigationCandidate(NamedTuple):
    """Candidate navigation signs for an extended song."""

    bars: tuple[Bar, ...]
    next_directions: tuple[str, ...] = ()  # of the first appended bar
    remark: str = ""
    must_keep_order: bool = True  # whether the play order of `bars` must equal the original


def make_end_reachable(bars: Sequence[Bar]) -> tuple[tuple[Bar, ...], tuple[str, ...], list[str]]:
    """Change the signs of `bars`, if needed, so that playback continues into an appended bar.

    Returns the bars, the directions of the first appended bar, and remarks for the user.
    """
    order = get_play_order(bars)
    if len(order) >= MAX_PLAYED_BARS:
        raise RequestError(f"the song's repeats play {MAX_PLAYED_BARS:,} bars or more; lower their counts")
    for candidate in _iter_reroutings(bars):
        *song_order, last_index = get_play_order((*candidate.bars, Bar(directions=candidate.next_directions)))
        if last_index == len(bars) and (song_order == order or not candidate.must_keep_order):
            return candidate.bars, candidate.next_directions, [candidate.remark] if candidate.remark else []
    raise RequestError("the song's repeat signs and jumps never reach a bar after its last; correct them first")


def _iter_reroutings(bars: Sequence[Bar]) -> Iterator[_NavigationCandidate]:
    """Yield candidates, starting with the smallest change."""
    yield _NavigationCandidate(tuple(bars))
    used = {name for bar in bars for name in bar.directions}
    jumps = sorted(name for name in used if name.endswith(_AL_FINE))
    if not jumps or "Fine" not in used:
        return
    fine_number = next(index + 1 for index, bar in enumerate(bars) if "Fine" in bar.directions)

    def replace_fine(coda: str | None) -> _NavigationCandidate:
        """Replace Fine with a jump to `coda`, or remove it if `coda` is None."""
        suffix = f" al {coda}" if coda else ""
        renamed = {jump: jump.removesuffix(_AL_FINE) + suffix for jump in jumps}
        changes = ", ".join(f"{old} is now {new}" for old, new in renamed.items())
        renamed["Fine"] = f"Da {coda}" if coda else ""
        rerouted = tuple(
            replace(bar, directions=tuple(filter(None, (renamed.get(name, name) for name in bar.directions))))
            for bar in bars
        )
        outcome = f"now To {coda}" if coda else "removed"
        remark = f"so that the new bars are played, {changes}, and Fine in bar {fine_number} is {outcome}"
        return _NavigationCandidate(rerouted, (coda,) if coda else (), remark)

    without_fine = replace_fine(None)
    yield without_fine
    for coda in ("Coda", "Double Coda"):
        if not any(name in (coda, f"Da {coda}") or name.endswith(f" al {coda}") for name in used):
            yield replace_fine(coda)
    remark = f"{without_fine.remark}; no coda sign is free, so the bars after it are played again"
    yield without_fine._replace(remark=remark, must_keep_order=False)


def close_repeats(bars: Sequence[Bar]) -> list[Bar]:
    """Return the first bars of a song, with repeat signs that refer to no bar before or after them."""
    last_close = max((index for index, bar in enumerate(bars) if bar.repeat_plays), default=-1)
    closed = [replace(bar, repeat_open=bar.repeat_open and index <= last_close) for index, bar in enumerate(bars)]
    first_sign = next((bar for bar in closed if bar.repeat_open or bar.repeat_plays), None)
    if first_sign and not first_sign.repeat_open:  # without an opening sign, a repeat returns to the song's start
        closed[0] = replace(closed[0], repeat_open=True)
    return closed
