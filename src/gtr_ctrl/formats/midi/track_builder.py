"""Write the voices of a part as the beats of its bars, with ties, dynamics and effects."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from statistics import median_low

from gtr_ctrl.formats.midi.bar_grid import BarGrid
from gtr_ctrl.formats.midi.parsing import PlayedNote
from gtr_ctrl.formats.midi.pitch_bends import extract_curves
from gtr_ctrl.formats.midi.rhythm_notation import Span, notate_spans
from gtr_ctrl.formats.midi.voicing import VoiceChord
from gtr_ctrl.score import Bar, Beat, Duration, MixChange, Note, TrackBar
from gtr_ctrl.score.notes import DYNAMICS, Slide, get_dynamic_name

_MIN_DYNAMIC_CHANGE = 12  # in velocity; a smaller change of a bar's median keeps the dynamic
_MIN_ACCENT = 24  # the velocity difference of an accent or a ghost note


class TrackBarBuilder:
    """Builds the bars of one part."""

    def __init__(self, voices: list[list[VoiceChord]], grid: BarGrid, is_drums: bool) -> None:
        self._voices = voices
        self._grid = grid
        self._is_drums = is_drums
        chords = sorted((chord for voice in voices for chord in voice), key=attrgetter("start"))
        self.initial_program = program = chords[0].notes[0].program
        self._program_changes: dict[int, MixChange] = {}  # by tick
        bar_velocities = defaultdict(list)
        drum_velocities = defaultdict(list)
        for chord in chords:
            if chord.notes[0].program != program and not is_drums:
                program = chord.notes[0].program
                self._program_changes[chord.start] = MixChange(program)
            bar_velocities[grid.find_bar_index(chord.start)].append(max([note.velocity for note in chord.notes]))
            for note in chord.notes if is_drums else ():
                drum_velocities[note.pitch].append(note.velocity)
        self._drum_medians = {pitch: median_low(velocities) for pitch, velocities in drum_velocities.items()}
        self._bar_levels: dict[int, tuple[int, int]] = {}  # by bar index: the median velocity and the dynamic's
        dynamic = None
        for index, velocities in bar_velocities.items():
            median = median_low(velocities)
            if dynamic is None or abs(median - dynamic) >= _MIN_DYNAMIC_CHANGE:
                dynamic = DYNAMICS[get_dynamic_name(median)]
            self._bar_levels[index] = median, dynamic

    def build_bars(self, bars: Sequence[Bar]) -> tuple[TrackBar, ...]:
        voices_by_bar = [self._index_by_bar(voice) for voice in self._voices]
        return tuple(
            TrackBar(
                tuple(
                    self._build_voice(voice.get(index, []), self._grid.starts[index], bar)
                    for voice_index, voice in enumerate(voices_by_bar)
                    if voice_index == 0 or index in voice
                )
            )
            for index, bar in enumerate(bars)
        )

    def _index_by_bar(self, voice: list[VoiceChord]) -> dict[int, list[VoiceChord]]:
        chords = defaultdict(list)
        for chord in voice:
            for index in range(self._grid.find_bar_index(chord.start), self._grid.find_bar_index(chord.end - 1) + 1):
                chords[index].append(chord)
        return chords

    def _build_voice(self, chords: list[VoiceChord], bar_start: int, bar: Bar) -> tuple[Beat, ...]:
        spans: list[Span] = []
        tick, bar_ticks = 0, bar.metre.ticks
        for chord in chords:
            start = max(chord.start - bar_start, 0)
            if start > tick:
                spans.append((tick, start, True))
            tick = min(chord.end - bar_start, bar_ticks)
            spans.append((start, tick, False))
        if tick < bar_ticks:
            spans.append((tick, bar_ticks, True))
        beats: list[Beat] = []
        remaining_chords = iter(chords)
        for (tick, _, is_rest), durations in zip(spans, notate_spans(tuple(spans), bar.metre, bar.swing), strict=True):
            if is_rest:
                beats += map(Beat, durations)
                continue
            chord = next(remaining_chords)
            for duration in durations:
                beats.append(self._build_beat(chord, bar_start + tick, duration))
                tick += duration.ticks
        return tuple(beats)

    def _build_beat(self, chord: VoiceChord, start: int, duration: Duration) -> Beat:
        """Return the beat of `chord` that begins at the tick `start`: its attack, or a tied continuation."""
        is_tie, end = start > chord.start, start + duration.ticks
        if is_tie and self._is_drums:
            return Beat(duration)
        median, dynamic = self._bar_levels[self._grid.find_bar_index(chord.start)]
        notes = []
        whammy = None
        for note in sorted(chord.notes, key=attrgetter("string")):
            bend = None
            if note.curve:
                length = chord.end - chord.start
                bend, note_whammy = extract_curves(
                    note.curve, (start - chord.start) / length, (end - chord.start) / length
                )
                whammy = whammy or note_whammy
            emphasis = 0 if is_tie else note.velocity - self._drum_medians.get(note.pitch, median)
            notes.append(
                Note(
                    note.string,
                    note.pitch,
                    tie=is_tie,
                    ghost=self._is_drums and emphasis <= -_MIN_ACCENT,
                    accent="normal" if emphasis >= _MIN_ACCENT else None,
                    let_ring=note.let_ring and not self._is_drums,
                    vibrato=note.vibrato,
                    slides=_select_slides(note, not is_tie, end == chord.end)
                    if note.slides or note.slide_semitones
                    else (),
                    bend=bend,
                    velocity=dynamic,
                )
            )
        if is_tie:
            return Beat(duration, tuple(notes), whammy=whammy)
        strum = chord.strum if len(notes) > 1 else None
        return Beat(duration, tuple(notes), strum=strum, whammy=whammy, mix=self._program_changes.pop(start, None))


def _select_slides(note: PlayedNote, is_first: bool, is_last: bool) -> tuple[Slide, ...]:
    """Return the slides of one of a note's tied beats: incoming ones on the first, outgoing ones on the last."""
    slides = note.slides
    if note.slide_semitones:
        slides += ("out_up" if note.slide_semitones > 0 else "out_down",)
    return tuple(slide for slide in slides if (is_first if slide.startswith("in_") else is_last))
