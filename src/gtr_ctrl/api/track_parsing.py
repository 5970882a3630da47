"""Parsing of instruments with their roles and track controls, such as "distorted:rhythm:palm-mute,drums:half-time"."""

import re
from collections.abc import Iterable, Sequence

from gtr_ctrl.api.validation import parse_instrument_names, parse_track_numbers, split_names
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.generation.control_rules import VALUES_BY_INSTRUMENT, find_conflict, fits_metre
from gtr_ctrl.generation.request import LOW, TrackSpec
from gtr_ctrl.score import Metre, Score
from gtr_ctrl.score.instruments import GUITAR, LEAD, ROLES, VOCALS, get_track_instrument
from gtr_ctrl.tokenization.compact.track_controls import CONTROL_VALUES, ONSET_COUNTS, REGISTERS, TrackControls
from gtr_ctrl.tokenization.compact.vocabulary import MAX_TRACKS
from gtr_ctrl.utils.choices import parse_choice

_ONSET_COUNT_NAMES = ("sustained", "quarters", "moderate", "eighths", "busy", "sixteenths", "shred")
_REGISTER_NAMES = ("low", "low-mid", "mid", "high-mid", "high", "very-high")
FIELD_BY_CONTROL_VALUE = {
    value: field for field, values in {"role": ROLES, **CONTROL_VALUES}.items() for value in values
}
# The name that a user types for each role and control value.
NAME_BY_CONTROL_VALUE = {
    **{value: value for value in FIELD_BY_CONTROL_VALUE},
    **dict(zip(ONSET_COUNTS, _ONSET_COUNT_NAMES, strict=True)),
    **dict(zip(REGISTERS, _REGISTER_NAMES, strict=True)),
}
_VALUE_BY_NAME = {name: value for value, name in NAME_BY_CONTROL_VALUE.items()}
_ALIASES = {
    "solo": LEAD,
    **dict.fromkeys(("strum", "strummed", "chord"), "chords"),
    **dict.fromkeys(("tap", "tapping", "slap"), "tap-slap"),
    **dict.fromkeys(("slide", "hammer-on"), "legato"),
    **{f"{name}s": name for name in ("arpeggio", "bend", "harmonic", "fill")},
    "power-chord": "power-chords",
    "fingerpicking": "fingerstyle",
    "palm-muted": "palm-mute",
    "double-bass": "double-kick",
    "8ths": "eighths",
    "16ths": "sixteenths",
}
_TRACK_NUMBER = re.compile(r"-?[0-9]{1,9}")
_ADVANCED_VALUES = ("bend", "harmonic", "tremolo", "tap-slap", "17+")


def parse_track_specs(
    instruments: str | Sequence[str], is_accompaniment: bool = False, parameter: str = "instruments"
) -> tuple[TrackSpec, ...]:
    """Parse instrument names with optional roles and controls, such as "distorted:lead:bend,bass".

    In an accompaniment, `guitar`, `rhythm` and `lead` name a guitar with the sound of the song's own. Errors in the
    controls are attributed to `parameter`.
    """
    entries = split_names(instruments) or [""]  # the empty name raises the error for no instruments
    track_specs = tuple(_parse_track_spec(entry, is_accompaniment, parameter) for entry in entries)
    if len(track_specs) > MAX_TRACKS:
        raise RequestError(f"{len(track_specs)} instruments were given; expected 1 to {MAX_TRACKS}", parameter)
    return track_specs


def _parse_track_spec(entry: str, is_accompaniment: bool, parameter: str) -> TrackSpec:
    name, *control_names = entry.split(":")
    if is_accompaniment and name.casefold() in ROLES:
        return parse_track_controls(GUITAR, [name, *control_names], parameter)
    if is_accompaniment and name.casefold() == GUITAR:
        return parse_track_controls(GUITAR, control_names, parameter)
    (instrument,) = parse_instrument_names(name)
    return parse_track_controls(instrument, control_names, parameter)


def parse_rewritten_tracks(tracks: int | str | Sequence[int | str] | None, song: Score) -> dict[int, TrackSpec]:
    """Parse 1-based track numbers with optional roles and controls, such as "1,2:lead:bend". Keys are track indices."""
    if tracks is None:
        return {}
    names_by_index: dict[int, list[str]] = {}
    entries = tracks if isinstance(tracks, Sequence) else [tracks]
    for entry in split_names(entries if isinstance(entries, str) else list(map(str, entries))):
        number, *names = entry.split(":")
        if not _TRACK_NUMBER.fullmatch(number):
            raise RequestError(f"invalid track number {number!r}; expected an entry such as 2 or 2:palm-mute", "tracks")
        (track_index,) = parse_track_numbers(int(number), song)
        names_by_index.setdefault(track_index, []).extend(names)
    return {
        index: parse_track_controls(get_track_instrument(song.tracks[index]), names, "tracks")
        for index, names in names_by_index.items()
    }


def parse_track_controls(instrument: str, names: Iterable[str], parameter: str) -> TrackSpec:
    """Return the track of `instrument` with the role and the controls that `names` lists, in any order."""
    values: dict[str, str] = {"texture": "single-notes"} if instrument == VOCALS else {}
    for name in names:
        value = _parse_control_value(instrument, name, parameter)
        field = FIELD_BY_CONTROL_VALUE[value]
        if values.setdefault(field, value) != value:
            raise _make_conflict_error(
                instrument, values[field], value, f"a track has one {field.replace('_', ' ')}", parameter
            )
    if conflict := find_conflict(*values.values()):
        raise _make_conflict_error(instrument, *conflict, "no bar can have both", parameter)
    role = values.pop("role", None)
    return TrackSpec(instrument, role, TrackControls(**values))


def _parse_control_value(instrument: str, name: str, parameter: str) -> str:
    accepted_names = [NAME_BY_CONTROL_VALUE[value] for value in VALUES_BY_INSTRUMENT[instrument]]
    # The other instruments' names are recognized too, to tell a mismatch from a typing error.
    aliases = {**{other: other for other in _VALUE_BY_NAME}, **_ALIASES}
    name = parse_choice(f"{instrument} control", name, accepted_names, aliases, parameter=parameter)
    if name not in accepted_names:
        raise RequestError(f"{name} does not fit {instrument}; choose from {', '.join(accepted_names)}", parameter)
    return _VALUE_BY_NAME[name]


def _make_conflict_error(instrument: str, first: str, second: str, reason: str, parameter: str) -> RequestError:
    return RequestError(
        f"{NAME_BY_CONTROL_VALUE[first]} and {NAME_BY_CONTROL_VALUE[second]} conflict on {instrument}: "
        f"{reason}; omit one of them",
        parameter,
    )


def check_track_controls(
    track_specs: Iterable[TrackSpec], difficulty: int | None, metre: Metre | None = None, parameter: str = "instruments"
) -> None:
    """Raise RequestError if a track control conflicts with the `difficulty` level or the `metre` of the take."""
    for track_spec in track_specs:
        texture = track_spec.controls.texture
        if metre and not fits_metre(texture, metre):
            time = Parameter("time", f"{metre.beats}/{metre.unit}")
            raise RequestError(t"{texture} and {time} conflict; use beat, or a metre such as 4/4", parameter)
        for value in track_spec.controls:
            if difficulty == LOW and value in _ADVANCED_VALUES:
                easy = Parameter("difficulty", "easy")
                raise RequestError(t"{NAME_BY_CONTROL_VALUE[value]} and {easy} conflict; omit one of them", parameter)
