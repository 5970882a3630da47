"""Read a <harmony> as a chord name and its diagram."""

from gtr_ctrl.formats.musicxml.document import read_integer, read_text
from gtr_ctrl.formats.xml_utils import Element
from gtr_ctrl.score import MAX_STRINGS, ChordDiagram

_SUFFIXES = {
    "minor": "m", "augmented": "aug", "diminished": "dim", "dominant": "7", "major-seventh": "maj7",
    "minor-seventh": "m7", "diminished-seventh": "dim7", "augmented-seventh": "aug7", "half-diminished": "m7b5",
    "major-minor": "m(maj7)", "major-sixth": "6", "minor-sixth": "m6", "dominant-ninth": "9", "major-ninth": "maj9",
    "minor-ninth": "m9", "dominant-11th": "11", "major-11th": "maj11", "minor-11th": "m11", "dominant-13th": "13",
    "major-13th": "maj13", "minor-13th": "m13", "suspended-second": "sus2", "suspended-fourth": "sus4", "power": "5",
}  # fmt: skip
_ACCIDENTALS = {-2: "bb", -1: "b", 1: "#", 2: "##"}
_DEGREE_PREFIXES = {"add": "add", "subtract": "no"}


def read_chord_symbol(harmony: Element) -> ChordDiagram:
    """Return the chord as written, without the part's transposition."""
    name = _read_chord_name(harmony)
    frame = harmony.find("frame")
    if frame is None:
        return ChordDiagram(name)
    frets = {read_integer(note, "string"): read_integer(note, "fret") for note in frame.findall("frame-note")}
    strings = range(1, min(read_integer(frame, "frame-strings", 6), MAX_STRINGS) + 1)
    return ChordDiagram(name, read_integer(frame, "first-fret", 1), tuple(frets.get(string, -1) for string in strings))


def _read_chord_name(harmony: Element) -> str:
    kind = read_text(harmony, "kind")
    if kind == "none":
        return "N.C."
    name = _read_note_name(harmony, "root") or read_text(harmony, "function")
    name += _SUFFIXES.get(kind, "")
    if kind == "other":
        name += "".join(filter(str.isprintable, harmony.findall("kind")[0].get("text", "")))
    for degree in harmony.findall("degree"):
        accidental = _ACCIDENTALS.get(read_integer(degree, "degree-alter"), "")
        prefix = accidental or _DEGREE_PREFIXES.get(read_text(degree, "degree-type"), "")
        name += f"({prefix}{read_text(degree, 'degree-value')})"
    bass = _read_note_name(harmony, "bass")
    return f"{name}/{bass}" if bass else name


def _read_note_name(harmony: Element, tag: str) -> str:
    accidental = _ACCIDENTALS.get(read_integer(harmony, f"{tag}/{tag}-alter"), "")
    return read_text(harmony, f"{tag}/{tag}-step") + accidental
