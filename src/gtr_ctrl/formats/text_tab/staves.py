"""Find the staves among the lines of a text tab, and split them at their bar lines."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from gtr_ctrl.formats import limits
from gtr_ctrl.score.pitches import normalize_accidentals

STRING_LABEL = re.compile(r"([A-Ha-h][#b]?)[0-9]?")  # H is the German name of B

_MARKUP = re.compile(r"\[/?(?:tab|ch|code)\]|</?(?:pre|code|br ?/?)>|^> ", re.MULTILINE)
_ASCII_EQUIVALENTS = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u2500", "-")
    | dict.fromkeys("\u00a6\u2502\u2503\u2551\u251c\u2524\u253c\uff5c", "|")
    | dict.fromkeys("\u00a0\u2007\u202f\u3000", " ")
    | dict.fromkeys("\ufeff\u200b")
)
_LABEL = re.compile(
    r"\(?(?P<barred>[A-Za-z][\w#.]{0,9}(?:[- ][A-Za-z]{3,6}| ?[0-9])?|[0-9]{1,3})\)? {0,8}(?::(?!\|)|:?(?=[|\[\]]))"
    r"|(?P<bare>[A-Za-z][A-Za-z#]?) {0,3}(?=[-*=])|(?P<note>[A-Ga-g][#b]?)(?=[0-9])"
)
_CAPTION = re.compile(r"P\.?M|TP|[Ll]et ring|[Cc]omment|[Cc]?[IVX]{1,4}-|[-|]{1,200}(?i:repeat|play|x[0-9]|[0-9]+x)")
_NOTATION = re.compile(r"[-0-9|hpbrxX/\\~()]+")
_BAR_LINE = re.compile(r"\|+")
_MAX_ROWS_UNSPLIT = 8


class TextStaff(NamedTuple):
    """The consecutive lines of one instrument."""

    line_index: int
    labels: tuple[str, ...]  # empty if the rows have none
    rows: tuple[str, ...]  # the lines, with spaces in place of their labels and without `comment`
    comment: str = ""  # the text to the right of the rows

    @property
    def stop_index(self) -> int:
        return self.line_index + len(self.rows)


class StaffBar(NamedTuple):
    """The text of a staff between two bar lines."""

    start: int  # the offset within the line
    rows: tuple[str, ...]
    bar_line: str  # the closing one, or "" if there is none

    @property
    def width(self) -> int:
        return sorted(map(len, self.rows))[len(self.rows) // 2]


class _Row(NamedTuple):
    label: str
    text: str  # the line without `comment`
    body: str  # `text` with spaces in place of the label
    comment: str

    @property
    def indent(self) -> int:
        return len(self.body) - len(self.body.lstrip())


def split_lines(text: str) -> list[str]:
    """Return the lines without markup, and with ASCII in place of typographic dashes, bars and spaces."""
    lines = _MARKUP.sub("", text).splitlines()
    limits.check_limit("characters in a line", max(map(len, lines), default=0))
    return [_normalize_line(line) for line in lines]


def _normalize_line(line: str) -> str:
    line = re.sub(r"&#?\w{2,6};", lambda entity: html.unescape(entity[0]), line)
    if "-" in line:
        line = line.replace("\u2014", "--")  # a word processor replaces two hyphens with an em dash
    return normalize_accidentals(line).translate(_ASCII_EQUIVALENTS).expandtabs().rstrip()


def find_staves(lines: Sequence[str]) -> list[TextStaff]:
    """Return every run of lines that looks like a staff. Some may be rulers or tables, which have no notes."""
    staves: list[TextStaff] = []
    numbered_rows = [(index, row) for index, line in enumerate(lines) if (row := _parse_row(line))]
    for _, group in groupby(enumerate(numbered_rows), key=lambda item: item[1][0] - item[0]):
        indices, rows = zip(*(numbered_row for _, numbered_row in group), strict=True)
        staves += _build_staves(indices[0], rows)
    return staves


def remove_double_spacing(lines: list[str]) -> list[str]:
    """Remove every second line if all of those are blank, as after a wrong conversion of line breaks."""
    for parity in (0, 1):
        if not any(lines[parity::2]):
            return lines[1 - parity :: 2]
    return lines


def _parse_row(line: str) -> _Row | None:
    if "-" not in line and "|" not in line:
        return None
    end = max(line.rfind("|"), line.rfind("--"), 0)
    if (space_index := line.find(" ", max(end, line.find("-")))) < 0:
        space_index = len(line)
    is_closed = line[end] == "|" and "-" not in line[end:space_index]
    end = end + 1 if is_closed else space_index
    text, comment = line[:end], line[end:]
    match = _LABEL.match(text, len(text) - len(text.lstrip()))
    label = match[match.lastgroup] if match and match.lastgroup else ""
    body = " " * match.end() + text[match.end() :] if match else text
    content = body.strip()
    if len(content) < 3 or 4 * content.count(" ") > len(content):
        return None
    is_dense = (label and content[0] == content[-1] == "|" and " " not in content) or _NOTATION.fullmatch(content)
    if not is_dense and (5 * (content.count("-") + content.count("=")) < len(content) or content.count("-") < 2):
        return None
    return _Row(label, text, body, comment)


def _build_staves(line_index: int, rows: Sequence[_Row]) -> Iterator[TextStaff]:
    """Split consecutive rows into staves, without the rulers, brackets and technique lines that adjoin them."""
    is_labelled = 2 * sum(bool(row.label) for row in rows) > len(rows) or (
        sum(bool(row.label) and row.body.lstrip()[0] == "|" for row in rows) == len(rows) - 1 > 0
    )
    has_bar_lines = 2 * sum("|" in row.body for row in rows) > len(rows)
    indent = Counter(row.indent for row in rows).most_common(1)[0][0]

    def is_staff_row(index: int) -> bool:
        row = rows[index]
        if is_labelled and row.label:
            return not _CAPTION.match(row.text.lstrip())
        if 0 < index < len(rows) - 1 and len(rows) <= 6:
            return True
        if is_labelled or abs(row.indent - indent) > 3 or (has_bar_lines and "|" not in row.body):
            return False
        return len(rows) in (4, 6) or not ("  " in row.text.strip() or _CAPTION.match(row.text.lstrip()))

    for is_staff, group in groupby(range(len(rows)), key=is_staff_row):
        indices = list(group)
        if not is_staff:
            continue
        start = indices[0]
        for size in _get_staff_sizes([rows[index].label if is_labelled else "" for index in indices]):
            staff_rows = rows[start : start + size]
            yield TextStaff(
                line_index + start,
                tuple(row.label for row in staff_rows) if is_labelled else (),
                tuple(row.body if is_labelled or row.body.lstrip()[0] == "|" else row.text for row in staff_rows),
                " ".join(row.comment.strip() for row in staff_rows if row.comment),
            )
            start += size


def _get_staff_sizes(labels: Sequence[str]) -> list[int]:
    """Return the row count of each staff in a run of rows that has no blank line."""
    count = len(labels)
    if labels[0] and not all(map(STRING_LABEL.fullmatch, labels)) and not labels[0].isdigit():
        sizes, seen = [], set[str]()
        for label in labels:
            if label in seen and label == labels[0]:
                sizes.append(len(seen))
                seen = set()
            seen.add(label if label not in seen else f"{label} {len(seen)}")
        return [*sizes, len(seen)]
    if count > _MAX_ROWS_UNSPLIT or (count == _MAX_ROWS_UNSPLIT and labels[:4] == labels[4:]):
        for size in (6, 4, 7, 5):
            if count % size == 0 and labels[size:] == labels[:-size] and (labels[0] or count != 10):
                return [size] * (count // size)
        return [6] * (count // 6) + [count % 6] * bool(count % 6)
    return [count]


def split_bars(staff: TextStaff) -> list[StaffBar]:
    """Split each row at its own bar lines, which tolerates misalignment, or else at those of a typical row."""
    row_spans = [_find_bar_spans(row) for row in staff.rows]
    bar_count = Counter(map(len, row_spans)).most_common(1)[0][0]
    typical_index = next(index for index, spans in enumerate(row_spans) if len(spans) == bar_count)
    typical_spans = row_spans[typical_index]
    row_spans = [spans if len(spans) == bar_count else typical_spans for spans in row_spans]
    bars = []
    for bar_index, (start, stop) in enumerate(typical_spans):
        rows = tuple(row[slice(*spans[bar_index])] for row, spans in zip(staff.rows, row_spans, strict=True))
        if bar_index == 0 and "|" not in staff.rows[typical_index][:start]:  # labels may differ in width
            left = min(spans[0][0] for spans in row_spans)
            rows = tuple(row[left : spans[0][1]] for row, spans in zip(staff.rows, row_spans, strict=True))
            start = left
        bar_line = _BAR_LINE.match(staff.rows[typical_index], stop)
        bars.append(StaffBar(start, rows, bar_line[0] if bar_line else ""))
    return bars


def _find_bar_spans(row: str) -> list[tuple[int, int]]:
    edges = [(0, len(row) - len(row.lstrip())), *(match.span() for match in _BAR_LINE.finditer(row)), (len(row), 0)]
    return [(start, stop) for (_, start), (stop, _) in pairwise(edges) if stop - start > 1]
