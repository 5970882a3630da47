"""The band's arrangement over a form: which tracks play in each bar, and with which track controls."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from statistics import median
from typing import NamedTuple

from gtr_ctrl.errors import RequestError
from gtr_ctrl.generation.control_rules import find_conflict, get_value_range, merge_controls
from gtr_ctrl.generation.request import (
    LOW,
    BarPlan,
    GenerationRequest,
    MusicalControls,
    Section,
    TrackDirection,
    TrackSpec,
)
from gtr_ctrl.score import WHOLE, Score
from gtr_ctrl.score.instruments import (
    ACOUSTIC,
    BASS,
    CLEAN,
    DISTORTED,
    DRUMS,
    FIXED_PROGRAMS,
    GUITAR,
    LEAD,
    LEADS,
    PADS,
    PIANO,
    RHYTHM,
    VOCALS,
    get_instrument_family,
)
from gtr_ctrl.score.sections import get_section_kind
from gtr_ctrl.tokenization.compact.header import Header, TrackHeader
from gtr_ctrl.tokenization.compact.track_controls import NO_TRACK_CONTROLS, ONSET_COUNTS, TrackControls

_INSTRUMENT_BY_PROGRAM = {
    **dict.fromkeys(range(8), PIANO),
    24: ACOUSTIC,  # nylon strings
    **{program: instrument for instrument, program in FIXED_PROGRAMS.items()},
}
_MIN_BARS_BEFORE_FILL = 4
_MIN_BARS_BEFORE_FILL_IN_GROOVE = 8  # if a drum texture is requested, so that it still holds in most bars
_LEAD_VERSE_REST_SHARE = 0.75  # the lead may answer in the remaining bars
_CHORUS_OPENING_BARS = 2  # their onset count is controlled, and the later bars imitate them
_CHORUS_ONSET_COUNTS = ONSET_COUNTS[2:-1]
_RECENT_BAR_COUNT = 8
# The controls for each bar of a four-bar phrase. Register and onset count rise towards the end of the solo.
_SOLO_TECHNIQUES = ("bend", "legato", None, "vibrato")
_SOLO_ONSET_COUNTS = (("5-6", "7-8", "7-8", "3-4"), ("7-8", "9-12", "9-12", "5-6"))
_SOLO_REGISTERS = ("62-68", "69-75")


class _Presence(Enum):
    RESTS = auto()
    OPTIONAL = auto()
    PLAYS = auto()


class _Part(NamedTuple):
    """What one track does in one bar."""

    presence: _Presence = _Presence.OPTIONAL
    controls: TrackControls = NO_TRACK_CONTROLS  # they override those of the `TrackSpec`


def describe_track(header: TrackHeader) -> TrackSpec:
    """Return the spec of a header track, named by its most specific instrument."""
    instrument = header.instrument
    if instrument in (CLEAN, LEADS) and header.midi_program is not None:
        instrument = _INSTRUMENT_BY_PROGRAM.get(header.midi_program, instrument)
    return TrackSpec(instrument, header.role)


def describe_band(request: GenerationRequest, header: Header) -> list[TrackSpec]:
    """Return the tracks of a new take in header order, with their requested controls."""
    band = list(map(describe_track, header.tracks))
    for header_index, index in enumerate(request.header_order):
        band[header_index] = band[header_index]._replace(controls=request.tracks[index].controls)
    return band


def is_guitar(track: TrackSpec) -> bool:
    return get_instrument_family(track.instrument) in (DISTORTED, CLEAN)


def needs_lead_guitar(form: Sequence[Section]) -> bool:
    """Return whether `form` has a solo, or names the lead."""
    return any(
        get_section_kind(section.name) == "solo" or any(direction.track.role == LEAD for direction in section.tracks)
        for section in form
    )


def assign_roles(band: Sequence[TrackSpec], form: Sequence[Section]) -> tuple[TrackSpec, ...]:
    """If `form` needs a lead and none of several guitars is one, make the last suitable guitar the lead."""
    guitar_count = sum(map(is_guitar, band))
    candidates = _find_lead_candidates(band)
    if guitar_count < 2 or not candidates or not needs_lead_guitar(form) or any(track.role == LEAD for track in band):
        return tuple(band)
    return tuple(track._replace(role=LEAD) if index == candidates[-1] else track for index, track in enumerate(band))


def _find_lead_candidates(band: Sequence[TrackSpec]) -> list[int]:
    return [
        index
        for index, track in enumerate(band)
        if is_guitar(track) and not track.role and not find_conflict(LEAD, *track.controls)
    ]


def select_tracks(band: Sequence[TrackSpec], direction: TrackDirection) -> list[int]:
    """Return the indices of the tracks that `direction` names. Controls without a role skip the lead, if possible."""
    selector = direction.track
    indices = [
        index
        for index, track in enumerate(band)
        if selector.instrument in (track.instrument, get_instrument_family(track.instrument))
        or (selector.instrument == GUITAR and is_guitar(track))
    ]
    accompanists = [index for index in indices if band[index].role != LEAD]
    if selector.role == LEAD:
        return [index for index in indices if index not in accompanists]
    if selector.role == RHYTHM or (any(selector.controls) and accompanists):
        return accompanists
    return indices


def check_directions(band: Sequence[TrackSpec], form: Sequence[Section]) -> None:
    """Raise RequestError if a section names a track that `band` lacks, or leaves no track to play."""
    for section in form:
        for direction in section.tracks:
            if not select_tracks(band, direction):
                choices = ", ".join(dict.fromkeys(map(_format_track, band)))
                raise RequestError(
                    f"{section.name} names {_format_track(direction.track)}, not in the band; choose from {choices}",
                    "form",
                )
        parts = _apply_directions([_Part()] * len(band), band, section)
        if all(part.presence is _Presence.RESTS for part in parts):
            raise RequestError(f"every track rests in {section.name}; at least one must play", "form")


def _format_track(track: TrackSpec) -> str:
    if track.instrument == GUITAR:
        return track.role or GUITAR
    return f"{track.instrument}:{track.role}" if track.role else track.instrument


def _apply_directions(parts: Sequence[_Part], band: Sequence[TrackSpec], section: Section) -> list[_Part]:
    """Return `parts` overridden by the directions of `section`, of which the later ones take precedence."""
    directed = [_Part(_Presence.RESTS) if section.is_exclusive else part for part in parts]
    controls = [part.controls for part in parts]
    for direction in section.tracks:
        for index in select_tracks(band, direction):
            controls[index] = merge_controls(controls[index], direction.track.controls)
            directed[index] = (
                _Part(_Presence.RESTS) if direction.is_resting else _Part(_Presence.PLAYS, controls[index])
            )
    return directed


class BandArranger:
    """Adds players and track controls to the bar plans of a form. `band` is in header order."""

    def __init__(
        self, band: Sequence[TrackSpec], controls: MusicalControls, get_partial_score: Callable[[], Score]
    ) -> None:
        self._band = band
        self._get_partial_score = get_partial_score
        self._controls = controls
        self._kinds = {get_section_kind(section.name) for section in controls.form}
        self._soloist = self._find_soloist()
        # Clean guitars come first: beside a distorted guitar, they carry the verse.
        self._rhythm_guitars = sorted(
            (index for index, track in enumerate(band) if is_guitar(track) and track.role != LEAD),
            key=lambda index: band[index].instrument == DISTORTED,
        )

    def _find_soloist(self) -> int | None:
        band = self._band
        candidates = [
            *(index for index, track in enumerate(band) if track.role == LEAD),
            *reversed(_find_lead_candidates(band)),
            *(index for index, track in enumerate(band) if track.instrument == LEADS),
        ]
        return next(iter(candidates), None)

    def arrange_bar(self, plan: BarPlan, section: Section, bar_index: int, leads_into_section: bool) -> BarPlan:
        """Return `plan`, for bar `bar_index` of `section`, with its players and track controls."""
        parts = self._list_parts(section, bar_index)
        controls = {index: part.controls for index, part in enumerate(parts) if any(part.controls)}
        for index, track in enumerate(self._band):
            if track.instrument == DRUMS and leads_into_section and parts[index].presence is not _Presence.RESTS:
                groove = merge_controls(track.controls, parts[index].controls)
                if allows_fill(groove, section.bar_count):
                    controls[index] = merge_controls(parts[index].controls, TrackControls(texture="fill"))
                    parts[index] = parts[index]._replace(presence=_Presence.PLAYS)
        kind = get_section_kind(section.name)
        has_level = plan.conditioning.density is not None or plan.conditioning.difficulty is not None
        if kind == "chorus" and bar_index < _CHORUS_OPENING_BARS and plan.repeat_of_bar is None and not has_level:
            for index in self._rhythm_guitars:
                requested = merge_controls(self._band[index].controls, parts[index].controls)
                controls[index] = merge_controls(self._get_chorus_onset_control(index), requested)
        if plan.is_final:
            bass_indices = [index for index, track in enumerate(self._band) if track.instrument == BASS]
            controls = dict.fromkeys(bass_indices, TrackControls(texture="single-notes"))
        return plan._replace(
            playing_tracks=frozenset(index for index, part in enumerate(parts) if part.presence is _Presence.PLAYS),
            silent_tracks=frozenset(index for index, part in enumerate(parts) if part.presence is _Presence.RESTS),
            track_controls=controls,
            soloist=self._soloist if kind == "solo" and not plan.is_final else None,
        )

    def _get_chorus_onset_control(self, track_index: int) -> TrackControls:
        """Return an onset count that is no lower than the track's median in its recent bars."""
        onset_counts = [
            sum(any(not note.tie for note in beat.notes) for beat in bar.voices[0]) * WHOLE / bar.ticks
            for bar in self._get_partial_score().tracks[track_index].bars[-_RECENT_BAR_COUNT:]
            if bar.note_count
        ]
        if not onset_counts:
            return NO_TRACK_CONTROLS
        values = (value for value in _CHORUS_ONSET_COUNTS if get_value_range(value)[1] >= median(onset_counts))
        return TrackControls(onset_count=next(values, _CHORUS_ONSET_COUNTS[-1]))

    def find_changed_tracks(self, source: Section, repeat: Section) -> frozenset[int]:
        """Return the tracks that `repeat` directs differently from `source`, in any bar."""
        repeat = repeat._replace(bar_count=source.bar_count)
        changed_tracks = set()
        # The default parts change at most between the first, the middle and the last bar of a section.
        for bar_index in (0, source.bar_count // 2, source.bar_count - 1):
            pairs = zip(self._list_parts(source, bar_index), self._list_parts(repeat, bar_index), strict=True)
            changed_tracks |= {index for index, (before, after) in enumerate(pairs) if before != after}
        return frozenset(changed_tracks)

    def _list_parts(self, section: Section, bar_index: int) -> list[_Part]:
        defaults = []
        for index, track in enumerate(self._band):
            presence = self._get_default_presence(index, section, bar_index)
            controls = self._get_default_controls(index, section, bar_index)
            defaults.append(_Part(presence, merge_controls(controls, track.controls) if any(controls) else controls))
        parts = _apply_directions(defaults, self._band, section)
        if all(part.presence is _Presence.RESTS for part in parts):  # only the user's directions may silence a track
            return _apply_directions([_Part()] * len(parts), self._band, section)
        return parts

    def _get_default_presence(self, index: int, section: Section, bar_index: int) -> _Presence:
        """A track rests by default only if the form has another section in which it must play."""
        track = self._band[index]
        kind = get_section_kind(section.name)
        is_melody = track.instrument in (LEADS, VOCALS)
        has_chorus = "chorus" in self._kinds
        if kind == "chorus":
            return _Presence.PLAYS
        if kind == "intro" and track.instrument == VOCALS and has_chorus:
            return _Presence.RESTS
        if kind == "solo" and self._soloist is not None:
            if index != self._soloist and is_melody and has_chorus:
                return _Presence.RESTS
            is_backing = track.instrument in (BASS, DRUMS) or index in self._rhythm_guitars[-1:]
            return _Presence.PLAYS if is_backing or index == self._soloist else _Presence.OPTIONAL
        if kind != "verse":
            return _Presence.OPTIONAL
        if track.role == LEAD and self._rhythm_guitars and (has_chorus or "solo" in self._kinds):
            rests = bar_index < _LEAD_VERSE_REST_SHARE * section.bar_count
        elif track.instrument == PADS:
            rests = has_chorus and bool(self._rhythm_guitars)
        else:
            rests = has_chorus and index in self._rhythm_guitars[1:] and 2 * bar_index < section.bar_count
        if rests:
            return _Presence.RESTS
        is_core = track.instrument in (BASS, DRUMS, VOCALS) or index in self._rhythm_guitars[:1]
        return _Presence.PLAYS if is_core else _Presence.OPTIONAL

    def _get_default_controls(self, index: int, section: Section, bar_index: int) -> TrackControls:
        track = self._band[index]
        kind = get_section_kind(section.name)
        controls = self._controls.apply_section(section)
        if kind == "solo" and index == self._soloist:
            return _get_solo_controls(track, controls, bar_index, section.bar_count)
        # Under requested chords, the instrument's own default already plays them.
        is_in_band = any(other.instrument in (BASS, DRUMS) for other in self._band)
        if kind == "chorus" and index in self._rhythm_guitars and is_in_band and not controls.chords:
            return TrackControls(texture="power-chords" if track.instrument == DISTORTED else "chords")
        return NO_TRACK_CONTROLS


def allows_fill(groove: TrackControls, section_bar_count: int) -> bool:
    """Return whether drums with the requested controls `groove` play a fill in the last bar of a section."""
    if groove.texture == "light" or find_conflict("fill", groove.onset_count):
        return False
    return section_bar_count >= (_MIN_BARS_BEFORE_FILL_IN_GROOVE if any(groove) else _MIN_BARS_BEFORE_FILL)


def _get_solo_controls(track: TrackSpec, controls: MusicalControls, bar_index: int, bar_count: int) -> TrackControls:
    half_index = 2 * bar_index // bar_count
    phrase_index = bar_index % len(_SOLO_TECHNIQUES)
    is_easy = controls.difficulty == LOW
    technique = _SOLO_TECHNIQUES[phrase_index] if is_guitar(track) else None
    if technique == "bend" and (is_easy or track.instrument == ACOUSTIC):
        technique = "legato"
    has_level = controls.density is not None or controls.difficulty is not None
    return TrackControls(
        onset_count=None if has_level else _SOLO_ONSET_COUNTS[half_index][phrase_index],
        texture="single-notes",
        technique=technique,
        register=_SOLO_REGISTERS[0 if is_easy else half_index],
    )
