"""The studio's HTTP server, which listens on the loopback interface only."""

import os
import socket
import threading
import webbrowser
from collections.abc import Callable
from typing import override

import uvicorn

import gtr_ctrl
from gtr_ctrl import defaults
from gtr_ctrl.api.validation import AnyPath, validate_int
from gtr_ctrl.errors import GtrCtrlError, Parameter, RequestError
from gtr_ctrl.studio.app import create_app
from gtr_ctrl.studio.assets import MISSING_ASSETS_MESSAGE, has_vendor_assets
from gtr_ctrl.studio.job_queue import JobQueue
from gtr_ctrl.studio.library import Library

_LOOPBACK = "127.0.0.1"


class _Server(uvicorn.Server):
    """Aborts jobs before it waits for open responses. The application's lifespan ends only after that wait."""

    def __init__(self, config: uvicorn.Config, job_queue: JobQueue) -> None:
        super().__init__(config)
        self._job_queue = job_queue

    @override
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._job_queue.abort_jobs()
        await super().shutdown(sockets)


def serve(
    port: int = defaults.PORT,
    *,
    browser: bool = True,
    model: AnyPath | None = None,
    library: AnyPath | None = None,
    on_ready: Callable[[str], object] = print,
) -> None:
    """Serve until SIGINT. Port 0 selects a free port. `on_ready` is called with the page's URL, which has the token.

    `library` is the directory of the songs; by default, one in the user's data directory.
    """
    port = validate_int("port", port, 0, 65535)
    if not has_vendor_assets():
        raise GtrCtrlError(MISSING_ASSETS_MESSAGE)
    loaded_model = gtr_ctrl.Model(model)
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        # The browser stores the token by origin, so another port is never selected silently.
        raise RequestError(
            t"cannot listen on port {port}: {os.strerror(error.errno or 0)}; if the studio is already running, open "
            t"http://{_LOOPBACK}:{port}/, or else choose another {Parameter('port')}",
            "port",
        ) from error
    with listener, Library(library) as opened_library:
        app = create_app(loaded_model, None if model is None else os.path.abspath(model), opened_library)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else a response body waits 40 ms for an ACK
        origin = f"http://{_LOOPBACK}:{listener.getsockname()[1]}"
        on_ready(f"{origin}/?token={opened_library.token}")
        if browser:
            threading.Thread(target=webbrowser.open, args=(origin + app.state.launch_path,), daemon=True).start()
        config = uvicorn.Config(app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=1)
        _Server(config, app.state.job_queue).run([listener])
