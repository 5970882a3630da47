"""Controls for one track in one bar, and the labelling of a track-bar's tokens with them.

Each specified control adds one embedding vector to every row of that track in that bar, from its `track` token on.
Trained weights depend on the order of the values and on their definitions, so neither may change.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence, Set
from functools import lru_cache
from typing import NamedTuple

from gtr_ctrl.score import QUARTER
from gtr_ctrl.tokenization.compact.bar_encoding import DURATION_TICKS
from gtr_ctrl.tokenization.compact.vocabulary import TOKEN_PITCHES, TOKEN_TYPES, TOKEN_VALUES

ONSET_COUNTS = ("1-2", "3-4", "5-6", "7-8", "9-12", "13-16", "17+")
PITCHED_TEXTURES = ("single-notes", "power-chords", "chords", "riff", "arpeggio", "fingerstyle")
DRUM_TEXTURES = ("beat", "backbeat", "half-time", "fast-beat", "double-kick", "fill", "light")
TECHNIQUES = ("plain", "bend", "legato", "vibrato", "palm-mute", "let-ring", "dead", "tap-slap", "harmonic", "tremolo")
REGISTERS = ("<48", "48-54", "55-61", "62-68", "69-75", "76+")  # mean MIDI pitch in REFERENCE_TUNING

# By field of `TrackControls`. A feature value is 1 + the index here.
CONTROL_VALUES: dict[str, tuple[str, ...]] = {
    "onset_count": ONSET_COUNTS,
    "texture": PITCHED_TEXTURES + DRUM_TEXTURES,
    "technique": TECHNIQUES,
    "register": REGISTERS,
}

_ONSET_COUNT_MAXIMA = (2, 4, 6, 8, 12, 16)
_REGISTER_MINIMA = (48, 55, 62, 69, 76)
TECHNIQUE_BY_EFFECT = {
    "bend": "bend",
    "hammer": "legato",
    "slides": "legato",
    "vibrato": "vibrato",
    "palm_mute": "palm-mute",
    "let_ring": "let-ring",
    "dead": "dead",
    "technique": "tap-slap",
    "harmonic": "harmonic",
    "tremolo": "tremolo",
}
# General MIDI percussion keys.
_KICKS = frozenset((35, 36))
_SNARES = frozenset((37, 38, 40))
_TOMS = frozenset((41, 43, 45, 47, 48, 50))
# MIDI pitches that separate the thumb's part from the melody.
_MAX_THUMB_PITCH = 52
_MIN_MELODY_PITCH = 59


class TrackControls(NamedTuple):
    """The controls for one track in one bar. Each is a member of `CONTROL_VALUES`, or None for unspecified."""

    onset_count: str | None = None
    texture: str | None = None
    technique: str | None = None  # pitched tracks only
    register: str | None = None  # pitched tracks only

    def to_named_features(self) -> dict[str, int]:
        """Return keywords for `make_feature_row`, for the specified controls."""
        return {
            name: values.index(value) + 1
            for (name, values), value in zip(CONTROL_VALUES.items(), self, strict=True)
            if value
        }


NO_TRACK_CONTROLS = TrackControls()


class TrackBarLabels(NamedTuple):
    """For each field of `TrackControls`, all the values that a track-bar satisfies."""

    onset_count: tuple[str, ...] = ()
    texture: tuple[str, ...] = ()
    technique: tuple[str, ...] = ()
    register: tuple[str, ...] = ()


class _TrackBarSummary(NamedTuple):
    chords: dict[int, list[int]]  # onset tick -> MIDI pitches or percussion keys, without ties
    techniques: set[str]
    ticks: int
    has_second_voice: bool
    is_drums: bool


@lru_cache(maxsize=4096)
def label_track_bar(tokens: tuple[int, ...]) -> TrackBarLabels:
    """Return the labels of a track-bar's tokens, with references resolved. A bar without an onset has none."""
    summary = _summarize_tokens(tokens)
    if not summary.chords:
        return TrackBarLabels()
    onset_count = ONSET_COUNTS[bisect_left(_ONSET_COUNT_MAXIMA, len(summary.chords))]
    if summary.is_drums:
        return TrackBarLabels((onset_count,), _find_drum_textures(summary))
    mean_pitch = sum(map(sum, summary.chords.values())) / sum(map(len, summary.chords.values()))
    return TrackBarLabels(
        (onset_count,),
        _find_pitched_textures(summary),
        tuple(sorted(summary.techniques)) or ("plain",),
        (REGISTERS[bisect_right(_REGISTER_MINIMA, mean_pitch)],),
    )


