"""The bars that differ between two versions of a song, as small files that the page can draw at once.

The page lays out a song in blocks of `BLOCK_BAR_COUNT` bars, and redraws only the blocks that a patch replaces.
An edit of notes encodes only the edited parts of those blocks.
"""

from base64 import b64encode
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from lxml import etree

from gtr_ctrl.formats.gpif.elements import find_elements, parse_xml
from gtr_ctrl.formats.gpif.track_reader import read_articulations
from gtr_ctrl.formats.gpif.writer import write_score
from gtr_ctrl.score import Note, Score, Track, replace
from gtr_ctrl.score.grace_notes import expand_grace_notes
from gtr_ctrl.score.lyrics import get_lyrics_track_index
from gtr_ctrl.score.note_links import MAX_LINK_DISTANCE_BARS, get_link_key, links_to_next_note
from gtr_ctrl.score.playback_state import TEMPO, get_entry_state

BLOCK_BAR_COUNT = 4  # as in static/score/blocks.js
_MAX_BLOCK_COUNT = 6  # beyond this, one file of the whole song is simpler and no slower


def build_patch(old: Score, new: Score) -> dict[str, Any] | None:
    """Return the JSON that turns a view of `old` into one of `new`, or None if the page must load the whole song."""
    if list(map(_remove_bars, old.tracks)) != list(map(_remove_bars, new.tracks)) or old.lyrics != new.lyrics:
        return None
    structure_changes = _find_changed_master_bars(old, new)
    part_changes = [
        {index for i in part for index in _find_changed_track_bars(old.tracks[i], new.tracks[i])} for part in new.parts
    ]
    changed_indices = structure_changes.union(*part_changes)
    block_indices = _find_blocks(new, changed_indices)
    if len(block_indices) > _MAX_BLOCK_COUNT:
        return None
    # The length of a pickup bar depends on every part.
    complete_blocks = _find_blocks(new, structure_changes) | ({0} if new.bars[0].pickup else set())
    blocks = []
    for block_index in sorted(block_indices):
        parts = [index for index, changes in enumerate(part_changes) if block_index in _find_blocks(new, changes)]
        blocks.append(_build_block(new, block_index, None if block_index in complete_blocks else parts))
    return {
        "bar_count": len(new.bars),
        "blocks": blocks,
        "changed_bars": sorted(index + 1 for index in changed_indices if index < len(new.bars)),
        "shifts_lyrics": any(
            _shifts_lyrics(old, new, part, changes | structure_changes)
            for part, changes in zip(new.parts, part_changes, strict=True)
        ),
    }


