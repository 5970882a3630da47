"""Inserting, clearing and deleting bars, so that the other bars play as they did."""

from collections.abc import Mapping, Sequence

from gtr_ctrl.api.validation import validate_int
from gtr_ctrl.editing.pickups import set_explicit_metre
from gtr_ctrl.editing.steady_state import diff_states
from gtr_ctrl.editor.links import cut_links
from gtr_ctrl.editor.positions import BarNumbers, TrackNumbers, parse_bar_numbers, parse_track_selection
from gtr_ctrl.editor.updates import replace_item, update_track
from gtr_ctrl.errors import RequestError
from gtr_ctrl.score import Bar, Score, TrackBar, replace
from gtr_ctrl.score.boundaries import remove_stale_similes
from gtr_ctrl.score.lyric_alignment import realign_lyrics
from gtr_ctrl.score.model import MAX_BARS, SIGNS
from gtr_ctrl.score.playback_state import (
    TEMPO,
    build_mix_change,
    get_entry_state,
    insert_mix_change,
    set_initial_tempo,
)

_ENTRY_SIGNS = frozenset(SIGNS) - {"Fine"}  # they mark the start of a bar; Fine and the jumps act at its end


def insert_bars(song: Score, bar: int, count: int = 1) -> Score:
    """Insert `count` empty bars before `bar`, in every track. One past the last bar appends them.

    They continue the preceding bar's time signature, key, tempo and section.
    """
    index = validate_int("bar", bar, 1, len(song.bars) + 1) - 1
    if len(song.bars) + validate_int("count", count, 1, MAX_BARS) > MAX_BARS:
        raise RequestError(f"the song would exceed a tab's {MAX_BARS:,} bars", "count")
    source = song.bars[max(index - 1, 0)]
    following = list(song.bars[index:])
    new_bar = Bar(source.metre, source.key, source.minor, source.swing, beam_groups=source.beam_groups)
    if index and following and (source.repeat_plays or source.endings == following[0].endings):
        new_bar = replace(new_bar, endings=following[0].endings)  # an alternate ending must not be interrupted
    if not index:
        following[0] = set_explicit_metre(following[0], song.bar_ticks(0))
    tracks = []
    for track in song.tracks:
        track = replace(track, bars=(*track.bars[:index], *[TrackBar()] * count, *track.bars[index:]))
        track = cut_links(track, index) if following else track  # a last hammer-on awaits a note in the new bar
        track = cut_links(track, index + count)
        tracks.append(replace(track, bars=remove_stale_similes(track.bars, max(index - 1, 0))))
    edited = replace(song, bars=(*song.bars[:index], *[new_bar] * count, *following), tracks=tuple(tracks))
    return _shift_lyrics(edited, index, count)


def _shift_lyrics(song: Score, bar_index: int, offset: int) -> Score:
    """Move each line that starts at or after `bar_index` by `offset` bars, but not before `bar_index`."""
    if not song.lyrics:
        return song
    lines = [
        (min(max(number + offset, bar_index + 1), len(song.bars)) if text and number > bar_index else number, text)
        for number, text in song.lyrics.lines
    ]
    return replace(song, lyrics=replace(song.lyrics, lines=tuple(lines)))


def replace_track_bars(song: Score, bar_indices: range, bars_by_track: Mapping[int, Sequence[TrackBar]]) -> Score:
    """Return `song` with new contents for `bar_indices`. Later bars keep their mixer levels, sounds and syllables."""
    start, stop = bar_indices.start, bar_indices.stop
    edited = song
    for track_index, bars in bars_by_track.items():
        track = song.tracks[track_index]
        track = replace(track, bars=(*track.bars[:start], *bars, *track.bars[stop:]))
        if track != song.tracks[track_index]:
            edited = update_track(edited, track_index, cut_links(cut_links(track, start), stop), start)
    if edited is song:
        return song
    return restore_state(song, stop, replace(edited, lyrics=realign_lyrics(song, edited, stop)), stop)


