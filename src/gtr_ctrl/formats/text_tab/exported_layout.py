"""Read the layout that `writer` produces: a summary of the tracks, then systems of stacked staves."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, get_args

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import limits
from gtr_ctrl.formats.text_tab import captions
from gtr_ctrl.formats.text_tab.layout import format_swing
from gtr_ctrl.formats.text_tab.staves import TextStaff, split_bars
from gtr_ctrl.formats.text_tab.string_tunings import infer_octaves
from gtr_ctrl.formats.text_tab.symbols import read_drum_columns, read_fret_columns
from gtr_ctrl.formats.text_tab.untimed_score import UntimedBar, UntimedScore, create_track
from gtr_ctrl.formats.text_tab.writer import sanitize_line
from gtr_ctrl.score import MAX_STRINGS, Bar, Marker, Metre, PartialCapo, TempoChange, Track, replace
from gtr_ctrl.score.instruments import BASS, INSTRUMENTS
from gtr_ctrl.score.model import JUMPS, SIGNS, Swing
from gtr_ctrl.score.pitches import parse_pitch_class
from gtr_ctrl.score.refretting import has_fretboard

_BPM = r"[1-9][0-9]{0,3}(?:\.[0-9]{1,6})?"
_STRING = r"[A-G][#b]?(?:-1|[0-9])?"
_SUMMARY = re.compile(rf"([0-9]{{1,5}}) bars? in [0-9/, ]{{3,60}}, ({_BPM}) bpm")
_TRACK = re.compile(
    rf" *[0-9]{{1,3}}\. (?P<name>.*) \((?:drums|(?P<instrument>{'|'.join(INSTRUMENTS)})"
    rf"(?:, (?P<strings>{_STRING}(?: {_STRING}){{0,9}})|, numbers count from (?P<base_pitch>{_STRING}))?"
    r"(?:, capo (?P<capo>-?[0-9]{1,2}))?)"
    r"(?:, partial capo (?P<partial_fret>[0-9]{1,2}) on strings (?P<partial_strings>[0-9 ]{1,30}))?\)"
)
_ROW = re.compile(r"([A-Za-z0-9#]{1,3}) {0,2}\|[-:]\S*")
_SWINGS = {format_swing(swing): swing for swing in (*get_args(Swing), None)}
_DIRECTION = "|".join(sorted((*SIGNS, *JUMPS), key=len, reverse=True))
_HEADING = re.compile(
    r"(?<!\S)(?P<number>[0-9]{1,5})(?: \[(?P<marker>.{0,100}?)\](?!\S))?"
    r"(?: (?P<beats>[1-9][0-9]?)/(?P<unit>64|32|16|8|4|2|1))?"
    rf"(?: (?P<tempos>{_BPM}(?:, {_BPM}){{0,30}}) bpm)?"
    rf"(?: (?P<swing>{'|'.join(map(re.escape, sorted(_SWINGS, key=len, reverse=True)))}))?"
    rf"(?: ending (?P<endings>[0-9]{{1,2}}(?:,[0-9]{{1,2}}){{0,31}}))?(?: x(?P<plays>[0-9]{{1,3}}))?"
    rf"(?P<directions>(?: (?:{_DIRECTION})){{0,9}})(?!\S)"
)
_MAX_SUMMARY_LINE_INDEX = 10
_KEYBOARD_ROW_COUNT = 6  # until a staff has more


def read_exported_layout(lines: Sequence[str]) -> UntimedScore | None:
    """Return None unless `lines` start with the writer's summary."""
    for summary_index, line in enumerate(lines[:_MAX_SUMMARY_LINE_INDEX]):  # noqa: B007
        if summary := _SUMMARY.fullmatch(line):
            break
    else:
        return None
    untimed = UntimedScore(bpm=float(summary[2]), is_exported=True)
    for line in lines[summary_index + 1 :]:
        if not (match := _TRACK.fullmatch(line)):
            break
        untimed.tracks.append(_read_track(match))
        limits.check_limit("tracks", len(untimed.tracks))
    if not untimed.tracks:
        return None
    body_index = summary_index + 1 + len(untimed.tracks)
    headings: dict[int, re.Match[str]] = {}
    is_bar_open = False
    for system in _iter_systems(lines, body_index):
        is_bar_open = _read_system(untimed, lines, system, headings, is_bar_open)
    if is_bar_open or not untimed.bars:
        raise TabError(f"it is cut short after {len(untimed.bars)} of {summary[1]} bars; save or copy it again")
    if len(untimed.bars) < int(summary[1]):
        untimed.remarks.append(
            f"the text has only {len(untimed.bars)} of the {summary[1]} bars that its summary states"
        )
    _apply_headings(untimed.bars, headings)
    artist, _, title = sanitize_line(lines[summary_index - 1] if summary_index else "").partition(" - ")
    credits = captions.read_credits(lines[body_index : body_index + 6])
    untimed.credits = replace(credits, artist=artist if title else "", title=title or artist)
    return untimed


