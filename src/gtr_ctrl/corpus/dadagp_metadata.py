"""Reading artists, genres and splits from the DadaGP dataset's metadata."""

from collections import Counter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import msgspec

from gtr_ctrl.corpus.csv_io import read_text
from gtr_ctrl.corpus.labels import Label, normalize_name
from gtr_ctrl.corpus.splits import TRAINING, VALIDATION
from gtr_ctrl.errors import CorpusError
from gtr_ctrl.formats.registry import TOKENS_SUFFIX

METADATA_FILE = "_DadaGP_all_metadata.json"
_REGENERATED_SUFFIXES = (".pygp.gp5", ".gp2tokens2gp.gp5")
# The last words of Spotify's tags that name a broad genre. A tie goes to the earlier genre, because
# almost every song is also tagged as rock.
_GENRES = ("classical", "punk", "metal", "folk", "jazz", "blues", "country", "reggae", "funk", "latin", "rock", "pop")


class _MetadataEntry(msgspec.Struct):
    genre_tokens: list[str] = []
    validation_set: bool = False


class DadaGPEntry(NamedTuple):
    artist: str
    label: Label
    split: str


def get_song_name(path: str) -> str:
    """Return a key that is equal for a tab's path and for the path of its token file."""
    return PurePosixPath(path.replace("\\", "/")).as_posix().removesuffix(TOKENS_SUFFIX)


def is_regenerated(path: str) -> bool:
    """Return whether `path` is one of the copies that DadaGP derives from each original tab."""
    return path.endswith(_REGENERATED_SUFFIXES)


def read_metadata(path: Path) -> dict[str, DadaGPEntry]:
    """Return the entries, keyed by `get_song_name`."""
    try:
        entries = msgspec.json.decode(read_text(path), type=dict[str, _MetadataEntry])
    except msgspec.DecodeError as error:
        raise CorpusError(f"{path} is not DadaGP's metadata ({error}); copy it from the dataset again") from error
    return {
        # The artist comes from the path, because the artist tokens cover only the frequent artists.
        get_song_name(name): DadaGPEntry(
            PurePosixPath(get_song_name(name)).parent.name,
            _derive_label(entry),
            VALIDATION if entry.validation_set else TRAINING,
        )
        for name, entry in entries.items()
    }


def _derive_label(entry: _MetadataEntry) -> Label:
    tags = [normalize_name(token.removeprefix("genre:").replace("_", " ")) for token in entry.genre_tokens]
    tags = [tag for tag in tags if tag and tag != "unknown genre"]
    suffix_counts = Counter(tag.split()[-1] for tag in tags)
    # A tag that is the bare genre outweighs those that only end in it.
    genre = max(_GENRES, key=lambda genre: (genre in tags, suffix_counts[genre] if genre not in tags else 0))
    return Label(genre if suffix_counts[genre] else "", ";".join(tags), "dadagp" if tags else "")
