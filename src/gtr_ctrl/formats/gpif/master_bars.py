"""Read and write what all tracks share: <MasterBar> elements, and the tempo automations of <MasterTrack>."""

from collections.abc import Sequence
from fractions import Fraction

from lxml import etree

from gtr_ctrl.formats.gpif import constants
from gtr_ctrl.formats.gpif.automations import add_automation, find_automations
from gtr_ctrl.formats.gpif.elements import (
    ensure_element,
    find_elements,
    format_bool,
    get_children,
    get_int,
    get_own_text,
    get_text,
    is_true,
    parse_enum,
    restore_kept,
    serialize_kept,
    set_cdata,
    set_value,
    split_references,
)
from gtr_ctrl.formats.xml_utils import Element, add_element
from gtr_ctrl.score import QUARTER, Bar, Fermata, Marker, Metre, Score, TempoChange, replace
from gtr_ctrl.score.duration import NOTE_VALUES
from gtr_ctrl.score.model import SIGNS
from gtr_ctrl.utils.mappings import reverse_lookup

_KNOWN_TAGS = {
    *("Key", "Time", "Bars", "Repeat", "AlternateEndings", "Section", "DoubleBar", "TripletFeel", "Directions"),
    "Fermatas",
}
_MAX_METRE_BEATS = 127
_MAX_ENDING_NUMBER = 32
_FERMATA_LENGTH_LIMIT = 1000
_BPM_LIMIT = 10_000
_DEFAULT_TEMPO = TempoChange(120.0)
_QUARTER_UNIT_CODE = 2  # a key of TEMPO_UNITS


def read_master_bars(elements: Sequence[Element]) -> tuple[list[Bar], list[list[str]]]:
    """Return each Bar without `tempos` and `pickup`, which <MasterTrack> stores, and the <Bar> id of each staff."""
    bars_by_xml: dict[str, Bar] = {}
    bars, id_rows = [], []
    for element in elements:
        bar_ids, xml = split_references(element, "Bars")
        bars.append(bars_by_xml.get(xml) or bars_by_xml.setdefault(xml, _read_master_bar(element)))
        id_rows.append(bar_ids)
    return bars, id_rows


def _read_master_bar(element: Element) -> Bar:
    children = get_children(element)
    metre = Metre(*map(int, (get_own_text(children.get("Time")) or "4/4").split("/", 1)))
    if not 0 < metre.beats <= _MAX_METRE_BEATS or metre.unit not in NOTE_VALUES:
        raise ValueError(f"invalid metre {metre.beats}/{metre.unit}")
    repeat = dict(children["Repeat"].items()) if "Repeat" in children else {}
    section = children.get("Section")
    endings = map(int, get_own_text(children.get("AlternateEndings")).split())
    directions = map(get_own_text, find_elements(element, "Directions/*"))
    kept_elements = [child for child in element[:] if child.tag not in _KNOWN_TAGS]
    if get_text(element, "Key/TransposeAs").lower() == "flats":
        kept_elements += element.findall("Key/TransposeAs")
    return Bar(
        metre=metre,
        key=min(max(get_int(element, "Key/AccidentalCount"), -7), 7),
        minor=get_text(element, "Key/Mode").lower() == "minor",
        swing=parse_enum(constants.SWINGS, get_own_text(children.get("TripletFeel"))),
        marker=None if section is None else Marker(get_text(section, "Text"), letter=get_text(section, "Letter")),
        repeat_open=is_true(repeat.get("start")),
        repeat_plays=max(int(repeat.get("count") or 2), 0) if is_true(repeat.get("end")) else 0,
        endings=tuple(number for number in endings if 0 < number <= _MAX_ENDING_NUMBER),
        directions=tuple(filter(None, (parse_enum(constants.DIRECTIONS, name) for name in directions))),
        double_bar="DoubleBar" in children,
        kept=serialize_kept(kept_elements),
        fermatas=tuple(map(_read_fermata, find_elements(element, "Fermatas/Fermata"))),
    )


