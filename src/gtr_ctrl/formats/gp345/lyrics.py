"""Conversion of lyrics to lines of text that Guitar Pro 5 distributes to the right notes.

Guitar Pro 6 to 8 store each syllable on its beat, and that takes precedence over the lines. Guitar Pro 5 has only the
lines, in which a syllable's note follows from the number of sung beats before it.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

from gtr_ctrl.formats.kept_features import BEAT_SYLLABLES
from gtr_ctrl.score import Lyrics, Score, Track
from gtr_ctrl.score.grace_notes import expand_grace_notes
from gtr_ctrl.score.lyrics import (
    EXTENDER,
    find_comments,
    get_syllable,
    is_sung_beat,
    iter_sung_positions,
    join_syllables,
    split_tokens,
)

type _Position = tuple[int, int]  # the bar index and the tick
type _Line = tuple[int, str]  # an item of `Lyrics.lines`

_MOVED_SYLLABLES = "the positions of syllables on rests, tied notes, grace notes or lower voices (moved or joined)"
_READER_MISMATCH = "the positions of syllables after tied or grace notes, in readers that count those, such as alphaTab"
_SYNTAX_REPLACEMENTS = str.maketrans("[]-", "()+")


class _PlacedSyllable(NamedTuple):
    position: _Position
    text: str
    comments: str = ""  # those before it
    ends_line: bool = False
    trailing_comments: str = ""  # only the last syllable has any


def convert_lyrics(source: Score, tracks: tuple[Track, ...], left_out: set[str]) -> Lyrics | None:
    """Return the lyrics of `source` for its normalized `tracks`. Updates `left_out`.

    A line is rebuilt only if the beats have its syllables, or if the sung beats differ between the two tracks.
    """
    beat_lines: dict[int, dict[int, list[_PlacedSyllable]]] = {}  # by track number, then by line index
    if BEAT_SYLLABLES in left_out:
        beat_lines = {
            number: found for number, found in enumerate(map(_read_beat_syllables, source.tracks), 1) if found
        }
        if not beat_lines:  # every <Lyrics> is empty
            left_out.remove(BEAT_SYLLABLES)
    if not (source.lyrics or beat_lines):
        return None
    lyrics = source.lyrics or Lyrics(min(beat_lines), ())
    if not 1 <= lyrics.track <= len(tracks):  # alphaTab fails on a track number that does not exist
        return Lyrics(0, lyrics.lines)
    source_track, track = source.tracks[lyrics.track - 1], tracks[lyrics.track - 1]
    # A simile bar has no syllables, but GP5 stores it with its notes.
    old_positions = [position for position in iter_sung_positions(source_track) if not track.bars[position[0]].simile]
    new_positions = list(iter_sung_positions(track))
    unused_lines = beat_lines.get(lyrics.track, {})
    lines = [*lyrics.lines, *[(1, "")] * (max(unused_lines, default=-1) + 1 - len(lyrics.lines))]
    for index, (bar_number, text) in enumerate(lines if new_positions else ()):
        syllables: list[_PlacedSyllable] | None = None
        if index in unused_lines and (syllables := _attach_comments(unused_lines[index], text)):
            del unused_lines[index]
        elif old_positions != new_positions:
            positions = [position for position in old_positions if position[0] >= bar_number - 1]
            pairs = zip(positions, map(get_syllable, split_tokens(text)), strict=False)
            syllables = _attach_comments([_PlacedSyllable(*pair) for pair in pairs if pair[1]], text)
        if syllables:
            lines[index] = _build_line(syllables, new_positions, left_out)
            if _has_unsung_notes(track, lines[index][0] - 1, syllables[-1].position):
                left_out.add(_READER_MISMATCH)
    if not any(beat_lines.values()):
        left_out.discard(BEAT_SYLLABLES)
    return Lyrics(lyrics.track, tuple(lines))


def _read_beat_syllables(track: Track) -> dict[int, list[_PlacedSyllable]]:
    """Return the syllables in the <Lyrics> of the beats by line index, in time order."""
    from gtr_ctrl.formats.gpif.elements import parse_xml  # lxml is slow to import

    lines: dict[int, list[_PlacedSyllable]] = defaultdict(list)
    for bar_index, bar in enumerate(track.bars):
        for tick, beat in () if bar.simile else sorted(bar.timed_beats(), key=lambda entry: entry[0]):
            for xml in beat.kept:
                for line_index, element in enumerate(parse_xml(xml) if xml.startswith("<Lyrics") else ()):
                    text = (element.text or "").strip()
                    if word := "+".join(text.strip("-").translate(_SYNTAX_REPLACEMENTS).split()):
                        lines[line_index].append(_PlacedSyllable((bar_index, tick), word + "-" * text.endswith("-")))
    return dict(lines)


def _attach_comments(syllables: list[_PlacedSyllable], text: str) -> list[_PlacedSyllable] | None:
    """Return `syllables` with the comments and line breaks of `text`, whose other words become comments.

    Returns None if `text` does not contain the syllables in order: it was then edited after they were placed.
    """
    if not text.strip():
        return syllables
    attached: list[_PlacedSyllable] = []
    comments = ""
    for token in split_tokens(text):
        comments += find_comments(token[0])
        word = get_syllable(token)
        syllable = syllables[len(attached)] if len(attached) < len(syllables) else None
        if syllable and word and _get_letters(syllable.text) in _get_letters(word):
            attached.append(syllable._replace(comments=comments, ends_line=token[0][-1] in "\r\n"))
            comments = ""
        elif _get_letters(word):
            comments += f"[{word}]"
    if len(attached) < len(syllables) or not attached:
        return None
    return [*attached[:-1], attached[-1]._replace(trailing_comments=comments)]


def _get_letters(syllable: str) -> str:
    return re.sub(r"[\W_]", "", syllable)


def _build_line(syllables: list[_PlacedSyllable], positions: list[_Position], left_out: set[str]) -> _Line:
    """Give each syllable to the last of the sung `positions` that is not after it."""
    groups: dict[int, list[_PlacedSyllable]] = defaultdict(list)
    for syllable in syllables:
        index = max(bisect_right(positions, syllable.position) - 1, 0)
        if index in groups or positions[index] != syllable.position:
            left_out.add(_MOVED_SYLLABLES)
        groups[index].append(syllable)
    first_bar_index, _ = positions[min(groups)]
    chunks: list[str] = []
    for index in range(bisect_right(positions, (first_bar_index, -1)), max(groups) + 1):
        group = groups[index]
        word = join_syllables(syllable.text for syllable in group)
        if not word and chunks and chunks[-1].endswith("-"):
            word = EXTENDER  # alphaTab ignores spaces after a hyphen
        separator = "" if word.endswith("-") else "\r\n" if any(syllable.ends_line for syllable in group) else " "
        chunks.append("".join(syllable.comments for syllable in group) + word + separator)
    # alphaTab drops a last syllable whose hyphen ends the text.
    text = ("".join(chunks) + syllables[-1].trailing_comments).rstrip()
    return first_bar_index + 1, text + " " * text.endswith("-")


def _has_unsung_notes(track: Track, first_bar_index: int, last_position: _Position) -> bool:
    """Whether the first voice has tied or grace notes from `first_bar_index` until `last_position`."""
    for bar_index in range(first_bar_index, last_position[0] + 1):
        tick = 0
        for beat in expand_grace_notes(track.bars[bar_index].voices[0]):
            if beat.notes and not is_sung_beat(beat) and (bar_index, tick) <= last_position:
                return True
            tick += beat.ticks
    return False
