"""Standard output and standard error, guarded against terminal escapes in user text and against write errors."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress

# C0 and C1 controls but tab and newline, line and paragraph separators, and bidirectional overrides.
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def _escape_control_characters(text: str) -> str:
    return _CONTROL_CHARACTER.sub(lambda match: ascii(match[0]).strip("'"), text)


class TrustedText(str):
    """Contains no user text, so `GuardedStream.write` keeps its control characters."""


class GuardedStream(io.TextIOBase):
    """Writes control characters as visible escapes, such as `\\x1b`.

    A write error is stored in `error` and later output is discarded, so that a reader that exits aborts no work.
    """

    def __init__(self, stream: io.TextIOWrapper, shows_progress: bool) -> None:
        self._stream = stream
        self._shows_progress = shows_progress
        self.error: OSError | None = None
        if isinstance(stream, io.TextIOWrapper):  # user text may not be encodable in the terminal's encoding
            stream.reconfigure(errors="backslashreplace")

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self._stream.encoding

    def fileno(self) -> int:
        return self._stream.fileno()

    def isatty(self) -> bool:
        return self._stream.isatty()

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if isinstance(text, TrustedText):
            output: str = text
        elif self._shows_progress and text.startswith("\r"):  # a progress bar redraws itself with a carriage return
            output = "\r" + _escape_control_characters(text[1:])
        else:
            output = _escape_control_characters(text)
        with self._store_error():
            self._stream.write(output)
        return len(text)

    def flush(self) -> None:
        with self._store_error(), suppress(ValueError):  # at finalization, the stream may be closed already
            self._stream.flush()

    @contextmanager
    def _store_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = self.error or error
            # Otherwise the interpreter's final flush fails too, and changes the exit status to 120.
            with suppress(OSError), open(os.devnull, "wb") as null_device:
                os.dup2(null_device.fileno(), self._stream.fileno())


@contextmanager
def guard_streams() -> Iterator[GuardedStream]:
    """Replace `sys.stdout` and `sys.stderr` with guarded streams, and yield the one for standard output."""
    _reopen_closed_streams()
    stdout = GuardedStream(sys.stdout, shows_progress=False)  # type: ignore[arg-type]
    stderr = GuardedStream(sys.stderr, shows_progress=True)  # type: ignore[arg-type]
    with redirect_stdout(stdout), redirect_stderr(stderr):
        try:
            yield stdout
        finally:
            stdout.flush()
            stderr.flush()


def has_stdout_failed() -> bool:
    """Return whether output is being discarded. A command that only prints can then stop early."""
    return isinstance(sys.stdout, GuardedStream) and sys.stdout.error is not None


def _reopen_closed_streams() -> None:
    """Open the null device on each closed standard descriptor, which an output file would otherwise be given."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            stream = open(os.devnull, mode, encoding="utf-8")  # noqa: SIM115  # stays open until the process exits
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)
