"""Simplification: reductions, from the least to the most audible, are applied until a part is easy enough."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from gtr_ctrl.analysis.attributes import compute_difficulty
from gtr_ctrl.score import MAX_VOICES, QUARTER, Beat, Duration, Metre, Mixer, Note, Score, Track, TrackBar, replace
from gtr_ctrl.score.boundaries import remove_link
from gtr_ctrl.score.duration import NOTE_VALUES
from gtr_ctrl.score.harmonics import HARMONIC_NODES, get_harmonic_node, get_sounding_pitch
from gtr_ctrl.transforms.links import list_voice_beats, repair_score
from gtr_ctrl.transforms.selection import (
    Selection,
    TransformedScore,
    find_fixed_onsets,
    map_beats,
    replace_bars,
    replace_track,
)

_LOST_ONSET_SHARE_PER_AMOUNT = 0.6  # times `amount`: the share of the onsets whose pitch may disappear
_MIN_MELODY_PITCH = 55  # a chord from this pitch up keeps its highest notes instead of its lowest
_MAX_EASY_SPAN = 2  # frets between the lowest and the highest finger
_DURATION_BY_TICKS = {
    duration.ticks: duration
    for tuplet in ((3, 2), (1, 1))
    for dots in (1, 0)
    for duration in (Duration(value, dots, tuplet) for value in NOTE_VALUES)
}


def _is_melodic_harmonic(note: Note) -> bool:
    """Return whether the note would have another pitch class without its harmonic, or the harmonic is natural."""
    assert note.harmonic is not None
    return note.harmonic.kind == "natural" or HARMONIC_NODES[get_harmonic_node(note)] % 12 != 0


def _remove_ornaments(beat: Beat) -> Beat:
    """Bends, natural harmonics and vibrato belong to the tune, and stay."""
    notes = [
        replace(
            note,
            grace=None,
            trill=None,
            tremolo=None,
            harmonic=note.harmonic if note.harmonic and _is_melodic_harmonic(note) else None,
            slides=tuple(slide for slide in note.slides if slide in ("shift", "legato")),
        )
        for note in beat.notes
    ]
    return replace(beat, notes=tuple(notes), whammy=None, whammy_vibrato=None, rasgueado=False)


def _remove_legato(beat: Beat) -> Beat:
    """A tapped note is out of the fretting hand's reach, so it keeps its technique."""
    if beat.technique == "tap":
        return beat
    return replace(beat, notes=tuple(replace(remove_link(note), vibrato=None) for note in beat.notes), technique=None)


def _reduce_chord(beat: Beat, track: Track, max_note_count: int) -> Beat:
    """Keep at most `max_note_count` notes. A chord that is mostly open strings is easy already."""
    frets = [note.fret for note in beat.notes if note.fret and not note.dead]
    is_easy = len(frets) <= max_note_count and max(frets, default=0) - min(frets, default=0) <= _MAX_EASY_SPAN
    if is_easy or len(beat.notes) <= max_note_count or any(note.tie for note in beat.notes):
        return beat

    def get_pitch(note: Note) -> int:
        return track.pitch(note.string, note.fret)

    notes = sorted((note for note in beat.notes if not note.dead), key=get_pitch)
    bass_pitch = get_pitch(notes[0])
    strings = [note.string for note in beat.notes]
    if bass_pitch >= _MIN_MELODY_PITCH:
        kept_notes = notes[-max_note_count:]
    elif max(strings) - min(strings) >= len(strings) and max_note_count > 1:  # plucked: the bass and the melody
        kept_notes = [notes[0], *notes[1:][1 - max_note_count :]]
    else:  # strummed: adjacent strings, which preferably start on the bass's pitch class and have the most others
        kept_notes = max(
            (notes[start : start + max_note_count] for start in range(max(len(notes) - max_note_count, 0) + 1)),
            key=lambda window: (
                (get_pitch(window[0]) - bass_pitch) % 12 == 0,
                len({get_pitch(note) % 12 for note in window}),
            ),
        )
    kept_notes = [note for note in beat.notes if note in kept_notes]
    return replace(beat, notes=tuple(kept_notes), strum=beat.strum if len(kept_notes) > 1 else None)


