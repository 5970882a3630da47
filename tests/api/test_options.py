"""Parsing of the arguments of generating and editing, without a model."""

import pytest

import gtr_ctrl
from gtr_ctrl.api.options import derive_seeds, resolve_output_paths
from gtr_ctrl.api.validation import parse_bar_range


def test_derive_seeds_shares_no_take_between_consecutive_seeds():
    seeds = derive_seeds(1, 100)
    assert seeds[:3] == derive_seeds(1, 3)
    assert seeds[0] == 1
    assert len({*seeds, *derive_seeds(2, 100)}) == 200


@pytest.mark.parametrize(("seeds", "expected"), [([7], ["t-7.gp5"]), ([7, 9], ["t-7-1.gp5", "t-7-2.gp5"])])
def test_resolve_output_paths_expands_the_seed_and_numbers_takes(tmp_path, seeds, expected):
    assert [path.name for path in resolve_output_paths(tmp_path / "t-{seed}.gp5", seeds, False)] == expected


@pytest.mark.parametrize(
    ("bars", "expected"),
    [(None, range(8)), (3, range(2, 3)), ("2 - 4", range(1, 4)), ("7-", range(6, 8)), (range(7, 99), range(6, 8))],
)
def test_parse_bar_range_returns_clipped_indices(bars, expected):
    assert parse_bar_range(bars, 8) == expected


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("bars", 0),
        ("capo", 13),
        ("chords", "Em Q"),
        ("density", "very"),
        ("form", "verse:0"),
        ("instruments", "clean:loud"),
        ("instruments", "kazoo"),
        ("key", "G majr"),
        ("seed", -1),
        ("takes", 0),
        ("temperature", 99),
        ("top_k", 1.5),
        ("top_p", 1.1),
        ("min_p", -0.1),
        ("guidance", float("nan")),
        ("tempo", 0),
        ("time", "4/5"),
        ("tuning", "drop-x"),
    ],
)
def test_an_invalid_argument_is_attributed_to_its_parameter(parameter, value):
    with pytest.raises(gtr_ctrl.RequestError) as raised:
        gtr_ctrl.generate(**{parameter: value})
    assert raised.value.parameter == parameter
    assert "--" not in str(raised.value)


def test_an_unknown_keyword_raises_type_error():
    with pytest.raises(TypeError, match="'speed'"):
        gtr_ctrl.generate(speed=1)
