"""Matching a name that a user typed against a fixed set of choices."""

from collections.abc import Mapping, Sequence

from gtr_ctrl.errors import RequestError

_MIN_SUGGESTION_SIMILARITY = 0.7


def _normalize_name(name: str) -> str:
    return "".join(name.casefold().replace("-", " ").replace("_", " ").split())


def parse_choice(
    label: str,
    value: object,
    choices: Sequence[str],
    aliases: Mapping[str, str] | None = None,
    *,
    parameter: str | None = None,
    choices_text: str | None = None,
) -> str:
    """Return the choice that `value` names, ignoring letter case, spaces, hyphens and underscores.

    The error for an unknown value calls it `label`, and is attributed to `parameter`, which defaults to `label`.
    It lists `choices`, or shows `choices_text` in their place.
    """
    choice_by_name = {_normalize_name(alias): choice for alias, choice in (aliases or {}).items()}
    choice_by_name |= {_normalize_name(choice): choice for choice in choices}
    name = _normalize_name(str(value))
    if name in choice_by_name:
        return choice_by_name[name]

    from difflib import get_close_matches

    matches = get_close_matches(name, choice_by_name, n=1, cutoff=_MIN_SUGGESTION_SIMILARITY)
    suggestion = f" (did you mean {choice_by_name[matches[0]]}?)" if matches else ""
    raise RequestError(
        f"unknown {label} {str(value).strip()!r}{suggestion}; choose from {choices_text or ', '.join(choices)}",
        parameter or label,
    )
