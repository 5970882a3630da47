"""The contents of a <measure> other than notes: attributes, directions and bar lines."""

from gtr_ctrl.formats.musicxml.notes import add_pitch_fields
from gtr_ctrl.formats.xml_utils import Element, add_element
from gtr_ctrl.score import Bar, Score, TempoChange, Track
from gtr_ctrl.score.model import SIGNS

# For each `TempoChange.unit`, the note type and whether it is dotted.
_BEAT_UNITS = {
    0.5: ("eighth", False),
    1: ("quarter", False),
    1.5: ("quarter", True),
    2: ("half", False),
    3: ("half", True),
}


def add_attributes(measure: Element, score: Score, bar_index: int, staves: list[Track], divisions: int) -> None:
    """Add the signatures that change at this bar. The first bar also gets `divisions` and the staff definitions."""
    bar = score.bars[bar_index]
    previous = score.bars[bar_index - 1] if bar_index else None
    attributes = add_element(measure, "attributes")
    if not previous:
        add_element(attributes, "divisions", divisions)
    if (not previous or (previous.key, previous.minor) != (bar.key, bar.minor)) and not staves[0].drums:
        key = add_element(attributes, "key")
        add_element(key, "fifths", bar.key)
        add_element(key, "mode", "minor" if bar.minor else "major")
    if not previous or previous.metre != bar.metre:
        time = add_element(attributes, "time")
        add_element(time, "beats", bar.metre.beats)
        add_element(time, "beat-type", bar.metre.unit)
    if not previous:
        _add_staves(attributes, staves)
    if not len(attributes):
        measure.remove(attributes)


def _has_tablature(track: Track) -> bool:
    return not track.drums and "tablature" in track.view


def _get_clef(track: Track) -> tuple[str, int]:
    """Return the clef's sign and staff line."""
    if track.drums:
        return "percussion", 2
    if _has_tablature(track):
        return "TAB", 5
    return ("F", 4) if track.reads_bass_clef else ("G", 2)


def _add_staves(attributes: Element, staves: list[Track]) -> None:
    if len(staves) > 1:
        add_element(attributes, "staves", len(staves))
    for staff_number, track in enumerate(staves, 1):
        sign, line_number = _get_clef(track)
        clef = add_element(attributes, "clef", number=staff_number)
        add_element(clef, "sign", sign)
        add_element(clef, "line", line_number)
    for staff_number, track in enumerate(staves, 1):
        if _has_tablature(track):
            details = add_element(attributes, "staff-details", number=staff_number)
            add_element(details, "staff-lines", len(track.tuning))
            for line_number, pitch in enumerate(reversed(track.merge_partial_capo().tuning), 1):
                add_pitch_fields(add_element(details, "staff-tuning", line=line_number), pitch, prefix="tuning-")
            if track.capo > 0:
                add_element(details, "capo", track.capo)


def add_direction(
    measure: Element, kind: str, text: object = None, placement: str = "above", **attributes: object
) -> Element:
    """Append and return a <direction> whose <direction-type> contains the path `kind`."""
    direction = add_element(measure, "direction", placement=placement)
    add_element(direction, f"direction-type/{kind}", text, **attributes)
    return direction


