"""Soft constraints on pitch classes: the scale, the chords, and a bass that follows the guitars."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gtr_ctrl.generation.constraints.base import Constraint
from gtr_ctrl.generation.constraints.track_state import CHORD_TYPES, EFFECT_TYPES, TrackBarState
from gtr_ctrl.score.harmony import ALL_PITCH_CLASSES, Chord, to_pitch_class_set, transpose_pitch_classes
from gtr_ctrl.tokenization.compact.bar_encoding import DURATION_TICKS, ParsedTrackBar
from gtr_ctrl.tokenization.compact.vocabulary import TOKEN_PITCHES, TOKEN_TYPES, TOKEN_VALUES

_OUT_OF_SCALE_SHARE = 0.06  # of a take's notes may be fifths of power chords that are outside the scale
_PASSING_NOTE_SHARE = 1 / 3  # of a track's notes in a bar may be outside the chord
_MAX_CHORD_OVERLAP = 0.5  # how much of the next chord's span a beat may cover
_UNMATCHED_BASS_SHARE = 0.3  # of a bass's notes in a bar may differ from the guitars' pitch classes
_MIN_SOLO_PITCH = 59  # single notes from this MIDI pitch up count as a solo


@dataclass(slots=True)
class OutOfScaleBudget:
    """How many notes may still leave the scale. Each note adds a fraction, and it carries over tracks and bars."""

    note_count: float = 0.0


class HarmonyConstraint(Constraint):
    """Keeps notes in `chords`, which divide the bar evenly, or without chords in `scale`, a pitch class bitmask.

    If `plays_chord_root` is true, the first note under each chord must be its bass note; without chords, the first
    note must have the pitch class `first_root`, if given. `advance` updates `budget`.
    """

    def __init__(
        self,
        state: TrackBarState,
        budget: OutOfScaleBudget,
        scale: int = ALL_PITCH_CLASSES,
        chords: tuple[Chord, ...] = (),
        *,
        plays_chord_root: bool = False,
        first_root: int | None = None,
    ) -> None:
        self._state = state
        self._budget = budget
        self._scale = scale
        self._chords = chords
        self._plays_chord_root = plays_chord_root
        self._first_root = first_root
        self._note_count = 0
        self._passing_note_count = 0
        self._last_pitch = 0
        self._last_chord_index = -1  # of the chord under the latest note

    def is_allowed(self, token: int) -> bool:
        if self._state.is_drums:
            return True
        token_type = TOKEN_TYPES[token]
        if token_type in CHORD_TYPES:
            pitches = self._state.get_pitches_after(token)
            is_onset = token_type != "tie"
            return self._fits_chord(pitches, is_onset) if self._chords else self._fits_scale(pitches, is_onset)
        if token_type in EFFECT_TYPES and (interval := _get_effect_interval(token)) is not None:
            pitch_class_mask = 1 << (self._last_pitch + interval) % 12
            return bool(pitch_class_mask & (self._scale | self._get_chord_pitch_classes()))
        return True

    def advance(self, token: int) -> None:
        token_type = TOKEN_TYPES[token]
        if token_type in ("note", "tie"):
            self._last_pitch = self._state.get_pitch(token)
        if token_type != "note":
            return
        pitch_class_mask = 1 << self._last_pitch % 12
        self._last_chord_index = self._get_chord_index()
        self._note_count += 1
        if not pitch_class_mask & self._get_chord_pitch_classes():
            self._passing_note_count += 1
        cost = 0 if pitch_class_mask & self._scale else 1
        self._budget.note_count += _OUT_OF_SCALE_SHARE - cost

    def _fits_scale(self, pitches: list[int], is_onset: bool) -> bool:
        root = pitches[0] % 12
        if self._plays_chord_root and self._note_count == 0 and self._first_root not in (None, root):
            return False
        pitch_classes = to_pitch_class_set(pitches)
        if not is_onset or not pitch_classes & ~self._scale:
            return True
        is_power_chord = pitch_classes == to_pitch_class_set((root, root + 7))
        return is_power_chord and bool(self._scale & 1 << root) and self._budget.note_count >= 1

    def _fits_chord(self, pitches: list[int], is_onset: bool) -> bool:
        chord_index = self._get_chord_index()
        chord = self._chords[chord_index]
        starts_chord = chord_index > self._last_chord_index
        if starts_chord and is_onset and self._plays_chord_root and pitches[0] % 12 != chord.bass:
            return False
        pitch_classes = to_pitch_class_set(pitches)
        if not pitch_classes & ~chord.pitch_classes:
            return True
        is_passing_note = len(pitches) == 1 and not starts_chord and bool(pitch_classes & self._scale)
        is_within_share = self._passing_note_count + 1 <= _PASSING_NOTE_SHARE * (self._note_count + 1)
        return is_passing_note and (is_within_share or not is_onset)

    def _get_chord_index(self) -> int:
        return self._state.start_tick * len(self._chords) // self._state.bar_ticks

    def _get_chord_pitch_classes(self) -> int:
        return self._chords[self._get_chord_index()].pitch_classes if self._chords else 0


def _get_effect_interval(token: int) -> int | None:
    """Return the semitones from a note to the other pitch that this effect sounds, or None if it sounds no other."""
    match TOKEN_VALUES[token]:
        case ("trill", int(semitones)) | ("grace", (_, int(semitones))):
            return semitones
        case ("bend", (_, int(cents))):
            return cents // 100
    return None


class ChordChangeConstraint(Constraint):
    """Rejects a duration that would cover most of the next of the bar's `chord_count` chords."""

    def __init__(self, state: TrackBarState, chord_count: int) -> None:
        self._state = state
        self._chord_count = chord_count

    def is_allowed(self, token: int) -> bool:
        if TOKEN_TYPES[token] != "duration":
            return True
        state = self._state
        next_chord_index = state.end_tick * self._chord_count // state.bar_ticks + 1
        # In units of one chord's span.
        end_position: float = (state.end_tick + DURATION_TICKS[token]) * self._chord_count / state.bar_ticks
        return end_position <= next_chord_index + _MAX_CHORD_OVERLAP


