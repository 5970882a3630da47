"""Write the pools of beats, notes and rhythms. Equal entries are deduplicated, as in Guitar Pro's own files."""

from typing import NamedTuple

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats.gpif import constants
from gtr_ctrl.formats.gpif.curves import format_curve, to_attribute_name
from gtr_ctrl.formats.gpif.elements import ensure_element, format_bool, get_text, parse_xml, restore_kept, set_cdata
from gtr_ctrl.formats.xml_utils import Element, add_element
from gtr_ctrl.score import Beat, Duration, Note, Strum
from gtr_ctrl.score.harmonics import get_harmonic_node
from gtr_ctrl.score.notes import get_dynamic_name
from gtr_ctrl.score.pitches import parse_pitch_class, spell_pitch
from gtr_ctrl.utils.mappings import reverse_lookup

_ALTERATIONS = {"": 0, "#": 1, "x": 2, "b": -1, "bb": -2}
_ACCIDENTALS = {alteration: accidental for accidental, alteration in _ALTERATIONS.items()}
_DEFAULT_RASGUEADO = "ii_1"


class ResolvedNote(NamedTuple):
    """A note, with the values from its track, bar and neighbours that GPIF repeats in each <Note>."""

    note: Note
    open_pitch: int  # of its string, including the capo; 0 for a drum
    string_index: int  # 0 is the lowest string
    articulation_index: int
    notation_offset: int  # the written pitch minus the sounding pitch, in semitones
    use_flats: bool
    is_tapped: bool
    is_tie_origin: bool
    is_hammer_target: bool


