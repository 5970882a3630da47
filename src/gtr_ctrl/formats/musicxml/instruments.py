"""Read a <score-part>: the part's name, its MIDI settings and its drums."""

import re
from typing import NamedTuple

from gtr_ctrl.formats.musicxml.document import read_integer, read_number, read_text
from gtr_ctrl.formats.musicxml.notes import TOP_LINE
from gtr_ctrl.formats.xml_utils import Element
from gtr_ctrl.score import Mixer
from gtr_ctrl.score.drums import DRUM_KIT
from gtr_ctrl.score.midi_channels import DRUM_CHANNEL

UNKNOWN_PROGRAM = -1
# For a part without <midi-program>. The first pattern that its names contain decides.
_PROGRAMS_BY_PATTERN = {
    r"bass.?guitar|(electric|acoustic|string).bass|pluck\.bass|^bass\b": 33,
    r"(classical|nylon).*guitar|guitar.*(classical|nylon)": 24,
    r"electric.guitar|guitar.electric": 27,
    r"g(u?itar|uitare|tr)|chitarra|violão": 25,
    r"voice|vocal|soprano$|alto$|tenor$": 52,
    r"violin": 40,
    r"viola": 41,
    r"cello": 42,
    r"trumpet": 56,
    r"sax": 65,
    r"clarinet": 71,
    r"flute": 73,
}
_COMMON_DRUMS = (38, 36, 42, 49, 51)  # preferred where several drums share a staff position


class PartInstrument(NamedTuple):
    name: str
    mixer: Mixer  # its program may be UNKNOWN_PROGRAM
    drum_numbers: dict[str, int]  # General MIDI numbers by instrument id
    has_drum_channel: bool


def read_instrument(score_part: Element) -> PartInstrument:
    names = [read_text(score_part, path) for path in ("part-name", "*/instrument-name", "*/instrument-sound")]
    program = read_integer(score_part, "midi-instrument/midi-program") - 1
    if not 0 <= program < 128:
        matches = (
            program
            for pattern, program in _PROGRAMS_BY_PATTERN.items()
            if any(re.search(pattern, name[:100].lower()) for name in names)
        )
        program = next(matches, UNKNOWN_PROGRAM)
    volume = round(1.28 * read_number(score_part, "midi-instrument/volume", Mixer().volume / 1.28))
    balance = round(64 + read_number(score_part, "midi-instrument/pan") * 64 / 90)
    drum_numbers = {
        element.get("id", ""): number
        for element in score_part.findall("midi-instrument")
        if 0 <= (number := read_integer(element, "midi-unpitched") - 1) < 128
    }
    return PartInstrument(
        names[0] or names[1],
        Mixer(program, volume=min(max(volume, 0), 128), balance=min(max(balance, 0), 128)),
        drum_numbers,
        has_drum_channel=read_integer(score_part, "midi-instrument/midi-channel") - 1 == DRUM_CHANNEL,
    )


def infer_drum_number(display_pitch: int, is_crossed: bool) -> int:
    """Return the drum that is conventionally drawn at `display_pitch` of a treble staff, with that note head."""
    octave, pitch_class = divmod(display_pitch - 12, 12)
    step = TOP_LINE - 7 * octave - (7 * pitch_class + 5) // 12
    return min(
        DRUM_KIT,
        key=lambda number: (
            DRUM_KIT[number].crossed != is_crossed,
            abs(DRUM_KIT[number].step - step),
            number not in _COMMON_DRUMS,
        ),
    )
