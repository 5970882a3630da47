"""Ties, hammer-ons and slides around a manual edit. The cost depends on the size of the edit, not of the song."""

from collections.abc import Iterator

from gtr_ctrl.editor.positions import Location, find_note, get_voice
from gtr_ctrl.score import Note, Track, replace
from gtr_ctrl.score.boundaries import NotePosition, find_edge_notes, remove_outgoing_links, replace_notes
from gtr_ctrl.score.note_links import MAX_LINK_DISTANCE_BARS, get_link_key


def _iter_notes(track: Track, voice_index: int, bar_indices: range) -> Iterator[NotePosition]:
    """Yield the notes of one voice in written order. `bar_indices` is clipped to the track."""
    for bar_index in range(max(bar_indices.start, 0), min(bar_indices.stop, len(track.bars))):
        for beat_index, beat in enumerate(get_voice(track.bars[bar_index], voice_index)):
            for note_index, note in enumerate(beat.notes):
                yield NotePosition(bar_index, voice_index, beat_index, note_index, note)


def find_previous_note(location: Location) -> Note | None:
    """Return the note that a tie at `location` would continue."""
    track, bar_index = location.track, location.bar_index
    earlier_bars = track.bars[max(bar_index - MAX_LINK_DISTANCE_BARS, 0) : bar_index]
    beats = [beat for bar in earlier_bars for beat in get_voice(bar, location.voice_index)]
    beats += location.beats[: location.beat_index]
    return next(filter(None, (find_note(track, beat, location.string) for beat in reversed(beats))), None)


def refret_tied_notes(location: Location, fret: int) -> Track:
    """Return the track with `fret` on each tied note that continues the note at `location`."""
    track = location.track
    replacements = []
    last_bar_index = location.bar_index
    for found in _iter_notes(track, location.voice_index, range(location.bar_index, len(track.bars))):
        if found.bar_index > last_bar_index + MAX_LINK_DISTANCE_BARS:
            break
        is_later = (found.bar_index, found.beat_index) > (location.bar_index, location.beat_index)
        if is_later and found.note.string == location.string:
            if not found.note.tie:
                break
            replacements.append((found, replace(found.note, fret=fret)))
            last_bar_index = found.bar_index
    return replace_notes(track, replacements)


def _find_broken_ties(track: Track, voice_index: int, bar_index: int) -> Iterator[NotePosition]:
    """Yield each tie that an edit of `bar_index` can reach, and whose origin is missing or has another fret."""
    origins: dict[int, NotePosition] = {}
    bar_indices = range(bar_index - MAX_LINK_DISTANCE_BARS, bar_index + MAX_LINK_DISTANCE_BARS + 1)
    for found in _iter_notes(track, voice_index, bar_indices):
        key = get_link_key(track, found.note)
        origin = origins.get(key)
        origins[key] = found
        if found.note.tie and found.bar_index >= bar_index:
            is_near = origin and found.bar_index - origin.bar_index <= MAX_LINK_DISTANCE_BARS
            if not (origin and is_near and origin.note.fret == found.note.fret):
                yield found


def remove_broken_ties(original: Track, edited: Track, voice_index: int, bar_index: int) -> Track:
    """Return `edited` with a struck note for each tie that the edit of one bar broke.

    A tie that lacks an origin in `original` too is kept, because it can continue a note across a repeat or a jump.
    """
    known = {(found.bar_index, found.note) for found in _find_broken_ties(original, voice_index, bar_index)}
    broken = [
        (found, replace(found.note, tie=False))
        for found in _find_broken_ties(edited, voice_index, bar_index)
        if (found.bar_index, found.note) not in known
    ]
    return replace_notes(edited, broken) if broken else edited


def cut_links(track: Track, bar_index: int) -> Track:
    """Return `track` without links across the start of `bar_index`, whose preceding bar has been replaced.

    A tie stays if that bar ends on the same fret, so that shortening a long note does not strike it again.
    """
    if bar_index >= len(track.bars):
        return track
    origins = find_edge_notes(track, range(max(bar_index - 1, 0), bar_index), last=True)
    first_notes = find_edge_notes(track, range(bar_index, min(bar_index + MAX_LINK_DISTANCE_BARS, len(track.bars))))
    broken = [
        (first, replace(first.note, tie=False))
        for key, first in first_notes.items()
        if first.note.tie
        and not (first.bar_index == bar_index and key in origins and origins[key].note.fret == first.note.fret)
    ]
    preceding_indices = range(max(bar_index - MAX_LINK_DISTANCE_BARS, 0), bar_index)
    return remove_outgoing_links(replace_notes(track, broken), preceding_indices)
