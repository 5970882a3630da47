"""Jobs that make takes. A job outlives its connection, and streams its events as newline-delimited JSON."""

import asyncio
import json
import logging
import secrets
from base64 import b64encode
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

from fastapi import APIRouter
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, ValidationError

import gtr_ctrl
from gtr_ctrl.api.streaming import PartialTake
from gtr_ctrl.errors import RequestError
from gtr_ctrl.score import Score
from gtr_ctrl.studio.actions import ACTIONS, ActionRunner, check_form_length
from gtr_ctrl.studio.error_responses import HANDLED_ERRORS, ErrorDescription, describe_error
from gtr_ctrl.studio.job_queue import Job, JobQueue, ProgressCallback
from gtr_ctrl.studio.library import Library, history, songs, versions
from gtr_ctrl.studio.library.errors import NotFoundError
from gtr_ctrl.studio.schemas import OptionalText, StrictRequest, TakesRequest, Text
from gtr_ctrl.studio.serializers import describe_take, serialize_display_score

type _Event = dict[str, Any]
type _EventQueue = asyncio.Queue[_Event | PartialTake]

# A batch's options refer to their style prompt by digest, because every state of the song includes them.
_STORED_FILE_PREFIX = "stored:"
_logger = logging.getLogger(__name__)


class LibraryTakesRequest(StrictRequest):
    action: Text = Field(description=f"One of {', '.join(ACTIONS)}.")
    song: OptionalText = Field(None, description="Omit it to generate a new song.")
    base: int | None = Field(None, description="The song's `step`, as the client last saw it.")
    version: int | None = Field(None, description="By default the original of the batch under review, if any.")
    name: OptionalText = Field(None, description="Of a new song.")
    options: dict[str, Any] = Field({}, description="The arguments of the action, without the song.")


class JobStatus(BaseModel):
    id: str
    song: str | None
    action: str
    done: int
    total: int


class JobsResponse(BaseModel):
    jobs: list[JobStatus]


class _Input(NamedTuple):
    """A validated request, with the version to start from."""

    request: LibraryTakesRequest
    options: StrictRequest
    source_id: int | None = None
    source: Score | None = None


def add_routes(router: APIRouter, library: Library, runner: ActionRunner, job_queue: JobQueue) -> None:
    requests_by_job: dict[Job[_Event], LibraryTakesRequest] = {}

    @router.post("/takes")
    async def make_takes(body: LibraryTakesRequest) -> StreamingResponse:
        job_input = await run_in_threadpool(_resolve_input, library, body)
        loop = asyncio.get_running_loop()
        events: _EventQueue = asyncio.Queue()

        def run_job(report_progress: ProgressCallback) -> _Event:
            def emit_progress(completed_count: int, total_count: int) -> None:
                report_progress(completed_count, total_count)
                event = {"type": "progress", "done": completed_count, "total": total_count}
                loop.call_soon_threadsafe(events.put_nowait, event)

            def emit_bars(partial_take: PartialTake) -> None:
                if partial_take.take_index == 0:
                    loop.call_soon_threadsafe(events.put_nowait, partial_take)

            takes = runner.make_takes(body.action, job_input.options, job_input.source, emit_progress, emit_bars)
            report_progress(1, 1)  # raises if the job was cancelled, since some actions report no progress
            return _commit_takes(library, runner, job_input, takes)

        def finish_job(_: object) -> None:
            del requests_by_job[job]
            events.put_nowait(_get_final_event(job))

        job = job_queue.submit(secrets.token_hex(8), run_job)
        requests_by_job[job] = body
        job.task.add_done_callback(finish_job)
        events.put_nowait({"type": "job", "id": job.id})
        return StreamingResponse(_stream_events(events), media_type="application/x-ndjson")

    @router.get("/jobs")
    async def list_jobs() -> JobsResponse:
        statuses = [
            JobStatus(id=job.id, song=body.song, action=body.action, done=job.progress[0], total=job.progress[1])
            for job, body in requests_by_job.items()
        ]
        return JobsResponse(jobs=statuses)

    @router.delete("/jobs/{job_id}")
    async def cancel_job(job_id: str) -> dict[str, Any]:
        """Cancel a job, unless it has finished."""
        for job in requests_by_job:
            if job.id == job_id:
                job.cancel()
        return {}


