"""The paper's figures: notched box plots, with a bracket over each pair that differs significantly."""

import io
import math
from collections.abc import Mapping
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gtr_ctrl.experiments.config import CORPUS, EMPTY, FULL, PARTIAL, RANDOM, UNCONDITIONAL
from gtr_ctrl.experiments.statistics import GroupedValues, compare_groups, format_significance

_COLORS = {
    FULL: "#4c9fd6",
    PARTIAL: "#7cc47f",
    EMPTY: "#f2b950",
    UNCONDITIONAL: "#c79ad8",
    CORPUS: "#b5b5b5",
    RANDOM: "#e98a80",
}
_DEFAULT_COLOR = "#9fc5d8"
_PANEL_INCHES = 3.9
_BRACKET_SPACING = 0.055  # as a fraction of the range of the values
_BRACKET_INSET = 0.06  # in box positions, so that adjacent brackets do not touch


class _Bracket(NamedTuple):
    left: int  # 1-based box position
    right: int
    label: str


def render_box_plots(panels: Mapping[str, GroupedValues], column_count: int) -> bytes:
    """Return a PNG with a grid of `panels`, which are keyed by title."""
    row_count = math.ceil(len(panels) / column_count)
    figure = Figure(figsize=(_PANEL_INCHES * column_count, _PANEL_INCHES * row_count), layout="constrained")
    for panel_number, (title, groups) in enumerate(panels.items(), 1):
        _draw_panel(figure.add_subplot(row_count, column_count, panel_number), title, groups)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=80)
    return buffer.getvalue()


def _draw_panel(axes: Axes, title: str, groups: GroupedValues) -> None:
    axes.set_title(title, fontsize=11)
    artists = axes.boxplot(
        list(groups.values()),
        notch=True,
        patch_artist=True,
        flierprops={"marker": ".", "markersize": 2, "alpha": 0.4},
        medianprops={"color": "black"},
        widths=0.6,
    )
    for box, name in zip(artists["boxes"], groups, strict=True):
        box.set_facecolor(_COLORS.get(name, _DEFAULT_COLOR))
    axes.set_xticks(range(1, len(groups) + 1), list(groups), rotation=30, ha="right", parse_math=False)
    axes.grid(axis="y", alpha=0.3)
    _draw_brackets(axes, groups)


def _draw_brackets(axes: Axes, groups: GroupedValues) -> None:
    minimum = min(map(min, groups.values()))
    maximum = max(map(max, groups.values()))
    spacing = _BRACKET_SPACING * (maximum - minimum)
    levels = _arrange_brackets(groups)
    for level_number, brackets in enumerate(levels, 1):
        top = maximum + level_number * spacing
        bottom = top - spacing / 4
        for bracket in brackets:
            left = bracket.left + _BRACKET_INSET
            right = bracket.right - _BRACKET_INSET
            axes.plot([left, left, right, right], [bottom, top, top, bottom], color="black", linewidth=0.7)
            axes.text((left + right) / 2, top, bracket.label, ha="center", va="center", fontsize=8)
    if levels:  # ticks beside the brackets would suggest values
        axes.set_yticks([tick for tick in axes.get_yticks() if minimum - spacing <= tick <= maximum + spacing / 2])


def _arrange_brackets(groups: GroupedValues) -> list[list[_Bracket]]:
    """Put each bracket, shortest first, on the lowest level where it overlaps no other."""
    positions = {name: position for position, name in enumerate(groups, 1)}
    brackets = [
        _Bracket(positions[first], positions[second], label)
        for (first, second), p_value in compare_groups(groups).pairwise_p_values.items()
        if (label := format_significance(p_value))
    ]
    levels: list[list[_Bracket]] = []
    for bracket in sorted(brackets, key=lambda bracket: bracket.right - bracket.left):
        for level in levels:
            if all(bracket.right <= other.left or bracket.left >= other.right for other in level):
                level.append(bracket)
                break
        else:
            levels.append([bracket])
    return levels
