"""Control constraints on the chords of a pitched track: its texture, and the tones of the requested chords."""

from abc import abstractmethod
from functools import lru_cache

from gtr_ctrl.generation.constraints.base import Constraint
from gtr_ctrl.generation.constraints.track_state import CHORD_TYPES, FretsByString, TrackBarState
from gtr_ctrl.score import QUARTER
from gtr_ctrl.score.harmony import to_pitch_class_set
from gtr_ctrl.tokenization.compact.bar_encoding import DURATION_TICKS
from gtr_ctrl.tokenization.compact.vocabulary import AGAIN, TOKEN_TYPES

_MAX_FRET_DISTANCE = 3  # within a chord shape that these constraints lead to
_MAX_THUMB_PITCH = 52  # this and the next are MIDI pitches without the transposition
_MIN_MELODY_PITCH = 59


@lru_cache(maxsize=4096)
def _can_add_tones(open_pitches: tuple[int, ...], frets: frozenset[int], pitch_classes: int) -> bool:
    """Return whether strings with `open_pitches` can add `pitch_classes` to a shape that already holds `frets`."""
    if not pitch_classes:
        return True
    if pitch_classes.bit_count() > len(open_pitches):
        return False
    for fret in range(max(frets, default=12) + _MAX_FRET_DISTANCE + 1):
        shape = (frets | {fret}) - {0}
        tone = 1 << (open_pitches[0] + fret) % 12
        is_reachable = not shape or max(shape) - min(shape) <= _MAX_FRET_DISTANCE
        if tone & pitch_classes and is_reachable and _can_add_tones(open_pitches[1:], shape, pitch_classes & ~tone):
            return True
    return _can_add_tones(open_pitches[1:], frets, pitch_classes)


class ChordShapeConstraint(Constraint):
    """Lets a beat's notes grow only towards an acceptable chord, and end only as one. Rests and ties are exempt."""

    def __init__(self, state: TrackBarState) -> None:
        self._state = state

    @abstractmethod
    def _is_complete(self, pitches: list[int]) -> bool:
        """Return whether the current beat may consist of `pitches`, the lowest string first."""

    @abstractmethod
    def _can_extend(self, pitches: list[int], frets: FretsByString) -> bool:
        """Return whether notes on higher strings can complete `pitches`, which are not complete."""

    def is_allowed(self, token: int) -> bool:
        state = self._state
        token_type = TOKEN_TYPES[token]
        if token_type == "voice":
            return False
        if token_type == "tie" or state.has_tie:
            return True
        if token_type not in CHORD_TYPES:
            return not state.frets or self._is_complete(state.pitches)
        pitches = state.get_pitches_after(token)
        return self._is_complete(pitches) or (
            token != AGAIN and self._can_extend(pitches, state.get_frets_after(token))
        )

    def _can_reach(self, frets: FretsByString, pitch_classes: int) -> bool:
        """Return whether the strings above `frets` can add `pitch_classes`."""
        open_pitches = tuple(pitch for index, pitch in self._state.open_pitches.items() if index < min(frets))
        return _can_add_tones(open_pitches, frozenset(frets.values()) - {0}, pitch_classes)

    def _count_higher_strings(self, frets: FretsByString) -> int:
        return min(frets) - min(self._state.open_pitches)

    def _count_earlier_onsets(self) -> tuple[int, int]:
        """Return the number of onsets before the current beat, and the number of single notes among them."""
        onsets = self._state.earlier_onsets
        return len(onsets), sum(len(frets) == 1 for frets in onsets)


class SingleNotesConstraint(ChordShapeConstraint):
    """One note at a time."""

    def _is_complete(self, pitches: list[int]) -> bool:
        return len(pitches) == 1

    def _can_extend(self, pitches: list[int], frets: FretsByString) -> bool:
        return False


class PowerChordsConstraint(ChordShapeConstraint):
    """Every onset is a root with its fifth, above or below it."""

    def _is_complete(self, pitches: list[int]) -> bool:
        return {(pitch - min(pitches)) % 12 for pitch in pitches} in ({0, 7}, {0, 5})

    def _can_extend(self, pitches: list[int], frets: FretsByString) -> bool:
        return len(pitches) == 1 and self._can_reach(frets, to_pitch_class_set([pitches[0] + 7]))


class FullChordsConstraint(ChordShapeConstraint):
    """Every onset has at least three pitch classes."""

    def _is_complete(self, pitches: list[int]) -> bool:
        return to_pitch_class_set(pitches).bit_count() >= 3

    def _can_extend(self, pitches: list[int], frets: FretsByString) -> bool:
        return to_pitch_class_set(pitches).bit_count() + self._count_higher_strings(frets) >= 3


class RiffConstraint(ChordShapeConstraint):
    """Mixes single notes and chords: more than a third of the onsets are single notes, but not all."""

    def _is_complete(self, pitches: list[int]) -> bool:
        onset_count, single_count = self._count_earlier_onsets()
        if len(pitches) > 1:
            return onset_count == 0 or 3 * single_count > onset_count
        is_chord_due = 2 * self._state.end_tick > self._state.bar_ticks and single_count >= 0.8 * onset_count
        return onset_count == 0 or not is_chord_due

    def _can_extend(self, pitches: list[int], frets: FretsByString) -> bool:
        return len(pitches) == 1 and self._count_higher_strings(frets) > 0


