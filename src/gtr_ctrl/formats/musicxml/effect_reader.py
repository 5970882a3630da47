"""Read the playing techniques of a <note>."""

from contextlib import suppress

from gtr_ctrl.formats.musicxml.document import read_integer, read_number, read_text
from gtr_ctrl.formats.musicxml.events import ChordEvent, NoteEvent
from gtr_ctrl.formats.musicxml.notations import ACCENTS, PLUCK_FINGERS, SLIDES
from gtr_ctrl.formats.xml_utils import Element
from gtr_ctrl.score import Bend, BendPoint, Harmonic, Strum, Trill
from gtr_ctrl.score.notes import DYNAMICS

_SLIDES_BY_TAG = {tag: slide for slide, tag in reversed(SLIDES.items())}
# Tag -> fields of Note. The last three are Guitar Pro's extensions.
_NOTE_EFFECTS: dict[str, dict[str, object]] = {
    **{tag: {"accent": accent} for accent, tag in ACCENTS.items()},
    **{tag: {"staccato": True} for tag in ("staccato", "staccatissimo", "spiccato")},
    "detached-legato": {"staccato": True, "accent": "tenuto"},
    "trill-mark": {"trill": Trill(0)},  # the track builder sets the fret
    "letring": {"let_ring": True},
    "palmmute": {"palm_mute": True},
    "vibrato": {"vibrato": "slight"},
}
_BEAT_EFFECTS: dict[str, dict[str, object]] = {
    "up-bow": {"pick": "up"},
    "down-bow": {"pick": "down"},
    "tap": {"technique": "tap"},
    "snap-pizzicato": {"technique": "pop"},
}
_TECHNIQUES_BY_LABEL = {"s": "slap", "slap": "slap", "p": "pop", "pop": "pop", "t": "tap"}
_EFFECTS_BY_LABEL = {"pm": "palm_mute", "palmmute": "palm_mute", "letring": "let_ring", "lv": "let_ring"}
_LEFT_FINGERS = {"t": 0, "1": 1, "2": 2, "3": 3, "4": 4}
_MAX_BEND_CENTS = 4800
_MAX_BEND_COUNT = 32


def parse_effect_label(text: str) -> str | None:
    """Return the Note flag that a label such as "P.M." or "let ring" stands for."""
    return _EFFECTS_BY_LABEL.get("".join(filter(str.isalpha, text.lower())))


def read_effects(element: Element, note: NoteEvent, chord: ChordEvent, unsupported: set[str]) -> None:
    """Store the string, fret, ties and techniques of the <note> `element` in `note` and `chord`."""
    started_spans = set()
    bends = []
    for group in element.iterchildren("notations", "tie", "notehead", "play"):
        for mark in group.iter("*"):
            tag = str(mark.tag)
            if tag == "string":
                note.string = read_integer(mark, ".") or None
            elif tag == "fret":
                with suppress(ValueError):  # a dead note may have "x"
                    note.fret = fret if 0 <= (fret := read_integer(mark, ".", -1)) < 128 else None
            elif tag in ("tie", "tied"):
                note.starts_tie |= mark.get("type") in ("start", "continue")
                note.stops_tie |= mark.get("type") in ("stop", "continue")
                if mark.get("type") == "let-ring":
                    note.effects["let_ring"] = True
            elif tag in ("hammer-on", "pull-off", "slide", "glissando", "slur"):
                if mark.get("type") == "start":
                    started_spans.add(tag)
            elif tag == "bend":
                bends.append(mark)
            elif tag not in ("notations", "technical"):
                _read_mark(mark, note, chord, unsupported)
    if started_spans & {"hammer-on", "pull-off"}:
        note.effects["hammer"] = True
    if started_spans & {"slide", "glissando"}:
        note.effects["slides"] = (*note.effects.get("slides", ()), "legato" if "slur" in started_spans else "shift")
    if started_spans == {"slur"}:
        unsupported.add("slurs")
    if bends:
        if curve := _read_curve([bend for bend in bends if bend.find("with-bar") is None], is_whammy=False):
            note.effects["bend"] = curve
        if curve := _read_curve([bend for bend in bends if bend.find("with-bar") is not None], is_whammy=True):
            chord.effects["whammy"] = curve


def _read_mark(mark: Element, note: NoteEvent, chord: ChordEvent, unsupported: set[str]) -> None:
    tag, text, effects = str(mark.tag), read_text(mark).lower(), note.effects
    effects |= _NOTE_EFFECTS.get(tag, {})
    chord.effects |= _BEAT_EFFECTS.get(tag, {})
    match tag:
        case _ if tag in _SLIDES_BY_TAG:
            effects["slides"] = (*effects.get("slides", ()), _SLIDES_BY_TAG[tag])
        case _ if tag in DYNAMICS:
            effects["velocity"] = DYNAMICS[tag]
        case "notehead":
            if text in ("x", "cross"):
                effects["dead"] = True
            if mark.get("parentheses") == "yes":
                effects["ghost"] = True
        case "mute" if text == "palm":
            effects["palm_mute"] = True
        case "harmonic":
            effects["harmonic"] = Harmonic("natural" if mark.find("artificial") is None else "artificial")
        case "fingering" if text in _LEFT_FINGERS:
            effects["left_finger"] = _LEFT_FINGERS[text]
        case "fingering" | "pluck" if len(text) == 1 and text in PLUCK_FINGERS:
            effects["right_finger"] = PLUCK_FINGERS.index(text)
        case "wavy-line" if mark.get("type") != "stop" and "trill" not in effects:
            effects["vibrato"] = "slight"
        case "tremolo" if mark.get("type", "single") in ("single", "unmeasured"):
            stroke_count = min(max(read_integer(mark, ".", 3), 1), 4)
            effects["tremolo"] = min(max(chord.duration.value if chord.duration else 4, 4) << stroke_count, 64)
        case "tremolo":
            unsupported.add("tremolos between two notes")
        case "arpeggiate":  # a downstroke rises in pitch
            chord.effects["strum"] = Strum("up" if mark.get("direction") == "down" else "down", arpeggio=True)
        case "brush":
            chord.effects["strum"] = Strum("up" if mark.get("type") == "up" else "down")
        case "other-technical" | "other-articulation" | "other-notation" | "other-ornament":
            if flag := parse_effect_label(text):
                effects[flag] = True
            elif text in _TECHNIQUES_BY_LABEL:
                chord.effects["technique"] = _TECHNIQUES_BY_LABEL[text]
            else:
                unsupported.add("custom notation marks")


def _read_curve(bends: list[Element], is_whammy: bool) -> Bend | None:
    """Return the curve of consecutive <bend> elements, each of which is relative to the previous one."""
    levels = [0]
    for index, bend in enumerate(bends[:_MAX_BEND_COUNT]):
        cents = max(min(round(100 * read_number(bend, "bend-alter")), _MAX_BEND_CENTS), -_MAX_BEND_CENTS)
        if index == 0 and bend.find("pre-bend") is not None:
            levels = [cents if is_whammy else abs(cents)]  # exporters disagree on the sign
        elif bend.find("release") is not None and not is_whammy:
            levels[-1] = levels[-1] or abs(cents)
            levels.append(max(levels[-1] - abs(cents), 0) if cents else 0)
        else:
            levels.append(levels[-1] + cents)
    if not any(levels):
        return None
    points = [BendPoint(index / len(levels), cents) for index, cents in enumerate(levels)]
    return Bend((*points, BendPoint(1.0, levels[-1])))
