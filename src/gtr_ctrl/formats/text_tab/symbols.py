"""Read the frets, drum hits and technique marks of a staff's bars."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any, NamedTuple

from gtr_ctrl.formats.text_tab.staves import StaffBar
from gtr_ctrl.score import Bend, Grace, Harmonic, Note, Trill, replace
from gtr_ctrl.score.bend_curves import build_bend_curve
from gtr_ctrl.score.drums import DRUM_KIT
from gtr_ctrl.score.tunings import DRUM_TUNING

_MAX_TYPED_FRET = 24  # a higher number is two frets without a dash between them
_MAX_BEND_SEMITONES = 12
_NUMBER = r"[0-9]{1,2}(?:\.[0-9]{1,2})?"
_TARGET = rf"(?:{_NUMBER}|\({_NUMBER}\))"
_NOTE = re.compile(
    r"(?:(?P<grace>[0-9]{1,2})g)?(?P<prefix>[/\\]?[tT]?)(?P<bracket>[(<\[]{0,2})(?P<frets>[0-9]+|[xX])[)>\]]{0,2}"
    rf"(?:(?P<bend>pb|b|\^(?![0-9]))(?P<target>1/[24]|full|{_TARGET})?)?"
    rf"(?P<release>r{_TARGET}?(?P<rebend>b{_TARGET})?)?(?:tr\(?(?P<trill>[0-9]{{1,2}})\)?)?"
    r"(?P<vibrato>[~v]+)?(?P<link>[hpHP^sS/\\](?!b))?"
)
_WORDS = re.compile(r"\([^()]{0,30}?[A-Za-z]{4}[^()]{0,30}\)|[A-Za-z]{3,}")
_TECHNIQUE_LETTERS = re.compile(r"(?i)[xhpbrvst]+|b?fullr?")
_DIGITS = re.compile(r"[0-9]+")
_DETACHED_LINK = re.compile(r"[-=]{0,8}(?:[hpHP]|[/\\](?=-))[-=]{0,3}")

# General MIDI number -> the labels that people use, in lower case.
_DRUM_ALIASES = {
    36: "b bd b1 b2 bass bassdrum k kd kick db",
    38: "s sd sn snare snaredrum sr",
    37: "rim rs ss",
    42: "h hh hc hat hihat hats",
    46: "oh ho openhat",
    44: "hf fh hp ph hhf f.h",
    49: "c cc cr cy crash cymbal cc1 cr1 lc",
    57: "c3 cc2 cr2",
    51: "r rc rd ri ride",
    53: "rb bell",
    52: "ch cn china",
    55: "sp sc splash",
    56: "cb cow cowbell",
    50: "t1 st ht hitom hightom tom1",
    48: "t tt tom mt tm midtom tom2",
    45: "lt lowtom tom3",
    43: "f ft fl floor floortom ft1",
    41: "ft2",
}
_DRUM_BY_LABEL = {label: number for number, labels in _DRUM_ALIASES.items() for label in labels.split()} | {
    drum.row.lower(): number for number, drum in DRUM_KIT.items() if number not in (35, 37, 40, 46, 53)
}
_DRUM_BY_EXACT_LABEL = {"t": 50, "f": 45}  # beside T and F, lower case is the smaller drum
_DRUM_BY_MARK = {(42, "o"): 46, (51, "b"): 53, (38, "@"): 37, (38, "r"): 37}
_DRUM_HIT = re.compile(r"[A-Za-z@#]")


@dataclass(slots=True)
class NoteColumn:
    """The notes that start together in one staff."""

    offset: int  # from the start of the bar
    stop: int  # the offset after the widest note, with its marks
    notes: list[Note] = field(default_factory=list)
    fret_width: int = 1
    is_tapped: bool = False
    chord_name: str = ""


class _Symbol(NamedTuple):
    start: int
    fret_stop: int
    stop: int
    note: Note
    is_tapped: bool = False


def find_drum_number(label: str) -> int | None:
    """Return the General MIDI number of the drum that a row's `label` names."""
    if label.isdigit():
        return int(label) if int(label) < 128 else None
    key = re.sub(r"[- ]", "", label.lower())
    return _DRUM_BY_EXACT_LABEL.get(label) or _DRUM_BY_LABEL.get(key) or _DRUM_BY_LABEL.get(key.rstrip("0123456789"))