def _read_fermata(element: Element) -> Fermata:
    """<Offset> is a fraction that counts quarter notes from the start of the bar."""
    numerator, denominator, *_ = (*map(int, (get_text(element, "Offset") or "0").split("/")), 1)
    length = float(get_text(element, "Length") or Fermata().length)
    if numerator < 0 or denominator <= 0 or not 0 <= length < _FERMATA_LENGTH_LIMIT:
        raise ValueError(f"invalid fermata at offset {numerator}/{denominator} with length {length}")
    kind = parse_enum(constants.FERMATAS, get_text(element, "Type")) or Fermata().kind
    return Fermata(QUARTER * numerator // denominator, kind, length)


def read_tempos(root: Element, bars: list[Bar]) -> TempoChange:
    """Add each tempo change to `bars` in place, and return the initial tempo."""
    initial_tempo = None
    for bar_index, tick, automation in find_automations(root, "MasterTrack/Automations/Automation", "Tempo", bars):
        units_per_minute, unit_code, *_ = (*get_text(automation, "Value").split(), "1", "1")
        unit = constants.TEMPO_UNITS.get(int(unit_code), 1.0)
        bpm = float(units_per_minute) * unit
        if not 0 < bpm < _BPM_LIMIT:
            continue
        change = TempoChange(
            bpm,
            tick,
            name=get_text(automation, "Text"),
            hidden=get_text(automation, "Visible").lower() == "false",
            unit=unit,
            linear=is_true(get_text(automation, "Linear")),
        )
        if initial_tempo is None and bar_index == tick == 0:
            initial_tempo = change
        else:
            bars[bar_index] = replace(bars[bar_index], tempos=(*bars[bar_index].tempos, change))
    return initial_tempo or _DEFAULT_TEMPO


def write_master_track(element: Element, score: Score) -> None:
    """Replace the track order, the pickup flag and the tempo automations of <MasterTrack>."""
    set_value(element, "Tracks", list(range(len(score.parts))))
    etree.strip_elements(element, "Anacrusis")
    if score.bars[0].pickup:
        add_element(element, "Anacrusis")
    automations = ensure_element(element, "Automations")
    other_automations = [automation for automation in automations if get_text(automation, "Type") != "Tempo"]
    automations[:] = []
    changes: dict[tuple[int, int], TempoChange] = {(0, 0): score.tempo}
    changes |= {(index, change.tick): change for index, bar in enumerate(score.bars) for change in bar.tempos}
    for (bar_index, tick), change in changes.items():
        position = min(tick / score.bars[bar_index].metre.ticks, 1)
        # An older corpus stores <Linear> as `ramp`. Guitar Pro 5's `ramp` leads to this tempo, not the next.
        linear = change.linear or bool(change.ramp and score.kept)
        automation = add_automation(automations, "Tempo", bar_index, position, linear, visible=not change.hidden)
        if change.name:
            set_cdata(automation, "Text", change.name)
        unit_code = reverse_lookup(constants.TEMPO_UNITS, change.unit, _QUARTER_UNIT_CODE)
        add_element(automation, "Value", f"{change.bpm / constants.TEMPO_UNITS[unit_code]:g} {unit_code}")
    automations.extend(other_automations)


def write_master_bar(element: Element, bar: Bar, bar_ids: Sequence[str]) -> None:
    """Fill an empty <MasterBar>. `bar_ids` has the id of each staff's <Bar>."""
    set_value(element, "Key/AccidentalCount", bar.key)
    set_value(element, "Key/Mode", "Minor" if bar.minor else "Major")
    add_element(element, "Time", f"{bar.metre.beats}/{bar.metre.unit}")
    if bar.repeat_open or bar.repeat_plays:
        start, end = format_bool(bar.repeat_open), format_bool(bar.repeat_plays > 0)
        add_element(element, "Repeat", start=start, end=end, count=bar.repeat_plays)
    if bar.endings:
        set_value(element, "AlternateEndings", bar.endings)
    if bar.double_bar:
        add_element(element, "DoubleBar")
    if bar.swing:
        add_element(element, "TripletFeel", reverse_lookup(constants.SWINGS, bar.swing))
    if bar.marker:
        set_cdata(element, "Section/Letter", bar.marker.letter)
        set_cdata(element, "Section/Text", bar.marker.text)
    for name in bar.directions:
        tag = "Target" if name in SIGNS else "Jump"
        add_element(ensure_element(element, "Directions"), tag, reverse_lookup(constants.DIRECTIONS, name))
    add_element(element, "Bars", " ".join(bar_ids))
    restore_kept(element, bar.kept)
    if bar.fermatas:  # they replace any that a stored Score holds in `kept`
        etree.strip_elements(element, "Fermatas")
        fermatas = add_element(element, "Fermatas")
        for fermata in bar.fermatas:
            offset = Fraction(fermata.tick, QUARTER)
            child = add_element(fermatas, "Fermata")
            add_element(child, "Type", reverse_lookup(constants.FERMATAS, fermata.kind))
            add_element(child, "Offset", f"{offset.numerator}/{offset.denominator}")
            add_element(child, "Length", fermata.length)
