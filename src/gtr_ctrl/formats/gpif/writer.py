"""Write a Score as a .gp file. Unchanged XML and attachments from a source .gp file are preserved."""

import struct

from lxml import etree

from gtr_ctrl.formats import limits
from gtr_ctrl.formats.feature_support import SerializationResult, find_present_features
from gtr_ctrl.formats.gpif import constants, containers
from gtr_ctrl.formats.gpif.automations import collect_fades, write_fades
from gtr_ctrl.formats.gpif.beat_writer import PoolWriter
from gtr_ctrl.formats.gpif.elements import ensure_element, parse_xml, set_cdata
from gtr_ctrl.formats.gpif.master_bars import write_master_bar, write_master_track
from gtr_ctrl.formats.gpif.part_configuration import read_views, write_views
from gtr_ctrl.formats.gpif.staff_writer import StaffWriter
from gtr_ctrl.formats.gpif.track_writer import TrackWriter
from gtr_ctrl.formats.xml_utils import Element, add_element
from gtr_ctrl.score import Score

_UNSUPPORTED_FEATURES = (
    *("twelve-string doubling", "equalisers", "automatic humanising and accentuation"),
    *("page layout", "Guitar Pro 5 sounds", "chorus and reverb", "phaser and tremolo", "effect level changes"),
    *("beaming", "shortened notes", "dynamics within a chord", "tremolo picking on part of a chord", "MIDI banks"),
    *("marker colours", "display settings", "banjo notation", "barres in chord diagrams"),
    *("wah positions", "vibrato within bends", "drum kit changes", "pickup bars after the first bar"),
    "grace notes of unequal length in a chord",
)
_DOCUMENT_TEMPLATE = """<GPIF><GPVersion>7</GPVersion><GPRevision>12020</GPRevision>
<Encoding><EncodingDescription>GP7</EncodingDescription></Encoding><Score/><MasterTrack/><Tracks/></GPIF>"""


def write_score(score: Score, charset: str | None) -> SerializationResult:
    """Serialize `score` as a .gp archive. `charset` is ignored, because the XML is always UTF-8."""
    unsupported = _UNSUPPORTED_FEATURES if score.kept else (*_UNSUPPORTED_FEATURES, "tempo ramps")
    left_out = find_present_features(score, unsupported)
    root = parse_xml(score.kept[0] if score.kept else _DOCUMENT_TEMPLATE)
    for tag, field in constants.CREDITS.items():
        set_cdata(root, f"Score/{tag}", getattr(score.credits, field))
    set_cdata(root, "Score/Notices", "\n".join(score.credits.notice))
    write_master_track(ensure_element(root, "MasterTrack"), score)
    staff_bar_ids = _write_tracks(root, score, left_out)
    master_bars = ensure_element(root, "MasterBars")
    for bar, bar_ids in zip(score.bars, zip(*staff_bar_ids, strict=True), strict=True):
        write_master_bar(add_element(master_bars, "MasterBar"), bar, bar_ids)
    return SerializationResult(containers.pack_container(_build_archive_files(score, root)), left_out)


def _write_tracks(root: Element, score: Score, left_out: set[str]) -> list[list[str]]:
    """Write a <Track> and the pool entries for each part. Return the <Bar> ids of each staff."""
    pools = PoolWriter(root, left_out)
    tracks_element = ensure_element(root, "Tracks")
    staff_bar_ids = []
    for part_index, (track_indices, fades) in enumerate(zip(score.parts, collect_fades(score), strict=True)):
        staves = [score.tracks[index] for index in track_indices]
        limits.check_limit("notes in a beat", len(staves[0].tuning))  # drums have a string for each simultaneous note
        has_lyrics = score.lyrics and max(score.lyrics.track, 1) - 1 in track_indices
        track_writer = TrackWriter(staves, score.lyrics if has_lyrics else None, left_out)
        write_fades(track_writer.element, staves[0], score.bars, fades)
        track_writer.element.set("id", str(part_index))
        tracks_element.append(track_writer.element)
        for track, chord_collection in zip(staves, track_writer.chord_collections, strict=True):
            staff_bar_ids.append(StaffWriter(track, track_writer, chord_collection, pools).write_bars(score.bars))
    return staff_bar_ids


def _build_archive_files(score: Score, root: Element) -> dict[str, bytes]:
    """Return the XML and the attachments, with the view configuration regenerated if it no longer matches."""
    files = {"VERSION": b"7.0", "Content/BinaryStylesheet": bytes(4), **dict(score.attachments)}
    first_staves = [score.tracks[track_indices[0]] for track_indices in score.parts]
    old_views = read_views(files.get(containers.PARTS, b""))
    views = [tuple(name for name in constants.VIEW_FLAGS.values() if name in track.view) for track in first_staves]
    is_track_count_changed = len(old_views) != len(views)
    if is_track_count_changed or any(
        old and old != new and not track.drums for old, new, track in zip(old_views, views, first_staves, strict=True)
    ):
        files[containers.PARTS] = write_views(views)
    if is_track_count_changed:
        # A zoom level, two flags, and each track's visibility in each view. The old views refer to the old tracks.
        files["Content/LayoutConfiguration"] = struct.pack(">i", 4) + bytes(2) + b"\xff" * 2 * len(views)
        files = {name: data for name, data in files.items() if "ScoreViews/" not in name and "scoreview" not in name}
        etree.strip_elements(root, "ScoreViews")
    return files | {containers.SCORE: etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)}
