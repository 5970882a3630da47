"""A tab whose notes are known and whose rhythm is not, and its conversion to a Score."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from gtr_ctrl.formats import limits
from gtr_ctrl.formats.importing import ImportedScore, RhythmCandidates
from gtr_ctrl.formats.text_tab import spacing
from gtr_ctrl.formats.text_tab.spacing import STEP_TICKS, OnsetHypothesis
from gtr_ctrl.formats.text_tab.symbols import NoteColumn
from gtr_ctrl.score import Bar, Beat, ChordDiagram, Credits, Metre, Mixer, Score, TempoChange, Track, TrackBar, replace
from gtr_ctrl.score.instruments import DEFAULT_PROGRAMS, DRUMS
from gtr_ctrl.score.midi_channels import assign_channels
from gtr_ctrl.score.ties import split_into_tied_beats
from gtr_ctrl.score.tunings import DRUM_TUNING

RHYTHM_REMARK = "the rhythm was estimated from the spacing of the text tab; check it by ear"


@dataclass(slots=True)
class UntimedBar:
    """One bar. The columns of all its tracks share one horizontal scale."""

    bar: Bar
    width: int
    columns: dict[int, list[NoteColumn]] = field(default_factory=dict)  # by track index
    padding: int = 1  # the offset of a note on the first beat
    onsets: dict[int, int] | None = None  # steps by offset, if the text determines them
    length: int | None = None  # in steps, for a pickup bar
    overlays: list[UntimedBar] = field(default_factory=list)  # the same bar in tracks that have their own scale

    @property
    def offsets(self) -> list[int]:
        return sorted({column.offset for columns in self.columns.values() for column in columns})


@dataclass(slots=True)
class UntimedScore:
    """The result of reading the layout. Its tracks have no bars yet."""

    tracks: list[Track] = field(default_factory=list)
    bars: list[UntimedBar] = field(default_factory=list)
    bpm: float = 120.0
    credits: Credits = field(default_factory=Credits)
    remarks: list[str] = field(default_factory=list)
    is_exported: bool = False


def create_track(name: str, instrument: str, tuning: tuple[int, ...], capo: int = 0) -> Track:
    """Return a track without bars. `instrument` is a member of INSTRUMENTS."""
    mixer = Mixer(DEFAULT_PROGRAMS[instrument] or 0)
    return Track(name, tuning or DRUM_TUNING, capo=capo, drums=instrument == DRUMS, mixer=mixer)


def build_score(untimed: UntimedScore) -> ImportedScore:
    """Return the Score with the best reading of each bar, and the other readings as candidates."""
    limits.check_limit("bars", len(untimed.bars))
    limits.check_limit("bars of text tab in all tracks", len(untimed.bars) * len(untimed.tracks))
    layers = [[untimed_bar, *untimed_bar.overlays] for untimed_bar in untimed.bars]
    limits.check_limit("columns of notes", sum(len(layer.offsets) for bar_layers in layers for layer in bar_layers))
    for track_index, track in enumerate(untimed.tracks):
        if not track.drums:
            bar_columns = [layer.columns.get(track_index, []) for bar_layers in layers for layer in bar_layers]
            _resolve_ties(bar_columns, untimed.is_exported)
    track_bars: list[list[TrackBar]] = [[] for _ in untimed.tracks]
    candidates = []
    for bar_index, bar_layers in enumerate(layers):
        length = _fit_length(bar_layers)
        rest_bar = _build_track_bar([], {}, length, drums=False)
        for bars in track_bars:
            bars.append(rest_bar)
        for layer in bar_layers:
            offsets = layer.offsets
            readings = _find_readings(layer, offsets, length, untimed.is_exported)[
                : None if len(bar_layers) == 1 else 1
            ]
            onset_maps = [dict(zip(offsets, reading.onsets, strict=True)) for reading in readings]
            costs = tuple(reading.cost for reading in readings)
            for track_index, columns in layer.columns.items():
                drums = untimed.tracks[track_index].drums
                versions = tuple(_build_track_bar(columns, onsets, length, drums) for onsets in onset_maps)
                track_bars[track_index][-1] = versions[0]
                if len(set(versions)) > 1:
                    candidates.append(RhythmCandidates(track_index, bar_index, versions, costs))
    tracks = tuple(replace(track, bars=tuple(bars)) for track, bars in zip(untimed.tracks, track_bars, strict=True))
    score_bars = tuple(untimed_bar.bar for untimed_bar in untimed.bars)
    score = Score(score_bars, assign_channels(tracks), TempoChange(untimed.bpm), untimed.credits)
    return ImportedScore(score, (RHYTHM_REMARK, *untimed.remarks), rhythm_candidates=tuple(candidates))


def _resolve_ties(bar_columns: Sequence[list[NoteColumn]], is_exported: bool) -> None:
    """Turn a note in parentheses into a tie if it repeats the previous column's fret on its string.

    An export merges voices, so there the previous note on the string may be in any earlier column.
    """
    frets: dict[int, int] = {}
    for column in (column for columns in bar_columns for column in columns):
        column.notes = [
            replace(note, ghost=False, tie=True) if note.ghost and frets.get(note.string) == note.fret else note
            for note in sorted(column.notes, key=lambda note: note.string)
        ]
        frets = (frets if is_exported else {}) | {note.string: note.fret for note in column.notes}


def _fit_length(layers: Sequence[UntimedBar]) -> int:
    """Return the bar's length in steps. A bar with more columns than 64th notes gets a longer metre."""
    untimed_bar = layers[0]
    column_count = max(len(layer.offsets) for layer in layers)
    limits.check_limit("columns of notes in a bar", column_count)
    length = untimed_bar.length or untimed_bar.bar.metre.ticks // STEP_TICKS
    if column_count * spacing.MIN_STEPS <= length:
        return length
    metre = Metre(-(-column_count * spacing.MIN_STEPS // spacing.QUARTER_STEPS), 4)
    untimed_bar.bar = replace(untimed_bar.bar, metre=metre, pickup=False)
    return metre.ticks // STEP_TICKS


def _find_readings(
    untimed_bar: UntimedBar, offsets: list[int], length: int, is_exported: bool
) -> Sequence[OnsetHypothesis]:
    if not offsets:
        return [OnsetHypothesis(0.0, ())]
    if untimed_bar.onsets and max(untimed_bar.onsets.values()) < length:
        return [OnsetHypothesis(0.0, tuple(untimed_bar.onsets[offset] for offset in offsets))]
    widths = dict.fromkeys(offsets, 1)
    for columns in untimed_bar.columns.values():
        for column in columns:
            width = column.stop - column.offset + 1 if is_exported else column.fret_width
            widths[column.offset] = max(widths[column.offset], width)
    fit_bar = spacing.fit_exported_bar if is_exported else spacing.fit_typed_bar
    bar_width = max(untimed_bar.width, offsets[-1] + 1)
    return fit_bar(offsets, list(widths.values()), bar_width, untimed_bar.padding, length, untimed_bar.bar.metre)


def _build_track_bar(columns: Sequence[NoteColumn], onsets: dict[int, int], length: int, drums: bool) -> TrackBar:
    """Each column lasts until the next one, or until the bar line."""
    edges = [*(onsets[column.offset] for column in columns), length]
    beats = [Beat(duration) for duration in spacing.find_durations(0, edges[0])]
    for column, (start, stop) in zip(columns, pairwise(edges), strict=True):
        if durations := spacing.find_durations(start, stop):
            beat = Beat(
                durations[0],
                tuple(column.notes),
                technique="tap" if column.is_tapped else None,
                chord=ChordDiagram(column.chord_name) if column.chord_name else None,
            )
            beats += split_into_tied_beats(beat, durations, drums) if len(durations) > 1 else [beat]
    return TrackBar((tuple(beats),))
