"""Read partwise, timewise or compressed MusicXML as a Score."""

from lxml import etree

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import limits
from gtr_ctrl.formats.importing import ImportedScore
from gtr_ctrl.formats.musicxml.bar_reader import BarReader
from gtr_ctrl.formats.musicxml.document import list_parts, parse_document, read_text
from gtr_ctrl.formats.musicxml.events import StaffEvents
from gtr_ctrl.formats.musicxml.instruments import read_instrument
from gtr_ctrl.formats.musicxml.part_reader import PartReader
from gtr_ctrl.formats.musicxml.staff_merging import merge_duplicate_staves
from gtr_ctrl.formats.musicxml.track_builder import TrackBuilder
from gtr_ctrl.formats.xml_utils import Element
from gtr_ctrl.score import Credits, Lyrics, Score, Track, replace
from gtr_ctrl.score.lyrics import EXTENDER
from gtr_ctrl.score.midi_channels import assign_channels

# Feature -> the tags that show its presence.
_UNSUPPORTED_TAGS = {
    "hairpins": ("wedge",),
    "pedal marks": ("pedal", "harp-pedals"),
    "octave signs": ("octave-shift",),
    "cue notes": ("cue",),
    "figured bass": ("figured-bass",),
    "turns and mordents": ("turn", "inverted-turn", "delayed-turn", "mordent", "inverted-mordent", "shake"),
    "breath marks": ("breath-mark", "caesura"),
    "simile marks and slash notation": ("measure-repeat", "beat-repeat", "slash"),
    "barres in chord diagrams": ("barre",),
    "scordatura": ("scordatura",),
    "page layout": ("page-layout", "system-layout"),
    "images": ("image", "credit-image"),
}
_UNSUPPORTED_PATHS = {
    "microtones": "boolean(*/*/note/pitch/alter[. != round(.)])",
    "instrument changes": "boolean(*/*/sound/midi-instrument | */*/direction/sound/midi-instrument)",
}
# Field of Credits -> paths, in order of preference.
_CREDIT_PATHS = {
    "title": ("work/work-title", "movement-title", "credit[credit-type='title']/credit-words"),
    "subtitle": ("*/*/miscellaneous-field[@name='subtitle']", "credit[credit-type='subtitle']/credit-words"),
    "artist": ("*/creator[@type='artist']", "*/creator[@type='composer']", "*/creator"),
    "album": ("*/*/miscellaneous-field[@name='album']",),
    "words": ("*/creator[@type='lyricist']", "*/creator[@type='poet']"),
    "music": ("*/creator[@type='composer']", "credit[credit-type='composer']/credit-words"),
    "copyright": ("identification/rights",),
    "tabber": ("*/creator[@type='transcriber']", "*/creator[@type='arranger']", "*/encoding/encoder"),
    "instructions": ("*/*/miscellaneous-field[@name='instructions']",),
}


def read_score(data: bytes, charset: str | None) -> ImportedScore:
    """Parse a file's content, or raise TabError. `charset` is ignored, because the XML declares its own."""
    root = parse_document(data)
    unsupported = _find_unsupported_features(root)
    bar_reader = BarReader(unsupported)
    staves = merge_duplicate_staves(_read_staves(root, bar_reader, unsupported))
    has_notes = any(any(staff.iter_notes()) for staff in staves)
    if not has_notes and not any("chord" in chord.effects for staff in staves for chord in staff.chords):
        raise TabError("it is a MusicXML file without notes; export it again with its parts included")
    bars, tempo = bar_reader.build_bars()
    tracks: list[Track] = []
    unfretted_indices = []
    lyrics = None
    beat_count = dropped_count = 0
    for index, staff in enumerate(staves):
        builder = TrackBuilder(staff, unsupported, beat_count)
        track = builder.build_track(bars)
        beat_count = builder.beat_count
        dropped_count += builder.dropped_count
        part_staves = [other for other in staves if other.part_index == staff.part_index]
        is_grand_staff = len(part_staves) == 2 and not any(other.is_tablature or other.drums for other in part_staves)
        name = track.name or f"Track {index + 1}"
        tracks.append(replace(track, name=name, lower_staff=is_grand_staff and staff is part_staves[1]))
        if builder.needs_fingering and has_notes:
            unfretted_indices.append(index)
        track_lyrics = _build_lyrics(index, builder.syllables)
        if lyrics and track_lyrics:
            unsupported.add("the lyrics of further parts")
        lyrics = lyrics or track_lyrics
    remarks = [f"no free string can play some notes (notes left out: {dropped_count:,})"] if dropped_count else []
    if not has_notes:
        remarks.append("the file is a chord chart: it has chord symbols, and no notes that sound")
    score = Score(bars, assign_channels(tuple(tracks)), tempo, _read_credits(root), lyrics)
    return ImportedScore(
        replace(score, unsupported=tuple(sorted(unsupported))), tuple(remarks), tuple(unfretted_indices)
    )


def _read_staves(root: Element, bar_reader: BarReader, unsupported: set[str]) -> list[StaffEvents]:
    score_parts = {element.get("id"): element for element in root.iterfind("part-list/score-part")}
    staves: list[StaffEvents] = []
    for part_index, (part_id, measures) in enumerate(list_parts(root)):
        bar_index = 0
        try:
            instrument = read_instrument(score_parts.get(part_id, etree.Element("score-part")))
            part_reader = PartReader(part_index, instrument, bar_reader, unsupported)
            for bar_index, measure in measures.items():
                part_reader.read_measure(bar_index, measure)
        except ValueError as error:
            location = f"part {part_index + 1}, bar {bar_index + 1}"
            raise TabError(f"its MusicXML is invalid in {location}: {error}; export it again") from error
        staves += part_reader.list_staves()
        limits.check_limit("tracks", len(staves))
    return staves


def _find_unsupported_features(root: Element) -> set[str]:
    features = {tag: feature for feature, tags in _UNSUPPORTED_TAGS.items() for tag in tags}
    found = {features[str(element.tag)] for element in root.iter(*features)}
    return found | {feature for feature, path in _UNSUPPORTED_PATHS.items() if root.xpath(path)}


def _read_credits(root: Element) -> Credits:
    header = etree.Element("header")
    header.extend(root.iterchildren("work", "movement-title", "identification", "credit"))
    fields = {
        name: next(filter(None, (read_text(header, path) for path in paths)), "")
        for name, paths in _CREDIT_PATHS.items()
    }
    notice = read_text(header, "*/*/miscellaneous-field[@name='notice']")
    return Credits(**fields, notice=(notice,) if notice else ())


def _build_lyrics(track_index: int, syllables: list[tuple[int, str]]) -> Lyrics | None:
    """`syllables` has the bar index and the text, which may be empty, of each sung beat."""
    first_bar_index = next((bar_index for bar_index, text in syllables if text), None)
    if first_bar_index is None:
        return None
    words = [text or EXTENDER for bar_index, text in syllables if bar_index >= first_bar_index]
    line = " ".join(words).rstrip(f" {EXTENDER}").replace("- ", "-")
    return Lyrics(track_index + 1, ((first_bar_index + 1, line),))