def restore_state(original: Score, original_index: int, edited: Score, bar_index: int) -> Score:
    """Return `edited` with `bar_index` starting in the tempo, mix and sounds of `original` at `original_index`."""
    if bar_index >= len(edited.bars):
        return edited
    target, current = get_entry_state(original, original_index), get_entry_state(edited, bar_index)
    if target[TEMPO] != current[TEMPO] and bar_index:
        bar = set_initial_tempo(edited.bars[bar_index], target[TEMPO])
        edited = replace(edited, bars=replace_item(edited.bars, bar_index, bar))
    elif target[TEMPO] != current[TEMPO]:
        edited = replace(edited, tempo=replace(edited.tempo, bpm=target[TEMPO]))
    restored = diff_states(edited, current, target)
    for track_index, track in enumerate(edited.tracks):
        if mix := build_mix_change(restored, track_index):
            track_bar = insert_mix_change(track.bars[bar_index], mix, edited.bar_ticks(bar_index))
            track = replace(track, bars=replace_item(track.bars, bar_index, track_bar))
            edited = update_track(edited, track_index, track, bar_index)
    return edited


def clear_bars(song: Score, bars: BarNumbers, tracks: TrackNumbers = None) -> Score:
    """Empty `bars` of `tracks`. The bars themselves stay, with their tempo, markers and repeat signs."""
    bar_indices = parse_bar_numbers(song, bars)
    empty_bars = (TrackBar(),) * len(bar_indices)
    return replace_track_bars(song, bar_indices, dict.fromkeys(parse_track_selection(song, tracks), empty_bars))


def delete_bars(song: Score, bars: BarNumbers) -> Score:
    """Remove `bars` from every track.

    The following bars keep their tempo, mix and section. A repeat or jump that is cut keeps its remaining bars.
    """
    bar_indices = parse_bar_numbers(song, bars)
    start, stop = bar_indices.start, bar_indices.stop
    if len(bar_indices) == len(song.bars):
        raise RequestError("a song needs at least one bar; clear the bars instead", "bars")
    tracks = []
    for track in song.tracks:
        track = cut_links(replace(track, bars=(*track.bars[:start], *track.bars[stop:])), start)
        tracks.append(replace(track, bars=remove_stale_similes(track.bars, max(start - 1, 0))))
    lyrics = clear_bars(song, bars).lyrics if song.lyrics else None
    edited = replace(song, bars=_remove_bars(song.bars, bar_indices), tracks=tuple(tracks), lyrics=lyrics)
    return restore_state(song, stop, _shift_lyrics(edited, start, -len(bar_indices)), start)


def _remove_bars(bars: Sequence[Bar], bar_indices: range) -> tuple[Bar, ...]:
    """Return `bars` without `bar_indices`, whose signs move to the neighbouring bars if these depend on them."""
    before, after = list(bars[: bar_indices.start]), list(bars[bar_indices.stop :])
    removed = bars[bar_indices.start : bar_indices.stop]
    directions = [name for bar in removed for name in bar.directions]
    is_open, closed_plays, has_whole_repeat = False, 0, False
    endings: tuple[int, ...] = ()
    for bar in removed:
        is_open |= bar.repeat_open
        endings = bar.endings or endings
        if bar.repeat_plays:
            has_whole_repeat |= is_open or not before
            closed_plays = closed_plays or (0 if has_whole_repeat else bar.repeat_plays)
            is_open, endings = False, ()
    if before:
        last = before[-1]
        before[-1] = replace(
            last,
            repeat_plays=last.repeat_plays or closed_plays,
            double_bar=last.double_bar or removed[-1].double_bar,
            directions=tuple(dict.fromkeys((*last.directions, *(n for n in directions if n not in _ENTRY_SIGNS)))),
        )
    if after:
        first = after[0]
        after[0] = replace(
            first,
            marker=first.marker or next((bar.marker for bar in reversed(removed) if bar.marker), None),
            repeat_open=first.repeat_open or is_open,
            endings=() if has_whole_repeat and not is_open else first.endings or (endings if 1 in endings else ()),
            directions=tuple(dict.fromkeys((*(n for n in directions if n in _ENTRY_SIGNS), *first.directions))),
        )
    return (*before, *after)
