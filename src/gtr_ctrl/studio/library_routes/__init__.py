"""The routes of the library. A response to a write is sent after its transaction has been committed."""

from fastapi import APIRouter

from gtr_ctrl.studio.actions import ActionRunner
from gtr_ctrl.studio.job_queue import JobQueue
from gtr_ctrl.studio.library import Library
from gtr_ctrl.studio.library_routes import edit_routes, history_routes, song_routes, take_routes, version_routes


def create_router(library: Library, runner: ActionRunner, job_queue: JobQueue) -> APIRouter:
    router = APIRouter()
    song_routes.add_routes(router, library)
    edit_routes.add_routes(router, library)
    history_routes.add_routes(router, library)
    version_routes.add_routes(router, library)
    take_routes.add_routes(router, library, runner, job_queue)
    return router
