"""The order in which bars are played. docs/formats.md states the rules."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from gtr_ctrl.score.model import Bar


@dataclass(slots=True, eq=False)
class _Repeat:
    """A repeated section with its alternate endings. A last ending that has no closing sign lies after `end`."""

    start: int
    end: int = 0  # index of the last closing bar
    closes: list[int] = field(default_factory=list)
    endings: dict[int, frozenset[int]] = field(default_factory=dict)  # first bar index -> pass numbers
    closed_passes: set[int] = field(default_factory=set)  # those that an ending's closing sign terminates
    highest_closed_pass: int = 0
    minimum_pass_count: int = 1
    pass_numbers: Sequence[int] = ()
    ending_starts: dict[int, list[int]] = field(default_factory=dict)  # pass number -> sorted bar indices

    def add_close(self, bars: Sequence[Bar], index: int, marks: Sequence[int]) -> None:
        """Extends the loop to the closing bar `index`. `marks` has the ending marks since the previous close."""
        if self.closes and not self.endings:  # `:| [2]`: the passes without an ending return at the last close
            self.minimum_pass_count = bars[self.closes.pop()].repeat_plays
        passes: frozenset[int] = frozenset()
        for mark in marks:
            passes = frozenset(bars[mark].endings)
            if passes <= self.closed_passes:  # unreachable as numbered
                passes = frozenset({self.highest_closed_pass + 1})
            self.endings[self.end + 1 if self.closes and mark == marks[0] else mark] = passes
        self.closed_passes |= passes
        self.highest_closed_pass = max([self.highest_closed_pass, *passes])
        self.closes.append(index)
        self.end = index

    def index_passes(self, bars: Sequence[Bar]) -> None:
        """Sets `pass_numbers` and `ending_starts`, once every close is added."""
        for start, passes in self.endings.items():
            for number in passes:
                self.ending_starts.setdefault(number, []).append(start)
        if self.start in self.endings:  # a pass without an ending would be empty
            self.pass_numbers = sorted(self.ending_starts)
            return
        last_ending = set(_get_endings(bars, self.end + 1) if self.endings else ()) - self.closed_passes
        counts = (self.minimum_pass_count, bars[self.end].repeat_plays, min(last_ending, default=1))
        self.pass_numbers = range(1, max(*counts, *self.ending_starts) + 1)

    def find_ending(self, pass_number: int, index: int) -> int | None:
        """The first bar index, from `index` on, at which an ending of that pass starts."""
        starts = self.ending_starts.get(pass_number, ())
        position = bisect_left(starts, index)
        return starts[position] if position < len(starts) else None


@dataclass(slots=True)
class _RepeatStart:
    """Parser state for one opening sign, or for the start of the song."""

    index: int
    marks: list[int] = field(default_factory=list)  # indices of bars with ending marks not yet assigned to a repeat
    loop: _Repeat | None = None  # the latest loop that returns here


def _get_endings(bars: Sequence[Bar], index: int) -> tuple[int, ...]:
    return bars[index].endings if index < len(bars) else ()


def _split_marks(bars: Sequence[Bar], loop: _Repeat, marks: list[int]) -> tuple[list[int], list[int]]:
    """Splits the marks after `loop` into its further endings and those of a new loop, which count from 1 again."""
    if marks and not loop.endings and (marks[0] > loop.end + 1 or 1 in bars[marks[0]].endings):
        return [], marks
    for position, mark in enumerate(marks):
        if 1 in bars[mark].endings and mark > loop.end + 1 and bars[mark].endings != bars[mark - 1].endings:
            return marks[:position], marks[position:]
    return marks, []


def _close_loop(bars: Sequence[Bar], stack: list[_RepeatStart], index: int) -> _Repeat:
    """Adds the closing sign in bar `index` to the loop that it belongs to, which may be a new one."""
    opening = stack[-1]
    marks, opening.marks = opening.marks, []
    if loop := opening.loop:
        own_marks, marks = _split_marks(bars, loop, marks)
        if own_marks and not marks:
            # An enclosing repeat takes the sign, unless a later pass of this loop needs it.
            number = min(bars[own_marks[-1]].endings)
            if len(stack) == 1 or number < max([loop.highest_closed_pass, *_get_endings(bars, index + 1)]):
                loop.add_close(bars, index, own_marks)
                return loop
        if len(stack) > 1:
            stack.pop()
            opening = stack[-1]
            marks, opening.marks = opening.marks + marks, []
    elif len(stack) > 1 and marks == [opening.index] and not _get_endings(bars, index + 1):
        stack[-2].marks.append(marks.pop())  # an ending of the enclosing repeat starts with this repeat
    opening.loop = _Repeat(opening.index)
    opening.loop.add_close(bars, index, marks)
    return opening.loop


def _parse_loops(bars: Sequence[Bar]) -> list[_Repeat]:
    """Loops may nest, and may share an opening sign."""
    loops: dict[_Repeat, None] = {}
    stack = [_RepeatStart(0)]
    for index, bar in enumerate(bars):
        is_marked = bool(bar.endings)
        if bar.repeat_open:
            previous = stack[-1]
            if previous.loop and previous.loop.end == index - 1 and 1 not in bar.endings:
                is_marked = False  # the mark is the previous loop's last ending
            if previous.loop or index == 0 or not bars[previous.index].repeat_open:
                stack.pop()
            stack.append(_RepeatStart(index))
        if is_marked:
            stack[-1].marks.append(index)
        if bar.repeat_plays:
            loops[_close_loop(bars, stack, index)] = None
    for loop in loops:
        loop.index_passes(bars)
    return list(loops)


class _Playback:
    """The state of one traversal of the bars."""

    def __init__(self, bars: Sequence[Bar]) -> None:
        self._bars = bars
        loops = _parse_loops(bars)
        self._closes = {index: loop for loop in loops for index in loop.closes}
        self._endings = {index: loop for loop in loops for index in loop.endings}
        self._signs: defaultdict[str, list[int]] = defaultdict(list, Capo=[0])
        for index, bar in enumerate(bars):
            for name in bar.directions:
                self._signs[name].append(index)
        self._sign_passes = {  # for a sign inside an ending, the pass that reaches it
            (loop, name): max(loop.endings[start])
            for loop in loops
            for start, stop in pairwise([*loop.endings, loop.end + 1])
            for name, indices in self._signs.items()
            if bisect_left(indices, start) < bisect_left(indices, stop)
        }
        self._pass_indices: defaultdict[_Repeat, int] = defaultdict(int)
        self._taken_jumps: set[int] = set()
        # Set by a D.C. or D.S.:
        self._replay = range(0)  # from its target to its own bar; loops that end in here are not repeated
        self._entry_sign = ""  # "Capo", "Segno" or "Segno Segno"
        self._exit_sign = ""  # "Fine", "Da Coda" or "Da Double Coda"

    def iterate_bars(self) -> Iterator[int]:
        index = 0
        while index < len(self._bars):
            loop = self._endings.get(index)
            if loop and (start := loop.find_ending(self._get_pass_number(loop), index)) != index:
                if start is None:
                    start = loop.start if self._advance_pass(loop, loop.end) else loop.end + 1
                index = start
                continue
            yield index
            loop = self._closes.get(index)
            index = loop.start if loop and self._advance_pass(loop, index) else self._follow_directions(index)

    def _get_pass_number(self, loop: _Repeat) -> int:
        if loop.end not in self._replay:
            return loop.pass_numbers[self._pass_indices[loop]]
        entry_pass = self._sign_passes.get((loop, self._entry_sign)) if self._entry_sign != "Capo" else None
        return self._sign_passes.get((loop, self._exit_sign)) or entry_pass or loop.pass_numbers[-1]

    def _advance_pass(self, loop: _Repeat, close: int) -> bool:
        """Whether playback returns from the bar `close`. Leaving the loop resets it for an enclosing repeat."""
        if loop.end not in self._replay and self._pass_indices[loop] + 1 < len(loop.pass_numbers):
            self._pass_indices[loop] += 1
            return True
        if close == loop.end:
            self._pass_indices[loop] = 0
        return False

    def _find_sign(self, name: str, index: int, *, forward: bool) -> int | None:
        """The nearest bar with that sign in the given direction from `index`, or else in the other."""
        indices = self._signs[name]
        if not indices:
            return None
        position = bisect_right(indices, index)
        return indices[min(position, len(indices) - 1) if forward else max(position - 1, 0)]

    def _follow_directions(self, index: int) -> int:
        """The index of the bar that follows bar `index` when no repeat is taken."""
        directions = self._bars[index].directions
        if self._exit_sign in directions:
            if self._exit_sign == "Fine":
                return len(self._bars)
            coda = self._find_sign(self._exit_sign.removeprefix("Da "), index, forward=True)
            if coda is not None:
                self._replay, self._exit_sign = range(0), ""
                return coda
        for name in directions if index not in self._taken_jumps else ():
            sign, _, until = name.removeprefix("Da ").partition(" al ")
            if not name.startswith("Da ") or "Coda" in sign:
                continue
            if (target := self._find_sign(sign, index, forward=False)) is not None:
                self._taken_jumps.add(index)
                self._replay, self._entry_sign = range(target, index + 1), sign
                self._exit_sign = f"Da {until}" if "Coda" in until else until
                return target
        if index + 1 >= self._replay.stop:
            self._replay = range(0)
        return index + 1


def iter_play_order(bars: Sequence[Bar]) -> Iterator[int]:
    """Bar indices, from 0, with repeats, endings and jumps played out.

    The iterator is lazy, because nested repeats can make the output exponential in `len(bars)`.
    """
    return _Playback(bars).iterate_bars()
