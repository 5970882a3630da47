"""Read a text tab as people type it: staves in playing order, among headings, lyrics and chords."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile
from math import gcd
from statistics import median
from typing import Any, NamedTuple

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import limits
from gtr_ctrl.formats.text_tab import captions, spacing
from gtr_ctrl.formats.text_tab.staves import STRING_LABEL, StaffBar, TextStaff, split_bars
from gtr_ctrl.formats.text_tab.string_tunings import (
    DeclaredTuning,
    Tuning,
    find_declared_tuning,
    get_default_tuning,
    read_labels,
)
from gtr_ctrl.formats.text_tab.symbols import NoteColumn, find_drum_number, read_drum_columns, read_fret_columns
from gtr_ctrl.formats.text_tab.untimed_score import UntimedBar, UntimedScore, create_track
from gtr_ctrl.score import MAX_STRINGS, Bar, Marker, Metre, TempoChange, replace
from gtr_ctrl.score.instruments import BASS, CLEAN, DISTORTED, DRUMS

_PART_NUMBER = re.compile(r"(?i)\b(?:gtr|guitar)\.? ?#?([1-9]|I{1,3})\b")
_TRACK_HEADING = re.compile(r"Track ([0-9]{1,3}): ?(.*)")  # TuxGuitar writes one whole track after another
_DISTORTION = re.compile(r"(?i)\bdist(?:\.|ort)|overdrive")
_MAX_CAPTION_LINES = 5
_MAX_BAR_WIDTH = 36  # a wider staff without inner bar lines holds several bars, unless other bars are as wide
_MAX_TYPED_COLUMNS = 48  # in one bar of 4/4
_MAX_BASS_PITCH = 50  # of the first string


class _TrackKey(NamedTuple):
    tuning: Tuning  # empty for drums
    capo: int
    part_number: int


def is_drum_staff(staff: TextStaff) -> bool:
    """Return whether the labels name drums, and the rows have hits instead of frets."""
    text = "".join(staff.rows)
    known_count = sum(find_drum_number(label) is not None and not label.isdigit() for label in staff.labels)
    if 2 * known_count < len(staff.rows) or 4 * sum(map(str.isdigit, text)) > sum(map(str.isalpha, text)):
        return False
    return not all(map(STRING_LABEL.fullmatch, staff.labels)) or (len(staff.rows) < 4 and "o" in text.lower())


def select_music_staves(staves: Sequence[TextStaff]) -> list[TextStaff]:
    """Leave out rulers, tables and legends. A few rows count only if they are labelled, or are all there is."""
    selected, drum_rows, fragments = [], [], []
    for staff in staves:
        text = "".join(staff.rows)
        has_frets = any(map(str.isdigit, text)) and len(re.findall(r"[A-Za-z]{4}", text)) <= len(staff.rows) // 2
        has_string_labels = read_labels(staff.labels) is not None
        is_whole = len(staff.rows) >= 4
        is_blank = "|" in text and not staff.comment
        is_labelled_part = has_frets and has_string_labels and len(staff.rows) > 1
        if is_drum_staff(staff):
            if len(staff.rows) > 1:
                selected.append(staff)
            elif "|" in text:  # among guitar staves, one such row is a strumming pattern
                drum_rows.append(staff)
        elif (is_whole and (has_frets or has_string_labels or is_blank)) or is_labelled_part:
            selected.append(staff)
        elif has_frets and (has_string_labels or (text.count("-") > 3 and "--" in text) or text.count("-") > 5):
            fragments.append(staff)
    if all(map(is_drum_staff, selected)):
        selected = sorted((*selected, *drum_rows))
    return selected or fragments


class TypedLayoutReader:
    """Reads `staves` in order. The text before a staff can change the tuning, the capo, the metre and the tempo."""

    def __init__(self, lines: Sequence[str], staves: Sequence[TextStaff]) -> None:
        self._lines = lines
        self._staves = staves
        self._untimed_score = UntimedScore(credits=captions.read_credits(lines[: staves[0].line_index]))
        self._track_indices: dict[_TrackKey, int] = {}
        self._guitar = DISTORTED if any(map(_DISTORTION.search, lines)) else CLEAN
        self._declared_tuning = DeclaredTuning()
        self._tunings: dict[int, Tuning] = {}  # the latest that labels gave, by row count
        self._has_exact_labels = False  # whether labels have spelled out a declared tuning
        self._capo = 0
        self._metre: Metre | None = None
        self._bpm: float | None = None
        self._track_number = 1  # from the latest "Track N:" line
        self._bar_index = 0  # where the next staff starts
        self._system = range(0)  # the bar indices of the previous staff
        self._section_start: tuple[int, int] | None = None  # the first bar and the count of a heading such as "Riff x4"
        staff_bars = [split_bars(staff) for staff in staves]
        limits.check_limit("bars of text tab in all tracks", sum(map(len, staff_bars)))
        widths = [bar.width for bars in staff_bars if len(bars) > 1 for bar in bars]
        self._typical_width = median(widths) if widths else 0

    def read(self) -> UntimedScore:
        previous_stop = 0
        for staff in self._staves:
            self._read_staff(staff, self._lines[previous_stop : staff.line_index], is_first=not previous_stop)
            previous_stop = staff.stop_index
            limits.check_limit("bars", len(self._untimed_score.bars))
        self._close_section()
        if self._metre is None:
            _infer_triple_metre(self._untimed_score.bars)
        return self._untimed_score

    def _add_remark(self, remark: str) -> None:
        if remark not in self._untimed_score.remarks:
            self._untimed_score.remarks.append(remark)

    def _read_staff(self, staff: TextStaff, gap: Sequence[str], is_first: bool) -> None:
        """`gap` is the text between the previous staff and `staff`."""
        is_adjacent = all(gap) and not is_first
        own_lines = gap if is_first or is_adjacent else gap[gap.index("") :]
        above = [line for line in own_lines if line][-_MAX_CAPTION_LINES:]
        adjoining = list(takewhile(bool, reversed(above if is_adjacent else gap[-_MAX_CAPTION_LINES:]))) or above[-1:]
        below = list(takewhile(bool, self._lines[staff.stop_index : staff.stop_index + 1]))
        changes = self._read_settings(gap)
        part_match = next(filter(None, map(_PART_NUMBER.search, adjoining)), None)
        part_number = 1 if not part_match else int(part_match[1]) if part_match[1].isdigit() else len(part_match[1])
        tuning, bars, bar_columns = self._read_notes(staff)
        if not bars:
            return
        if tuning:
            technique_lines = [line for line in below if not captions.find_chord_names(line)]
            captions.apply_captions([*adjoining, *technique_lines], bars, bar_columns)
        capo = self._capo if tuning and tuning[0] > _MAX_BASS_PITCH else 0
        key = _TrackKey(tuning, capo, self._track_number)
        if self._join_system(key, part_number, is_adjacent, bars, bar_columns):
            return
        track_index = self._get_track_index(key)
        groups = self._build_bars(track_index, bars, bar_columns, gap, adjoining, below)
        new_bars = [untimed_bar for group in groups for untimed_bar in group]
        heading_line = next((line for line in reversed(above) if captions.find_heading(line)), "")
        if heading_line:
            changes["marker"] = Marker(captions.find_heading(heading_line) or "")
        new_bars[0].bar = replace(new_bars[0].bar, **changes)
        if above:
            self._close_section()
        has_repeat = _apply_repeats(staff, bars, groups, adjoining, below)
        if has_repeat:
            self._close_section()
        elif counts := captions.find_repeat_counts(heading_line):
            self._section_start = self._bar_index, counts[0][1]
        self._append_bars(new_bars)

    def _read_settings(self, gap: Sequence[str]) -> dict[str, Any]:
        """Update the settings that `gap` states. Return the resulting fields of the next Bar."""
        changes: dict[str, Any] = {}
        lines = [line for line in gap if line]
        declared_tunings = [tuning for line in lines if (tuning := find_declared_tuning(line)) is not None]
        if declared_tunings:  # "standard tuning" often precedes a line that says how it is changed
            self._declared_tuning = next((item for item in declared_tunings if any(item)), DeclaredTuning())
            self._tunings.clear()
        self._capo = next((capo for line in lines if (capo := captions.find_capo(line)) is not None), self._capo)
        if (bpm := next(filter(None, map(captions.find_tempo, lines)), None)) and bpm != self._bpm:
            if self._untimed_score.bars:
                changes["tempos"] = (TempoChange(bpm),)
            else:
                self._untimed_score.bpm = bpm
            self._bpm = bpm
        if match := next(filter(None, map(_TRACK_HEADING.fullmatch, lines)), None):
            self._close_section()
            self._track_number = int(match[1])
            self._bar_index = 0
            self._system = range(0)
        return changes

    def _read_notes(self, staff: TextStaff) -> tuple[Tuning, list[StaffBar], list[list[NoteColumn]]]:
        """Return the tuning, which is empty for drums, the bars, and the columns of each bar."""
        if is_drum_staff(staff):
            for label in staff.labels:
                if label and find_drum_number(label) is None:
                    self._add_remark(f"the drum row {label!r} was left out; label it like HH, SD, BD, T1, FT, CC or Rd")
            bars = split_bars(staff)
            return (), bars, [read_drum_columns(bar, staff.labels) for bar in bars]
        row_count = len(staff.rows)
        if row_count > MAX_STRINGS:
            raise TabError(
                f"the staff at line {staff.line_index + 1} has {row_count} rows, more than the limit of "
                f"{MAX_STRINGS} strings; put a blank line between staves"
            )
        default = get_default_tuning(row_count)
        first_string = 1
        if labelled := read_labels(staff.labels):
            tuning, first_string, is_reversed = labelled
            if is_reversed:
                staff = staff._replace(rows=staff.rows[::-1])
            previous = self._tunings.get(row_count, tuning)
            shifts = [abs(pitch - other) for pitch, other in zip(tuning, previous, strict=False)]
            if tuning == get_default_tuning(len(tuning)):
                if not self._has_exact_labels:  # many people keep the standard labels in any tuning
                    tuning = self._declared_tuning.apply(tuning)
            elif sum(shifts) == max(shifts[:-1], default=0) > 2:  # a mistyped label
                tuning = previous
            elif tuning == self._declared_tuning.apply(default):
                self._has_exact_labels = True
            if len(tuning) == row_count:
                self._tunings[row_count] = tuning
        else:
            if row_count == 5 and self._tunings.keys() == {6}:  # a guitar staff that lacks a row
                default = self._tunings[6]
            tuning = self._tunings.get(len(default)) or self._declared_tuning.apply(default)
            self._tunings[len(tuning)] = tuning
            if row_count < 4:
                first_string = len(tuning) - row_count + 1
                self._add_remark("a staff has too few rows and no string names, so it was put on the lowest strings")
        bars = split_bars(staff)
        return tuning, bars, read_fret_columns(bars, first_string, is_exported=False)

    def _get_track_index(self, key: _TrackKey) -> int:
        if key not in self._track_indices:
            instrument = DRUMS if not key.tuning else BASS if key.tuning[0] <= _MAX_BASS_PITCH else self._guitar
            name = {DRUMS: "Drums", BASS: "Bass"}.get(instrument, "Guitar")
            if count := sum(track.name.startswith(name) for track in self._untimed_score.tracks):
                name = f"{name} {count + 1}"
            self._track_indices[key] = len(self._untimed_score.tracks)
            self._untimed_score.tracks.append(create_track(name, instrument, key.tuning, key.capo))
            limits.check_limit("tracks", len(self._untimed_score.tracks))
        return self._track_indices[key]

    def _join_system(
        self,
        key: _TrackKey,
        part_number: int,
        is_adjacent: bool,
        bars: Sequence[StaffBar],
        bar_columns: Sequence[list[NoteColumn]],
    ) -> bool:
        """Add a staff to the previous staff's bars if it is another instrument, and their bar lines are aligned."""
        system = [self._untimed_score.bars[index] for index in self._system]
        if [untimed_bar.width for untimed_bar in system] != [bar.width for bar in bars]:
            return False
        if part_number > 1:
            key = key._replace(part_number=part_number)
        elif not is_adjacent:
            return False
        if self._track_indices.get(key) in system[0].columns:
            return False
        track_index = self._get_track_index(key)
        for untimed_bar, columns in zip(system, bar_columns, strict=True):
            untimed_bar.columns[track_index] = columns
            if untimed_bar.onsets and any(column.offset not in untimed_bar.onsets for column in columns):
                untimed_bar.onsets = None
        return True

    def _build_bars(
        self,
        track_index: int,
        bars: Sequence[StaffBar],
        bar_columns: Sequence[list[NoteColumn]],
        gap: Sequence[str],
        adjoining: Sequence[str],
        below: Sequence[str],
    ) -> list[list[UntimedBar]]:
        """Return the bars that each of `bars` stands for: several if bar lines are missing."""
        drums = self._untimed_score.tracks[track_index].drums
        metres = [item for line in gap for item in captions.find_metres(line)][-len(bars) - 1 :]
        letters = next(filter(None, map(captions.find_duration_letters, adjoining)), [])
        padding = 0 if drums else min([2, *(columns[0].offset for columns in bar_columns if columns)])
        groups = []
        for bar, columns in zip(bars, bar_columns, strict=True):
            while metres and (metres[0][0] < bar.start + bar.width or bar is bars[-1]):
                self._metre = metres.pop(0)[1]
            metre = self._metre or Metre()
            counts = (captions.count_beats(line, bar) for line in (*below, *adjoining[:1]))
            if (beat_count := next(filter(None, counts), None)) and beat_count != metre.beats:
                metre = Metre(beat_count, 4)
            properties = Bar(metre, double_bar=bar.bar_line == "||" and bar is not bars[-1])
            untimed_bar = UntimedBar(properties, bar.width, {track_index: columns}, padding)
            untimed_bar.onsets = _match_duration_letters(letters, bar, columns, metre)
            max_width = max(_MAX_BAR_WIDTH, 1.5 * self._typical_width)
            lacks_bar_lines = len(bars) == 1 and (bar.width > max_width or not (bar.bar_line or self._typical_width))
            is_crowded = len(columns) > _MAX_TYPED_COLUMNS * max(metre.ticks / Metre().ticks, 1)
            if columns and not (beat_count or letters) and (lacks_bar_lines or is_crowded):
                groups.append(_split_free_bar(untimed_bar, track_index, drums))
                continue
            if not self._bar_index and not groups and columns and not letters and not beat_count:
                _detect_pickup(untimed_bar, bars[1:])
            groups.append([untimed_bar])
        return groups

    def _append_bars(self, new_bars: Sequence[UntimedBar]) -> None:
        self._system = range(self._bar_index, self._bar_index + len(new_bars))
        for bar_index, new_bar in zip(self._system, new_bars, strict=True):
            if bar_index == len(self._untimed_score.bars):
                self._untimed_score.bars.append(new_bar)
            else:
                self._untimed_score.bars[bar_index].overlays.append(new_bar)
        self._bar_index = self._system.stop

    def _close_section(self) -> None:
        """Repeat the bars since a heading that has a repeat count."""
        if self._section_start and self._section_start[0] < self._bar_index:
            start, plays = self._section_start
            _mark_repeat(self._untimed_score.bars[start], self._untimed_score.bars[self._bar_index - 1], plays)
        self._section_start = None


