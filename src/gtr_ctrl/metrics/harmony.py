"""Adherence of notes to a key or a chord progression."""

from collections import defaultdict
from collections.abc import Sequence

from gtr_ctrl.analysis.harmony import MIN_CHORD_TONE_SHARE
from gtr_ctrl.score import Score
from gtr_ctrl.score.harmony import Chord, Key


def _list_pitched_onsets(score: Score) -> list[tuple[int, float, int]]:
    """Return (bar index, onset as a fraction of the bar, pitch class) for each note that is neither dead nor tied."""
    return [
        (bar_index, tick / score.bars[bar_index].metre.ticks, track.pitch(note.string, note.fret) % 12)
        for track in score.tracks
        if not track.drums
        for bar_index, bar in enumerate(track.bars)
        for tick, beat in bar.timed_beats()
        for note in beat.notes
        if not note.dead and not note.tie
    ]


def compute_in_key_share(score: Score, key: Key) -> float | None:
    """Return the fraction of note onsets that are in `key`, or None without pitched notes."""
    scale = key.pitch_classes
    is_in_key = [scale >> pitch_class & 1 for _, _, pitch_class in _list_pitched_onsets(score)]
    return sum(is_in_key) / len(is_in_key) if is_in_key else None


def compute_chord_fit(score: Score, chords: Sequence[Sequence[Chord]]) -> float | None:
    """Return the fraction of sounding bars in which at least MIN_CHORD_TONE_SHARE of the onsets are chord tones.

    `chords` has the chords of each bar, and repeats cyclically. Return None without pitched notes.
    """
    matches_by_bar: defaultdict[int, list[int]] = defaultdict(list)
    for bar_index, position, pitch_class in _list_pitched_onsets(score):
        bar_chords = chords[bar_index % len(chords)]
        chord = bar_chords[int(position * len(bar_chords)) % len(bar_chords)]
        matches_by_bar[bar_index].append(chord.pitch_classes >> pitch_class & 1)
    fits = [sum(matches) >= MIN_CHORD_TONE_SHARE * len(matches) for matches in matches_by_bar.values()]
    return sum(fits) / len(fits) if fits else None