def _remove_orphan_ties(original: Track, reduced: Track, bar_indices: Sequence[int]) -> Track:
    """Remove the ties in `bar_indices` whose origin is in `original` but not in `reduced`, which has the same beats."""
    selected_indices = set(bar_indices)
    voices_by_bar = {index: [list(voice) for voice in reduced.bars[index].voices] for index in bar_indices}
    for voice_index in range(MAX_VOICES):
        removed_strings: set[int] = set()
        for bar_index, beat_index, _, beat in list_voice_beats(reduced, voice_index):
            if bar_index not in selected_indices:
                removed_strings = set()
                continue
            notes = tuple(note for note in beat.notes if not (note.tie and note.string in removed_strings))
            voices_by_bar[bar_index][voice_index][beat_index] = replace(beat, notes=notes)
            original_notes = original.bars[bar_index].voices[voice_index][beat_index].notes
            removed_strings |= {note.string for note in original_notes}
            removed_strings -= {note.string for note in notes}
    bars = {i: replace(reduced.bars[i], voices=tuple(map(tuple, voices))) for i, voices in voices_by_bar.items()}
    return replace_bars(reduced, bars)


def _get_pitch_classes(beat: Beat, track: Track) -> set[int]:
    return {get_sounding_pitch(track, note) % 12 for note in beat.notes if not note.dead}


class _BeatMerger(NamedTuple):
    """Merges the short beats between the lines of a grid into the beat before them."""

    track: Track
    grid_ticks: int
    fixed_onsets: set[int]
    repeats_only: bool  # merge only dead notes, and beats that repeat the pitch classes of the beat before them

    def merge_beats(self, bar: TrackBar) -> tuple[TrackBar, int]:
        """Return the new bar, and the number of onsets whose pitch classes no longer sound."""
        voices, lost_count = [], 0
        for voice in bar.voices:
            beats = []
            for group in self._iter_groups(voice):
                if len(group) > 1 and (duration := _DURATION_BY_TICKS.get(sum(beat.ticks for beat in group))):
                    lost_count += sum(not self._is_repeat(group[0], beat) for beat in group[1:])
                    beats.append(replace(group[0], duration=duration, beaming=None))
                else:
                    beats += group
            voices.append(tuple(beats))
        return replace(bar, voices=tuple(voices)), lost_count

    def _is_repeat(self, first: Beat, beat: Beat) -> bool:
        pitch_classes = _get_pitch_classes(beat, self.track)
        return not pitch_classes or pitch_classes >= _get_pitch_classes(first, self.track)

    def _iter_groups(self, voice: Sequence[Beat]) -> Iterator[list[Beat]]:
        group: list[Beat] = []
        tick = 0
        for beat in voice:
            is_mergeable = (
                bool(group and _get_pitch_classes(group[0], self.track))
                and bool(beat.notes)
                and tick % self.grid_ticks > 0
                and beat.ticks < self.grid_ticks
                and tick not in self.fixed_onsets
                and (not self.repeats_only or self._is_repeat(group[0], beat))
            )
            if group and not is_mergeable:
                yield group
                group = []
            group.append(beat)
            tick += beat.ticks
        if group:
            yield group


def _get_pulse_ticks(metre: Metre) -> int:
    is_compound = metre.unit == 8 and metre.beats % 3 == 0
    return 3 * QUARTER // 2 if is_compound else QUARTER