class ArpeggioConstraint(ChordShapeConstraint):
    """Single notes that change string, so that they can ring together. The first onset is free."""

    def is_allowed(self, token: int) -> bool:
        onsets = self._state.earlier_onsets
        if TOKEN_TYPES[token] in ("note", "again") and onsets:
            return self._state.get_frets_after(token).keys() != onsets[-1].keys() and super().is_allowed(token)
        return super().is_allowed(token)

    def _is_complete(self, pitches: list[int]) -> bool:
        return len(pitches) == 1 or not self._state.earlier_onsets

    def _can_extend(self, pitches: list[int], frets: FretsByString) -> bool:
        return False


class FingerstyleConstraint(ChordShapeConstraint):
    """The bar opens with a bass note and a melody note together, and continues mostly in single notes."""

    def _is_complete(self, pitches: list[int]) -> bool:
        state = self._state
        onset_count, single_count = self._count_earlier_onsets()
        melody_pitch = _MIN_MELODY_PITCH + state.transposition
        if onset_count == 0:
            return self._starts_with_thumb(pitches) and max(pitches) >= max(melody_pitch, pitches[0] + 13)
        if len(pitches) > 1 and 2 * single_count <= onset_count:
            return False
        has_melody = any(max(state.to_pitches(frets)) >= melody_pitch for frets in state.earlier_onsets[1:])
        return has_melody or max(pitches) >= melody_pitch or 2 * state.start_tick < state.bar_ticks

    def _can_extend(self, pitches: list[int], frets: FretsByString) -> bool:
        return not self._state.earlier_onsets and len(pitches) == 1 and self._starts_with_thumb(pitches)

    def _starts_with_thumb(self, pitches: list[int]) -> bool:
        return len(pitches) <= 3 and pitches[0] <= _MAX_THUMB_PITCH + self._state.transposition


class ChordTonesConstraint(ChordShapeConstraint):
    """Sounds each of `chord_tones`, the pitch class bitmasks of chords that divide the bar evenly.

    While tones are missing, a strummed chord has to supply all of them. Any other onset has to supply one if the
    chord's span would otherwise end too soon. `texture` is the one that the model is conditioned on.
    """

    def __init__(self, state: TrackBarState, chord_tones: tuple[int, ...], texture: str | None) -> None:
        super().__init__(state)
        self._missing_tones = list(chord_tones)  # before the current beat
        self._is_strummed = texture in ("chords", "power-chords")
        self._is_arpeggio = texture == "arpeggio"

    def is_allowed(self, token: int) -> bool:
        state = self._state
        if self._is_arpeggio and TOKEN_TYPES[token] == "duration":  # leave a beat for each missing tone
            chord_index = state.end_tick * len(self._missing_tones) // state.bar_ticks
            missing_tones = self._missing_tones[chord_index]
            if chord_index == self._get_chord_index():
                missing_tones &= ~to_pitch_class_set(state.pitches)
            if state.end_tick + DURATION_TICKS[token] * missing_tones.bit_count() > self._get_end_tick(chord_index):
                return False
        return super().is_allowed(token)

    def advance(self, token: int) -> None:
        if TOKEN_TYPES[token] == "duration":
            self._missing_tones[self._get_chord_index()] &= ~to_pitch_class_set(self._state.pitches)

    def _is_complete(self, pitches: list[int]) -> bool:
        state = self._state
        missing_before = self._missing_tones[self._get_chord_index()]
        missing_after = missing_before & ~to_pitch_class_set(pitches)
        if self._is_strummed or len(pitches) >= 3:
            return not missing_after
        remaining_ticks = self._get_end_tick(self._get_chord_index()) - state.end_tick
        remaining_beat_count = max(remaining_ticks, 0) // (state.end_tick - state.start_tick)
        has_progress = remaining_ticks > 0 and missing_after != missing_before
        return has_progress or missing_after.bit_count() <= remaining_beat_count

    def _can_extend(self, pitches: list[int], frets: FretsByString) -> bool:
        if self._is_arpeggio:
            return False
        missing_tones = self._missing_tones[self._get_chord_index()]
        onset_count, single_count = self._count_earlier_onsets()
        if (
            not self._is_strummed
            and len(pitches) == 1
            and single_count == onset_count > 1
            and missing_tones.bit_count() < 2
        ):
            return False  # an arpeggio takes another note instead of growing into a chord
        return self._can_reach(frets, missing_tones & ~to_pitch_class_set(pitches))

    def _get_end_tick(self, chord_index: int) -> int:
        return (chord_index + 1) * self._state.bar_ticks // len(self._missing_tones)

    def _get_chord_index(self) -> int:
        return self._state.start_tick * len(self._missing_tones) // self._state.bar_ticks


class ChordOpeningConstraint(Constraint):
    """Starts each of the bar's `chord_count` chords with an onset. `HarmonyConstraint` selects its pitch."""

    def __init__(self, state: TrackBarState, chord_count: int) -> None:
        self._state = state
        self._chord_count = chord_count

    def is_allowed(self, token: int) -> bool:
        state = self._state
        token_type = TOKEN_TYPES[token]
        if state.beat_count and not state.frets and self._is_first_beat_of_chord():
            return token_type in ("note", "again")
        if token_type != "duration":
            return True
        chord_ticks = state.bar_ticks // self._chord_count
        # A change between two eighth notes, as with three chords in 4/4, is played late instead of in tuplets.
        is_on_grid = chord_ticks % (QUARTER // 2) == 0
        return not is_on_grid or state.end_tick % chord_ticks + DURATION_TICKS[token] <= chord_ticks

    def _is_first_beat_of_chord(self) -> bool:
        state = self._state
        if state.voice_index or state.beat_count == 1:
            return not state.voice_index
        previous_beat, beat = state.first_voice_beats[-2:]
        return len({tick * self._chord_count // state.bar_ticks for tick in (previous_beat[0], beat[0])}) == 2
