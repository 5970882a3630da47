"""Read a <Track> element: its mixer settings, staves and lyrics."""

from typing import NamedTuple

from gtr_ctrl.formats.gpif import constants
from gtr_ctrl.formats.gpif.chords import read_chords
from gtr_ctrl.formats.gpif.elements import (
    find_elements,
    get_int,
    get_notation_offset,
    get_properties,
    get_text,
    serialize_kept,
    set_value,
)
from gtr_ctrl.formats.xml_utils import Element
from gtr_ctrl.score import MAX_STRINGS, ChordDiagram, Mixer, PartialCapo, Track
from gtr_ctrl.score.notes import Kept
from gtr_ctrl.score.tunings import DRUM_TUNING

_DEFAULT_FRET_COUNT = 24
_MAX_TRANSPOSITION = 127


class Articulation(NamedTuple):
    """An entry of a drum track's kit."""

    stroke: int
    midi_number: int


class Staff(NamedTuple):
    """A Track without bars, and the context for reading its beats."""

    track: Track
    is_fretted: bool  # if not, every string is tuned to 0, so that a fret is a MIDI pitch
    articulations: list[Articulation]
    gp6_instrument: str
    chords: dict[str, ChordDiagram]  # by id


def read_staves(element: Element, view: tuple[str, ...] | None) -> list[Staff]:
    """Return the staves of a <Track>. `view` is an item of `read_views`."""
    gp6_instrument = get_text(element, "Instrument/@ref")
    midi = next(element.iterchildren("MidiConnection", "MIDISettings", "GeneralMidi"), element)
    is_drums = (
        get_text(element, "InstrumentSet/Type").lower() == "drumkit" or midi.get("table", "").lower() == "percussion"
    )
    mixer = _read_mixer(element, midi)
    if abs(offset := get_notation_offset(element)) > _MAX_TRANSPOSITION:
        raise ValueError(f"a track is transposed by {offset} semitones")
    red, green, blue, *_ = (*(int(component) % 256 for component in get_text(element, "Color").split()), 0, 0, 0)
    articulations = read_articulations(element) if is_drums else []
    # Guitar Pro 6 has no <Staff>: the properties are in the <Track>, which later versions cannot use.
    staff_elements = find_elements(element, "Staves/Staff")
    gp6_staff_count = 2 if gp6_instrument.endswith(("-gs", "GrandStaff")) else 1
    staves: list[Staff] = []
    for staff_element in staff_elements or [element] * gp6_staff_count:
        properties = get_properties(staff_element)
        pitches = get_text(properties["Tuning"], "Pitches").split()[::-1] if "Tuning" in properties else []
        if len(pitches) > MAX_STRINGS and not is_drums:
            raise ValueError(f"a track has {len(pitches)} strings")
        has_strings = bool(pitches) and not is_drums
        notations = (view or ("tablature", "notation")) if has_strings else ("notation",)
        chords = read_chords(properties)
        fret_count = _DEFAULT_FRET_COUNT
        if "FretCount" in properties:
            fret_count = get_int(properties["FretCount"], "*", _DEFAULT_FRET_COUNT)
        track = Track(
            get_text(element, "Name"),
            DRUM_TUNING if is_drums else tuple(map(int, pitches)) or (0,) * MAX_STRINGS,
            capo=get_int(properties["CapoFret"], "Fret") if "CapoFret" in properties and has_strings else 0,
            drums=is_drums,
            frets=fret_count,
            mixer=mixer,
            colour=(red, green, blue),
            view=("visible", *sorted(notations, reverse=True), "diagram_list"),
            lower_staff=bool(staves),
            partial_capo=None if is_drums else _read_partial_capo(properties, len(pitches)),
            chord_library=tuple(chords.values()),
        )
        staves.append(Staff(track, bool(pitches), articulations, gp6_instrument, chords))
    return staves


def serialize_track(element: Element, staves: list[Staff], curves: list[Element]) -> Kept:
    """Return `Track.kept` for the first of `staves`, or () for Guitar Pro 6. Clears the partial capos in `element`."""
    if not (staff_elements := find_elements(element, "Staves/Staff")):
        return ()
    for staff_element, staff in zip(staff_elements, staves, strict=True):
        if staff.track.partial_capo:  # the field must be the only copy, so that clearing it removes the capo
            set_value(get_properties(staff_element)["PartialCapoFret"], "Fret", 0)
    return serialize_kept([element, *curves])


def read_articulations(element: Element) -> list[Articulation]:
    """Return the kit of a <Track>. A note refers to an entry by its index."""
    return [
        Articulation(int((get_text(entry, "InputMidiNumbers").split() or ["0"])[0]), get_int(entry, "OutputMidiNumber"))
        for entry in find_elements(element, "InstrumentSet/Elements/Element/Articulations/Articulation")
    ]


def read_lyrics(element: Element) -> tuple[tuple[int, str], ...]:
    """Return the first bar number and the text of each line of a <Track>, or () if all lines are empty."""
    if not get_text(element, "Lyrics/Line/Text[normalize-space()]"):
        return ()
    return tuple(
        (get_int(line, "Offset") + 1, get_text(line, "Text")) for line in find_elements(element, "Lyrics/Line")
    )


def _read_mixer(element: Element, midi: Element) -> Mixer:
    parameters = get_text(element, constants.STRIP_PARAMETERS).split()
    volume, balance = Mixer().volume, Mixer().balance
    if len(parameters) > constants.VOLUME_INDEX:
        volume = _parse_level(parameters[constants.VOLUME_INDEX])
        balance = _parse_level(parameters[constants.BALANCE_INDEX])
    port_index = get_int(midi, "Port")
    playback_state = get_text(element, "PlaybackState").lower()
    return Mixer(
        get_int(element, "Sounds/Sound/MIDI/Program", get_int(midi, "Program")) % 128,
        port=port_index + 1,
        channel=port_index * 16 + get_int(midi, "PrimaryChannel"),
        effect_channel=port_index * 16 + get_int(midi, "SecondaryChannel"),
        volume=volume,
        balance=balance,
        mute=playback_state == "mute",
        solo=playback_state == "solo",
    )


def _parse_level(parameter: str) -> int:
    return min(max(round(float(parameter) * constants.FULL_LEVEL), 0), constants.FULL_LEVEL)


def _read_partial_capo(staff_properties: dict[str, Element], string_count: int) -> PartialCapo | None:
    """<Bitset> has one digit per string, starting at the lowest."""
    if not {"PartialCapoFret", "PartialCapoStringFlags"} <= staff_properties.keys():
        return None
    fret = get_int(staff_properties["PartialCapoFret"], "Fret")
    flags = get_text(staff_properties["PartialCapoStringFlags"], "Bitset")[:string_count]
    strings = sorted(string_count - index for index, flag in enumerate(flags) if flag == "1")
    return PartialCapo(fret, tuple(strings)) if fret > 0 and strings else None
