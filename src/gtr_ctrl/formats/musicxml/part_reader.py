"""Read the measures of one part into the events of its staves."""

from typing import Any

from gtr_ctrl.formats import limits
from gtr_ctrl.formats.musicxml.bar_reader import BarReader
from gtr_ctrl.formats.musicxml.chord_symbols import read_chord_symbol
from gtr_ctrl.formats.musicxml.document import parse_number, read_integer, read_number, read_pitch, read_text
from gtr_ctrl.formats.musicxml.effect_reader import parse_effect_label, read_effects
from gtr_ctrl.formats.musicxml.events import ChordEvent, NoteEvent, StaffEvents
from gtr_ctrl.formats.musicxml.instruments import PartInstrument, infer_drum_number
from gtr_ctrl.formats.musicxml.note_values import parse_duration
from gtr_ctrl.formats.xml_utils import Element
from gtr_ctrl.score import MAX_STRINGS, QUARTER, Duration
from gtr_ctrl.score.duration import MAX_BAR_TICKS
from gtr_ctrl.score.notes import DYNAMICS, FORTE

_VELOCITIES = DYNAMICS | {letter * count: DYNAMICS[letter * 3] for letter in "pf" for count in (4, 5, 6)}
_MAX_TRANSPOSITION = 48
_MAX_CAPO = 24
_MAX_CHANGE_COUNT = 64  # per bar; bounds the search for the change that applies to a note
_MIDDLE_LINE = 71  # B4, the position of an <unpitched> without a display pitch


class _NoteState:
    """Note fields that directions set. A change applies to the notes after it in both document order and time."""

    def __init__(self) -> None:
        self._changes: list[tuple[int, dict[str, Any]]] = [(0, {"velocity": FORTE})]

    def start_bar(self) -> None:
        self._changes = [(0, self.get_fields(MAX_BAR_TICKS))]

    def set_field(self, tick: int, name: str, value: object) -> None:
        if len(self._changes) == _MAX_CHANGE_COUNT:
            self.start_bar()
        self._changes.append((tick, {name: value}))

    def get_fields(self, tick: int) -> dict[str, Any]:
        return {name: value for start, fields in self._changes if start <= tick for name, value in fields.items()}


