"""Assembly of the application from its routers, middleware, error handlers and static files."""

import mimetypes
import secrets
from typing import Any

from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles

import gtr_ctrl
from gtr_ctrl.studio import library_routes, schemas, stateless_routes
from gtr_ctrl.studio.actions import ActionRunner
from gtr_ctrl.studio.assets import STATIC_DIRECTORY
from gtr_ctrl.studio.error_responses import HANDLED_ERRORS, handle_error
from gtr_ctrl.studio.job_queue import JobQueue
from gtr_ctrl.studio.library import Library
from gtr_ctrl.studio.middleware import LIBRARY_PREFIX, LocalOnlyMiddleware

_DESCRIPTION = (
    "A stateless request returns when its job is finished; closing the connection cancels it. 503 means busy. "
    f"The routes under {LIBRARY_PREFIX} need the launch URL's token, in the header `Authorization: Bearer TOKEN`."
)


def create_app(model: gtr_ctrl.Model, model_path: str | None = None, library: Library | None = None) -> FastAPI:
    """Build the application. Without `library`, it has only the stateless routes.

    `model_path` is the `--model` value for each take's command line, if one is needed.
    """
    error_schema: dict[str, Any] = {"model": schemas.ErrorResponse}
    app = FastAPI(
        title="gtr-ctrl studio",
        version=gtr_ctrl.__version__,
        description=_DESCRIPTION,
        docs_url=None,  # these pages would load scripts from another host
        redoc_url=None,
        responses={"4XX": error_schema, 503: error_schema},
    )
    app.add_middleware(LocalOnlyMiddleware, token=library.token if library else None)
    for error_class in HANDLED_ERRORS:
        app.add_exception_handler(error_class, handle_error)
    runner, job_queue = ActionRunner(model, model_path), JobQueue()
    app.state.job_queue = job_queue
    app.include_router(stateless_routes.create_router(runner, job_queue))
    if library:
        app.include_router(library_routes.create_router(library, runner, job_queue), prefix=LIBRARY_PREFIX)
        app.state.launch_path = _add_launch_route(app, library.token)

    # The Windows registry may map .js to another type, with which browsers refuse to load modules.
    for suffix in (".js", ".mjs"):
        mimetypes.add_type("text/javascript", suffix)
    app.mount("/", StaticFiles(directory=STATIC_DIRECTORY, html=True))
    return app


def _add_launch_route(app: FastAPI, token: str) -> str:
    """Return a random path that redirects to the page with `token`, once.

    The browser is started with that path instead of the token, because other users can read its command line.
    """
    path = f"/launch/{secrets.token_urlsafe(16)}"
    targets = iter([f"/?token={token}"])

    @app.get(path, include_in_schema=False)
    async def redirect_to_page() -> RedirectResponse:
        return RedirectResponse(next(targets, "/"), 303)

    return path
