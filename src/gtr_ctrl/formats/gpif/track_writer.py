"""Write a <Track> element. If the Score has the original XML, only the changed values are replaced."""

from collections.abc import Sequence
from typing import NamedTuple

from gtr_ctrl.formats.gpif import constants
from gtr_ctrl.formats.gpif.automations import add_automation
from gtr_ctrl.formats.gpif.elements import (
    ensure_element,
    get_int,
    get_properties,
    get_sound_id,
    get_text,
    parse_xml,
    set_cdata,
    set_value,
)
from gtr_ctrl.formats.gpif.track_reader import read_articulations, read_staves
from gtr_ctrl.formats.xml_utils import Element, add_element
from gtr_ctrl.score import Lyrics, Mixer, Track
from gtr_ctrl.score.drums import DRUM_KIT, get_drum, get_general_midi_number


class _GpifInstrument(NamedTuple):
    type: str
    sound_path: str
    icon_id: int

    @property
    def name(self) -> str:
        return self.sound_path.rpartition("/")[2]


# Keyed by the first General MIDI program that uses the instrument.
_INSTRUMENTS = {
    0: _GpifInstrument("acousticPiano", "Orchestra/Keyboard/Acoustic Piano", 10),
    8: _GpifInstrument("xylophone", "Orchestra/Other/Xylophone", 17),
    16: _GpifInstrument("electricOrgan", "Orchestra/Keyboard/Organ", 10),
    24: _GpifInstrument("nylonGuitar", "Stringed/Acoustic Guitars/Nylon Guitar", 2),
    25: _GpifInstrument("steelGuitar", "Stringed/Acoustic Guitars/Steel Guitar", 1),
    26: _GpifInstrument("electricGuitar", "Stringed/Electric Guitars/Jazz Guitar", 4),
    29: _GpifInstrument("electricGuitar", "Stringed/Electric Guitars/Overdrive Guitar", 4),
    30: _GpifInstrument("electricGuitar", "Stringed/Electric Guitars/Distortion Guitar", 24),
    32: _GpifInstrument("acousticBass", "Stringed/Basses/Acoustic Bass", 5),
    33: _GpifInstrument("electricBass", "Stringed/Basses/Clean Bass", 5),
    40: _GpifInstrument("violin", "Orchestra/Strings/Violin", 11),
    52: _GpifInstrument("voice", "Orchestra/Other/Singer", 16),
    56: _GpifInstrument("trumpet", "Orchestra/Winds/Other Winds", 13),
    64: _GpifInstrument("saxophone", "Orchestra/Winds/Saxophone", 14),
    72: _GpifInstrument("flute", "Orchestra/Winds/Flute", 15),
    80: _GpifInstrument("leadSynthesizer", "Orchestra/Synth/Lead", 12),
    88: _GpifInstrument("padSynthesizer", "Orchestra/Synth/Pad", 12),
}
_DRUM_INSTRUMENT = _GpifInstrument("drumKit", "Drums/Drums/Drumkit", 18)
_DEFAULT_STRIP_PARAMETERS = ("0.5",) * 9 + ("0",) + ("0.5",) * 6
_LYRIC_LINE_COUNT = 5
_SHORT_NAME_LENGTH = 8
_TRACK_TEMPLATE = """<Track><Name/><ShortName/><Color/><SystemsDefautLayout>3</SystemsDefautLayout><SystemsLayout/>
<PalmMute>0.3</PalmMute><PlayingStyle>Default</PlayingStyle><IconId/>
<InstrumentSet><Name/><Type/><LineCount>5</LineCount><Elements/></InstrumentSet>
<Transpose><Chromatic>0</Chromatic><Octave/></Transpose>
<RSE><ChannelStrip version="E56"><Parameters/></ChannelStrip></RSE><ForcedSound>-1</ForcedSound><Sounds/>
<MidiConnection><Port/><PrimaryChannel/><SecondaryChannel/><ForeOneChannelPerString>false</ForeOneChannelPerString>
</MidiConnection><PlaybackState/><AudioEngineState>MIDI</AudioEngineState><Lyrics dispatched="true"/><Staves/>
<Automations/></Track>"""


