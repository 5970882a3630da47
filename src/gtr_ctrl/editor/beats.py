"""The rhythm of a bar. As in Guitar Pro, no edit moves notes into another bar, so a bar may be under- or overfull."""

from gtr_ctrl.api.validation import validate_int, validate_line
from gtr_ctrl.editor.positions import Position, locate
from gtr_ctrl.editor.updates import update_beat, update_voice
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.score import Beat, ChordDiagram, Duration, Score, TrackBar, replace
from gtr_ctrl.score.duration import NOTE_VALUES, TUPLETS, find_tied_durations
from gtr_ctrl.score.playback_state import insert_mix_change

_TUPLET_BY_COUNT = {tuplet[0]: tuplet for tuplet in TUPLETS}
_MAX_DOTS = 2
_MAX_CHORD_NAME_LENGTH = 21  # the field of Guitar Pro 5


def set_duration(
    song: Score, position: Position, value: int | None = None, *, dots: int | None = None, tuplet: int | None = None
) -> Score:
    """Change the duration of the beat at `position`. An argument that is None keeps that part of it.

    `value` is 1 for a whole note, up to 64. `tuplet` is 3 for a triplet, and 1 for none.
    """
    location = locate(song, position)
    duration = location.beat.duration
    for name, given, choices in (("value", value, NOTE_VALUES), ("tuplet", tuplet, tuple(_TUPLET_BY_COUNT))):
        if given is not None and (type(given) is not int or given not in choices):
            expected = ", ".join(map(str, choices))
            raise RequestError(t"{Parameter(name)} cannot be {given!r}; expected one of {expected}", name)
    duration = Duration(
        value or duration.value,
        duration.dots if dots is None else validate_int("dots", dots, 0, _MAX_DOTS),
        _TUPLET_BY_COUNT[tuplet] if tuplet else duration.tuplet,
    )
    if duration.dots > 1 and not find_tied_durations(duration.ticks):
        raise RequestError(f"a 1/{duration.value} note is too short for two dots", "dots")
    return update_beat(song, location, replace(location.beat, duration=duration))


def _find_grace_start(beats: tuple[Beat, ...], beat_index: int) -> int:
    """Return the index of the first of the grace beats that precede `beat_index`, or else `beat_index`."""
    while beat_index and beats[beat_index - 1].grace:
        beat_index -= 1
    return beat_index


def insert_beat(song: Score, position: Position, beat: Beat | None = None) -> Score:
    """Insert `beat` before the beat at `position`. The default is a rest of the same duration."""
    location = locate(song, position)
    index = _find_grace_start(location.beats, location.beat_index)
    beat = beat or Beat(location.beat.duration)
    return update_voice(song, location, (*location.beats[:index], beat, *location.beats[index:]))


def delete_beat(song: Score, position: Position) -> Score:
    """Remove the beat at `position` with its grace beats. Its mixer change moves to the nearest beat."""
    location = locate(song, position)
    if location.is_new_beat:
        return song
    beats = location.beats[: _find_grace_start(location.beats, location.beat_index)]
    beats += location.beats[location.beat_index + 1 :]
    bar = insert_mix_change(TrackBar((beats,)), location.beat.mix, song.bar_ticks(location.bar_index), location.tick)
    return update_voice(song, location, bar.voices[0])


def set_chord_name(song: Score, position: Position, name: str | None) -> Score:
    """Print `name` above the beat at `position`. None or an empty name removes the chord name."""
    location = locate(song, position)
    name = validate_line("name", name or "", _MAX_CHORD_NAME_LENGTH)
    if name == (location.beat.chord.name if location.beat.chord else ""):
        return song
    return update_beat(song, location, replace(location.beat, chord=ChordDiagram(name) if name else None))
