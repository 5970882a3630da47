"""An editor's cursor: how it moves, and what it shows."""

from collections.abc import Collection
from typing import Any, Literal

from gtr_ctrl.editor.positions import Position, count_beats, get_bar_fill, get_voice, locate
from gtr_ctrl.editor.techniques import list_techniques
from gtr_ctrl.score import MAX_VOICES, Score, Track, replace
from gtr_ctrl.score.drums import get_drum
from gtr_ctrl.score.duration import COARSE_TICK
from gtr_ctrl.score.playback_state import TEMPO, get_entry_state

type Direction = Literal[
    "left", "right", "up", "down", "bar_start", "bar_end", "previous_bar", "next_bar", "first_bar", "last_bar",
    "previous_track", "next_track",
]  # fmt: skip

# The drums that the cursor visits, besides those in its beat, from the top of the staff.
_BASIC_DRUMS = (49, 42, 46, 51, 50, 48, 38, 47, 45, 43, 36, 44)
_SNARE = 38


def _count_beats_at(song: Score, cursor: Position) -> int:
    return count_beats(get_voice(song.tracks[cursor.track - 1].bars[cursor.bar - 1], cursor.voice - 1))


def _clamp_number(value: int, maximum: int) -> int:
    return min(max(value, 1), maximum)


def clamp_cursor(song: Score, cursor: Position) -> Position:
    """Return the nearest position in `song`. It is past the last beat of a bar only if that bar is incomplete."""
    track_number = _clamp_number(cursor.track, len(song.tracks))
    track = song.tracks[track_number - 1]
    if track.drums:
        string = cursor.string if cursor.string > len(track.tuning) and cursor.string < 128 else _SNARE
    else:
        string = _clamp_number(cursor.string, len(track.tuning))
    clamped = Position(
        track_number, _clamp_number(cursor.bar, len(song.bars)), 1, string, _clamp_number(cursor.voice, MAX_VOICES)
    )
    last_beat = _count_beats_at(song, clamped) + (get_bar_fill(song, clamped) < 1)
    return clamped._replace(beat=_clamp_number(cursor.beat, last_beat))


def _list_strings(song: Score, cursor: Position) -> list[int]:
    """Return the values of `Position.string` in the cursor's beat, from the top of the staff."""
    location = locate(song, cursor)
    if not location.track.drums:
        return list(range(1, len(location.track.tuning) + 1))
    drums = dict.fromkeys((*_BASIC_DRUMS, *(note.fret for note in location.beat.notes), cursor.string))
    return sorted((drum for drum in drums if 0 < drum < 128), key=lambda drum: get_drum(drum).step)


def select_staff_step(song: Score, cursor: Position, step: int) -> Position:
    """Return `cursor` on the drum nearest to `step`, as in `Drum.step`. A drum that the beat plays wins a near miss."""
    location = locate(song, cursor)
    if not location.track.drums:
        return cursor
    played = {note.fret for note in location.beat.notes}
    drum = min(_list_strings(song, cursor), key=lambda drum: abs(get_drum(drum).step - step) - 1.5 * (drum in played))
    return cursor._replace(string=drum)


def _move_right(song: Score, cursor: Position) -> Position:
    """As in Guitar Pro, an incomplete bar offers one new beat before the cursor leaves it."""
    moved = clamp_cursor(song, cursor._replace(beat=cursor.beat + 1))
    is_pickup_end = song.bars[cursor.bar - 1].pickup and moved.beat > _count_beats_at(song, cursor)
    return cursor._replace(bar=cursor.bar + 1, beat=1) if moved == cursor or is_pickup_end else moved


def _move_to_bar_end(song: Score, cursor: Position) -> Position:
    return cursor._replace(beat=max(_count_beats_at(song, cursor), 1))


