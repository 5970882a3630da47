"""Read the <Voice>, <Beat> and <Rhythm> elements of one staff."""

from operator import attrgetter
from typing import Literal, NamedTuple

from gtr_ctrl.formats import limits
from gtr_ctrl.formats.gpif import constants
from gtr_ctrl.formats.gpif.curves import read_curve, to_attribute_name
from gtr_ctrl.formats.gpif.elements import ElementPools, find_element, get_text, parse_enum, split_references
from gtr_ctrl.formats.gpif.fields import ElementFields
from gtr_ctrl.formats.gpif.note_reader import TappableNote, read_note
from gtr_ctrl.formats.gpif.track_reader import Staff
from gtr_ctrl.formats.xml_utils import Element
from gtr_ctrl.score import Beat, Bend, Duration, MixChange, Note, Strum, replace
from gtr_ctrl.score.bend_curves import classify_whammy
from gtr_ctrl.score.grace_notes import Voice, collapse_grace_notes, expand_grace_notes
from gtr_ctrl.score.notes import DYNAMICS, FORTE

_KNOWN_NAMES = {
    *("Properties", "XProperties", "Rhythm", "Notes", "Dynamic", "GraceNotes", "Tremolo", "Arpeggio", "FreeText"),
    *("Chord", "Whammy", "Ottavia", "Wah", "Bank", "Variation", "PlaceHolder", "TransposedPitchStemOrientation"),
    *("ConcertPitchStemOrientation", "PrimaryPickupVolume", "PrimaryPickupTone", "Brush", "PickStroke", "Slapped"),
    *("Popped", "VibratoWTremBar", "WhammyBar", *(f"WhammyBar{field}" for field in constants.CURVE_FIELDS)),
    *(constants.BRUSH_LENGTH, constants.BRUSH_START, constants.ARPEGGIO_LENGTH, constants.ARPEGGIO_START),
}
_NEUTRAL_PICKUP_LEVELS = (0, 0.5)
_DEFAULT_STRUM_LENGTH = 30
_MAX_TUPLET_TERM = 64
_MAX_DOTS = 3
_get_string = attrgetter("string")
_DEFAULT_STRINGS = frozenset(range(1, 7))


class _BeatTemplate(NamedTuple):
    """All of a <Beat> except its notes. GPIF stores two fields of a Note on the beat."""

    beat: Beat
    velocity: int
    tremolo: int | None


class BeatReader:
    """Reads voices by id. GPIF shares beats, notes and rhythms between bars, so each result is memoized."""

    def __init__(self, pools: ElementPools, staff: Staff, unsupported: set[str]) -> None:
        """`unsupported` receives the name of each feature that a Score cannot hold."""
        self._pools = pools
        self._staff = staff
        self._unsupported = unsupported
        self._templates: dict[tuple[str, bool], _BeatTemplate] = {}
        self._voices: dict[tuple[str, bool], Voice] = {}
        self._beats: dict[tuple[str, bool], Beat] = {}
        self._notes: dict[tuple[str, bool], TappableNote | None] = {}
        self._durations: dict[str, Duration] = {}

    def read_voice(self, voice_id: str, use_flats: bool) -> Voice:
        """`use_flats` is true if the key signature has flats."""
        beat_ids = get_text(self._pools["Voices"][voice_id], "Beats")
        if (voice := self._voices.get((beat_ids, use_flats))) is None:
            keys = [(beat_id, use_flats) for beat_id in beat_ids.split() if beat_id != constants.NULL_ID]
            voice = tuple([self._beats.get(key) or self._beats.setdefault(key, self._read_beat(*key)) for key in keys])
            if self._staff.is_fretted or self._staff.track.drums:
                # Grace beats become note effects only if the conversion is lossless.
                collapsed = collapse_grace_notes(voice, self._staff.track)
                voice = collapsed if collapsed is voice or expand_grace_notes(collapsed) == voice else voice
            self._voices[beat_ids, use_flats] = voice
        return voice

    def _read_beat(self, beat_id: str, use_flats: bool) -> Beat:
        element = self._pools["Beats"][beat_id]
        note_ids, xml = split_references(element, "Notes")
        note_ids = [note_id for note_id in note_ids if note_id != constants.NULL_ID]
        limits.check_limit("notes in a beat", len(note_ids))
        notes = []
        tapped_count = 0
        for note_id in note_ids:
            if (key := (note_id, use_flats)) not in self._notes:
                self._notes[key] = read_note(self._pools["Notes"][note_id], self._staff, use_flats, self._unsupported)
            if entry := self._notes[key]:
                notes.append(entry.note)
                tapped_count += entry.is_tapped
        if 0 < tapped_count < len(notes):
            self._unsupported.add("which notes of a chord are tapped")
        key = xml, tapped_count > 0
        if not (template := self._templates.get(key)):
            template = self._templates[key] = self._read_template(element, tapped_count > 0)
        beat, velocity, tremolo = template
        if velocity != FORTE or tremolo:
            notes = [replace(note, velocity=velocity, tremolo=tremolo) for note in notes]
        if self._staff.track.drums or not self._staff.is_fretted:
            notes = _assign_distinct_strings(notes)
        notes.sort(key=_get_string)
        return replace(beat, notes=tuple(notes))

    def _read_template(self, element: Element, is_tapped: bool) -> _BeatTemplate:
        fields = ElementFields(element, _KNOWN_NAMES)
        velocity = DYNAMICS.get(fields.get_value("Dynamic").lower(), FORTE)
        tremolo = fields.parse_enum("Tremolo", constants.TREMOLOS)
        if fade_in := fields.get_value("Fadding").lower() == "fadein":
            fields.kept_names.remove("Fadding")
        if "TransposedPitchStemOrientationUserDefined" in fields.elements:
            fields.kept_names.add("TransposedPitchStemOrientation")
        for name in ("PrimaryPickupVolume", "PrimaryPickupTone"):
            if float(fields.get_value(name) or 0) not in _NEUTRAL_PICKUP_LEVELS:
                fields.kept_names.add(name)
        wah = fields.parse_enum("Wah", constants.WAH)
        if (rhythm_id := fields.elements["Rhythm"].get("ref", "")) not in self._durations:
            self._durations[rhythm_id] = _read_duration(self._pools["Rhythms"][rhythm_id], self._unsupported)
        beat = Beat(
            duration=self._durations[rhythm_id],
            grace=fields.parse_enum("GraceNotes", constants.GRACES),
            strum=_read_strum(fields),
            pick=fields.parse_enum("PickStroke", constants.STROKES),
            technique=_read_technique(fields, is_tapped),
            rasgueado="Rasgueado" in fields.elements,
            fade_in=fade_in,
            whammy=_read_whammy(fields),
            whammy_vibrato=fields.parse_enum("VibratoWTremBar", constants.VIBRATOS),
            text=fields.get_value("FreeText") or None,
            chord=self._staff.chords.get(fields.get_value("Chord")),
            mix=None if wah is None else MixChange(wah=wah, show_wah=True),
            octave=fields.parse_enum("Ottavia", constants.OCTAVES) or 0,
            kept=fields.serialize_kept(),  # last, because the calls above add to the kept names
        )
        return _BeatTemplate(beat, velocity, tremolo)


