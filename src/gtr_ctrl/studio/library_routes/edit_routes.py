"""Manual edits. They bypass the job queue, and encode only the bars that they change."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from gtr_ctrl import editor
from gtr_ctrl.editor.commands import apply_commands
from gtr_ctrl.studio.library import Library, history, songs, versions
from gtr_ctrl.studio.library.records import Song
from gtr_ctrl.studio.library_routes.history_routes import ScorePatch, WriteRequest
from gtr_ctrl.studio.schemas import MAX_SONG_BARS, OptionalText, StrictRequest
from gtr_ctrl.studio.score_patch import build_patch
from gtr_ctrl.studio.serializers import check_song_length


class BlankSongRequest(StrictRequest):
    name: OptionalText = None
    instruments: OptionalText = None
    bars: int | None = Field(None, ge=1, le=MAX_SONG_BARS)
    tempo: float | None = None
    time: OptionalText = None
    tuning: OptionalText = None
    capo: int | None = None


class EditRequest(WriteRequest):
    version: int | None = Field(None, description="The version to edit; by default that of `base`. A take is kept.")
    cursor: dict[str, Any] | None = None
    commands: list[dict[str, Any]] = Field(description="Together they are one step of the history.")


class EditResponse(BaseModel):
    song: Song = Field(description="A copy with another ID, if another client has changed the song since `base`.")
    editor: dict[str, Any] = Field(description="The cursor, its status, skipped commands' errors, and the clipboard.")
    patch: ScorePatch


def add_routes(router: APIRouter, library: Library) -> None:
    @router.post("/songs/blank")
    def create_blank_song(body: BlankSongRequest) -> Song:
        score = editor.create_song(**body.model_dump(exclude_none=True, exclude={"name"}))
        with library.transaction(write=True):
            song_id = songs.create_song(library, body.name or "", "New song", versions.add_version(library, score))
            return songs.get_song(library, song_id)

    @router.post("/songs/{song_id}/edits")
    def edit_song(song_id: str, body: EditRequest) -> EditResponse:
        with library.transaction():
            base = songs.get_step(library, song_id, body.base)
            source_id = base.version if body.version is None else body.version
            source = versions.load_score(library, source_id)
        result = apply_commands(source, body.cursor, body.commands)
        if result.score is source:
            with library.transaction():
                return EditResponse(
                    song=history.get_song_since(library, song_id, base), editor=result.state, patch=None
                )
        check_song_length(result.score)
        patch = build_patch(source, result.score)
        with library.transaction(write=True):
            song = history.commit_edit(library, song_id, base.id, result.label, result.score, source_id)
        return EditResponse(song=song, editor=result.state, patch=patch)