def collect_guitar_pitch_classes(guitar_bars: Iterable[ParsedTrackBar], transposition: int) -> dict[int, int]:
    """Return the guitars' pitch class bitmask by onset tick. It excludes solos, which a bass does not follow."""
    pitch_classes_by_tick: dict[int, int] = {}
    for bar in guitar_bars:
        for tick, (lowest_token, pitch_classes) in zip(bar.onsets, bar.harmony, strict=True):
            if lowest_token and (pitch_classes.bit_count() > 1 or TOKEN_PITCHES[lowest_token] < _MIN_SOLO_PITCH):
                transposed = transpose_pitch_classes(pitch_classes, transposition)
                pitch_classes_by_tick[tick] = pitch_classes_by_tick.get(tick, 0) | transposed
    return pitch_classes_by_tick


class BassFollowsGuitarsConstraint(Constraint):
    """Limits the bass notes that match none of `guitar_pitch_classes`, a bitmask by onset tick."""

    def __init__(self, state: TrackBarState, guitar_pitch_classes: Mapping[int, int]) -> None:
        self._state = state
        self._guitar_pitch_classes = guitar_pitch_classes
        self._note_count = 0
        self._unmatched_count = 0

    def is_allowed(self, token: int) -> bool:
        if TOKEN_TYPES[token] not in ("note", "again") or self._matches_guitars(self._state.get_pitches_after(token)):
            return True
        return self._unmatched_count + 1 <= _UNMATCHED_BASS_SHARE * (self._note_count + 1)

    def advance(self, token: int) -> None:
        if TOKEN_TYPES[token] == "note":
            self._note_count += 1
            if not self._matches_guitars([self._state.get_pitch(token)]):
                self._unmatched_count += 1

    def _matches_guitars(self, pitches: list[int]) -> bool:
        guitar_pitch_classes = self._guitar_pitch_classes.get(self._state.start_tick, ALL_PITCH_CLASSES)
        return bool(to_pitch_class_set(pitches) & guitar_pitch_classes)
