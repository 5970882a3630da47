"""The bars that `continue` appends: generated sections and copies of the song, each in its own playback state."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, dropwhile, islice, pairwise, takewhile
from typing import NamedTuple

from gtr_ctrl.editing.navigation import close_repeats, make_end_reachable
from gtr_ctrl.editing.pickups import has_pickup, merge_pickup, resize_voice, set_explicit_metre
from gtr_ctrl.editing.steady_state import diff_states, is_same_value
from gtr_ctrl.errors import RequestError
from gtr_ctrl.score import Bar, Score, Track, TrackBar, replace
from gtr_ctrl.score.boundaries import (
    NotePosition,
    find_edge_notes,
    remove_incoming_ties,
    remove_outgoing_links,
    remove_stale_similes,
    replace_notes,
)
from gtr_ctrl.score.model import MAX_BARS
from gtr_ctrl.score.playback_state import (
    TEMPO,
    PlaybackState,
    PlayedBar,
    build_mix_change,
    get_play_order,
    insert_mix_change,
    iter_first_passes,
    set_initial_tempo,
)
from gtr_ctrl.score.sections import estimate_section_length


class Segment(NamedTuple):
    """A generated section, or one copy of the song or of a section of it."""

    sources: Sequence[int]  # for each bar, the index of its notes in the padded score
    restored: PlaybackState  # the track controls that its first beat sets
    is_copy: bool
    merges_pickup: bool = False
    keeps_ties: bool = False  # its first notes may be tied to the bar written before it


class Layout(NamedTuple):
    """The bars of a continued song, and the source of each appended bar."""

    bars: tuple[Bar, ...]  # the song's, then those of `segments`
    segments: Sequence[Segment]
    remarks: Sequence[str]


def plan_layout(
    song: Score, padded: Score, trace: Sequence[PlayedBar], copies: Mapping[int, int], steady: PlaybackState
) -> Layout:
    """Return the layout of a continuation.

    `padded` is `song` with an empty bar for each new bar, and a marker on each section.
    `trace` is the playback of `song`. `copies` maps a bar of `padded` to the bar of `song` that it repeats.
    Generated bars play in the state `steady`, and copies in the state in which their source starts.
    """
    bar_count = len(song.bars)
    rerouted, first_directions, remarks = make_end_reachable(padded.bars[:bar_count])
    bars = list(rerouted)
    segments: list[Segment] = []
    state = trace[-1].exit_state
    for run in _split_runs(padded, bar_count, copies):
        is_copy = run.start in copies
        directions = () if segments else first_directions
        sources: Sequence[int] = run
        if is_copy:
            sources = range(copies[run.start], copies[run.start] + len(run))
            passes = _select_passes(song, trace, sources)
        copies_start = is_copy and sources[0] == 0
        target = passes[0].entry_state if is_copy else steady
        restored = diff_states(song, state, target)
        if is_copy:
            restored = _omit_overwritten(restored, passes[0])
            preceding_order = get_play_order((*bars, Bar(directions=directions)))[:-1]
            new_bars = close_repeats([_copy_bar(song, index) for index in sources])
            new_bars[0] = replace(new_bars[0], directions=directions)
            expected_order = preceding_order + [len(bars) + played.bar_index - sources[0] for played in passes]
            if get_play_order((*bars, *new_bars)) != expected_order or _resets_on_repeat(restored, passes):
                new_bars, sources = _unroll_passes(song, passes), [played.bar_index for played in passes]
                remarks.append(
                    "where the song returns, its repeats and jumps are written out, so that it plays the same"
                )
        else:
            new_bars = [replace(padded.bars[index], tempos=()) for index in run]
        first = replace(new_bars[0], marker=padded.bars[run.start].marker, directions=directions)
        if copies_start and song.tempo.linear and not any(change.tick == 0 for change in first.tempos):
            first = replace(first, tempos=(song.tempo, *first.tempos))
        # Some programs inherit a bar's tempo in written order, and others in play order.
        written_tempo = next((bar.tempos[-1].bpm for bar in reversed(bars) if bar.tempos), song.tempo.bpm)
        if {state[TEMPO], written_tempo} != {target[TEMPO]}:
            first = set_initial_tempo(first, target[TEMPO])
        follows_generated = bool(segments) and not segments[-1].is_copy
        is_repeated = bool(first.repeat_open or first.repeat_plays or first.endings)
        merges_pickup = (
            copies_start and follows_generated and len(new_bars) > 1 and not is_repeated and has_pickup(song)
        )
        is_adjacent = not segments and not first.marker and trace[-1].bar_index == bar_count - 1
        keeps_ties = is_adjacent and any(track.bars[-1].note_count for track in song.tracks)
        segments.append(Segment(sources, restored, is_copy, merges_pickup, keeps_ties))
        bars += [first, *new_bars[1:]]
        state = passes[-1].exit_state if is_copy else steady
        if len(bars) > MAX_BARS:
            raise RequestError(f"with its repeats written out, the song would exceed a tab's {MAX_BARS:,} bars")
    return Layout(tuple(bars), segments, list(dict.fromkeys(remarks)))


def _split_runs(padded: Score, bar_count: int, copies: Mapping[int, int]) -> Iterator[range]:
    """Return the bar indices of each appended section."""
    stop = len(padded.bars)
    starts = [
        index
        for index in range(bar_count, stop)
        if index == bar_count
        or padded.bars[index].marker
        or (index in copies and copies[index] - 1 != copies.get(index - 1))
    ]
    return (range(*bounds) for bounds in pairwise((*starts, stop)))


def _select_passes(song: Score, trace: Sequence[PlayedBar], bar_indices: range) -> list[PlayedBar]:
    """Return the passes of a copy of `bar_indices`. A partial copy stops when playback first leaves those bars."""
    if bar_indices.start == 0 and bar_indices.stop >= estimate_section_length(song):
        return [played for played in trace if played.bar_index in bar_indices] or [trace[0]]
    remaining = dropwhile(lambda played: played.bar_index not in bar_indices, trace)
    passes = list(takewhile(lambda played: played.bar_index in bar_indices, remaining))
    return passes or list(islice(iter_first_passes(song), bar_indices.start, bar_indices.stop))  # if never played


def _omit_overwritten(restored: PlaybackState, first: PlayedBar) -> PlaybackState:
    overwritten = {change.control for change in first.changes if change.tick == 0 and change.ramp_beats == 0}
    return {control: value for control, value in restored.items() if control not in overwritten}


def _resets_on_repeat(restored: PlaybackState, passes: Sequence[PlayedBar]) -> bool:
    """Whether setting `restored` in the first bar would undo, on a later pass, a change that the song carries over."""
    return any(
        not is_same_value(control, value, played.entry_state[control])
        for played in passes[1:]
        if played.bar_index == passes[0].bar_index
        for control, value in restored.items()
    )


def _copy_bar(song: Score, index: int) -> Bar:
    return set_explicit_metre(replace(song.bars[index], marker=None, directions=()), song.bar_ticks(index))


def _unroll_passes(song: Score, passes: Sequence[PlayedBar]) -> list[Bar]:
    """Return one bar for each of `passes`, without repeat signs."""
    bars = []
    tempo = passes[0].entry_state[TEMPO]
    for played in passes:
        bar = replace(_copy_bar(song, played.bar_index), repeat_open=False, repeat_plays=0, endings=())
        bars.append(bar if played.entry_state[TEMPO] == tempo else set_initial_tempo(bar, played.entry_state[TEMPO]))
        tempo = played.exit_state[TEMPO]
    return bars


def apply_layout(layout: Layout, padded: Score, bar_count: int) -> Score:
    """Return the continued song. `padded` has the song's `bar_count` bars, then the generated notes."""
    tracks = []
    for index, track in enumerate(padded.tracks):
        bars = list(track.bars[:bar_count])
        for segment in layout.segments:
            first, *rest = _extract_segment(padded, track, segment)
            mix = build_mix_change(segment.restored, index)
            bars += [insert_mix_change(first, mix, padded.bar_ticks(segment.sources[0])), *rest]
        tracks.append(replace(track, bars=tuple(bars)))
    score = replace(padded, bars=layout.bars, tracks=tuple(tracks))
    starts = accumulate((len(segment.sources) for segment in layout.segments), initial=bar_count)
    for segment, start in reversed(list(zip(layout.segments, starts, strict=False))):
        if segment.merges_pickup:
            score = merge_pickup(score, start)
    return replace(
        score, tracks=tuple(replace(track, bars=remove_stale_similes(track.bars, bar_count)) for track in score.tracks)
    )


