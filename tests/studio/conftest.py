import socket
import threading
from contextlib import contextmanager

import pytest
import uvicorn

import gtr_ctrl
from gtr_ctrl.studio.app import create_app
from gtr_ctrl.studio.library import Library
from tests.support.studio_client import HttpClient


@pytest.fixture(scope="session")
def serve_library():
    """A context manager that serves a directory's library on a thread, and yields an HttpClient."""
    model = gtr_ctrl.Model()

    @contextmanager
    def run_server(directory):
        with Library(directory) as library, socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            app = create_app(model, library=library)
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            client = HttpClient(f"http://127.0.0.1:{listener.getsockname()[1]}/?token={library.token}")
            client.app, client.library = app, library
            try:
                yield client
            finally:
                server.should_exit = True
                thread.join()

    return run_server


@pytest.fixture(scope="module")
def client(serve_library, tmp_path_factory):
    with serve_library(tmp_path_factory.mktemp("library")) as http_client:
        yield http_client
