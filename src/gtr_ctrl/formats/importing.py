"""What a reader returns if its format may lack strings or rhythm. `api.loading` completes it with the model."""

from typing import NamedTuple

from gtr_ctrl.score import Score, TrackBar


class RhythmCandidates(NamedTuple):
    """The readings of one track's bar, which have the same notes and different durations."""

    track_index: int
    bar_index: int
    readings: tuple[TrackBar, ...]  # the first is the one in the Score
    costs: tuple[float, ...] = ()  # for each reading, how badly it fits the file, in nats


class ImportedScore(NamedTuple):
    """A valid Score, and what the file left undetermined.

    In a track whose strings are unknown, every string has pitch 0, `Note.fret` is the MIDI pitch, and `Note.string`
    only connects a tie, a hammer-on or a slide to the other note in its voice.
    """

    score: Score
    remarks: tuple[str, ...] = ()  # warnings for the user, such as that the rhythm was estimated
    unfretted_track_indices: tuple[int, ...] = ()  # the tracks whose strings are unknown, keyboards included
    rhythm_candidates: tuple[RhythmCandidates, ...] = ()
