"""Detection and classification of a song's sections."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from gtr_ctrl.score.model import Marker, Score

PLAIN_SECTION = "section"  # the kind of any other name
# Section kind -> marker text in English, French, Spanish and Portuguese. The first match has priority.
_SECTION_PATTERNS = {
    "pre-chorus": r"pr[eé]\W*(chorus|refr|coro)",
    "solo": r"solo|lead",
    "intro": r"intro",
    "outro": r"outro|\bend|\bfin(al|ale)?$|coda|fade",
    "interlude": r"interl|interm|pre\W*verse|post\W*chorus",
    "chorus": r"chorus|refr|\bcoro|estribillo|hook",
    "verse": r"vers|couplet|estrofa|strophe",
    "bridge": r"bridge|pont|puente",
    "breakdown": r"break",
    PLAIN_SECTION: r"",
}
SECTION_KINDS = tuple(_SECTION_PATTERNS)
_ENTRY_BAR_COUNT = 4  # bars that a track must play for its entry to start a section


@lru_cache(maxsize=1024)
def get_section_kind(name: str) -> str:
    """Return the member of SECTION_KINDS that the marker text `name` denotes."""
    return next(kind for kind, pattern in _SECTION_PATTERNS.items() if re.search(pattern, name.casefold()))


def normalize_section_name(name: str) -> str:
    """Return `name` without letter case, spaces and punctuation, so that "Verse 2" equals "verse2"."""
    return re.sub(r"[\W_]+", "", name.casefold())


class MarkedSection(NamedTuple):
    """The bars from one marker up to the next."""

    marker: Marker
    bar_indices: range

    def has_name(self, name: str) -> bool:
        """Return whether `name` is the marker's text or rehearsal letter."""
        labels = (self.marker.text, self.marker.letter, self.marker.label)
        return normalize_section_name(name) in filter(None, map(normalize_section_name, labels))

    def is_occurrence_of(self, name: str) -> bool:
        """Like `has_name`, but "riff" also matches "Riff 2", and "chorus" any marker of its kind, such as "Hook"."""
        normalized_name = normalize_section_name(name)
        kind = get_section_kind(self.marker.text)
        unnumbered_text = normalize_section_name(self.marker.text).rstrip("0123456789")
        aliases = (unnumbered_text, "" if kind == PLAIN_SECTION else normalize_section_name(kind))
        return self.has_name(name) or normalized_name in filter(None, aliases)


def find_marked_sections(score: Score) -> list[MarkedSection]:
    """Return a section for each marker. The last one excludes trailing empty bars, unless it has no others."""
    markers = {index: bar.marker for index, bar in enumerate(score.bars) if bar.marker}
    stop = estimate_section_length(score)
    if stop <= max(markers, default=0):
        stop = len(score.bars)
    return [MarkedSection(markers[bounds[0]], range(*bounds)) for bounds in pairwise((*markers, stop))]


def find_section_starts(score: Score) -> list[int]:
    """Return the bar indices, other than 0, at which a section starts.

    The evidence is the first of these that the score has: markers, repeat signs and double bar lines, track entries.
    """
    bars = score.bars
    candidates = range(1, len(bars))
    if starts := [index for index in candidates if bars[index].marker]:
        return starts
    if starts := [index for index in candidates if bars[index].repeat_open or bars[index - 1].double_bar]:
        return starts
    activity = [[bar.has_notes for bar in track.bars] for track in score.tracks]
    indices = range(_ENTRY_BAR_COUNT, len(bars) - _ENTRY_BAR_COUNT)
    return sorted({index for is_active in activity for index in indices if _is_track_entry(is_active, index)})


def _is_track_entry(is_active: list[bool], bar_index: int) -> bool:
    """Return whether a track starts to play at `bar_index` after a rest. The preceding bar may hold a pickup."""
    preceding = is_active[bar_index - _ENTRY_BAR_COUNT : bar_index - 1]
    return True not in preceding and all(is_active[bar_index : bar_index + _ENTRY_BAR_COUNT])


def _has_notes(score: Score, bar_index: int) -> bool:
    return any(track.bars[bar_index].has_notes for track in score.tracks)


def find_sounding_bars(score: Score) -> list[int]:
    """Return the indices of the bars in which any track has a note."""
    return [index for index in range(len(score.bars)) if _has_notes(score, index)]


def get_sounding_length(score: Score) -> int:
    """Return the bar count without the empty bars that tab editors leave at the end."""
    return next((index + 1 for index in reversed(range(len(score.bars))) if _has_notes(score, index)), 0)


def ends_on_held_chord(score: Score) -> bool:
    """Return whether the last sounding bar has onsets only on its downbeat, unlike the bar before it."""

    def is_held(bar_index: int) -> bool:
        beats = (timed_beat for track in score.tracks for timed_beat in track.bars[bar_index].timed_beats())
        return {tick for tick, beat in beats if any(not note.tie for note in beat.notes)} == {0}

    length = get_sounding_length(score)
    return length > 1 and is_held(length - 1) and not is_held(length - 2)


def estimate_section_length(score: Score) -> int:
    """Return the bar count of `score` as one section of a form: up to its last note, repeat sign or jump."""
    sign_bar_numbers = [
        number for number, bar in enumerate(score.bars, 1) if bar.repeat_plays or bar.endings or bar.directions
    ]
    return max([get_sounding_length(score), *sign_bar_numbers])
