"""Subclasses of PyGuitarPro's parsers that correct their errors. camelCase methods are overrides."""

import io
from itertools import takewhile
from typing import Any

import guitarpro as gp
from guitarpro.gp3 import GP3File
from guitarpro.gp4 import GP4File
from guitarpro.gp5 import GP5File

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import charsets, limits
from gtr_ctrl.formats.gp345 import constants
from gtr_ctrl.formats.gp345.bar_parser import BarParser
from gtr_ctrl.formats.gp345.lenient_enums import use_lenient_enums
from gtr_ctrl.score import Bend, BendPoint
from gtr_ctrl.score.harmonics import HARMONIC_NODES
from gtr_ctrl.score.midi_channels import CHANNELS_PER_PORT
from gtr_ctrl.utils.mappings import reverse_lookup

_SIGNATURE_FIELD_SIZE = 30  # bytes, after the length byte
# Guitar Pro 4's codes for artificial harmonics, each with the number of frets from the note to the touched node.
_GP4_HARMONIC_NODES = {15: 5, 17: 7, 22: 12}


class GP3Parser(BarParser):
    """The parser of Guitar Pro 3, and the base class for later versions.

    `parse_song` fills `bars`, `tempos`, `directions` and `text_fields`. The `gp.Song` that it returns has the rest.
    """

    def __init__(self, data: bytes, version: tuple[int, int, int], charset: str | None) -> None:
        super().__init__(data, version)
        self._charset = charset
        self.directions: dict[str, int] = {}  # the bar number of each sign or jump
        self.text_fields: dict[bytes, None] = {}  # the distinct undecoded texts, in file order

    def parse_song(self) -> Any:
        with use_lenient_enums():
            return self.readSong()

    @property
    def is_at_end(self) -> bool:
        return bool(self.data.tell() >= len(self._content))

    def readByteSizeString(self, field_size: int) -> str:
        # Some editors write texts above 255 bytes, which overflow the length byte.
        length = self.readU8()
        field: bytes = self.data.read(max(field_size, 0))
        return self._decode_field(field if field_size > 255 else field[:length])

    def readIntSizeString(self) -> str:
        return self._decode_field(super().readIntSizeString().encode(self.encoding))

    def _decode_field(self, field: bytes) -> str:
        self.text_fields[field] = None
        return charsets.decode_text(field, self._charset)

    def readVersion(self) -> Any:
        version = super().readVersion()
        self.text_fields.clear()
        return version

    def readPageSetup(self) -> Any:
        # The default templates are English in every locale, and would outweigh a short title in charset detection.
        earlier_fields = dict(self.text_fields)
        setup = super().readPageSetup()
        self.text_fields = earlier_fields | {field: None for field in self.text_fields if not field.isascii()}
        return setup

    def readMeasureHeaders(self, song: Any, bar_count: int, directions: Any = ()) -> None:
        limits.check_limit("bars", bar_count)
        # PyGuitarPro would keep only one sign and one jump per bar.
        for bar_numbers in directions:
            self.directions |= {sign.name: bar_number for sign, bar_number in bar_numbers.items()}
        GP3File.readMeasureHeaders(self, song, bar_count)

    def readTracks(self, song: Any, track_count: int, channels: Any) -> None:
        limits.check_limit("tracks", track_count)
        super().readTracks(song, track_count, channels)

    def getEnumValue(self, enum: Any) -> Any:
        return enum.value  # PyGuitarPro would log each unknown value

    def readMidiChannels(self) -> list[tuple[int, ...]]:
        # `readChannel` converts the few records that tracks use.
        record = constants.CHANNEL_RECORD
        return [record.unpack(self.data.read(record.size)) for _ in range(constants.PORT_COUNT * CHANNELS_PER_PORT)]

    def readChannel(self, channels: list[tuple[int, ...]]) -> Any:
        # PyGuitarPro ignores the port, which precedes the channel, and shares one object between tracks.
        self.data.seek(-4, io.SEEK_CUR)
        port_number = self.readI32()
        channel_index = self.readI32() - 1
        effect_channel_index = self.readI32() - 1
        if not 0 <= channel_index < len(channels):
            return gp.MidiChannel()
        port_offset = 0
        if 1 <= port_number <= constants.PORT_COUNT and channel_index < CHANNELS_PER_PORT:
            port_offset = (port_number - 1) * CHANNELS_PER_PORT
        channel_index += port_offset
        program, *levels = channels[channel_index]
        channel = gp.MidiChannel(channel_index, channel_index, min(max(program, 0), 127))
        for name, level in zip(constants.MIXER_CONTROLS, levels, strict=True):
            setattr(channel, name, self.toChannelShort(level))
        if not channel.isPercussionChannel:
            channel.effectChannel = port_offset + effect_channel_index
        return channel

    def getTiedNoteValue(self, note: Any) -> int:
        # Returns the fret byte just read. A cached beat must not depend on earlier beats, so `_resolve_tie` sets
        # the origin's fret later.
        offset = self.data.tell()
        return int.from_bytes(self._content[offset - 1 : offset], signed=True)

    def readNote(self, note: Any, *arguments: Any) -> Any:
        # PyGuitarPro does not distinguish fret -1, or a missing fret, from an open string.
        start_offset = self.data.tell()
        super().readNote(note, *arguments)
        flags = self._content[start_offset]
        fret_offset = start_offset + constants.get_fret_offset(flags, self._major_version)
        if not flags & constants.HAS_FRET or self._content[fret_offset] == constants.NO_FRET:
            note.value = -1
        return note

    def readRepeatAlternative(self, headers: list[Any]) -> int:
        """Return the bitmask of the repeat passes in which a bar is played."""
        value: int = self.readU8()
        if self._major_version >= 5:
            return value
        # Before version 5, the value is a pass number: the ending covers every pass up to it that no earlier ending
        # covers. PyGuitarPro would also assign the passes of earlier endings with higher numbers.
        covered_passes = 0
        for header in takewhile(lambda header: not header.isRepeatOpen, reversed(headers)):
            covered_passes |= header.repeatAlternative
        remaining_passes = ((1 << value) - 1) & ~covered_passes
        own_pass = (1 << value) >> 1
        return remaining_passes or own_pass

    def readBend(self) -> Bend | None:
        # PyGuitarPro would round the curve to a coarser grid than the file's.
        preset = self.readI8()
        self.readI32()  # the depth, which the points imply
        points = tuple(self._read_bend_point() for _ in range(self.readI32()))
        return Bend(points, preset) if points else None

    def _read_bend_point(self) -> BendPoint:
        position = self.readI32() / constants.BEND_POSITION_STEPS
        cents = self.readI32() * constants.CENTS_PER_BEND_UNIT
        return BendPoint(position, cents, vibrato=self.readBool())

    def readTremoloBar(self) -> Bend | None:
        if self._major_version >= 4:
            return self.readBend()
        depth = -self.readI32() * constants.CENTS_PER_BEND_UNIT
        return Bend((BendPoint(0.0, 0), BendPoint(0.5, depth), BendPoint(1.0, 0)), gp.BendType.dip.value)

    def readGrace(self) -> Any:
        if self._major_version >= 5:
            return super().readGrace()
        # PyGuitarPro swaps the last two bytes.
        fret = self.readI8()
        dynamic = self.readU8()
        transition = self.readU8()
        duration_code = self.readU8()
        return gp.GraceEffect(
            duration=128 >> min(duration_code, 3),
            fret=fret,
            isDead=fret == -1,
            isOnBeat=False,
            transition=gp.GraceEffectTransition(transition),
            velocity=self.unpackVelocity(dynamic),
        )


