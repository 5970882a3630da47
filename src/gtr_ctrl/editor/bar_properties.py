"""The tempo, time signature, section marker and repeat signs of a bar."""

from itertools import takewhile

from gtr_ctrl.api.validation import validate_float, validate_int, validate_line
from gtr_ctrl.defaults import MAX_TEMPO, MIN_TEMPO
from gtr_ctrl.editor.positions import parse_bar_number
from gtr_ctrl.editor.updates import replace_item
from gtr_ctrl.errors import RequestError
from gtr_ctrl.score import Bar, Marker, Metre, Score, TempoChange, TrackBar, replace
from gtr_ctrl.score.parsing import parse_time_signature

_MAX_MARKER_LENGTH = 100
_MAX_REPEAT_PLAYS = 32


def _update_bar(song: Score, bar_index: int, bar: Bar) -> Score:
    return song if bar == song.bars[bar_index] else replace(song, bars=replace_item(song.bars, bar_index, bar))


def set_tempo(song: Score, bar: int, tempo: float | None) -> Score:
    """Set the tempo, in quarter notes per minute, from the start of `bar` to the next tempo change.

    None removes the tempo change at the start of `bar`.
    """
    bar_index = parse_bar_number(song, bar)
    changes = tuple(change for change in song.bars[bar_index].tempos if change.tick)
    if tempo is not None:
        bpm = validate_float("tempo", tempo, MIN_TEMPO, MAX_TEMPO)
        if bar_index:
            changes = (TempoChange(bpm), *changes)
        elif song.tempo.bpm != bpm:
            song = replace(song, tempo=replace(song.tempo, bpm=bpm))
    elif not bar_index:
        raise RequestError("bar 1 needs a tempo", "tempo")
    return _update_bar(song, bar_index, replace(song.bars[bar_index], tempos=changes))


def change_metre(bar: Bar, metre: Metre) -> Bar:
    """Return `bar` in `metre`. Fermatas beyond its end are dropped, and tempo changes there move to its last beat."""
    if metre == bar.metre:
        return bar
    last_beat_tick = metre.ticks - metre.ticks // metre.beats
    tempo_by_tick = {change.tick if change.tick < metre.ticks else last_beat_tick: change for change in bar.tempos}
    return replace(
        bar,
        metre=metre,
        tempos=tuple(replace(change, tick=tick) for tick, change in sorted(tempo_by_tick.items())),
        fermatas=tuple(fermata for fermata in bar.fermatas if fermata.tick < metre.ticks),
        beam_groups=Bar().beam_groups,
    )


def is_silent_bar(bar: TrackBar) -> bool:
    """Return whether `bar` holds nothing but plain rests."""
    return not any(beat.notes or beat.words or beat.mix for _, beat in bar.timed_beats())


def set_time_signature(song: Score, bar: int, time: str) -> Score:
    """Set the time signature, such as "7/8", from `bar` to the next change. Notes stay in their bars."""
    start, metre = parse_bar_number(song, bar), parse_time_signature(time)
    old_metre = song.bars[start].metre
    if metre == old_metre:
        return song
    bars = [change_metre(old, metre) for old in takewhile(lambda old: old.metre == old_metre, song.bars[start:])]
    stop = start + len(bars)
    tracks = []
    for track in song.tracks:  # rests that filled a silent bar would no longer fit it
        changed = [
            replace(old, voices=()) if old.voices and is_silent_bar(old) else old for old in track.bars[start:stop]
        ]
        tracks.append(replace(track, bars=(*track.bars[:start], *changed, *track.bars[stop:])))
    return replace(song, bars=(*song.bars[:start], *bars, *song.bars[stop:]), tracks=tuple(tracks))


def set_marker(song: Score, bar: int, text: str | None) -> Score:
    """Start a section named `text` at `bar`. None or an empty text removes the marker."""
    bar_index = parse_bar_number(song, bar)
    text = validate_line("text", text or "", _MAX_MARKER_LENGTH)
    marker = song.bars[bar_index].marker
    if marker and text == marker.label:
        return song
    marker = replace(marker or Marker(""), text=text, letter="") if text else None
    return _update_bar(song, bar_index, replace(song.bars[bar_index], marker=marker))


def set_repeat(song: Score, bar: int, *, opens: bool | None = None, plays: int | None = None) -> Score:
    """Set the repeat signs of `bar`. An argument that is None keeps that sign.

    `plays` of 2 or more closes a repeat that is played that many times in total, and 0 removes the closing sign.
    """
    bar_index = parse_bar_number(song, bar)
    edited = song.bars[bar_index]
    if opens is not None:
        edited = replace(edited, repeat_open=bool(opens))
    if plays is not None:
        edited = replace(edited, repeat_plays=plays and validate_int("plays", plays, 2, _MAX_REPEAT_PLAYS))
    return _update_bar(song, bar_index, edited)
