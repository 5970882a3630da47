"""Read a <Note> element."""

import msgspec

from gtr_ctrl.formats.gpif import constants
from gtr_ctrl.formats.gpif.curves import read_curve
from gtr_ctrl.formats.gpif.elements import get_text, is_true
from gtr_ctrl.formats.gpif.fields import ElementFields
from gtr_ctrl.formats.gpif.track_reader import Articulation, Staff
from gtr_ctrl.formats.xml_utils import Element
from gtr_ctrl.score import Harmonic, Note, Track, Trill, replace
from gtr_ctrl.score.bend_curves import classify_bend
from gtr_ctrl.score.drums import get_general_midi_number
from gtr_ctrl.score.harmonics import get_harmonic_node
from gtr_ctrl.score.pitches import spell_pitch

# The strokes of Guitar Pro 6's drum kit, indexed by <Element> and then by <Variation>.
_GP6_STROKES = (
    *((35,), (38, 91, 37), (99, 100), (56, 101), (102, 103), (43,), (45,), (47,), (48,), (50,), (42, 92, 46), (44,)),
    *((57, 98), (49, 97), (55, 95), (51, 93, 53), (52, 96)),
)
# The stroke of <Element> 0 for each other Guitar Pro 6 percussion instrument.
_GP6_FIRST_STROKES = {
    "bngKit": 60,
    "tmblKit": 65,
    "agogoKit": 67,
    "whstlKit": 71,
    "wdblckKit": 76,
    "cuicaKit": 78,
    "cngKit": 62,
}
_SNARE = 38
_POSITION_NAMES = ("Fret", "Midi", "Octave", "Tone", "Element")
_PITCH_NAMES = ("ConcertPitch", "TransposedPitch")
_PLAIN_NOTE_NAMES = {"Properties", "InstrumentArticulation", "String", "Variation", *_POSITION_NAMES, *_PITCH_NAMES}
_KNOWN_NAMES = _PLAIN_NOTE_NAMES | {
    *("XProperties", "Tie", "LetRing", "AntiAccent", "Accent", "Vibrato", "Trill", "LeftFingering", "RightFingering"),
    *("Muted", "PalmMuted", "HopoOrigin", "HopoDestination", "Slide", "Tapped"),
    *("Harmonic", "HarmonicType", "HarmonicFret", "Bended", *(f"Bend{field}" for field in constants.CURVE_FIELDS)),
    constants.TRILL_LENGTH,
}
# Spellings that `spell_pitch` never returns.
_ENHARMONIC_SPELLINGS = ("E#", "B#", "Cb", "Fb")
_DOUBLE_ACCIDENTALS = ("x", "bb")
_TRILL_VALUES = (4, 8, 16, 32, 64)
_DEFAULT_TRILL_LENGTH = 120


class TappableNote(msgspec.Struct, frozen=True):
    """GPIF marks a tap on the note, and a Score marks it on the beat."""

    note: Note
    is_tapped: bool


def read_note(element: Element, staff: Staff, use_flats: bool, unsupported: set[str]) -> TappableNote | None:
    """Return None if `element` has no pitch or drum. `use_flats` is true if the key signature has flats."""
    track = staff.track
    fields = ElementFields(element, _KNOWN_NAMES)
    elements = fields.elements
    if (position := _read_position(fields, staff)) is None:
        return None
    string, fret, stroke = position
    is_unfretted = fret == -1 and "Muted" in elements
    if is_unfretted:
        fret = 0
    swap_accidental = False
    if not track.drums:
        for name in _PITCH_NAMES:
            step, accidental = _read_spelling(elements[name]) if name in elements else ("", "")
            if step + accidental in _ENHARMONIC_SPELLINGS or accidental in _DOUBLE_ACCIDENTALS:
                fields.kept_names.update(_PITCH_NAMES)
            if name == "ConcertPitch" and accidental == ("#" if use_flats else "b"):
                _, alteration, _ = spell_pitch(track.pitch(string, fret), use_flats)
                swap_accidental = alteration != 0
    note = Note(string, fret, swap_accidental=swap_accidental, unfretted=is_unfretted, stroke=stroke)
    if not _PLAIN_NOTE_NAMES.issuperset(elements):
        note = _attach_effects(note, fields, track, unsupported)
    if fields.kept_names:  # last, because parse_enum adds to the kept names
        note = replace(note, kept=fields.serialize_kept())
    return TappableNote(note, "Tapped" in elements)