def _find_blocks(score: Score, bar_indices: set[int]) -> set[int]:
    return {index // BLOCK_BAR_COUNT for index in bar_indices if 0 <= index < len(score.bars)}


def _shifts_lyrics(old: Score, new: Score, part: range, bar_indices: set[int]) -> bool:
    """Return whether the syllables of `part` may be on other notes in `new`. They belong to its first staff."""
    old_track, track = old.tracks[part.start], new.tracks[part.start]
    if all(_list_lyric_anchors(old_track, index) == _list_lyric_anchors(track, index) for index in bar_indices):
        return False
    if new.lyrics and get_lyrics_track_index(new, new.lyrics) in part:
        return any(text for _, text in new.lyrics.lines)
    return bool(track.kept) and any(text.text for text in parse_xml(track.kept[0]).iterfind("Lyrics/Line/Text"))


def _list_lyric_anchors(track: Track, bar_index: int) -> list[tuple[str, ...]]:
    """Return the kept XML, which can hold a syllable, of each beat that alphaTab gives one: those with notes."""
    if bar_index >= len(track.bars) or track.bars[bar_index].simile:
        return []
    return [beat.kept for voice in track.bars[bar_index].voices[:1] for beat in expand_grace_notes(voice) if beat.notes]


def _remove_bars(track: Track) -> Track:
    return replace(track, bars=())


def _find_changed_master_bars(old: Score, new: Score) -> set[int]:
    """Return the indices of the bars whose drawing may differ in every track."""
    common_count = min(len(old.bars), len(new.bars))
    changed = set(range(common_count - 1, len(new.bars))) if len(old.bars) != len(new.bars) else set()
    if old.tempo != new.tempo:
        changed.add(0)
    for index in range(common_count):
        if old.bars[index] != new.bars[index]:
            changed |= {index, index + 1}  # a time signature is drawn only if it differs from the previous one
    return changed


def _find_changed_track_bars(old: Track, new: Track) -> set[int]:
    """Return the indices of the bars whose drawing may differ, including the neighbours that depend on a change."""
    changed: set[int] = set()
    if old is new:
        return changed
    for index, (old_bar, new_bar) in enumerate(zip(old.bars, new.bars, strict=False)):
        if old_bar != new_bar:
            for version in (old, new):
                changed.update(_extend_over_links(version, range(index, index + 1)))
    return changed


def _extend_over_links(track: Track, bar_indices: range) -> range:
    """Return `bar_indices`, extended to both ends of each link that starts in, ends in or spans those bars."""
    start, stop = bar_indices.start, bar_indices.stop
    window = range(max(start - MAX_LINK_DISTANCE_BARS, 0), min(stop + MAX_LINK_DISTANCE_BARS, len(track.bars)))
    ends = [end for link in _iter_links(track, window) if link[0] < stop and link[1] >= start for end in link]
    return range(min([start, *ends]), max([stop - 1, *ends]) + 1)


def _iter_links(track: Track, bar_indices: range) -> Iterator[tuple[int, int]]:
    """Yield the first and last bar index of each tie, slur, slide, simile sign and continued whammy."""
    latest_notes: dict[tuple[int, int], tuple[int, Note]] = {}  # by voice index and link key
    for index in bar_indices:
        bar = track.bars[index]
        if bar.simile:
            yield max(index - (1 if bar.simile == "one" else 2), 0), index
        for voice_index, voice in enumerate(bar.voices):
            if index and voice and voice[0].whammy:
                yield index - 1, index
            for note in (note for beat in expand_grace_notes(voice) for note in beat.notes):
                key = voice_index, get_link_key(track, note)
                if (origin := latest_notes.get(key)) and (note.tie or links_to_next_note(origin[1])):
                    yield origin[0], index
                latest_notes[key] = index, note


def _trim_track(track: Track) -> Track:
    """Remove the chord library and the drum kit's unused strokes, which can be a quarter of a patch's elements."""
    beats = track.distinct_beats if track.drums else ()
    strokes = frozenset(note.stroke or note.fret for beat in beats for note in beat.notes)
    kept = (_trim_track_xml(track.kept[0], strokes), *track.kept[1:]) if track.kept else ()
    return replace(track, chord_library=(), kept=kept)


@lru_cache(maxsize=256)
def _trim_track_xml(xml: str, used_strokes: frozenset[int]) -> str:
    """The first articulation is kept, because the writer replaces an empty kit with a complete one."""
    track = parse_xml(xml)
    elements = find_elements(track, "InstrumentSet/Elements/Element/Articulations/Articulation")
    for element, articulation in list(zip(elements, read_articulations(track), strict=True))[1:]:
        if articulation.stroke not in used_strokes:
            element.tag = "Unused"
    for element in track.findall("InstrumentSet/Elements/Element"):
        if element.find("Articulations/Articulation") is None:
            element.tag = "Unused"
    for element in track.findall(".//Property/Items"):
        element.clear()
    etree.strip_elements(track, "Unused", "Lyrics")
    return etree.tostring(track, encoding="unicode")


def _build_block(score: Score, block_index: int, part_indices: list[int] | None) -> dict[str, Any]:
    """The file also has the bars that are linked to the block's, and at least one more bar on each side.

    With `part_indices`, it has only those parts, and the page keeps the block's other parts and its master bars.
    It has no lines of lyrics: the page keeps the syllables that it shows, until it reloads after `shifts_lyrics`.
    """
    parts = score.parts if part_indices is None else [score.parts[index] for index in part_indices]
    tracks = [score.tracks[index] for part in parts for index in part]
    drawn_bars = range(block_index * BLOCK_BAR_COUNT, (block_index + 1) * BLOCK_BAR_COUNT)
    required_ranges = [_extend_over_links(track, drawn_bars) for track in tracks]
    # A signature is drawn only if it differs from that of the previous bar.
    start = max(min(drawn_bars.start - 1, *(required.start for required in required_ranges)), 0)
    stop = max(drawn_bars.stop + 1, *(required.stop for required in required_ranges))
    tempo = score.tempo
    if part_indices is None:
        tempo = replace(tempo, bpm=get_entry_state(replace(score, tracks=()), start)[TEMPO])
    excerpt_tracks = []
    for track, required in zip(tracks, required_ranges, strict=True):
        # Encoding and parsing notes is most of a patch's cost, so those that are neither drawn nor needed are omitted.
        bars = tuple(
            bar if index in required else replace(bar, voices=(), simile=None)
            for index, bar in enumerate(track.bars[start:stop], start)
        )
        excerpt_tracks.append(_trim_track(replace(track, bars=bars)))
    excerpt = Score(score.bars[start:stop], tuple(excerpt_tracks), tempo)
    file = b64encode(write_score(excerpt, None).data).decode()
    return {"index": block_index, "first_bar": start + 1, "parts": part_indices, "file": file}
