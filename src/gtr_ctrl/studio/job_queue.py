"""A bounded queue of cancellable jobs that run on threads."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from fastapi import HTTPException, Request

from gtr_ctrl.studio.schemas import MAX_WAITING_JOBS
from gtr_ctrl.utils.cpu_count import get_worker_count

# Receives the completed and the total count, and raises an exception once the job is cancelled.
type ProgressCallback = Callable[[int, int], None]

_MAX_RUNNING_JOBS = 2
_CLIENT_CLOSED_REQUEST = 499  # nginx's status code


@dataclass(eq=False)
class Job[Result]:
    """A waiting or running job."""

    id: str
    progress: tuple[int, int] = (0, 0)  # the completed and the total count
    is_started: bool = False
    cancelled: threading.Event = field(default_factory=threading.Event)
    cancellation: tuple[int, str] = (_CLIENT_CLOSED_REQUEST, "cancelled")  # the status and the message, if cancelled
    task: asyncio.Task[Result] = field(init=False)

    def report_progress(self, completed_count: int, total_count: int) -> None:
        if self.cancelled.is_set():
            raise HTTPException(*self.cancellation)
        self.progress = completed_count, total_count

    def cancel(self) -> None:
        self.cancelled.set()
        if not self.is_started:  # a running job keeps its thread until `report_progress` stops it
            self.task.cancel()

    async def wait_for_result(self) -> Result:
        try:
            return await self.task
        except asyncio.CancelledError:
            current_task = asyncio.current_task()
            if current_task and current_task.cancelling():  # the server is shutting down
                raise
            raise HTTPException(*self.cancellation) from None


class JobQueue:
    """Runs jobs in order of arrival, and rejects a job with status 503 if `capacity` jobs are running or waiting."""

    def __init__(self) -> None:
        thread_count = get_worker_count(_MAX_RUNNING_JOBS)
        self.capacity = thread_count + MAX_WAITING_JOBS
        self._executor = ThreadPoolExecutor(thread_count)
        # Jobs wait here, because the executor's own queue would keep a cancelled job and its upload in memory.
        self._free_threads = asyncio.Semaphore(thread_count)
        self._jobs: list[Job[Any]] = []

    def get_progress(self, job_id: str) -> tuple[int, int]:
        return next((job.progress for job in self._jobs if job.id == job_id), (0, 0))

    def abort_jobs(self) -> None:
        """End every job at once with status 503, so that no response is pending when the server stops."""
        for job in self._jobs:
            job.cancellation = 503, "the studio was stopped before the job finished; start it, and try again"
            job.task.cancel()

    def submit[Result](self, job_id: str, function: Callable[[ProgressCallback], Result]) -> Job[Result]:
        """Queue `function`, which runs even if nobody waits for its result."""
        if len(self._jobs) >= self.capacity:
            raise HTTPException(503, "the studio is busy; try again in a moment", {"Retry-After": "1"})
        job: Job[Result] = Job(job_id)

        def start_job() -> Result:
            job.report_progress(0, 0)
            return function(job.report_progress)

        async def run_on_thread() -> Result:
            async with self._free_threads:
                job.is_started = True
                return await asyncio.wrap_future(self._executor.submit(start_job))

        def remove_job(_: object) -> None:
            job.cancelled.set()  # stops the thread of an aborted job
            self._jobs.remove(job)

        job.task = asyncio.create_task(run_on_thread())
        job.task.add_done_callback(remove_job)
        self._jobs.append(job)
        return job

    async def run[Result](
        self, request: Request, job_id: str, function: Callable[[ProgressCallback], Result]
    ) -> Result:
        """Return the result of `function`. The job is cancelled if the client of `request` disconnects."""
        job = self.submit(job_id, function)

        async def cancel_on_disconnect() -> None:
            await request.receive()  # the body has been read, so the next message is the disconnect
            job.cancel()

        disconnect_task = asyncio.create_task(cancel_on_disconnect())
        try:
            return await job.wait_for_result()
        finally:
            disconnect_task.cancel()