def _mark_repeat(first: UntimedBar, last: UntimedBar, plays: int) -> None:
    first.bar = replace(first.bar, repeat_open=True)
    last.bar = replace(last.bar, repeat_plays=plays)


def _apply_repeats(
    staff: TextStaff,
    bars: Sequence[StaffBar],
    groups: Sequence[list[UntimedBar]],
    above: Sequence[str],
    below: Sequence[str],
) -> bool:
    """Apply the repeat signs in a staff and the counts around it. Return whether a repeat closes in it."""
    closing_indices = []
    for index, (bar, group) in enumerate(zip(bars, groups, strict=True)):
        if _has_repeat_dots([row[:1] for row in bar.rows], staff):
            group[0].bar = replace(group[0].bar, repeat_open=True)
        if _has_repeat_dots([row[-1:] for row in bar.rows], staff):
            group[-1].bar = replace(group[-1].bar, repeat_plays=2, double_bar=False)
            closing_indices.append(index)
    end = bars[-1].start + bars[-1].width
    counts = [(range(end, end), plays) for _, plays in captions.find_repeat_counts(staff.comment)[:1]]
    for line in (*above, *(line for line in below if "|" not in line)):
        if captions.is_repeat_line(line):
            counts += captions.find_repeat_counts(line)
    for span, plays in counts:
        if covered := [group for bar, group in zip(bars, groups, strict=True) if bar.start + bar.width // 2 in span]:
            _mark_repeat(covered[0][0], covered[-1][-1], plays)
        elif closing_indices:
            index = min(closing_indices, key=lambda index: abs(bars[index].start + bars[index].width - span.start))
            groups[index][-1].bar = replace(groups[index][-1].bar, repeat_plays=plays)
        else:
            _mark_repeat(groups[0][0], groups[-1][-1], plays)
    return bool(counts or closing_indices)


def _has_repeat_dots(characters: Sequence[str], staff: TextStaff) -> bool:
    """Colons beside a bar line are a repeat sign, and so is a pair of asterisks, dots or circles."""
    if ":" in characters:
        return True
    return any(characters.count(mark) == 2 for mark in "*.") or (characters.count("o") == 2 and "||" in staff.rows[0])


def _match_duration_letters(
    letters: Sequence[tuple[int, int]], bar: StaffBar, columns: Sequence[NoteColumn], metre: Metre
) -> dict[int, int] | None:
    """Return the onset of each column, if each has a letter above it and the letters fill the bar."""
    steps_by_offset = {}
    tick = 0
    for offset, ticks in letters:
        if 0 <= offset - bar.start < bar.width:
            steps_by_offset[offset - bar.start] = tick // spacing.STEP_TICKS
            tick += ticks
    onsets = {
        column.offset: steps_by_offset[offset]
        for column in columns
        for offset in range(column.offset, column.offset + column.fret_width)
        if offset in steps_by_offset and steps_by_offset[offset] % spacing.MIN_STEPS == 0
    }
    return onsets if tick == metre.ticks and len(set(onsets.values())) == len(columns) else None


def _split_free_bar(untimed_bar: UntimedBar, track_index: int, drums: bool) -> list[UntimedBar]:
    """Distribute the columns of a staff without bar lines over as many bars as they need."""
    columns = untimed_bar.columns[track_index]
    offsets = [column.offset for column in columns]
    if drums:
        onsets = [offset * spacing.SIXTEENTH_STEPS for offset in offsets]
    else:
        onsets = spacing.measure_free_onsets(offsets, [column.fret_width for column in columns])
    length = untimed_bar.bar.metre.ticks // spacing.STEP_TICKS
    bars = [UntimedBar(Bar(untimed_bar.bar.metre), 0, {track_index: []}) for _ in range(onsets[-1] // length + 1)]
    for column, onset in zip(columns, onsets, strict=True):
        bar = bars[onset // length]
        bar.columns[track_index].append(column)
        bar.onsets = (bar.onsets or {}) | {column.offset: onset % length}
    return bars


def _detect_pickup(untimed_bar: UntimedBar, later_bars: Sequence[StaffBar]) -> None:
    """Shorten the first bar if it is less than half as wide as each of the next."""
    width = min((bar.width for bar in later_bars), default=0) - untimed_bar.padding
    used_width = untimed_bar.width - untimed_bar.padding
    if 0 < 2 * used_width < width:
        eighths = round(used_width / width * untimed_bar.bar.metre.ticks / spacing.STEP_TICKS / spacing.EIGHTH_STEPS)
        untimed_bar.length = max(eighths, 1) * spacing.EIGHTH_STEPS
        untimed_bar.bar = replace(untimed_bar.bar, pickup=True)


def _infer_triple_metre(bars: Sequence[UntimedBar]) -> None:
    """Change 4/4 to 3/4 if the spacing divides most bars into three or six equal parts."""
    divisions: Counter[bool] = Counter()
    for untimed_bar in bars:
        if offsets := untimed_bar.offsets:
            gaps = [later - earlier for earlier, later in pairwise((untimed_bar.padding, *offsets, untimed_bar.width))]
            divisions[untimed_bar.onsets is None and sum(gaps) // (gcd(*gaps) or 1) in (3, 6)] += 1
    if divisions[True] > max(divisions[False], 1):
        for untimed_bar in bars:
            if untimed_bar.onsets is None and untimed_bar.bar.metre == Metre():
                untimed_bar.bar = replace(untimed_bar.bar, metre=Metre(3, 4))
