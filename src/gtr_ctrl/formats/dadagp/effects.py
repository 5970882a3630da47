"""Conversion of effect tokens and their parameters to fields of a Note or a Beat. Malformed values take defaults."""

import re
from typing import Any, NamedTuple

from gtr_ctrl.formats.approximations import TREMOLO_VALUES, TRILL_VALUES, clamp_note_value
from gtr_ctrl.formats.dadagp import constants
from gtr_ctrl.score import Bend, BendPoint, Grace, Harmonic, Strum, Trill

_BEND_TYPES = range(1, 6)
_WHAMMY_TYPES = range(6, 12)
# The (position, height) points of each type, in twelfths of the note's duration and in quarter tones.
_DEFAULT_CURVES = {
    1: ((0, 0), (6, 4), (12, 4)),
    2: ((0, 0), (3, 4), (6, 4), (9, 0), (12, 0)),
    3: ((0, 0), (2, 4), (4, 4), (6, 0), (8, 0), (10, 4), (12, 4)),
    4: ((0, 4), (12, 4)),
    5: ((0, 4), (4, 4), (8, 0), (12, 0)),
    6: ((0, 0), (6, -4), (12, 0)),
    7: ((0, 0), (9, -4), (12, -4)),
    8: ((0, -4), (3, 0), (12, 0)),
    9: ((0, 0), (6, 2), (12, 0)),
    10: ((0, 0), (9, 4), (12, 4)),
    11: ((0, 0), (8, 0), (12, -16)),
}
_INTEGER = re.compile(r"-?[0-9]{1,6}")
_GRACE_PARAMETER = re.compile(r"duration(16|32|64|128):dead([01]):beat([01]):transition([0-3])")
_CURVE_PARAMETER = re.compile(r"dur(?P<duration>[0-9]{1,3})|val(?P<height>-?[0-9]{1,3}):vib(?P<vibrato>[01])")
_NOTE_VALUES_BY_TICKS = {480: 8, 240: 16, 120: 32, 60: 64}
_DEFAULT_SPEED = 16  # the note value of a trill or tremolo picking
_MAX_FRET = 99


class EffectToken(NamedTuple):
    """An effect or bar attribute, with the `param:` tokens that follow it."""

    text: str  # without "nfx:", "bfx:" or "measure:"
    parameters: list[str]  # without "param:"

    @property
    def name(self) -> str:
        return self.text.partition(":")[0]

    @property
    def arguments(self) -> list[int]:
        """The integers in `text`, padded with zeros to at least three."""
        return _parse_integers(self.text)


def _parse_integers(text: str) -> list[int]:
    return [*map(int, _INTEGER.findall(text)), 0, 0, 0]


def parse_note_effects(effects: list[EffectToken], pitch: int) -> dict[str, Any]:
    """Return keyword arguments for a Note whose fretted MIDI pitch is `pitch`."""
    fields: dict[str, Any] = {}
    for effect in effects:
        name = effect.name
        argument = effect.arguments[0]
        if name in ("tie", "dead"):
            fields |= {"tie": name == "tie", "dead": name == "dead"}
        elif name in constants.NOTE_FLAGS:
            fields[constants.NOTE_FLAGS[name]] = True
        elif name in constants.ACCENTS:
            fields["accent"] = constants.ACCENTS[name]
        elif name == "vibrato":
            fields["vibrato"] = "slight"
        elif name == "bend":
            fields["bend"] = _parse_curve(effect, _BEND_TYPES)
        elif name == "slide" and argument in constants.SLIDES:
            slides = {*fields.get("slides", ()), constants.SLIDES[argument]}
            fields["slides"] = tuple(slide for slide in constants.SLIDES.values() if slide in slides)
        elif name == "harmonic" and argument in constants.HARMONICS:
            fields["harmonic"] = _parse_harmonic(effect, pitch)
        elif name == "tremolopicking":
            fields["tremolo"] = clamp_note_value(_NOTE_VALUES_BY_TICKS.get(argument, _DEFAULT_SPEED), TREMOLO_VALUES)
        elif name == "trill":
            fields["trill"] = _parse_trill(argument, effect.parameters)
        elif name == "grace":
            fields["grace"] = _parse_grace_note(argument, effect.parameters)
    return fields


