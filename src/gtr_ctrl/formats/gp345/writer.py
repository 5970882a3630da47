"""Writes a Score as a Guitar Pro 5 file."""

import io
import math
import struct
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import guitarpro as gp
from guitarpro.gp5 import GP5File

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import charsets
from gtr_ctrl.formats.feature_support import SerializationResult
from gtr_ctrl.formats.gp345 import constants
from gtr_ctrl.formats.gp345.beat_writer import build_beat, build_note, get_fret_value
from gtr_ctrl.formats.gp345.capacity import check_count
from gtr_ctrl.formats.gp345.normalization import normalize_for_gp5
from gtr_ctrl.formats.gp345.song_builder import build_header, build_song
from gtr_ctrl.score import Bar, Beat, Note, Score, TempoChange, replace
from gtr_ctrl.score.duration import COARSE_TICK
from gtr_ctrl.score.midi_channels import CHANNELS_PER_PORT, DRUM_CHANNEL

# Sizes are in bytes.
_MAX_TEXT_SIZE = 255
_CHORD_NAME_FIELD_SIZE = 22
_MAX_CHORD_NAME_SIZE = 20  # MuseScore truncates a longer name
_COUNT = struct.Struct("<i")
_PAGE_FLAGS_OFFSET = 7 * 4  # after the page size, the margins and the scale

type _BeatEncoder = Callable[[Beat, TempoChange | None], bytes]


class _BeatAddress(NamedTuple):
    """The position of a beat within one bar."""

    track_index: int
    voice_index: int
    beat_index: int


def write_score(score: Score, charset: str | None) -> SerializationResult:
    """Serialize `score`. If `charset` is None, one that contains its text is selected."""
    normalized_score, left_out = normalize_for_gp5(score)
    texts = charsets.collect_texts(normalized_score)
    if charset is None and (charset := charsets.select_charset(texts)):
        # Text from a Guitar Pro 3 to 5 file is written as it was read, which needs no message.
        fields = [text.encode(charset, "replace") for text in sorted(texts) if text]
        if score.kept or charsets.detect_charset(fields) != charset:
            left_out.add(f"Unicode (the text is written as {charset}; specify an encoding to use another charset)")
    writer = _GP5Writer(normalized_score, charset, left_out)
    try:
        writer.writeSong(build_song(normalized_score))
    except (gp.GPException, struct.error, ValueError) as error:
        raise TabError(f"Guitar Pro 5 cannot hold this song ({error}); write .gp instead") from error
    return SerializationResult(writer.data.getvalue(), left_out)


