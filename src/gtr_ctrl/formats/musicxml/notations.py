"""The playing techniques in a note's <notations> element."""

from gtr_ctrl.formats.xml_utils import Element, add_element
from gtr_ctrl.score import Beat, Bend, Fermata, Note, Track
from gtr_ctrl.score.note_links import get_link_key

ACCENTS = {"normal": "accent", "heavy": "strong-accent", "tenuto": "tenuto"}
SLIDES = {
    "in_below": "scoop",
    "in_above": "plop",
    "out_up": "doit",
    "out_down": "falloff",
    "scrape_up": "doit",
    "scrape_down": "falloff",
}
FERMATA_SHAPES = {"short": "angled", "medium": "normal", "long": "square"}
PLUCK_FINGERS = "pimac"
_MAX_FINGER = 4
_MAX_SPAN_NUMBER = 6  # the limit of MusicXML's number-level type


def add_fermata(notations: Element, fermata: Fermata) -> None:
    add_element(notations, "fermata", FERMATA_SHAPES[fermata.kind], type="upright")


def add_effects(
    notations: Element, note: Note, beat: Beat, origin: Note | None, target: Note | None, track: Track
) -> None:
    """Add the effects of `note` and `beat`. `origin` and `target` are the linked notes before and after `note`."""
    span_number = (get_link_key(track, note) - 1) % _MAX_SPAN_NUMBER + 1  # overlapping spans need different numbers
    technical = add_element(notations, "technical")
    articulations = add_element(notations, "articulations")
    ornaments = add_element(notations, "ornaments")
    if origin and not track.drums:
        _add_legato(notations, technical, origin, note, "stop", span_number)
    if target and not track.drums:
        _add_legato(notations, technical, note, target, "start", span_number)
    _add_technical_marks(technical, note, beat, track)
    if note.accent:
        add_element(articulations, ACCENTS[note.accent])
    if note.staccato:
        add_element(articulations, "staccato")
    for slide in note.slides:
        if slide in SLIDES:
            add_element(articulations, SLIDES[slide])
    _add_ornaments(ornaments, note, beat, span_number)
    if beat.strum and beat.strum.arpeggio:  # a downstroke rises in pitch
        add_element(notations, "arpeggiate", direction="up" if beat.strum.direction == "down" else "down")
    for group in (technical, articulations, ornaments):
        if not len(group):
            notations.remove(group)


def _add_legato(
    notations: Element, technical: Element, first: Note, second: Note, span_type: str, span_number: int
) -> None:
    """Add the "start" or the "stop" of a hammer-on, pull-off or slide from `first` to `second`."""
    if first.hammer:
        tag, label = ("hammer-on", "H") if second.fret >= first.fret else ("pull-off", "P")
        add_element(technical, tag, label if span_type == "start" else None, type=span_type, number=span_number)
    if first.hammer or "legato" in first.slides:
        add_element(notations, "slur", type=span_type, number=span_number)
    if "shift" in first.slides or "legato" in first.slides:
        add_element(notations, "slide", type=span_type, number=span_number, line_type="solid")


def _add_technical_marks(technical: Element, note: Note, beat: Beat, track: Track) -> None:
    if note.harmonic:
        is_natural = note.harmonic.kind == "natural"
        harmonic = add_element(technical, "harmonic")
        add_element(harmonic, "natural" if is_natural else "artificial")
        add_element(harmonic, "touching-pitch" if is_natural else "base-pitch")
    if note.bend:
        _add_bends(technical, note.bend, is_whammy=False)
    if beat.whammy:
        _add_bends(technical, beat.whammy, is_whammy=True)
    if note is beat.notes[0]:  # a chord shows these once
        if beat.pick:
            add_element(technical, f"{beat.pick}-bow")
        if beat.technique:
            add_element(technical, "tap" if beat.technique == "tap" else "other-technical", beat.technique[0].upper())
    if note.left_finger is not None and note.left_finger <= _MAX_FINGER:
        add_element(technical, "fingering", note.left_finger or "T")
    if note.right_finger is not None and note.right_finger <= _MAX_FINGER:
        add_element(technical, "pluck", PLUCK_FINGERS[note.right_finger])
    if not track.drums and note.fret >= 0:
        add_element(technical, "string", note.string)
        add_element(technical, "fret", note.fret)


def _add_bends(technical: Element, curve: Bend, is_whammy: bool) -> None:
    """Add one <bend> for each change of pitch."""
    previous_cents = 0
    for index, point in enumerate(curve.points):
        if point.cents != previous_cents:
            bend = add_element(technical, "bend")
            add_element(bend, "bend-alter", f"{(point.cents - previous_cents) / 100:g}")
            if index == 0:
                add_element(bend, "pre-bend")
            elif abs(point.cents) < abs(previous_cents):
                add_element(bend, "release")
            if is_whammy:
                add_element(bend, "with-bar", "w/bar")
        previous_cents = point.cents


def _add_ornaments(ornaments: Element, note: Note, beat: Beat, span_number: int) -> None:
    if note.trill:
        add_element(ornaments, "trill-mark")
    if note.vibrato or beat.whammy_vibrato:
        add_element(ornaments, "wavy-line", type="start", number=span_number)
        add_element(ornaments, "wavy-line", type="stop", number=span_number)
    if note.tremolo:  # the strokes add to the note's own flags
        stroke_count = max(note.tremolo.bit_length() - max(beat.duration.value, 4).bit_length(), 1)
        add_element(ornaments, "tremolo", stroke_count, type="single")
