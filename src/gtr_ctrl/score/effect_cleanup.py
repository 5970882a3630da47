"""Removal of generated effects that are unplayable or that clutter the tab."""

from collections.abc import Sequence
from itertools import pairwise

from gtr_ctrl.score import Beat, Note, Track, TrackBar, replace
from gtr_ctrl.score.playability import HARMONIC_FRETS, MAX_FRET


def clear_ghost_notes(track: Track) -> Track:
    """Return `track` without ghost flags if most of its notes have one.

    Some transcribers lower a part's volume by making every note a ghost note, which fills the tab with brackets.
    """
    ghost_flags = [note.ghost for bar in track.bars for _, beat in bar.timed_beats() for note in beat.notes]
    if 2 * sum(ghost_flags) <= len(ghost_flags):
        return track

    def clear_beat(beat: Beat) -> Beat:
        return replace(beat, notes=tuple(replace(note, ghost=False) for note in beat.notes))

    bars = [replace(bar, voices=tuple(tuple(map(clear_beat, voice)) for voice in bar.voices)) for bar in track.bars]
    return replace(track, bars=tuple(bars))


def remove_invalid_effects(
    bars: Sequence[TrackBar], drums: bool, following_bars: Sequence[TrackBar] = (), *, capo: int = 0
) -> tuple[TrackBar, ...]:
    """Return `bars` without unplayable effects. `following_bars` supplies the targets of links from the last beat.

    The model generates a hammer-on or slide before its target note, so the target can be missing.
    """
    cleaned_bars = []
    for bar, next_bar in pairwise((*bars, following_bars[0] if following_bars else TrackBar())):
        voices = []
        for voice_index, voice in enumerate(bar.voices):
            next_voice = next_bar.voices[voice_index] if voice_index < len(next_bar.voices) else ()
            beat_pairs = zip(voice, (*voice[1:], next(iter(next_voice), None)), strict=False)
            beats = [
                _clean_drum_beat(beat) if drums else _clean_beat(beat, next_beat, MAX_FRET - capo)
                for beat, next_beat in beat_pairs
            ]
            voices.append(tuple(beats))
        cleaned_bars.append(replace(bar, voices=tuple(voices)))
    return tuple(cleaned_bars)


def _clean_drum_beat(beat: Beat) -> Beat:
    notes = [
        Note(note.string, note.fret, ghost=note.ghost, accent=note.accent, grace=note.grace) for note in beat.notes
    ]
    return Beat(beat.duration, tuple(notes))


def _clean_beat(beat: Beat, next_beat: Beat | None, max_fret: int) -> Beat:
    # Most notes have no effect, and skip the cleanup.
    notes = [
        note if note == Note(note.string, note.fret) else _clean_note(note, next_beat, max_fret) for note in beat.notes
    ]
    return replace(beat, notes=tuple(notes), strum=beat.strum if len(notes) > 1 else None)


def _clean_note(note: Note, next_beat: Beat | None, max_fret: int) -> Note:
    target = next((other for other in next_beat.notes if other.string == note.string), None) if next_beat else None
    has_target = target is not None and not target.tie and target.fret != note.fret
    is_fretted = note.fret > 0
    lacks_node = note.harmonic and note.harmonic.kind == "natural" and note.fret not in HARMONIC_FRETS
    slides = [slide for slide in note.slides if (has_target if slide in ("shift", "legato") else is_fretted)]
    return replace(
        note,
        hammer=note.hammer and has_target,
        slides=tuple(slides),
        bend=note.bend if is_fretted and not note.dead else None,
        vibrato=note.vibrato if is_fretted else None,
        harmonic=None if lacks_node or note.dead else note.harmonic,
        grace=note.grace if note.grace and note.grace.fret <= max_fret and not note.tie else None,
        trill=note.trill if note.trill and note.trill.fret != note.fret and note.trill.fret <= max_fret else None,
    )
