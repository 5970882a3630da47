"""The last step of an edit: generated bars are inserted, and links, simile signs and lyrics are repaired."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from gtr_ctrl.arrangement.annotations import add_chord_names
from gtr_ctrl.editing.insertion import insert_generated_notes
from gtr_ctrl.editing.layout import apply_layout
from gtr_ctrl.editing.planning import EditPlan
from gtr_ctrl.formats.feature_support import find_present_features
from gtr_ctrl.score import Score, Track, replace
from gtr_ctrl.score.boundaries import NotePosition, find_edge_notes, remove_link, remove_stale_similes, replace_notes
from gtr_ctrl.score.lyric_alignment import realign_lyrics
from gtr_ctrl.score.note_links import MAX_LINK_DISTANCE_BARS, links_to_next_note
from gtr_ctrl.score.playback_state import Control, iter_first_passes

# These describe the notes under them, so they are dropped with those notes.
_NOTE_SPECIFIC_FEATURES = ("chord diagrams", "chord names", "syllables placed on beats")


class SpliceResult(NamedTuple):
    """An edited song, and what to report about it."""

    score: Score
    bar_indices: range  # the new bars; for a continuation, they can differ from `EditPlan.bar_indices`
    remarks: Sequence[str]  # changes outside the new bars, and inaudible tracks
    left_out: set[str]  # features of the replaced bars that the new bars lack


def splice_bars(plan: EditPlan, generated: Score) -> SpliceResult:
    """Apply `plan`. `generated` has its bars, with the header's tracks followed by any unprompted tracks."""
    score = insert_generated_notes(plan, generated)
    bar_indices = plan.bar_indices
    score = add_chord_names(score, dict(zip(bar_indices, plan.bar_chords, strict=True)), plan.track_indices)
    remarks: list[str] = []
    if plan.layout:
        score = apply_layout(plan.layout, score, bar_indices.start)
        bar_indices = range(bar_indices.start, len(score.bars))
        remarks += plan.layout.remarks
    tracks = list(score.tracks)
    for index, track in enumerate(tracks):
        if plan.layout or index in plan.track_indices:
            broken_links = [
                origin
                for origin in _find_broken_links(track, bar_indices, keeps_slides=not plan.layout)
                if origin.bar_index not in plan.locked_bars.get(index, ())
            ]
            remarks += [
                f"a hammer-on or slide in bar {bar_index + 1} of track {index + 1} has no valid target, and is removed"
                for bar_index in sorted({origin.bar_index for origin in broken_links})
            ]
            repaired = replace_notes(track, [(origin, remove_link(origin.note)) for origin in broken_links])
            start = min([bar_indices.start - 1, *(origin.bar_index for origin in broken_links)])
            tracks[index] = replace(repaired, bars=remove_stale_similes(repaired.bars, max(start, 0)))
    score = replace(score, tracks=tuple(tracks))
    remarks += _describe_silent_tracks(score, bar_indices, plan.track_indices)
    if plan.layout:
        return SpliceResult(score, bar_indices, remarks, set())
    if (lyrics := realign_lyrics(plan.score, score, bar_indices.stop)) != score.lyrics:
        remarks.append("syllables in the new bars are joined or extended, so that later lyrics stay on their notes")
    return SpliceResult(replace(score, lyrics=lyrics), bar_indices, remarks, _find_dropped_features(plan))


def _find_broken_links(track: Track, bar_indices: range, keeps_slides: bool) -> list[NotePosition]:
    """Return the hammer-ons and slides that lead into `bar_indices` but have no playable target.

    Without `keeps_slides`, every slide with a target is returned: at the end of a song it was silent, and the target
    would make it sound.
    """
    start = bar_indices.start
    preceding_indices = range(max(start - MAX_LINK_DISTANCE_BARS, 0), start)
    targets = find_edge_notes(track, range(start, len(track.bars))[:MAX_LINK_DISTANCE_BARS])
    broken_links = []
    for key, origin in find_edge_notes(track, preceding_indices, last=True).items():
        if not links_to_next_note(origin.note):
            continue
        voice = track.bars[origin.bar_index].voices[origin.voice_index]
        is_at_boundary = origin.bar_index == start - 1 and origin.beat_index == len(voice) - 1
        target = targets.get(key)
        if target is None:
            is_valid = not (is_at_boundary and keeps_slides)  # any other link had no target before the edit either
        else:
            is_adjacent = is_at_boundary and (target.bar_index, target.beat_index) == (start, 0)
            is_playable = not (target.note.tie or target.note.dead) and target.note.fret != origin.note.fret
            is_hammer = remove_link(origin.note).slides == origin.note.slides
            is_valid = is_adjacent and is_playable and (keeps_slides or is_hammer)
        if not is_valid:
            broken_links.append(origin)
    return broken_links


def _describe_silent_tracks(score: Score, bar_indices: range, track_indices: Sequence[int]) -> list[str]:
    """Return a remark for each track whose new notes are muted or at volume 0."""
    passes = list(islice(iter_first_passes(score), bar_indices.start, bar_indices.stop))
    remarks: list[str] = []
    for index in sorted(track_indices):
        track = score.tracks[index]
        volume = Control("volume", index)
        has_notes = any(track.bars[played.bar_index].note_count for played in passes)
        has_volume = any(played.entry_state[volume] or played.exit_state[volume] for played in passes)
        if has_notes and (track.mixer.mute or not has_volume):
            cause = "is muted" if track.mixer.mute else "has volume 0"
            remarks.append(f"track {index + 1} {cause} in the song, so its new notes are silent too")
    return remarks


def _find_dropped_features(plan: EditPlan) -> set[str]:
    replaced = replace(plan.score, tracks=tuple(plan.score.tracks[index] for index in plan.track_indices))
    features = find_present_features(replaced.only_bars(plan.bar_indices), _NOTE_SPECIFIC_FEATURES)
    return {f"{feature} in the rewritten bars" for feature in features}
