import random
import re
import sys
from itertools import islice

import pytest

from gtr_ctrl.score import Bar
from gtr_ctrl.score.repeats import iter_play_order


def parse_bars(notation):
    """One word for each bar: `(` opens, `[1,2]` is an ending, `)3` closes with 3 plays, `/Da_Capo` is a direction."""
    return [
        Bar(
            repeat_open="(" in word,
            repeat_plays=int(close[1]) if (close := re.search(r"\)(\d+)", word)) else 0,
            endings=tuple(map(int, ending[1].split(","))) if (ending := re.search(r"\[(.+)]", word)) else (),
            directions=tuple(word.replace("_", " ").split("/")[1:]),
        )
        for word in notation.split()
    ]


def format_order(notation):
    return "".join(map(str, iter_play_order(parse_bars(notation))))


@pytest.mark.parametrize(
    ("notation", "expected"),
    [
        (". )2 .", "01012"),
        ("( )1 .", "012"),
        ("( ()2 )2", "01120112"),
        ("( )2 )2 .", "01012010123"),
        ("( ( )2 .", "012123"),
        ("( [1] )2 [2]", "01203"),
        ("( [1] [1])2 [2] [2]", "012034"),
        ("( [1])2 [2])2 [3]", "010203"),
        ("( [1] [2])2 .", "01023"),
        ("([1] [2] [3])3 .", "0123"),
        # A closing sign in the last ending adds no pass.
        ("( [1])2 [2])2 .", "01023"),
        ("( [1])2 [2] )2 .", "010234"),
        ("( [1])3 [2])3 [3])3 .", "0102034"),
        # Endings out of order.
        ("( [1,3])3 [2])2 .", "0102013"),
        ("( [2])2 [1])2 [3]", "020103"),
        ("( [1,3])2 [2,4])2 [5]", "0102010203"),
        # Ending numbers raise a count that is too low; a higher count is kept.
        ("( [1,2,3])2 [4]", "01010102"),
        ("( [1])4 [2])2 [3])2 [4]", "01020304"),
        ("( [1])2 [2,3])2 [4]", "01020203"),
        ("( [1])3 .", "01002"),
        ("( )2 [3])2 [4]", "0101012013"),
        # A number that is used twice.
        ("( [1])2 [1])2 .", "01023"),
        ("( [1,2])3 [2])2 [3]", "0101023"),
        # An ending that opens the next repeat, or holds one.
        ("( [1])2 ([2] )2 .", "01023234"),
        ("( [1] ()2 )2 [2]", "0122304"),
        ("( ([1])2 )2 [2]", "011203"),
        # Nested repeats with endings.
        ("( ( [1])2 [2] )2 .", "012134" * 2 + "5"),
        ("( ( [1])2 [2])2 [3] )2", "01213145" * 2),
        ("( ()2 [1])2 [2]", "01120113"),
        ("()2 [1])2 [2]", "001002"),
        ("( ( [1])2 [2] [1])2 [2]", "012134012135"),
        # Endings without any closing sign.
        ("( [1] [2] .", "0123"),
    ],
)
def test_play_order_expands_repeats_and_endings(notation, expected):
    assert format_order(notation) == expected


@pytest.mark.parametrize(
    ("notation", "expected"),
    [
        ("( [1])2 [2]/Fine /Da_Capo_al_Fine", "0102302"),
        (". /Da_Segno .", "012"),
        ("( )2/Da_Capo .", "0101012"),
        (". /Segno /Da_Coda /Da_Segno_al_Coda (/Coda )2", "0123124545"),
        ("/Segno /Da_Segno /Segno /Da_Segno", "01012323"),
        ("/Da_Coda /Da_Capo_al_Coda /Coda/Segno /Da_Double_Coda /Da_Segno_al_Double_Coda /Double_Coda", "010234235"),
        (". /Da_Capo_al_Coda /Coda", "01012"),
        # The replay takes the last pass, whichever ending that has.
        ("( [1])2 [2])2 /Da_Capo", "01023023"),
        ("( [1,3])3 [2])2 /Da_Capo", "0102013013"),
        # It takes the ending that holds its sign.
        ("( [1]/Da_Coda )2 [2]/Da_Capo_al_Coda /Coda", "01203014"),
        ("( [1])2/Fine [2]/Da_Capo_al_Fine", "010201"),
        ("( [1])2/Segno [2]/Da_Segno", "010212"),
        # Repeats after the jump's bar have not been played yet.
        (". /Da_Capo ( [1])2 [2]", "01012324"),
    ],
)
def test_play_order_follows_jumps(notation, expected):
    assert format_order(notation) == expected


def test_every_bar_is_played_for_random_repeat_signs():
    rng = random.Random(0)
    for _ in range(3000):
        bars = [
            Bar(
                repeat_open=rng.random() < 0.25,
                repeat_plays=rng.choice([0, 0, 0, 0, 1, 2, 2, 3]),
                endings=tuple(sorted(rng.sample(range(1, 5), rng.choice([0, 0, 0, 1, 1, 2])))),
            )
            for _ in range(rng.randint(1, 8))
        ]
        assert set(iter_play_order(bars)) == set(range(len(bars))), bars


def count_executed_lines(bars):
    line_count = 0

    def trace(frame, event, argument):
        nonlocal line_count
        line_count += 1
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        list(iter_play_order(bars))
    finally:
        sys.settrace(previous)
    return line_count


@pytest.mark.parametrize(
    "build_notation",
    [
        lambda size: "()2 " * size,
        lambda size: "( [1])2 [2] " * size,
        lambda size: "( " + " ".join(f"[{number}])2" for number in range(1, size)),
        lambda size: "( [1] " + ". " * size + f"){size}",
        lambda size: f"([1] [{size**2}])2",
        lambda size: "/Segno /Da_Segno " * size,
    ],
)
def test_play_order_takes_linear_time(build_notation):
    small, large = (count_executed_lines(parse_bars(build_notation(size))) for size in (100, 400))
    assert large < 4.2 * small


def test_exponential_output_is_lazy():
    assert len(list(islice(iter_play_order(parse_bars(")2 " * 200)), 1000))) == 1000
