"""Keystrokes as JSON commands, which act at a cursor. An interactive editor needs no other entry point."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from types import GenericAlias
from typing import Any, Literal, NamedTuple

import msgspec

from gtr_ctrl import editor
from gtr_ctrl.editor.cursor import Direction, clamp_cursor, describe_cursor, move_cursor, select_staff_step
from gtr_ctrl.editor.notes import get_fret_range
from gtr_ctrl.editor.positions import Position, count_beats, locate, parse_bar_numbers, parse_track_selection
from gtr_ctrl.errors import GtrCtrlError, RequestError
from gtr_ctrl.score import Beat, Score, replace
from gtr_ctrl.score.duration import NOTE_VALUES

MAX_COMMAND_COUNT = 1000


class Region(msgspec.Struct, frozen=True):
    """Bars `first` to `last` of `tracks`. Empty `tracks` means every track."""

    first: int
    last: int
    tracks: tuple[int, ...] = ()

    @property
    def bars(self) -> range:
        return range(self.first, self.last + 1)


@dataclass(slots=True)
class _EditorState:
    song: Score
    cursor: Position
    clipboard: str | None = None
    errors: list[str] = field(default_factory=list)

    def get_region(self, region: Region | None) -> Region:
        """Return `region`, or else the cursor's bar of its track."""
        return region or Region(self.cursor.bar, self.cursor.bar, (self.cursor.track,))


def _format_tag(class_name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in class_name).removeprefix("_")


class Command(msgspec.Struct, tag=_format_tag, forbid_unknown_fields=True):
    """In JSON, `type` is the subclass's name in snake case."""

    def apply(self, state: _EditorState) -> None:
        raise NotImplementedError


class Select(Command):
    position: dict[str, int]
    step: int | None = None  # the clicked line or space of a drum staff

    def apply(self, state: _EditorState) -> None:
        state.cursor = clamp_cursor(state.song, _parse_cursor(self.position))
        if self.step is not None:
            state.cursor = select_staff_step(state.song, state.cursor, self.step)


class Move(Command):
    direction: Direction
    hidden_tracks: tuple[int, ...] = ()

    def apply(self, state: _EditorState) -> None:
        cursor = move_cursor(state.song, state.cursor, self.direction, self.hidden_tracks)
        if cursor.bar > len(state.song.bars):
            state.song = editor.insert_bars(state.song, cursor.bar)
        state.cursor = cursor


class SwitchVoice(Command):
    def apply(self, state: _EditorState) -> None:
        state.cursor = state.cursor._replace(voice=2 if state.cursor.voice == 1 else 1, beat=1)


class EnterFret(Command):
    digit: int
    previous: int | None = None  # the digit typed just before; the two are one number if the track has that fret

    def apply(self, state: _EditorState) -> None:
        track = state.song.tracks[state.cursor.track - 1]
        fret = 10 * (self.previous or 0) + self.digit
        if not track.drums:
            state.song = editor.set_fret(
                state.song, state.cursor, fret if fret in get_fret_range(track) else self.digit
            )
        elif self.previous is not None:
            state.song = editor.set_fret(state.song, state.cursor, fret)
            state.cursor = state.cursor._replace(string=fret)


class ToggleDrum(Command):
    drum: int | None = None  # defaults to the cursor's

    def apply(self, state: _EditorState) -> None:
        if state.song.tracks[state.cursor.track - 1].drums:
            cursor = state.cursor._replace(string=self.drum or state.cursor.string)
            if editor.get_note(state.song, cursor):
                state.song = editor.delete_note(state.song, cursor)
            else:
                state.song = editor.set_fret(state.song, cursor, cursor.string)
            state.cursor = cursor


class DeleteNote(Command):
    """Deletes the note at the cursor, or the beat if it is a rest."""

    def apply(self, state: _EditorState) -> None:
        delete = editor.delete_note if editor.get_beat(state.song, state.cursor).notes else editor.delete_beat
        state.song = delete(state.song, state.cursor)


class SetRest(Command):
    def apply(self, state: _EditorState) -> None:
        state.song = editor.set_rest(state.song, state.cursor)


class ToggleTie(Command):
    def apply(self, state: _EditorState) -> None:
        note = editor.get_note(state.song, state.cursor)
        state.song = editor.set_tie(state.song, state.cursor, not (note and note.tie))