def _resolve_input(library: Library, request: LibraryTakesRequest) -> _Input:
    if request.action not in ACTIONS:
        raise RequestError(f"unknown action {request.action!r}; choose from {', '.join(ACTIONS)}", "action")
    options = _parse_options(library, request)
    check_form_length(options)
    if request.song is None:
        if request.action != "generate":
            raise RequestError(f"{request.action} needs a song; open or generate one first", "song")
        return _Input(request, options)
    if request.base is None:
        raise RequestError("base is missing; send the song's step", "base")
    with library.transaction():
        base = songs.get_step(library, request.song, request.base)
        if request.action == "generate":
            return _Input(request, options)
        source_id = history.get_default_source_id(library, base) if request.version is None else request.version
        return _Input(request, options, source_id, versions.load_score(library, source_id))


def _parse_options(library: Library, request: LibraryTakesRequest) -> StrictRequest:
    values = dict(request.options)
    if isinstance(like := values.get("like"), str) and like.startswith(_STORED_FILE_PREFIX):
        try:
            with library.transaction():
                data = library.scores.load_bytes(bytes.fromhex(like.removeprefix(_STORED_FILE_PREFIX)))
        except KeyError, ValueError:
            raise NotFoundError("style prompt", like[:50]) from None
        values["like"] = b64encode(data)
    try:
        return ACTIONS[request.action].options_class.model_validate(values)
    except ValidationError as error:
        details = [{**detail, "loc": ("options", *detail["loc"])} for detail in error.errors()]
        raise RequestValidationError(details) from error


def _commit_takes(library: Library, runner: ActionRunner, job_input: _Input, takes: list[gtr_ctrl.Take]) -> _Event:
    request, options, source_id, _ = job_input
    command, command_options = runner.get_command(request.action, options)
    described_takes = [(take.score, describe_take(take, command, command_options, ".gp")) for take in takes]
    stored_options = options.model_dump(mode="json", exclude_unset=True, exclude={"like"})
    label = ACTIONS[request.action].label
    with library.transaction(write=True):
        if isinstance(options, TakesRequest) and options.like is not None:
            stored_options["like"] = _STORED_FILE_PREFIX + library.scores.store_bytes(options.like).hex()
        batch = versions.add_batch(library, request.action, stored_options, source_id, described_takes)
        if request.song is None or request.base is None:
            name = request.name or f"{(takes[0].genre or 'song').capitalize()} {takes[0].seed}"
            song_id = songs.create_song(library, name, label, batch.takes[0].version.id, batch.id)
            song = songs.get_song(library, song_id)
        else:
            song = history.commit_batch(library, request.song, request.base, label, batch)
    return {"type": "done", "song": song.model_dump(mode="json"), "batch": batch.model_dump(mode="json")}


def _get_final_event(job: Job[_Event]) -> _Event:
    if job.task.cancelled():
        description = ErrorDescription(*job.cancellation)
    elif (error := job.task.exception()) is None:
        return job.task.result()
    elif isinstance(error, HANDLED_ERRORS):
        description = describe_error(error)
    else:
        _logger.error("a job failed", exc_info=error)
        description = ErrorDescription(
            500, "the studio failed, and the song is unchanged; its terminal has the details"
        )
    return {"type": "error", **description._asdict()}


def _serialize_partial_take(partial_take: PartialTake) -> _Event:
    score, take_index, bars = partial_take
    file = b64encode(serialize_display_score(score)).decode()
    return {"type": "bars", "take": take_index, "bars": [bars[0], bars[-1]], "file": file}


async def _stream_events(events: _EventQueue) -> AsyncIterator[str]:
    while True:
        event = await events.get()
        if isinstance(event, PartialTake):
            event = await run_in_threadpool(_serialize_partial_take, event)
        yield json.dumps(event) + "\n"
        if event["type"] in ("done", "error"):
            return
