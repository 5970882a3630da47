"""Reading a song's history, and moving within it."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from gtr_ctrl.errors import RequestError
from gtr_ctrl.studio.error_responses import format_message
from gtr_ctrl.studio.library import Library, history, songs, versions
from gtr_ctrl.studio.library.records import Batch, Song, Step
from gtr_ctrl.studio.schemas import StrictRequest, Text
from gtr_ctrl.studio.score_patch import build_patch
from gtr_ctrl.studio.serializers import load_upload

type ScorePatch = Annotated[
    dict[str, Any] | None, Field(description="The bars to redraw, or null if the client must load the version's score.")
]


class WriteRequest(StrictRequest):
    base: int = Field(description="The song's `step`, as the client last saw it.")


class KeepRequest(WriteRequest):
    version: int = Field(description="A take of the batch under review, or its original.")


class RestoreRequest(WriteRequest):
    version: int | None = None
    batch: int | None = Field(None, description="Instead of `version`, a batch to review again.")


class ReimportRequest(WriteRequest):
    encoding: Text


class SelectRequest(StrictRequest):
    selected: int


class PatchedSong(Song):
    patch: ScorePatch


class StepsResponse(BaseModel):
    steps: list[Step]


class BatchesResponse(BaseModel):
    batches: list[Batch]


def add_routes(router: APIRouter, library: Library) -> None:
    def move_in_history(move: Callable[[Library, str, int], Song], song_id: str, base_id: int) -> PatchedSong:
        with library.transaction(write=True):
            song = move(library, song_id, base_id)
            base = songs.get_step(library, song_id, base_id)
        if base.batch is not None or song.batch:  # the client shows a take, not the step's version
            return PatchedSong(**dict(song), patch=None)
        old, new = (versions.load_score(library, version_id) for version_id in (base.version, song.version.id))
        return PatchedSong(**dict(song), patch=build_patch(old, new))

    @router.get("/songs/{song_id}/history")
    def list_steps(
        song_id: str,
        limit: Annotated[int, Query(ge=1, le=10_000)] = 200,
        before: Annotated[int | None, Query(ge=0, le=2**53)] = None,
    ) -> StepsResponse:
        with library.transaction():
            return StepsResponse(steps=songs.list_steps(library, song_id, limit, before))

    @router.get("/songs/{song_id}/batches")
    def list_batches(song_id: str) -> BatchesResponse:
        with library.transaction():
            return BatchesResponse(batches=songs.list_batches(library, song_id))

    @router.patch("/batches/{batch_id}")
    def select_take(batch_id: int, body: SelectRequest) -> Batch:
        with library.transaction(write=True):
            return versions.select_take(library, batch_id, body.selected)

    @router.post("/songs/{song_id}/undo")
    def undo_step(song_id: str, body: WriteRequest) -> PatchedSong:
        return move_in_history(history.undo_step, song_id, body.base)

    @router.post("/songs/{song_id}/redo")
    def redo_step(song_id: str, body: WriteRequest) -> PatchedSong:
        return move_in_history(history.redo_step, song_id, body.base)

    @router.post("/songs/{song_id}/keep")
    def keep_version(song_id: str, body: KeepRequest) -> Song:
        with library.transaction(write=True):
            return history.keep_version(library, song_id, body.base, body.version)

    @router.post("/songs/{song_id}/discard")
    def discard_batch(song_id: str, body: WriteRequest) -> Song:
        with library.transaction(write=True):
            return history.discard_batch(library, song_id, body.base)

    @router.post("/songs/{song_id}/restore")
    def restore_state(song_id: str, body: RestoreRequest) -> Song:
        with library.transaction(write=True):
            if body.batch is None and body.version is not None:
                return history.restore_version(library, song_id, body.base, body.version)
            if body.version is None and body.batch is not None:
                return history.reopen_batch(library, song_id, body.base, body.batch)
        raise RequestError("give either version or batch", "version")

    @router.post("/songs/{song_id}/reimport")
    def reimport_song(song_id: str, body: ReimportRequest) -> Song:
        """Read the opened file again in another charset, as a new step."""
        with library.transaction():
            data = songs.load_source(library, song_id)
            source_id = songs.get_step(library, song_id, body.base).version
        score, remarks = load_upload(data, body.encoding)
        label = f"Open as {body.encoding}"
        with library.transaction(write=True):
            return history.commit_edit(
                library, song_id, body.base, label, score, source_id, [*map(format_message, remarks)]
            )
