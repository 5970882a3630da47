"""Describing a song as a grid of sections by tracks."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from gtr_ctrl.analysis.harmony import compute_chroma, estimate_chords
from gtr_ctrl.api.loading import resolve_tab
from gtr_ctrl.api.track_parsing import FIELD_BY_CONTROL_VALUE, NAME_BY_CONTROL_VALUE
from gtr_ctrl.api.validation import AnyPath
from gtr_ctrl.editing.pickups import has_pickup
from gtr_ctrl.editing.song_key import estimate_tonality
from gtr_ctrl.generation.control_rules import VALUES_BY_INSTRUMENT
from gtr_ctrl.score import Score, Track, TrackBar
from gtr_ctrl.score.instruments import get_track_instrument
from gtr_ctrl.score.sections import find_section_starts

_PHRASE_BAR_COUNT = 8  # the length of a section without a marker
_MIN_SECTION_BAR_COUNT = 4  # a shorter remainder joins the phrase before it


@dataclass(frozen=True)
class ArrangementSection:
    """Consecutive bars, by their 1-based numbers."""

    name: str | None  # the marker's label, or None for a section that was estimated
    first_bar: int
    last_bar: int
    chords: str  # estimated from the notes, as in "Em | C G | -"; "-" is a bar that no chord fits


@dataclass(frozen=True)
class ArrangementTrack:
    """One track, and how much it plays."""

    name: str
    instrument: str
    colour: tuple[int, int, int]
    controls: dict[str, list[str]]  # the names that `Cell.controls` accepts, by kind; a cell has one of each at most
    onset_counts: list[int]  # for each bar of the song


@dataclass(frozen=True)
class Arrangement:
    """A song's sections, which cover each bar once, and its tracks."""

    sections: list[ArrangementSection]
    tracks: list[ArrangementTrack]


def describe_arrangement(tab: Score | AnyPath, *, encoding: str | None = None) -> Arrangement:
    """Return the sections and tracks of a song. A section's bars in one track are a `Cell`.

    Each marker starts a section. A song without markers is divided at its repeat signs and double bar lines, or else
    where a track enters, and then into phrases of eight bars.
    """
    song, _ = resolve_tab(tab, encoding)
    chroma = compute_chroma(song)
    bar_chords = estimate_chords(chroma, estimate_tonality(song, chroma).key)
    sections = [
        ArrangementSection(
            name=marker.label or None if (marker := song.bars[start].marker) else None,
            first_bar=start + 1,
            last_bar=stop,
            chords=" | ".join(" ".join(map(str, chords)) or "-" for chords in bar_chords[start:stop]),
        )
        for start, stop in pairwise((*list_section_starts(song), len(song.bars)))
    ]
    return Arrangement(sections, list(map(_describe_track, song.tracks)))


def list_section_starts(song: Score) -> list[int]:
    """Return the index of each section's first bar, starting with 0."""
    has_later_markers = any(bar.marker for bar in song.bars[1:])
    starts = []
    for start, stop in pairwise((0, *find_section_starts(song), len(song.bars))):
        starts.append(start)
        if not (song.bars[start].marker and has_later_markers):
            downbeat_index = start + (start == 0 and has_pickup(song))
            starts += range(downbeat_index + _PHRASE_BAR_COUNT, stop - _MIN_SECTION_BAR_COUNT + 1, _PHRASE_BAR_COUNT)
    return starts


def _describe_track(track: Track) -> ArrangementTrack:
    instrument = get_track_instrument(track)
    controls = defaultdict(list)
    for value in VALUES_BY_INSTRUMENT[instrument]:
        controls[FIELD_BY_CONTROL_VALUE[value]].append(NAME_BY_CONTROL_VALUE[value])
    onset_counts = list(map(_count_onset_ticks, track.bars))
    return ArrangementTrack(track.name.strip(), instrument, track.colour, dict(controls), onset_counts)


def _count_onset_ticks(bar: TrackBar) -> int:
    return len({tick for tick, beat in bar.timed_beats() if any(not note.tie for note in beat.notes)})
