"""Keeps syllables on their notes when bars before them are removed or replaced."""

from collections.abc import Sequence

from msgspec.structs import replace

from gtr_ctrl.score.lyrics import (
    EXTENDER,
    find_comments,
    get_lyrics_track_index,
    get_syllable,
    is_sung_beat,
    join_syllables,
    split_tokens,
)
from gtr_ctrl.score.model import Lyrics, Score, TrackBar


def _count_sung_beats(bars: Sequence[TrackBar]) -> int:
    return sum(is_sung_beat(beat) for bar in bars for voice in bar.voices[:1] for beat in voice)


def _get_sung_bars(score: Score, lyrics: Lyrics) -> Sequence[TrackBar]:
    return score.tracks[get_lyrics_track_index(score, lyrics)].bars


def slice_lyrics(score: Score, start: int) -> Lyrics | None:
    """Return the lyrics of `score` for an excerpt that begins at bar index `start`."""
    if not (score.lyrics and score.tracks):
        return score.lyrics
    bars, lines = _get_sung_bars(score, score.lyrics), []
    for first_bar_number, text in score.lyrics.lines:
        skipped_count = _count_sung_beats(bars[max(first_bar_number - 1, 0) : start])
        remaining = split_tokens(text)[skipped_count:]
        lines.append((max(first_bar_number - start, 1), text[remaining[0].start() :] if remaining else ""))
    return replace(score.lyrics, lines=tuple(lines))


def realign_lyrics(original: Score, edited: Score, stop: int) -> Lyrics | None:
    """Lyrics for `edited`, whose bars before index `stop` changed, with the later syllables on their original notes.

    Surplus syllables are joined on the last note before `stop`, and surplus notes get an extender.
    Comments between joined syllables move in front of them.
    """
    if not (lyrics := original.lyrics):
        return None
    lines = []
    for first_bar_number, text in lyrics.lines:
        preceding = slice(max(first_bar_number - 1, 0), stop)
        old_count = _count_sung_beats(_get_sung_bars(original, lyrics)[preceding])
        new_count = _count_sung_beats(_get_sung_bars(edited, lyrics)[preceding])
        tokens, aligned = split_tokens(text), text
        has_later_syllables = any(map(get_syllable, tokens[old_count:]))
        if has_later_syllables and old_count < new_count:
            offset = tokens[old_count].start("word")
            aligned = text[:offset] + f"{EXTENDER} " * (new_count - old_count) + text[offset:]
        elif has_later_syllables and new_count < old_count:
            surplus = tokens[new_count - 1 : old_count] if new_count else tokens[: old_count + 1]
            joined = join_syllables(map(get_syllable, surplus)).removesuffix("-") or EXTENDER
            start, end = surplus[0].start("word"), surplus[-1].end("word")
            aligned = text[:start] + find_comments(text[start:end]) + joined + text[end:]
        lines.append((first_bar_number, aligned))
    return replace(lyrics, lines=tuple(lines))