def parse_beat_effects(effects: list[EffectToken]) -> dict[str, Any]:
    """Return keyword arguments for a Beat."""
    fields: dict[str, Any] = {}
    for effect in effects:
        name = effect.name
        code, note_value, *_ = effect.arguments
        if name == "fade_in":
            fields["fade_in"] = True
        elif name == "has_rasgueado":
            fields["rasgueado"] = True
        elif name == "vibrato":
            fields["whammy_vibrato"] = "slight"
        elif name == "pick_stroke":
            fields["pick"] = constants.STROKES.get(code)
        elif name == "slap_effect":
            fields["technique"] = constants.TECHNIQUES.get(code)
        elif name == "stroke" and code in constants.STROKES and note_value > 0:
            fields["strum"] = Strum(constants.STROKES[code], min(max(note_value, 4), 128))
        elif name == "tremolo_bar":
            fields["whammy"] = _parse_curve(effect, _WHAMMY_TYPES)
    return fields


def _clamp_fret(fret: int) -> int:
    return min(max(fret, 0), _MAX_FRET)


def _parse_harmonic(effect: EffectToken, pitch: int) -> Harmonic:
    code, *details = effect.arguments
    kind = constants.HARMONICS[code]
    if kind == "artificial":
        pitch_class, octave_code, *_ = details
        return Harmonic(kind, interval=(pitch_class - pitch) % 12 + 12 * constants.OCTAVES.get(octave_code, 1))
    if kind == "tapped":
        return Harmonic(kind, fret=float(details[0] % (_MAX_FRET + 1)))
    return Harmonic(kind)


def _parse_trill(fret: int, parameters: list[str]) -> Trill:
    note_values = (_NOTE_VALUES_BY_TICKS.get(_parse_integers(parameter)[0]) for parameter in parameters)
    note_value = next(filter(None, note_values), _DEFAULT_SPEED)
    return Trill(_clamp_fret(fret), clamp_note_value(note_value, TRILL_VALUES))


def _parse_grace_note(fret: int, parameters: list[str]) -> Grace:
    match = next(filter(None, map(_GRACE_PARAMETER.fullmatch, parameters)), None)
    note_value, is_dead, is_on_beat, transition = map(int, match.groups()) if match else (128, 0, 0, 1)
    if note_value == 128:
        # No editor offers this value. It means "no transition", from a reader that swapped the two fields.
        note_value = 128 >> max(transition, 1)
        transition = 0
    return Grace(
        _clamp_fret(fret),
        note_value,
        constants.TRANSITIONS[transition],
        dead=bool(is_dead),
        on_beat=bool(is_on_beat),
        unfretted=fret < 0,
    )


def _parse_curve(effect: EffectToken, valid_types: range) -> Bend:
    """Return a bend or whammy curve. If its points are missing or malformed, use the default curve of its type."""
    curve_type = effect.arguments[0]
    points = _parse_curve_points(effect.parameters)
    if len(points) < 2:
        curve_type = curve_type if curve_type in valid_types else valid_types[0]
        points = [_create_point(position, height) for position, height in _DEFAULT_CURVES[curve_type]]
    return Bend(tuple(points), curve_type if 0 <= curve_type <= _WHAMMY_TYPES[-1] else valid_types[0])


def _parse_curve_points(parameters: list[str]) -> list[BendPoint]:
    """Return no points if any parameter is malformed. The first point is always at position 0."""
    points: list[BendPoint] = []
    position = 0
    for match in map(_CURVE_PARAMETER.fullmatch, parameters):
        if not match:
            return []
        if match["duration"]:
            position += int(match["duration"])
        elif position <= constants.BEND_POSITION_STEPS:
            points.append(_create_point(position if points else 0, int(match["height"]), match["vibrato"] == "1"))
    return points


def _create_point(position: int, height: int, vibrato: bool = False) -> BendPoint:
    return BendPoint(position / constants.BEND_POSITION_STEPS, height * constants.CENTS_PER_BEND_STEP, vibrato)
