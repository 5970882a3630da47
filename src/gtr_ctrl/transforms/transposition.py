"""Transposition and retuning. A note stays on its string unless its bar becomes unplayable."""

from collections import Counter
from functools import cache
from typing import NamedTuple

from gtr_ctrl.defaults import MAX_CAPO
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.fingering.instruments import get_fretted_family
from gtr_ctrl.score import Beat, ChordDiagram, Harmonic, Note, Score, Track, replace
from gtr_ctrl.score.harmonics import HARMONIC_NODES, get_harmonic_node
from gtr_ctrl.score.harmony import Key
from gtr_ctrl.score.pitches import get_string_names
from gtr_ctrl.score.refretting import has_fretboard
from gtr_ctrl.transforms.chord_symbols import transpose_diagram, transpose_key_signature
from gtr_ctrl.transforms.links import remove_broken_links, repair_score
from gtr_ctrl.transforms.refingering import ModelLoader, RefingeredTrack, refinger_unplayable_bars, shift_frets
from gtr_ctrl.transforms.selection import Selection, TransformedScore, estimate_selection_key, map_beats, replace_track

_MIDI_PITCHES = range(128)
_RETUNING_SEMITONES = range(-7, 3)  # by which real strings can be retuned to keep a track's notes


class StringSetup(NamedTuple):
    """A track's tuning and capo."""

    tuning: tuple[int, ...]
    capo: int


class _Transposer(NamedTuple):
    """What all tracks of one transposition share."""

    semitones: int
    selection: Selection
    flats: bool  # the spelling of chord names
    load_model: ModelLoader

    def transpose_track(self, score: Score, track_index: int, setup: StringSetup | None) -> RefingeredTrack:
        """Without `setup`, the track keeps its tuning and capo."""
        source = score.tracks[track_index]
        target = source
        if setup:
            partial_capo = source.partial_capo if len(setup.tuning) == len(source.tuning) else None
            target = replace(source, tuning=setup.tuning, capo=setup.capo, partial_capo=partial_capo)
        string_count = len(target.tuning)
        selected_indices = set(self.selection.bar_indices)
        other_indices = set(range(len(score.bars))) - selected_indices
        # The strings that `target` lacks stay until their notes are refingered, so that each tie keeps its origin.
        shifted = replace(target, tuning=(*target.tuning, *source.tuning[string_count:]))
        shifted = self._shift_bars(source, target, shifted, selected_indices, self.semitones)
        if setup:
            shifted = self._shift_bars(source, target, shifted, other_indices, 0)
        library_shift = 0 if other_indices else self.semitones
        library = [
            transpose_diagram(chord, library_shift, source, target, self.flats) for chord in source.chord_library
        ]
        shifted = remove_broken_links(source, replace(shifted, chord_library=tuple(library)))
        score = replace_track(score, track_index, shifted)
        if not has_fretboard(source):
            pitches = {shifted.pitch(note.string, note.fret) for beat in shifted.distinct_beats for note in beat.notes}
            if not all(pitch in _MIDI_PITCHES for pitch in pitches):
                raise RequestError(
                    t"track {track_index + 1} would leave the MIDI pitch range; reduce {Parameter('semitones')}",
                    "semitones",
                )
            return RefingeredTrack(_lower_keyboard_tuning(score, track_index), [])
        bar_indices = range(len(score.bars)) if setup else selected_indices
        return refinger_unplayable_bars(score, track_index, source, bar_indices, self.load_model, string_count)

    def _shift_bars(self, source: Track, target: Track, track: Track, bar_indices: set[int], semitones: int) -> Track:
        """Return `track` with `bar_indices` refretted from the strings of `source`, and diagrams for `target`."""

        lowest_pitch = min(target.open_pitches)

        @cache
        def shift_chord(chord: ChordDiagram) -> ChordDiagram:
            return transpose_diagram(chord, semitones, source, target, self.flats)

        @cache
        def shift_beat(beat: Beat) -> Beat:
            notes = tuple(_shift_note(note, semitones, source, track, lowest_pitch) for note in beat.notes)
            return replace(beat, notes=notes, chord=beat.chord and shift_chord(beat.chord))

        # A tie does not repeat the harmonic or the dead flag of its origin, so it would be shifted differently.
        return _follow_tie_origins(map_beats(track, bar_indices, shift_beat), source, bar_indices)


def _shift_note(note: Note, semitones: int, source: Track, target: Track, lowest_pitch: int) -> Note:
    fret_count = source.pitch(note.string, 0) + semitones - target.pitch(note.string, 0)
    shifted = shift_frets(replace(note, swap_accidental=note.swap_accidental and not semitones % 12), fret_count)
    if not note.harmonic or note.dead:
        return shifted
    node = get_harmonic_node(note)
    interval = HARMONIC_NODES[node]
    is_natural = note.harmonic.kind == "natural"
    stopped_fret = fret_count if is_natural else shifted.fret
    if target.pitch(note.string, stopped_fret) < lowest_pitch:  # no string is low enough: fret the sounding pitch
        return replace(shifted, fret=stopped_fret + interval, harmonic=None)
    if is_natural and fret_count:  # the open string has another pitch now, so the string is stopped at the old one
        return replace(shifted, fret=stopped_fret, harmonic=Harmonic("artificial", stopped_fret + node, interval))
    return shifted


