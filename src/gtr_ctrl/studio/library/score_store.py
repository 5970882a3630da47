"""Content-addressed storage of Scores as Merkle trees, so that an edit stores only the chunks that it changed.

The root names the Score without its bars, its attachments, and one sequence for the bars and for each track's bars. A
sequence lists the digests of chunks of consecutive bars. Every object is compressed MessagePack.
"""

import hashlib
import sqlite3
import zlib
from collections import OrderedDict
from functools import cache
from itertools import batched
from typing import Any, NamedTuple

import msgspec

from gtr_ctrl.errors import TabError
from gtr_ctrl.score import Bar, Score, TrackBar, replace

_CHUNK_BAR_COUNT = 8
_DIGEST_BYTES = 16
_CACHED_SCORE_COUNT = 32

type _Attachments = tuple[tuple[str, bytes], ...]


class _Root(msgspec.Struct):
    """Every field holds digests. The field names are part of the library format."""

    header: bytes
    attachments: bytes
    bars: bytes
    tracks: list[bytes]


class _Entry(NamedTuple):
    """A cached Score, and the digest of each value in its tree."""

    score: Score
    digest_by_value: dict[tuple[Any, Any], bytes]  # the key is (type, value), because empty tuples are equal


@cache
def _get_decoder(value_type: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(value_type, strict=False)


def _convert_numpy_scalar(value: Any) -> object:
    return value.item()


class ScoreStore:
    """The `objects` table, with an LRU cache of Scores. The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._entries: OrderedDict[bytes, _Entry] = OrderedDict()

    def store_bytes(self, data: bytes) -> bytes:
        """Store `data` unless it is stored already, and return its digest."""
        digest = hashlib.blake2b(data, digest_size=_DIGEST_BYTES).digest()
        if not self._connection.execute("SELECT 1 FROM objects WHERE digest = ?", (digest,)).fetchone():
            self._connection.execute("INSERT INTO objects VALUES (?, ?)", (digest, zlib.compress(data)))
        return digest

    def load_bytes(self, digest: bytes) -> bytes:
        """Raises KeyError if no object has `digest`."""
        row = self._connection.execute("SELECT data FROM objects WHERE digest = ?", (digest,)).fetchone()
        if row is None:
            raise KeyError(digest.hex())
        return zlib.decompress(row[0])

    def store_score(self, score: Score, base_digest: bytes | None = None) -> bytes:
        """Return the digest of `score`. Values that it shares with the stored Score `base_digest` are not encoded."""
        base_digests = self._load_entry(base_digest).digest_by_value if base_digest else {}
        digest_by_value = {}

        def store_value(value: Any, value_type: Any) -> bytes:
            key = value_type, value
            if key not in digest_by_value:
                digest_by_value[key] = base_digests.get(key) or self._store_value(value, value_type)
            return digest_by_value[key]

        def store_sequence(bars: tuple[Any, ...], chunk_type: Any) -> bytes:
            chunks = batched(bars, _CHUNK_BAR_COUNT, strict=False)
            return store_value(tuple([store_value(chunk, chunk_type) for chunk in chunks]), tuple[bytes, ...])

        empty_tracks = tuple([replace(track, bars=()) for track in score.tracks])
        root = _Root(
            header=store_value(replace(score, bars=(), tracks=empty_tracks, attachments=()), Score),
            attachments=store_value(score.attachments, _Attachments),
            bars=store_sequence(score.bars, tuple[Bar, ...]),
            tracks=[store_sequence(track.bars, tuple[TrackBar, ...]) for track in score.tracks],
        )
        digest = self._store_value(root, _Root)
        self._cache_entry(digest, _Entry(score, digest_by_value))
        return digest

    def load_score(self, digest: bytes) -> Score:
        return self._load_entry(digest).score

    def _store_value(self, value: object, value_type: Any) -> bytes:
        try:
            data = msgspec.msgpack.encode(value, enc_hook=_convert_numpy_scalar)
            _get_decoder(value_type).decode(data)  # never commit what cannot be loaded
        except (UnicodeEncodeError, OverflowError, msgspec.ValidationError) as error:
            raise TabError(f"the song has a value that cannot be stored ({error}); nothing was changed") from error
        return self.store_bytes(data)

    def _load_entry(self, root_digest: bytes) -> _Entry:
        if entry := self._entries.get(root_digest):
            self._entries.move_to_end(root_digest)
            return entry
        digest_by_value = {}
        # Neighbouring versions share most objects. Reusing them saves memory, and lets a diff compare by identity.
        cached_values = {
            (value_type, digest): value
            for cached in self._entries.values()
            for (value_type, value), digest in cached.digest_by_value.items()
        }

        def load_value(digest: bytes, value_type: Any) -> Any:
            if (value := cached_values.get((value_type, digest))) is None:
                value = _get_decoder(value_type).decode(self.load_bytes(digest))
            digest_by_value[value_type, value] = digest
            return value

        def load_sequence(digest: bytes, chunk_type: Any) -> tuple[Any, ...]:
            chunk_digests = load_value(digest, tuple[bytes, ...])
            return tuple([bar for chunk_digest in chunk_digests for bar in load_value(chunk_digest, chunk_type)])

        root = _get_decoder(_Root).decode(self.load_bytes(root_digest))
        header = load_value(root.header, Score)
        score = replace(
            header,
            attachments=load_value(root.attachments, _Attachments),
            bars=load_sequence(root.bars, tuple[Bar, ...]),
            tracks=tuple(
                replace(track, bars=load_sequence(digest, tuple[TrackBar, ...]))
                for track, digest in zip(header.tracks, root.tracks, strict=True)
            ),
        )
        return self._cache_entry(root_digest, _Entry(score, digest_by_value))

    def _cache_entry(self, digest: bytes, entry: _Entry) -> _Entry:
        self._entries[digest] = entry
        self._entries.move_to_end(digest)
        if len(self._entries) > _CACHED_SCORE_COUNT:
            self._entries.popitem(last=False)
        return entry
