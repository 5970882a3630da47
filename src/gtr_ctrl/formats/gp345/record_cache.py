"""Memoization of parsed records whose length is known only after parsing them."""


class RecordCache[T]:
    """Maps self-delimiting byte sequences of at least `prefix_size` bytes to values. None is a prefix of another."""

    __slots__ = ("_entries", "_prefix_size", "_sizes_by_prefix")

    def __init__(self, prefix_size: int) -> None:
        self._prefix_size = prefix_size
        self._entries: dict[bytes, tuple[T, int]] = {}
        self._sizes_by_prefix: dict[bytes, list[int]] = {}

    def find_entry(self, content: bytes, offset: int) -> tuple[T, int] | None:
        """Return the value and the size of the record that starts at `offset`, or None if it is not cached."""
        for size in self._sizes_by_prefix.get(content[offset : offset + self._prefix_size], ()):
            if entry := self._entries.get(content[offset : offset + size]):
                return entry
        return None

    def add_entry(self, record: bytes, value: T) -> tuple[T, int]:
        """Cache `value`, and return what `find_entry` will."""
        sizes = self._sizes_by_prefix.setdefault(record[: self._prefix_size], [])
        if len(record) not in sizes:
            sizes.append(len(record))
        return self._entries.setdefault(record, (value, len(record)))
