"""Read and write the chord diagram collection of a staff."""

from copy import deepcopy

from gtr_ctrl.formats.gpif import constants
from gtr_ctrl.formats.gpif.elements import find_elements, format_bool, parse_enum, parse_xml, serialize_kept
from gtr_ctrl.formats.xml_utils import Element, add_element
from gtr_ctrl.score import MAX_STRINGS, ChordDiagram, replace

_NO_FINGER = -1
_NOT_PLAYED = -1
_FINGERS = constants.CHORD_FINGERS | constants.CHORD_FINGER_ALIASES
_FINGER_NAMES = {finger: name for name, finger in constants.CHORD_FINGERS.items()}


def read_chords(staff_properties: dict[str, Element]) -> dict[str, ChordDiagram]:
    """Return the staff's chord diagrams by id."""
    return {
        item.get("id", ""): _read_chord(item)
        for name in ("ChordCollection", "DiagramCollection")
        if name in staff_properties
        for item in find_elements(staff_properties[name], "Items/Item")
    }


def _read_chord(item: Element) -> ChordDiagram:
    """GPIF counts strings from the lowest, and frets other than 0 from `baseFret`."""
    item = deepcopy(item)
    item.set("id", "")  # equal chords must compare equal, whatever their ids
    chord = ChordDiagram(item.get("name", ""), kept=serialize_kept([item]))
    if (diagram := item.find("Diagram")) is None:
        return chord
    string_count = min(int(diagram.get("stringCount", 6)), MAX_STRINGS)
    base_fret = int(diagram.get("baseFret", 0))
    offsets = {int(fret.attrib["string"]): int(fret.attrib["fret"]) for fret in find_elements(diagram, "Fret")}
    frets = {string: offset + base_fret if offset else 0 for string, offset in offsets.items()}
    fingers = {
        int(position.attrib["string"]): finger
        for position in find_elements(diagram, "Fingering/Position")
        if (finger := parse_enum(_FINGERS, position.get("finger", ""))) is not None
    }
    strings = range(string_count)[::-1]
    return replace(
        chord,
        first_fret=base_fret + 1,
        frets=tuple(frets.get(string, _NOT_PLAYED) for string in strings),
        fingers=tuple(fingers.get(string, _NO_FINGER) for string in strings) if fingers else (),
        show_fingers=bool(fingers),
    )


def write_chord(items: Element, chord: ChordDiagram) -> str:
    """Append `chord` to the <Items> element `items` and return its id. An unchanged chord reuses its kept XML."""
    chord_id = str(len(items))
    if chord.kept and _read_chord(item := parse_xml(chord.kept[0])) == chord:
        item.set("id", chord_id)
        items.append(item)
        return chord_id
    item = add_element(items, "Item", id=chord_id, name=chord.name)
    base_fret = max(min([chord.first_fret, *(fret for fret in chord.frets if fret > 0)]) - 1, 0)
    diagram = add_element(item, "Diagram", stringCount=len(chord.frets) or 6, fretCount=5, baseFret=base_fret)
    strings = range(len(chord.frets))[::-1]
    offsets = {
        string: fret - base_fret if fret else 0 for string, fret in zip(strings, chord.frets, strict=True) if fret >= 0
    }
    for string, offset in offsets.items():
        add_element(diagram, "Fret", string=string, fret=offset)
    fingering = add_element(diagram, "Fingering")
    for string, finger in zip(strings, chord.fingers, strict=False):
        if finger in _FINGER_NAMES and string in offsets:
            add_element(fingering, "Position", finger=_FINGER_NAMES[finger], fret=offsets[string], string=string)
    for name, value in {"ShowName": True, "ShowDiagram": bool(offsets), "ShowFingering": chord.show_fingers}.items():
        add_element(diagram, "Property", name=name, type="bool", value=format_bool(value))
    return chord_id
