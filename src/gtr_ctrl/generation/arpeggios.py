"""Marking arpeggios as let ring. Without it, playback cuts off each note at the next one."""

from collections.abc import Sequence
from itertools import pairwise

from gtr_ctrl.score import Beat, Note, Score, TrackBar, replace
from gtr_ctrl.score.instruments import CLEAN, LEAD
from gtr_ctrl.score.playability import is_playable_chord
from gtr_ctrl.tokenization.compact.header import Header
from gtr_ctrl.tokenization.compact.track_controls import TrackControls

_MIN_ONSET_COUNT = 4
_MIN_STRING_COUNT = 3
_MIN_STRING_CHANGE_SHARE = 0.8  # of consecutive onsets
_MAX_CHORD_SIZE = 2  # a bass note and a melody note may be picked together


def mark_arpeggios(
    score: Score, header: Header, bar_controls: Sequence[Sequence[TrackControls]], use_defaults: bool
) -> Score:
    """Return `score` with let ring in the bars whose controls ask for it. `bar_controls` is indexed by bar, then track.

    With `use_defaults`, so are the arpeggios of a clean guitar that is not a lead, unless its controls exclude that.
    """
    tracks = []
    for track_index, (track, track_header) in enumerate(zip(score.tracks, header.all_tracks, strict=True)):
        rings_by_default = use_defaults and track_header.instrument == CLEAN and track_header.role != LEAD
        track_bars = []
        for track_bar, bar, controls in zip(track.bars, score.bars, bar_controls, strict=True):
            _, texture, technique, _ = controls[track_index]
            may_ring = rings_by_default and technique not in ("plain", "palm-mute") and texture != "riff"
            rings = texture == "arpeggio" or technique == "let-ring"
            if rings or (may_ring and is_arpeggio(track_bar, bar.metre.ticks)):
                track_bars.append(_add_let_ring(track_bar))
            else:
                track_bars.append(track_bar)
        tracks.append(replace(track, bars=tuple(track_bars)))
    return replace(score, tracks=tuple(tracks))


def is_arpeggio(bar: TrackBar, bar_ticks: int) -> bool:
    """Return whether `bar` picks the strings of a held chord shape in turn. The shape may change at the half bar."""
    onsets = [(tick, beat.notes) for tick, beat in bar.timed_beats() if any(not note.tie for note in beat.notes)]
    notes = [note for _, chord in onsets for note in chord]
    if len(onsets) < _MIN_ONSET_COUNT or len({note.string for note in notes}) < _MIN_STRING_COUNT:
        return False
    if any(map(_is_damped, notes)) or 4 * sum(len(chord) > _MAX_CHORD_SIZE for _, chord in onsets) > len(onsets):
        return False
    strings = [{note.string for note in chord} for _, chord in onsets]
    if sum(first != second for first, second in pairwise(strings)) < _MIN_STRING_CHANGE_SHARE * (len(onsets) - 1):
        return False
    return all(
        is_playable_chord(note.fret for tick, chord in onsets if 2 * tick // bar_ticks == half for note in chord)
        for half in range(2)
    )


def _is_damped(note: Note) -> bool:
    return note.dead or note.palm_mute or note.staccato


def _add_let_ring(bar: TrackBar) -> TrackBar:
    """Return `bar` with let ring on every note that is not damped."""

    def mark_beat(beat: Beat) -> Beat:
        notes = [note if _is_damped(note) else replace(note, let_ring=True) for note in beat.notes]
        return replace(beat, notes=tuple(notes))

    return replace(bar, voices=tuple(tuple(map(mark_beat, voice)) for voice in bar.voices))
