"""Creating, listing and organizing songs."""

import re
from typing import Any

from fastapi import APIRouter, Response
from pydantic import Base64Bytes, BaseModel, Field

from gtr_ctrl.arrangement.provenance import has_own_title
from gtr_ctrl.errors import RequestError
from gtr_ctrl.studio.error_responses import format_message
from gtr_ctrl.studio.library import Library, history, songs, versions
from gtr_ctrl.studio.library.migration import BrowserState, MigrationResult, migrate_browser_state
from gtr_ctrl.studio.library.records import Song, SongSummary
from gtr_ctrl.studio.schemas import OptionalText, StrictRequest
from gtr_ctrl.studio.serializers import load_upload

_FILE_SUFFIX = r"(\.tokens)?\.[A-Za-z][A-Za-z0-9]{1,7}$"


class ImportRequest(StrictRequest):
    file: Base64Bytes | None = Field(None, description="A tab file in any input format.")
    text: str | None = Field(None, description="Instead of `file`, a pasted tab.")
    name: OptionalText = Field(None, description="The file's name.")
    encoding: OptionalText = None
    tuning: OptionalText = None
    capo: int | None = None


class UpdateRequest(StrictRequest):
    name: OptionalText = None
    starred: bool | None = None
    trashed: bool | None = None
    view: dict[str, Any] | None = Field(None, description="It is merged by key, and null removes a key.")


class DuplicateRequest(StrictRequest):
    name: OptionalText = None
    version: int | None = Field(None, description="Copy only this version, without the history.")


class MigrateRequest(StrictRequest):
    state: BrowserState


class SongsResponse(BaseModel):
    songs: list[SongSummary]
    directory: str


def add_routes(router: APIRouter, library: Library) -> None:
    @router.get("/songs")
    def list_songs() -> SongsResponse:
        directory = str(library.directory).encode(errors="replace").decode()
        with library.transaction():
            return SongsResponse(songs=songs.list_songs(library), directory=directory)

    @router.post("/songs/import")
    def import_song(body: ImportRequest) -> Song:
        content = body.file if body.text is None else body.text
        if content is None or (body.file is not None and body.text is not None):
            raise RequestError("give either file or text", "file")
        is_pasted = isinstance(content, str)
        score, remarks = load_upload(content, "utf-8" if is_pasted else body.encoding, body.tuning, body.capo)
        data = content.encode(errors="replace") if isinstance(content, str) else content
        name = re.sub(_FILE_SUFFIX, "", body.name or "") or (score.credits.title if has_own_title(score) else "")
        with library.transaction(write=True):
            version_id = versions.add_version(library, score, remarks=[*map(format_message, remarks)])
            song_id = songs.create_song(library, name, "Paste" if is_pasted else "Open", version_id)
            songs.attach_source(library, song_id, body.name or ("pasted.txt" if is_pasted else "song"), data)
            return songs.get_song(library, song_id)

    @router.get("/songs/{song_id}")
    def get_song(song_id: str) -> Song:
        with library.transaction():
            return songs.get_song(library, song_id)

    @router.patch("/songs/{song_id}")
    def update_song(song_id: str, body: UpdateRequest) -> Song:
        with library.transaction(write=True):
            return songs.update_song(library, song_id, body.name, body.starred, body.trashed, body.view)

    @router.post("/songs/{song_id}/duplicate")
    def duplicate_song(song_id: str, body: DuplicateRequest | None = None) -> Song:
        with library.transaction(write=True):
            return history.duplicate_song(library, song_id, *((body.name, body.version) if body else ()))

    @router.get("/songs/{song_id}/source")
    def get_source(song_id: str) -> Response:
        """Return the file that the song was imported from, unchanged."""
        with library.transaction():
            return Response(songs.load_source(library, song_id), media_type="application/octet-stream")

    @router.post("/migrate")
    def migrate(body: MigrateRequest) -> MigrationResult:
        """Add the work that gtr-ctrl 0.1.0 stored in the browser. Idempotent."""
        with library.transaction(write=True):
            return migrate_browser_state(library, body.state)
