"""Playing techniques of single notes."""

from typing import Any, NamedTuple

from gtr_ctrl.api.validation import validate_float
from gtr_ctrl.editor.notes import create_note
from gtr_ctrl.editor.positions import (
    BarNumbers,
    Location,
    Position,
    TrackNumbers,
    locate,
    parse_bar_numbers,
    parse_track_selection,
)
from gtr_ctrl.editor.updates import update_note, update_track
from gtr_ctrl.errors import RequestError
from gtr_ctrl.score import Beat, Harmonic, Note, Score, replace
from gtr_ctrl.score.bend_curves import build_bend_curve
from gtr_ctrl.score.notes import Slide
from gtr_ctrl.utils.choices import parse_choice

BEND_SHAPES = ("bend", "release", "rebend", "prebend", "prebend_release")
_SEMITONE_BOUNDS = (0.5, 6.0)


class _Technique(NamedTuple):
    """The value of one field of a Note that a technique stands for."""

    field: str
    value: Any = True
    fits_drums: bool = False


_TECHNIQUE_BY_NAME = {
    "palm_mute": _Technique("palm_mute"),
    "let_ring": _Technique("let_ring"),
    "dead": _Technique("dead"),
    "ghost": _Technique("ghost", fits_drums=True),
    "hammer": _Technique("hammer"),
    "legato_slide": _Technique("slides", "legato"),
    "shift_slide": _Technique("slides", "shift"),
    "slide_out_down": _Technique("slides", "out_down"),
    "slide_out_up": _Technique("slides", "out_up"),
    "slide_in_below": _Technique("slides", "in_below"),
    "slide_in_above": _Technique("slides", "in_above"),
    "bend": _Technique("bend", build_bend_curve("bend", 200)),
    "vibrato": _Technique("vibrato", "slight"),
    "wide_vibrato": _Technique("vibrato", "wide"),
    "natural_harmonic": _Technique("harmonic", Harmonic("natural")),
    "artificial_harmonic": _Technique("harmonic", Harmonic("artificial")),
    "pinch_harmonic": _Technique("harmonic", Harmonic("pinch")),
    "accent": _Technique("accent", "normal", fits_drums=True),
    "heavy_accent": _Technique("accent", "heavy", fits_drums=True),
    "staccato": _Technique("staccato", fits_drums=True),
    "tremolo_picking": _Technique("tremolo", 16, fits_drums=True),
}
TECHNIQUES = tuple(_TECHNIQUE_BY_NAME)


def _has_technique(note: Note, technique: _Technique) -> bool:
    value = getattr(note, technique.field)
    match technique.field:
        case "slides":
            return technique.value in value
        case "harmonic":
            return bool(value) and value.kind == technique.value.kind
        case "bend" | "tremolo":
            return value is not None
    return bool(value == technique.value)


def list_techniques(note: Note) -> list[str]:
    """Return the members of TECHNIQUES that `note` has."""
    return [name for name, technique in _TECHNIQUE_BY_NAME.items() if _has_technique(note, technique)]


def _replace_slide(slides: tuple[Slide, ...], slide: Slide, is_enabled: bool) -> tuple[Slide, ...]:
    """A note has at most one incoming and one outgoing slide, which are stored in that order."""
    kept = [other for other in slides if other.startswith("in_") != slide.startswith("in_")]
    return tuple(sorted([*kept, slide] if is_enabled else kept, key=lambda name: not name.startswith("in_")))


def _apply_technique(note: Note, technique: _Technique, is_enabled: bool) -> Note:
    if _has_technique(note, technique) == is_enabled:
        return note
    if technique.field == "slides":
        return replace(note, slides=_replace_slide(note.slides, technique.value, is_enabled))
    if not is_enabled:
        return replace(note, **{technique.field: False if technique.value is True else None}, unfretted=False)
    if technique.field == "dead":  # a muted string has no pitch to hold, bend or touch
        return replace(note, dead=True, tie=False, bend=None, harmonic=None, vibrato=None, trill=None)
    return replace(note, **{technique.field: technique.value})


def _parse_technique(name: str) -> _Technique:
    return _TECHNIQUE_BY_NAME[parse_choice("technique", name, TECHNIQUES)]


def _require_note(location: Location, technique: str) -> Note:
    label = technique.replace("_", " ")
    if location.track.drums and not _parse_technique(technique).fits_drums:
        raise RequestError(f"{label} does not apply to drums", "technique")
    if not location.note:
        raise RequestError(f"{label} needs a note, and this {'drum' if location.track.drums else 'string'} has none")
    return location.note


def set_technique(song: Score, position: Position, technique: str, is_enabled: bool = True) -> Score:
    """Add `technique`, a member of TECHNIQUES, to the note at `position`, or remove it.

    `hammer` and the legato and shift slides lead to the next note on the string. `dead` adds a missing note.
    """
    location = locate(song, position)
    parsed = _parse_technique(technique)
    if not (location.note or is_enabled):
        return song
    if parsed.field == "dead" and not (location.note or location.track.drums):
        note = create_note(location, 0)
    else:
        note = _require_note(location, technique)
    return update_note(song, location, _apply_technique(note, parsed, is_enabled))


def set_technique_in_bars(
    song: Score, bars: BarNumbers, technique: str, is_enabled: bool = True, *, tracks: TrackNumbers = None
) -> Score:
    """Add `technique` to every note in `bars`, or remove it. Drum tracks are skipped if it does not apply to them."""
    bar_indices, parsed = parse_bar_numbers(song, bars), _parse_technique(technique)

    def edit_beat(beat: Beat) -> Beat:
        return replace(beat, notes=tuple(_apply_technique(note, parsed, is_enabled) for note in beat.notes))

    for track_index in parse_track_selection(song, tracks):
        track = song.tracks[track_index]
        if parsed.fits_drums or not track.drums:
            track_bars = list(track.bars)
            for index in bar_indices:
                voices = tuple(tuple(map(edit_beat, voice)) for voice in track_bars[index].voices)
                track_bars[index] = replace(track_bars[index], voices=voices)
            song = update_track(song, track_index, replace(track, bars=tuple(track_bars)), bar_indices.start)
    return song


def set_bend(song: Score, position: Position, semitones: float = 2, shape: str = "bend") -> Score:
    """Bend the note at `position` by `semitones`, which is rounded to a quarter tone.

    `shape` is bend, release (up and back), rebend (up, back and up), prebend or prebend_release.
    """
    location = locate(song, position)
    cents = 50 * round(2 * validate_float("semitones", semitones, *_SEMITONE_BOUNDS))
    bend = build_bend_curve(parse_choice("shape", shape, BEND_SHAPES), cents)
    return update_note(song, location, replace(_require_note(location, "bend"), bend=bend, dead=False))
