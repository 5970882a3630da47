"""Construction of a Track, with its tuning and durations, from the parsed events of one prefix."""

from collections.abc import Sequence

from gtr_ctrl.formats.dadagp import constants
from gtr_ctrl.formats.dadagp.effects import parse_beat_effects, parse_note_effects
from gtr_ctrl.formats.dadagp.parser import TokenBar, TokenBeat
from gtr_ctrl.formats.dadagp.rhythm import quantize_onsets
from gtr_ctrl.score import Bar, Beat, Metre, Mixer, Note, Track, TrackBar, replace
from gtr_ctrl.score.instruments import BASS, DRUMS
from gtr_ctrl.score.refretting import refret_track
from gtr_ctrl.score.ties import split_into_tied_beats
from gtr_ctrl.score.tunings import DRUM_TUNING


def read_track(prefix: str, token_bars: Sequence[TokenBar], bars: Sequence[Bar], downtune: int) -> Track:
    """Return the track of `prefix`. Its string count and drop tuning are inferred from the notes."""
    beats = [beat for token_bar in token_bars for beat in token_bar.beats.get(prefix, {}).values()]
    if prefix == DRUMS:
        line_count = max([len(DRUM_TUNING), *(len(beat.notes) for beat in beats)])
        track = Track(prefix, (0,) * line_count, drums=True, mixer=Mixer(constants.PROGRAMS[prefix]))
        return _TokenTrackReader(track, fret_offsets={}).read_bars(token_bars, bars)

    open_pitches = constants.BASS_STRINGS if prefix == BASS else constants.GUITAR_STRINGS
    used_strings = {string for beat in beats for string in beat.notes}
    positions = {(string, note.fret) for beat in beats for string, note in beat.notes.items() if not note.is_tie}
    # A negative fret on one of the two lowest strings means that both are in a drop tuning.
    first_drop_string = len(open_pitches) - 1
    is_drop_tuning = any(fret < 0 for string, fret in positions if string >= first_drop_string)
    fret_offsets = {
        string: constants.DROP_SEMITONES if is_drop_tuning and string >= first_drop_string else 0
        for string in _infer_string_range(prefix, used_strings)
    }
    tuning = tuple(open_pitches[string - 1] + downtune - offset for string, offset in fret_offsets.items())
    track = Track(prefix, tuning, mixer=Mixer(constants.PROGRAMS[prefix]))
    track = _TokenTrackReader(track, fret_offsets).read_bars(token_bars, bars)

    if any(fret + fret_offsets[string] < 0 for string, fret in positions):
        # Move notes with negative frets to other strings, unless that loses notes.
        lowest_pitch = min(open_pitches[string - 1] + downtune + fret for string, fret in positions)
        refretted = refret_track(track, (*tuning[:-1], min(tuning[-1], lowest_pitch)))
        if sum(bar.note_count for bar in refretted.bars) == sum(bar.note_count for bar in track.bars):
            return refretted
    return track


def _infer_string_range(prefix: str, used_strings: set[int]) -> range:
    """Return the token strings of the smallest instrument that has `used_strings`."""
    if prefix != BASS:
        return range(1, 8) if 7 in used_strings else range(1, 7)
    if 1 in used_strings:  # only a six-string bass has the high C string
        return range(1, 7)
    return range(2, 7) if 6 in used_strings else range(2, 6)


class _TokenTrackReader:
    """Converts one prefix's beats in order, and tracks the frets that ties refer to."""

    def __init__(self, track: Track, fret_offsets: dict[int, int]) -> None:
        """`track` is named after its prefix. `fret_offsets` has what to add to a token's fret, by token string."""
        self._track = track
        self._fret_offsets = fret_offsets
        self._first_string = min(fret_offsets, default=1)
        self._last_frets: dict[int, int] = {}  # by token string
        self._last_drums: set[int] = set()  # of the previous beat

    def read_bars(self, token_bars: Sequence[TokenBar], bars: Sequence[Bar]) -> Track:
        """Return the track with its bars filled."""
        track_bars = (self._read_bar(token_bar, bar.metre) for token_bar, bar in zip(token_bars, bars, strict=True))
        return replace(self._track, bars=tuple(track_bars))

    def _read_bar(self, token_bar: TokenBar, metre: Metre) -> TrackBar:
        track = self._track
        if track.name not in token_bar.beats:
            return TrackBar(())
        beats_by_tick = {0: TokenBeat()} | token_bar.beats[track.name]  # a rest fills the time before the first onset
        rhythm = quantize_onsets(list(beats_by_tick), token_bar.length, metre)
        voice: list[Beat] = []
        for token_beat, durations in zip(beats_by_tick.values(), rhythm, strict=True):
            notes = self._read_drum_notes(token_beat) if track.drums else self._read_string_notes(token_beat)
            beat = Beat(durations[0], tuple(notes), **parse_beat_effects(token_beat.effects))
            voice += split_into_tied_beats(beat, durations, track.drums)
        return TrackBar((tuple(voice),))

    def _read_drum_notes(self, beat: TokenBeat) -> list[Note]:
        notes = [
            Note(line_number, drum, **parse_note_effects(note.effects, self._track.pitch(line_number, drum)))
            for line_number, (drum, note) in enumerate(beat.notes.items(), 1)
            # The original converter writes wrong drum numbers on ties. Such a tie is not an onset.
            if not note.is_tie or drum in self._last_drums
        ]
        self._last_drums = {note.fret for note in notes}
        return notes

    def _read_string_notes(self, beat: TokenBeat) -> list[Note]:
        notes = []
        for token_string, note in sorted(beat.notes.items()):
            string = token_string - self._first_string + 1
            fret = note.fret + self._fret_offsets[token_string]
            if note.is_tie:  # the original converter writes wrong frets on ties
                fret = self._last_frets.get(token_string, max(fret, 0))
            self._last_frets[token_string] = fret
            notes.append(Note(string, fret, **parse_note_effects(note.effects, self._track.pitch(string, fret))))
        return notes
