"""The tuning of a staff, from its row labels and from the text before it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gtr_ctrl.formats.text_tab.staves import STRING_LABEL
from gtr_ctrl.score.pitches import parse_pitch_class
from gtr_ctrl.score.tunings import TUNINGS

type Tuning = tuple[int, ...]

_GUITAR = TUNINGS["standard"]
_UKULELE = (69, 64, 60, 67)
_DEFAULTS = {4: TUNINGS["bass"], 5: TUNINGS["bass-five-string"]}
_EXTENDED_GUITAR = (*TUNINGS["eight-string"], 25, 20)
_NOTE_LIST = re.compile(r"(?<![\w#])(?:[A-Ha-h][#b]?[0-9]?[ ,-]{0,3}){4,8}(?![\w#])")
_TUNING_CONTEXT = re.compile(r"(?i)\btun(?:ing|ed?)\b|^ {0,20}(?:gtr|guitar|bass)\b.{0,6}\(")
_DROP = re.compile(r"(?i)\bdrop(?:ped)?[ -]?([A-D][#b]?)(?![\w#])")
_STANDARD = re.compile(r"(?<![\w#])([B-E][#b]?)[ -](?i:standard)|(?i:tuning)\W{1,4}([B-E][#b]|[BCD])(?![\w#]| [A-G]\b)")
_OPEN = re.compile(r"(?i)\bopen[ -]([CDEG])\b")
_STEPS_DOWN = re.compile(r"(?i)(1 1/2|half|1/2|\u00bd|whole|full|one|1|two|2)[ -](?:a )?(step|tone|semitone)")
_STEP_COUNTS = {"1 1/2": 1.5, "half": 0.5, "1/2": 0.5, "\u00bd": 0.5, "two": 2, "2": 2}
_MAX_BARE_LINE_LENGTH = 40  # of a line that names a tuning without the word "tuning"


class DeclaredTuning(NamedTuple):
    """A tuning that the text states: as pitches, or as a change to the default of any string count."""

    pitches: Tuning = ()
    transposition: int = 0
    is_dropped: bool = False

    def apply(self, default: Tuning) -> Tuning:
        if len(self.pitches) == len(default):
            return self.pitches
        *upper, lowest = (pitch + self.transposition for pitch in default)
        return (*upper, lowest - 2 * self.is_dropped)


def get_default_tuning(string_count: int) -> Tuning:
    """Four or five strings are a bass, and any other number are a guitar."""
    return _DEFAULTS.get(string_count) or _EXTENDED_GUITAR[: max(string_count, len(_GUITAR))]


def find_nearest_pitches(names: Sequence[str], reference: Tuning) -> Tuning:
    """Give each note name the octave that is from a fifth below to a third above its `reference` pitch."""
    pitch_classes = [parse_pitch_class(name.replace("H", "B").replace("h", "b")) for name in names]
    return tuple(pitch + (name - pitch + 7) % 12 - 7 for name, pitch in zip(pitch_classes, reference, strict=False))


def infer_octaves(names: Sequence[str], is_bass: bool) -> Tuning:
    """Return the tuning that the string `names` of a track in the writer's summary stand for, from string 1."""
    reference = get_default_tuning(len(names))
    if is_bass and len(names) == len(_GUITAR) and names[0] != names[-1]:
        reference = TUNINGS["bass-six-string"]
    elif not is_bass and len(names) in _DEFAULTS:
        reference = _GUITAR
    return find_nearest_pitches(names, reference)


def _measure_distance(tuning: Tuning, reference: Tuning) -> int:
    """Return the semitones by which the strings differ from the nearest transposition of `reference`."""
    shifts = sorted(pitch - other for pitch, other in zip(tuning, reference, strict=False))
    return sum(abs(shift - shifts[len(shifts) // 2]) for shift in shifts)


def _fit_names(names: Sequence[str]) -> tuple[Tuning, bool]:
    """Return the most plausible tuning, and whether `names` start from the lowest string."""
    default = get_default_tuning(len(names))
    for tuning in (default, TUNINGS["bass-six-string"], _UKULELE):
        if find_nearest_pitches(names, tuning) == tuning and len(names) == len(tuning):
            return tuning, False
    forward, backward = find_nearest_pitches(names, default), find_nearest_pitches(names[::-1], default)
    is_reversed = _measure_distance(backward, default) + 2 < _measure_distance(forward, default)
    return backward if is_reversed else forward, is_reversed


def read_labels(labels: Sequence[str]) -> tuple[Tuning, int, bool] | None:
    """Return the tuning, the top row's string, and whether the rows are upside down. None unless all are notes."""
    names = [match[1] for label in labels if (match := STRING_LABEL.fullmatch(label))]
    if not names or len(names) < len(labels):
        return None
    if len(names) < len(_GUITAR) and _fit_names(names)[0] != TUNINGS["bass"]:  # maybe only the strings in use
        for tuning in (_GUITAR, TUNINGS["drop-d"]):
            starts = range(len(tuning) - len(names) + 1)
            for start in reversed(starts) if names == ["E"] else starts:
                if find_nearest_pitches(names, tuning[start:]) == tuning[start : start + len(names)]:
                    return tuning, start + 1, False
    if len(names) < min(_DEFAULTS):
        return None
    tuning, is_reversed = _fit_names(names)
    return tuning, 1, is_reversed


def find_declared_tuning(line: str) -> DeclaredTuning | None:
    """Return the tuning that a line such as "Tuning: D A D G B E", "Drop C" or "Tune down 1/2 step" states."""
    has_context = bool(_TUNING_CONTEXT.search(line))
    if not has_context and len(line.strip()) > _MAX_BARE_LINE_LENGTH:
        return None
    for text in _NOTE_LIST.findall(line) if has_context else ():
        names = re.findall(r"[a-h]#?" if text.isalpha() and text.islower() else r"[A-Ha-h][#b]?", text)
        is_word = text.strip().isalpha() and text[1:].islower() and len(names) < 6  # such as "dead"
        if 4 <= len(names) <= 8 and not is_word:
            pitches, _ = _fit_names(names[::-1])
            return DeclaredTuning(pitches)
    if match := _DROP.search(line):
        return DeclaredTuning(transposition=-((2 - parse_pitch_class(match[1])) % 12), is_dropped=True)
    if match := _STANDARD.search(line):
        return DeclaredTuning(transposition=-((4 - parse_pitch_class(match[1] or match[2])) % 12))
    if has_context and (match := _OPEN.search(line)):
        name = match[1].lower()
        return DeclaredTuning(
            tuple(pitch + 2 for pitch in TUNINGS["open-d"]) if name == "e" else TUNINGS[f"open-{name}"]
        )
    if "down" in line.lower() and (match := _STEPS_DOWN.search(line)):
        if re.search(r"(?i)\b(?:low|6th|sixth|e) (?:e )?string\b", line):
            return DeclaredTuning(is_dropped=True)
        if has_context or not re.search(r"(?i)bend|slide|bar", line):
            semitones = _STEP_COUNTS.get(match[1].lower(), 1) * (1 if match[2].lower() == "semitone" else 2)
            return DeclaredTuning(transposition=-round(semitones))
    return DeclaredTuning() if has_context and "standard" in line.lower() else None
