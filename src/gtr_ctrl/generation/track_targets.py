"""What each track has to play in one bar, from its track controls and its instrument's defaults, and its misses."""

from bisect import bisect_left
from typing import NamedTuple

from gtr_ctrl.generation.constraints.techniques import CONTINUOUS_TECHNIQUES, TECHNIQUE_MASKS
from gtr_ctrl.generation.control_rules import fits_metre, get_value_range, merge_controls
from gtr_ctrl.generation.request import BarPlan, GenerationRequest
from gtr_ctrl.score import MAX_VOICES, QUARTER, WHOLE, Metre
from gtr_ctrl.score.drums import DRUM_KIT
from gtr_ctrl.score.effect_cleanup import remove_invalid_effects
from gtr_ctrl.score.harmony import QUALITIES, Chord, to_pitch_class_set, transpose_pitch_classes
from gtr_ctrl.score.instruments import BASS, CLEAN, DISTORTED, DRUMS, RHYTHM
from gtr_ctrl.tokenization.bitsets import to_bitmask
from gtr_ctrl.tokenization.compact.bar_encoding import BarEncoder, ParsedTrackBar, decode_track_bar
from gtr_ctrl.tokenization.compact.header import Header, TrackHeader, get_fretboard
from gtr_ctrl.tokenization.compact.track_controls import (
    NO_TRACK_CONTROLS,
    ONSET_COUNTS,
    TrackControls,
    label_track_bar,
)
from gtr_ctrl.tokenization.compact.vocabulary import MASK_BY_TYPE, TOKEN_PITCHES, TOKEN_TYPES, get_token_mask

KICK_MASK, SNARE_MASK, TOM_MASK = (
    get_token_mask("drum", [number for number, drum in DRUM_KIT.items() if drum.family == family])
    for family in ("kickDrum", "snare", "tom")
)

_NOMINAL_ONSET_COUNTS = (2, 4, 6, 8, 12, 16, 24)  # for each of ONSET_COUNTS
_FILL_PERIOD = 4  # by default, the last of this many bars may be a fill instead of a beat
_MIN_BEAT_TICKS = 2 * QUARTER  # a shorter bar has no room for both a kick and a snare
_CHORDAL_TEXTURES = ("chords", "arpeggio", "fingerstyle")
_POWER_CHORD_QUALITIES = ("", "m", "5")  # a distorted guitar may omit their third
_POSITION_DEPENDENT_TECHNIQUES = ("bend", "legato", "vibrato", "harmonic")  # `remove_invalid_effects` may remove them


class TrackTarget(NamedTuple):
    """The requirements for one track in one bar. Onset counts are those of the bar's own metre."""

    controls: TrackControls = NO_TRACK_CONTROLS
    # Model input that helps to meet a default. It is not a requirement, and is given only after a miss, unless
    # `always_uses_default_texture`, so that the model keeps its own variety.
    default_texture: str | None = None
    always_uses_default_texture: bool = False
    plays_beat: bool = False  # a kick, a snare and another drum
    may_play_fill: bool = False  # instead of that beat
    chord_tones: tuple[int, ...] = ()  # for each of the bar's chords, the bitmask of the pitch classes that must sound
    bass_notes: tuple[int, ...] = ()  # for each of the bar's chords, the pitch class that must open it

    def get_input_controls(self, is_retry: bool) -> TrackControls:
        """Return the controls to condition the model on."""
        if self.default_texture and (is_retry or self.always_uses_default_texture):
            return self.controls._replace(texture=self.default_texture)
        return self.controls


NO_TARGET = TrackTarget()


def resolve_targets(
    request: GenerationRequest, header: Header, plan: BarPlan, bar_index: int, metre: Metre
) -> list[TrackTarget]:
    """Return the target of each of `header.all_tracks` in the take's bar `bar_index`."""
    if request.edit_context:
        requested_controls = request.edit_context.track_controls
    else:
        requested_controls = dict(enumerate(request.tracks[index].controls for index in request.header_order))
    fixed_track_count = len(plan.fixed_bar.track_bars) if plan.fixed_bar else 0
    chords = () if request.unconstrained else plan.conditioning.chords
    default_rhythm_index = _find_default_rhythm_guitar(request, header) if chords else None
    section_bar_index = plan.conditioning.section_bar_index
    is_phrase_end = (bar_index if section_bar_index is None else section_bar_index) % _FILL_PERIOD == _FILL_PERIOD - 1

    targets = [NO_TARGET] * fixed_track_count
    for index, track in enumerate(header.all_tracks[fixed_track_count:], fixed_track_count):
        controls = requested_controls.get(index, NO_TRACK_CONTROLS)
        if index in plan.track_controls:
            controls = merge_controls(controls, plan.track_controls[index])
        target = TrackTarget(_adapt_controls(controls, metre, plan.is_final))
        if track.instrument == DRUMS:
            if request.use_track_defaults and not (controls.texture or plan.is_final or metre.ticks < _MIN_BEAT_TICKS):
                target = target._replace(default_texture="beat", plays_beat=True, may_play_fill=is_phrase_end)
        elif chords and track.instrument == BASS:
            target = target._replace(bass_notes=tuple(chord.bass for chord in chords))
        elif chords and (controls.texture or track.role == RHYTHM or index == default_rhythm_index):
            target = _add_chord_tones(target, track, chords)
        targets.append(target)
    return targets


def _find_default_rhythm_guitar(request: GenerationRequest, header: Header) -> int | None:
    """Return the index of the first guitar without a role, if no guitar has the rhythm role."""
    if not request.use_track_defaults or any(track.role == RHYTHM for track in header.tracks):
        return None
    first_index = request.edit_context.context_track_count if request.edit_context else 0
    tracks = enumerate(header.tracks[first_index:], first_index)
    return next((index for index, track in tracks if track.instrument in (DISTORTED, CLEAN) and not track.role), None)


