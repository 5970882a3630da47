"""An HTTP client for a studio server in a subprocess."""

import json
import signal
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import parse_qs, urlsplit


class HttpError(Exception):
    """An error response, or the error event of a stream."""

    def __init__(self, status, body):
        super().__init__(f"{status}: {body['error']}")
        self.status, self.body = status, body


class HttpClient:
    """A client of the server whose launch URL is `url`."""

    def __init__(self, url):
        self.url = url
        self.port = urlsplit(url).port
        (self.token,) = parse_qs(urlsplit(url).query)["token"]

    def send_request(self, path, body=None, headers=None, method=None):
        """Send a request without the token, by default GET or with `body` POST, and return the open connection."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        data = None if body is None else json.dumps(body)
        method = method or ("POST" if data else "GET")
        connection.request(method, path, data, {"Content-Type": "application/json", **(headers or {})})
        return connection

    def request_json(self, path, body=None, headers=None):
        """Return the status code and the decoded response body."""
        with closing(self.send_request(path, body, headers)) as connection:
            response = connection.getresponse()
            return response.status, json.loads(response.read())

    @contextmanager
    def open_library_response(self, path, body=None, method=None):
        """Yield the successful response of a route under /api/library. Raises HttpError otherwise."""
        headers = {"Authorization": f"Bearer {self.token}"}
        connection = self.send_request(f"/api/library{path}", body, headers, method)
        with closing(connection), connection.getresponse() as response:
            if response.status != 200:
                raise HttpError(response.status, json.loads(response.read()))
            yield response

    def request_library(self, path, body=None, method=None):
        """Return the body of a library route's response, decoded if it is JSON."""
        with self.open_library_response(path, body, method) as response:
            data = response.read()
            return json.loads(data) if response.headers["Content-Type"] == "application/json" else data

    def request_takes(self, action, song=None, *, version=None, **options):
        """Return the events of a job that succeeds. `song` is a state that a response gave."""
        body = {"action": action, "options": options, "version": version}
        if song:
            body |= {"song": song["id"], "base": song["step"]}
        events = [json.loads(line) for line in self.request_library("/takes", body).splitlines()]
        if events[-1]["type"] == "error":
            raise HttpError(events[-1]["status"], events[-1])
        return events


class StudioClient(HttpClient):
    """Starts the server, and as a context manager stops it. By default its library is a temporary directory."""

    def __init__(self, port=0, python=sys.executable, library=None, model=None):
        self._temporary_directory = tempfile.TemporaryDirectory()
        self.library = library or self._temporary_directory.name
        self._command = [python, "-m", "gtr_ctrl", "studio", "--no-browser", "--library", str(self.library)]
        self._command += ["--model", str(model)] if model else []
        self.port = port
        self.start_server()

    def start_server(self):
        """Start the server. After `kill_server`, it has the same port and library."""
        self.process = subprocess.Popen([*self._command, "--port", str(self.port)], stdout=subprocess.PIPE, text=True)
        (url,) = (word for word in self.process.stdout.readline().split() if word.startswith("http://"))
        super().__init__(url)

    def kill_server(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *exc_info):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(20)
        self.process.stdout.close()
        self._temporary_directory.cleanup()
