"""Bar plans for new music: a plain passage, a loop, or the sections of a form."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gtr_ctrl.analysis import harmony
from gtr_ctrl.generation.band import BandArranger
from gtr_ctrl.generation.request import BarPlan, MusicalControls, Section, TrackSpec
from gtr_ctrl.score import Score
from gtr_ctrl.score.harmony import ALL_PITCH_CLASSES, Chord, Key
from gtr_ctrl.score.progressions import contradicts_key, get_cadence_chord, is_cadential, select_final_chord
from gtr_ctrl.score.sections import get_section_kind
from gtr_ctrl.tokenization.compact import conditioning
from gtr_ctrl.tokenization.compact.conditioning import BarConditioning

# A pitch class with at least this share of a song's chroma belongs to its scale, even if it is outside the key.
_MIN_SCALE_CHROMA_SHARE = 0.02
_MIN_BARS_FOR_KEY_ESTIMATION = 8
_MIN_REPEATED_BARS_FOR_CADENCE = 4
_SECTIONS_THAT_MAY_REUSE_BARS = ("outro", "solo")  # they may repeat bars of other sections
_SECTIONS_WITH_OPTIONAL_TRACKS = ("intro",)


class Tonality(NamedTuple):
    """A key, and the bitmask of the pitch classes to prefer in it."""

    key: Key | None = None
    scale: int = ALL_PITCH_CLASSES

    @classmethod
    def from_controls(cls, controls: MusicalControls, existing: Tonality | None = None) -> Tonality:
        """Use the requested key, or else that of `existing` music unless the chords contradict it, or else theirs."""
        key = controls.key
        chords = controls.all_chords
        if not key and existing and existing.key and not contradicts_key(controls.chords, existing.key):
            return existing
        if not key and chords:
            key = harmony.estimate_key_from_chords(controls.chords or chords)
        return cls(key, key.pitch_classes) if key else cls()

    @classmethod
    def from_chroma(cls, chroma: harmony.Chroma, key: Key | None = None) -> Tonality:
        """Estimate the key of existing music unless it is given, and add its common pitch classes to the scale."""
        key = key or harmony.estimate_key(chroma)
        if not key:
            return cls()
        return cls(key, key.pitch_classes | harmony.find_common_pitch_classes(chroma, _MIN_SCALE_CHROMA_SHARE))


class FormPosition(NamedTuple):
    """The position of one bar in a form."""

    section: Section
    section_bar_index: int
    repeat_of_bar: int | None  # index of the song's bar that this bar repeats


def expand_form(form: Sequence[Section]) -> list[FormPosition]:
    """Return the position of every bar of `form`.

    A repeated section that is longer than its first occurrence cycles through it. The last bar is never a repeat,
    because it has to end the song.
    """
    positions: list[FormPosition] = []
    first_occurrences: dict[Section, range] = {}
    for section in form:
        # An occurrence with the same players is the best source, and otherwise one with the same material.
        arranged = section._replace(name=section.name.casefold(), bar_count=0)
        material = arranged._replace(tracks=(), is_exclusive=False)
        source = section.source_bars or first_occurrences.get(arranged) or first_occurrences.get(material)
        bar_indices = range(len(positions), len(positions) + section.bar_count)
        first_occurrences.setdefault(arranged, bar_indices)
        first_occurrences.setdefault(material, bar_indices)
        for index in range(section.bar_count):
            positions.append(FormPosition(section, index, source[index % len(source)] if source else None))
    positions[-1] = positions[-1]._replace(repeat_of_bar=None)
    return positions


def plan_bars(
    controls: MusicalControls,
    bar_count: int,
    get_partial_score: Callable[[], Score],
    prefix_tonality: Tonality | None = None,
    loop_start_root: int | None = None,
    band: Sequence[TrackSpec] = (),
) -> Iterator[BarPlan]:
    """Yield `bar_count` plans lazily, because a plan may depend on the bars decoded before it.

    For a continuation, `prefix_tonality` and `loop_start_root` (a pitch class) are the tonality and the first bass note
    of the existing music. With a form, that music is the form's first bars, and only the last `bar_count` are planned.
    `band` describes the header's tracks, which a form arranges.
    """
    tonality = Tonality.from_controls(controls, prefix_tonality)
    if controls.form:
        yield from _plan_form_bars(controls, bar_count, get_partial_score, tonality, loop_start_root, band)
        return
    for bar_index in range(bar_count):
        bar_conditioning = controls.build_conditioning(bar_index, BarConditioning(key=tonality.key))
        if controls.loop:
            bars_left = bar_count - bar_index
            bar_conditioning = _add_loop_goal(bar_conditioning, bars_left, get_partial_score, loop_start_root)
        yield BarPlan(bar_conditioning, tonality.scale)


def _add_loop_goal(
    bar_conditioning: BarConditioning,
    bars_left: int,
    get_partial_score: Callable[[], Score],
    loop_start_root: int | None,
) -> BarConditioning:
    """Count down to the end of the loop. The last bar is also conditioned on the root of the first bar."""
    next_root = None
    if bars_left == 1:
        next_root = loop_start_root
        if next_root is None:
            next_root = next(iter(harmony.find_bar_roots(harmony.compute_chroma(get_partial_score()))), None)
    return bar_conditioning._replace(goal=conditioning.LOOP, bars_to_goal=bars_left, next_root=next_root)


def list_requested_chords(controls: MusicalControls, key: Key | None, bar_count: int) -> list[tuple[Chord, ...]]:
    """Return the chords of the last `bar_count` bars. A bar has none if no progression is requested for it."""
    if not controls.form:
        return [controls.build_conditioning(index).chords for index in range(bar_count)]
    positions = expand_form(controls.form)
    return [
        _get_form_chords(controls, positions, index, key)
        if controls.apply_section(positions[index].section).chords
        else ()
        for index in range(len(positions))[-bar_count:]
    ]


def _get_form_chords(
    controls: MusicalControls, positions: Sequence[FormPosition], bar_index: int, key: Key | None
) -> tuple[Chord, ...]:
    """Return the chords of one bar. Each section restarts its progression, and the last two bars are a cadence."""
    section, section_bar_index, _ = positions[bar_index]
    section_controls = controls.apply_section(section)
    chords = section_controls.build_conditioning(section_bar_index).chords
    if not key or controls.loop:
        return chords
    key = _get_section_key(section, key)
    if bar_index == len(positions) - 1:
        return (select_final_chord(key, (*section_controls.chords, *controls.all_chords)),)
    if not _is_cadence_bar(positions, bar_index) or len(chords) > 1 or (chords and is_cadential(chords[0], key)):
        return chords
    # The requested chord keeps the first half of the bar. The one that the final tonic displaces is preferred next.
    displaced_chords = section_controls.build_conditioning(section_bar_index + 1).chords
    return (*chords, next((chord for chord in displaced_chords if is_cadential(chord, key)), get_cadence_chord(key)))


def _is_cadence_bar(positions: Sequence[FormPosition], bar_index: int) -> bool:
    """Return whether the bar precedes the song's last, in a section that is long enough to give it up."""
    section = positions[-1].section
    min_bar_count = 2 if positions[bar_index].repeat_of_bar is None else _MIN_REPEATED_BARS_FOR_CADENCE
    return bar_index == len(positions) - 2 and section.bar_count >= min_bar_count


