"""The parser of the bars of a Guitar Pro 3 to 5 file. camelCase methods override PyGuitarPro's.

A song has few distinct beats, and they combine even fewer parts: a head with the duration and effects, a note for each
string, and a tail. Each encoding is self-delimiting, so parsing is memoized: PyGuitarPro parses each distinct part
once, and each later occurrence is a dictionary lookup.
"""

import io
from collections import defaultdict, deque
from typing import Any, NamedTuple

import guitarpro as gp
from guitarpro.gp3 import GP3File

from gtr_ctrl.formats import limits
from gtr_ctrl.formats.gp345 import constants
from gtr_ctrl.formats.gp345.beat_reader import read_beat, read_note, read_tempo
from gtr_ctrl.formats.gp345.record_cache import RecordCache
from gtr_ctrl.score import Beat, Note, TempoChange, TrackBar, replace
from gtr_ctrl.score.note_links import MAX_LINK_DISTANCE_BARS

_MIN_BEAT_SIZE = 3  # bytes
_LINE_BREAKS_BY_CODE = {member.value.to_bytes(): name for member, name in constants.LINE_BREAKS.items()}

# The last fret on each string of one voice: first in the current bar, then in each preceding bar.
type _FretHistory = deque[dict[int, int]]


class _CachedBeat(NamedTuple):
    beat: Beat
    onset_frets: dict[int, int]  # by string, of the notes that are not ties
    has_ties: bool
    tempo: TempoChange | None
    is_placeholder: bool  # an empty beat that the editor inserts where nothing has been entered


class _BeatHead(NamedTuple):
    """The context for what follows the bytes of a beat before its notes."""

    note_effects: tuple[bool, Any]  # the vibrato and the harmonic that Guitar Pro 3 applies to every note
    tails: RecordCache[tuple[Beat, TempoChange | None]]  # the beat without notes, by the bytes after them


class _TuningCaches:
    """The parsed records of all tracks with one tuning. Nothing else about a track affects parsing."""

    def __init__(self, gp_track: Any) -> None:
        self.gp_track = gp_track
        # The parent objects that PyGuitarPro requires.
        self.gp_measure = gp.Measure(gp_track, gp.MeasureHeader())
        self.gp_beat = gp.Beat(self.gp_measure.voices[0])
        self.beats = RecordCache[_CachedBeat](_MIN_BEAT_SIZE)
        self.heads = RecordCache[_BeatHead](1)
        # By `_BeatHead.note_effects`, and then by string index.
        self.notes = defaultdict[tuple[bool, Any], list[RecordCache[Note]]](
            lambda: [RecordCache(1) for _ in gp_track.strings]
        )


class _TrackParseState(NamedTuple):
    gp_track: Any
    caches: _TuningCaches
    fret_histories: list[_FretHistory]  # by voice


def _assemble_beat(beat: Beat, notes: tuple[Note, ...], tempo: TempoChange | None) -> _CachedBeat:
    if notes:
        beat = replace(beat, notes=notes, blank=False)
    onset_frets = {note.string: note.fret for note in notes if not note.tie}
    is_placeholder = beat.blank and not tempo and beat == Beat(beat.duration, blank=True)
    return _CachedBeat(beat, onset_frets, len(onset_frets) < len(notes), tempo, is_placeholder)


