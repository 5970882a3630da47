"""The base class of the structs that make up a Score."""

import msgspec


class Value(msgspec.Struct, frozen=True, omit_defaults=True, cache_hash=True, gc=False):
    """An immutable, hashable struct that is serialized by field name, without its default values.

    Field names and defaults are therefore the storage format of a corpus, and must not change.
    """