class PartReader:
    """Follows MusicXML's time cursor through one part. Properties that all parts share go to `bar_reader`."""

    def __init__(self, part_index: int, instrument: PartInstrument, bar_reader: BarReader, unsupported: set[str]):
        self._part_index, self._instrument = part_index, instrument
        self._bar_reader, self._unsupported = bar_reader, unsupported
        self._staves: dict[int, StaffEvents] = {}
        self._transposition = 0  # of the staves that have none of their own
        self._divisions = 1.0
        self._bar_index = 0
        self._cursor = 0  # in ticks, as the file's durations add up
        self._exact_ticks: dict[int, int] = {}  # cursor -> tick, without the rounding errors of tuplet durations
        self._last_chord: tuple[StaffEvents, ChordEvent] | None = None
        self._pending_effects: dict[str, Any] = {}  # text and chord symbol, for the next beat
        self._note_state = _NoteState()
        self._open_lines: dict[tuple[object, str], str] = {}  # (tag, number) of a dashed line or bracket -> Note flag
        self._verse: str | None = None
        self._get_staff(1)

    def list_staves(self) -> list[StaffEvents]:
        return [staff for _, staff in sorted(self._staves.items())]

    def read_measure(self, bar_index: int, measure: Element) -> None:
        """Raises ValueError for an invalid value."""
        self._bar_index, self._cursor, self._exact_ticks, self._last_chord = bar_index, 0, {}, None
        self._note_state.start_bar()
        end = 0
        for element in measure:
            match element.tag:
                case "note":
                    self._read_note(element)
                case "backup":
                    self._cursor = max(self._cursor - self._read_ticks(element), 0)
                case "forward":
                    self._advance_cursor(ticks := self._read_ticks(element), ticks)
                case "attributes":
                    self._read_attributes(element)
                case "direction" | "sound":
                    self._read_direction(element)
                case "harmony":
                    if "chord" in self._pending_effects:
                        self._unsupported.add("chord changes during a note")
                    self._pending_effects.setdefault("chord", read_chord_symbol(element))
                case "barline":
                    self._bar_reader.read_bar_line(bar_index, element)
            end = max(end, self._tick)
        if self._last_chord:  # text after the last note belongs to this bar
            self._attach_pending_effects(self._last_chord[1])
        self._bar_reader.record_length(bar_index, end, measure.get("implicit") == "yes")

    @property
    def _tick(self) -> int:
        return self._exact_ticks.get(self._cursor, self._cursor)

    def _read_ticks(self, element: Element) -> int:
        return max(round(read_number(element, "duration") * QUARTER / self._divisions), 0)

    def _advance_cursor(self, file_ticks: int, exact_ticks: int) -> None:
        end = self._tick + exact_ticks
        if end > MAX_BAR_TICKS:
            raise ValueError("the bar is longer than the limit of 128 whole notes")
        self._cursor += file_ticks
        self._exact_ticks[self._cursor] = end

    def _get_staff(self, number: float) -> StaffEvents:
        if (key := round(number)) not in self._staves:
            limits.check_limit("tracks", len(self._staves) + 1)
            name, mixer, *_ = self._instrument
            self._staves[key] = StaffEvents(self._part_index, name, mixer, transposition=self._transposition)
        return self._staves[key]

    def _read_attributes(self, attributes: Element) -> None:
        self._divisions = read_number(attributes, "divisions", self._divisions)
        if self._divisions < 1e-3:
            raise ValueError(f"divisions is {self._divisions:g}, not a positive number")
        for element in attributes.iterchildren("clef", "staff-details", "transpose"):
            staff = self._get_staff(parse_number(element.get("number"), "number", 1))
            if element.tag == "clef":
                staff.clef = staff.clef or read_text(element, "sign").lower()
            elif element.tag == "staff-details":
                self._read_staff_details(element, staff)
            else:
                semitones = read_integer(element, "chromatic") + 12 * read_integer(element, "octave-change")
                if abs(semitones) > _MAX_TRANSPOSITION:
                    raise ValueError(f"the transposition is {semitones} semitones, more than {_MAX_TRANSPOSITION}")
                if not element.get("number"):
                    self._transposition = semitones
                for transposed_staff in [staff] if element.get("number") else self._staves.values():
                    transposed_staff.transposition = semitones
        if (key := attributes.find("key")) is not None and self._staves[1].clef != "percussion":
            self._bar_reader.read_key(self._bar_index, key, self._staves[1].transposition)
        if (time := attributes.find("time")) is not None:
            self._bar_reader.read_time(self._bar_index, time)

    def _read_staff_details(self, details: Element, staff: StaffEvents) -> None:
        lines = sorted(details.findall("staff-tuning"), key=lambda line: parse_number(line.get("line"), "line"))
        tuning = tuple(read_pitch(line, "tuning-") for line in reversed(lines)) or staff.tuning
        capo = min(max(read_integer(details, "capo", staff.capo), 0), _MAX_CAPO)
        if len(tuning) > MAX_STRINGS:
            self._unsupported.add(f"tunings of more than {MAX_STRINGS} strings")
        elif not (staff.tuning and any(staff.iter_notes())):
            staff.tuning, staff.capo = tuning, capo
        elif (tuning, capo) != (staff.tuning, staff.capo):
            self._unsupported.add("changes of tuning or capo")

    def _read_direction(self, direction: Element) -> None:
        text = " ".join(filter(None, map(read_text, direction.iterfind("direction-type/words"))))
        flag = parse_effect_label(text)
        for mark in direction.iterfind("direction-type/dynamics/*"):
            if mark.tag in _VELOCITIES:
                self._note_state.set_field(self._tick, "velocity", _VELOCITIES[str(mark.tag)])
            else:
                self._unsupported.add("sforzandos and other special dynamics")
        for line in direction.iter("dashes", "bracket"):
            key = line.tag, line.get("number", "1")
            if line.get("type") == "start" and flag:
                self._open_lines[key], text = flag, ""
                self._note_state.set_field(self._tick, flag, True)
            elif line.get("type") == "stop" and key in self._open_lines:
                self._note_state.set_field(self._tick, self._open_lines.pop(key), False)
        offset = round(read_number(direction, "offset") * QUARTER / self._divisions)
        is_consumed = self._bar_reader.read_direction(self._bar_index, max(self._tick + offset, 0), direction, text)
        if text and not is_consumed:
            self._pending_effects.setdefault("text", []).append(text)

    def _attach_pending_effects(self, chord: ChordEvent) -> None:
        if "chord" in self._pending_effects and "chord" not in chord.effects:
            chord.effects["chord"] = self._pending_effects.pop("chord")
        if texts := self._pending_effects.pop("text", None):
            chord.effects["text"] = " ".join(filter(None, (chord.effects.get("text"), *texts)))

    def _read_note(self, element: Element) -> None:
        children = {child.tag: child for child in element}
        staff = self._get_staff(read_number(element, "staff", 1) if "staff" in children else 1)
        if "chord" in children and self._last_chord:
            last_staff, chord = self._last_chord
            if staff is not last_staff:  # a chord across two staves
                grace = {"grace": chord.effects["grace"]} if "grace" in chord.effects else {}
                chord = ChordEvent(chord.bar_index, chord.tick, chord.ticks, chord.voice, chord.duration, effects=grace)
                staff.chords.append(chord)
        else:
            chord = self._start_chord(element, children)
            staff.chords.append(chord)
        self._last_chord = staff, chord
        if self._pending_effects and chord.ticks:
            self._attach_pending_effects(chord)
        for fermata in element.iter("fermata"):
            self._bar_reader.read_fermata(self._bar_index, chord.tick, fermata)
        if "rest" in children or "cue" in children:
            return
        if "lyric" in children:
            self._read_lyrics(element, chord)
        note = NoteEvent(0, effects=self._note_state.get_fields(chord.tick))
        read_effects(element, note, chord, self._unsupported)
        note.pitch = self._read_sounding_pitch(children, note, staff)
        chord.notes.append(note)
        limits.check_limit("notes in a beat", len(chord.notes))

    def _start_chord(self, element: Element, children: dict[Any, Element]) -> ChordEvent:
        tuplet = 1, 1
        if (ratio := children.get("time-modification")) is not None:
            tuplet = read_integer(ratio, "actual-notes", 1), read_integer(ratio, "normal-notes", 1)
        dot_count = len(element.findall("dot")) if "dot" in children else 0
        duration = parse_duration(read_text(element, "type"), dot_count, tuplet)
        chord = ChordEvent(self._bar_index, self._tick, 0, read_text(element, "voice") or "1", duration)
        if (grace := children.get("grace")) is not None:
            is_on_beat = grace.get("slash") != "yes" and not grace.get("steal-time-previous")
            chord.effects["grace"] = "on" if is_on_beat else "before"
            return chord
        file_ticks = chord.ticks = self._read_ticks(element) or (duration or Duration()).ticks
        # <duration> decides, because MuseScore omits <dot> in tablature. It is rounded if `divisions` is too coarse.
        if duration and abs(duration.ticks - file_ticks) < min(2 * QUARTER / self._divisions, duration.ticks / 8):
            chord.ticks = duration.ticks
        self._advance_cursor(file_ticks, chord.ticks)
        return chord

    def _read_sounding_pitch(self, children: dict[Any, Element], note: NoteEvent, staff: StaffEvents) -> int:
        """Return the MIDI pitch, or the drum number. The first note of `staff` decides whether it is a drum staff."""
        pitch, unpitched = children.get("pitch"), children.get("unpitched")
        is_drum_tab = self._instrument.has_drum_channel and note.fret is not None and not any(staff.tuning[:-1])
        is_drum = staff.clef == "percussion" or (unpitched is not None and note.string is None) or is_drum_tab
        if not staff.drums and is_drum and not any(staff.iter_notes()):
            staff.drums = True
        if pitch is not None:
            written_pitch = read_pitch(pitch)
        elif unpitched is not None and len(unpitched):
            written_pitch = read_pitch(unpitched, "display-")
        else:
            written_pitch = _MIDDLE_LINE
        if not staff.drums:
            if pitch is None:
                note.effects["dead"] = True
            return written_pitch + staff.transposition
        is_crossed = note.effects.pop("dead", False)
        drum_numbers = self._instrument.drum_numbers
        instrument_id = children["instrument"].get("id") if "instrument" in children else next(iter(drum_numbers), "")
        if instrument_id in drum_numbers:
            return drum_numbers[instrument_id]
        if note.fret:
            return note.fret
        self._unsupported.add("drum sounds (inferred from staff positions)")
        return infer_drum_number(written_pitch, is_crossed)

    def _read_lyrics(self, element: Element, chord: ChordEvent) -> None:
        for lyric in element.findall("lyric"):
            if not (text := " ".join(filter(None, map(read_text, lyric.findall("text"))))):
                continue
            self._verse = self._verse or lyric.get("number", "1")
            if lyric.get("number", "1") != self._verse or chord.syllable:
                self._unsupported.add("lyrics after the first verse")
                continue
            continues = read_text(lyric, "syllabic") in ("begin", "middle")
            chord.syllable = "+".join(text.replace("-", " ").split()) + ("-" if continues else "")