class TrackWriter:
    """Builds the <Track> of one part in `element`. `chord_collections` has each staff's empty <Items> for chords."""

    def __init__(self, staves: Sequence[Track], lyrics: Lyrics | None, left_out: set[str]) -> None:
        track = self._track = staves[0]
        mixer = track.mixer
        element = parse_xml(track.kept[0]) if track.kept else _create_track_element(track)
        original = read_staves(element, None)[0].track if track.kept else None
        if original and (original.drums, original.mixer.program) != (track.drums, mixer.program):
            element = _create_track_element(track)
            original = None
            left_out.add("the Guitar Pro 7 settings of tracks whose instrument changed")
        self.element = element
        set_cdata(element, "Name", track.name)
        set_value(element, "Color", track.colour)
        set_value(element, "PlaybackState", _get_playback_state(mixer))
        if not original or original.mixer != mixer:
            _write_mixer(element, mixer)
        if lyrics or not track.kept:
            _write_lyrics(ensure_element(element, "Lyrics"), lyrics)
        self._automations = ensure_element(element, "Automations")
        for automation in self._find_sound_automations():
            self._automations.remove(automation)
        staves_element = ensure_element(element, "Staves")
        staves_element[len(staves) :] = []
        while len(staves_element) < len(staves):
            add_element(staves_element, "Staff")
        self.chord_collections = list(map(_write_staff_properties, staves_element, staves, strict=True))
        self._strokes = [articulation.stroke for articulation in read_articulations(element)]
        if track.drums and not self._strokes:
            for stroke in DRUM_KIT:
                self.ensure_articulation(stroke)
        self.add_sound_change(0, 0, mixer.program, "")

    def ensure_articulation(self, stroke: int) -> int:
        """Return the index of a drum stroke in the track's kit, appending it if it is missing."""
        if stroke not in self._strokes:
            drum = get_drum(get_general_midi_number(stroke))
            name = drum.name if stroke in DRUM_KIT else f"{drum.name} ({stroke})"
            _add_articulation(self.element, name, drum.family, drum.step, drum.crossed, stroke)
            self._strokes.append(stroke)
        return self._strokes.index(stroke)

    def add_sound_change(self, bar_index: int, position: float, program: int, preset: str) -> None:
        """Select `program` at `position`, a fraction of the bar, replacing any earlier change at that position."""
        sound = self._ensure_sound(program, preset)
        for automation in self._find_sound_automations():
            if get_text(automation, "Bar") == str(bar_index) and get_text(automation, "Position") == f"{position:g}":
                self._automations.remove(automation)
        set_cdata(add_automation(self._automations, "Sound", bar_index, position), "Value", get_sound_id(sound))

    def _find_sound_automations(self) -> list[Element]:
        return [child for child in self._automations.iterfind("Automation") if get_text(child, "Type") == "Sound"]

    def _ensure_sound(self, program: int, preset: str) -> Element:
        """Return a <Sound> with `program`, preferably the one whose id is `preset`. Create one if there is none."""
        sounds = ensure_element(self.element, "Sounds")
        if candidates := [sound for sound in sounds if get_int(sound, "MIDI/Program") == program]:
            return next((sound for sound in candidates if get_sound_id(sound) == preset), candidates[0])
        instrument = _get_instrument(self._track, program)
        sound = add_element(sounds, "Sound")
        for tag in ("Name", "Label"):
            set_cdata(sound, tag, f"{instrument.name} (MIDI {program + 1})")
        values = {"Path": instrument.sound_path, "Role": "User", "MIDI/LSB": 0, "MIDI/MSB": 0, "MIDI/Program": program}
        for path, value in values.items():
            set_value(sound, path, value)
        return sound


def _get_instrument(track: Track, program: int) -> _GpifInstrument:
    if track.drums:
        return _DRUM_INSTRUMENT
    return _INSTRUMENTS[max(first_program for first_program in _INSTRUMENTS if first_program <= max(program, 0))]


def _get_playback_state(mixer: Mixer) -> str:
    if mixer.mute:
        return "Mute"
    return "Solo" if mixer.solo else "Default"


