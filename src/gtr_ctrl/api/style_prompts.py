"""Resolution of the `like` argument."""

from gtr_ctrl.api.loading import resolve_tab
from gtr_ctrl.api.validation import AnyPath
from gtr_ctrl.classification import linear
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.generation.request import GenerationRequest
from gtr_ctrl.models.config import ModelConfig
from gtr_ctrl.score import Score
from gtr_ctrl.tokenization.compact.style_prompt import build_style_prompt


def add_style_prompt(request: GenerationRequest, like: Score | AnyPath, config: ModelConfig) -> GenerationRequest:
    """Return `request` with an excerpt of `like` as its style prompt, and with its estimated genre if it has none."""
    if not config.network.has_track_controls:  # the two are always trained together
        raise RequestError(
            t"this model was trained without style prompts; omit {Parameter('like')}, or use another model", "like"
        )
    reference, _ = resolve_tab(like)
    if not reference.note_count:
        raise RequestError(t"the tab in {Parameter('like')} has no notes; choose another one", "like")
    genre = request.genre
    if genre is None:
        genre = config.get_genre_index(linear.load_default_classifier().predict_genre(reference))
    style_prompt = build_style_prompt(reference, genre, config.network.context_length)
    return request._replace(genre=genre, style_prompt=style_prompt)
