"""Refingering of one track for a tuning and a capo."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from gtr_ctrl.fingering.chords import ChordExtractor, find_link_origins, iter_notes
from gtr_ctrl.fingering.instruments import choose_tuning
from gtr_ctrl.fingering.likelihood import predict_string_costs
from gtr_ctrl.fingering.phrases import choose_shapes
from gtr_ctrl.fingering.relocation import get_locations, relocate_notes, repair_links
from gtr_ctrl.fingering.shapes import FretboardSpec
from gtr_ctrl.models.config import Architecture
from gtr_ctrl.score import Score, Track, replace
from gtr_ctrl.score.instruments import get_track_instrument
from gtr_ctrl.score.note_links import MAX_LINK_DISTANCE_BARS
from gtr_ctrl.score.playability import MAX_FRET
from gtr_ctrl.score.refretting import has_fretboard

if TYPE_CHECKING:
    from gtr_ctrl.inference.model import Model


class FingeringResult(NamedTuple):
    """A score with one track refingered, and the counts of that track's notes that could not be played as given."""

    score: Score
    octave_shift_count: int = 0
    dropped_note_count: int = 0
    broken_link_count: int = 0  # ties, hammer-ons and slides

    def format_remarks(self, track_index: int) -> list[str]:
        """Return a warning for each count that is not 0."""
        counts = {
            "unplayable notes moved by an octave": self.octave_shift_count,
            "unplayable notes left out": self.dropped_note_count,
            "unplayable ties, hammer-ons or slides removed": self.broken_link_count,
        }
        return [f"track {track_index + 1}: {outcome}: {count}" for outcome, count in counts.items() if count]


def assign_strings(
    score: Score,
    track_index: int,
    model: Model | None,
    *,
    tuning: tuple[int, ...] | None = None,
    capo: int | None = None,
    bar_indices: range | None = None,
    fretboard: FretboardSpec | None = None,
    instrument: str | None = None,
) -> FingeringResult:
    """Choose a playable string and fret for each note of a track, at the pitch `track.pitch(string, fret)`.

    The input frets may be negative or above the last fret. `tuning` and `capo` default to the track's own; a track
    without a fretboard gets a tuning that fits. Only the bars in `bar_indices` are refingered, unless the open strings
    change. With `model=None`, the generative model is not consulted. `fretboard` sets other limits than the track's
    strings, `MAX_FRET` and one hand. `instrument` is a precomputed `get_track_instrument`, which reads every bar.
    """
    source = score.tracks[track_index]
    if source.drums:
        return FingeringResult(score)
    target = _build_target_track(source, tuning, capo)
    fretboard = fretboard or FretboardSpec(target.open_pitches, target.capo)
    all_indices = range(len(score.bars))
    free_indices = (
        bar_indices if bar_indices is not None and target.open_pitches == source.open_pitches else all_indices
    )
    margin = MAX_LINK_DISTANCE_BARS
    context_indices = all_indices[max(free_indices.start - margin, 0) : free_indices.stop + margin]

    origins = find_link_origins(source, context_indices)
    extractor = ChordExtractor(source, fretboard, origins, free_indices)
    bars = [bar for bar in map(extractor.extract_bar, context_indices) if bar.chords]
    predict_costs = None
    if model and model.config.network.architecture is Architecture.DECODER:
        predict_costs = partial(predict_string_costs, model, score, source, target)
    locations = get_locations(choose_shapes(bars, fretboard, instrument or get_track_instrument(source), predict_costs))

    octave_shift_count = dropped_note_count = 0
    for bar_index in context_indices:
        for address, note in iter_notes(bar_index, source.bars[bar_index]):
            if bar_index not in free_indices:
                locations[address] = note.string, note.fret
            elif address not in locations:
                dropped_note_count += not note.tie
            elif not (note.tie or note.dead):
                octave_shift_count += target.pitch(*locations[address]) != source.pitch(note.string, note.fret)
    changes, broken_link_count = repair_links(source, context_indices, free_indices, origins, locations)
    track_bars = list(source.bars)
    for bar_index in {*free_indices, *(address[0] for address in changes)}:
        track_bars[bar_index] = relocate_notes(source, target, bar_index, locations, changes)
    tracks = (*score.tracks[:track_index], replace(target, bars=tuple(track_bars)), *score.tracks[track_index + 1 :])
    return FingeringResult(replace(score, tracks=tracks), octave_shift_count, dropped_note_count, broken_link_count)


def _build_target_track(source: Track, tuning: tuple[int, ...] | None, capo: int | None) -> Track:
    """Return `source` with the instrument to finger for, and its bars unchanged."""
    capo = source.capo if capo is None else capo
    if tuning is None:
        tuning = source.tuning if has_fretboard(source) else choose_tuning(source, capo)
    if (tuning, capo) == (source.tuning, source.capo):
        return source
    target = replace(source, tuning=tuning, capo=capo, partial_capo=None, chord_library=())
    if has_fretboard(source):
        return target
    return replace(target, frets=MAX_FRET, view=tuple(dict.fromkeys((*source.view, "tablature"))))
