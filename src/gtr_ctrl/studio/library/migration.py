"""Import of the work that gtr-ctrl 0.1.0 stored in the browser's IndexedDB: one list of steps for all songs."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import Base64Bytes, BaseModel, ValidationError

import gtr_ctrl
from gtr_ctrl.errors import GtrCtrlError
from gtr_ctrl.score import Score
from gtr_ctrl.studio.library import history, songs, versions
from gtr_ctrl.studio.library.database import Library
from gtr_ctrl.studio.library.records import TakeDetails

_FIELD_BY_OPTION = {"instrument": "instruments", "track": "tracks"}


class BrowserState(BaseModel):
    """The stored value, with each Blob in base64. Steps are validated one by one, so that one cannot block the rest."""

    steps: list[Any] = []
    at: int = -1  # the index of the current step
    settings: dict[str, Any] = {}


class MigrationResult(BaseModel):
    songs: list[str]
    new_step_count: int
    current: str | None
    settings: dict[str, Any]
    problems: list[str]


class _BrowserFile(BaseModel):
    file: Base64Bytes
    suffix: str = ""


class _BrowserTake(BaseModel, extra="allow"):
    """An opened file has only `song`. A generated take has the fields of TakeDetails too."""

    song: _BrowserFile


class _BrowserStep(BaseModel):
    id: str
    takes: list[_BrowserTake]
    chosen: int = 0
    name: str | None = None
    original: _BrowserFile | None = None
    pending: bool = False


class _Location(NamedTuple):
    song_id: str
    version_id: int


def migrate_browser_state(library: Library, state: BrowserState) -> MigrationResult:
    """Add the steps that are not migrated yet. The caller holds a write transaction."""
    execute = library.connection.execute
    location_by_file: dict[bytes, _Location] = {}
    song_id_by_index, problems, new_step_count = {}, [], 0
    current_step_id = None
    for index, value in enumerate(state.steps):
        try:
            step = _BrowserStep.model_validate(value)
            if row := execute("SELECT song FROM migrated_steps WHERE browser_step_id = ?", (step.id,)).fetchone():
                song_id_by_index[index] = row[0]
                continue
            song_id = song_id_by_index[index] = _migrate_step(library, step, location_by_file)
        except (ValidationError, _UnreadableFileError) as error:
            reason = "it has an unknown structure" if isinstance(error, ValidationError) else error
            problems.append(f"step {index + 1} of the browser's history stays in the browser: {reason}")
            continue
        versions.insert_row(library, "migrated_steps", browser_step_id=step.id, song=song_id)
        new_step_count += 1
        if index == state.at:
            current_step_id = songs.get_step(library, song_id).id
    if current_step_id is not None:  # the user had undone the later steps, which Redo reaches
        history.set_current_step(library, song_id_by_index[state.at], current_step_id)
    return MigrationResult(
        songs=list(dict.fromkeys(song_id_by_index.values())),
        new_step_count=new_step_count,
        current=song_id_by_index.get(state.at),
        settings=state.settings,
        problems=problems,
    )


class _UnreadableFileError(Exception):
    pass


def _parse_file(file: _BrowserFile) -> Score:
    try:
        return gtr_ctrl.loads(file.file)
    except GtrCtrlError as error:
        raise _UnreadableFileError(error) from error


def _migrate_step(library: Library, step: _BrowserStep, location_by_file: dict[bytes, _Location]) -> str:
    """Add one step, and return its song's ID. Everything that can fail precedes the first write."""
    if step.chosen not in range(len(step.takes)):
        raise _UnreadableFileError(f"it has no take {step.chosen + 1}")
    if not step.takes[0].model_extra:
        return _add_file(library, step.takes[0].song, step.name, location_by_file).song_id
    takes = [(_parse_file(take.song), TakeDetails.model_validate(take.model_extra)) for take in step.takes]
    for _, details in takes:
        details.bar_ranges = [details.bars]
    origin = None
    if step.original:
        # An edit continues the song that has its original. The 100-step limit may have dropped that song's start.
        origin = location_by_file.get(step.original.file)
        origin = origin or _add_file(library, step.original, step.name, location_by_file)
    action, options = _parse_command_line(takes[0][1].command)
    batch = versions.add_batch(
        library, action, options | {"takes": len(takes)}, origin and origin.version_id, takes, step.chosen
    )
    chosen, label = batch.takes[step.chosen], action.replace("-", " ").capitalize()
    if origin is None:
        name = f"{chosen.genre or 'song'}-{chosen.seed}"
        song_id = songs.create_song(library, name, label, chosen.version.id, batch.id)
    else:
        song_id = origin.song_id
        parent_id = songs.get_step(library, song_id).id
        step_id = history.append_step(library, song_id, parent_id, label, origin.version_id, batch.id)
        if not step.pending:
            history.keep_version(library, song_id, step_id, chosen.version.id)
    for browser_take, take in zip(step.takes, batch.takes, strict=True):
        location_by_file[browser_take.song.file] = _Location(song_id, take.version.id)
    return song_id


def _add_file(
    library: Library, file: _BrowserFile, name: str | None, location_by_file: dict[bytes, _Location]
) -> _Location:
    version_id = versions.add_version(library, _parse_file(file))
    name = name or songs.DEFAULT_NAME
    song_id = songs.create_song(library, name, "Open", version_id)
    songs.attach_source(library, song_id, name + file.suffix, file.file)
    location = location_by_file[file.file] = _Location(song_id, version_id)
    return location


def _parse_command_line(command: str) -> tuple[str, dict[str, object]]:
    """Return the action and the request options of a take's command line, which is all that the browser stored."""
    words: Sequence[str] = command.split()
    with suppress(ValueError):  # a value had a quotation mark
        words = shlex.split(command)
    options: dict[str, object] = {}
    for word, next_word in zip(words, (*words[1:], "--"), strict=False):
        if word.startswith("--") and word not in ("--seed", "--model"):
            field = _FIELD_BY_OPTION.get(word[2:], word[2:])
            is_flag = next_word.startswith(("--", "-o"))
            options[field] = is_flag or (next_word.split(",") if field == "tracks" else next_word)
    return words[1] if len(words) > 1 else "generate", options