class ChangeDuration(Command):
    value: int | Literal["shorter", "longer", "dot", "triplet"]

    def apply(self, state: _EditorState) -> None:
        duration = editor.get_beat(state.song, state.cursor).duration
        changes = {
            "shorter": {"value": min(2 * duration.value, NOTE_VALUES[-1])},
            "longer": {"value": min(max(duration.value // 2, 1), NOTE_VALUES[-1])},
            "dot": {"dots": 0 if duration.dots else 1},
            "triplet": {"tuplet": 3 if duration.tuplet == (1, 1) else 1},
        }
        change = {"value": self.value} if isinstance(self.value, int) else changes[self.value]
        state.song = editor.set_duration(state.song, state.cursor, **change)


class ToggleTechnique(Command):
    technique: str
    region: Region | None = None

    def apply(self, state: _EditorState) -> None:
        song, name = state.song, self.technique
        if region := self.region:
            edited = editor.set_technique_in_bars(song, region.bars, name, tracks=region.tracks)
            if edited is song:  # every note has it already
                edited = editor.set_technique_in_bars(song, region.bars, name, False, tracks=region.tracks)
            state.song = edited
        else:
            note = editor.get_note(song, state.cursor)
            state.song = editor.set_technique(
                song, state.cursor, name, not (note and name in editor.list_techniques(note))
            )


class SetBend(Command):
    semitones: float
    shape: str = "bend"

    def apply(self, state: _EditorState) -> None:
        if self.semitones:
            state.song = editor.set_bend(state.song, state.cursor, self.semitones, self.shape)
        else:
            state.song = editor.set_technique(state.song, state.cursor, "bend", False)


class SetChordName(Command):
    name: str

    def apply(self, state: _EditorState) -> None:
        state.song = editor.set_chord_name(state.song, state.cursor, self.name)


class InsertBeat(Command):
    def apply(self, state: _EditorState) -> None:
        state.song = editor.insert_beat(state.song, state.cursor)


class DeleteBeat(Command):
    def apply(self, state: _EditorState) -> None:
        state.song = editor.delete_beat(state.song, state.cursor)


class RepeatBeat(Command):
    """Copies the cursor's beat to the end of its bar, or to the start of the next bar if that is empty."""

    def apply(self, state: _EditorState) -> None:
        song, location = state.song, locate(state.song, state.cursor)
        if location.is_new_beat:
            raise RequestError("the cursor is on no beat to copy")
        cursor = state.cursor._replace(beat=count_beats(location.beats) + 1)
        if editor.get_bar_fill(song, cursor) >= 1:
            next_cursor = cursor._replace(bar=cursor.bar + 1, beat=1)
            song = editor.insert_bars(song, next_cursor.bar) if cursor.bar == len(song.bars) else song
            cursor = cursor if editor.get_bar_fill(song, next_cursor) else next_cursor
        beat = location.beat
        copy = Beat(beat.duration, tuple(replace(note, tie=False) for note in beat.notes), strum=beat.strum)
        state.song, state.cursor = editor.insert_beat(song, cursor, copy), cursor


class InsertBar(Command):
    after: bool = False

    def apply(self, state: _EditorState) -> None:
        cursor = state.cursor._replace(bar=state.cursor.bar + self.after, beat=1)
        state.song, state.cursor = editor.insert_bars(state.song, cursor.bar), cursor


class DeleteBars(Command):
    region: Region | None = None

    def apply(self, state: _EditorState) -> None:
        region = state.get_region(self.region)
        state.song = editor.delete_bars(state.song, region.bars)
        state.cursor = state.cursor._replace(bar=region.first, beat=1)


class ClearBars(Command):
    region: Region | None = None

    def apply(self, state: _EditorState) -> None:
        region = state.get_region(self.region)
        state.song = editor.clear_bars(state.song, region.bars, region.tracks)


class CopyBars(Command):
    region: Region | None = None

    def apply(self, state: _EditorState) -> None:
        region = state.get_region(self.region)
        state.clipboard = msgspec.json.encode(editor.copy_bars(state.song, region.bars, region.tracks)).decode()


class PasteBars(Command):
    """Pastes at the start of `region`, or at the cursor. A clip of every track goes to every track."""

    clipboard: str
    insert: bool = False
    region: Region | None = None
    hidden_tracks: tuple[int, ...] = ()

    def apply(self, state: _EditorState) -> None:
        try:
            clip = msgspec.json.decode(self.clipboard, type=Score)
        except msgspec.DecodeError:
            raise RequestError("the clipboard holds no bars; copy some first") from None
        song, region = state.song, state.get_region(self.region)
        tracks = list(range(1, len(song.tracks) + 1))
        if len(clip.tracks) != len(tracks):
            visible = [number for number in tracks if number not in self.hidden_tracks]
            first_track = parse_track_selection(song, region.tracks)[0] + 1
            tracks = visible if len(visible) == len(clip.tracks) else [n for n in visible if n >= first_track]
        bar = parse_bar_numbers(song, region.bars).start + 1
        state.song = editor.paste_bars(song, clip, bar, tracks or state.cursor.track, insert=self.insert)
        state.cursor = state.cursor._replace(bar=bar, beat=1)


class SetBarProperties(Command):
    """Changes the properties of the cursor's bar that are not None. If one is invalid, none changes."""

    tempo: float | None = None
    time: str | None = None
    marker: str | None = None
    repeat_plays: int | None = None

    def apply(self, state: _EditorState) -> None:
        song, bar = state.song, state.cursor.bar
        song = song if self.tempo is None else editor.set_tempo(song, bar, self.tempo)
        song = song if self.time is None else editor.set_time_signature(song, bar, self.time)
        song = song if self.marker is None else editor.set_marker(song, bar, self.marker)
        state.song = editor.set_repeat(song, bar, plays=self.repeat_plays)


class ToggleRepeat(Command):
    sign: Literal["open", "close"]

    def apply(self, state: _EditorState) -> None:
        bar = state.song.bars[state.cursor.bar - 1]
        if self.sign == "open":
            state.song = editor.set_repeat(state.song, state.cursor.bar, opens=not bar.repeat_open)
        else:
            state.song = editor.set_repeat(state.song, state.cursor.bar, plays=0 if bar.repeat_plays else 2)


class AddTrack(Command):
    instrument: str

    def apply(self, state: _EditorState) -> None:
        state.song = editor.add_empty_track(state.song, self.instrument)
        state.cursor = Position(len(state.song.tracks), state.cursor.bar)


class RemoveTrack(Command):
    def apply(self, state: _EditorState) -> None:
        state.song = editor.remove_track(state.song, state.cursor.track)


class RenameTrack(Command):
    name: str

    def apply(self, state: _EditorState) -> None:
        state.song = editor.rename_track(state.song, state.cursor.track, self.name)


class CommandResult(NamedTuple):
    """The outcome of `apply_commands`."""

    score: Score  # the argument itself, if no command changed it
    label: str  # names the last command that changed it
    state: dict[str, Any]  # JSON: the `cursor`, its `status`, the `errors` of skipped commands, and any new `clipboard`


def _parse_cursor(cursor: Mapping[str, Any]) -> Position:
    if not all(name in Position._fields and type(value) is int for name, value in cursor.items()):
        raise RequestError(f"invalid cursor {cursor!r}; expected integers for {', '.join(Position._fields)}", "cursor")
    return Position(**cursor)


def _parse_commands(commands: Sequence[Mapping[str, object]]) -> list[Command]:
    if len(commands) > MAX_COMMAND_COUNT:
        raise RequestError(f"{len(commands)} commands were given; expected at most {MAX_COMMAND_COUNT}", "commands")
    try:
        parsed: list[Command] = msgspec.convert(commands, _COMMAND_LIST)
    except msgspec.ValidationError as error:
        raise RequestError(f"invalid command: {error}", "commands") from None
    return parsed


_COMMAND_LIST: Any = GenericAlias(list, reduce(or_, Command.__subclasses__()))


def apply_commands(
    song: Score, cursor: Mapping[str, Any] | None, commands: Sequence[Mapping[str, object]]
) -> CommandResult:
    """Apply `commands` in order, starting at `cursor`, which has the fields of a Position.

    An impossible edit is skipped and reported, so that the keystrokes after it are not lost. Malformed JSON raises
    RequestError before any command is applied.
    """
    state = _EditorState(song, clamp_cursor(song, _parse_cursor(cursor or {})))
    label = ""
    for command in _parse_commands(commands):
        previous_song = state.song
        try:
            command.apply(state)
        except GtrCtrlError as error:
            state.errors.append(str(error))
        state.cursor = clamp_cursor(state.song, state.cursor)
        if state.song is not previous_song:
            label = "Add bar" if isinstance(command, Move) else _format_tag(type(command).__name__)
    return CommandResult(
        state.song,
        label.replace("_", " ").capitalize(),
        {
            "cursor": state.cursor._asdict(),
            "status": describe_cursor(state.song, state.cursor),
            "errors": state.errors,
            "clipboard": state.clipboard,
        },
    )