class _GP4Parser(GP3Parser, GP4File):
    def readHarmonic(self, note: Any) -> Any:
        # PyGuitarPro swaps the pitches of codes 15 and 17.
        if node := _GP4_HARMONIC_NODES.get(self.readI8()):
            octaves, semitones = divmod(HARMONIC_NODES[node], 12)
            pitch = gp.PitchClass((note.realValue + semitones) % 12)
            return gp.ArtificialHarmonic(pitch, reverse_lookup(constants.OCTAVES, octaves))
        self.data.seek(-1, io.SEEK_CUR)
        return super().readHarmonic(note)


class _GP5Parser(GP3Parser, GP5File):
    def readMeasureHeader(self, *arguments: Any) -> Any:
        header, flags = super().readMeasureHeader(*arguments)
        if flags & constants.HAS_ENDING and flags & constants.HAS_METRE:
            # In the file, the ending's byte follows the four beam bytes. PyGuitarPro reads it before them.
            file_bytes = [header.repeatAlternative, *header.timeSignature.beams]
            header.timeSignature.beams = file_bytes[:4]
            header.repeatAlternative = file_bytes[4]
        return header, flags


_PARSERS_BY_VERSION = {3: GP3Parser, 4: _GP4Parser, 5: _GP5Parser}


def create_parser(data: bytes, charset: str | None) -> GP3Parser:
    """Return the parser for the version in the file's signature. Raises TabError for an unsupported version."""
    signature_length = min(data[0], _SIGNATURE_FIELD_SIZE)
    signature = data[1 : 1 + signature_length].decode(constants.WIRE_ENCODING)
    try:
        version, _ = gp.io.getVersionAndGPFile(signature)
    except gp.GPException:
        if "GUITAR" in signature:
            raise TabError("it is from Guitar Pro 1 or 2; save it as .gp5 in Guitar Pro or TuxGuitar") from None
        raise TabError("its version of Guitar Pro is unknown; save it as .gp5 or .gp in your tab editor") from None
    return _PARSERS_BY_VERSION[version[0]](data, version, charset)