class PoolWriter:
    """Appends entries to the pools of one document, and assigns their ids."""

    def __init__(self, root: Element, left_out: set[str]) -> None:
        self._left_out = left_out
        self._pools = {name: ensure_element(root, name) for name in constants.POOLS}
        self._sizes = dict.fromkeys(constants.POOLS, 0)
        self._ids: dict[object, str] = {}  # by the content of the entry

    def add_entry(self, tag: str) -> tuple[Element, str]:
        """Append an empty element to the pool for `tag`, and return it with its id."""
        pool_name = f"{tag}s"
        entry_id = str(self._sizes[pool_name])
        self._sizes[pool_name] += 1
        return add_element(self._pools[pool_name], tag, id=entry_id), entry_id

    def write_beat(self, beat: Beat, note_ids: tuple[str, ...], velocity: int, chord_id: str | None) -> str:
        """Return the id of a new or an equal existing <Beat>."""
        cache_key = (beat, note_ids, velocity, chord_id)
        if cached_id := self._ids.get(cache_key):
            return cached_id
        element, beat_id = self.add_entry("Beat")
        strum = beat.strum
        direction = strum and reverse_lookup(constants.STROKES, strum.direction)
        tremolo = max((note.tremolo or 0 for note in beat.notes), default=0)
        _add_children(element, {"GraceNotes": reverse_lookup(constants.GRACES, beat.grace)})
        add_element(element, "Dynamic", get_dynamic_name(velocity).upper())
        add_element(element, "Rhythm", ref=self._write_rhythm(beat.duration))
        if beat.text:
            set_cdata(element, "FreeText", beat.text)
        if chord_id:
            set_cdata(element, "Chord", chord_id)
        _add_children(
            element,
            {
                "Fadding": beat.fade_in and "FadeIn",
                "Tremolo": tremolo and reverse_lookup(constants.TREMOLOS, min(max(tremolo, 8), 32)),
                "Arpeggio": direction if strum and strum.arpeggio else None,
                "Ottavia": reverse_lookup(constants.OCTAVES, beat.octave),
                "Wah": _format_wah(beat),
                "Notes": " ".join(note_ids),
            },
        )
        if beat.whammy:
            curve = format_curve(beat.whammy, self._left_out)
            add_element(element, "Whammy", **{to_attribute_name(name): value for name, value in curve.items()})
        needs_rasgueado = beat.rasgueado and not any('"Rasgueado"' in xml for xml in beat.kept)
        _add_properties(
            element,
            {
                "Brush/Direction": direction if strum and not strum.arpeggio else None,
                "PickStroke/Direction": reverse_lookup(constants.STROKES, beat.pick),
                **{name: beat.technique == technique for name, technique in constants.TECHNIQUES.items()},
                "VibratoWTremBar/Strength": reverse_lookup(constants.VIBRATOS, beat.whammy_vibrato),
                "Rasgueado/Rasgueado": _DEFAULT_RASGUEADO if needs_rasgueado else None,
            },
        )
        if strum:
            _add_strum_timing(element, strum)
        restore_kept(element, beat.kept)
        self._ids[cache_key] = beat_id
        return beat_id

    def write_note(self, resolved: ResolvedNote) -> str:
        """Return the id of a new or an equal existing <Note>."""
        if cached_id := self._ids.get(resolved):
            return cached_id
        element, note_id = self.add_entry("Note")
        note = resolved.note
        accent_flags = sum(bit for bit, name in constants.ACCENT_FLAGS.items() if name == note.accent)
        if note.staccato:
            accent_flags |= constants.STACCATO_FLAG
        _add_children(
            element,
            {
                "LetRing": note.let_ring,
                "AntiAccent": note.ghost and "Normal",
                "Accent": accent_flags,
                "Vibrato": reverse_lookup(constants.VIBRATOS, note.vibrato),
                "Trill": note.trill and resolved.open_pitch + note.trill.fret,
                "LeftFingering": reverse_lookup(constants.FINGERS, note.left_finger),
                "RightFingering": reverse_lookup(constants.FINGERS, note.right_finger),
            },
        )
        if note.tie or resolved.is_tie_origin:
            add_element(element, "Tie", origin=format_bool(resolved.is_tie_origin), destination=format_bool(note.tie))
        add_element(element, "InstrumentArticulation", resolved.articulation_index)
        fret = -1 if note.unfretted else note.stroke or note.fret
        pitch = resolved.open_pitch + fret
        curve = format_curve(note.bend, self._left_out) if note.bend else {}
        properties = _add_properties(
            element,
            {
                "String/String": resolved.string_index,
                "Fret/Fret": fret,
                "Midi/Number": pitch,
                "Muted": note.dead,
                "PalmMuted": note.palm_mute,
                "HopoOrigin": note.hammer,
                "HopoDestination": resolved.is_hammer_target,
                "Tapped": resolved.is_tapped,
                "Slide/Flags": sum(bit for bit, slide in constants.SLIDE_FLAGS.items() if slide in note.slides) or None,
                "Harmonic": bool(note.harmonic),
                "HarmonicType/HType": note.harmonic and reverse_lookup(constants.HARMONICS, note.harmonic.kind),
                "HarmonicFret/HFret": note.harmonic and get_harmonic_node(note),
                "Bended": bool(note.bend),
                **{f"Bend{name}/Float": value for name, value in curve.items()},
            },
        )
        for name, spelled_pitch in (("ConcertPitch", pitch), ("TransposedPitch", pitch + resolved.notation_offset)):
            if not _is_spelled_in_kept(note, name, spelled_pitch):
                _add_pitch(properties, name, spelled_pitch, resolved.use_flats != note.swap_accidental)
        if note.trill:
            trill_length = add_element(element, "XProperties/XProperty", id=constants.TRILL_LENGTH)
            add_element(trill_length, "Int", constants.WHOLE_NOTE // note.trill.value)
        restore_kept(element, note.kept)
        self._ids[resolved] = note_id
        return note_id

    def _write_rhythm(self, duration: Duration) -> str:
        if cached_id := self._ids.get(duration):
            return cached_id
        element, rhythm_id = self.add_entry("Rhythm")
        numerator, denominator = duration.tuplet
        long_name = reverse_lookup(constants.LONG_VALUES, denominator) if duration.value == numerator == 1 else None
        if not (name := long_name or reverse_lookup(constants.NOTE_VALUES, duration.value)):
            raise TabError(f"1/{duration.value} is not a note value")
        add_element(element, "NoteValue", name)
        if duration.dots:
            add_element(element, "AugmentationDot", count=duration.dots)
        if duration.tuplet != (1, 1) and not long_name:
            add_element(element, "PrimaryTuplet", num=numerator, den=denominator)
        self._ids[duration] = rhythm_id
        return rhythm_id


def _add_children(element: Element, values: dict[str, object]) -> None:
    """Append a child for each truthy value. True gives an empty element."""
    for tag, value in values.items():
        if value:
            add_element(element, tag, None if value is True else value)


def _add_properties(element: Element, values: dict[str, object]) -> Element:
    """Append and return <Properties>. A key is "name/child tag", or "name" for a flag. None and False are omitted."""
    properties = add_element(element, "Properties")
    for path, value in values.items():
        if value is not None and value is not False:
            name, _, tag = path.partition("/")
            add_element(
                add_element(properties, "Property", name=name), tag or "Enable", None if value is True else value
            )
    return properties


def _format_wah(beat: Beat) -> str | None:
    if not beat.mix or beat.mix.wah is None or beat.mix.wah < 0:
        return None
    return "Closed" if beat.mix.wah > 50 else "Open"


def _add_strum_timing(element: Element, strum: Strum) -> None:
    length_id = constants.ARPEGGIO_LENGTH if strum.arpeggio else constants.BRUSH_LENGTH
    start_id = constants.ARPEGGIO_START if strum.arpeggio else constants.BRUSH_START
    properties = add_element(element, "XProperties")
    add_element(add_element(properties, "XProperty", id=length_id), "Int", round(constants.WHOLE_NOTE / strum.value))
    add_element(add_element(properties, "XProperty", id=start_id), "Float", 1)


def _add_pitch(properties: Element, property_name: str, pitch: int, use_flats: bool) -> None:
    step, alteration, octave = spell_pitch(pitch, use_flats)
    element = add_element(add_element(properties, "Property", name=property_name), "Pitch")
    add_element(element, "Step", step)
    add_element(element, "Accidental", _ACCIDENTALS[alteration])
    add_element(element, "Octave", octave + 1)


def _is_spelled_in_kept(note: Note, property_name: str, pitch: int) -> bool:
    """Whether `note.kept` has that pitch property, and it still spells the MIDI pitch `pitch`."""
    for element in map(parse_xml, note.kept):
        step = get_text(element, "Pitch/Step")
        if element.get("name") == property_name and step in tuple("ABCDEFG"):
            octave, pitch_class = divmod(pitch - _ALTERATIONS.get(get_text(element, "Pitch/Accidental"), 0), 12)
            return get_text(element, "Pitch/Octave") == str(octave) and parse_pitch_class(step) == pitch_class
    return False
