"""Refingering of the bars whose shapes no longer fit the fretboard after their frets were shifted."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from gtr_ctrl.fingering import FingeringResult, assign_strings
from gtr_ctrl.fingering.chords import find_link_origins
from gtr_ctrl.fingering.shapes import FretboardSpec, compute_stretch
from gtr_ctrl.inference.model import Model
from gtr_ctrl.score import Beat, Note, Score, Track, TrackBar, replace
from gtr_ctrl.score.instruments import get_track_instrument
from gtr_ctrl.score.playability import MAX_FRET, MAX_SPAN, is_playable_chord
from gtr_ctrl.transforms.selection import group_into_ranges, replace_track

type ModelLoader = Callable[[], Model | None]  # called only if a bar needs refingering

_MAX_POSITION_SHIFT = 7  # frets between consecutive beats


class RefingeredTrack(NamedTuple):
    """The score with the track refingered, and remarks that count each note whose pitch is not the requested one."""

    score: Score
    remarks: list[str]


def shift_frets(note: Note, fret_count: int) -> Note:
    """Return `note` with its fret, and those of its ornaments, moved on its string. They may leave the fretboard."""
    if not fret_count or (note.unfretted and note.dead):
        return note
    if note.dead:  # it has no pitch, so the nearest fret is as good
        return replace(note, fret=min(max(note.fret + fret_count, 0), max(note.fret, MAX_FRET)))
    grace, trill, harmonic = note.grace, note.trill, note.harmonic
    if grace and not (grace.unfretted and grace.dead):
        grace_fret = grace.fret + fret_count
        grace = replace(grace, fret=max(grace_fret, 0) if grace.dead else grace_fret, unfretted=False)
    if trill:
        trill = replace(trill, fret=trill.fret + fret_count)
    if harmonic and harmonic.fret is not None:
        harmonic = replace(harmonic, fret=harmonic.fret + fret_count)
    return replace(note, fret=note.fret + fret_count, unfretted=False, grace=grace, trill=trill, harmonic=harmonic)


def _list_ornament_frets(note: Note) -> list[int]:
    frets = [note.trill.fret] if note.trill else []
    if note.grace and not note.grace.dead:
        frets.append(note.grace.fret)
    return frets


def _list_fretted(beat: Beat) -> list[int]:
    return [note.fret for note in beat.notes if note.fret and not note.dead]


def _count_faults(bar: TrackBar, fretboard: FretboardSpec) -> Counter[str]:
    """Count what makes `bar` unplayable, by kind."""
    faults: Counter[str] = Counter()
    for voice in bar.voices:
        for beat in voice:
            notes = [note for note in beat.notes if not note.dead]
            frets = [fret for note in notes for fret in (note.fret, *_list_ornament_frets(note))]
            faults["below"] += sum(fret < 0 for fret in frets)
            faults["above"] += sum(fretboard.capo + fret > fretboard.last_fret for fret in frets)
            faults["string"] += len(beat.notes) - len({note.string for note in beat.notes})
            faults["missing_string"] += sum(note.string > len(fretboard.open_pitches) for note in beat.notes)
            faults["open"] += sum(not note.fret and bool(note.bend) for note in notes)
            faults["chord"] += len(notes) > 1 and not is_playable_chord(note.fret for note in notes)
        for beat, next_beat in pairwise(voice):
            if (frets := _list_fretted(beat)) and (next_frets := _list_fretted(next_beat)):
                is_legato = any(note.hammer for note in beat.notes) and not (beat.technique or next_beat.technique)
                faults["shift"] += abs(min(frets) - min(next_frets)) > (MAX_SPAN if is_legato else _MAX_POSITION_SHIFT)
    return faults


def find_unplayable_bars(
    original: Track, shifted: Track, bar_indices: Collection[int], fretboard: FretboardSpec
) -> set[int]:
    """Return the indices of the bars that have more faults of some kind in `shifted` than in `original`."""
    original_fretboard = FretboardSpec(original.open_pitches, original.capo, fretboard.last_fret)
    bar_pairs = {index: (original.bars[index], shifted.bars[index]) for index in bar_indices}
    unplayable_pairs = {
        (old, new)
        for old, new in set(bar_pairs.values())
        if _count_faults(new, fretboard) - _count_faults(old, original_fretboard)
    }
    return {index for index, pair in bar_pairs.items() if pair in unplayable_pairs}


def _add_linked_bars(track: Track, bar_indices: set[int], allowed_indices: Collection[int]) -> set[int]:
    """Add the bars that a tie, hammer-on or slide joins to `bar_indices`, also across rests and other notes."""
    joined_indices = {  # of the bars that are joined to their predecessor
        index
        for target, origin in find_link_origins(track, range(len(track.bars))).items()
        for index in range(origin[0] + 1, target[0] + 1)
        if index in allowed_indices and index - 1 in allowed_indices
    }
    groups = [range(run.start - 1, run.stop) for run in group_into_ranges(joined_indices)]
    return bar_indices.union(*(group for group in groups if not bar_indices.isdisjoint(group)))


def _list_beats(track: Track, bar_indices: Iterable[int]) -> list[Beat]:
    return [beat for index in bar_indices for voice in track.bars[index].voices for beat in voice]


def _count_changed_ornaments(old: Track, new: Track, bar_indices: Collection[int]) -> int:
    def count_intervals(track: Track) -> Counter[int]:
        notes = (note for beat in _list_beats(track, bar_indices) for note in beat.notes if not note.dead)
        return Counter(fret - note.fret for note in notes for fret in _list_ornament_frets(note))

    return (count_intervals(old) - count_intervals(new)).total()


def _count_new_stretches(original: Track, refingered: Track, bar_indices: Collection[int]) -> int:
    """Count the chords that exceed one hand by more than they do in `original`."""
    beat_pairs = zip(_list_beats(original, bar_indices), _list_beats(refingered, bar_indices), strict=False)
    return sum(compute_stretch(_list_fretted(new)) > compute_stretch(_list_fretted(old)) for old, new in beat_pairs)


def _refinger_range(
    score: Score, track_index: int, bar_range: range, fretboard: FretboardSpec, instrument: str, model: Model | None
) -> FingeringResult:
    """Use shapes for one hand. If those change a note or a link, use wider shapes where they change fewer."""

    def count_changes(result: FingeringResult) -> int:
        old, new = score.tracks[track_index], result.score.tracks[track_index]
        note_count = result.octave_shift_count + result.dropped_note_count
        return note_count + result.broken_link_count + _count_changed_ornaments(old, new, bar_range)

    refinger = partial(assign_strings, score, track_index, model, bar_indices=bar_range, instrument=instrument)
    playable = refinger(fretboard=fretboard)
    if not count_changes(playable):
        return playable
    return min(playable, refinger(fretboard=fretboard._replace(allows_stretch=True)), key=count_changes)


def refinger_unplayable_bars(
    score: Score,
    track_index: int,
    original: Track,
    bar_indices: Collection[int],
    load_model: ModelLoader,
    string_count: int | None = None,
) -> RefingeredTrack:
    """Refinger those of `bar_indices` in a track of `score` that are less playable than they are in `original`.

    With `string_count`, notes on further strings are unplayable, and those strings are removed from the tuning.
    """
    shifted = score.tracks[track_index]
    fretboard = FretboardSpec(shifted.open_pitches[:string_count], shifted.capo, max(original.frets, MAX_FRET))
    unplayable_indices = find_unplayable_bars(original, shifted, bar_indices, fretboard)
    refingered_indices = _add_linked_bars(shifted, unplayable_indices, set(bar_indices))
    instrument = get_track_instrument(shifted)
    results = []
    for bar_range in group_into_ranges(refingered_indices):
        results.append(_refinger_range(score, track_index, bar_range, fretboard, instrument, load_model()))
        score = results[-1].score
    total_counts = [sum(counts) for counts in zip(*(result[1:] for result in results), strict=True)]
    remarks = FingeringResult(score, *total_counts).format_remarks(track_index)
    refingered = replace(score.tracks[track_index], tuning=shifted.tuning[:string_count])
    if ornament_count := _count_changed_ornaments(shifted, refingered, refingered_indices):
        remarks.append(f"track {track_index + 1}: unplayable grace notes or trills changed: {ornament_count}")
    if stretch_count := _count_new_stretches(original, refingered, refingered_indices):
        remarks.append(f"track {track_index + 1}: chords too wide for one hand, kept at their pitches: {stretch_count}")
    return RefingeredTrack(replace_track(score, track_index, refingered), remarks)
