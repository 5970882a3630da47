"""Encoding of one track's notes, beats and effects as DadaGP tokens."""

from collections.abc import Iterator
from typing import NamedTuple

from gtr_ctrl.formats.approximations import (
    GRACE_VALUES,
    TREMOLO_VALUES,
    TRILL_VALUES,
    clamp_note_value,
    get_harmonic_interval,
)
from gtr_ctrl.formats.dadagp import constants
from gtr_ctrl.formats.dadagp.track_mapping import MappedTrack
from gtr_ctrl.score import Beat, Bend, Harmonic, Note, Track, TrackBar
from gtr_ctrl.score.duration import COARSE_TICK, COARSE_TICKS_PER_QUARTER
from gtr_ctrl.score.grace_notes import collapse_grace_notes
from gtr_ctrl.utils.mappings import reverse_lookup

_WHOLE_NOTE_TICKS = 4 * COARSE_TICKS_PER_QUARTER
# The order in which the original converter writes them.
_NOTE_FLAG_ORDER = (
    "accentuated_note",
    "ghost_note",
    "hammer",
    "heavy_accentuated_note",
    "let_ring",
    "palm_mute",
    "staccato",
    "vibrato",
)


class DadaGPBeat(NamedTuple):
    """The tokens of one beat. Times are in coarse ticks."""

    tick: int  # from the start of the bar
    length: int
    notes: tuple[tuple[int, tuple[str, ...]], ...]  # each note's token string or drum number, and its tokens
    effects: tuple[str, ...]
    is_blank: bool


def encode_track_bar(bar: TrackBar, mapped_track: MappedTrack) -> list[DadaGPBeat]:
    """Return the beats of all voices of `bar`, voice by voice. Grace beats become effects of their main notes."""
    beats = []
    for voice in bar.voices:
        score_tick = 0
        for beat in collapse_grace_notes(voice, mapped_track.track):
            if beat.grace:
                continue
            start_tick = score_tick // COARSE_TICK
            score_tick += beat.ticks
            length = score_tick // COARSE_TICK - start_tick
            notes = tuple([_encode_note(note, mapped_track) for note in beat.notes])
            beats.append(DadaGPBeat(start_tick, length, notes, tuple(_encode_beat_effects(beat)), beat.blank))
    return beats


def _encode_note(note: Note, mapped_track: MappedTrack) -> tuple[int, tuple[str, ...]]:
    has_effects = note != Note(note.string, note.fret, velocity=note.velocity)
    effects = _encode_note_effects(note, mapped_track.track) if has_effects else ()
    if mapped_track.track.drums:
        return note.fret, (f"drums:note:{note.fret}", *effects)
    token_string, fret_offset = mapped_track.strings[note.string]
    return token_string, (f"{mapped_track.prefix}:note:s{token_string}:f{note.fret + fret_offset}", *effects)


def _encode_note_effects(note: Note, track: Track) -> Iterator[str]:
    # The format has no capo, so every fret is relative to the nut.
    capo = 0 if track.drums else track.pitch(note.string, 0) - track.tuning[note.string - 1]
    if note.tie or note.dead:
        yield "nfx:tie" if note.tie else "nfx:dead"
    flags = {name: getattr(note, field) for name, field in constants.NOTE_FLAGS.items()}
    flags |= {name: note.accent == accent for name, accent in constants.ACCENTS.items()}
    flags["vibrato"] = note.vibrato
    yield from (f"nfx:{name}" for name in _NOTE_FLAG_ORDER if flags[name])
    if note.bend:
        yield from _encode_curve("nfx:bend", note.bend)
    if grace := note.grace:
        note_value = clamp_note_value(grace.value, GRACE_VALUES)
        transition = reverse_lookup(constants.TRANSITIONS, grace.transition)
        yield f"nfx:grace:fret{-1 if grace.unfretted else grace.fret + capo}"
        yield f"param:duration{note_value}:dead{grace.dead:d}:beat{grace.on_beat:d}:transition{transition}"
    if note.harmonic:
        yield _encode_harmonic(note.harmonic, note, track, capo)
    slides = [slide.replace("scrape", "out") for slide in note.slides]
    yield from (f"nfx:slide:{code}" for code, slide in constants.SLIDES.items() if slide in slides)
    if note.tremolo:
        yield f"nfx:tremoloPicking:duration{_WHOLE_NOTE_TICKS // clamp_note_value(note.tremolo, TREMOLO_VALUES)}"
    if note.trill:
        yield f"nfx:trill:fret{note.trill.fret + capo}"
        yield f"param:duration{_WHOLE_NOTE_TICKS // clamp_note_value(note.trill.value, TRILL_VALUES)}"


def _encode_harmonic(harmonic: Harmonic, note: Note, track: Track, capo: int) -> str:
    kind = harmonic.kind if harmonic.kind in constants.HARMONICS.values() else "artificial"
    token = f"nfx:harmonic:{reverse_lookup(constants.HARMONICS, kind)}"
    if kind == "artificial":
        octaves, semitones = divmod(get_harmonic_interval(note, harmonic), 12)
        pitch_class = (track.pitch(note.string, note.fret) + semitones) % 12
        return f"{token}:pitch{pitch_class}:octave{reverse_lookup(constants.OCTAVES, min(octaves, 2))}"
    if kind == "tapped":
        return f"{token}:fret{round(harmonic.fret or note.fret + 12) + capo}"
    return token


def _encode_beat_effects(beat: Beat) -> Iterator[str]:
    if beat.fade_in:
        yield "bfx:fade_in"
    if beat.rasgueado:
        yield "bfx:has_rasgueado"
    if beat.whammy_vibrato:
        yield "bfx:vibrato"
    if beat.pick:
        yield f"bfx:pick_stroke:{reverse_lookup(constants.STROKES, beat.pick)}"
    if beat.technique:
        yield f"bfx:slap_effect:{reverse_lookup(constants.TECHNIQUES, beat.technique)}"
    if beat.strum:
        yield f"bfx:stroke:{reverse_lookup(constants.STROKES, beat.strum.direction)}:{beat.strum.plain_value}"
    if beat.whammy:
        yield from _encode_curve("bfx:tremolo_bar", beat.whammy)


def _encode_curve(effect_name: str, bend: Bend) -> Iterator[str]:
    yield f"{effect_name}:type{bend.preset}"
    previous_position = 0
    for point in bend.points:
        position = round(point.position * constants.BEND_POSITION_STEPS)
        if position > previous_position:
            yield f"param:dur{position - previous_position}"
            previous_position = position
        yield f"param:val{round(point.cents / constants.CENTS_PER_BEND_STEP)}:vib{point.vibrato:d}"
