"""Parsing of a section's settings, the text in parentheses in "chorus(C G Am F, high density, no lead)"."""

import re

from gtr_ctrl import defaults
from gtr_ctrl.api.options import parse_level
from gtr_ctrl.api.track_parsing import check_track_controls, parse_track_specs
from gtr_ctrl.api.validation import split_names
from gtr_ctrl.errors import RequestError
from gtr_ctrl.generation.request import Section, TrackDirection, TrackSpec
from gtr_ctrl.score.harmony import Key
from gtr_ctrl.score.instruments import GUITAR, VOCALS
from gtr_ctrl.score.parsing import is_twelve_bar, parse_chords
from gtr_ctrl.tokenization.compact.track_controls import NO_TRACK_CONTROLS

_LEVEL_CHOICES = {"density": defaults.LEVELS, "variation": defaults.LEVELS, "difficulty": defaults.DIFFICULTIES}
_LEVEL_BY_ADJECTIVE = {"sparse": "density", "dense": "density", "easy": "difficulty", "hard": "difficulty"}
_RESTING_WORDS = ("no", "without")
_EXCLUSIVE_WORD = "only"
# No instrument's name starts as a chord symbol does.
_CHORD_START = re.compile(r"[|\s]*[a-g][#b\u266d\u266f]?(?:$|[^a-z]|m|dim|aug|sus|add)", re.IGNORECASE)
_EXAMPLES = "chords (Em C G D), a level (low density), players (no drums) or track controls (drums:half-time)"


def parse_section_settings(text: str, section: Section, key: Key | None) -> Section:
    """Return `section` with the settings in `text` applied. `key` is that of a progression given by name."""
    chord_items = []
    try:
        for item in filter(None, map(str.strip, re.split(r"[,;]", text))):
            words = re.split(r"[\s:=]+", item.casefold())
            if is_twelve_bar(item) or _CHORD_START.match(item):
                chord_items.append(item)
            elif _LEVEL_CHOICES.keys() & words or item.casefold() in _LEVEL_BY_ADJECTIVE:
                section = _apply_level(section, words)
            else:
                section = _apply_tracks(section, split_names(item))
        if chord_items:
            section = section._replace(chords=parse_chords(" ".join(chord_items), key))
        check_track_controls([direction.track for direction in section.tracks], section.difficulty, parameter="form")
    except RequestError as error:
        hint = f". A section's settings are {_EXAMPLES}, with commas" if error.parameter == "instruments" else ""
        raise RequestError(t"in {section.name}: {error}{hint}", "form") from None
    return section


def _apply_level(section: Section, words: list[str]) -> Section:
    """Apply "low density", "density low" or "sparse"."""
    name = next((word for word in words if word in _LEVEL_CHOICES), None) or _LEVEL_BY_ADJECTIVE[words[0]]
    level = parse_level(name, " ".join(word for word in words if word != name), _LEVEL_CHOICES[name])
    return section._replace(**{name: level})  # type: ignore[arg-type]


def _apply_tracks(section: Section, words: list[str]) -> Section:
    """Apply "lead:bend", "no bass and drums" or "only clean"."""
    keywords = {word.casefold() for word in words} & {*_RESTING_WORDS, _EXCLUSIVE_WORD}
    names = [word for word in words if word.casefold() not in (*keywords, "and", "&")]
    is_resting = not keywords.isdisjoint(_RESTING_WORDS)
    if not names or len(keywords) > 1 or (is_resting and words[0].casefold() not in keywords):
        raise RequestError(f"invalid setting {' '.join(words)!r}; expected {_EXAMPLES}, with commas")
    directions = tuple(TrackDirection(_parse_selector(name), is_resting) for name in names)
    if is_resting and any(any(direction.track.controls) for direction in directions):
        raise RequestError(f"invalid setting {' '.join(words)!r}; a track that rests has no controls")
    if _EXCLUSIVE_WORD in keywords:  # it replaces the players, including inherited ones
        return section._replace(tracks=directions, is_exclusive=True)
    return section._replace(tracks=section.tracks + directions)


def _parse_selector(name: str) -> TrackSpec:
    if name.casefold() == "guitars":
        return TrackSpec(GUITAR)
    (track,) = parse_track_specs(name, is_accompaniment=True, parameter="form")
    has_implied_controls = track.instrument == VOCALS and ":" not in name
    return track._replace(controls=NO_TRACK_CONTROLS) if has_implied_controls else track