def _summarize_tokens(tokens: Sequence[int]) -> _TrackBarSummary:
    chords: dict[int, list[int]] = {}
    techniques = set()
    chord: list[int] = []
    previous_chord: list[int] = []
    onset = end = 0
    has_second_voice = is_drums = False
    for token in tokens:
        token_type = TOKEN_TYPES[token]
        if token_type == "duration":
            onset, end = end, end + DURATION_TICKS[token]
            chord, previous_chord = [], chord or previous_chord
        elif token_type == "note" or token_type == "drum":
            is_drums = token_type == "drum"
            pitch = TOKEN_PITCHES[token] or TOKEN_VALUES[token]
            chord.append(pitch)
            chords.setdefault(onset, []).append(pitch)
        elif token_type == "again":
            if previous_chord:
                chords.setdefault(onset, []).extend(previous_chord)
        elif token_type == "voice":
            end, has_second_voice = 0, True
        elif token_type != "tie" and (technique := TECHNIQUE_BY_EFFECT.get(TOKEN_VALUES[token][0])):
            techniques.add(technique)
    return _TrackBarSummary(chords, techniques, end, has_second_voice, is_drums)


def _find_drum_textures(summary: _TrackBarSummary) -> tuple[str, ...]:
    kicks, snares, toms = (
        [tick for tick, keys in summary.chords.items() if not group.isdisjoint(keys)]
        for group in (_KICKS, _SNARES, _TOMS)
    )
    has_other_drum = not all(map((_KICKS | _SNARES | _TOMS).issuperset, summary.chords.values()))
    quarter_count = summary.ticks / QUARTER
    is_satisfied = {
        "beat": kicks and snares and len(toms) < 2 and has_other_drum,
        "backbeat": kicks and quarter_count == 4 and QUARTER in snares and 3 * QUARTER in snares and len(snares) <= 3,
        "half-time": kicks and snares == [summary.ticks // 2],
        "fast-beat": min(len(kicks), len(snares)) >= quarter_count and len(toms) < 2,
        "double-kick": len(kicks) >= 3 * quarter_count,
        "fill": len(toms) >= 3,
        "light": not snares and len(toms) < 3,
    }
    return tuple(texture for texture in DRUM_TEXTURES if is_satisfied[texture])


@lru_cache(maxsize=4096)
def _find_intervals(*pitches: int) -> Set[int]:
    """Return the semitones from the lowest of `pitches` to each, modulo 12."""
    return {(pitch - min(pitches)) % 12 for pitch in pitches}


def _find_pitched_textures(summary: _TrackBarSummary) -> tuple[str, ...]:
    chords = list(summary.chords.values())
    polyphonic_chords = [chord for chord in chords if len(chord) > 1]
    single_note_share = (len(chords) - len(polyphonic_chords)) / len(chords)
    interval_sets = [_find_intervals(*chord) for chord in polyphonic_chords]
    has_let_ring = "let-ring" in summary.techniques
    has_bass_and_melody = (
        any(len(chord) <= 3 and max(chord) - min(chord) > 12 for chord in polyphonic_chords)
        and min(map(min, chords)) <= _MAX_THUMB_PITCH
        and sum(max(chord) >= _MIN_MELODY_PITCH for chord in chords) >= 2
    )
    is_satisfied = {
        "single-notes": single_note_share >= 0.9,
        "power-chords": interval_sets.count({0, 7}) + interval_sets.count({0, 5}) >= 0.7 * len(chords),
        "chords": sum(len(intervals) >= 3 for intervals in interval_sets) >= 0.6 * len(chords),
        "riff": 0.3 < single_note_share < 0.9 and not summary.has_second_voice and not has_let_ring,
        "arpeggio": single_note_share >= 0.5 and len(chords) >= 4 and has_let_ring,
        "fingerstyle": summary.has_second_voice
        or (has_bass_and_melody and single_note_share >= 0.4 and len(chords) >= 4),
    }
    return tuple(texture for texture in PITCHED_TEXTURES if is_satisfied[texture])
