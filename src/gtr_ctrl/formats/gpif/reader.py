"""Read a .gpx or .gp file into a Score."""

from lxml import etree

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import limits
from gtr_ctrl.formats.gpif import constants, containers
from gtr_ctrl.formats.gpif.automations import attach_fades, detach_curves
from gtr_ctrl.formats.gpif.elements import (
    find_element,
    find_elements,
    get_own_text,
    get_text,
    parse_xml,
    serialize_kept,
)
from gtr_ctrl.formats.gpif.master_bars import read_master_bars, read_tempos
from gtr_ctrl.formats.gpif.part_configuration import read_views
from gtr_ctrl.formats.gpif.staff_reader import StaffReader, attach_sound_changes
from gtr_ctrl.formats.gpif.track_reader import read_lyrics, read_staves, serialize_track
from gtr_ctrl.formats.kept_features import find_document_features
from gtr_ctrl.formats.xml_utils import Element
from gtr_ctrl.score import Credits, Lyrics, Score, Track, replace

_MAX_CAUSE_LENGTH = 80


def read_score(data: bytes, charset: str | None) -> Score:
    """Parse a file's content, or raise TabError. `charset` is ignored, because the XML declares its own."""
    files = containers.unpack_container(data)
    try:
        root = parse_xml(files.pop(containers.SCORE).rstrip(b"\0"))
    except etree.XMLSyntaxError as error:
        raise TabError("the file is locked or damaged; unlock it in Guitar Pro, or save it again") from error
    if root.getroottree().docinfo.doctype:
        raise TabError("the file is damaged (its XML declares a document type); save it again in Guitar Pro")
    try:
        score = _read_document(root, files)
    except (LookupError, ValueError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:_MAX_CAUSE_LENGTH]
        raise TabError(f"the file is damaged ({cause}); save it again in Guitar Pro") from error
    if not score.tracks[0].kept:
        return score
    # No Python object refers to these elements any more, so lxml frees them instead of moving them.
    for pool in root.iterchildren("Tracks", *constants.POOLS):
        pool.clear()
    return replace(score, kept=serialize_kept([root]), attachments=tuple(files.items()))


def _read_document(root: Element, attachments: dict[str, bytes]) -> Score:
    master_bars = find_elements(root, "MasterBars/MasterBar")
    track_ids = get_text(root, "MasterTrack/Tracks").split()
    limits.check_limit("bars", len(master_bars))
    limits.check_limit("tracks", len(track_ids))
    if not master_bars or not track_ids:
        raise ValueError("no tracks or no bars")
    pools = {
        name: {entry.get("id", ""): entry for entry in find_elements(root, f"{name}/*")}
        for name in ("Tracks", *constants.POOLS)
    }
    bars, id_rows = read_master_bars(master_bars)
    bars[0] = replace(bars[0], pickup=find_element(root, "MasterTrack/Anacrusis") is not None)
    tempo = read_tempos(root, bars)
    views = dict(enumerate(read_views(attachments.get(containers.PARTS, b""))))
    track_elements = [pools["Tracks"][track_id] for track_id in track_ids]
    unsupported: set[str] = set()
    staff_reader = StaffReader(pools, bars, unsupported)
    tracks: list[Track] = []
    lyrics = None
    for part_index, element in enumerate(track_elements):
        if not lyrics and (lines := read_lyrics(element)):
            lyrics = Lyrics(len(tracks) + 1, lines)
        staves = read_staves(element, views.get(part_index))
        curves = detach_curves(element)
        for staff in staves:
            staff_index = len(tracks)
            limits.check_limit("tracks", staff_index + 1)
            bar_ids = [row[staff_index] if staff_index < len(row) else constants.NULL_ID for row in id_rows]
            track = staff_reader.read_track(staff, bar_ids)
            if not track.lower_staff:
                track = attach_sound_changes(track, element, bars)
                track = attach_fades(track, curves[0], bars) if curves else track
                track = replace(track, kept=serialize_track(element, staves, curves))
            tracks.append(track)
    if not tracks[0].kept:  # Guitar Pro 6, whose <Track> and root elements later versions cannot use
        unsupported |= find_document_features(root.findall("MasterTrack"), track_elements)
        unsupported.add("Guitar Pro 6 sounds and layout")
    return Score(tuple(bars), tuple(tracks), tempo, _read_credits(root), lyrics, unsupported=tuple(sorted(unsupported)))


def _read_credits(root: Element) -> Credits:
    children = {child.tag: child for child in find_elements(root, "Score/*[string()]")}
    fields = {field: get_own_text(children.get(tag)) for tag, field in constants.CREDITS.items()}
    for field in ("words", "music"):
        fields[field] = fields[field] or get_own_text(children.get("WordsAndMusic"))
    return Credits(**fields, notice=tuple(get_own_text(children.get("Notices")).splitlines()))
