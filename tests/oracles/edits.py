"""Detection of unintended changes outside the bars and tracks that an edit generated.

Three changes are intended, each only under its own conditions: a continuation reroutes a Fine, a hammer-on or slide
into the new bars is removed if it has no target, and the lyrics of a rewritten track are realigned.
"""

import re

from gtr_ctrl.score import Bar, replace
from gtr_ctrl.score.lyrics import assign_syllables
from gtr_ctrl.score.repeats import iter_play_order

# The views of a .gp file depend on its track count, so they are regenerated when a track is added.
_VIEW_FILE_NAMES = ("PartConfiguration", "LayoutConfiguration", "ScoreViews", "scoreview")
_LINKING_SLIDES = ("shift", "legato")
_MAX_LINK_DISTANCE_BARS = 3


def find_changes_outside(original, edited, bar_numbers, track_numbers):
    """Return a description of each unintended change. `bar_numbers` and `track_numbers` were generated; 1-based."""
    changes = [
        name for name in ("tempo", "credits", "page", "master") if getattr(original, name) != getattr(edited, name)
    ]
    if original.lyrics != edited.lyrics and not _are_lyrics_realigned(original, edited, bar_numbers, track_numbers):
        changes.append("lyrics")
    has_new_tracks = len(edited.tracks) > len(original.tracks)
    attachments = dict(edited.attachments)
    for name, data in original.attachments:
        is_regenerated = has_new_tracks and any(view_name in name for view_name in _VIEW_FILE_NAMES)
        if attachments.get(name) != data and not is_regenerated:
            changes.append(name)
    if _get_settings(original) != _get_settings(edited) and not has_new_tracks:
        changes.append("the score's settings")
    for index, expected in enumerate(_get_expected_bars(original, edited)):
        if _clear_tempo_tracks(expected) != _clear_tempo_tracks(edited.bars[index]):
            changes.append(f"bar {index + 1}")
    has_new_bars = len(edited.bars) > len(original.bars)
    for number, (before, after) in enumerate(zip(original.tracks, edited.tracks, strict=False), 1):
        is_generated = number in track_numbers
        if replace(before, bars=(), kept=()) != replace(after, bars=(), kept=()):
            changes.append(f"track {number}")
        if before.kept != after.kept and not is_generated:
            changes.append(f"track {number}'s settings")
        expected_bars = before.bars
        if is_generated or has_new_bars:
            expected_bars = _apply_link_removals(before, after, min(bar_numbers) - 1)
        for bar_number, (expected, actual) in enumerate(zip(expected_bars, after.bars, strict=False), 1):
            is_replaced = is_generated and bar_number in bar_numbers
            if not is_replaced and replace(expected, simile=None) != replace(actual, simile=None):
                changes.append(f"track {number}, bar {bar_number}")
    return changes


def _clear_tempo_tracks(bar):
    return replace(bar, tempos=tuple(replace(change, track=0) for change in bar.tempos))


def _get_settings(score):
    """Return the preserved XML without its tempo automations, which are compared in the bars."""
    return [re.sub(r"<Automation>\s*<Type>Tempo.*?</Automation>\s*", "", xml, flags=re.DOTALL) for xml in score.kept]


def _get_expected_bars(original, edited):
    """Return `original.bars`, with Fine rerouted if that makes `edited` play the song and then the appended bars."""
    bar_count = len(original.bars)
    if len(edited.bars) == bar_count or not any("Fine" in bar.directions for bar in original.bars):
        return original.bars
    coda = next((name for name in edited.bars[bar_count].directions if name in ("Coda", "Double Coda")), None)

    def reroute(name):
        if name == "Fine":
            return f"Da {coda}" if coda else None  # if Fine is in the last bar, playback needs no jump
        return name.replace(" al Fine", f" al {coda}" if coda else "")

    rerouted = [replace(bar, directions=tuple(filter(None, map(reroute, bar.directions)))) for bar in original.bars]
    is_applied = all(set(bar.directions) == set(edited.bars[index].directions) for index, bar in enumerate(rerouted))
    order = iter_play_order((*rerouted, Bar(directions=(coda,) if coda else ())))
    if is_applied and list(order) == [*iter_play_order(original.bars), bar_count]:
        return [replace(bar, directions=edited.bars[index].directions) for index, bar in enumerate(original.bars)]
    return original.bars


def _list_beats(bars, voice_index):
    return [beat for bar in bars for voice in bar.voices[voice_index : voice_index + 1] for beat in voice]


def _has_target(note, later_beats):
    """Return whether the first of `later_beats` has a note that a hammer-on or slide from `note` can lead to."""
    return any(
        other.string == note.string and other.fret != note.fret and not (other.tie or other.dead)
        for beat in later_beats[:1]
        for other in beat.notes
    )


def _apply_link_removals(before, after, start):
    """Return `before.bars` without the targetless links into bar index `start` that `after` has removed."""
    bars = list(before.bars)
    for bar_index in range(max(start - _MAX_LINK_DISTANCE_BARS, 0), start):
        voices = [list(voice) for voice in bars[bar_index].voices]
        for voice_index, (voice, actual_voice) in enumerate(zip(voices, after.bars[bar_index].voices, strict=False)):
            unchanged_beats = _list_beats(after.bars[bar_index:start], voice_index)
            new_beats = _list_beats(after.bars[start : start + 1], voice_index)
            for beat_index, (beat, actual_beat) in enumerate(zip(voice, actual_voice, strict=False)):
                later_beats = unchanged_beats[beat_index + 1 :]
                later_strings = {note.string for later in later_beats for note in later.notes}
                notes = []
                for note in beat.notes:
                    slides = tuple(slide for slide in note.slides if slide not in _LINKING_SLIDES)
                    unlinked = replace(note, hammer=False, slides=slides)
                    # A slide at the end of the original had no target, and was silent.
                    is_final_slide = slides != note.slides and start == len(before.bars)
                    lacks_target = is_final_slide or not _has_target(note, later_beats or new_beats)
                    is_removable = note.string not in later_strings and lacks_target
                    notes.append(unlinked if is_removable and unlinked in actual_beat.notes else note)
                voice[beat_index] = replace(beat, notes=tuple(notes))
        bars[bar_index] = replace(bars[bar_index], voices=tuple(map(tuple, voices)))
    return bars


def _are_lyrics_realigned(original, edited, bar_numbers, track_numbers):
    """Return whether the lyrics differ only in joins and extenders that keep later syllables on their notes."""
    if not (original.lyrics and edited.lyrics) or len(edited.bars) != len(original.bars):
        return False
    track_number = min(max(original.lyrics.track, 1), len(original.tracks))
    if track_number not in track_numbers or edited.lyrics.track != original.lyrics.track:
        return False

    def get_letters(lyrics):
        return [(first_bar_number, re.sub(r"[\s_+-]", "", text)) for first_bar_number, text in lyrics.lines]

    actual = assign_syllables(edited)
    # If the new bars have no notes, their syllables are prefixed to the next one.
    return get_letters(original.lyrics) == get_letters(edited.lyrics) and all(
        actual.get((track_index, bar_index), {}).get(tick, "").endswith(syllable)
        for (track_index, bar_index), syllables in assign_syllables(original).items()
        if bar_index >= max(bar_numbers)
        for tick, syllable in syllables.items()
    )