def _read_track(match: re.Match[str]) -> Track:
    name = sanitize_line(match["name"])
    if not match["instrument"]:
        return create_track(name, "drums", ())
    names = match["strings"].split()[::-1] if match["strings"] else [match["base_pitch"] or "C-1"] * _KEYBOARD_ROW_COUNT
    notes = [re.split(r"(?=[-0-9])", name, maxsplit=1) for name in names]
    if all(len(note) == 2 for note in notes):
        tuning = tuple(parse_pitch_class(letter) + 12 * (int(octave) + 1) for letter, octave in notes)
    else:
        tuning = infer_octaves([note[0] for note in notes], match["instrument"] == BASS)
    track = create_track(name, match["instrument"], tuning, int(match["capo"] or 0))
    strings = tuple(int(text) for text in (match["partial_strings"] or "").split() if 1 <= int(text) <= len(names))
    return replace(track, partial_capo=PartialCapo(int(match["partial_fret"]), strings)) if strings else track


def _iter_systems(lines: Sequence[str], start: int) -> Iterator[list[tuple[int, TextStaff]]]:
    """Yield the staves of each paragraph, each with the index of the first line after the previous staff."""
    for has_text, paragraph in groupby(range(start, len(lines)), key=lambda index: bool(lines[index])):
        indices = list(paragraph)
        system = []
        caption_index = indices[0]
        for is_row, group in groupby(indices, key=lambda index: bool(_ROW.fullmatch(lines[index]))):
            if has_text and is_row:
                row_indices = list(group)
                labels, _, bodies = zip(*(lines[index].partition("|") for index in row_indices), strict=True)
                rows = tuple(" " * len(label) + "|" + body for label, body in zip(labels, bodies, strict=True))
                staff = TextStaff(row_indices[0], tuple(map(str.strip, labels)), rows)
                system.append((caption_index, staff))
                caption_index = staff.stop_index
        if system:
            yield system


def _find_track(untimed: UntimedScore, above: Sequence[str], staff: TextStaff, first_index: int) -> tuple[int, int]:
    """Return the index of the track that `above` names, and the index of that line. Tracks are in ascending order."""
    for line_index, line in enumerate(above if len(untimed.tracks) > 1 else ()):
        for index, track in enumerate(untimed.tracks[first_index:], first_index):
            if line in (track.name, f"{index + 1}. {track.name}".strip()) and _fits_track(staff, track):
                return index, line_index
    for index, track in enumerate(untimed.tracks[first_index:], first_index):
        if _fits_track(staff, track):
            return index, len(above)
    raise TabError(f"the staff at line {staff.line_index + 1} is cut short, or is of no track in the summary")


def _fits_track(staff: TextStaff, track: Track) -> bool:
    if track.drums:
        return True
    return len(staff.rows) == len(track.tuning) if has_fretboard(track) else len(staff.rows) <= MAX_STRINGS