def _adapt_controls(controls: TrackControls, metre: Metre, is_final: bool) -> TrackControls:
    """Return the nearest controls that a bar in `metre` can satisfy. A final bar is one sustained chord."""
    if is_final:
        texture = controls.texture if controls.texture in ("single-notes", "power-chords", "chords") else None
        return TrackControls(texture=texture, register=controls.register)
    if not fits_metre(controls.texture, metre):
        controls = controls._replace(texture="beat")
    if controls.onset_count and metre.ticks != WHOLE:
        count = round(_NOMINAL_ONSET_COUNTS[ONSET_COUNTS.index(controls.onset_count)] * metre.ticks / WHOLE)
        index = bisect_left(ONSET_COUNTS[:-1], count, key=lambda value: get_value_range(value)[1])
        controls = controls._replace(onset_count=ONSET_COUNTS[index])
    return controls


def _add_chord_tones(target: TrackTarget, track: TrackHeader, chords: tuple[Chord, ...]) -> TrackTarget:
    """Require the tones that identify `chords`, unless the requested texture cannot sound them."""
    texture = target.controls.texture
    if texture and texture not in _CHORDAL_TEXTURES:
        return target
    may_omit_third = track.instrument == DISTORTED and not texture
    are_power_chords = [
        chord.quality == "5" or (may_omit_third and chord.quality in _POWER_CHORD_QUALITIES and chord.slash is None)
        for chord in chords
    ]
    chord_tones = tuple(
        to_pitch_class_set((chord.root, chord.root + 7)) if is_power_chord else _get_essential_tones(chord)
        for chord, is_power_chord in zip(chords, are_power_chords, strict=True)
    )
    default_texture = "power-chords" if all(are_power_chords) else "chords"
    return target._replace(
        chord_tones=chord_tones,
        default_texture=None if texture else default_texture,
        always_uses_default_texture=track.role == RHYTHM,
    )


def _get_essential_tones(chord: Chord) -> int:
    """Return the pitch classes of `chord`. Beyond a triad, guitarists often omit the perfect fifth."""
    intervals = QUALITIES[chord.quality]
    return to_pitch_class_set(chord.root + interval for interval in intervals if interval != 7 or len(intervals) <= 3)


def count_misses(target: TrackTarget, bar: ParsedTrackBar, track: TrackHeader, transposition: int) -> int:
    """Return the number of requirements of `target` that `bar` does not meet."""
    miss_count = 0
    if any(target.controls):
        tokens = bar.tokens
        if target.controls.technique in _POSITION_DEPENDENT_TECHNIQUES:
            fretboard = get_fretboard(track.tuning, transposition)
            decoded = decode_track_bar(bar, fretboard, [{} for _ in range(MAX_VOICES)])
            tokens = BarEncoder(fretboard).encode_bar(remove_invalid_effects([decoded], drums=False)[0], bar.ticks)
        labelled = zip(target.controls, label_track_bar(tokens), strict=True)
        miss_count += sum(value not in labels for value, labels in labelled if value)
    if target.controls.technique in CONTINUOUS_TECHNIQUES:  # its label needs only one note
        miss_count += not _has_effect_on_half(bar, TECHNIQUE_MASKS[target.controls.technique])
    if target.plays_beat and not _has_beat(bar):
        miss_count += not (target.may_play_fill and "fill" in label_track_bar(bar.tokens).texture)
    if target.chord_tones:
        miss_count += _count_incomplete_chords(bar, target.chord_tones, transposition)
    if target.bass_notes:
        miss_count += _count_wrong_bass_notes(bar, target.bass_notes, transposition)
    return miss_count


def _has_effect_on_half(bar: ParsedTrackBar, effect_mask: int) -> bool:
    """Return whether at least half of the bar's onsets have a token of `effect_mask`."""
    chord_masks = [to_bitmask(chord) for voice in bar.voices for _, chord, _ in voice]
    onset_masks = [mask for mask in chord_masks if mask & MASK_BY_TYPE["note"]]
    return 2 * sum(bool(mask & effect_mask) for mask in onset_masks) >= len(onset_masks)


def _has_beat(bar: ParsedTrackBar) -> bool:
    return all(bar.note_mask & mask for mask in (KICK_MASK, SNARE_MASK, ~(KICK_MASK | SNARE_MASK)))


def _count_incomplete_chords(bar: ParsedTrackBar, chord_tones: tuple[int, ...], transposition: int) -> int:
    missing_tones = list(chord_tones)
    for tick, (_, pitch_classes) in zip(bar.onsets, bar.harmony, strict=True):
        missing_tones[tick * len(chord_tones) // bar.ticks] &= ~transpose_pitch_classes(pitch_classes, transposition)
    return sum(map(bool, missing_tones))


def _count_wrong_bass_notes(bar: ParsedTrackBar, bass_notes: tuple[int, ...], transposition: int) -> int:
    """Count the chords whose first beat is a rest, a tie or another pitch class, or that have no beat."""
    opening_notes: dict[int, int | None] = {}
    for tick, (_, chord, _) in zip(bar.onsets, bar.voices[0], strict=True):
        is_onset = bool(chord) and TOKEN_TYPES[chord[0]] == "note"
        pitch_class = (TOKEN_PITCHES[chord[0]] + transposition) % 12 if is_onset else None
        opening_notes.setdefault(tick * len(bass_notes) // bar.ticks, pitch_class)
    return sum(opening_notes.get(index) != bass_note for index, bass_note in enumerate(bass_notes))
