"""Moving notes to their chosen strings and frets, and keeping their links and harmonics valid."""

from collections.abc import Iterable

from gtr_ctrl.fingering.chords import NoteAddress, iter_notes
from gtr_ctrl.fingering.phrases import FingeredBar
from gtr_ctrl.score import Beat, ChordDiagram, Harmonic, Note, Track, TrackBar, replace
from gtr_ctrl.score.harmonics import HARMONIC_NODES, get_sounding_pitch
from gtr_ctrl.score.note_links import links_to_next_note
from gtr_ctrl.score.refretting import has_fretboard, move_note

type Locations = dict[NoteAddress, tuple[int, int]]  # the string and the fret; a note without an entry is left out
type NoteChanges = dict[NoteAddress, Note]


def get_locations(bars: Iterable[FingeredBar]) -> Locations:
    return {
        address: location
        for bar, shapes in bars
        for chord, addresses, shape in zip(bar.chords, bar.addresses, shapes, strict=True)
        for note, address, location in zip(chord, addresses, shape, strict=True)
        if not note.is_held
    }


def repair_links(
    source: Track,
    bar_indices: range,
    free_bar_indices: range,
    origins: dict[NoteAddress, NoteAddress],
    locations: Locations,
) -> tuple[NoteChanges, int]:
    """Return the notes of `source` whose link flags must be cleared, and the number of links that `locations` breaks.

    A tied note that cannot continue its origin is deleted from `locations`, so that it adds no attack.
    """
    notes = {address: note for index in bar_indices for address, note in iter_notes(index, source.bars[index])}
    changes: NoteChanges = {}
    latest_addresses: dict[tuple[int, int], NoteAddress] = {}  # by voice index and new string
    intact_origins = set()
    broken_count = 0
    for address, note in notes.items():
        if address not in locations:
            broken_count += origins.get(address) in locations
            continue
        key = address[1], locations[address][0]
        origin, latest = origins.get(address), latest_addresses.get(key)
        is_free = address[0] in free_bar_indices
        if origin and origin == latest and not (note.tie and locations[origin] != locations[address]):
            intact_origins.add(origin)
        elif origin and note.tie and is_free:
            broken_count += origin in locations
            del locations[address]
            continue
        elif origin:
            broken_count += 1
        if note.tie and origin not in intact_origins and latest and (is_free or latest[0] in free_bar_indices):
            changes[address] = replace(note, tie=False)
            broken_count += not origin
        latest_addresses[key] = address
    linked_origins = set(origins.values())
    for address, note in notes.items():
        is_affected = address[0] in free_bar_indices or address in linked_origins
        if is_affected and address not in intact_origins and links_to_next_note(note):
            slides = tuple(slide for slide in note.slides if slide not in ("shift", "legato"))
            changes[address] = replace(changes.get(address, note), hammer=False, slides=slides)
    return changes, broken_count


def relocate_notes(
    source: Track, target: Track, bar_index: int, locations: Locations, changes: NoteChanges | None = None
) -> TrackBar:
    """Return a bar of `source` on the strings of `target`. `changes` replaces notes before they are moved."""
    bar = source.bars[bar_index]
    changes = changes or {}
    voices = []
    for voice_index, voice in enumerate(bar.voices):
        beats = []
        for beat_index, beat in enumerate(voice):
            notes = [
                _relocate_note(source, changes.get(address, note), *locations[address])
                for note_index, note in enumerate(beat.notes)
                if (address := (bar_index, voice_index, beat_index, note_index)) in locations
            ]
            notes.sort(key=lambda note: note.string)
            beats.append(replace(beat, notes=tuple(notes), chord=_get_valid_diagram(beat, source, target)))
        voices.append(tuple(beats))
    return replace(bar, voices=tuple(voices))


def _get_valid_diagram(beat: Beat, source: Track, target: Track) -> ChordDiagram | None:
    """A diagram's frets hold for one tuning only. Its name holds for any."""
    if beat.chord and has_fretboard(source) and source.open_pitches != target.open_pitches:
        return ChordDiagram(beat.chord.name)
    return beat.chord


def _relocate_note(source: Track, note: Note, string: int, fret: int) -> Note:
    moved = move_note(note, string, fret)
    if fret == note.fret:
        return moved
    if note.harmonic and note.harmonic.kind == "natural":
        # No open string has this harmonic, so the fretted note gets the harmonic that sounds the same.
        interval = 0
        if has_fretboard(source):
            interval = get_sounding_pitch(source, note) - source.pitch(note.string, note.fret)
        is_available = interval in HARMONIC_NODES.values()
        moved = replace(moved, harmonic=Harmonic("artificial", interval=interval) if is_available else None)
    return moved if note.left_finger is None else replace(moved, left_finger=None)