def read_drum_columns(bar: StaffBar, labels: Sequence[str]) -> list[NoteColumn]:
    """Return the hits of `bar`, without the rows whose label is unknown."""
    columns: dict[int, NoteColumn] = {}
    for label, row in zip(labels, bar.rows, strict=True):
        if (row_number := find_drum_number(label)) is None:
            continue
        for hit in _DRUM_HIT.finditer(row):
            mark = hit[0].lower()
            number = _DRUM_BY_MARK.get((row_number, mark), row_number)
            notes = columns.setdefault(hit.start(), NoteColumn(*hit.span())).notes
            if all(note.fret != number for note in notes):
                note = Note(
                    len(notes) % len(DRUM_TUNING) + 1,
                    number,
                    ghost=mark == "g",
                    accent="normal" if hit[0].isupper() else None,
                    grace=Grace(number) if mark == "f" else None,
                    tremolo=32 if mark == "d" else None,
                )
                notes.append(note)
    return [columns[offset] for offset in sorted(columns)]


def read_fret_columns(bars: Sequence[StaffBar], first_string: int, is_exported: bool) -> list[list[NoteColumn]]:
    """Return the columns of each of a staff's `bars`. A note in parentheses is marked as a ghost note.

    An export aligns notes by their first character, and never joins two frets. People align the digits.
    """
    rows_by_bar = [[_WORDS.sub(_erase_words, row) for row in bar.rows] for bar in bars]
    numbers = [digits for rows in rows_by_bar for row in rows for digits in _DIGITS.findall(row)]
    splitter = None if is_exported else _FretSplitter(numbers)
    return [
        _group_symbols(
            [symbol for string, row in enumerate(rows, first_string) for symbol in _read_row(row, string, splitter)]
        )
        for rows in rows_by_bar
    ]


def _erase_words(match: re.Match[str]) -> str:
    return match[0] if _TECHNIQUE_LETTERS.fullmatch(match[0]) else "-" * len(match[0])


class _FretSplitter:
    """Splits a run of digits, such as 109 or 5555, into the frets that suit the other `numbers` of its staff."""

    def __init__(self, numbers: Sequence[str]) -> None:
        frets = [int(digits) for digits in numbers if len(digits) == 1 or (len(digits) == 2 and digits[0] == "1")]
        self._typical_fret = median(frets) if frets else 7
        has_joined_frets = any(len(digits) > 2 or digits[0] in "03456789" for digits in numbers if len(digits) > 1)
        self._stays_low = bool(frets) and max(frets) < 10 and (has_joined_frets or max(frets) < 6)

    def split(self, digits: str) -> list[str]:
        if len(digits) == 1 or (len(digits) == 2 and 10 <= int(digits) <= (19 if self._stays_low else _MAX_TYPED_FRET)):
            return [digits]
        if len(digits) == 2:
            return list(digits)
        # Dynamic programming over (offset, length of the last fret), which minimizes the movement of the hand.
        best: list[dict[int, tuple[float, int]]] = [{} for _ in range(len(digits) + 1)]
        for stop in range(1, len(digits) + 1):
            for length in (1, 2)[:stop]:
                start = stop - length
                fret = int(digits[start:stop])
                if length == 2 and not 10 <= fret <= _MAX_TYPED_FRET:
                    continue
                cost, previous_length = min(
                    (
                        (cost + abs(fret - int(digits[start - size : start])), size)
                        for size, (cost, _) in best[start].items()
                    ),
                    default=(abs(fret - self._typical_fret) / 2, 0),
                )
                best[stop][length] = cost + 1, previous_length
        frets = []
        stop = len(digits)
        length = min(best[stop], key=best[stop].__getitem__)
        while stop:
            frets.append(digits[stop - length : stop])
            stop, length = stop - length, best[stop][length][1]
        return frets[::-1]


