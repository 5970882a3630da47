"""Subgenres: artist tags that a model takes in place of a broad genre."""

from collections.abc import Sequence
from functools import lru_cache

_NAMES_BY_PARENT = {
    "metal": "thrash-metal death-metal melodic-death-metal black-metal power-metal progressive-metal "
    "neoclassical-metal nu-metal groove-metal glam-metal metalcore industrial-metal gothic-metal shred",
    "rock": "hard-rock classic-rock alternative-rock grunge blues-rock psychedelic-rock progressive-rock funk-rock "
    "pop-rock folk-rock southern-rock stoner-rock indie-rock britpop new-wave rock-and-roll",
    "punk": "pop-punk skate-punk emo ska-punk",
    "classical": "baroque",
    "jazz": "jazz-fusion",
}
# Subgenre -> broad genre, in the order in which `train` assigns genre tokens.
PARENT_GENRES = {name: parent for parent, names in _NAMES_BY_PARENT.items() for name in names.split()}
# Tag -> subgenre.
SUBGENRE_ALIASES = {
    "neo-classical-metal": "neoclassical-metal",
    "melodic-metalcore": "metalcore",
    "symphonic-black-metal": "black-metal",
    "old-school-thrash": "thrash-metal",
    "brutal-death-metal": "death-metal",
    "rockabilly": "rock-and-roll",
    "stoner-metal": "stoner-rock",
    "ska": "ska-punk",
}


@lru_cache(maxsize=4096)
def find_subgenres(tags: str) -> tuple[str, ...]:
    """Return the subgenres that the semicolon-separated `tags` name, in alphabetical order."""
    names = (tag.replace(" ", "-") for tag in tags.split(";"))
    return tuple(sorted({SUBGENRE_ALIASES.get(name, name) for name in names} & PARENT_GENRES.keys()))


def group_genres(genres: Sequence[str]) -> dict[str, list[str]]:
    """Map each broad genre in `genres` to its subgenres there. A subgenre without its parent counts as broad."""
    return {
        genre: [name for name in genres if PARENT_GENRES.get(name) == genre]
        for genre in genres
        if PARENT_GENRES.get(genre) not in genres
    }


def format_genres(genres: Sequence[str]) -> str:
    """Return a list such as "metal, folk; metal subgenres: thrash-metal, shred"."""
    groups = group_genres(genres)
    subgenre_lists = (f"{genre} subgenres: {', '.join(names)}" for genre, names in groups.items() if names)
    return "; ".join((", ".join(groups), *subgenre_lists))
