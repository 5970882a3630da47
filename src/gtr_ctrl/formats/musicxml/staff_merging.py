"""Merge a notation staff into the tab staff that shows the same music."""

from collections import Counter
from itertools import pairwise
from operator import attrgetter

from gtr_ctrl.formats.musicxml.events import ChordEvent, NoteEvent, StaffEvents
from gtr_ctrl.score import MAX_STRINGS

_MIN_SHARED_FRACTION = 0.8

type _NoteKey = tuple[int, int, bool, int]


def merge_duplicate_staves(staves: list[StaffEvents]) -> list[StaffEvents]:
    """Return `staves` without the notation staves that an adjacent tab staff duplicates."""
    merged: set[StaffEvents] = set()
    # Pairs within a part take precedence over pairs of two parts.
    for pair in sorted(pairwise(staves), key=lambda pair: pair[0].part_index != pair[1].part_index):
        notation, tab = sorted(pair, key=lambda staff: staff.is_tablature)
        is_available = notation not in merged and not tab.has_notation_copy
        if is_available and tab.is_tablature and not notation.is_tablature and _is_duplicate(notation, tab):
            _merge_staff(notation, tab)
            merged.add(notation)
    return [staff for staff in staves if staff not in merged]


def _get_note_key(chord: ChordEvent, note: NoteEvent) -> _NoteKey:
    """The key has a pitch class, because exporters disagree on the octave of a tab staff."""
    return chord.bar_index, chord.tick, chord.ticks == 0, note.pitch % 12


def _count_attacks(staff: StaffEvents) -> Counter[_NoteKey]:
    return Counter(_get_note_key(chord, note) for chord in staff.chords for note in chord.notes if not note.stops_tie)


def _is_duplicate(notation: StaffEvents, tab: StaffEvents) -> bool:
    notation_attacks, tab_attacks = _count_attacks(notation), _count_attacks(tab)
    shared_count = (notation_attacks & tab_attacks).total()
    totals = notation_attacks.total(), tab_attacks.total()
    if notation.part_index == tab.part_index:
        return notation.drums or shared_count >= _MIN_SHARED_FRACTION * min(totals)
    # Two parts may be two players in unison. They are one if only the tab has frets, and they have one sound.
    is_same_instrument = notation.mixer.program == tab.mixer.program and not notation.has_frets and not notation.drums
    return is_same_instrument and shared_count >= max(_MIN_SHARED_FRACTION * max(totals), 1)


def _merge_staff(notation: StaffEvents, tab: StaffEvents) -> None:
    """Give `tab` the marks that only `notation` shows, and the chords at onsets where `tab` has no note."""
    tab.has_notation_copy = True
    tab.tuning, tab.capo = tab.tuning or notation.tuning, tab.capo or notation.capo
    if notation.drums:
        tab.chords, tab.drums = notation.chords, True
        return
    tab_notes: dict[_NoteKey, list[tuple[ChordEvent, NoteEvent]]] = {}
    for chord in tab.chords:
        for note in sorted(chord.notes, key=attrgetter("pitch")):
            tab_notes.setdefault(_get_note_key(chord, note), []).append((chord, note))
    onsets = {key[:3] for key in tab_notes}
    rests = {(chord.bar_index, chord.tick): chord for chord in tab.chords if not chord.notes}
    voices: dict[str, str] = {}  # of the notation staff -> of the tab staff
    missing_chords = []
    octave_offset = 0  # from the notation staff to the tab staff, in semitones
    for chord in notation.chords:
        if not chord.notes:
            if rest := rests.get((chord.bar_index, chord.tick)):
                rest.effects |= chord.effects
        elif _get_note_key(chord, chord.notes[0])[:3] not in onsets:
            missing_chords.append(chord)
            for note in chord.notes:
                note.pitch += octave_offset
        for note in sorted(chord.notes, key=attrgetter("pitch")):
            if candidates := tab_notes.get(_get_note_key(chord, note)):
                pitches = [other.pitch for _, other in candidates[:MAX_STRINGS]]
                index = pitches.index(note.pitch + octave_offset) if note.pitch + octave_offset in pitches else 0
                tab_chord, tab_note = candidates.pop(index)
                voices[chord.voice] = tab_chord.voice
                if len(chord.notes) == len(tab_chord.notes):
                    octave_offset = tab_note.pitch - note.pitch
                tab_note.effects |= note.effects
                tab_note.starts_tie |= note.starts_tie
                tab_note.stops_tie |= note.stops_tie
                if tab_note.fret is None:
                    tab_note.string, tab_note.fret = note.string or tab_note.string, note.fret
                tab_chord.effects |= chord.effects
                tab_chord.syllable = tab_chord.syllable or chord.syllable
    for chord in missing_chords:
        chord.voice = voices.get(chord.voice, chord.voice)
    tab.chords += missing_chords
