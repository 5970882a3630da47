"""The library's errors. Each has its own HTTP status."""

from gtr_ctrl.errors import GtrCtrlError
from gtr_ctrl.studio.library.records import Song


class LibraryError(GtrCtrlError):
    """The database cannot be read or written. The failed transaction changed nothing."""


class NotFoundError(GtrCtrlError):
    """The library has no song, version, step or batch with the requested ID."""

    def __init__(self, kind: str, record_id: object) -> None:
        super().__init__(f"the library has no {kind} {record_id!r}; choose a song from the library")


class ConflictError(GtrCtrlError):
    """A write's base step is not the current step of `song`."""

    def __init__(self, song: Song) -> None:
        super().__init__("the song has changed in another tab, so nothing was done; this is its current state")
        self.song = song