class BarParser(GP3File):
    """Fills `bars` and `tempos` with the Score's own types, instead of the bars of the `gp.Song`."""

    # `readBeat` calls `readNotes`, so these carry its argument and its results.
    _caches: _TuningCaches
    _latest_notes: tuple[tuple[bool, Any], int, tuple[Note, ...], int]

    def __init__(self, data: bytes, version: tuple[int, int, int]) -> None:
        super().__init__(io.BytesIO(data), constants.WIRE_ENCODING, versionTuple=version)
        self._content = data
        self._major_version = version[0]
        self._beat_count = 0
        self.bars: list[list[TrackBar]] = []  # [track_index][bar_index]
        self.tempos: list[list[TempoChange]] = []  # [bar_index]

    def readMeasures(self, song: Any) -> None:
        voice_count = 2 if self._major_version >= 5 else 1
        caches_by_tuning: dict[tuple[int, ...], _TuningCaches] = {}
        states = []
        for track in song.tracks:
            caches = caches_by_tuning.setdefault(tuple(string.value for string in track.strings), _TuningCaches(track))
            histories: list[_FretHistory] = [deque(maxlen=MAX_LINK_DISTANCE_BARS + 1) for _ in range(voice_count)]
            states.append(_TrackParseState(track, caches, histories))
        self.bars = [[] for _ in song.tracks]
        interned_bars: dict[TrackBar, TrackBar] = {}  # equal bars share one object, so later comparisons are O(1)
        for bar_number in range(1, len(song.measureHeaders) + 1):
            self._currentMeasureNumber = bar_number
            self.tempos.append([])
            for state, track_bars in zip(states, self.bars, strict=True):
                bar = self._read_track_bar(state)
                track_bars.append(interned_bars.setdefault(bar, bar))

    def _read_track_bar(self, state: _TrackParseState) -> TrackBar:
        self._currentTrack = state.gp_track
        voices = [self._read_voice(state, history) for history in state.fret_histories]
        while voices and not voices[-1]:
            voices.pop()
        line_break = None
        if self._major_version >= 5:
            line_break = _LINE_BREAKS_BY_CODE.get(self.data.read(1))
        return TrackBar(tuple(voices), line_break)

    def _read_voice(self, state: _TrackParseState, history: _FretHistory) -> tuple[Beat, ...]:
        """Read one voice of one bar, without its trailing placeholders. This is the parser's hot loop."""
        content = self._content
        find_entry = state.caches.beats.find_entry
        frets: dict[int, int] = {}
        history.appendleft(frets)
        beat_count = self.readI32()
        offset = self.data.tell()
        self._beat_count += max(beat_count, 0)
        if beat_count * _MIN_BEAT_SIZE < len(content):  # otherwise the file is corrupt, not too large
            limits.check_limit("beats", self._beat_count)
        beats: list[Beat] = []
        trimmed_length = 0
        for _ in range(beat_count):
            cached, size = find_entry(content, offset) or self._parse_beat(state.caches, offset)
            offset += size
            beat, onset_frets, has_ties, tempo, is_placeholder = cached
            if has_ties:
                notes = [self._resolve_tie(note, history) if note.tie else note for note in beat.notes]
                beat = replace(beat, notes=tuple(notes))
            frets.update(onset_frets)
            if tempo:
                tick = sum(earlier_beat.ticks for earlier_beat in beats)
                self.tempos[-1].append(replace(tempo, tick=tick, track=state.gp_track.number - 1))
            beats.append(beat)
            if not is_placeholder:
                trimmed_length = len(beats)
        self.data.seek(offset)
        return tuple(beats[:trimmed_length])

    def _parse_beat(self, caches: _TuningCaches, offset: int) -> tuple[_CachedBeat, int]:
        """Assemble the beat at `offset` from its parts, cache it, and return it with its size."""
        content = self._content
        if head_entry := caches.heads.find_entry(content, offset):
            head, head_size = head_entry
            notes, tail_offset = self._read_notes(caches, head.note_effects, offset + head_size)
            if tail_entry := head.tails.find_entry(content, tail_offset):
                (beat, tempo), tail_size = tail_entry
                cached = _assemble_beat(beat, notes, tempo)
                return caches.beats.add_entry(content[offset : tail_offset + tail_size], cached)
        gp_voice = gp.Voice(caches.gp_measure)
        self._caches = caches
        self.data.seek(offset)
        self.readBeat(0, gp_voice)
        note_effects, notes_offset, notes, tail_offset = self._latest_notes
        beat, tempo = read_beat(gp_voice.beats[0]), read_tempo(gp_voice.beats[0])
        head, _ = caches.heads.add_entry(content[offset:notes_offset], _BeatHead(note_effects, RecordCache(0)))
        head.tails.add_entry(content[tail_offset : self.data.tell()], (beat, tempo))
        return caches.beats.add_entry(content[offset : self.data.tell()], _assemble_beat(beat, notes, tempo))

    def readNotes(self, track: Any, beat: Any, duration: Any, note_effect: Any) -> None:
        # Called by `readBeat`. The notes are passed to `_parse_beat` instead of being added to `beat`.
        beat.duration = duration
        note_effects, offset = (note_effect.vibrato, note_effect.harmonic), self.data.tell()
        notes, tail_offset = self._read_notes(self._caches, note_effects, offset)
        self._latest_notes = note_effects, offset, notes, tail_offset
        self.data.seek(tail_offset)

    def _read_notes(
        self, caches: _TuningCaches, note_effects: tuple[bool, Any], offset: int
    ) -> tuple[tuple[Note, ...], int]:
        """Return the notes that start at `offset` with a byte of string flags, and the offset after them."""
        content = self._content
        self.data.seek(offset)
        string_flags = self.readU8()
        offset += 1
        notes = []
        for string, note_cache in zip(caches.gp_track.strings, caches.notes[note_effects], strict=True):
            if string_flags & constants.STRING_FLAGS[string.number]:
                if not (entry := note_cache.find_entry(content, offset)):
                    vibrato, harmonic = note_effects
                    gp_note = gp.Note(caches.gp_beat, effect=gp.NoteEffect(vibrato=vibrato, harmonic=harmonic))
                    self.data.seek(offset)
                    self.readNote(gp_note, string, caches.gp_track)
                    entry = note_cache.add_entry(content[offset : self.data.tell()], read_note(gp_note))
                notes.append(entry[0])
                offset += entry[1]
        return tuple(notes), offset

    def _resolve_tie(self, note: Note, history: _FretHistory) -> Note:
        """Return a tied note with the fret of its origin, if it has one, and record that fret in `history`."""
        fret = next((frets[note.string] for frets in history if note.string in frets), note.fret)
        history[0][note.string] = fret
        if fret == note.fret and not note.unfretted:
            return note
        fret_change = fret - note.fret
        harmonic = note.harmonic
        if harmonic and harmonic.interval is not None and self._major_version >= 5:
            # The file stores the sounding pitch, and the interval was computed from the wrong fret.
            interval = harmonic.interval // 12 * 12 + (harmonic.interval - fret_change) % 12
            harmonic = replace(harmonic, interval=interval)
        elif harmonic and harmonic.fret and self._major_version == 4:
            harmonic = replace(harmonic, fret=harmonic.fret + fret_change)
        return replace(note, fret=fret, harmonic=harmonic, unfretted=note.unfretted and not fret)
