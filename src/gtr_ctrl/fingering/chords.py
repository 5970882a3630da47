"""A track as a sequence of chords: the notes of all voices that need a string at each onset."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gtr_ctrl.fingering.shapes import ChordNote, ChordNotes, FretboardSpec, adapt_chord, find_shapes
from gtr_ctrl.score import Note, Track, TrackBar
from gtr_ctrl.score.note_links import MAX_LINK_DISTANCE_BARS, links_to_next_note

type NoteAddress = tuple[int, int, int, int]  # the indices of the bar, the voice, the beat and the note


class BarChords(NamedTuple):
    """The playable chords of one bar, in order of onset."""

    bar_index: int
    chords: tuple[ChordNotes, ...]
    addresses: list[list[NoteAddress]]  # of each note of each chord


def iter_notes(bar_index: int, bar: TrackBar) -> Iterator[tuple[NoteAddress, Note]]:
    for voice_index, voice in enumerate(bar.voices):
        for beat_index, beat in enumerate(voice):
            for note_index, note in enumerate(beat.notes):
                yield (bar_index, voice_index, beat_index, note_index), note


def find_link_origins(track: Track, bar_indices: range) -> dict[NoteAddress, NoteAddress]:
    """Map the target of each tie, hammer-on and slide to its origin."""
    origins = {}
    latest_notes: dict[tuple[int, int], tuple[NoteAddress, Note]] = {}  # by voice index and string
    for bar_index in bar_indices:
        for address, note in iter_notes(bar_index, track.bars[bar_index]):
            key = address[1], note.string
            if key in latest_notes:
                origin_address, origin = latest_notes[key]
                is_linked = note.fret == origin.fret if note.tie else links_to_next_note(origin)
                if is_linked and (note.tie or bar_index - origin_address[0] <= MAX_LINK_DISTANCE_BARS):
                    origins[address] = origin_address
            latest_notes[key] = address, note
    return origins


class ChordExtractor:
    """Extracts the chords of consecutive bars. Notes outside `free_bar_indices` keep their strings."""

    def __init__(
        self, track: Track, fretboard: FretboardSpec, origins: dict[NoteAddress, NoteAddress], free_bar_indices: range
    ) -> None:
        self._track = track
        self._fretboard = fretboard
        self._origins = origins
        self._free_bar_indices = free_bar_indices
        self._pending_origins = set(origins.values())
        self._previous_notes: dict[NoteAddress, ChordNote] = {}  # the previous chord, in order
        self._adapted_pitches: dict[NoteAddress, int | None] = {}  # of link origins; None if left out
        self._note_cache: dict[tuple[Note, bool], ChordNote] = {}

    def extract_bar(self, bar_index: int) -> BarChords:
        # The key is the tick, and then a rank that orders grace beats before the others.
        onsets: defaultdict[tuple[int, int], dict[NoteAddress, Note]] = defaultdict(dict)
        end_ticks = {}
        for voice_index, voice in enumerate(self._track.bars[bar_index].voices):
            tick = 0
            for beat_index, beat in enumerate(voice):
                key = tick, beat_index - len(voice) if beat.grace else 0
                tick += beat.ticks
                for note_index, note in enumerate(beat.notes):
                    address = bar_index, voice_index, beat_index, note_index
                    onsets[key][address] = note
                    end_ticks[address] = tick
        chords, addresses = [], []
        for (tick, _), source_notes in sorted(onsets.items()):
            sounding = {address for address in self._previous_notes if end_ticks.get(address, 0) > tick}
            if notes := self._build_chord(source_notes, sounding, bar_index not in self._free_bar_indices):
                chords.append(tuple(notes.values()))
                addresses.append(list(notes))
                self._previous_notes = notes
        return BarChords(bar_index, tuple(chords), addresses)

    def _build_chord(
        self, source_notes: dict[NoteAddress, Note], sounding: set[NoteAddress], is_fixed: bool
    ) -> dict[NoteAddress, ChordNote]:
        notes = self._adapt_notes(source_notes, is_fixed)
        origins = {self._origins[address]: address for address in source_notes if address in self._origins}
        self._pending_origins.difference_update(origins)
        for index, (address, previous) in enumerate(self._previous_notes.items()):
            if (target := origins.get(address)) in notes:
                notes[target] = notes[target]._replace(origin_index=index, is_linked=True)
            elif (is_linked := address in self._pending_origins) or address in sounding:
                held = previous._replace(is_held=True, origin_index=index, is_linked=is_linked)
                if find_shapes(tuple(_sort_by_pitch(notes | {address: held}).values()), self._fretboard):
                    notes[address] = held
        return _sort_by_pitch(notes)

    def _adapt_notes(self, source_notes: dict[NoteAddress, Note], is_fixed: bool) -> dict[NoteAddress, ChordNote]:
        """Return the playable version of the notes that start at one onset. A tie follows its origin's octave."""
        notes = {}
        for address, source in source_notes.items():
            note = self._note_cache.get((source, is_fixed))
            if note is None:
                note = self._note_cache[source, is_fixed] = self._convert_note(source, is_fixed)
            if source.tie and not is_fixed and address in self._origins:
                pitch = self._adapted_pitches.get(self._origins[address])
                if pitch is None:
                    continue
                note = note._replace(pitch=pitch)
            notes[address] = note
        notes = _sort_by_pitch(notes)
        adapted_notes = zip(notes, adapt_chord(tuple(notes.values()), self._fretboard), strict=True)
        notes = {address: note for address, note in adapted_notes if note}
        for address in self._pending_origins.intersection(notes):
            self._adapted_pitches[address] = notes[address].pitch
        return notes

    def _convert_note(self, note: Note, is_fixed: bool) -> ChordNote:
        pitch = self._track.pitch(note.string, note.fret)
        if is_fixed:
            return ChordNote(pitch, required_string=note.string, is_fixed=True)
        grace = None if note.grace and note.grace.dead else note.grace
        ornament_depths = [note.fret - ornament.fret for ornament in (grace, note.trill) if ornament]
        min_fret = max([int(bool(note.bend or note.slides)), *ornament_depths])
        required_string = None
        if note.harmonic and note.harmonic.kind == "natural":
            open_pitch = self._track.pitch(note.string, 0)
            if open_pitch in self._fretboard.open_pitches:
                required_string = self._fretboard.open_pitches.index(open_pitch) + 1
        return ChordNote(pitch, min_fret, required_string, note.tie, note.dead)


def _sort_by_pitch(notes: dict[NoteAddress, ChordNote]) -> dict[NoteAddress, ChordNote]:
    return dict(sorted(notes.items(), key=lambda item: item[1].pitch)) if len(notes) > 1 else notes
