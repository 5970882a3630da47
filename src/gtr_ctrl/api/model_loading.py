"""Resolution of the `model` and `genre` arguments."""

from functools import cache

from gtr_ctrl.api.validation import AnyPath
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.inference.model import Model
from gtr_ctrl.models.config import Architecture
from gtr_ctrl.models.subgenres import SUBGENRE_ALIASES, format_genres
from gtr_ctrl.utils.choices import parse_choice


def resolve_model(model: Model | AnyPath | None) -> Model:
    """Return `model` itself, the model in that directory, or for None the pretrained model."""
    if model is None:
        return _load_pretrained_model()
    return model if isinstance(model, Model) else Model(model)


def resolve_editing_model(model: Model | AnyPath | None) -> Model:
    """Like `resolve_model`, for a model that must read an existing song."""
    resolved = resolve_model(model)
    if resolved.config.network.architecture is not Architecture.DECODER:
        raise RequestError(t"the paper's models cannot edit a song; omit {Parameter('model')}", "model")
    return resolved


@cache
def _load_pretrained_model() -> Model:
    return Model()


def parse_genre(genre: str | None, model: Model) -> int | None:
    """Return the index of `genre` in `model.genres`."""
    if genre is None:
        return None
    if not model.genres:
        raise RequestError(t"this model was trained without genres; omit {Parameter('genre')}", "genre")
    aliases = {alias: name for alias, name in SUBGENRE_ALIASES.items() if name in model.genres}
    return model.genres.index(
        parse_choice("genre", genre, model.genres, aliases, choices_text=format_genres(model.genres))
    )