def _move_to_track(song: Score, cursor: Position, offset: int, hidden_tracks: Collection[int]) -> Position:
    """Return the beat that sounds at the cursor's onset in the next visible track, on its nearest string."""
    numbers = range(cursor.track + offset, len(song.tracks) + 1 if offset > 0 else 0, offset)
    track_number = next((number for number in numbers if number not in hidden_tracks), None)
    if track_number is None:
        return cursor
    tick = locate(song, cursor).tick
    bar = song.tracks[track_number - 1].bars[cursor.bar - 1]
    first_voice = replace(bar, voices=bar.voices[:1])
    beat_number = sum(onset <= tick and not beat.grace for onset, beat in first_voice.timed_beats())
    moved = clamp_cursor(song, Position(track_number, cursor.bar, beat_number))
    return moved._replace(string=_list_strings(song, moved)[0 if offset > 0 else -1])


def move_cursor(song: Score, cursor: Position, direction: Direction, hidden_tracks: Collection[int] = ()) -> Position:
    """Return the moved cursor. Moving right from the end of the song gives a bar that does not exist yet."""
    match direction:
        case "right":
            return _move_right(song, cursor)
        case "left" if cursor.beat == 1 and cursor.bar > 1:
            return _move_to_bar_end(song, cursor._replace(bar=cursor.bar - 1))
        case "left":
            return cursor._replace(beat=max(cursor.beat - 1, 1))
        case "up" | "down":
            offset = -1 if direction == "up" else 1
            strings = _list_strings(song, cursor)
            index = strings.index(cursor.string) + offset
            if 0 <= index < len(strings):
                return cursor._replace(string=strings[index])
            return _move_to_track(song, cursor, offset, hidden_tracks)
        case "previous_track" | "next_track":
            return _move_to_track(song, cursor, -1 if direction == "previous_track" else 1, hidden_tracks)
        case "bar_end":
            return _move_to_bar_end(song, cursor)
    bar_numbers = {
        "previous_bar": cursor.bar - 1,
        "next_bar": cursor.bar + 1,
        "first_bar": 1,
        "last_bar": len(song.bars),
    }
    return cursor._replace(bar=_clamp_number(bar_numbers.get(direction, cursor.bar), len(song.bars)), beat=1)


def describe_cursor(song: Score, cursor: Position) -> dict[str, Any]:
    """Return, as JSON, what an editor shows of the beat, the bar and the track at `cursor`."""
    location = locate(song, cursor)
    track, note, beat, bar = location.track, location.note, location.beat, song.bars[location.bar_index]
    entry_tempo = get_entry_state(replace(song, tracks=()), location.bar_index)[TEMPO]
    return {
        "track_name": track.name,
        "drum": _describe_drum(cursor.string) if track.drums else None,
        "kit": _describe_kit(track, {hit.fret for hit in beat.notes}),
        "fret": note.fret if note else None,
        "tie": bool(note and note.tie),
        "techniques": list_techniques(note) if note else [],
        "is_rest": not (beat.notes or location.is_new_beat),
        "chord": beat.chord.name if beat.chord else "",
        "tick": location.tick // COARSE_TICK,
        "value": beat.duration.value,
        "dots": beat.duration.dots,
        "tuplet": beat.duration.tuplet[0],
        "filled_beats": round(float(get_bar_fill(song, cursor) * bar.metre.beats), 2),
        "time": f"{bar.metre.beats}/{bar.metre.unit}",
        "tempo": next((change.bpm for change in bar.tempos if not change.tick), entry_tempo),
        "marker": bar.marker.label if bar.marker else "",
        "repeat_open": bar.repeat_open,
        "repeat_plays": bar.repeat_plays,
    }


def _describe_drum(number: int) -> dict[str, Any]:
    drum = get_drum(number)
    return {"number": number, "name": drum.name, "step": drum.step}


def _describe_kit(track: Track, played: Collection[int]) -> list[dict[str, Any]]:
    if not track.drums:
        return []
    return [_describe_drum(number) | {"is_played": number in played} for number in _BASIC_DRUMS]