def count_finished_bars(layout: Layout, padded_stop: int) -> int:
    """Return how many bars of the continued song are known once the bars before the index `padded_stop` are."""
    bar_count = len(layout.bars) - sum(len(segment.sources) for segment in layout.segments)
    for segment in layout.segments:
        if not segment.is_copy and segment.sources[-1] >= padded_stop:
            return bar_count + max(padded_stop - segment.sources[0], 0)
        bar_count += len(segment.sources) - segment.merges_pickup
    return bar_count


def _extract_segment(padded: Score, track: Track, segment: Segment) -> Sequence[TrackBar]:
    """Return the segment's bars of `track`, with no tie, hammer-on or slide that depends on a neighbouring segment."""
    sources = segment.sources
    bars = []
    for source in sources:
        bar = track.bars[source]
        if padded.bars[source].pickup and bar.ticks > (ticks := padded.bar_ticks(source)):  # a whole-bar rest
            bar = replace(bar, voices=tuple(resize_voice(voice, ticks, track.drums) or () for voice in bar.voices))
        bars.append(bar)
    excerpt = replace(track, bars=tuple(bars))
    if not segment.keeps_ties:
        excerpt = remove_incoming_ties(excerpt, range(len(bars)))
    jumps = [index for index in range(1, len(sources)) if sources[index] != sources[index - 1] + 1]
    last_notes: dict[tuple[int, int], NotePosition] = {}
    for start, stop in pairwise((0, *jumps, len(bars))):
        # After a jump that is written out, a tie holds only if the note played before it has the same fret.
        first_notes = find_edge_notes(excerpt, range(start, stop)) if start else {}
        broken = [
            (first, replace(first.note, tie=False))
            for key, first in first_notes.items()
            if first.note.tie and (key not in last_notes or last_notes[key].note.fret != first.note.fret)
        ]
        excerpt = remove_outgoing_links(replace_notes(excerpt, broken), range(start, stop))
        last_notes |= find_edge_notes(excerpt, range(start, stop), last=True)
    return excerpt.bars