def _read_technique(fields: ElementFields, is_tapped: bool) -> Literal["tap", "slap", "pop"] | None:
    """A Beat has one technique, so any others are kept as XML."""
    names = [name for name in constants.TECHNIQUES if name in fields.elements]
    technique: Literal["tap", "slap", "pop"] | None = None
    if is_tapped:
        technique = "tap"
    elif names:
        technique = constants.TECHNIQUES[names.pop(0)]
    fields.kept_names.update(names)
    return technique


def _read_strum(fields: ElementFields) -> Strum | None:
    """An arpeggio takes precedence over a brush."""
    strum = None
    for name, length_id in (("Brush", constants.BRUSH_LENGTH), ("Arpeggio", constants.ARPEGGIO_LENGTH)):
        if direction := fields.parse_enum(name, constants.STROKES):
            length = max(int(fields.get_value(length_id) or _DEFAULT_STRUM_LENGTH), 1)
            strum = Strum(direction, constants.WHOLE_NOTE / length, arpeggio=name == "Arpeggio")
    return strum


def _read_whammy(fields: ElementFields) -> Bend | None:
    """The curve is stored either as attributes of <Whammy> or as WhammyBar properties."""
    if (element := fields.elements.get("Whammy")) is not None:
        return read_curve(lambda name: element.get(to_attribute_name(name), ""), classify_whammy)
    if "WhammyBar" in fields.elements:
        return read_curve(lambda name: fields.get_value(f"WhammyBar{name}"), classify_whammy)
    return None


def _read_duration(rhythm: Element, unsupported: set[str]) -> Duration:
    """Nested tuplets are multiplied into one ratio. A breve or a long becomes a whole note with a 1:n tuplet."""
    numerator = denominator = 1
    for tuplet in rhythm.iterchildren("PrimaryTuplet", "SecondaryTuplet"):
        if numerator != denominator and tuplet.get("num") != tuplet.get("den"):
            unsupported.add("the brackets of nested tuplets")
        numerator *= int(tuplet.attrib["num"])
        denominator *= int(tuplet.attrib["den"])
    if not (0 < numerator <= _MAX_TUPLET_TERM and 0 < denominator <= _MAX_TUPLET_TERM):
        raise ValueError(f"invalid tuplet {numerator}:{denominator}")
    name = get_text(rhythm, "NoteValue")
    whole_count = parse_enum(constants.LONG_VALUES, name)
    value = 1 if whole_count else parse_enum(constants.NOTE_VALUES, name)
    if not value:
        raise ValueError(f"unknown note value {name!r}")
    dots = find_element(rhythm, "AugmentationDot")
    dot_count = 0 if dots is None else min(max(int(dots.attrib["count"]), 0), _MAX_DOTS)
    return Duration(value, dot_count, (numerator, denominator * (whole_count or 1)))


def _assign_distinct_strings(notes: list[Note]) -> list[Note]:
    """Drum and keyboard notes need no <String>. If strings collide or are not 1 to 6, renumber them by pitch."""
    strings = {note.string for note in notes}
    if len(strings) == len(notes) and strings <= _DEFAULT_STRINGS:
        return notes
    return [replace(note, string=string) for string, note in enumerate(sorted(notes, key=lambda note: -note.fret), 1)]
