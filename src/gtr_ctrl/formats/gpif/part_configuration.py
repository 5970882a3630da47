"""The binary PartConfiguration file, which selects standard notation or tablature for each track."""

import struct
from collections.abc import Iterable, Sequence

from gtr_ctrl.formats.gpif.constants import VIEW_FLAGS

_NOTATION_FLAG = 1


def read_views(configuration: bytes) -> list[tuple[str, ...]]:
    """Return the notations of each track in the file's first score view."""
    track_count = int.from_bytes(configuration[5:9])
    return [
        tuple(name for bit, name in VIEW_FLAGS.items() if flags & bit) for flags in configuration[9 : 9 + track_count]
    ]


def write_views(views: Sequence[Iterable[str]]) -> bytes:
    """Return a file with one score view of all tracks, followed by one for each track."""
    track_flags = bytes(
        sum(bit for bit, name in VIEW_FLAGS.items() if name in view) or _NOTATION_FLAG for view in views
    )
    score_views = [track_flags, *(bytes([flags]) for flags in track_flags)]
    body = b"".join(struct.pack(">bi", 0, len(flags)) + flags for flags in score_views)
    return struct.pack(">i", len(score_views)) + body + bytes(4)
