"""Transposition of chord names, chord diagrams and key signatures."""

import re

from gtr_ctrl.fingering import assign_strings
from gtr_ctrl.score import Bar, Beat, ChordDiagram, Duration, Note, Score, Track, TrackBar, replace
from gtr_ctrl.score.pitches import get_note_name, normalize_accidentals, parse_pitch_class
from gtr_ctrl.score.playability import is_playable_chord
from gtr_ctrl.score.refretting import has_fretboard

# H is the German B. The suffix excludes words such as "Bridge", which tabs also store as chord names.
_CHORD_NAME = re.compile(
    r"(?P<root>[A-H][#b]?)"
    r"(?P<suffix>(?:(?i:maj|min|dim|aug|sus|add|alt|omit|no|m)|[-+#b0-9(),.*' \N{DEGREE SIGN}º\xf8Δ]|/(?![A-H]))*)"
    r"(?:/(?P<bass>[A-H][#b]?))?"
)
_RECIPE_PITCH_CLASS_INDICES = (0, 3)  # the root and the bass
_NOT_PLAYED = -1
_DIAGRAM_FRET_COUNT = 4  # a diagram starts at the nut if its frets are within this count


def transpose_key_signature(bar: Bar, semitones: int) -> Bar:
    """The new signature has at most 5 flats or 6 sharps."""
    return replace(bar, key=(bar.key + 7 * semitones + 5) % 12 - 5) if semitones % 12 else bar


def transpose_chord_name(name: str, semitones: int, flats: bool | None = None) -> str:
    """Return `name` unchanged if it is not a chord symbol. `flats` is as in `get_note_name`."""
    match = _CHORD_NAME.fullmatch(normalize_accidentals(name).strip())
    if not match or not semitones % 12:
        return name

    def transpose_note(note_name: str) -> str:
        return get_note_name(parse_pitch_class(note_name.replace("H", "B")) + semitones, flats)

    bass = f"/{transpose_note(match['bass'])}" if match["bass"] else ""
    return transpose_note(match["root"]) + match["suffix"] + bass


def transpose_diagram(chord: ChordDiagram, semitones: int, source: Track, target: Track, flats: bool) -> ChordDiagram:
    """Return `chord`, which is for the strings of `source`, transposed and fingered for those of `target`."""
    recipe = tuple(
        (value + semitones) % 12 if index in _RECIPE_PITCH_CLASS_INDICES and 0 <= value < 12 else value
        for index, value in enumerate(chord.recipe)
    )
    chord = replace(chord, name=transpose_chord_name(chord.name, semitones, flats), recipe=recipe)
    pitches = {
        string: source.pitch(string, fret) + semitones
        for string, fret in enumerate(chord.frets[: len(source.tuning)], 1)
        if fret >= 0
    }
    if not pitches or not has_fretboard(source):
        return chord
    frets = _finger_pitches(pitches, target)
    if frets == {string: fret for string, fret in enumerate(chord.frets, 1) if fret >= 0}:
        return chord
    fretted = [fret for fret in frets.values() if fret]
    return replace(
        chord,
        frets=tuple(frets.get(string, _NOT_PLAYED) for string in range(1, len(target.tuning) + 1)),
        first_fret=min(fretted) if max(fretted, default=0) > _DIAGRAM_FRET_COUNT else 1,
        barres=(),
        fingers=(),
        show_fingers=False,
    )


def _finger_pitches(pitches: dict[int, int], track: Track) -> dict[int, int]:
    """Return frets by string. Each pitch stays on the string that is its key, if that is playable."""
    strings = [min(string, len(track.tuning)) for string in pitches]
    notes = [
        Note(string, pitch - track.pitch(string, 0)) for string, pitch in zip(strings, pitches.values(), strict=True)
    ]
    frets = [note.fret for note in notes]
    if len(set(strings)) < len(strings) or min(frets) < 0 or not is_playable_chord(frets, track.capo):
        score = Score((Bar(),), (replace(track, bars=(TrackBar(((Beat(Duration(1), tuple(notes)),),)),)),))
        notes = list(assign_strings(score, 0, None).score.tracks[0].bars[0].voices[0][0].notes)
    return {note.string: note.fret for note in notes}
