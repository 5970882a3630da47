"""The <note> elements of one beat. The schema prescribes the order of their children."""

from typing import NamedTuple

from lxml import etree

from gtr_ctrl.formats.musicxml.notations import add_effects, add_fermata
from gtr_ctrl.formats.xml_utils import Element, add_element
from gtr_ctrl.score import Duration, Fermata, Note, Track
from gtr_ctrl.score.drums import get_drum, get_general_midi_number
from gtr_ctrl.score.note_links import LinkedBeat
from gtr_ctrl.score.pitches import spell_pitch

_NOTE_TYPES = {1: "whole", 2: "half", 4: "quarter", 8: "eighth", 32: "32nd"}  # the others end in "th"
_LONG_NOTE_TYPES = {(1, 2): "breve", (1, 4): "long"}  # by the tuplet of a whole note
TOP_LINE = 5 * 7 + 3  # F5, in diatonic steps from C0


class NoteContext(NamedTuple):
    """The values that all notes of one voice in one bar share."""

    track: Track
    part_id: str
    voice_number: int
    staff_number: int  # 0 if the part has only one staff
    division_ticks: int  # the Score's ticks in one MusicXML division
    use_flats: bool


class LyricSyllable(NamedTuple):
    syllabic: str  # "single", "begin", "middle" or "end"
    text: str


class BeatMarks(NamedTuple):
    """Marks that a chord shows only on its first note."""

    tuplet_bracket: str | None = None  # "start" or "stop"
    syllable: LyricSyllable | None = None
    fermata: Fermata | None = None


_NO_MARKS = BeatMarks()


def is_tuplet(duration: Duration) -> bool:
    """Whether `duration` needs a <time-modification>. A breve or a long does not, although a Score gives it a ratio."""
    return duration.tuplet != (1, 1) and not (duration.value == 1 and duration.tuplet in _LONG_NOTE_TYPES)


def add_pitch_fields(element: Element, pitch: int, use_flats: bool = False, prefix: str = "") -> None:
    """Add the step, alter and octave of the MIDI pitch `pitch`, with `prefix` before each tag."""
    step, alteration, octave = spell_pitch(pitch, use_flats)
    add_element(element, f"{prefix}step", step)
    if alteration:
        add_element(element, f"{prefix}alter", alteration)
    add_element(element, f"{prefix}octave", min(max(octave, 0), 9))


def build_note_elements(linked: LinkedBeat, context: NoteContext, marks: BeatMarks) -> list[Element]:
    """Return a <note> for each note of the beat, from the lowest string, or one <note> for a rest."""
    if not linked.beat.notes:
        return [_build_note(linked, None, context, marks, is_chord_member=False)]
    first_index, *other_indices = reversed(range(len(linked.beat.notes)))
    return [
        _build_note(linked, first_index, context, marks, is_chord_member=False),
        *(_build_note(linked, index, context, _NO_MARKS, is_chord_member=True) for index in other_indices),
    ]


def _build_note(
    linked: LinkedBeat, note_index: int | None, context: NoteContext, marks: BeatMarks, is_chord_member: bool
) -> Element:
    beat = linked.beat
    note = origin = target = None
    if note_index is not None:
        note = beat.notes[note_index]
        origin = linked.origins.get(note_index)
        target = linked.targets.get(note_index)
    tie_types = []
    if note and note.tie and origin:
        tie_types.append("stop")
    if target and target.tie:
        tie_types.append("start")

    element = etree.Element("note")
    if beat.grace:
        add_element(element, "grace", slash="yes" if beat.grace == "before" else "no")
    if is_chord_member:
        add_element(element, "chord")
    _add_pitch(element, note, context)
    if not beat.grace:
        add_element(element, "duration", beat.ticks // context.division_ticks)
    for tie_type in tie_types:
        add_element(element, "tie", type=tie_type)
    if note and context.track.drums:
        add_element(element, "instrument", id=f"{context.part_id}-I{get_general_midi_number(note.fret)}")
    add_element(element, "voice", context.voice_number)
    _add_note_value(element, beat.duration)
    if note:
        _add_notehead(element, note, context.track)
    if context.staff_number:
        add_element(element, "staff", context.staff_number)
    notations = add_element(element, "notations")
    for tie_type in tie_types:
        add_element(notations, "tied", type=tie_type)
    if marks.tuplet_bracket:
        add_element(notations, "tuplet", type=marks.tuplet_bracket)
    if marks.fermata:
        add_fermata(notations, marks.fermata)
    if note:
        add_effects(notations, note, beat, origin, target, context.track)
    if not len(notations):
        element.remove(notations)
    if marks.syllable:
        lyric = add_element(element, "lyric")
        add_element(lyric, "syllabic", marks.syllable.syllabic)
        add_element(lyric, "text", marks.syllable.text)
    return element


def _add_pitch(element: Element, note: Note | None, context: NoteContext) -> None:
    if note is None:
        add_element(element, "rest")
    elif context.track.drums:
        octave, step_index = divmod(TOP_LINE - get_drum(get_general_midi_number(note.fret)).step, 7)
        unpitched = add_element(element, "unpitched")
        add_element(unpitched, "display-step", "CDEFGAB"[step_index])
        add_element(unpitched, "display-octave", octave)
    else:
        pitch = context.track.pitch(note.string, note.fret)
        add_pitch_fields(add_element(element, "pitch"), pitch, context.use_flats != note.swap_accidental)


def _add_note_value(element: Element, duration: Duration) -> None:
    long_type = None if is_tuplet(duration) else _LONG_NOTE_TYPES.get(duration.tuplet)
    add_element(element, "type", long_type or _NOTE_TYPES.get(duration.value, f"{duration.value}th"))
    for _ in range(duration.dots):
        add_element(element, "dot")
    if is_tuplet(duration):
        actual_count, normal_count = duration.tuplet
        modification = add_element(element, "time-modification")
        add_element(modification, "actual-notes", actual_count)
        add_element(modification, "normal-notes", normal_count)


def _add_notehead(element: Element, note: Note, track: Track) -> None:
    is_crossed = get_drum(get_general_midi_number(note.fret)).crossed if track.drums else note.dead
    if is_crossed or note.ghost:
        notehead = add_element(element, "notehead", "x" if is_crossed else "normal")
        if note.ghost:
            notehead.set("parentheses", "yes")
