"""Render a Score as plain-text tablature. Tracks are stacked, so that simultaneous notes align vertically."""

import sys
import textwrap
from collections.abc import Iterable, Sequence
from itertools import accumulate

from gtr_ctrl.defaults import TAB_WIDTH
from gtr_ctrl.formats.feature_support import ALL_FEATURES, SerializationResult, find_present_features
from gtr_ctrl.formats.text_tab.cells import LEGEND, Column, build_drum_legend, get_row_labels
from gtr_ctrl.formats.text_tab.layout import BarSegment, build_systems
from gtr_ctrl.formats.text_tab.string_tunings import infer_octaves
from gtr_ctrl.score import Score, Track
from gtr_ctrl.score.instruments import BASS, get_track_instrument
from gtr_ctrl.score.pitches import get_string_names
from gtr_ctrl.score.refretting import has_fretboard

_SUPPORTED_FEATURES = {
    *("title and credits", "credits other than title and copyright", "lyrics", "overlapping lines of lyrics"),
    *("capo", "partial capo", "markers", "text", "chord names", "double bar lines", "the upper note of trills"),
    *("pickup bar's length", "pickup bars after the first bar", "sixteenth-note swing", "dotted and Scottish swing"),
}
_MIN_STAFF_WIDTH = 20
_MAX_SUMMARY_METRES = 6


def write_score(score: Score, charset: str | None) -> SerializationResult:
    """Serialize `score` as UTF-8 text: summary, credits, tablature, lyrics and legend. `charset` is ignored."""
    sections = (
        render_summary(score),
        render_credits(score),
        render_tablature(score, range(len(score.tracks)), range(len(score.bars))),
        render_lyrics(score),
        render_legend(score),
    )
    text = "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"
    return SerializationResult(text.encode(), find_left_out_features(score) | {"exact rhythms"})


def find_left_out_features(score: Score) -> set[str]:
    """Return the features of `score` for which tablature has no symbol."""
    return find_present_features(score, ALL_FEATURES - _SUPPORTED_FEATURES)


def format_title(score: Score) -> str:
    credits = score.credits
    return sanitize_line(" - ".join(filter(None, (credits.artist, credits.title, credits.subtitle))))


def render_credits(score: Score) -> list[str]:
    credits = score.credits
    roles = {"Album": credits.album, "Words": credits.words, "Music": credits.music, "Tabbed by": credits.tabber}
    credit_lines = [f"{role}: {name}" for role, name in roles.items() if name]
    return _wrap_lines([*credit_lines, credits.copyright, credits.instructions, *credits.notice])


def render_lyrics(score: Score) -> list[str]:
    return _wrap_lines(line for _, text in (score.lyrics.lines if score.lyrics else ()) for line in text.splitlines())


def render_legend(score: Score) -> list[str]:
    return [*LEGEND, *_render_drum_legend(score)]


def sanitize_line(text: str) -> str:
    """Collapse whitespace to single spaces and remove the control characters that a terminal would interpret."""
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def render_summary(score: Score) -> list[str]:
    """Return a title line, a line with the length, metres and tempo, and one line for each track."""
    metres = list(dict.fromkeys(f"{bar.metre.beats}/{bar.metre.unit}" for bar in score.bars))[:_MAX_SUMMARY_METRES]
    bar_noun = "bars" if len(score.bars) > 1 else "bar"
    lines = [
        format_title(score),
        f"{len(score.bars)} {bar_noun} in {', '.join(metres)}, {score.tempo.bpm:g} bpm",
    ]
    for track_number, track in enumerate(score.tracks, 1):
        details = [get_track_instrument(track)]
        if not track.drums:
            details.append(_format_tuning(track))
            if track.capo:
                details.append(f"capo {track.capo}")
        if partial_capo := track.partial_capo:
            details.append(f"partial capo {partial_capo.fret} on strings {' '.join(map(str, partial_capo.strings))}")
        lines.append(f"{track_number:>3}. {sanitize_line(track.name)} ({', '.join(filter(None, details))})")
    return [line for line in lines if line]


def render_tablature(
    score: Score, track_indices: Sequence[int], bar_indices: range, width: int = TAB_WIDTH
) -> list[str]:
    """Return lines wrapped at `width` characters. A track is omitted from each system in which it is silent."""
    tracks = [score.tracks[index] for index in track_indices]
    labels = [get_row_labels(track) for track in tracks]
    names = [_format_track_name(score, index) for index in track_indices]
    label_width = max(len(label) for row_labels in labels for label in row_labels)
    lines: list[str] = []
    for system in build_systems(score, tracks, labels, bar_indices, max(width - label_width - 1, _MIN_STAFF_WIDTH)):
        starts = _compute_segment_offsets(system, label_width)
        lines += _render_captions(zip(starts, (segment.heading for segment in system), strict=False), width)
        active = [index for index in range(len(tracks)) if any(segment.track_columns[index] for segment in system)]
        for index in active or [0]:
            columns = _collect_columns(system, index, label_width)
            if len(tracks) > 1:
                lines.append(names[index])
            lines += _render_captions(((offset, column.above) for offset, column in columns), width)
            lines += _render_rows(system, columns, labels[index], label_width)
            if technique_line := _render_technique_line(columns):
                lines.append(technique_line[:width])
        lines.append("")
    return lines[:-1]


