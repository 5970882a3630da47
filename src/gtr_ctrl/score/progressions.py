"""Chord progressions in a key: the twelve-bar blues, cadences, and whether chords contradict a key."""

from collections.abc import Sequence

from gtr_ctrl.score.harmony import BLUES, Chord, Key, to_pitch_class_set

type Progression = tuple[tuple[Chord, ...], ...]  # the chords of each bar

# Semitones from the tonic to a chord's root.
_TONIC = 0
_SUBDOMINANT = 5
_DOMINANT = 7
_TWELVE_BAR_ROOTS = (*[_TONIC] * 4, *[_SUBDOMINANT] * 2, *[_TONIC] * 2, _DOMINANT, _SUBDOMINANT, _TONIC, _DOMINANT)
_CADENTIAL_ROOTS = (1, _SUBDOMINANT, _DOMINANT, 10, 11)
# The chord that leads to the tonic, for the modes without a major chord on the dominant.
_CADENCE_ROOT_BY_MODE = {
    "minor": 10,
    "dorian": 10,
    "mixolydian": 10,
    "phrygian": 1,
    "phrygian dominant": 1,
    "locrian": 1,
}
_DOMINANT_QUALITIES = ("7", "9", "13", "7#9")
_BLUES_MODES = (BLUES, "minor pentatonic")  # played over major and minor chords alike


def _build_chord(key: Key, semitones: int, quality: str) -> Chord:
    """Return the chord `semitones` above the tonic, spelled in `key`."""
    root = (key.tonic + semitones) % 12
    return Chord(root, quality, symbol=key.spell_note(root) + quality)


def build_twelve_bar(key: Key) -> Progression:
    """Return a twelve-bar blues with a turnaround. In a minor key, the tonic and the subdominant are minor."""
    is_minor = key.minor and key.mode not in _BLUES_MODES
    return tuple(
        (_build_chord(key, root, "m7" if is_minor and root != _DOMINANT else "7"),) for root in _TWELVE_BAR_ROOTS
    )


def find_blues_key(chords: Sequence[Chord]) -> Key | None:
    """Return the blues key of dominant seventh chords on I and IV, and optionally V, that start on I."""
    tonic = chords[0].root
    intervals = {(chord.root - tonic) % 12 for chord in chords}
    is_blues = intervals - {_DOMINANT} == {_TONIC, _SUBDOMINANT}
    return Key(tonic, BLUES) if is_blues and all(chord.quality in _DOMINANT_QUALITIES for chord in chords) else None


def contradicts_key(progression: Progression, key: Key) -> bool:
    """Return whether `progression` lacks the tonic chord of `key`, and most of its chords are outside the key.

    Borrowed chords and secondary dominants are normal, so a few chords outside the key are no contradiction.
    """
    scale = key.diatonic_key.pitch_classes
    chords = {Chord(chord.root, chord.quality) for bar_chords in progression for chord in bar_chords}
    foreign_chords = {chord for chord in chords if _get_triad(chord) & ~scale}
    tonic_candidates = chords if key.mode in _BLUES_MODES else chords - foreign_chords
    return all(chord.root != key.tonic for chord in tonic_candidates) and 2 * len(foreign_chords) > len(chords)


def _get_triad(chord: Chord) -> int:
    """Return the pitch classes of `chord` without its sixths, sevenths and ninths."""
    return chord.pitch_classes & to_pitch_class_set(chord.root + interval for interval in (0, *range(3, 9)))


def select_final_chord(key: Key, progression: Progression) -> Chord:
    """Return the tonic chord as `progression` has it, such as E5 or E7, or else the tonic chord of `key`."""
    chords = (chord for bar_chords in progression for chord in bar_chords)
    default = Chord(key.tonic, "5") if key.mode == "locrian" else key.tonic_chord  # a diminished chord is no ending
    return next((chord for chord in chords if chord.bass == chord.root == key.tonic), default)


def is_cadential(chord: Chord, key: Key) -> bool:
    """Return whether `chord` followed by the tonic is an authentic, plagal, backdoor or Phrygian cadence."""
    return (chord.root - key.tonic) % 12 in _CADENTIAL_ROOTS


def get_cadence_chord(key: Key) -> Chord:
    """Return the chord that precedes the final tonic."""
    if key.mode == BLUES:
        return _build_chord(key, _DOMINANT, "7")
    return _build_chord(key, _CADENCE_ROOT_BY_MODE.get(key.diatonic_key.mode, _DOMINANT), "")
