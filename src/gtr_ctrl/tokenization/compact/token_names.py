"""A unique name without whitespace for each compact token, such as `note:(5,0)` or `note_effect:bend:release:100`."""

from functools import cache

from gtr_ctrl.score import Duration
from gtr_ctrl.tokenization.compact.vocabulary import TOKENS


def _format_value(value: object) -> str:
    match value:
        case Duration(value=note_value, dots=dots, tuplet=(count, normal_count)):
            return f"{note_value}{'.' * dots}{'' if count == normal_count else f'({count}:{normal_count})'}"
        case (int(string_index), int(step)):
            return f"({string_index},{step})"
        case tuple():
            return ":".join(_format_value(item) for item in value if item is not True and item is not None)
        case _:
            return str(value)


@cache
def get_token_names() -> tuple[str, ...]:
    """Return the names by token ID."""
    return tuple(name if value is None else f"{name}:{_format_value(value)}" for name, value in TOKENS)


@cache
def get_token_ids() -> dict[str, int]:
    """Return the token IDs by name."""
    return {name: token_id for token_id, name in enumerate(get_token_names())}
