"""Named tunings, as MIDI pitches from string 1."""

GUITAR_TUNINGS = {
    "standard": (64, 59, 55, 50, 45, 40),
    "drop-d": (64, 59, 55, 50, 45, 38),
    "seven-string": (64, 59, 55, 50, 45, 40, 35),
    "drop-a": (64, 59, 55, 50, 45, 40, 33),
    "seven-string-drop-d": (64, 59, 55, 50, 45, 38, 33),
    "eight-string": (64, 59, 55, 50, 45, 40, 35, 30),
    "double-drop-d": (62, 59, 55, 50, 45, 38),
    "dadgad": (62, 57, 55, 50, 45, 38),
    "open-g": (62, 59, 55, 50, 43, 38),
    "open-d": (62, 57, 54, 50, 45, 38),
    "open-c": (64, 60, 55, 48, 43, 36),
    "lute": (64, 59, 54, 50, 45, 40),
}
BASS_TUNINGS = {
    "bass": (43, 38, 33, 28),
    "bass-drop-d": (43, 38, 33, 26),
    "bass-five-string": (43, 38, 33, 28, 23),
    "bass-drop-a": (43, 38, 33, 28, 21),
    "bass-five-string-drop-d": (43, 38, 33, 26, 21),
    "bass-six-string": (48, 43, 38, 33, 28, 23),
}
TUNINGS = GUITAR_TUNINGS | BASS_TUNINGS
MAX_BASS_PITCH = 48  # of the highest open string: the C of a six-string bass
DRUM_TUNING = (0,) * 6  # one entry for each line of a drum tab


def _get_intervals(tuning: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(pitch - tuning[0] for pitch in tuning)


_NAME_BY_INTERVALS = {_get_intervals(tuning): name for name, tuning in TUNINGS.items()}


def identify_tuning(tuning: tuple[int, ...]) -> tuple[str, int] | None:
    """Return the name of the tuning with the same intervals and the transposition from it in semitones, or None."""
    name = _NAME_BY_INTERVALS.get(_get_intervals(tuning))
    return None if name is None else (name, tuning[0] - TUNINGS[name][0])


def derive_bass_tuning(guitar_tuning: tuple[int, ...]) -> tuple[int, ...]:
    """Return a bass tuning in fourths from an octave below the guitar's lowest string, dropped if the guitar's is."""
    lowest_pitch = guitar_tuning[-1] - 12
    is_drop_tuning = len(guitar_tuning) > 1 and guitar_tuning[-2] - guitar_tuning[-1] >= 7
    undropped_pitch = lowest_pitch + 2 if is_drop_tuning else lowest_pitch
    string_count = 5 if len(guitar_tuning) > 6 else 4
    return (*(undropped_pitch + 5 * fourths for fourths in range(string_count - 1, 0, -1)), lowest_pitch)
