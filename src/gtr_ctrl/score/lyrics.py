"""Assignment of lyric syllables to beats."""

import re
from collections.abc import Iterable, Iterator

from gtr_ctrl.score.model import Lyrics, Score, Track
from gtr_ctrl.score.notes import Beat

EXTENDER = "_"  # takes a note without adding a syllable
_COMMENT = r"\[[^\[\]]*\]"
# Guitar Pro moves to the next note at every space, hyphen and line break. Lines without words do not count.
_TOKEN = re.compile(
    rf"(?:(?<![^\r\n])(?:{_COMMENT}|[\r\n])*)?(?P<word>(?:{_COMMENT}|[^\s-])*)(?P<separator>[\r\n]+|[\s-]|\Z)"
)


def split_tokens(text: str) -> list[re.Match[str]]:
    """Return the part of a line's `text` that each sung beat consumes. Its group "word" is empty to skip the beat."""
    return [token for token in _TOKEN.finditer(text) if token[0]]


def get_syllable(token: re.Match[str]) -> str:
    """Return the word of `token` without comments, and with a trailing hyphen if the word continues."""
    word = re.sub(_COMMENT, "", token["word"])
    return word + "-" if word and token["separator"] == "-" else word


def find_comments(text: str) -> str:
    """Return the comments in `text`, with their brackets. A space between them would skip a note."""
    return "".join(re.findall(_COMMENT, text))


def join_syllables(syllables: Iterable[str]) -> str:
    """Return one syllable that has the words of all `syllables`."""
    return "+".join(filter(None, syllables)).replace("-+", "")


def get_lyrics_track_index(score: Score, lyrics: Lyrics) -> int:
    """Return the index of the track that carries `lyrics`, clamped to the tracks of `score`."""
    return min(max(lyrics.track, 1), len(score.tracks)) - 1


def is_sung_beat(beat: Beat) -> bool:
    """Return whether `beat` consumes a syllable: it is no grace beat, and has a note that is not tied."""
    return not beat.grace and any(not note.tie for note in beat.notes)


def iter_sung_positions(track: Track, first_bar_index: int = 0) -> Iterator[tuple[int, int]]:
    """Yield the bar index and the tick of each sung beat of the first voice."""
    for bar_index in range(max(first_bar_index, 0), len(track.bars)):
        voices = track.bars[bar_index].voices
        tick = 0
        for beat in voices[0] if voices else ():
            if is_sung_beat(beat):
                yield bar_index, tick
            tick += beat.ticks


def assign_syllables(score: Score) -> dict[tuple[int, int], dict[int, str]]:
    """Return {(track index, bar index): {tick: syllable}}. A trailing hyphen marks a word that continues.

    From its first bar on, each line of the lyrics gives one token to each sung beat. "+" joins two words.
    """
    assigned: dict[tuple[int, int], dict[int, str]] = {}
    if not score.lyrics:
        return assigned
    track_index = get_lyrics_track_index(score, score.lyrics)
    for first_bar_number, text in score.lyrics.lines:
        positions = iter_sung_positions(score.tracks[track_index], first_bar_number - 1)
        for token, (bar_index, tick) in zip(split_tokens(text), positions, strict=False):
            if syllable := get_syllable(token):
                assigned.setdefault((track_index, bar_index), {}).setdefault(tick, syllable.replace("+", " "))
    return assigned