def _get_section_key(section: Section, song_key: Key) -> Key:
    """A section whose chords contradict `song_key` modulates."""
    if section.chords and contradicts_key(section.chords, song_key):
        return harmony.estimate_key_from_chords(section.chords) or song_key
    return song_key


def _plan_form_bars(
    controls: MusicalControls,
    bar_count: int,
    get_partial_score: Callable[[], Score],
    tonality: Tonality,
    loop_start_root: int | None,
    band: Sequence[TrackSpec],
) -> Iterator[BarPlan]:
    positions = expand_form(controls.form)
    first_index = len(positions) - bar_count
    is_key_estimated = not tonality.key
    arranger = BandArranger(band, controls, get_partial_score)
    for bar_index in range(first_index, len(positions)):
        section, section_bar_index, repeat_of_bar = positions[bar_index]
        section_controls = controls.apply_section(section)
        section_kind = get_section_kind(section.name)
        bars_left = section.bar_count - section_bar_index
        is_last_section = bar_index + bars_left == len(positions)
        is_final = is_last_section and bars_left == 1 and not controls.loop

        # Without a requested key, later sections use the key of the first ones, and the cadence that of all.
        starts_later_section = section_bar_index == 0 and bar_index >= _MIN_BARS_FOR_KEY_ESTIMATION
        needs_key = not tonality.key and (bar_index >= len(positions) - 2 or starts_later_section)
        if bar_index > 0 and (needs_key or (is_key_estimated and bar_index == len(positions) - 2)):
            tonality = Tonality.from_chroma(harmony.compute_chroma(get_partial_score()))
        key = _get_section_key(section, tonality.key) if tonality.key else None

        goal = conditioning.END if is_last_section else conditioning.SECTION
        estimated = BarConditioning(section_bar_index, section=section_kind, goal=goal, bars_to_goal=bars_left)
        bar_conditioning = section_controls.build_conditioning(section_bar_index, estimated)
        chords = _get_form_chords(controls, positions, bar_index, tonality.key)
        if chords != bar_conditioning.chords:  # a cadence
            repeat_of_bar = None
        bar_conditioning = bar_conditioning._replace(key=key, chords=chords)
        if is_last_section and controls.loop:
            bar_conditioning = _add_loop_goal(bar_conditioning, bars_left, get_partial_score, loop_start_root)

        is_repeated_section = positions[bar_index - section_bar_index].repeat_of_bar is not None
        may_reuse_bars = section_kind in _SECTIONS_THAT_MAY_REUSE_BARS or is_repeated_section
        has_optional_tracks = section_kind in _SECTIONS_WITH_OPTIONAL_TRACKS and not is_last_section
        plan = BarPlan(
            bar_conditioning,
            key.pitch_classes if key and key != tonality.key else tonality.scale,
            repeat_of_bar=repeat_of_bar,
            required_tracks=frozenset() if has_optional_tracks else None,
            max_lookback_bars=None if may_reuse_bars else section_bar_index,
            is_final=is_final,
        )
        if repeat_of_bar is not None and repeat_of_bar >= first_index:
            plan = plan._replace(changed_tracks=arranger.find_changed_tracks(positions[repeat_of_bar].section, section))
        yield arranger.arrange_bar(plan, section, section_bar_index, bars_left == 1 and not is_last_section)
