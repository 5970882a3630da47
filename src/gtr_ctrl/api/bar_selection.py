"""Resolving the `bars` and `section` arguments of an edit to bar indices."""

from gtr_ctrl.api.validation import parse_bar_range
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.score import Score
from gtr_ctrl.score.sections import find_marked_sections

_MAX_LISTED_SECTIONS = 20


def resolve_bar_ranges(song: Score, bars: str | int | range | None, section: str | None) -> list[range]:
    """Return the selected 0-based bar indices, as disjoint ranges in ascending order.

    `bars` gives one range, and `section` one for each occurrence of that section. Without either, it is the whole song.
    """
    if section is None:
        return [parse_bar_range(bars, len(song.bars), clip=False)]
    if bars is not None:
        raise RequestError(t"{Parameter('bars')} and {Parameter('section')} both select bars; omit one of them")
    sections = find_marked_sections(song)
    if not sections:
        raise RequestError(t"the song has no section markers; select bars with {Parameter('bars')}", "section")
    if ranges := [marked.bar_indices for marked in sections if marked.is_occurrence_of(str(section))]:
        return ranges
    labels = list(dict.fromkeys(" ".join(marked.marker.label.split()) for marked in sections))
    choices = ", ".join(labels[:_MAX_LISTED_SECTIONS]) + (", ..." if len(labels) > _MAX_LISTED_SECTIONS else "")
    raise RequestError(f"the song has no section {section!r}; choose from {choices}", "section")
