"""Matching the form of a continuation with the sections that the song already has."""

from collections.abc import Sequence

from gtr_ctrl.api.form_parsing import (
    NO_FORM_DEFAULTS,
    FormDefaults,
    FormEntry,
    make_copy_settings_error,
    parse_form_entries,
    resolve_sections,
)
from gtr_ctrl.errors import RequestError
from gtr_ctrl.generation.request import Section
from gtr_ctrl.score import Marker, Score
from gtr_ctrl.score.sections import (
    PLAIN_SECTION,
    MarkedSection,
    estimate_section_length,
    find_marked_sections,
    get_section_kind,
    get_sounding_length,
)


def parse_continuation_form(
    form: str | None, song: Score, form_defaults: FormDefaults = NO_FORM_DEFAULTS
) -> tuple[Section, ...]:
    """Return one section for all of `song`, followed by the sections to append.

    If the song marks its sections, the form may start by listing them, and a name of one of them appends a copy.
    Otherwise the form's first name stands for the whole song.
    """
    if form is None:
        return ()
    entries = parse_form_entries(form)
    marked_sections = find_marked_sections(song)
    if not entries or _is_marked_form(entries, marked_sections):
        song_name = ""
        listed = _match_listed_sections(entries, marked_sections)
        if listed and listed[0] not in marked_sections:  # the form names the bars before the first marker
            song_name = entries[0].name
    else:
        song_name = entries[0].name
        repeat_bar_count = estimate_section_length(song) if get_sounding_length(song) else len(song.bars)
        listed = [MarkedSection(Marker(song_name), range(repeat_bar_count))]
        if entries[0].bar_count == len(song.bars):  # it may count the trailing empty bars
            entries[0] = entries[0]._replace(bar_count=None)

    sources: dict[str, range] = {}
    for entry, marked in zip(entries, listed, strict=False):
        if entry.settings.strip():
            raise make_copy_settings_error(entry.name)
        if entry.bar_count not in (None, len(marked.bar_indices)):
            raise RequestError(
                f"the song's {entry.name} has {len(marked.bar_indices)} bars; omit :{entry.bar_count}", "form"
            )
        sources.setdefault(entry.name.casefold(), marked.bar_indices)
    new_entries = entries[len(listed) :]
    for name in dict.fromkeys(entry.name.casefold() for entry in new_entries):
        if name not in sources and (marked_section := _find_source(name, marked_sections)):
            sources[name] = marked_section.bar_indices
    existing_sections = {name: Section(name, len(indices), source_bars=indices) for name, indices in sources.items()}
    return (Section(song_name, len(song.bars)), *resolve_sections(new_entries, existing_sections, form_defaults))


def count_min_continuation_bars(form: str) -> int:
    """Return a lower bound, valid for any song, on the bars that `form` adds. Its last section is always appended."""
    return sum(entry.bar_count or 0 for entry in parse_form_entries(form)[-1:])


def _is_marked_form(entries: Sequence[FormEntry], marked_sections: Sequence[MarkedSection]) -> bool:
    """Return whether the form refers to the song's markers, as opposed to naming the whole song first."""
    if not marked_sections:
        return False
    first_name = entries[0].name
    if _find_source(first_name, marked_sections) or _match_listed_sections(entries, marked_sections):
        return True
    if get_section_kind(first_name) == PLAIN_SECTION:  # such as "song" or "A"
        return False
    return len(marked_sections) > 1 or any(_find_source(entry.name, marked_sections) for entry in entries)


def _match_listed_sections(
    entries: Sequence[FormEntry], marked_sections: Sequence[MarkedSection]
) -> list[MarkedSection]:
    """Return all sections of the song if `entries` starts by listing them in order, and otherwise none."""
    candidates = [list(marked_sections)]
    if entries and marked_sections and (start := marked_sections[0].bar_indices.start):
        candidates.append([MarkedSection(Marker(entries[0].name), range(start)), *marked_sections])
    for sections in candidates:
        pairs = zip(entries, sections, strict=False)
        if len(entries) >= len(sections) and all(marked.is_occurrence_of(entry.name) for entry, marked in pairs):
            return sections
    return []


def _find_source(name: str, marked_sections: Sequence[MarkedSection]) -> MarkedSection | None:
    """Return the first section with exactly that name, or else the first that is an occurrence of it."""
    occurrences = [marked for marked in marked_sections if marked.is_occurrence_of(name)]
    return next((marked for marked in occurrences if marked.has_name(name)), next(iter(occurrences), None))


def describe_appended_sections(sections: Sequence[Section], song: Score) -> list[str]:
    """Return a remark on how the form was matched, if it refers to the song's markers."""
    if not sections or not find_marked_sections(song):
        return []
    descriptions = []
    for section in sections[1:]:
        source = section.source_bars
        descriptions.append(f"{section.name} ({f'bars {source.start + 1}-{source.stop}' if source else 'new'})")
    return [f"appended {', '.join(descriptions)}"]
