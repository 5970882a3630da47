"""Writing an edited beat or voice back into a Score."""

from collections.abc import Sequence

from gtr_ctrl.editor.links import remove_broken_ties
from gtr_ctrl.editor.positions import Location
from gtr_ctrl.errors import RequestError
from gtr_ctrl.formats.gp345.capacity import MAX_COUNTS
from gtr_ctrl.score import Beat, Note, Score, Track, replace
from gtr_ctrl.score.boundaries import remove_stale_similes
from gtr_ctrl.score.note_links import get_link_key

_MAX_BEATS = MAX_COUNTS["beats in a voice"]  # the lowest limit of any output format


def replace_item[T](items: Sequence[T], index: int, *new_items: T) -> tuple[T, ...]:
    """Return `items` with `new_items` instead of the item at `index`. An `index` of len(items) appends them."""
    return (*items[:index], *new_items, *items[index + 1 :])


def update_track(song: Score, track_index: int, track: Track, first_bar_index: int) -> Score:
    """Return `song` itself if `track`, which is edited from `first_bar_index` on, equals the track that it replaces."""
    if track == song.tracks[track_index]:
        return song
    track = replace(track, bars=remove_stale_similes(track.bars, max(first_bar_index - 1, 0)))
    return replace(song, tracks=replace_item(song.tracks, track_index, track))


def update_voice(song: Score, location: Location, beats: Sequence[Beat]) -> Score:
    """Return `song` with `beats` as the voice of `location`, and without the ties that this breaks."""
    if len(beats) > max(_MAX_BEATS, len(location.beats)):
        raise RequestError(f"bar {location.bar_index + 1} already has the maximum of {_MAX_BEATS} beats")
    track, bar_index, voice_index = location.track, location.bar_index, location.voice_index
    bar = track.bars[bar_index]
    voices = [*bar.voices, *[()] * (voice_index + 1 - len(bar.voices))]
    voices[voice_index] = tuple(beats)
    while voices and not voices[-1]:
        voices.pop()
    edited = replace(track, bars=replace_item(track.bars, bar_index, replace(bar, voices=tuple(voices))))
    edited = remove_broken_ties(song.tracks[location.track_index], edited, voice_index, bar_index)
    return update_track(song, location.track_index, edited, bar_index)


def update_beat(song: Score, location: Location, beat: Beat) -> Score:
    return update_voice(song, location, replace_item(location.beats, location.beat_index, replace(beat, blank=False)))


def update_note(song: Score, location: Location, note: Note) -> Score:
    """Return `song` with `note` instead of any note on the string, or with the drum number, of `location`."""
    beat = location.beat
    others = [other for other in beat.notes if get_link_key(location.track, other) != location.string]
    return update_beat(song, location, replace(beat, notes=tuple(sorted((*others, note), key=lambda n: n.string))))
