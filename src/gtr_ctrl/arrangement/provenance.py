"""The genre and key of a generated song, stored in its credits so that later edits can use them."""

import re

from gtr_ctrl.errors import RequestError
from gtr_ctrl.score import Credits, Score
from gtr_ctrl.score.harmony import Key
from gtr_ctrl.score.parsing import parse_key

_TABBER = "gtr-ctrl"
_NOTICE = re.compile(rf"{_TABBER} (?P<field>genre|key): (?P<value>.{{1,60}})")
_TITLE = re.compile(r"(?P<genre>.{1,60}) take")


def build_credits(genre: str | None, key: Key | None, seed: int) -> Credits:
    """Return the credits of a new take. The notice outlasts a change of the title."""
    notice = tuple(f"{_TABBER} {field}: {value}" for field, value in (("genre", genre), ("key", key)) if value)
    return Credits(f"{(genre or 'new').capitalize()} take", f"seed {seed}", tabber=_TABBER, notice=notice)


def _read_notice(score: Score) -> dict[str, str]:
    matches = (_NOTICE.fullmatch(line.strip()) for line in score.credits.notice)
    return {match["field"]: match["value"] for match in matches if match}


def _match_generated_title(score: Score) -> re.Match[str] | None:
    return _TITLE.fullmatch(score.credits.title) if score.credits.tabber == _TABBER else None


def has_own_title(score: Score) -> bool:
    """Whether the title is neither empty nor the placeholder of a generated song."""
    return bool(score.credits.title.strip()) and not _match_generated_title(score)


def read_stored_genre(score: Score) -> str | None:
    """Return the case-folded genre with which `score` was generated, or None."""
    title_match = _match_generated_title(score)
    genre = _read_notice(score).get("genre") or (title_match["genre"] if title_match else None)
    return genre.casefold() if genre else None


def read_stored_key(score: Score) -> Key | None:
    """Return the key in which `score` was generated, or None if there is none or its key signature has changed."""
    try:
        key = parse_key(_read_notice(score).get("key", ""))
    except RequestError:
        return None
    return key if score.bars and score.bars[0].key == key.sharps else None
