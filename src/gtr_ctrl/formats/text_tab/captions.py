"""Read the text around staves: credits, capo, tempo, metre, headings, repeat counts, chords and techniques."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from gtr_ctrl.formats.text_tab.staves import StaffBar
from gtr_ctrl.formats.text_tab.symbols import NoteColumn
from gtr_ctrl.formats.text_tab.writer import sanitize_line
from gtr_ctrl.score import WHOLE, Credits, Duration, Metre, replace

_CREDIT_FIELDS = {
    "title": "title",
    "song": "title",
    "artist": "artist",
    "band": "artist",
    "album": "album",
    "words": "words",
    "music": "music",
    "composer": "music",
    **dict.fromkeys(("tabbed by", "tab by", "tabber", "transcribed by"), "tabber"),
}
_CREDIT = re.compile(rf"(?i)({'|'.join(_CREDIT_FIELDS)}) {{0,9}}[:-](.*)")
_CAPO = re.compile(
    r"(?i:(?<!da )(?<!no )\bcapo\b)[^\w,.]{0,4}(?i:(?:on|at|the|fret) {1,2}){0,3}([0-9]{1,2}(?![0-9])|[IVX]{1,4}\b)"
    r"|\b([0-9]{1,2})(?i:(?:st|nd|rd|th) fret capo)"
)
_ROMAN_NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")
_TEMPO = re.compile(r"(?i)(?:\b(?:tempo|bpm)\b[^\w\n]{0,9}|(?:\bQ|\u2669) ?= ?)([0-9]{2,3})\b|\b([0-9]{2,3}) ?bpm")
_METRE = re.compile(r"(?<![\w/\\.-])([2-9]|1[0-9])/(2|4|8|16)(?![\w/\\]| step| bend)")
_METRE_CONTEXT = re.compile(r"(?i)\btim(?:e|ing)|\bmet(?:er|re)")
_SECTION = re.compile(
    r"(?i)(?:(?:main|guitar|bass|drum|first|second|third|last|[0-9](?:st|nd|rd|th)) )?"
    r"(?:intro|(?:pre|post)[- ]?(?:chorus|verse)|verse|chorus|refrain|bridge|solo|outro|interlude|break|riff|coda"
    r"|ending|fill|theme|lick|part)(?:duction|down)?(?![a-z])"
)
_MAX_HEADING_LENGTH = 40
_REPEAT_COUNT = re.compile(
    r"(?i)(?<![a-z0-9])(?:[x\u00d7] ?([0-9]{1,2})|([0-9]{1,2}) ?(?:[x\u00d7]|times)|(twice))(?![a-z0-9])"
)
_CHORD = re.compile(r"[A-H][#b]?(?:maj|min|dim|aug|sus|add|[mM+#b()0-9]){0,12}(?:/[A-H][#b]?)?")
_CHORD_LINE_FILLER = re.compile(r"N\.?C\.?|[-|/.]+|/[A-H][#b]?")
_TECHNIQUE = re.compile(r"(?:(?P<palm_mute>\bP\.?M\b\.?|\bpm\b)|(?P<let_ring>(?i:let ring)))(?: ?[-._]+)*+")
_DURATION_LETTER = re.compile(r"\+?([WHQESTX])(\.{0,2})", re.IGNORECASE)
_DURATION_VALUES = {"W": 1, "H": 2, "Q": 4, "E": 8, "S": 16, "T": 32, "X": 64}
_COUNT_LINE = re.compile(r"[ |()0-9e&+atl.]+")
_WORD = re.compile(r"\S+")


def read_credits(lines: Iterable[str]) -> Credits:
    """Return the first value of each field in lines such as "Artist: Name"."""
    fields: dict[str, str] = {}
    for line in lines:
        if (match := _CREDIT.match(line.strip())) and (value := sanitize_line(match[2]).strip('"')):
            fields.setdefault(_CREDIT_FIELDS[match[1].lower()], value)
    return replace(Credits(), **fields)


def find_capo(line: str) -> int | None:
    if not (match := _CAPO.search(line)):
        return None
    text = match[1] or match[2]
    if text in _ROMAN_NUMERALS:
        return _ROMAN_NUMERALS.index(text) + 1
    return int(text) if text.isdigit() and int(text) <= len(_ROMAN_NUMERALS) else None


def find_tempo(line: str) -> float | None:
    match = None if "://" in line else _TEMPO.search(line)
    return float(bpm) if match and 20 <= (bpm := int(match[1] or match[2])) <= 400 else None


def find_metres(line: str) -> list[tuple[int, Metre]]:
    """Return each time signature with the offset that it applies from. A fraction in other prose is ignored."""
    matches = list(_METRE.finditer(line))
    if matches and len(re.findall(r"[A-Za-z]", line)) > 12:
        matches = matches[:1] if _METRE_CONTEXT.search(line) else []
        return [(0, Metre(int(match[1]), int(match[2]))) for match in matches]
    is_aligned = not re.search(r"[A-Za-z]", line)
    return [(match.end() * is_aligned, Metre(int(match[1]), int(match[2]))) for match in matches]


def find_heading(line: str) -> str | None:
    """Return the section name in a line such as "[Verse 1]", "## Chorus" or "Main riff (x4):"."""
    text = line.strip()
    if match := re.match(r"\[([^\]]{1,60})\]|#{1,6} (.+)", text):
        if match[1] and len(line) - len(line.lstrip()) > 8:  # a remark on the notes below it
            return None
        text = match[1] or match[2].partition(",")[0]
    else:
        text = text.strip("-=*_( ")
        text = re.split(r'[:("]|  | - ', text, maxsplit=1)[0]
        if not _SECTION.match(text) or len(text.split()) > 4:
            return None
    return sanitize_line(_REPEAT_COUNT.sub("", text))[:_MAX_HEADING_LENGTH].strip(" :()-=*") or None


def find_repeat_counts(text: str) -> list[tuple[range, int]]:
    """Return each count such as "x4", with the offsets that it spans, including a bracket of dashes around it."""
    counts = []
    for match in _REPEAT_COUNT.finditer(text):
        plays = 2 if match[3] else int(match[1] or match[2])
        start, stop = text.rfind("|", 0, match.start()), text.find("|", match.end())
        is_bracket = 0 <= start < stop and text[start + 1] == text[stop - 1] == "-"
        if plays > 1:
            counts.append((range(start, stop) if is_bracket else range(match.start(), match.start()), plays))
    return counts


def is_repeat_line(line: str) -> bool:
    """Return whether `line` has nothing but repeat counts and the words that introduce them."""
    remainder = re.sub(r"(?i)repeat|play|comment|this|riff|all", "", _REPEAT_COUNT.sub("", line))
    return remainder != line and not re.search(r"\w", remainder)


def find_chord_names(line: str) -> list[tuple[int, str]]:
    """Return the offset and name of each chord, if `line` has nothing else."""
    line = re.sub(r"\[[^\[\]]{0,60}\]", lambda match: " " * len(match[0]), line)
    words = [match for match in _WORD.finditer(line) if not _CHORD_LINE_FILLER.fullmatch(match[0])]
    if not all(_CHORD.fullmatch(word[0]) for word in words) or find_duration_letters(line):
        return []
    return [(word.start(), word[0]) for word in words]


def find_duration_letters(line: str) -> list[tuple[int, int]]:
    """Return the offset and ticks of each letter in a line such as "Q  E. S +H", which Power Tab writes."""
    letters = []
    for word in _WORD.finditer(line.replace("|", " ")):
        if not (match := _DURATION_LETTER.fullmatch(word[0])):
            return []
        ticks = Duration(_DURATION_VALUES[match[1].upper()], len(match[2])).ticks
        letters.append((word.start() + match.start(1), ticks))
    is_chord_line = len(letters) < 4 and all(ticks == WHOLE // 8 for _, ticks in letters)
    return [] if is_chord_line else letters


def count_beats(line: str, bar: StaffBar) -> int | None:
    """Return the number of beats that a line such as "1 e & a 2 e & a" counts under `bar`."""
    text = line[bar.start : bar.start + bar.width]
    if not _COUNT_LINE.fullmatch(text) or not re.search(r"[&+t]", text) or not text.lstrip().startswith("1"):
        return None
    digits = re.sub(r"[^0-9]", "", text)
    return len(digits) if len(digits) > 1 and "123456789".startswith(digits) else None


def apply_captions(lines: Iterable[str], bars: Sequence[StaffBar], bar_columns: Sequence[list[NoteColumn]]) -> None:
    """Add the chord names, palm muting and let ring in `lines` to the columns that they are aligned with."""
    columns = [column for columns in bar_columns for column in columns]
    offsets = [bar.start + column.offset for bar, columns in zip(bars, bar_columns, strict=True) for column in columns]
    for line in lines:
        for offset, name in find_chord_names(line):
            if (index := bisect_left(offsets, offset - 1)) < len(columns):
                index += offsets[index : index + 2] == [offset - 1, offset]
                columns[index].chord_name = columns[index].chord_name or name
        for match in _TECHNIQUE.finditer(line):
            is_extended = match[0].endswith(("-", "_", ".."))
            stop = match.end() + line.startswith("|", match.end()) if is_extended else match.start() + 2
            for column in columns[bisect_left(offsets, match.start()) : bisect_left(offsets, stop)]:
                column.notes = [replace(note, **{str(match.lastgroup): True}) for note in column.notes]