def _read_row(row: str, string: int, splitter: _FretSplitter | None) -> Iterator[_Symbol]:
    matches = list(_NOTE.finditer(row))
    for index, match in enumerate(matches):
        following = matches[index + 1] if index + 1 < len(matches) else None
        digits = match["frets"]
        frets = splitter.split(digits) if splitter and not (match["bracket"] and len(digits) < 3) else [digits[:3]]
        start = match.start("frets") if splitter else match.start()
        for fret_index, text in enumerate(frets):
            note = Note(string, int(text)) if text.isdigit() else Note(string, 0, dead=True)
            fret_stop = stop = start + (len(text) if splitter else 1)
            if fret_index == 0 and (match["prefix"] or match["bracket"] or match["grace"]):
                note = _apply_leading_marks(note, match)
            if fret_index == len(frets) - 1:
                note = _apply_trailing_marks(note, match, following)
                stop = match.end()
            yield _Symbol(start, fret_stop, stop, note, "t" in match["prefix"].lower())
            start = fret_stop


def _apply_leading_marks(note: Note, match: re.Match[str]) -> Note:
    changes: dict[str, Any] = {"ghost": "(" in match["bracket"]}
    if "<" in match["bracket"] or "[" in match["bracket"]:
        changes["harmonic"] = Harmonic("natural" if "<" in match["bracket"] else "artificial")
    if match["prefix"].startswith(("/", "\\")) and match.string[match.start() - 1 : match.start()] not in ("s", "S"):
        changes["slides"] = ("in_below" if match["prefix"][0] == "/" else "in_above",)
    if match["grace"]:
        changes["grace"] = Grace(int(match["grace"]), transition="hammer")
    return replace(note, **changes)


def _apply_trailing_marks(note: Note, match: re.Match[str], following: re.Match[str] | None) -> Note:
    changes: dict[str, Any] = {}
    if match["bend"] or match["release"]:
        changes["bend"] = _read_bend(note.fret, match)
    if match["trill"]:
        changes["trill"] = Trill(int(match["trill"]))
    if match["vibrato"]:
        changes["vibrato"] = "slight"
    link = (match["link"] or "").lower()
    if not link and following and (detached := _DETACHED_LINK.fullmatch(match.string, match.end(), following.start())):
        link = detached[0].strip("-=").lower()
    if link in ("h", "p", "^"):
        changes["hammer"] = True
    elif link == "s" or (link and following and following.start() - match.end() <= 3):
        changes["slides"] = (*note.slides, "shift")
    elif link:
        changes["slides"] = (*note.slides, "out_up" if link == "/" else "out_down")
    return replace(note, **changes) if changes else note


def _read_bend(fret: int, match: re.Match[str]) -> Bend:
    """The target is a fret, as in 7b9, or a number of whole steps, as in 7b1/2. The default is a whole step."""
    target = (match["target"] or "full").strip("()")
    semitones = {"full": 2.0, "1/2": 1.0, "1/4": 0.5}.get(target)
    if semitones is None:
        semitones = float(target) - fret if float(target) > fret else 2 * float(target)
    if match["bend"] == "pb" or not match["bend"]:
        shape = "prebend_release" if match["release"] else "prebend"
    else:
        shape = "rebend" if match["rebend"] else "release" if match["release"] else "bend"
    return build_bend_curve(shape, round(100 * (semitones if 0 < semitones <= _MAX_BEND_SEMITONES else 2)))


def _group_symbols(symbols: list[_Symbol]) -> list[NoteColumn]:
    """Notes on different strings form a chord if their digits overlap, so 9 may be under either digit of 10."""
    columns: list[NoteColumn] = []
    for symbol in sorted(symbols, key=lambda symbol: (symbol.start, symbol.note.string)):
        if (
            not columns
            or symbol.start >= columns[-1].offset + columns[-1].fret_width
            or any(note.string == symbol.note.string for note in columns[-1].notes)
        ):
            columns.append(NoteColumn(symbol.start, symbol.stop))
        column = columns[-1]
        column.notes.append(symbol.note)
        column.stop = max(column.stop, symbol.stop)
        column.is_tapped |= symbol.is_tapped
        if symbol.start == column.offset:
            column.fret_width = max(column.fret_width, symbol.fret_stop - symbol.start)
    return columns
