"""Quantize playing effects to effect tokens, and decode them to fields of Note and Beat."""

from functools import lru_cache
from operator import attrgetter
from typing import Any

from gtr_ctrl.score import Beat, Grace, Harmonic, Note, Strum, Trill
from gtr_ctrl.score.bend_curves import build_bend_curve, classify_bend, classify_whammy
from gtr_ctrl.tokenization.compact.vocabulary import (
    BEND_CENTS,
    GRACE_STEPS,
    TOKEN_IDS,
    TRILL_STEPS,
    WHAMMY_CENTS,
    find_nearest,
)

# Fields whose values are token values as they are.
_VERBATIM_NOTE_FIELDS = ("dead", "palm_mute", "let_ring", "ghost", "staccato", "hammer", "accent", "tremolo", "vibrato")
_VERBATIM_BEAT_FIELDS = ("pick", "technique", "whammy_vibrato", "rasgueado", "fade_in")
_get_beat_effects = attrgetter(*_VERBATIM_BEAT_FIELDS, "strum", "whammy")


@lru_cache(maxsize=8192)
def encode_note_effects(note: Note, is_drum: bool) -> tuple[int, ...]:
    """Return the tokens for the effects of `note`, in ascending order."""
    effects: list[tuple[str, Any]] = [(name, value) for name in _VERBATIM_NOTE_FIELDS if (value := getattr(note, name))]
    effects += [("slides", slide) for slide in note.slides]
    if is_drum and note.tie:
        effects.append(("tie", True))
    if note.harmonic:
        effects.append(("harmonic", note.harmonic.kind))
    if note.bend and (bend := classify_bend(note.bend)):
        shape, cents = bend
        effects.append(("bend", (shape, find_nearest(BEND_CENTS, cents))))
    if grace := note.grace:
        steps = [step for step in GRACE_STEPS if ("grace", (grace.transition, step)) in TOKEN_IDS["note_effect"]]
        effects.append(("grace", (grace.transition, find_nearest(steps, 0 if is_drum else grace.fret - note.fret))))
    if note.trill:
        effects.append(("trill", find_nearest(TRILL_STEPS, note.trill.fret - note.fret)))
    return _to_sorted_tokens("note_effect", effects)


def encode_beat_effects(beat: Beat) -> tuple[int, ...]:
    """Return the tokens for the effects of `beat`, in ascending order."""
    if not any(_get_beat_effects(beat)):
        return ()
    effects: list[tuple[str, Any]] = [(name, value) for name in _VERBATIM_BEAT_FIELDS if (value := getattr(beat, name))]
    if beat.strum:
        effects.append(("strum", beat.strum.direction))
    if beat.whammy and (whammy := classify_whammy(beat.whammy)):
        shape, cents = whammy
        effects.append(("whammy", (shape, find_nearest(WHAMMY_CENTS, cents))))
    return _to_sorted_tokens("beat_effect", effects)


def _to_sorted_tokens(token_type: str, effects: list[tuple[str, Any]]) -> tuple[int, ...]:
    tokens = TOKEN_IDS[token_type]
    return tuple(sorted({tokens[effect] for effect in effects if effect in tokens})) if effects else ()


def decode_effects(effects: list[tuple[str, Any]], fret: int = 0) -> dict[str, Any]:
    """Return `effects` as keyword arguments for a Beat, or for a Note at `fret`."""
    fields: dict[str, Any] = {}
    for name, value in effects:
        match name:
            case "slides":
                value = (*fields.get(name, ()), value)
            case "bend" | "whammy":
                value = build_bend_curve(*value)
            case "harmonic":
                tapped_fret = float(fret + 12) if value == "tapped" else None
                value = Harmonic(value, tapped_fret, 12 if value == "artificial" else None)
            case "grace":
                transition, step = value
                value = Grace(max(fret + step, 0), transition=transition)
            case "trill":
                value = Trill(max(fret + value, 0))
            case "strum":
                value = Strum(value)
        fields[name] = value
    return fields
