"""Errors that user input can cause. Each message is one line that names the cause and the remedy.

A message refers to an argument through a `Parameter` in a template string, so that Python, the command line and the
studio can each format its name:

    raise OutputError(t"{path} already exists; choose another name, or use {Parameter('force', True)}")
"""

from collections.abc import Callable, Iterator
from string.templatelib import Template, convert

type Message = str | Template


class Parameter:
    """A parameter of the Python API that a message mentions, optionally with a value. `str` gives Python's spelling."""

    def __init__(self, name: str, value: object = None) -> None:
        self.name = name
        self.value = value

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value!r}"


class ErrorMessage(str):
    """A message in Python's spelling that keeps its parameters, so that another interface can respell them."""

    parts: tuple[str | Parameter, ...]

    def __new__(cls, message: Message) -> ErrorMessage:
        parts = tuple(_iter_parts(message))
        instance = super().__new__(cls, "".join(map(str, parts)))
        instance.parts = parts
        return instance

    def respell(self, format_parameter: Callable[[Parameter], str]) -> str:
        return "".join(part if isinstance(part, str) else format_parameter(part) for part in self.parts)


def _iter_parts(message: Message) -> Iterator[str | Parameter]:
    """Format every interpolation except parameters. Nested templates, messages and errors keep their parameters."""
    if isinstance(message, ErrorMessage):
        yield from message.parts
        return
    for item in [message] if isinstance(message, str) else message:
        if isinstance(item, str):
            yield item
        elif isinstance(item.value, Parameter):
            yield item.value
        elif isinstance(item.value, Template | ErrorMessage):
            yield from _iter_parts(item.value)
        elif isinstance(item.value, GtrCtrlError):
            yield from item.value.message.parts
        else:
            yield format(convert(item.value, item.conversion), item.format_spec)


class GtrCtrlError(Exception):
    """The base class of all errors that gtr-ctrl raises deliberately."""

    def __init__(self, message: Message) -> None:
        self.message = ErrorMessage(message)
        super().__init__(str(self.message))

    def format_message(self, format_parameter: Callable[[Parameter], str]) -> str:
        return self.message.respell(format_parameter)


class RequestError(GtrCtrlError):
    """The arguments of a call cannot be satisfied. `parameter` names the argument at fault, if there is exactly one."""

    def __init__(self, message: Message, parameter: str | None = None) -> None:
        super().__init__(message)
        self.parameter = parameter


class TabError(GtrCtrlError):
    """A tab cannot be read, or cannot be written in the requested format. `reason` is the message without `path`."""

    def __init__(self, reason: Message, path: object = None) -> None:
        super().__init__(reason if path is None else t"{path}: {reason}")
        self.reason = ErrorMessage(reason)


class CorpusError(GtrCtrlError):
    """A corpus or its labels are missing, corrupt or unusable."""


class ModelError(GtrCtrlError):
    """A model directory or a checkpoint is missing, corrupt or of an unknown format version."""


class OutputError(GtrCtrlError):
    """A result cannot be written to the requested path."""
