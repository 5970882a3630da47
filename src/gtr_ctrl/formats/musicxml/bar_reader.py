"""Collect what all parts share: metre, key, tempo, repeats, jumps, markers and fermatas."""

import re
from collections import defaultdict
from fractions import Fraction
from typing import Any, get_args

from gtr_ctrl.formats.musicxml.document import parse_number, read_integer, read_text
from gtr_ctrl.formats.musicxml.notations import FERMATA_SHAPES
from gtr_ctrl.formats.musicxml.note_values import MIN_TICKS, parse_duration
from gtr_ctrl.formats.xml_utils import Element
from gtr_ctrl.score import QUARTER, WHOLE, Bar, Fermata, Marker, Metre, TempoChange, replace
from gtr_ctrl.score.duration import NOTE_VALUES
from gtr_ctrl.score.model import JUMPS, SIGNS, Swing

_PERSISTENT_FIELDS = ("metre", "key", "minor", "swing")
_FERMATA_KINDS: dict[str, Any] = {shape: kind for kind, shape in FERMATA_SHAPES.items()}
_MAX_BEAT_COUNT = 127
_MAX_PASS_NUMBER = 32
_MIN_BPM, _MAX_BPM = 1, 10_000


def _normalize_label(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def _abbreviate_jump(name: str) -> str:
    return name.replace("Da Capo", "DC").replace("Da Segno Segno", "DSS").replace("Da Segno", "DS")


_DIRECTIONS_BY_LABEL = {
    _normalize_label(label): name
    for name in (*JUMPS, "Fine")
    for label in (name, _abbreviate_jump(name), name.replace("Da S", "Dal S"), re.sub("^Da (?!Capo|S)", "To ", name))
}
_SWINGS_BY_LABEL = {_normalize_label(f"swing {swing}s"): swing for swing in get_args(Swing)} | {
    **dict.fromkeys(("swing", "shuffle"), "eighth"),
    "straight": None,
}


class BarReader:
    """Accumulates the fields of each Bar. Where parts disagree, the first one decides."""

    def __init__(self, unsupported: set[str]) -> None:
        self._unsupported = unsupported
        self._fields: dict[int, dict[str, Any]] = defaultdict(dict)
        self._tempos: dict[int, dict[int, TempoChange]] = defaultdict(dict)  # by bar index, then by tick
        self._fermatas: dict[int, dict[int, Fermata]] = defaultdict(dict)
        self._directions: dict[int, set[str]] = defaultdict(set)
        self._unlabelled_jumps: dict[int, str] = {}
        self._lengths: dict[int, int] = defaultdict(int)
        self._implicit_indices: set[int] = set()

    def record_length(self, bar_index: int, ticks: int, is_implicit: bool) -> None:
        self._lengths[bar_index] = max(self._lengths[bar_index], ticks)
        if is_implicit:
            self._implicit_indices.add(bar_index)

    def read_key(self, bar_index: int, key: Element, transposition: int) -> None:
        """Record the concert key of a part that sounds `transposition` semitones above its notation."""
        if key.find("fifths") is None:
            self._unsupported.add("non-traditional key signatures")
            return
        fifths = read_integer(key, "fifths") + (7 * transposition + 6) % 12 - 6
        self._fields[bar_index].setdefault("key", fifths if abs(fifths) <= 7 else (fifths + 6) % 12 - 6)
        self._fields[bar_index].setdefault("minor", read_text(key, "mode").lower() in ("minor", "aeolian"))

    def read_time(self, bar_index: int, time: Element) -> None:
        """Record the metre. A composite one, such as 3+2/8 or 2/4+3/8, becomes its sum."""
        terms = [
            (sum(round(parse_number(count, "beats")) for count in read_text(beats).split("+")), read_integer(unit, "."))
            for beats, unit in zip(time.findall("beats"), time.findall("beat-type"), strict=False)
        ]
        metre = None
        if terms and all(count > 0 and unit > 0 for count, unit in terms):
            ticks = sum(count * WHOLE // unit for count, unit in terms)
            metre = _find_metre(ticks, max(unit for _, unit in terms))
        if terms and (metre is None or self._fields[bar_index].get("metre", metre) != metre):
            self._unsupported.add("irregular or simultaneous time signatures")
        self._fields[bar_index].setdefault("metre", metre)

    def read_bar_line(self, bar_index: int, bar_line: Element) -> None:
        is_left = bar_line.get("location") == "left"
        previous_index, next_index = (bar_index - 1, bar_index) if is_left else (bar_index, bar_index + 1)
        for child in bar_line:
            if child.tag == "repeat" and child.get("direction") == "forward":
                self._fields[next_index if bar_line.get("location") else bar_index]["repeat_open"] = True
            elif child.tag == "repeat":
                play_count = round(parse_number(child.get("times"), "times", 2))
                self._fields[previous_index].setdefault("repeat_plays", max(play_count, 1))
            elif child.tag == "ending" and child.get("type") == "start":
                numbers = {int(number) for number in re.findall(r"\d{1,9}", child.get("number") or read_text(child))}
                endings = tuple(sorted(number for number in numbers if 1 <= number <= _MAX_PASS_NUMBER))
                self._fields[bar_index].setdefault("endings", endings)
            elif child.tag == "bar-style" and read_text(child) == "light-light":
                self._fields[previous_index]["double_bar"] = True
            elif child.tag in ("segno", "coda"):
                self._directions[next_index].add(str(child.tag).title())

    def read_fermata(self, bar_index: int, tick: int, fermata: Element) -> None:
        self._fermatas[bar_index].setdefault(tick, Fermata(tick, _FERMATA_KINDS.get(read_text(fermata), "medium")))

    def read_direction(self, bar_index: int, tick: int, direction: Element, text: str) -> bool:
        """Read a <direction> or a <sound> whose words are `text`. Return whether `text` was consumed."""
        fields, label = self._fields[bar_index], _normalize_label(text)
        sound = next(direction.iter("sound"), None)
        playback = dict(sound.attrib) if sound is not None else {}
        if marker_text := read_text(direction, "direction-type/rehearsal"):
            fields.setdefault("marker", Marker(marker_text))
        if sound is not None and (swing := sound.find("swing")) is not None:
            is_straight = read_integer(swing, "first") == read_integer(swing, "second")
            value = "sixteenth" if read_text(swing, "swing-type") == "16th" else "eighth"
            fields["swing"] = None if is_straight else value
        elif label in _SWINGS_BY_LABEL:
            fields.setdefault("swing", "sixteenth" if "16" in text else _SWINGS_BY_LABEL[label])
        is_jump = self._read_jump(bar_index, direction, playback, label)
        is_label = is_jump or label in _SWINGS_BY_LABEL
        return self._read_tempo(bar_index, tick, direction, playback, "" if is_label else text) or is_label

    def _read_jump(self, bar_index: int, direction: Element, playback: dict[str, str], label: str) -> bool:
        names = self._directions[bar_index]
        if name := _DIRECTIONS_BY_LABEL.get(label):
            names.add(name)
            return True
        if "tocoda" in playback:
            names.add("Da Coda")
        elif "fine" in playback:
            names.add("Fine")
        elif "dalsegno" in playback or playback.get("dacapo") == "yes":
            self._unlabelled_jumps[bar_index] = "Da Segno" if "dalsegno" in playback else "Da Capo"
        else:
            for tag in ("segno", "coda"):
                if tag in playback or direction.find(f"direction-type/{tag}") is not None:
                    names.add(playback[tag] if playback.get(tag) in SIGNS else tag.title())
        return False

    def _read_tempo(self, bar_index: int, tick: int, direction: Element, playback: dict[str, str], name: str) -> bool:
        bpm, unit = parse_number(playback.get("tempo"), "tempo"), 1.0
        metronome = direction.find("direction-type/metronome")
        if metronome is not None:
            duration = parse_duration(read_text(metronome, "beat-unit"), len(metronome.findall("beat-unit-dot")))
            if duration and (count := re.search(r"\d+(\.\d+)?", read_text(metronome, "per-minute"))):
                unit = duration.ticks / QUARTER
                bpm = bpm or float(count[0]) * unit
            elif not bpm:
                self._unsupported.add("metric modulations")
        if not _MIN_BPM <= bpm <= _MAX_BPM:
            return False
        change = TempoChange(bpm, tick, name=name, hidden=metronome is None, unit=unit)
        if self._tempos[bar_index].setdefault(tick, change).hidden and not change.hidden:
            self._tempos[bar_index][tick] = change
        return True

    def build_bars(self) -> tuple[tuple[Bar, ...], TempoChange]:
        """Return the bars and the initial tempo."""
        self._resolve_jumps()
        initial_tempo = self._tempos[0].pop(0, TempoChange(120.0))
        bar_count = max(self._lengths) + 1
        state: dict[str, Any] = {}
        bars: list[Bar] = []
        carried_tempo = None
        for index in range(bar_count):
            state |= {name: value for name, value in self._fields[index].items() if name in _PERSISTENT_FIELDS}
            metre, is_pickup = self._choose_metre(index, state.get("metre"), is_last=index == bar_count - 1)
            changes = ({0: replace(carried_tempo, tick=0)} if carried_tempo else {}) | self._tempos[index]
            end = self._lengths[index] if is_pickup else metre.ticks
            carried_tempo = changes[max(changes)] if changes and max(changes) >= end else None
            fields = self._fields[index] | state
            fields["metre"] = metre
            bars.append(
                Bar(
                    **fields,
                    pickup=is_pickup,
                    tempos=tuple(changes[tick] for tick in sorted(changes) if tick < end),
                    directions=tuple(name for name in (*SIGNS, *JUMPS) if name in self._directions[index]),
                    fermatas=tuple(fermata for _, fermata in sorted(self._fermatas[index].items())),
                )
            )
        return tuple(bars), initial_tempo

    def _choose_metre(self, index: int, signature: Metre | None, is_last: bool) -> tuple[Metre, bool]:
        """Return the metre, and whether the bar is a pickup. A later incomplete bar gets a metre of its own length."""
        metre, ticks = signature or Metre(), self._lengths[index]
        is_short = 0 < ticks < metre.ticks - MIN_TICKS
        is_implicit = index in self._implicit_indices
        if index == 0 and is_short and (is_implicit or (signature and not is_last)):
            return metre, True
        if (is_short and not is_last) or (ticks > metre.ticks and (is_implicit or not signature)):
            return _find_metre(ticks, metre.unit) or metre, False
        return metre, False

    def _resolve_jumps(self) -> None:
        """Infer the "To Coda" that is drawn as a coda sign, and the end of each jump that only a <sound> gives."""
        coda_indices = sorted(index for index, names in self._directions.items() if "Coda" in names)
        if len(coda_indices) == 2:
            self._directions[coda_indices[0]].remove("Coda")
            self._directions[coda_indices[0]].add("Da Coda")
        all_names = set().union(*self._directions.values())
        suffix = " al Coda" if "Da Coda" in all_names else " al Fine" if "Fine" in all_names else ""
        for index, name in self._unlabelled_jumps.items():
            if not any(other.startswith(name) for other in self._directions[index]):
                self._directions[index].add(name + suffix)


def _find_metre(ticks: int, min_unit: int) -> Metre | None:
    for unit in NOTE_VALUES:
        beat_count = Fraction(ticks * unit, WHOLE)
        if unit >= min_unit and beat_count.is_integer() and 1 <= beat_count <= _MAX_BEAT_COUNT:
            return Metre(int(beat_count), unit)
    return None
