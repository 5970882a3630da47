"""Distribute a part's chords over two voices, and give them written ends and placeholder strings.

A note that sounds through later onsets gets a voice of its own. If several such notes overlap, as in an arpeggio,
they are written in one voice and marked let ring.
"""

from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from gtr_ctrl.formats.midi.bar_grid import BarGrid, round_to_step
from gtr_ctrl.formats.midi.parsing import PlayedNote
from gtr_ctrl.formats.midi.quantization import PlayedChord, QuantizedPart
from gtr_ctrl.score import QUARTER, Strum

STRING_COUNT = 7  # the most that Guitar Pro 5 stores, in each of its two voices
_EIGHTH = QUARTER // 2
_OVERLAP_TOLERANCE = QUARTER // 5


@dataclass(slots=True)
class VoiceChord:
    """A chord in one voice, from `start` to `end`."""

    start: int
    end: int
    notes: list[PlayedNote]
    strum: Strum | None


def build_voices(part: QuantizedPart, grid: BarGrid, is_drums: bool) -> tuple[list[list[VoiceChord]], int]:
    """Return the upper and the lower voice, and the count of notes that exceed the capacity of both."""
    for chord in part.chords:  # of notes in unison, the longest is kept
        by_pitch = {note.pitch: note for note in sorted(chord.notes, key=attrgetter("end"))}
        chord.notes = sorted(by_pitch.values(), key=attrgetter("pitch"), reverse=True)
    voices: list[list[VoiceChord]] = [[], []]
    dropped_count = 0
    splits = [(chord.notes, []) for chord in part.chords] if is_drums else _split_chords(part.chords)
    for chord, (upper, lower) in zip(part.chords, splits, strict=True):
        if max(len(upper), len(lower)) > STRING_COUNT:
            upper, lower = chord.notes[:STRING_COUNT], chord.notes[STRING_COUNT:][-STRING_COUNT:]
            dropped_count += len(chord.notes) - len(upper) - len(lower)
        for voice, notes in zip(voices, (upper, lower), strict=True):
            if notes:
                voice.append(VoiceChord(chord.start, max([note.end for note in notes]), notes, chord.strum))
    for voice in voices:
        for index, voice_chord in enumerate(voice, 1):
            next_start = voice[index].start if index < len(voice) else grid.starts[-1]
            if is_drums:
                voice_chord.end = min(next_start, _find_pulse_end(voice_chord.start, grid))
            else:
                voice_chord.end = _quantize_end(voice_chord, next_start, part, grid)
    _assign_strings(voices, is_drums)
    return voices, dropped_count


def _split_chords(chords: list[PlayedChord]) -> list[tuple[list[PlayedNote], list[PlayedNote]]]:
    """Return each chord's notes in the upper and in the lower voice. Sets `let_ring`."""
    held_notes: dict[int, list[PlayedNote]] = {}  # by chord index
    for index, (chord, following) in enumerate(pairwise(chords)):
        following_end = min([note.end for note in following.notes])
        # Legato playing overlaps the start of the next note only.
        tolerance = min(max(_OVERLAP_TOLERANCE, (following_end - following.start) // 2), _EIGHTH * 3 // 4)
        if notes := [note for note in chord.notes if note.end > following.start + tolerance]:
            held_notes[index] = notes
    ends = {index: max(note.end for note in notes) - _OVERLAP_TOLERANCE for index, notes in held_notes.items()}
    splits: list[tuple[list[PlayedNote], list[PlayedNote]]] = [(chord.notes, []) for chord in chords]
    ringing_end = -1
    for index, next_index in pairwise([*held_notes, len(chords)]):
        notes = held_notes[index]
        overlaps_next = next_index < len(chords) and chords[next_index].start < ends[index]
        if overlaps_next or chords[index].start < ringing_end:
            ringing_end = max(ringing_end, ends[index])
            for note in notes:
                note.let_ring = True
            continue
        other_notes = [note for note in chords[index].notes if note not in notes]
        if notes[-1].pitch <= (other_notes or chords[index + 1].notes)[0].pitch:
            splits[index] = other_notes, notes
            continue
        splits[index] = notes, other_notes
        for covered_index in range(index + 1, next_index):
            if chords[covered_index].start >= ends[index]:
                break
            splits[covered_index] = [], chords[covered_index].notes
    return splits


def _find_pulse_end(tick: int, grid: BarGrid) -> int:
    index = grid.find_bar_index(tick)
    pulse = grid.metres[index].pulse_ticks
    return min(tick + pulse - (tick - grid.starts[index]) % pulse, grid.starts[index + 1])


def _quantize_end(chord: VoiceChord, next_start: int, part: QuantizedPart, grid: BarGrid) -> int:
    """Return the written end of `chord`. A short gap before `next_start` is articulation, not a rest."""
    interval, gap = next_start - chord.start, next_start - chord.end
    if interval <= _EIGHTH or gap < min(interval * (0.45 if part.is_live else 0.24), _EIGHTH * 0.9):
        return next_start
    cell_start, length = grid.find_cell(max(chord.end, chord.start))
    step = min(part.steps.get(cell_start, length), length, _EIGHTH)
    # Players release early, so the end is rounded with an upward bias.
    end = cell_start + round_to_step(chord.end - cell_start + step // 4, step)
    if end <= chord.start:
        end = chord.start + step
    return min(end, next_start)


def _assign_strings(voices: list[list[VoiceChord]], is_drums: bool) -> None:
    """Give notes that sound together different strings, and the two notes of a slide the same string."""
    strings = range(1, STRING_COUNT + 1)
    release_ticks = dict.fromkeys(strings, 0)
    previous_chords: dict[int, VoiceChord] = {}  # by voice index
    entries = [(chord.start, voice_index, chord) for voice_index, voice in enumerate(voices) for chord in voice]
    for start, voice_index, chord in sorted(entries, key=lambda entry: entry[:2]):
        if not is_drums and (previous := previous_chords.get(voice_index)):
            _connect_slides(previous, chord)
        previous_chords[voice_index] = chord
        used_strings = {note.string for note in chord.notes}
        free_strings = [string for string in strings if release_ticks[string] <= start and string not in used_strings]
        if len(free_strings) < len(chord.notes):
            free_strings += sorted({*strings} - {*free_strings} - used_strings, key=release_ticks.__getitem__)
        for note in chord.notes:
            note.string = note.string or free_strings.pop(0)
            release_ticks[note.string] = max(chord.end, note.end - _OVERLAP_TOLERANCE if note.let_ring else 0)


def _connect_slides(chord: VoiceChord, following: VoiceChord) -> None:
    """Resolve each slide at the end of `chord` to the note of `following` that it approaches, if there is one."""
    for note in chord.notes:
        if not note.slide_semitones or chord.end != following.start:
            continue
        target_pitch = note.pitch + note.slide_semitones
        candidates = [
            other
            for other in following.notes
            if not other.string and (other.pitch - note.pitch) * note.slide_semitones > 0
        ]
        target = min(candidates, key=lambda other: abs(other.pitch - target_pitch), default=None)
        if target and abs(target.pitch - target_pitch) <= abs(note.slide_semitones) // 3:
            target.string = note.string
            note.slides += ("legato" if target.is_legato else "shift",)
            note.slide_semitones = 0
