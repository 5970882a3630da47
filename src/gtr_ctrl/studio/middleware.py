"""Restricts the server to this computer's own page and programs, and the page to this server."""

import re
from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gtr_ctrl.studio.error_responses import build_error_response
from gtr_ctrl.studio.schemas import MAX_FILE_MB

LIBRARY_PREFIX = "/api/library"

_MAX_BODY_BYTES = MAX_FILE_MB * 2**20 * 4 // 3 + 2**16  # a file in base64, and the other fields
_MAX_MIGRATION_BYTES = 2**31  # a browser history holds many files
_RESPONSE_HEADERS = {
    # alphaTab starts its workers from blobs, and writes inline style rules for its font.
    "Content-Security-Policy": "default-src 'self'; script-src 'self' blob:; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def _validate_request(request: HTTPConnection, token: str | None) -> JSONResponse | None:
    """Return the response that rejects a request, or None if it is allowed."""
    headers, path = request.headers, request.scope["path"]
    host = headers.get("host", "").lower()
    if not re.fullmatch(r"(127\.0\.0\.1|localhost)(:[0-9]+)?", host):  # prevents DNS rebinding
        return build_error_response(400, "the Host header must be 127.0.0.1 or localhost")
    own_origin = f"http://{host}"
    if headers.get("origin", own_origin).lower() != own_origin:
        return build_error_response(403, "the studio accepts no cross-origin requests")
    if path.startswith(LIBRARY_PREFIX) and not _has_token(request, token):
        message = "the library needs its token; open the URL that gtr-ctrl studio printed"
        return build_error_response(401, message, headers={"WWW-Authenticate": "Bearer"})
    if "transfer-encoding" in headers:
        return build_error_response(411, "the request needs a Content-Length header")
    max_body_bytes = _MAX_MIGRATION_BYTES if path == f"{LIBRARY_PREFIX}/migrate" else _MAX_BODY_BYTES
    if int(headers.get("content-length", "0")) > max_body_bytes:
        message = f"the file is larger than the studio's limit of {MAX_FILE_MB} MB; use the command line"
        return build_error_response(413, message, "file")
    return None


def _has_token(request: HTTPConnection, token: str | None) -> bool:
    candidates = (request.headers.get("authorization", "").removeprefix("Bearer "), request.query_params.get("token"))
    return token is not None and any(compare_digest((text or "").encode(), token.encode()) for text in candidates)


class LocalOnlyMiddleware:
    """Rejects foreign, unauthorized and oversized requests before their body is read, and adds security headers."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        rejection = _validate_request(HTTPConnection(scope), self._token) if scope["type"] == "http" else None
        app = rejection or self._app
        await app(scope, receive, send_with_headers)