def _follow_tie_origins(shifted: Track, source: Track, bar_indices: set[int]) -> Track:
    """Give each tie in `bar_indices` that continues a harmonic or a dead note of `source` its origin's new fret."""
    if not any(note.harmonic or note.dead for beat in source.distinct_beats for note in beat.notes):
        return shifted
    origin_frets: dict[tuple[int, int], int | None] = {}  # by voice and string; None after any other note
    bars = list(shifted.bars)
    for bar_index in sorted(bar_indices):
        voices = []
        voice_pairs = zip(source.bars[bar_index].voices, bars[bar_index].voices, strict=True)
        for voice_index, (old_voice, new_voice) in enumerate(voice_pairs):
            beats = []
            for old_beat, new_beat in zip(old_voice, new_voice, strict=True):
                notes = []
                for old, new in zip(old_beat.notes, new_beat.notes, strict=True):
                    key = voice_index, old.string
                    if not old.tie:
                        origin_frets[key] = new.fret if old.harmonic or old.dead else None
                    fret = origin_frets.get(key)
                    notes.append(new if fret is None else replace(new, fret=fret))
                beats.append(replace(new_beat, notes=tuple(notes)))
            voices.append(tuple(beats))
        bars[bar_index] = replace(bars[bar_index], voices=tuple(voices))
    return replace(shifted, bars=tuple(bars))


def _lower_keyboard_tuning(score: Score, track_index: int) -> Score:
    """Lower a placeholder tuning, whose strings share one pitch, until no fret is negative."""
    track = score.tracks[track_index]
    offset = -min((note.fret for beat in track.distinct_beats for note in beat.notes), default=0)
    if offset <= 0:
        return score
    lowered = map_beats(
        replace(track, tuning=tuple(pitch - offset for pitch in track.tuning)),
        range(len(track.bars)),
        lambda beat: replace(beat, notes=tuple(shift_frets(note, offset) for note in beat.notes)),
    )
    return replace_track(score, track_index, lowered)


def transpose_score(
    score: Score, selection: Selection, semitones: int, setups: dict[int, StringSetup], load_model: ModelLoader
) -> TransformedScore:
    """Transpose the selection, and refinger each track of `setups`, by index, for its new tuning and capo.

    If a whole track without a setup cannot be transposed exactly on its strings, its capo or tuning moves instead.
    """
    key = estimate_selection_key(score, selection) or Key(0)
    transposer = _Transposer(semitones, selection, Key((key.tonic + semitones) % 12, key.mode).sharps < 0, load_model)
    edited, remarks = score, []
    for track_index in selection.track_indices:
        track, setup = score.tracks[track_index], setups.get(track_index)
        if not semitones and setup in (None, (track.tuning, track.capo)):
            continue
        if setup is None and len(selection.bar_indices) == len(score.bars) and has_fretboard(track):
            setup = _find_exact_setup(transposer, edited, track_index)
            if setup:
                remarks.append(f"track {track_index + 1} {_describe_setup(setup, track)}, so that every note is kept")
        edited, track_remarks = transposer.transpose_track(edited, track_index, setup)
        remarks += track_remarks
    other_tracks = [track for index, track in enumerate(score.tracks) if index not in selection.track_indices]
    # All tracks share the key signature, so it changes only if no pitched track stays in the old key.
    if not any(track.bars[i].note_count for track in other_tracks if not track.drums for i in selection.bar_indices):
        selected_indices = set(selection.bar_indices)
        bars = (
            transpose_key_signature(bar, semitones if index in selected_indices else 0)
            for index, bar in enumerate(score.bars)
        )
        edited = replace(edited, bars=tuple(bars))
    edited, repair_remarks = repair_score(score, edited, selection)
    remarks += repair_remarks
    for track_index in selection.track_indices:
        if struck_count := _count_struck_ties(score.tracks[track_index], edited.tracks[track_index], selection):
            remarks.append(f"track {track_index + 1}: unplayable ties struck again: {struck_count}")
    return TransformedScore(edited, remarks)


def _count_struck_ties(original: Track, edited: Track, selection: Selection) -> int:
    """Compare beat by beat, so that a note that is left out elsewhere does not cancel an added attack."""

    def count_attacks(track: Track) -> Counter[tuple[int, int]]:
        timed_beats = ((index, *entry) for index in selection.bar_indices for entry in track.bars[index].timed_beats())
        return Counter((index, tick) for index, tick, beat in timed_beats for note in beat.notes if not note.tie)

    return (count_attacks(edited) - count_attacks(original)).total()


def _find_exact_setup(transposer: _Transposer, score: Score, track_index: int) -> StringSetup | None:
    """Return the setup that transposes a track with its frets unchanged, or None if unneeded or unplayable."""
    track, semitones = score.tracks[track_index], transposer.semitones
    if not transposer._replace(load_model=lambda: None).transpose_track(score, track_index, None).remarks:
        return None
    highest_fret = max(note.fret for beat in track.distinct_beats for note in beat.notes)
    max_capo = max(min(MAX_CAPO, track.frets - highest_fret), track.capo)
    capo = min(max(track.capo + semitones, 0), max_capo)
    retuning = semitones - (capo - track.capo)
    if get_fretted_family(track) and retuning not in _RETUNING_SEMITONES:  # any other track's tuning is only notation
        return None
    tuning = tuple(pitch + retuning for pitch in track.tuning)
    return StringSetup(tuning, capo) if all(pitch in _MIDI_PITCHES for pitch in tuning) else None


def _describe_setup(setup: StringSetup, track: Track) -> str:
    changes = []
    if setup.tuning != track.tuning:
        changes.append(f"is retuned to {' '.join(reversed(get_string_names(setup.tuning)))}")
    if setup.capo != track.capo:
        changes.append(f"has capo {setup.capo}" if setup.capo else "has no capo")
    return " and ".join(changes)