def _attach_effects(note: Note, fields: ElementFields, track: Track, unsupported: set[str]) -> Note:
    elements = fields.elements
    accent_flags = int(fields.get_value("Accent") or 0)
    slide_flags = int(fields.get_value("Slide") or 0)
    accents = [name for bit, name in constants.ACCENT_FLAGS.items() if accent_flags & bit] if accent_flags else []
    if len(accents) > 1:
        unsupported.add("a second accent on one note")
    harmonic_kind = fields.parse_enum("HarmonicType", constants.HARMONICS)
    note = replace(
        note,
        tie="Tie" in elements and is_true(elements["Tie"].get("destination")),
        dead="Muted" in elements,
        ghost=bool(fields.parse_enum("AntiAccent", {"Normal": True})),
        accent=accents[0] if accents else None,
        staccato=bool(accent_flags & constants.STACCATO_FLAG),
        palm_mute="PalmMuted" in elements,
        let_ring="LetRing" in elements,
        hammer="HopoOrigin" in elements,
        vibrato=fields.parse_enum("Vibrato", constants.VIBRATOS),
        slides=tuple([slide for bit, slide in constants.SLIDE_FLAGS.items() if slide_flags & bit])
        if slide_flags
        else (),
        bend=read_curve(lambda name: fields.get_value(f"Bend{name}"), classify_bend) if "Bended" in elements else None,
        trill=_read_trill(fields, track, note.string),
        left_finger=fields.parse_enum("LeftFingering", constants.FINGERS),
        right_finger=fields.parse_enum("RightFingering", constants.FINGERS),
    )
    if harmonic_kind:
        note = replace(note, harmonic=Harmonic(harmonic_kind))
        node = float(fields.get_value("HarmonicFret") or 12)
        if node != get_harmonic_node(note) or harmonic_kind in ("artificial", "tapped", "feedback"):
            touched_fret = node if harmonic_kind == "natural" else node + note.fret
            note = replace(note, harmonic=Harmonic(harmonic_kind, round(touched_fret, 1)))
    return note


def _read_position(fields: ElementFields, staff: Staff) -> tuple[int, int, int | None] | None:
    """Return the note's `string`, `fret` and `stroke`."""
    track = staff.track
    get_value = fields.get_value
    string_count = len(track.tuning)
    string = string_count - int(float(get_value("String") or 0))
    if not any(map(get_value, _POSITION_NAMES)) and not (track.drums and staff.articulations):
        return None
    if track.drums:
        if (articulation := _read_articulation(fields, staff)) is None:
            return None
        fret = get_general_midi_number(articulation.midi_number)
        return string, fret, None if articulation.stroke in (fret, 0) else articulation.stroke
    if not staff.is_fretted:
        pitch = int(get_value("Midi") or 12 * int(get_value("Octave") or 0) + int(get_value("Tone") or 0))
        return string, pitch, None
    if (fret_text := get_value("Fret")) and 1 <= string <= string_count:
        return string, int(fret_text), None
    # The note has no valid string, so use the highest string that can play its pitch.
    pitch = int(get_value("Midi") or 12 * int(get_value("Octave")) + int(get_value("Tone") or 0))
    string = next((number for number in range(1, string_count) if track.pitch(number, 0) <= pitch), string_count)
    return string, pitch - track.pitch(string, 0), None


def _read_articulation(fields: ElementFields, staff: Staff) -> Articulation | None:
    get_value = fields.get_value
    if get_value("InstrumentArticulation"):
        index = int(get_value("InstrumentArticulation"))
        if index < 0:
            return None
        return staff.articulations[index] if index < len(staff.articulations) else Articulation(index, index)
    if get_value("Midi") or not get_value("Element"):
        stroke = int(get_value("Midi") or get_value("Fret"))
    elif first_stroke := _GP6_FIRST_STROKES.get(staff.gp6_instrument):
        stroke = first_stroke + int(get_value("Element"))
    else:
        index = int(get_value("Element"))
        variations = _GP6_STROKES[index] if index < len(_GP6_STROKES) else (_SNARE,)
        stroke = variations[int(get_value("Variation") or 0) % len(variations)]
    return Articulation(stroke, stroke)


def _read_trill(fields: ElementFields, track: Track, string: int) -> Trill | None:
    """<Trill> holds the MIDI pitch of the second note."""
    if not (pitch := fields.get_value("Trill")):
        return None
    length = float(fields.get_value(constants.TRILL_LENGTH) or _DEFAULT_TRILL_LENGTH)
    nearest_value = min(_TRILL_VALUES, key=lambda value: abs(constants.WHOLE_NOTE / value - length))
    return Trill(int(pitch) - (0 if track.drums else track.pitch(string, 0)), nearest_value)


def _read_spelling(pitch_property: Element) -> tuple[str, str]:
    """Return the step and the accidental of a pitch that has an accidental, and otherwise empty strings."""
    accidental = get_text(pitch_property, "*/Accidental")
    return accidental and get_text(pitch_property, "*/Step"), accidental
