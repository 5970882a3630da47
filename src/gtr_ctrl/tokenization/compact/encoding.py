"""Encode a Score as a header and per-track token IDs, and decode parsed bars to a Score."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from gtr_ctrl.score import MAX_VOICES, Bar, Metre, Mixer, Score, TempoChange, Track, TrackBar
from gtr_ctrl.score.instruments import DRUMS, find_main_program, get_instrument_order, get_program_instrument
from gtr_ctrl.score.tunings import DRUM_TUNING
from gtr_ctrl.tokenization.compact.bar_encoding import BarEncoder, TokenIds, decode_track_bar
from gtr_ctrl.tokenization.compact.grammar import BarTiming, ParsedBar
from gtr_ctrl.tokenization.compact.header import (
    Header,
    TrackHeader,
    get_fretboard,
    get_tuning_transposition,
    wrap_transposition,
)
from gtr_ctrl.tokenization.compact.vocabulary import MAX_TRACKS, TEMPOS, TOKEN_IDS, find_nearest


class EncodedBar(NamedTuple):
    """A bar with every track's tokens in full. `ContextWindow` substitutes references, which depend on earlier bars."""

    timing: BarTiming
    track_bars: Sequence[TokenIds]  # empty for a silent track

    @classmethod
    def from_parsed_bar(cls, bar: ParsedBar) -> EncodedBar:
        return cls(bar.timing, [track_bar.tokens if track_bar else () for track_bar in bar.track_bars])


class ExcerptEncoder:
    """Encodes the bars from index `start` to `stop`, with every optional control in `header` unspecified.

    `tracks` are indices into `score.tracks`. The default is the tracks with notes in the excerpt, ordered by
    instrument; if there are more than MAX_TRACKS, those with the most notes.
    """

    def __init__(self, score: Score, start: int = 0, stop: int | None = None, tracks: Sequence[int] = ()) -> None:
        self._score = score
        self.bar_indices = range(len(score.bars))[start:stop]
        self._tempos = score.bar_tempos  # tempo tokens occur only at bar lines

        @cache
        def count_notes(index: int) -> int:
            bars = score.tracks[index].bars[start:stop]
            return sum([len(beat.notes) for bar in bars for voice in bar.voices for beat in voice])

        def sort_by_note_count(indices: Iterable[int]) -> list[int]:
            return sorted(indices, key=count_notes, reverse=True)

        indices = list(tracks) or [
            index for index, track in enumerate(score.tracks) if any(bar.has_notes for bar in track.bars[start:stop])
        ]
        if not tracks and len(indices) > MAX_TRACKS:
            indices = sort_by_note_count(indices)[:MAX_TRACKS]

        self.programs: dict[int, int] = {}  # track index -> MIDI program, for pitched tracks
        headers: dict[int, TrackHeader] = {}
        for index in indices:
            track = score.tracks[index]
            if track.drums:
                headers[index] = TrackHeader(DRUMS)
            else:
                self.programs[index] = find_main_program(track, start, stop)
                headers[index] = TrackHeader(get_program_instrument(self.programs[index]), track.open_pitches)
        transpositions = {
            index: wrap_transposition(get_tuning_transposition(headers[index].tuning)) for index in self.programs
        }
        notes_by_transposition = Counter(dict.fromkeys(transpositions.values(), 0))
        if len(notes_by_transposition) > 1:  # counting notes is slow, and most bands agree
            notes_by_transposition.clear()
            for index in transpositions if tracks else sort_by_note_count(transpositions):
                notes_by_transposition[transpositions[index]] += count_notes(index)
        transposition = max(notes_by_transposition, key=notes_by_transposition.__getitem__, default=0)

        # Indices into `score.tracks`, in the order of the header.
        self.track_indices = list(tracks) or sorted(
            headers, key=lambda index: (get_instrument_order(headers[index].instrument), index)
        )
        self._bar_encoders = {
            index: BarEncoder(get_fretboard(header.tuning, transposition)) for index, header in headers.items()
        }
        timing = self._encode_timing(start)
        self.header = Header(
            tuple(headers[index] for index in self.track_indices), transposition, timing.tempo, timing.metre
        )

    def __iter__(self) -> Iterator[EncodedBar]:
        return map(self.encode_bar, self.bar_indices)

    def encode_bar(self, bar_index: int, tracks: Sequence[int] | None = None) -> EncodedBar:
        """Encode any bar of the song. `tracks` selects and reorders members of `track_indices`."""
        timing = self._encode_timing(bar_index)
        ticks = timing.metre.ticks
        track_bars = [
            self._bar_encoders[index].encode_bar(self._score.tracks[index].bars[bar_index], ticks)
            for index in tracks or self.track_indices
        ]
        return EncodedBar(timing, track_bars)

    def _encode_timing(self, bar_index: int) -> BarTiming:
        """Return the bar's timing, approximated by values that have tokens."""
        bar = self._score.bars[bar_index]
        metre = bar.metre
        if bar.pickup or metre.beats not in TOKEN_IDS["beats"] or metre.unit not in TOKEN_IDS["unit"]:
            metre = _find_enclosing_metre(self._score.bar_ticks(bar_index))
        swing = bar.swing if bar.swing in TOKEN_IDS["swing"] else None
        return BarTiming(metre, swing, quantize_tempo(self._tempos[bar_index]))


@cache
def _find_enclosing_metre(ticks: int) -> Metre:
    """Return the shortest metre with tokens that lasts at least `ticks`, or else the longest."""
    metres = [Metre(beats, unit) for unit in (4, 8, 16, 2, 32, 64, 1) for beats in TOKEN_IDS["beats"]]
    return min(metres, key=lambda metre: (metre.ticks < ticks, abs(metre.ticks - ticks)))


@cache
def quantize_tempo(bpm: float) -> int:
    """Return the nearest tempo that has a token."""
    return find_nearest(TEMPOS, bpm)


def decode_score(header: Header, bars: Sequence[ParsedBar]) -> Score:
    """Return a Score without metadata. Tracks are named by role or instrument, and a capo is part of the tuning."""
    tracks = tuple(
        _decode_track(track_index, track_header, header.global_transposition, bars)
        for track_index, track_header in enumerate(header.all_tracks)
    )
    initial_tempo = tempo = bars[0].timing.tempo if bars else header.tempo
    score_bars = []
    for bar in bars:
        tempo_changes = (TempoChange(float(bar.timing.tempo)),) if bar.timing.tempo != tempo else ()
        score_bars.append(Bar(bar.timing.metre, swing=bar.timing.swing, tempos=tempo_changes))
        tempo = bar.timing.tempo
    return Score(tuple(score_bars), tracks, TempoChange(float(initial_tempo)))


def _decode_track(track_index: int, header: TrackHeader, transposition: int, bars: Sequence[ParsedBar]) -> Track:
    fretboard = get_fretboard(header.tuning, transposition)
    last_frets: list[dict[int, int]] = [{} for _ in range(MAX_VOICES)]
    parsed_bars = (bar.track_bars[track_index] for bar in bars)
    return Track(
        header.role or header.instrument,
        header.tuning or DRUM_TUNING,
        tuple(decode_track_bar(bar, fretboard, last_frets) if bar else TrackBar() for bar in parsed_bars),
        drums=not header.tuning,
        mixer=Mixer(header.midi_program or 0),
    )
