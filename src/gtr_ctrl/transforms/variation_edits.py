"""The choice of the beats that a variation changes, and the application of the model's changes to a bar."""

import random
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from gtr_ctrl.score import QUARTER, Beat, Duration, Note, TrackBar, replace

type KeptAspect = Literal["rhythm", "pitches"]
type Position = tuple[int, int]  # a string and a fret

KEPT_ASPECTS: tuple[KeptAspect, ...] = ("rhythm", "pitches")
_RHYTHM_EDIT_SHARE = 0.55
_MIN_SPLIT_TICKS = QUARTER


class BeatEdit(NamedTuple):
    """What the model decides about one beat."""

    changes_pitch: bool = False
    moves_onset: bool = False  # the previous beat becomes longer or shorter
    may_merge: bool = False  # with `moves_onset`: the previous beat may take all of this beat's time
    is_split: bool = False  # a new beat takes the end of this beat's time


class VariedBeat(NamedTuple):
    """One beat of a varied voice."""

    source_index: int  # of the original beat, among those that are not grace beats
    duration: Duration
    positions: tuple[Position, ...] | None = None  # from the lowest string; None keeps the original's notes
    is_inserted: bool = False


class PinnedTicks(NamedTuple):
    """The onsets of a bar that a variation must respect, in every occurrence of that bar."""

    onsets: set[int]  # a beat must start there
    notes: set[int]  # the beat there must keep its notes, and end on them


def find_main_voice(bar: TrackBar) -> int:
    """Return the index of the voice with the most sounding beats, which is the one that is varied."""
    return max(range(len(bar.voices)), key=lambda index: sum(bool(beat.notes) for beat in bar.voices[index]))


def choose_edits(
    beats: Sequence[Beat], pinned: PinnedTicks, amount: float, keep: Collection[KeptAspect], seed: str
) -> dict[int, BeatEdit]:
    """Return edits, by beat index, for about the share `amount` of the onsets of `beats`.

    Each choice depends on `seed` and the beat's onset, so tracks that play together change together.
    """
    onsets = list(accumulate((beat.ticks for beat in beats), initial=0))
    onset_indices = [index for index, beat in enumerate(beats) if beat.notes and not any(n.tie for n in beat.notes)]
    candidates = []
    for index in onset_indices:
        beat, tick = beats[index], onsets[index]
        rng = random.Random(f"{seed} {tick}")
        priority, prefers_rhythm = rng.random(), rng.random() < _RHYTHM_EDIT_SHARE
        is_free = tick not in pinned.notes
        rhythm_edit = pitch_edit = None
        if "rhythm" not in keep:
            if index and tick not in pinned.onsets:
                may_merge = is_free and bool(beats[index - 1].notes) and "pitches" not in keep
                rhythm_edit = BeatEdit(moves_onset=True, may_merge=may_merge)
            elif is_free and beat.ticks >= _MIN_SPLIT_TICKS:
                rhythm_edit, prefers_rhythm = BeatEdit(is_split=True), True
        if "pitches" not in keep and is_free and not any(note.dead for note in beat.notes):
            pitch_edit = BeatEdit(changes_pitch=True)
        if edit := (rhythm_edit if prefers_rhythm else pitch_edit) or pitch_edit or rhythm_edit:
            # The first note states the bar's harmony, so it is the last to change.
            candidates.append((index == onset_indices[0], priority, index, edit))
    edit_count = int(amount * len(onset_indices) + random.Random(seed).random())
    return {index: edit for _, _, index, edit in sorted(candidates)[:edit_count]}


def apply_variation(bar: TrackBar, varied_beats: Sequence[VariedBeat]) -> TrackBar:
    """Return `bar` with its main voice varied. A beat that the variation keeps is not modified."""
    voice_index = find_main_voice(bar)
    groups: list[list[Beat]] = [[]]  # each beat, after the grace beats that precede it
    for beat in bar.voices[voice_index]:
        groups[-1].append(beat)
        if not beat.grace:
            groups.append([])
    beats: list[Beat] = []
    for source_index, duration, positions, is_inserted in varied_beats:
        if source_index >= len(groups) - 1:  # a rest that pads an incomplete voice
            continue
        *grace_beats, beat = groups[source_index]
        if is_inserted:
            grace_beats = []
            beat = Beat(duration, tuple(replace(note, grace=None) for note in beat.notes), strum=beat.strum)
        if positions is not None:
            beat = replace(beat, notes=_move_notes(beat.notes, positions))
        beats += [*grace_beats, beat if duration == beat.duration else replace(beat, duration=duration, beaming=None)]
    voices = (*bar.voices[:voice_index], (*beats, *groups[-1]), *bar.voices[voice_index + 1 :])
    return replace(bar, voices=voices)


def _move_notes(notes: Sequence[Note], positions: Sequence[Position]) -> tuple[Note, ...]:
    """Each new note has the articulation of the note that it replaces, without what depends on that note's fret."""
    unchanged = {(note.string, note.fret): note for note in notes}
    moved = []
    for note, (string, fret) in zip(reversed(notes), positions, strict=False):
        plain = replace(note, bend=None, harmonic=None, grace=None, trill=None, left_finger=None, stroke=None, kept=())
        if not fret:
            plain = replace(plain, vibrato=None, slides=())
        moved.append(unchanged.get((string, fret)) or replace(plain, string=string, fret=fret, swap_accidental=False))
    return tuple(sorted(moved, key=lambda note: note.string))
