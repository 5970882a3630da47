"""The playable fingerings of one chord, and the adaptation of a chord that has none."""

from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from heapq import nsmallest
from itertools import islice
from typing import NamedTuple

from gtr_ctrl.score.playability import FINGERS, MAX_FRET, MAX_SPAN

OCTAVE = 12
_MAX_SHAPES = 64  # per chord; only many held notes or an unusual tuning give more
_MAX_STRETCH_SHAPES = 256  # per chord, with `allows_stretch`: the narrowest of `_MAX_ENUMERATED_SHAPES`
_MAX_ENUMERATED_SHAPES = 5040


class FretboardSpec(NamedTuple):
    """The instrument to finger for."""

    open_pitches: tuple[int, ...]  # from string 1, including the capo
    capo: int = 0
    last_fret: int = MAX_FRET  # counted from the nut
    allows_stretch: bool = False  # a shape may exceed one hand, so that a chord keeps its pitches and ties

    @property
    def pitch_range(self) -> range:
        return range(min(self.open_pitches), max(self.open_pitches) + self.last_fret - self.capo + 1)


class ChordNote(NamedTuple):
    """A note that needs a string at one onset."""

    pitch: int
    min_fret: int = 0  # a bend needs a fretted note, and a grace note or trill may be below it
    required_string: int | None = None
    is_tied: bool = False
    is_dead: bool = False
    is_held: bool = False  # it started earlier, and still sounds or has a pending link
    origin_index: int | None = None  # of the note in the previous chord whose string it must keep
    is_linked: bool = False  # the cause of `origin_index` is a tie, hammer-on or slide
    is_fixed: bool = False  # it is context outside the refingered bars, and need not be playable


type ChordNotes = tuple[ChordNote, ...]  # by ascending pitch
type Shape = tuple[tuple[int, int], ...]  # the string and the fret of each ChordNote


@lru_cache(maxsize=4096)
def find_shapes(chord: ChordNotes, fretboard: FretboardSpec) -> tuple[Shape, ...]:
    """Return the shapes in which every note has its own string.

    Unless `fretboard.allows_stretch`, one hand can fret the notes that are not held.
    """
    if len(chord) > len(fretboard.open_pitches):
        return ()
    shapes = _extend_shape(chord, fretboard, (), ())
    if not fretboard.allows_stretch:
        return tuple(islice(shapes, _MAX_SHAPES))
    candidates = islice(shapes, _MAX_ENUMERATED_SHAPES)
    return tuple(nsmallest(_MAX_STRETCH_SHAPES, candidates, key=partial(compute_shape_stretch, chord)))


def compute_stretch(frets: Iterable[int]) -> int:
    """Return the number of frets and fingers by which `frets` exceed one hand, or 0. An open string needs no finger."""
    fretted = set(frets) - {0}
    span = max(fretted) - min(fretted) + 1 if fretted else 0
    return max(span - MAX_SPAN, 0) + max(len(fretted) - FINGERS, 0)


def compute_shape_stretch(chord: ChordNotes, shape: Shape) -> int:
    """Return `compute_stretch` of the notes that are neither held nor fixed."""
    pairs = zip(chord, shape, strict=True)
    return compute_stretch(fret for note, (_, fret) in pairs if not (note.is_held or note.is_fixed))


def _extend_shape(chord: ChordNotes, fretboard: FretboardSpec, shape: Shape, frets: tuple[int, ...]) -> Iterator[Shape]:
    if len(shape) == len(chord):
        yield shape
        return
    note = chord[len(shape)]
    used_strings = [string for string, _ in shape]
    for string, open_pitch in enumerate(fretboard.open_pitches, 1):
        fret = note.pitch - open_pitch
        if string in used_strings or note.required_string not in (None, string):
            continue
        hand_frets = frets if note.is_held or note.is_fixed else (*frets, fret)
        is_in_range = note.is_fixed or note.min_fret <= fret <= fretboard.last_fret - fretboard.capo
        if is_in_range and (fretboard.allows_stretch or not compute_stretch(hand_frets)):
            yield from _extend_shape(chord, fretboard, (*shape, (string, fret)), hand_frets)


@lru_cache(maxsize=4096)
def adapt_chord(chord: ChordNotes, fretboard: FretboardSpec) -> tuple[ChordNote | None, ...]:
    """Return `chord` with the changes that make it playable: a note moves by octaves, or is replaced by None."""
    if find_shapes(chord, fretboard):
        return chord
    notes = {index: _move_into_range(note, fretboard) for index, note in enumerate(chord)}
    for index, note in list(notes.items()):
        if note.pitch != chord[index].pitch and [other.pitch for other in notes.values()].count(note.pitch) > 1:
            del notes[index]
    if fretboard.allows_stretch and not _is_playable(notes, fretboard):  # only an exact pitch justifies a stretch
        notes = {index: note for index, note in notes.items() if note.pitch == chord[index].pitch} or notes
    while not find_shapes(tuple(notes.values()), fretboard):
        alternatives = list(_generate_alternatives(notes, fretboard))
        playable = (option for option in alternatives if find_shapes(tuple(option.values()), fretboard))
        notes = next(playable, alternatives[0])
    return tuple(notes.get(index) for index in range(len(chord)))


def _is_playable(notes: dict[int, ChordNote], fretboard: FretboardSpec) -> bool:
    return bool(find_shapes(tuple(notes.values()), fretboard._replace(allows_stretch=False)))


def _move_into_range(note: ChordNote, fretboard: FretboardSpec) -> ChordNote:
    if find_shapes((note,), fretboard):
        return note
    pitches = [pitch for pitch in fretboard.pitch_range if (pitch - note.pitch) % OCTAVE == 0]
    pitch = min(pitches, key=lambda pitch: abs(pitch - note.pitch), default=note.pitch)
    return note._replace(pitch=pitch, min_fret=0, required_string=None)  # the pitch outranks its ornaments


def _generate_alternatives(notes: dict[int, ChordNote], fretboard: FretboardSpec) -> Iterator[dict[int, ChordNote]]:
    """Yield `notes` with one change, the least audible first. The first alternative is always a simpler chord."""
    if any(note.min_fret for note in notes.values()):
        yield {index: note._replace(min_fret=0) for index, note in notes.items()}
    pitches = sorted(note.pitch for note in notes.values())
    pitch_classes = [pitch % OCTAVE for pitch in pitches]

    def get_importance(index: int) -> tuple[bool, bool, bool, bool]:
        note = notes[index]
        is_unique = pitch_classes.count(note.pitch % OCTAVE) == 1
        return not note.is_tied, note.pitch == pitches[-1], note.pitch == pitches[0], is_unique

    indices = sorted(notes, key=get_importance)
    removals = {index: {other: note for other, note in notes.items() if other != index} for index in indices}
    movable_indices = [index for index in indices if not notes[index].is_tied]
    yield from (removals[index] for index in indices if notes[index].is_dead)
    yield from (removals[index] for index in indices if notes[index].is_tied)
    for index in movable_indices:
        note = notes[index]
        for pitch in (note.pitch + OCTAVE, note.pitch - OCTAVE):
            moved = notes | {index: note._replace(pitch=pitch, required_string=None)}
            if pitch not in pitches and _is_playable(moved, fretboard):
                yield moved
    yield from (removals[index] for index in movable_indices)
