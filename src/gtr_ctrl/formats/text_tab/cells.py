"""Convert one bar of one track to text columns, one for each onset."""

from collections.abc import Iterable
from typing import NamedTuple

from gtr_ctrl.score import Beat, Note, Track
from gtr_ctrl.score.bend_curves import classify_bend
from gtr_ctrl.score.drums import DRUM_KIT, get_drum, get_general_midi_number
from gtr_ctrl.score.note_links import LinkedBeat
from gtr_ctrl.score.pitches import get_string_names

LEGEND = (
    "h hammer-on   p pull-off   / \\ slide   b bend   r release   pb pre-bend   ~ vibrato   x dead note",
    "(n) tied or ghost note   <n> natural harmonic   [n] other harmonic   t tap   tr trill   PM palm mute",
)
_DRUM_MARK_LEGEND = ("X O B accent", "g ghost or grace note")
_DEFAULT_DRUMS = {42, 38, 36}  # the rows of a drum track without notes: hi-hat, snare and kick


class Column(NamedTuple):
    """The text of one track at one onset."""

    cells: dict[int, str]  # by row index
    below: str  # a technique, such as "PM"
    above: str  # a chord name or free text


class ColumnPosition(NamedTuple):
    """The sort key of a column within its bar."""

    tick: int
    grace_offset: int = 0  # negative for grace beats, which share the tick of their main beat


def get_row_labels(track: Track) -> list[str]:
    """Return the string or drum name of each row, from the top."""
    if not track.drums:
        top, *others = get_string_names(track.tuning)
        return [top.lower() if top in others and len(top) == 1 else top, *others]
    numbers = _sort_drums(_get_drum_numbers(track) or _DEFAULT_DRUMS)
    return list(dict.fromkeys(get_drum(number).row for number in numbers))


def build_drum_legend(tracks: Iterable[Track]) -> list[str]:
    """Return one entry for each drum that `tracks` play, such as "HH o hi-hat open", then one for each mark."""
    numbers = {number for track in tracks if track.drums for number in _get_drum_numbers(track)}
    entries = {(drum.row, drum.mark): drum for drum in map(get_drum, reversed(_sort_drums(numbers)))}
    names = [f"{drum.row} {drum.mark} {drum.name.lower()}" for drum in reversed(entries.values())]
    return [*names, *_DRUM_MARK_LEGEND] if names else []


def _get_drum_numbers(track: Track) -> set[int]:
    notes = {note for beat in track.distinct_beats for note in beat.notes}
    return {get_general_midi_number(fret) for note in notes for fret in (note.fret, (note.grace or note).fret)}


def _sort_drums(numbers: set[int]) -> list[int]:
    """Return the General MIDI `numbers` in the order of their rows, from the top."""
    return [*sorted(numbers - DRUM_KIT.keys()), *(number for number in DRUM_KIT if number in numbers)]


def build_columns(track: Track, labels: list[str], voices: list[list[LinkedBeat]]) -> dict[ColumnPosition, Column]:
    """Merge the `voices` of one bar into columns. `labels` is the result of `get_row_labels`."""
    columns: dict[ColumnPosition, Column] = {}
    for voice in voices:
        tick = sum(linked.beat.ticks for linked in voice)
        grace_offset = 0
        for linked in reversed(voice):
            beat = linked.beat
            tick -= beat.ticks
            grace_offset = grace_offset - 1 if beat.grace else 0
            position = ColumnPosition(tick, grace_offset)
            cells, below, above = columns.get(position, Column({}, "", ""))
            for note_index, note in enumerate(beat.notes):
                if track.drums:
                    row = get_drum(get_general_midi_number(note.fret)).row
                    cells[labels.index(row)] = _format_drum_note(note, beat)
                else:
                    text = _format_note(note, beat, linked.targets.get(note_index))
                    # Two voices may have different notes on one string.
                    existing = cells.setdefault(note.string - 1, text)
                    cells[note.string - 1] = text if existing == text else f"{existing}+{text}"
            words = " ".join(beat.words)
            if beat.notes or words:
                columns[position] = Column(cells, below or _get_technique_label(beat, track), above or words)
    return columns


def _get_technique_label(beat: Beat, track: Track) -> str:
    if track.drums:
        return ""
    if any(note.palm_mute for note in beat.notes):
        return "PM"
    if any(note.tremolo for note in beat.notes):
        return "TP"
    return "let ring" if any(note.let_ring for note in beat.notes) else ""


def _format_drum_note(note: Note, beat: Beat) -> str:
    if note.ghost or beat.grace:
        return "g"
    mark = get_drum(get_general_midi_number(note.fret)).mark
    return mark.upper() if note.accent else mark


def _format_note(note: Note, beat: Beat, next_note: Note | None) -> str:
    """Return the fret with the symbols of `LEGEND`. `next_note` is the next note on the same string."""
    text = "x" if note.dead else str(note.fret)
    if note.harmonic:
        text = f"<{text}>" if note.harmonic.kind == "natural" else f"[{text}]"
    if note.tie or note.ghost:
        text = f"({text})"
    if beat.technique == "tap":
        text = "t" + text
    if "in_below" in note.slides:
        text = "/" + text
    elif "in_above" in note.slides:
        text = "\\" + text
    text += _format_bend(note)
    if note.trill:
        text += f"tr{note.trill.fret}"
    if note.vibrato or beat.whammy_vibrato:
        text += "~"
    if next_note and note.hammer:
        return text + ("h" if next_note.fret >= note.fret else "p")
    if next_note and {"shift", "legato"} & set(note.slides):
        return text + ("/" if next_note.fret >= note.fret else "\\")
    slides_out = (slide for slide in note.slides if slide.endswith(("_up", "_down")))
    return text + "".join("/" if slide.endswith("_up") else "\\" for slide in slides_out)


def _format_bend(note: Note) -> str:
    if not note.bend or not (classification := classify_bend(note.bend)):
        return ""
    shape, cents = classification
    bend = f"b{note.fret + cents / 100:g}"
    release = f"r{note.fret}"
    symbols = {"bend": bend, "release": bend + release, "rebend": bend + release + bend, "prebend": f"p{bend}"}
    return symbols.get(shape, f"p{bend}{release}")
