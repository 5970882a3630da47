"""Parsing of the arguments that lay out a take: `form` and `bars`."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from gtr_ctrl import defaults
from gtr_ctrl.api.options import Options
from gtr_ctrl.api.section_parsing import parse_section_settings
from gtr_ctrl.api.validation import validate_int
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.generation.request import Section
from gtr_ctrl.score.harmony import Key
from gtr_ctrl.score.parsing import is_twelve_bar, parse_key
from gtr_ctrl.score.sections import PLAIN_SECTION, get_section_kind

_SEPARATORS = r"\s,>|\N{EN DASH}\N{EM DASH}\N{RIGHTWARDS ARROW}"
_REPEAT_SIGNS = r"[xX*\N{MULTIPLICATION SIGN}]"
_ENTRY = re.compile(
    rf"""
    (?P<name>[^\W\d_][\w'-]{{0,200}}+)
    (?:\s*+:\s*+(?P<bar_count>[0-9]{{1,6}}+))?
    (?:\s*+\((?P<settings>(?:[^()]|\([^()]*+\))*+)\))?  # a chord may have parentheses too: E7(#9)
    (?:\s*+:\s*+(?P<late_bar_count>[0-9]{{1,6}}+))?
    (?:\s*+{_REPEAT_SIGNS}(?P<repeat_count>[0-9]{{1,6}}+))?
    (?=[{_SEPARATORS}-]|$)
    """,
    re.VERBOSE,
)
_SEPARATOR_RUN = re.compile(rf"[{_SEPARATORS}-]*")
_MAX_NAME_LENGTH = 41
_DEFAULT_SECTION_BARS = 8
_DEFAULT_INTRO_OUTRO_BARS = 4
_TWELVE_BARS = 12


class FormEntry(NamedTuple):
    """One section as the form's text states it."""

    name: str
    bar_count: int | None = None
    settings: str = ""  # the text in parentheses


class FormDefaults(NamedTuple):
    """What the other arguments of a call imply for its form."""

    key: Key | None = None  # of a progression that is given by name
    progression_bar_count: int | None = None  # the default length of a passage or section, if `chords` implies one

    @classmethod
    def from_options(cls, options: Options, song_key: Key | None = None) -> FormDefaults:
        key = options.get("key")
        return cls(
            song_key if key is None else parse_key(key), _TWELVE_BARS if is_twelve_bar(options.get("chords")) else None
        )


NO_FORM_DEFAULTS = FormDefaults()


def parse_form(text: str | None, form_defaults: FormDefaults = NO_FORM_DEFAULTS) -> tuple[Section, ...]:
    """Parse a form such as "intro:4 verse(Em C, no lead) x2 chorus:8 verse"."""
    if text is None:
        return ()
    return resolve_sections(parse_form_entries(text), {}, form_defaults)


def count_bars(sections: Sequence[Section]) -> int:
    return sum(section.bar_count for section in sections)


def parse_form_entries(text: str) -> list[FormEntry]:
    """Return an entry for each section, with repeat counts expanded."""
    text = re.sub(r"(?i)\b(pre|post)[\s_]+(?=chorus|verse)", r"\1-", str(text))
    entries: list[FormEntry] = []
    position = 0
    while (position := _SEPARATOR_RUN.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        match = _ENTRY.match(text, position)
        if not match:
            raise _make_syntax_error(text[position:].split()[0])
        entries += _expand_entry(match)
        if len(entries) > defaults.MAX_BARS + 1:
            raise _make_length_error()
        position = match.end()
    return entries


def _expand_entry(match: re.Match[str]) -> list[FormEntry]:
    *earlier_names, name = names = _split_hyphenated_names(match["name"])
    bar_counts = [int(count) for count in (match["bar_count"], match["late_bar_count"]) if count]
    repeat_count = int(match["repeat_count"] or 1)
    if 0 in (*bar_counts, repeat_count) or len(bar_counts) > 1 or max(map(len, names)) > _MAX_NAME_LENGTH:
        raise _make_syntax_error(match[0])
    entry = FormEntry(name, bar_counts[0] if bar_counts else None, match["settings"] or "")
    return [*map(FormEntry, earlier_names), *[entry] * min(repeat_count, defaults.MAX_BARS + 2)]


def _split_hyphenated_names(text: str) -> list[str]:
    """Split "intro-verse-chorus" and "A-B-A", but not a compound name such as "pre-chorus" or "guitar-solo"."""
    names = [name for name in re.split(r"(?i)(?<!\bpre)(?<!\bpost)-+(?![0-9])", text) if name]
    known_count = sum(get_section_kind(name) != PLAIN_SECTION for name in names)
    are_letters = all(re.fullmatch(r"[^\W\d_][0-9']*", name) for name in names)
    return names if known_count > 1 or are_letters else [text.rstrip("-")]


def _make_syntax_error(word: str) -> RequestError:
    return RequestError(
        f"invalid section {word!r}; expected a name with an optional bar count, settings and repeat count, "
        'such as verse:8 or "verse:8(Em C, no drums) x2"',
        "form",
    )


def _make_length_error() -> RequestError:
    return RequestError(
        t'{Parameter("form")} must have 1 to {defaults.MAX_BARS} new bars, such as "verse chorus:8 verse"', "form"
    )


def resolve_sections(
    entries: Sequence[FormEntry], existing_sections: dict[str, Section], form_defaults: FormDefaults
) -> tuple[Section, ...]:
    """Return the section of each entry. A repeated name inherits the length and settings of its first occurrence.

    `existing_sections` are those of a song that is continued, by case-folded name.
    """
    first_occurrences = dict(existing_sections)
    sections = []
    for name, stated_bar_count, settings in entries:
        first = first_occurrences.get(name.casefold())
        if settings.strip() and name.casefold() in existing_sections:
            raise make_copy_settings_error(name)
        section = parse_section_settings(settings, (first or Section(name, 0))._replace(name=name), form_defaults.key)
        bar_count = stated_bar_count or section.bar_count or _get_default_bar_count(section, form_defaults)
        sections.append(section._replace(bar_count=bar_count))
        first_occurrences.setdefault(name.casefold(), sections[-1])
    if not 1 <= count_bars(sections) <= defaults.MAX_BARS:
        raise _make_length_error()
    return tuple(sections)


def make_copy_settings_error(name: str) -> RequestError:
    return RequestError(
        f"{name} is the song's own bars, so it takes no settings; for new bars, use a new name such as {name}-new",
        "form",
    )


def _get_default_bar_count(section: Section, form_defaults: FormDefaults) -> int:
    """A section with its own chords is extended to play the whole progression."""
    is_intro_or_outro = get_section_kind(section.name) in ("intro", "outro")
    bar_count = _DEFAULT_INTRO_OUTRO_BARS if is_intro_or_outro else _DEFAULT_SECTION_BARS
    if section.chords:
        return math.ceil(bar_count / len(section.chords)) * len(section.chords)
    return bar_count if is_intro_or_outro else form_defaults.progression_bar_count or bar_count


def resolve_bar_count(
    bars: int | None, new_sections: Sequence[Section], form_defaults: FormDefaults = NO_FORM_DEFAULTS
) -> int:
    """Return the number of bars to generate: the form's length, or else `bars` or its default."""
    form_bar_count = count_bars(new_sections)
    if not form_bar_count:
        default_bar_count = form_defaults.progression_bar_count or defaults.BARS
        return validate_int("bars", default_bar_count if bars is None else bars, 1, defaults.MAX_BARS)
    if bars not in (None, form_bar_count):
        raise RequestError(t"the form has {form_bar_count} new bars, not {bars}; omit {Parameter('bars')}", "bars")
    return form_bar_count
