"""Per-bar conditioning. It reaches the network as input features, so it adds no tokens."""

from collections.abc import Sequence
from typing import NamedTuple

from gtr_ctrl.score.harmony import HARMONIC_MINOR_MODES, MODES, Chord, Key, transpose_pitch_classes
from gtr_ctrl.score.sections import SECTION_KINDS
from gtr_ctrl.tokenization.compact.track_controls import TrackControls

LEVEL_COUNT = 5  # quintiles of the training data
MAX_COUNTDOWN = 9  # bars; longer countdowns are clamped to this

# Infilling: the maximum context before and after the gap.
MAX_PREFIX_BARS = 16
MAX_SUFFIX_BARS = 4

# Goals: what follows when a countdown ends. The order determines the feature values.
SECTION = "a new section"
END = "the end"
LOOP = "the first bar again"
GAP = "the bars shown ahead"  # the suffix bars of an infilling gap
GOALS = (SECTION, END, LOOP, GAP)


class BarConditioning(NamedTuple):
    """The controls for one bar. None means unspecified."""

    section_bar_index: int | None = None  # bars since the section began; by default, the previous bar's plus 1
    key: Key | None = None
    chords: tuple[Chord, ...] = ()  # they divide the bar evenly
    next_root: int | None = None  # pitch class of the first bass note of the next bar
    density: int | None = None  # this and the next two are levels in range(LEVEL_COUNT)
    variation: int | None = None
    difficulty: int | None = None
    section: str | None = None  # one of SECTION_KINDS
    goal: str | None = None  # one of GOALS
    bars_to_goal: int = MAX_COUNTDOWN  # including this bar
    is_suffix: bool = False  # fill-in-the-middle: the bar follows the gap, but is encoded before it
    track_controls: tuple[TrackControls, ...] = ()  # by header track index; unspecified for any further tracks

    def to_named_features(self, transposition: int) -> dict[str, int]:
        """Return keywords for `make_feature_row`. Pitch classes are relative to `transposition`, in semitones."""
        return {
            "key_scale": self._encode_scale(transposition),
            "key_tonic": _encode_pitch_class(self.key.tonic if self.key else None, transposition),
            "next_bar_bass": _encode_pitch_class(self.next_root, transposition),
            "density": _encode_level(self.density),
            "variation": _encode_level(self.variation),
            "difficulty": _encode_level(self.difficulty),
            "section": self._encode_section(),
            "goal": self._encode_goal(),
        }

    def to_chord_features(self, transposition: int) -> list[dict[str, int]]:
        """Return keywords for `make_feature_row`, for each chord."""
        features = []
        for chord in self.chords:
            chroma = transpose_pitch_classes(chord.pitch_classes, -transposition)
            features.append(
                {
                    "chord_chroma_low": chroma & 0b111111,
                    "chord_chroma_high": chroma >> 6,
                    "chord_bass": _encode_pitch_class(chord.bass, transposition),
                }
            )
        return features

    def _encode_scale(self, transposition: int) -> int:
        """1 to 12 for the diatonic scales, by the tonic of their relative major; 13 to 24 for harmonic minor."""
        if not self.key:
            return 0
        value = _encode_pitch_class(self.key.tonic - MODES[self.key.mode].tonic_offset, transposition)
        return value + 12 if self.key.mode in HARMONIC_MINOR_MODES else value

    def _encode_section(self) -> int:
        """Two values for each kind of section; the second marks its first bar."""
        if not self.section:
            return 0
        value = 2 * SECTION_KINDS.index(self.section) + 1
        return value + 1 if self.section_bar_index == 0 else value

    def _encode_goal(self) -> int:
        if self.goal:
            return GOALS.index(self.goal) * MAX_COUNTDOWN + min(self.bars_to_goal, MAX_COUNTDOWN) + 1
        return 1 if self.is_suffix else 0


NO_CONDITIONING = BarConditioning()


def _encode_level(level: int | None) -> int:
    return 0 if level is None else level + 1


def _encode_pitch_class(pitch_class: int | None, transposition: int) -> int:
    return 0 if pitch_class is None else (pitch_class - transposition) % 12 + 1


def add_countdown(goal: str, conditionings: Sequence[BarConditioning], root: int | None) -> list[BarConditioning]:
    """Return `conditionings` with a countdown to `goal`, whose first bass note has the pitch class `root`."""
    result = [
        conditioning._replace(goal=goal, bars_to_goal=len(conditionings) - index)
        for index, conditioning in enumerate(conditionings)
    ]
    result[-1] = result[-1]._replace(next_root=root)
    return result
