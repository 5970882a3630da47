"""Write the voices of one staff, with the directions that appear only where their state changes."""

from collections.abc import Iterator
from copy import copy
from itertools import pairwise

from gtr_ctrl.formats.musicxml.measures import add_direction
from gtr_ctrl.formats.musicxml.notations import add_fermata
from gtr_ctrl.formats.musicxml.notes import BeatMarks, LyricSyllable, NoteContext, build_note_elements, is_tuplet
from gtr_ctrl.formats.xml_utils import Element, add_element
from gtr_ctrl.score import WHOLE, Beat, Fermata
from gtr_ctrl.score.duration import split_into_durations
from gtr_ctrl.score.note_links import LinkedBeat
from gtr_ctrl.score.notes import FORTE, get_dynamic_name

# By whether the word has an earlier syllable, and whether it has a later one.
_SYLLABICS = {(False, False): "single", (False, True): "begin", (True, True): "middle", (True, False): "end"}


class VoiceWriter:
    """Holds one staff's state across bars: the dynamic, the open dashed line, and whether a word is unfinished."""

    def __init__(self) -> None:
        self._dynamic = get_dynamic_name(FORTE)
        self._dashed_label = ""
        self._is_inside_word = False
        # A song has few distinct beats, and lxml copies an element faster than it builds one.
        self._element_cache: dict[object, list[Element]] = {}

    def write_voice(
        self,
        measure: Element,
        beats: list[LinkedBeat],
        context: NoteContext,
        bar_ticks: int,
        syllables: dict[int, str],
        fermatas: tuple[Fermata, ...],
    ) -> int:
        """Append `beats`, padded with rests to `bar_ticks`, and return the ticks written. `syllables` is by tick."""
        if not beats:
            _add_measure_rest(measure, context, bar_ticks, fermatas)
            return bar_ticks
        used_ticks = sum(linked.beat.ticks for linked in beats)
        rests = [LinkedBeat(Beat(duration), {}, {}) for duration in split_into_durations(used_ticks, bar_ticks) or ()]
        beats = [linked for linked in (*beats, *rests) if linked.beat.notes or not linked.beat.grace]
        tick = 0
        for linked, bracket in zip(beats, _iter_tuplet_brackets([linked.beat for linked in beats]), strict=True):
            beat = linked.beat
            self._add_directions(measure, beat)
            syllable = None
            if (text := syllables.get(tick)) and not beat.grace:
                syllable = self._advance_syllable(text)
            fermata = next((fermata for fermata in fermatas if tick <= fermata.tick < tick + beat.ticks), None)
            marks = BeatMarks(bracket, syllable, fermata)
            cache_key = (beat, tuple(linked.origins.items()), tuple(linked.targets.items()), context, marks)
            if elements := self._element_cache.get(cache_key):
                measure.extend(map(copy, elements))
            else:
                elements = self._element_cache[cache_key] = build_note_elements(linked, context, marks)
                measure.extend(elements)
            tick += beat.ticks
        if tick < bar_ticks:  # no rests fit after an incomplete tuplet
            add_element(measure, "forward/duration", (bar_ticks - tick) // context.division_ticks)
        return max(tick, bar_ticks)

    def set_dashed_label(self, measure: Element, label: str) -> None:
        """If `label` differs from that of the open dashed line, stop that line and start one. "" starts none."""
        if label == self._dashed_label:
            return
        if self._dashed_label:
            add_direction(measure, "dashes", placement="below", type="stop")
        if label:
            add_element(add_direction(measure, "words", label, "below"), "direction-type/dashes", type="start")
        self._dashed_label = label

    def _advance_syllable(self, text: str) -> LyricSyllable:
        """A trailing hyphen in `text` means that the word continues."""
        continues = text.endswith("-")
        syllabic = _SYLLABICS[self._is_inside_word, continues]
        self._is_inside_word = continues
        return LyricSyllable(syllabic, text.removesuffix("-"))

    def _add_directions(self, measure: Element, beat: Beat) -> None:
        for text in beat.words:
            add_direction(measure, "words", text)
        if not beat.notes or beat.grace:
            return
        if (dynamic := get_dynamic_name(max(note.velocity for note in beat.notes))) != self._dynamic:
            add_direction(measure, f"dynamics/{dynamic}", placement="below")
            self._dynamic = dynamic
        if any(note.palm_mute for note in beat.notes):
            self.set_dashed_label(measure, "P.M.")
        else:
            self.set_dashed_label(measure, "let ring" if any(note.let_ring for note in beat.notes) else "")


def _add_measure_rest(measure: Element, context: NoteContext, bar_ticks: int, fermatas: tuple[Fermata, ...]) -> None:
    note = add_element(measure, "note")
    add_element(note, "rest", measure="yes")
    if bar_ticks:
        add_element(note, "duration", bar_ticks // context.division_ticks)
    add_element(note, "voice", context.voice_number)
    if context.staff_number:
        add_element(note, "staff", context.staff_number)
    if fermatas:
        add_fermata(add_element(note, "notations"), fermatas[0])


def _iter_tuplet_brackets(beats: list[Beat]) -> Iterator[str | None]:
    """Yield "start", "stop" or None for each beat. A bracket stops when its notes add up to a plain note value."""
    main_indices = [index for index, beat in enumerate(beats) if not beat.grace]
    next_tuplets = {index: beats[next_index].duration.tuplet for index, next_index in pairwise(main_indices)}
    total_ticks = beat_count = 0
    for index, beat in enumerate(beats):
        if beat.grace or not is_tuplet(beat.duration):
            yield None
            continue
        total_ticks += beat.ticks
        beat_count += 1
        actual_count, _ = beat.duration.tuplet
        has_equal_values = total_ticks == beat_count * beat.ticks
        is_complete = beat_count == actual_count if has_equal_values else total_ticks % (WHOLE // 64) == 0
        if is_complete or next_tuplets.get(index) != beat.duration.tuplet:
            yield "stop" if beat_count > 1 else None
            total_ticks = beat_count = 0
        else:
            yield "start" if beat_count == 1 else None