class _TrackSimplifier:
    """Simplifies the selected bars of one track. Equal bars stay equal."""

    def __init__(self, score: Score, track_index: int, bar_indices: Sequence[int], amount: float) -> None:
        self._score = score
        self._bar_indices = bar_indices
        self._tempos = score.bar_tempos
        self.track = score.tracks[track_index]
        self.original_difficulty = self.measure_difficulty()
        self._target_difficulty = (1 - amount) * self.original_difficulty
        self._fixed_onsets = {index: find_fixed_onsets(score, track_index, index) for index in bar_indices}
        onset_count = sum(
            any(not (note.tie or note.dead) for note in beat.notes)
            for index in bar_indices
            for _, beat in self.track.bars[index].timed_beats()
        )
        self._lost_onset_budget = _LOST_ONSET_SHARE_PER_AMOUNT * amount * onset_count
        for voice_index in range(MAX_VOICES):  # a tie needs its origin
            for origin, tied in pairwise(list_voice_beats(self.track, voice_index)):
                if origin.bar_index in self._fixed_onsets and any(note.tie for note in tied.beat.notes):
                    self._fixed_onsets[origin.bar_index].add(origin.tick)

    def measure_difficulty(self, bar_indices: Sequence[int] | None = None) -> float:
        guitar = replace(self.track, mixer=Mixer())  # the measure ignores tracks with the sound of another instrument
        solo = replace(self._score, tracks=(guitar,))
        return compute_difficulty(solo, bar_indices or self._bar_indices, self._tempos) or 0.0

    def simplify(self) -> None:
        """Update `track`."""
        reductions: list[Callable[[], None]] = [
            partial(self._convert_beats, _remove_ornaments),
            partial(self._reduce_chords, 3),
            partial(self._merge_short_beats, QUARTER // 2, repeats_only=True),
            partial(self._reduce_chords, 2),
            partial(self._merge_short_beats, QUARTER // 4, repeats_only=False),
            partial(self._merge_short_beats, None, repeats_only=True),
            partial(self._merge_short_beats, QUARTER // 2, repeats_only=False),
            partial(self._convert_beats, _remove_legato),
            partial(self._merge_short_beats, None, repeats_only=False),
        ]
        for apply_reduction in reductions:
            if self.measure_difficulty() <= self._target_difficulty:
                return
            apply_reduction()

    def _convert_beats(self, convert_beat: Callable[[Beat], Beat]) -> None:
        self.track = map_beats(self.track, self._bar_indices, convert_beat)

    def _reduce_chords(self, max_note_count: int) -> None:
        original = self.track
        self._convert_beats(lambda beat: _reduce_chord(beat, original, max_note_count))
        self.track = _remove_orphan_ties(original, self.track, self._bar_indices)

    def _merge_short_beats(self, grid_ticks: int | None, *, repeats_only: bool) -> None:
        """Process the hardest bars first, within the budget. `grid_ticks=None` is the pulse of each bar's metre."""
        indices_by_bar: dict[TrackBar, list[int]] = {}
        for index in self._bar_indices:
            indices_by_bar.setdefault(self.track.bars[index], []).append(index)
        is_incomplete = False
        merged_bars: dict[int, TrackBar] = {}
        for bar, indices in sorted(indices_by_bar.items(), key=lambda entry: -self.measure_difficulty(entry[1])):
            fixed_onsets = set().union(*(self._fixed_onsets[index] for index in indices))
            bar_grid_ticks = grid_ticks or _get_pulse_ticks(self._score.bars[indices[0]].metre)
            merged, lost_count = _BeatMerger(self.track, bar_grid_ticks, fixed_onsets, repeats_only).merge_beats(bar)
            if lost_count * len(indices) > self._lost_onset_budget:
                is_incomplete = True
            elif merged != bar:
                self._lost_onset_budget -= lost_count * len(indices)
                merged_bars |= dict.fromkeys(indices, merged)
        self.track = replace_bars(self.track, merged_bars)
        if is_incomplete:  # a coarser grid would make some bars much sparser than their neighbours
            self._lost_onset_budget = 0


def simplify_score(score: Score, selection: Selection, amount: float) -> TransformedScore:
    """Aim to lower the difficulty of each selected track by the share `amount`. The remarks give the result."""
    edited, remarks = score, []
    for track_index in selection.track_indices:
        simplifier = _TrackSimplifier(score, track_index, selection.bar_indices, amount)
        simplifier.simplify()
        before, after = simplifier.original_difficulty, simplifier.measure_difficulty()
        if after < before:
            edited = replace_track(edited, track_index, simplifier.track)
            remarks.append(f"track {track_index + 1}: the difficulty falls from {before:.1f} to {after:.1f}")
        else:
            remarks.append(f"track {track_index + 1} is unchanged, because it cannot be easier and keep its tune")
    edited, repair_remarks = repair_score(score, edited, selection)
    return TransformedScore(edited, [*remarks, *repair_remarks])