def _add_tempo(measure: Element, change: TempoChange, division_ticks: int) -> None:
    direction = add_element(measure, "direction", placement="above")
    if change.name or change.hidden:  # a <direction> needs content, even if only its <sound> matters
        add_element(direction, "direction-type/words", change.name)
    if not change.hidden:
        quarter_count = change.unit if change.unit in _BEAT_UNITS else 1
        note_type, is_dotted = _BEAT_UNITS[quarter_count]
        metronome = add_element(direction, "direction-type/metronome")
        add_element(metronome, "beat-unit", note_type)
        if is_dotted:
            add_element(metronome, "beat-unit-dot")
        add_element(metronome, "per-minute", f"{change.bpm / quarter_count:g}")
    if change.tick:
        add_element(direction, "offset", change.tick // division_ticks, sound="yes")
    add_element(direction, "sound", tempo=f"{change.bpm:g}")


def add_opening_directions(measure: Element, score: Score, bar_index: int, division_ticks: int) -> None:
    """Add the bar's tempo changes, marker, swing change, and segno or coda signs."""
    bar = score.bars[bar_index]
    tempos = bar.tempos if bar_index else (score.tempo, *bar.tempos)
    for change in {change.tick: change for change in tempos}.values():  # the last change at a tick takes effect
        _add_tempo(measure, change, division_ticks)
    if bar.marker and bar.marker.label:
        add_direction(measure, "rehearsal", bar.marker.label)
    if bar.swing != (score.bars[bar_index - 1].swing if bar_index else None):
        add_direction(measure, "words", f"Swing ({bar.swing.replace('_', ' ')}s)" if bar.swing else "Straight")
    for name in bar.directions:
        if name in SIGNS and name != "Fine":
            kind = name.split()[-1].lower()
            add_element(add_direction(measure, kind), "sound", **{kind: name})


def add_closing_directions(measure: Element, bar: Bar) -> None:
    """Add the bar's jumps and its Fine."""
    for name in bar.directions:
        destination = name.removeprefix("Da ").partition(" al ")[0]
        if name == "Fine":
            add_element(add_direction(measure, "words", name), "sound", fine="yes")
        elif "Coda" in destination and name not in SIGNS:
            add_element(add_direction(measure, "words", f"To {destination}"), "sound", tocoda=destination)
        elif name not in SIGNS:
            text = name.replace("Da Capo", "D.C.").replace("Da Segno Segno", "D.S.S.").replace("Da Segno", "D.S.")
            jump = {"dacapo": "yes"} if destination == "Capo" else {"dalsegno": destination}
            add_element(add_direction(measure, "words", text), "sound", **jump)


def find_ending_spans(bars: tuple[Bar, ...]) -> dict[int, range]:
    """Map the first and the last bar index of each alternate ending to all of its bar indices.

    A Score need only mark the first bar of an ending, which then extends to the closing repeat sign.
    """
    spans = {}
    first_index = 0
    while first_index < len(bars):
        last_index = first_index
        if pass_numbers := bars[first_index].endings:
            for index in range(first_index, len(bars)):
                bar = bars[index]
                if index > first_index and (bar.repeat_open or bar.endings not in (pass_numbers, ())):
                    break
                if bar.endings or bar.repeat_plays:
                    last_index = index
                if bar.repeat_plays:
                    break
            spans[first_index] = spans[last_index] = range(first_index, last_index + 1)
        first_index = last_index + 1
    return spans


def add_left_bar_line(measure: Element, bar: Bar, starts_ending: bool) -> None:
    """Add a <barline> if the bar opens a repeat or an alternate ending."""
    if not bar.repeat_open and not starts_ending:
        return
    bar_line = add_element(measure, "barline", location="left")
    if bar.repeat_open:
        add_element(bar_line, "bar-style", "heavy-light")
    if starts_ending:
        add_element(bar_line, "ending", number=", ".join(map(str, bar.endings)), type="start")
    if bar.repeat_open:
        add_element(bar_line, "repeat", direction="forward")


def add_right_bar_line(measure: Element, bar: Bar, is_last: bool, pass_numbers: tuple[int, ...]) -> None:
    """Add a <barline> unless it is a plain one. `pass_numbers` are those of an alternate ending that stops here."""
    closes_repeat = bar.repeat_plays > 0
    if not (closes_repeat or is_last or bar.double_bar or pass_numbers):
        return
    bar_line = add_element(measure, "barline", location="right")
    if closes_repeat or is_last:
        add_element(bar_line, "bar-style", "light-heavy")
    elif bar.double_bar:
        add_element(bar_line, "bar-style", "light-light")
    if pass_numbers:
        ending_type = "stop" if closes_repeat else "discontinue"
        add_element(bar_line, "ending", number=", ".join(map(str, pass_numbers)), type=ending_type)
    if closes_repeat:
        add_element(bar_line, "repeat", direction="backward", times=bar.repeat_plays)
