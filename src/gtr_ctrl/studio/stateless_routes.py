"""The routes that need no token and store nothing. Each calls one function of the public Python API."""

from importlib.util import find_spec
from typing import Annotated

from fastapi import APIRouter, Query, Request

from gtr_ctrl.formats.registry import FORMATS, OUTPUT_FORMATS
from gtr_ctrl.models.subgenres import group_genres
from gtr_ctrl.score.parsing import TUNING_NAMES
from gtr_ctrl.studio import schemas
from gtr_ctrl.studio.actions import ActionRunner, check_form_length
from gtr_ctrl.studio.job_queue import JobQueue, ProgressCallback
from gtr_ctrl.studio.serializers import load_upload, serialize_file, serialize_song, serialize_take

_JobId = Annotated[str, Query(max_length=64, description="Any identifier, which /api/progress accepts too.")]
_LIMITS = {
    "bars": schemas.MAX_BARS,
    "song_bars": schemas.MAX_SONG_BARS,
    "takes": schemas.MAX_TAKES,
    "file_mb": schemas.MAX_FILE_MB,
    "waiting_jobs": schemas.MAX_WAITING_JOBS,
}
_ENCODINGS = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "gb18030": "Simplified Chinese",
    "big5hkscs": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
    "utf-8": "Unicode",
}


def create_router(runner: ActionRunner, job_queue: JobQueue) -> APIRouter:
    router = APIRouter(prefix="/api")

    async def create_takes(
        request: Request, job_id: str, action_name: str, body: schemas.TakesRequest
    ) -> schemas.TakesResponse:
        check_form_length(body)

        def run_job(report_progress: ProgressCallback) -> schemas.TakesResponse:
            song = load_upload(body.file).score if isinstance(body, schemas.UploadRequest) else None
            takes = runner.make_takes(action_name, body, song, report_progress)
            command, options = runner.get_command(action_name, body)
            return schemas.TakesResponse(takes=[serialize_take(take, command, options) for take in takes])

        return await job_queue.run(request, job_id, run_job)

    @router.get("/choices")
    async def get_choices() -> schemas.ChoicesResponse:
        subgenres = group_genres(runner.model.genres)
        return schemas.ChoicesResponse(
            genres=[*subgenres],
            subgenres=subgenres,
            tunings=[*TUNING_NAMES],
            formats={name: spec.suffix for name, spec in FORMATS.items()},
            download_formats={
                name: spec.suffix for name, spec in OUTPUT_FORMATS.items() if all(map(find_spec, spec.required_modules))
            },
            encodings=_ENCODINGS,
            limits=_LIMITS,
        )

    @router.post("/generate")
    async def generate(request: Request, body: schemas.GenerateRequest, job: _JobId = "") -> schemas.TakesResponse:
        return await create_takes(request, job, "generate", body)

    @router.post("/continue")
    async def continue_song(request: Request, body: schemas.ContinueRequest, job: _JobId = "") -> schemas.TakesResponse:
        return await create_takes(request, job, "continue", body)

    @router.post("/add-track")
    async def add_track(request: Request, body: schemas.AddTrackRequest, job: _JobId = "") -> schemas.TakesResponse:
        return await create_takes(request, job, "add-track", body)

    @router.post("/rewrite")
    async def rewrite(request: Request, body: schemas.RewriteRequest, job: _JobId = "") -> schemas.TakesResponse:
        return await create_takes(request, job, "rewrite", body)

    @router.post("/open")
    async def open_song(request: Request, body: schemas.UploadRequest) -> schemas.SongResponse:
        """Read a tab, and return it as .gp5 or .gp."""
        return await job_queue.run(request, "", lambda _: serialize_song(*load_upload(body.file)))

    @router.post("/convert")
    async def convert(request: Request, body: schemas.ConvertRequest) -> schemas.FileResponse:
        return await job_queue.run(request, "", lambda _: serialize_file(load_upload(body.file).score, body.to))

    @router.get("/progress")
    async def get_progress(job: _JobId) -> schemas.ProgressResponse:
        completed_count, total_count = job_queue.get_progress(job)
        return schemas.ProgressResponse(done=completed_count, total=total_count)

    return router