class _GP5Writer(GP5File):
    """Takes beats directly from the Score, and encodes each distinct part once. camelCase methods are overrides."""

    data: io.BytesIO

    def __init__(self, score: Score, charset: str | None, left_out: set[str]) -> None:
        super().__init__(
            io.BytesIO(), constants.WIRE_ENCODING, version="FICHIER GUITAR PRO v5.10", versionTuple=(5, 1, 0)
        )
        self._score = score
        self._charset = charset
        self._left_out = left_out
        self._notes_offset = 0  # in the latest beat

    def _encode_field(self, text: str, max_size: float = math.inf) -> str:
        """Encode `text`, truncated at a character boundary to `max_size` bytes, as a Latin-1 str."""
        if text.isascii() and len(text) <= max_size:
            return text
        field = b""
        for character in text:
            try:
                encoded = charsets.encode_text(character, self._charset)
            except UnicodeEncodeError:
                encoded = b"?"
                self._left_out.add(f"letters outside {self._charset or 'Windows-1252'} (specify another encoding)")
            if len(field) + len(encoded) > max_size:
                self._left_out.add("the ends of long names and texts")
                break
            field += encoded
        return field.decode(self.encoding)

    def writeByteSizeString(self, text: str, field_size: int) -> None:
        max_size = _MAX_CHORD_NAME_SIZE if field_size == _CHORD_NAME_FIELD_SIZE else field_size
        super().writeByteSizeString(self._encode_field(text, max_size), field_size)

    def writeIntSizeString(self, text: str) -> None:
        super().writeIntSizeString(self._encode_field(text))

    def writeIntByteSizeString(self, text: str) -> None:
        super().writeIntByteSizeString(self._encode_field(text, _MAX_TEXT_SIZE))

    def writeMeasureHeaders(self, measures: Any) -> None:
        @cache  # a header stores the differences from the previous bar, and most bars have none
        def encode_header(previous: Bar | None, bar: Bar) -> bytes:
            return self._capture_output(self.writeMeasureHeader, build_header(bar), previous and build_header(previous))

        previous = None
        for bar_number, bar in enumerate(self._score.bars, 1):
            self._currentMeasureNumber: int | None = bar_number
            self.data.write(encode_header(previous, bar))
            previous = bar
        self._currentMeasureNumber = None

    def writeMeasureHeaderValues(self, header: Any, flags: int) -> None:
        super().writeMeasureHeaderValues(header, flags)
        if flags & constants.HAS_ENDING and flags & constants.HAS_METRE:
            # The ending's byte must follow the four beam bytes. PyGuitarPro writes it before them.
            self.data.seek(-6, io.SEEK_END)
            self.data.write(bytes([*header.timeSignature.beams, header.repeatAlternative]))
            self.data.seek(0, io.SEEK_END)

    def writeNotice(self, notice: list[str]) -> None:
        # PyGuitarPro would drop empty lines.
        lines = [
            line[offset : offset + _MAX_TEXT_SIZE]
            for line in map(self._encode_field, notice)
            for offset in range(0, max(len(line), 1), _MAX_TEXT_SIZE)
        ]
        check_count("notice lines", len(lines))
        self.writeI32(len(lines))
        for line in lines:
            super().writeIntByteSizeString(line)

    def writePageSetup(self, setup: Any) -> None:
        # PyGuitarPro would always enable the page number.
        flags_offset = self.data.tell() + _PAGE_FLAGS_OFFSET
        super().writePageSetup(setup)
        self.data.seek(flags_offset)
        self.writeI16(setup.headerAndFooter)
        self.data.seek(0, io.SEEK_END)

    def writeMidiChannels(self, tracks: list[Any]) -> None:
        # PyGuitarPro would let one track's effect channel override another's main channel.
        channels = [track.channel for track in reversed(tracks)]
        owners = {channel.effectChannel: channel for channel in channels}
        owners |= {channel.channel: channel for channel in channels}
        unused_percussion = self._encode_channel(gp.MidiChannel(DRUM_CHANNEL, instrument=0))
        unused = self._encode_channel(gp.MidiChannel())
        for index in range(constants.PORT_COUNT * CHANNELS_PER_PORT):
            default = unused_percussion if index % CHANNELS_PER_PORT == DRUM_CHANNEL else unused
            self.data.write(self._encode_channel(owners[index]) if index in owners else default)

    def _encode_channel(self, channel: Any) -> bytes:
        program = -1 if channel.isPercussionChannel and channel.instrument == 0 else channel.instrument
        levels = [int(self.fromChannelShort(getattr(channel, name))) for name in constants.MIXER_CONTROLS]
        return constants.CHANNEL_RECORD.pack(program, *levels)

    def writeChannel(self, track: Any) -> None:
        # A Mixer numbers its channels across all ports. The file numbers them within the track's port.
        port_offset = (track.port - 1) * CHANNELS_PER_PORT
        self.writeI32(track.channel.channel - port_offset + 1)
        self.writeI32(track.channel.effectChannel - port_offset + 1)

    def writeDirections(self, headers: Any) -> None:
        bar_numbers = {name: number for number, bar in enumerate(self._score.bars, 1) for name in bar.directions}
        for name in constants.DIRECTIONS:
            self.writeI16(bar_numbers.get(name, -1))

    def writeNotes(self, beat: Any) -> None:
        self._notes_offset = self.data.tell()  # `encode_beat` inserts the notes here

    def writeMeasures(self, gp_tracks: list[Any]) -> None:
        gp_beats = [gp.Beat(gp.Voice(gp_track.measures[0])) for gp_track in gp_tracks]
        build_frame_beat = partial(build_beat, gp_voice=gp_beats[0].voice)
        encode_frame = cache(lambda *arguments: self._encode_frame(build_frame_beat(*arguments)))
        encode_effects = cache(lambda note: self._capture_output(self.writeNote, build_note(note, gp_beats[0])))
        encoders = [self._create_beat_encoder(gp_beat, encode_frame, encode_effects) for gp_beat in gp_beats]
        # Some readers reject a voice without beats, so it gets the editor's placeholder.
        empty_voice = _COUNT.pack(1) + b"\0".join(self._encode_frame(gp_beats[0]))
        line_breaks = {None: gp.LineBreak.none} | {name: code for code, name in constants.LINE_BREAKS.items()}
        chunks: list[bytes] = []
        for bar_index in range(len(self._score.bars)):
            self._currentMeasureNumber = bar_index + 1
            tempos = self._assign_tempos_to_beats(bar_index)
            for track_index, (track, encode_beat) in enumerate(zip(self._score.tracks, encoders, strict=True)):
                self._currentTrack = gp_tracks[track_index]
                bar = track.bars[bar_index]
                for voice_index, beats in enumerate((*bar.voices, (), ())[: gp.Measure.maxVoices]):
                    chunks.append(_COUNT.pack(len(beats)) if beats else empty_voice)
                    voice_tempos = tempos.get((track_index, voice_index), {})
                    chunks += map(encode_beat, beats, map(voice_tempos.get, range(len(beats))), strict=True)
                chunks.append(line_breaks[bar.line_break].value.to_bytes())
        self.data.writelines(chunks)

    def _capture_output(self, write: Callable[..., None], *models: Any) -> bytes:
        """Return the bytes of `write(*models)` instead of appending them to the file."""
        output, self.data = self.data, io.BytesIO()
        write(*models)
        encoded, self.data = self.data.getvalue(), output
        return encoded

    def _encode_frame(self, gp_beat: Any) -> tuple[bytes, bytes]:
        """Return the bytes of a beat before and after its notes."""
        encoded = self._capture_output(self.writeBeat, gp_beat)
        return encoded[: self._notes_offset], encoded[self._notes_offset :]

    def _create_beat_encoder(
        self, gp_beat: Any, encode_frame: Callable[..., tuple[bytes, bytes]], encode_effects: Callable[[Note], bytes]
    ) -> _BeatEncoder:
        """Return a memoized encoder for the track of `gp_beat`. Most beats are new combinations of known parts."""
        is_drums = gp_beat.voice.measure.track.isPercussionTrack

        @cache
        def encode_note(note: Note) -> bytes:
            if note.harmonic:  # the only effect whose bytes depend on the pitch
                record = self._capture_output(self.writeNote, build_note(note, gp_beat))
            else:
                record = encode_effects(replace(note, string=1, fret=0))
            # Readers play the fret of a tie that has no origin, and alphaTab often fails to find a drum's origin.
            # Drum 0 is silent.
            fret = 0 if note.tie and is_drums else get_fret_value(note)
            offset = constants.get_fret_offset(record[0], version=5)
            return record[:offset] + struct.pack("b", fret) + record[offset + 1 :]

        @cache
        def encode_beat(beat: Beat, tempo: TempoChange | None) -> bytes:
            head, tail = encode_frame(replace(beat, notes=()), bool(beat.notes), tempo)
            notes = sorted(beat.notes, key=lambda note: note.string)
            string_flags = sum([constants.STRING_FLAGS[note.string] for note in notes])
            return b"".join([head, string_flags.to_bytes(), *map(encode_note, notes), tail])

        return encode_beat

    def _assign_tempos_to_beats(self, bar_index: int) -> dict[tuple[int, int], dict[int, TempoChange]]:
        """Return a bar's tempo changes by (track index, voice index), then by beat index.

        The format stores a tempo change on a beat. Each goes to the nearest beat, preferably on its own track.
        """
        changes = self._score.bars[bar_index].tempos
        if not changes:
            return {}
        onsets = [
            (sum(beat.ticks for beat in beats[:beat_index]), _BeatAddress(track_index, voice_index, beat_index))
            for track_index, track in enumerate(self._score.tracks)
            for voice_index, beats in enumerate(track.bars[bar_index].voices)
            for beat_index in range(len(beats))
        ]
        tempos: dict[tuple[int, int], dict[int, TempoChange]] = {}
        for change in changes:
            distance, _, nearest = min(
                (abs(tick - change.tick), address.track_index != change.track, address) for tick, address in onsets
            )
            tempos.setdefault((nearest.track_index, nearest.voice_index), {})[nearest.beat_index] = change
            if distance > COARSE_TICK:
                self._left_out.add("tempo changes between beats (moved to the nearest beat)")
        return tempos
