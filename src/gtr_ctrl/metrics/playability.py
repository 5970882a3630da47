"""The playability metric."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from gtr_ctrl.score import Note, Score, Track
from gtr_ctrl.score.drums import get_general_midi_number
from gtr_ctrl.score.instruments import LEADS, PADS, get_track_instrument
from gtr_ctrl.score.playability import is_playable_chord, is_playable_drum_hit


def _is_playable(track: Track, notes: Sequence[Note]) -> bool:
    if track.drums:
        return is_playable_drum_hit({get_general_midi_number(note.fret) for note in notes})
    has_distinct_strings = len({note.string for note in notes}) == len(notes)
    return has_distinct_strings and is_playable_chord([note.fret for note in notes if not note.dead], track.capo)


def compute_playability(score: Score) -> float | None:
    """Return the fraction of guitar, bass and drum onsets that one player can play, or None if there are none.

    The limits are one note per string, five frets, four fingers and fret 24; for drums, two hands and two feet.
    """
    playable_count = onset_count = 0
    for track in score.tracks:
        if get_track_instrument(track) in (LEADS, PADS):
            continue
        for bar, occurrence_count in Counter(track.bars).items():
            notes_by_tick: defaultdict[int, list[Note]] = defaultdict(list)
            for tick, beat in bar.timed_beats():
                if beat.notes and not beat.grace:
                    notes_by_tick[tick] += beat.notes
            for notes in notes_by_tick.values():
                onset_count += occurrence_count
                if _is_playable(track, notes):
                    playable_count += occurrence_count
    return playable_count / onset_count if onset_count else None