def render_staff_lines(score: Score, track_index: int, bar_indices: range) -> list[str]:
    """Return one unwrapped line for each string or drum of a track, without headings, chord names or techniques."""
    track = score.tracks[track_index]
    labels = get_row_labels(track)
    label_width = max(map(len, labels))
    (system,) = build_systems(score, [track], [labels], bar_indices, sys.maxsize)
    return _render_rows(system, _collect_columns(system, 0, label_width), labels, label_width)


def _format_tuning(track: Track) -> str:
    """Return the string names from the lowest, with octaves if a reader would otherwise assume the wrong ones.

    A keyboard has no tuning. Its numbers are MIDI pitches, unless the result names the pitch that they count from.
    """
    names = get_string_names(track.tuning)
    if not has_fretboard(track):
        return f"numbers count from {names[0]}{track.tuning[0] // 12 - 1}" if track.tuning[0] else ""
    if infer_octaves(names, get_track_instrument(track) == BASS) != track.tuning:
        names = [f"{name}{pitch // 12 - 1}" for name, pitch in zip(names, track.tuning, strict=True)]
    return " ".join(reversed(names))


def _render_drum_legend(score: Score) -> list[str]:
    lines: list[str] = []
    for entry in build_drum_legend(score.tracks):
        if lines and len(extended := f"{lines[-1]}   {entry}") <= TAB_WIDTH:
            lines[-1] = extended
        else:
            lines.append(entry)
    return lines


def _format_track_name(score: Score, track_index: int) -> str:
    """Return the name above a staff. It starts with the track number if it is empty or not unique."""
    names = [sanitize_line(track.name) for track in score.tracks]
    name = names[track_index]
    return name if name and names.count(name) == 1 else f"{track_index + 1}. {name}".strip()


def _wrap_lines(lines: Iterable[str]) -> list[str]:
    return [wrapped for line in lines for wrapped in textwrap.wrap(sanitize_line(line), TAB_WIDTH)]


def _compute_segment_offsets(system: list[BarSegment], label_width: int) -> list[int]:
    """Return the offset of each segment from the start of the line, followed by the line's length."""
    return list(accumulate((segment.total_width for segment in system), initial=label_width + 1))


def _collect_columns(system: list[BarSegment], staff_index: int, label_width: int) -> list[tuple[int, Column]]:
    """Return the columns of one staff of `system`, each with its offset from the start of the line."""
    return [
        (start + offset, column)
        for start, segment in zip(_compute_segment_offsets(system, label_width), system, strict=False)
        for offset, column in segment.track_columns[staff_index]
    ]


def _render_captions(captions: Iterable[tuple[int, str]], width: int) -> list[str]:
    """Write each text at its offset, on the first line where it does not overlap an earlier text."""
    lines: list[str] = []
    for start, text in captions:
        if not text:
            continue
        for fragment in textwrap.wrap(sanitize_line(text), width):
            offset = min(start, width - len(fragment))
            row_index = next((index for index, line in enumerate(lines) if len(line) < offset), len(lines))
            if row_index == len(lines):
                lines.append("")
            lines[row_index] = lines[row_index].ljust(offset) + fragment
    return lines


def _render_rows(
    system: list[BarSegment], columns: list[tuple[int, Column]], labels: list[str], label_width: int
) -> list[str]:
    empty_row = "".join(
        (":" if segment.opens_repeat else "").ljust(segment.width, "-") + segment.bar_line for segment in system
    )
    rows = [list(f"{label:<{label_width}}|{empty_row}") for label in labels]
    for offset, column in columns:
        for row_index, text in column.cells.items():
            rows[row_index][offset : offset + len(text)] = text
    return ["".join(row) for row in rows]


def _render_technique_line(columns: list[tuple[int, Column]]) -> str:
    """Return the line below a staff. Dashes extend a label, such as "PM", over consecutive columns."""
    line = ""
    previous_label = ""
    for offset, column in columns:
        if column.below and column.below == previous_label:
            line = line.ljust(offset + 1, "-")
        elif column.below:
            line = (f"{line} " if line else "").ljust(offset) + column.below
        previous_label = column.below
    return line