def _create_track_element(track: Track) -> Element:
    element = parse_xml(_TRACK_TEMPLATE)
    instrument = _get_instrument(track, track.mixer.program)
    set_cdata(element, "ShortName", track.name[:_SHORT_NAME_LENGTH])
    set_value(element, "IconId", instrument.icon_id)
    set_value(element, "InstrumentSet/Name", instrument.name)
    set_value(element, "InstrumentSet/Type", instrument.type)
    set_value(element, "Transpose/Octave", -1 if not track.drums and "tablature" in track.view else 0)
    if not track.drums:
        _add_articulation(element, "Pitched", "pitched", staff_line=0, is_crossed=False, stroke=None)
    return element


def _write_mixer(element: Element, mixer: Mixer) -> None:
    set_value(element, "MidiConnection/Port", mixer.channel // 16)
    set_value(element, "MidiConnection/PrimaryChannel", mixer.channel % 16)
    set_value(element, "MidiConnection/SecondaryChannel", mixer.effect_channel % 16)
    parameters = get_text(element, constants.STRIP_PARAMETERS).split()
    parameters += _DEFAULT_STRIP_PARAMETERS[len(parameters) :]
    parameters[constants.VOLUME_INDEX] = str(mixer.volume / constants.FULL_LEVEL)
    parameters[constants.BALANCE_INDEX] = str(mixer.balance / constants.FULL_LEVEL)
    set_value(element, constants.STRIP_PARAMETERS, parameters)


def _write_lyrics(element: Element, lyrics: Lyrics | None) -> None:
    element[:] = []
    padding = [(1, "")] * _LYRIC_LINE_COUNT
    for bar_number, text in [*(lyrics.lines if lyrics else ()), *padding][:_LYRIC_LINE_COUNT]:
        line = add_element(element, "Line")
        set_cdata(line, "Text", text)
        add_element(line, "Offset", max(bar_number - 1, 0))


def _write_staff_properties(element: Element, track: Track) -> Element:
    """Update a <Staff>, and return the emptied <Items> of its diagram collection."""
    parent = ensure_element(element, "Properties")
    existing = get_properties(element)

    def reset_property(name: str, tag: str) -> Element:
        if name in existing and name != "Tuning":  # some programs use another tag for the value
            existing[name][:] = []
        child = ensure_element(existing[name] if name in existing else add_element(parent, "Property", name=name), tag)
        child[:] = []
        return child

    if partial_capo := track.partial_capo:
        flags = ("1" if string in partial_capo.strings else "0" for string in range(len(track.tuning), 0, -1))
        reset_property("PartialCapoFret", "Fret").text = str(partial_capo.fret)
        reset_property("PartialCapoStringFlags", "Bitset").text = "".join(flags)
    reset_property("CapoFret", "Fret").text = str(track.capo)
    reset_property("FretCount", "Number").text = str(track.frets)
    reset_property("Tuning", "Pitches").text = " ".join(map(str, reversed(track.tuning)))
    reset_property("ChordCollection", "Items")
    return reset_property("DiagramCollection", "Items")


def _add_articulation(
    track_element: Element, name: str, family: str, staff_line: int, is_crossed: bool, stroke: int | None
) -> None:
    """Append an entry to the track's kit. `stroke` is None for a pitched instrument."""
    element = add_element(ensure_element(track_element, "InstrumentSet/Elements"), "Element")
    add_element(element, "Name", name)
    add_element(element, "Type", family)
    add_element(element, "SoundbankName")
    articulation = add_element(element, "Articulations/Articulation")
    noteheads = ("XBlack",) * 3 if is_crossed else ("Black", "Half", "Whole")
    values = {
        "Name": None if stroke is None else name,
        "StaffLine": staff_line,
        "Noteheads": " ".join(f"notehead{notehead}" for notehead in noteheads),
        "TechniquePlacement": "outside",
        "TechniqueSymbol": None,
        "InputMidiNumbers": stroke,
        "OutputRSESound": None,
        "OutputMidiNumber": get_general_midi_number(stroke or 0),
    }
    for tag, value in values.items():
        add_element(articulation, tag, value)
