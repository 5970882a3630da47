"""An undo log for the grammar's lookup tables, which grow with the song and so are too large to copy for each bar."""

from collections.abc import Hashable, Sequence
from typing import Any


class UndoLog:
    """The values that were overwritten since one checkpoint. In a logged table, the value None means a missing key.

    A log refers only to the next one, so it is freed with its checkpoint.
    """

    def __init__(self, previous_log: UndoLog | None) -> None:
        self._entries: list[tuple[dict[Any, Any], Sequence[Hashable], tuple[object, ...]]] = []
        self._next_log: UndoLog | None = None
        if previous_log:
            previous_log._next_log = self

    def record_values(self, table: dict[Any, Any], keys: Sequence[Hashable]) -> None:
        """Call this before assigning to `keys` in `table`."""
        self._entries.append((table, keys, tuple(map(table.get, keys))))

    def undo_writes(self) -> None:
        """Restore the values of this log and of all later logs, which must not be used again."""
        while next_log := self._next_log:
            self._entries += next_log._entries
            self._next_log = next_log._next_log
        while self._entries:
            table, keys, values = self._entries.pop()
            table.update(zip(keys, values, strict=True))
