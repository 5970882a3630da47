"""Assign notes to MIDI channels.

Pitch bend affects a whole channel, so a bent note needs a channel on which no differently bent note sounds. A group
is a list of notes that can share one channel.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, batched, groupby, pairwise

from gtr_ctrl.formats.midi.rendering import MidiNote
from gtr_ctrl.score import QUARTER
from gtr_ctrl.score.midi_channels import MELODIC_CHANNELS

_MIN_STEP_DURATION = QUARTER // 4  # a pitch that a bend passes through more quickly gets no note of its own


def _build_overlap_test(notes: Sequence[MidiNote]) -> Callable[[MidiNote], bool]:
    """Return a predicate for whether a note overlaps any of `notes`, which are sorted by start."""
    starts = [note.start for note in notes]
    max_ends = list(accumulate((note.end for note in notes), max))
    return lambda note: (count := bisect_left(starts, note.end)) > 0 and max_ends[count - 1] > note.start


def group_by_bend(notes: Sequence[MidiNote]) -> list[list[MidiNote]]:
    """Partition `notes`, which are sorted by start, with a first-fit search. Group 0 has all unbent notes."""
    unbent = [note for note in notes if not note.curve]
    overlaps_unbent = _build_overlap_test(unbent)
    groups = [unbent]
    last_bent: dict[int, MidiNote] = {}  # by group index
    for note in notes:
        if not note.curve:
            continue
        for index in range(1 if overlaps_unbent(note) else 0, len(MELODIC_CHANNELS)):
            if index == len(groups):
                groups.append([])
            other = last_bent.get(index)
            if not other or other.end <= note.start:
                break
            if (other.start, other.end, other.curve) == (note.start, note.end, note.curve):
                break
        groups[index].append(note)
        last_bent[index] = note
    return [sorted(group, key=lambda note: note.start) for group in groups]


def allocate_channels(parts: Sequence[Sequence[list[MidiNote]]]) -> list[tuple[int, list[int]]]:
    """Return the port and the channels of each melodic part, which is given as its groups.

    Every part gets one channel first. A port's remaining channels go to the further groups with the most notes.
    """
    allocations = []
    for port, port_parts in enumerate(batched(parts, len(MELODIC_CHANNELS), strict=False)):
        part_channels = [[channel] for channel in MELODIC_CHANNELS[: len(port_parts)]]
        for channel in MELODIC_CHANNELS[len(port_parts) :]:
            next_group_sizes = {
                index: len(groups[len(channels)])
                for index, (groups, channels) in enumerate(zip(port_parts, part_channels, strict=True))
                if len(channels) < len(groups)
            }
            if next_group_sizes:
                part_channels[max(next_group_sizes, key=next_group_sizes.__getitem__)].append(channel)
        allocations += [(port, channels) for channels in part_channels]
    return allocations


def merge_groups(groups: list[list[MidiNote]], channel_count: int) -> list[list[MidiNote]]:
    """Return the first `channel_count` groups. The notes of the others move to group 0, as unbent semitone steps."""
    moved = sorted((note for group in groups[channel_count:] for note in group), key=lambda note: note.start)
    if not moved:
        return groups
    overlaps_moved = _build_overlap_test(moved)
    merged = [step for note in moved for step in _split_into_steps(note)]
    for note in groups[0]:
        if note.curve and overlaps_moved(note):  # its bend would detune a moved note
            merged += _split_into_steps(note)
        else:
            merged.append(note)
    return [sorted(merged, key=lambda note: note.start), *groups[1:channel_count]]


def _split_into_steps(note: MidiNote) -> Iterator[MidiNote]:
    """Yield one unbent note for each semitone at which the curve of `note` stays."""
    semitones = {tick: round(cents / 100) for tick, cents in [(note.start, 0), *note.curve] if tick < note.end}
    runs = [(next(ticks), offset) for offset, ticks in groupby(semitones, key=semitones.__getitem__)]
    steps = runs[:1]
    for (start, offset), (end, _) in pairwise([*runs[1:], (note.end, 0)]):
        _, previous_offset = steps[-1]
        if end - start >= _MIN_STEP_DURATION and offset != previous_offset:
            steps.append((start, offset))
    for (start, offset), (end, _) in pairwise([*steps, (note.end, 0)]):
        yield replace(note, start=start, end=end, key=min(max(note.key + offset, 0), 127), curve=[])
