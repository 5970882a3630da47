"""A blank song, and adding and removing tracks."""

from collections.abc import Sequence

from gtr_ctrl.api.track_parsing import parse_track_specs
from gtr_ctrl.api.validation import validate_float, validate_int, validate_line
from gtr_ctrl.defaults import MAX_CAPO, MAX_TEMPO, MIN_TEMPO
from gtr_ctrl.editing.extension import append_empty_tracks
from gtr_ctrl.editor.bar_properties import is_silent_bar
from gtr_ctrl.editor.positions import parse_track_number
from gtr_ctrl.editor.updates import replace_item
from gtr_ctrl.errors import RequestError
from gtr_ctrl.score import Bar, Credits, Score, TempoChange, Track, TrackBar, replace
from gtr_ctrl.score.excerpts import extract_tracks
from gtr_ctrl.score.instruments import BASS, DRUMS, get_track_instrument
from gtr_ctrl.score.model import MAX_BARS
from gtr_ctrl.score.parsing import parse_time_signature, parse_tuning
from gtr_ctrl.score.tunings import derive_bass_tuning

_MAX_TRACK_NAME_LENGTH = 40  # the field of Guitar Pro 5
_MAX_TITLE_LENGTH = 254


def create_song(
    instruments: str | Sequence[str] = "distorted",
    *,
    bars: int = 8,
    tempo: float = 120,
    time: str = "4/4",
    tuning: str | None = None,
    capo: int = 0,
    title: str = "",
) -> Score:
    """Return a song of empty bars. `instruments`, `time`, `tuning` and `capo` are as for `gtr_ctrl.generate`."""
    song = Score(
        (Bar(parse_time_signature(time)),) * validate_int("bars", bars, 1, MAX_BARS),
        (),
        TempoChange(validate_float("tempo", tempo, MIN_TEMPO, MAX_TEMPO)),
        Credits(validate_line("title", title, _MAX_TITLE_LENGTH)),
    )
    guitar_tuning, capo = parse_tuning(tuning or "standard"), validate_int("capo", capo, 0, MAX_CAPO)

    def tune_track(track: Track) -> Track:
        instrument = get_track_instrument(track)
        if instrument == BASS:
            return replace(track, tuning=derive_bass_tuning(guitar_tuning))
        return track if instrument == DRUMS else replace(track, tuning=guitar_tuning, capo=capo)

    return replace(song, tracks=tuple(map(tune_track, add_empty_track(song, instruments).tracks)))


def add_empty_track(song: Score, instruments: str | Sequence[str]) -> Score:
    """Append an empty track for each of `instruments`, tuned like the song's guitar or bass."""
    extended, _ = append_empty_tracks(song, parse_track_specs(instruments, is_accompaniment=bool(song.tracks)))
    added = [
        replace(track, bars=tuple(TrackBar() if is_silent_bar(bar) else bar for bar in track.bars))
        for track in extended.tracks[len(song.tracks) :]
    ]
    return replace(song, tracks=(*song.tracks, *added))


def remove_track(song: Score, track: int) -> Score:
    """Remove `track`. Tempo changes and fades of the whole band that were attached to it stay."""
    removed_index = parse_track_number(song, track)
    if len(song.tracks) == 1:
        raise RequestError("a song needs at least one track; add another first", "track")
    indices = [index for index in range(len(song.tracks)) if index != removed_index]
    edited = extract_tracks(song, indices)
    tracks = [replace(new, mixer=song.tracks[index].mixer) for index, new in zip(indices, edited.tracks, strict=True)]
    return replace(edited, tracks=tuple(tracks))


def rename_track(song: Score, track: int, name: str) -> Score:
    """Set the name of `track`."""
    index = parse_track_number(song, track)
    if not (name := validate_line("name", name, _MAX_TRACK_NAME_LENGTH)):
        raise RequestError("a track needs a name", "name")
    if name == song.tracks[index].name:
        return song
    return replace(song, tracks=replace_item(song.tracks, index, replace(song.tracks[index], name=name)))
