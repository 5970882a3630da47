"""The address of a note in a Score, and read access to it."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from gtr_ctrl.api.validation import parse_bar_range, parse_track_numbers, validate_int
from gtr_ctrl.errors import RequestError, TabError
from gtr_ctrl.score import MAX_VOICES, Beat, Duration, Note, Score, Track, TrackBar
from gtr_ctrl.score.grace_notes import Voice
from gtr_ctrl.score.note_links import get_link_key

type BarNumbers = str | int | range  # "5-8", 5 or range(5, 9)
type TrackNumbers = int | Sequence[int] | None  # None is every track

MAX_MIDI_NUMBER = 127


class Position(NamedTuple):
    """One string of one beat. All fields count from 1, and `beat` does not count grace beats.

    `beat` may be one past the last beat of the bar, where an edit appends a beat. On a drum track, `string` is the
    General MIDI number of a drum.
    """

    track: int = 1
    bar: int = 1
    beat: int = 1
    string: int = 1
    voice: int = 1


class Location(NamedTuple):
    """A validated Position, as indices and the objects that they refer to."""

    track: Track
    track_index: int
    bar_index: int
    voice_index: int
    beats: Voice  # the whole voice, with its grace beats
    beat_index: int  # in `beats`; len(beats) for the beat that an edit would append
    string: int

    @property
    def is_new_beat(self) -> bool:
        return self.beat_index == len(self.beats)

    @property
    def beat(self) -> Beat:
        """The addressed beat. A new one is a rest with the duration of the preceding beat, as in Guitar Pro."""
        if not self.is_new_beat:
            return self.beats[self.beat_index]
        previous_bar = self.track.bars[self.bar_index - 1] if self.bar_index else TrackBar()
        preceding = (*get_voice(previous_bar, self.voice_index), *self.beats)
        return Beat(next((beat.duration for beat in reversed(preceding) if not beat.grace), Duration()))

    @property
    def note(self) -> Note | None:
        return find_note(self.track, self.beat, self.string)

    @property
    def tick(self) -> int:
        """The onset from the start of the bar."""
        return sum(beat.ticks for beat in self.beats[: self.beat_index])


def get_voice(bar: TrackBar, voice_index: int) -> Voice:
    return bar.voices[voice_index] if voice_index < len(bar.voices) else ()


def count_beats(voice: Voice) -> int:
    """Return the number of beats that a Position can address."""
    return sum(not beat.grace for beat in voice)


def find_note(track: Track, beat: Beat, string: int) -> Note | None:
    """Return the note of `beat` on `string`, which is a General MIDI number on a drum track."""
    return next((note for note in beat.notes if get_link_key(track, note) == string), None)


def parse_bar_number(song: Score, bar: int) -> int:
    """Return the index of bar number `bar`."""
    return validate_int("bar", bar, 1, len(song.bars)) - 1


def parse_bar_numbers(song: Score, bars: BarNumbers) -> range:
    """Return the indices of `bars`, all of which must exist."""
    try:
        return parse_bar_range(bars, len(song.bars), clip=False)
    except TabError as error:
        raise RequestError(error.message, "bars") from None


def parse_track_number(song: Score, track: int) -> int:
    """Return the index of track number `track`."""
    return validate_int("track", track, 1, len(song.tracks)) - 1


def parse_track_selection(song: Score, tracks: TrackNumbers) -> list[int]:
    """Return the indices of `tracks` in ascending order."""
    return sorted(parse_track_numbers(tracks, song)) or list(range(len(song.tracks)))


def locate(song: Score, position: Position) -> Location:
    """Raise RequestError, with the field and its range, if `position` is outside `song`."""
    track_index = parse_track_number(song, position.track)
    bar_index = parse_bar_number(song, position.bar)
    voice_index = validate_int("voice", position.voice, 1, MAX_VOICES) - 1
    track = song.tracks[track_index]
    beats = get_voice(track.bars[bar_index], voice_index)
    beat_indices = [*(index for index, beat in enumerate(beats) if not beat.grace), len(beats)]
    beat_index = beat_indices[validate_int("beat", position.beat, 1, len(beat_indices)) - 1]
    string = validate_int("string", position.string, 1, MAX_MIDI_NUMBER if track.drums else len(track.tuning))
    return Location(track, track_index, bar_index, voice_index, beats, beat_index, string)


def get_beat(song: Score, position: Position) -> Beat:
    """Return the beat at `position`. Past the last beat of a bar, it is the rest that an edit would append."""
    return locate(song, position).beat


def get_note(song: Score, position: Position) -> Note | None:
    """Return the note at `position`, or None if that string is not played."""
    return locate(song, position).note


def get_bar_fill(song: Score, position: Position) -> Fraction:
    """Return the length of the voice at `position` over that of its time signature. A complete bar gives 1."""
    location = locate(song, position)
    return Fraction(sum(beat.ticks for beat in location.beats), song.bars[location.bar_index].metre.ticks)
