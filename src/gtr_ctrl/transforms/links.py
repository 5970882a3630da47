"""Repair of the ties, hammer-ons, slides, simile signs and lyrics that a change of notes invalidates."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from gtr_ctrl.score import MAX_VOICES, Beat, Note, Score, Track, replace
from gtr_ctrl.score.boundaries import NotePosition, remove_link, remove_stale_similes, replace_notes
from gtr_ctrl.score.lyric_alignment import realign_lyrics
from gtr_ctrl.score.note_links import links_to_next_note
from gtr_ctrl.transforms.selection import Selection, TransformedScore, format_count, group_into_ranges, replace_track


class VoiceBeat(NamedTuple):
    """A beat and its position in one voice of a track."""

    bar_index: int
    beat_index: int
    tick: int
    beat: Beat


class _LinkFault(NamedTuple):
    """It omits the string and the beat index, so that a fault is recognized after a transform."""

    kind: Literal["tie_origin", "tie_gap", "link_target", "link_fret"]
    bar_index: int
    voice_index: int
    tick: int


def list_voice_beats(track: Track, voice_index: int) -> list[VoiceBeat]:
    """Return the beats of one voice, in written order."""
    beats = []
    for bar_index, bar in enumerate(track.bars):
        tick = 0
        for beat_index, beat in enumerate(bar.voices[voice_index] if voice_index < len(bar.voices) else ()):
            beats.append(VoiceBeat(bar_index, beat_index, tick, beat))
            tick += beat.ticks
    return beats


def _iter_link_faults(track: Track) -> Iterator[tuple[_LinkFault, NotePosition]]:
    for voice_index in range(MAX_VOICES):
        beats = list_voice_beats(track, voice_index)
        latest_notes: dict[int, tuple[int, int]] = {}  # string -> (index in `beats`, fret)
        for index, (bar_index, beat_index, tick, beat) in enumerate(beats):
            for note_index, note in enumerate(beat.notes):
                origin_index, origin_fret = latest_notes.get(note.string, (None, None))
                latest_notes[note.string] = index, note.fret
                if not (note.tie or links_to_next_note(note)):
                    continue
                next_notes = beats[index + 1].beat.notes if index + 1 < len(beats) else ()
                target = next((other for other in next_notes if other.string == note.string), None)
                position = NotePosition(bar_index, voice_index, beat_index, note_index, note)
                location = bar_index, voice_index, tick
                if note.tie and origin_fret != note.fret:
                    yield _LinkFault("tie_origin", *location), position
                elif note.tie and origin_index != index - 1:
                    yield _LinkFault("tie_gap", *location), position
                if links_to_next_note(note) and target is None:
                    yield _LinkFault("link_target", *location), position
                elif links_to_next_note(note) and target and target.fret == note.fret:
                    yield _LinkFault("link_fret", *location), position


def remove_broken_links(original: Track, edited: Track) -> Track:
    """Return `edited` without the ties, hammer-ons and slides that are invalid in it but were valid in `original`."""
    if edited.drums:
        return edited
    known_faults = {fault for fault, _ in _iter_link_faults(original)}
    repaired_notes: dict[NotePosition, Note] = {}
    for fault, position in _iter_link_faults(edited):
        if fault not in known_faults:
            note = repaired_notes.get(position, position.note)
            repaired_notes[position] = replace(note, tie=False) if fault.kind.startswith("tie") else remove_link(note)
    return replace_notes(edited, repaired_notes.items())


def repair_score(original: Score, edited: Score, selection: Selection) -> TransformedScore:
    """Make the selected tracks of `edited` consistent, and report each change that this needs outside the selection."""
    remarks = []
    selected_bars = set(selection.bar_indices)
    for track_index in selection.track_indices:
        original_track = original.tracks[track_index]
        if edited.tracks[track_index] == original_track:
            continue
        track = remove_broken_links(original_track, edited.tracks[track_index])
        if changed_count := sum(
            _count_links(original_track, index) - _count_links(track, index)
            for index in range(len(track.bars))
            if index not in selected_bars
        ):
            remarks.append(
                f"track {track_index + 1}: removed {format_count(changed_count, 'link')} (tie, hammer-on or slide) "
                "between a changed and an unchanged bar"
            )
        first_changed = next((i for i, bar in enumerate(track.bars) if bar != original_track.bars[i]), len(track.bars))
        bars = remove_stale_similes(track.bars, max(first_changed - 1, 0))
        edited = replace_track(edited, track_index, replace(track, bars=bars))
    # Each range is realigned against a score that has only the earlier ranges changed.
    previous = original
    for bar_range in group_into_ranges(selected_bars) if original.lyrics else ():
        tracks = tuple(
            replace(new, bars=(*new.bars[: bar_range.stop], *old.bars[bar_range.stop :]))
            for old, new in zip(original.tracks, edited.tracks, strict=True)
        )
        current = replace(previous, tracks=tracks)
        previous = replace(current, lyrics=realign_lyrics(previous, current, bar_range.stop))
    if previous.lyrics != original.lyrics:
        remarks.append("syllables in the changed bars are joined or extended, so that later lyrics stay on their notes")
    return TransformedScore(replace(edited, lyrics=previous.lyrics), remarks)


def _count_links(track: Track, bar_index: int) -> int:
    beats = track.bars[bar_index].timed_beats()
    return sum(note.tie + links_to_next_note(note) for _, beat in beats for note in beat.notes)
