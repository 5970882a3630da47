"""Which tracks are fingered, and the default tuning of one whose strings are unknown."""

from collections import Counter

from gtr_ctrl.fingering.shapes import ChordNote, FretboardSpec, adapt_chord
from gtr_ctrl.score import Track
from gtr_ctrl.score.instruments import BASS, GUITAR, find_main_program
from gtr_ctrl.score.tunings import BASS_TUNINGS, GUITAR_TUNINGS, MAX_BASS_PITCH

_PROGRAMS = {GUITAR: range(24, 32), BASS: range(32, 40)}


def _lower_tuning(tuning: tuple[int, ...], semitones: int) -> tuple[int, ...]:
    return tuple(pitch - semitones for pitch in tuning)


# In order of preference, each with the share of the notes that it must save to be chosen over the first.
_CANDIDATE_TUNINGS = {
    GUITAR: {
        GUITAR_TUNINGS["standard"]: 0.0,
        _lower_tuning(GUITAR_TUNINGS["standard"], 1): 0.001,
        GUITAR_TUNINGS["drop-d"]: 0.001,
        _lower_tuning(GUITAR_TUNINGS["standard"], 2): 0.005,
        _lower_tuning(GUITAR_TUNINGS["drop-d"], 1): 0.005,
        _lower_tuning(GUITAR_TUNINGS["drop-d"], 2): 0.005,
        GUITAR_TUNINGS["seven-string"]: 0.005,
        GUITAR_TUNINGS["drop-a"]: 0.01,
        GUITAR_TUNINGS["dadgad"]: 0.02,
        GUITAR_TUNINGS["open-g"]: 0.02,
        GUITAR_TUNINGS["open-d"]: 0.02,
        GUITAR_TUNINGS["eight-string"]: 0.03,
    },
    BASS: {
        BASS_TUNINGS["bass"]: 0.0,
        _lower_tuning(BASS_TUNINGS["bass"], 1): 0.001,
        BASS_TUNINGS["bass-drop-d"]: 0.001,
        BASS_TUNINGS["bass-five-string"]: 0.002,
        BASS_TUNINGS["bass-drop-a"]: 0.01,
        BASS_TUNINGS["bass-six-string"]: 0.01,
    },
}


def get_fretted_family(track: Track) -> str | None:
    """Return GUITAR or BASS by the track's MIDI program, or None for any other instrument."""
    program = None if track.drums else find_main_program(track)
    return next((family for family, programs in _PROGRAMS.items() if program in programs), None)


def get_tuning_family(tuning: tuple[int, ...]) -> str:
    """Return GUITAR or BASS."""
    return BASS if max(tuning) <= MAX_BASS_PITCH else GUITAR


def choose_tuning(track: Track, capo: int) -> tuple[int, ...]:
    """Return the common tuning in which the fewest notes of `track` are unplayable."""
    beat_counts = Counter(beat.notes for bar in track.bars for voice in bar.voices for beat in voice)
    chord_counts: Counter[tuple[int, ...]] = Counter()
    for notes, count in beat_counts.items():
        pitches = tuple(sorted(track.pitch(note.string, note.fret) for note in notes if not note.dead))
        chord_counts[pitches] += count
    note_count = sum(len(pitches) * count for pitches, count in chord_counts.items())
    costs: dict[tuple[int, ...], float] = {}
    for tuning, min_share in _CANDIDATE_TUNINGS[get_fretted_family(track) or GUITAR].items():
        cost = min_share * note_count
        best_cost = min(costs.values(), default=float("inf"))
        fretboard = FretboardSpec(tuple(pitch + capo for pitch in tuning), capo)
        for pitches, count in sorted(chord_counts.items()):  # the lowest notes reject a tuning soonest
            if cost >= best_cost:
                break
            chord = tuple(map(ChordNote, pitches))
            cost += count * sum(old != new for old, new in zip(chord, adapt_chord(chord, fretboard), strict=True))
        costs[tuning] = cost
    return min(costs, key=costs.__getitem__)
