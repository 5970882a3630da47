"""Copying and pasting bars. A clip is a Score, so it can come from another song."""

from collections.abc import Sequence

from gtr_ctrl.api.validation import validate_int
from gtr_ctrl.editing.navigation import close_repeats
from gtr_ctrl.editing.pickups import set_explicit_metre
from gtr_ctrl.editor.bar_properties import change_metre, is_silent_bar
from gtr_ctrl.editor.bars import insert_bars, replace_track_bars, restore_state
from gtr_ctrl.editor.positions import BarNumbers, TrackNumbers, parse_bar_numbers, parse_track_selection
from gtr_ctrl.errors import RequestError
from gtr_ctrl.score import Bar, Score, Track, TrackBar, replace
from gtr_ctrl.score.excerpts import extract_tracks
from gtr_ctrl.score.refretting import refret_track
from gtr_ctrl.score.validation import validate_score


def copy_bars(song: Score, bars: BarNumbers, tracks: TrackNumbers = None) -> Score:
    """Return `bars` of `tracks` as a Score, for `paste_bars`."""
    excerpt = song.only_bars(parse_bar_numbers(song, bars))
    excerpt = extract_tracks(excerpt, parse_track_selection(song, tracks))
    return Score(excerpt.bars, tuple(replace(track, kept=()) for track in excerpt.tracks), excerpt.tempo)


def paste_bars(song: Score, clip: Score, bar: int, tracks: TrackNumbers = None, *, insert: bool = False) -> Score:
    """Write the tracks of `clip` to `tracks`, from `bar` on. The default is the song's first tracks.

    The song grows as needed. With `insert`, the bars are inserted before `bar`, with their time signatures, tempo
    changes, markers and complete repeats. Otherwise they replace notes only.
    """
    validate_score(clip)
    start = validate_int("bar", bar, 1, len(song.bars) + 1) - 1
    bar_indices = range(start, start + len(clip.bars))
    track_indices = parse_track_selection(song, tracks)
    if len(track_indices) < len(clip.tracks):
        raise RequestError(
            f"{len(clip.tracks)} tracks were copied, and only {len(track_indices)} can take them", "tracks"
        )
    bars_by_track = {
        index: _adapt_bars(source, song.tracks[index])
        for index, source in zip(track_indices, clip.tracks, strict=False)
    }
    if insert:
        song = insert_bars(song, bar, len(clip.bars))
    elif bar_indices.stop > len(song.bars):
        song = insert_bars(song, len(song.bars) + 1, bar_indices.stop - len(song.bars))
    others = [track for index, track in enumerate(song.tracks) if index not in bars_by_track]
    clip_bars = [set_explicit_metre(clip_bar, clip.bar_ticks(index)) for index, clip_bar in enumerate(clip.bars)]
    if insert:
        bars = _adapt_signs(clip_bars, song.bars[start])
    else:  # a bar takes the clip's time signature unless another track has notes in it
        bars = [
            change_metre(song.bars[index], clip_bar.metre)
            if all(is_silent_bar(track.bars[index]) for track in others)
            else song.bars[index]
            for index, clip_bar in zip(bar_indices, clip_bars, strict=True)
        ]
    edited = replace(song, bars=(*song.bars[:start], *bars, *song.bars[bar_indices.stop :]))
    edited = restore_state(song, bar_indices.stop, edited, bar_indices.stop)
    return replace_track_bars(edited, bar_indices, bars_by_track)


def _adapt_signs(bars: Sequence[Bar], destination: Bar) -> list[Bar]:
    """Return `bars` without jumps and without the repeat signs whose other half was not copied."""
    is_repeat_complete = any(bar.repeat_open for bar in bars) and any(bar.repeat_plays for bar in bars)
    adapted = [
        replace(bar, directions=(), kept=(), tempos=tuple(replace(change, track=0) for change in bar.tempos))
        for bar in bars
    ]
    if is_repeat_complete and not destination.endings:
        return close_repeats(adapted)
    return [replace(bar, repeat_open=False, repeat_plays=0, endings=destination.endings) for bar in adapted]


def _adapt_bars(source: Track, destination: Track) -> tuple[TrackBar, ...]:
    """Frets are pasted as they are written if the tracks have equally many strings. Otherwise pitches are kept."""
    if source.drums != destination.drums:
        raise RequestError(f'"{source.name}" cannot be pasted into "{destination.name}": only one of them is drums')
    if source.drums:
        is_lossless = all(note.string <= len(destination.tuning) for b in source.distinct_beats for note in b.notes)
    elif len(source.tuning) == len(destination.tuning):
        is_lossless = True
    else:
        note_count = sum(bar.note_count for bar in source.bars)
        source = refret_track(source, destination.open_pitches)
        is_lossless = sum(bar.note_count for bar in source.bars) == note_count
    if not is_lossless:
        raise RequestError(f'the strings of "{destination.name}" cannot play every note copied from "{source.name}"')
    return tuple(TrackBar(bar.voices) for bar in source.bars)
