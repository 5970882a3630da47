"""Conversion of exceptions to an HTTP status and a one-line message."""

import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from gtr_ctrl.errors import ErrorMessage, GtrCtrlError, Parameter, RequestError
from gtr_ctrl.studio.library.errors import ConflictError, LibraryError, NotFoundError
from gtr_ctrl.studio.schemas import ErrorResponse

HANDLED_ERRORS = (GtrCtrlError, RequestValidationError, HTTPException)

_STATUS_BY_ERROR_CLASS: dict[type, int] = {NotFoundError: 404, ConflictError: 409, LibraryError: 507}
# Keyed by pydantic's error type, or by its first word. The placeholders are those of the error's context.
_EXPECTATIONS = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "string_type": "text",
    "string_too_long": "at most {max_length} characters",
    "string_unicode": "valid Unicode",
    "too_long": "at most {max_length} items",
    "list": "a list",
    "dict": "a JSON object",
    "model": "a JSON object",
    "literal": "{expected}",
    "less_than_equal": "at most {le}",
    "greater_than_equal": "at least {ge}",
    "base64": "base64 text",
}


class ErrorDescription(NamedTuple):
    status: int
    error: str
    field: str | None = None


def format_message(message: str) -> str:
    """Spell each Parameter of `message` as a form's field, not as a Python keyword."""
    return message.respell(_format_parameter) if isinstance(message, ErrorMessage) else message


def _format_parameter(parameter: Parameter) -> str:
    return parameter.name if parameter.value in (None, True) else f'{parameter.name} "{parameter.value}"'


def describe_error(error: Exception) -> ErrorDescription:
    """`error` is one of HANDLED_ERRORS."""
    if isinstance(error, HTTPException):
        return ErrorDescription(error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        return _describe_validation_error(error.errors()[0])
    assert isinstance(error, GtrCtrlError)
    field = error.parameter if isinstance(error, RequestError) else None
    return ErrorDescription(_STATUS_BY_ERROR_CLASS.get(type(error), 400), format_message(error.message), field)


def _describe_validation_error(detail: Mapping[str, Any]) -> ErrorDescription:
    source, *location = detail["loc"]  # such as ("body", "tracks", 0)
    field = location[0] if location and isinstance(location[0], str) else None
    name, error_type = field or f"the {source}", detail["type"]
    if error_type == "missing":
        message = f"{'.'.join(map(str, location)) or name} is missing"
    elif error_type == "extra_forbidden":
        message = f"{location[-1]} is not a field of this request; omit it"
    elif expectation := _EXPECTATIONS.get(error_type) or _EXPECTATIONS.get(error_type.partition("_")[0]):
        value = reprlib.repr(detail["input"])
        message = f"{name} cannot be {value}; expected {expectation.format_map(detail.get('ctx', {}))}"
    else:
        message = f"{name} is invalid: {detail['msg'].lower()}"
    return ErrorDescription(422, message, field)


def build_error_response(
    status_code: int, message: str, field: str | None = None, headers: Mapping[str, str] | None = None, **fields: object
) -> JSONResponse:
    printable_message = message.encode(errors="replace").decode()  # it may quote a lone surrogate
    return JSONResponse(ErrorResponse(error=printable_message, field=field).model_dump() | fields, status_code, headers)


async def handle_error(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, ConflictError):
        return build_error_response(*describe_error(error), song=error.song.model_dump(mode="json"))
    return build_error_response(*describe_error(error), error.headers if isinstance(error, HTTPException) else None)