def _read_system(
    untimed: UntimedScore,
    lines: Sequence[str],
    system: Sequence[tuple[int, TextStaff]],
    headings: dict[int, re.Match[str]],
    is_bar_open: bool,
) -> bool:
    """Append the bars of `system` to `untimed`. Return whether the last one continues in the next system."""
    first_bar_index = len(untimed.bars) - is_bar_open
    continued_width = 0
    if is_bar_open:  # after manual editing, a row may be longer than its bar
        continued_width = max(untimed.bars[-1].width - 1, max(untimed.bars[-1].offsets, default=0) + 1)
    track_index = -1
    for staff_index, (caption_index, staff) in enumerate(system):
        above = lines[caption_index : staff.line_index]
        track_index, name_index = _find_track(untimed, above, staff, track_index + 1)
        if staff.stop_index == len(lines) and len(staff.rows[-1]) < len(system[0][1].rows[0]):
            raise TabError(f"it is cut short in the staff at line {staff.line_index + 1}; save or copy it again")
        bars = split_bars(staff)
        if (track := untimed.tracks[track_index]).drums:
            bar_columns = [read_drum_columns(bar, staff.labels) for bar in bars]
        else:
            if len(staff.rows) > len(track.tuning):  # only a keyboard, whose row count is not in the summary
                untimed.tracks[track_index] = replace(track, tuning=track.tuning[:1] * len(staff.rows))
            bar_columns = read_fret_columns(bars, 1, is_exported=True)
        below = [line for line in lines[staff.stop_index : staff.stop_index + 1] if line.startswith(" ")]
        captions.apply_captions([*above[name_index + 1 if name_index < len(above) else 1 :], *below], bars, bar_columns)
        for match in (match for line in above[: 0 if staff_index else name_index] for match in _HEADING.finditer(line)):
            headings.setdefault(int(match["number"]), match)
        limits.check_limit("bars", first_bar_index + len(bars))
        for bar_index, (bar, columns) in enumerate(zip(bars, bar_columns, strict=True), first_bar_index):
            if bar_index == len(untimed.bars):
                opens_repeat = bar.rows[0].startswith(":")
                untimed.bars.append(UntimedBar(Bar(repeat_open=opens_repeat), 0, padding=1 + opens_repeat))
            untimed_bar = untimed.bars[bar_index]
            shift = continued_width if bar_index == first_bar_index else 0
            for column in columns:
                column.offset += shift
                column.stop += shift
            if staff_index == 0:
                closes_repeat = bar.rows[0].endswith(":")
                untimed_bar.width = shift + bar.width - closes_repeat
                untimed_bar.bar = replace(
                    untimed_bar.bar, repeat_plays=2 * closes_repeat, double_bar=bar.bar_line == "||"
                )
                is_bar_open = not bar.bar_line
            untimed_bar.columns.setdefault(track_index, []).extend(columns)
    return is_bar_open


def _apply_headings(bars: Sequence[UntimedBar], headings: dict[int, re.Match[str]]) -> None:
    """`headings` are by bar number. The first one belongs to the first bar, which may be any bar of the song."""
    inherited: dict[str, Any] = {}
    for number, untimed_bar in enumerate(bars, next(iter(headings), 1)):
        changes: dict[str, Any] = {}
        if match := headings.get(number):
            if match["beats"]:
                inherited["metre"] = Metre(int(match["beats"]), int(match["unit"]))
            if match["swing"]:
                inherited["swing"] = _SWINGS[match["swing"]]
            if match["marker"]:
                changes["marker"] = Marker(sanitize_line(match["marker"]))
            if match["tempos"]:
                changes["tempos"] = (TempoChange(float(match["tempos"].split(", ")[-1])),)
            if match["endings"]:
                changes["endings"] = tuple(n for n in map(int, match["endings"].split(",")) if 1 <= n <= 32)
            if match["plays"]:
                changes["repeat_plays"] = int(match["plays"])
            changes["directions"] = tuple(re.findall(_DIRECTION, match["directions"]))
        untimed_bar.bar = replace(untimed_bar.bar, **inherited, **changes)
