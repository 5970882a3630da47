"""A song's likelihood under a model, in float32."""

from functools import lru_cache
from typing import Any

from gtr_ctrl.api.model_loading import parse_genre
from gtr_ctrl.api.validation import AnyPath
from gtr_ctrl.corpus.membership import TrainingSetIndex
from gtr_ctrl.errors import ModelError
from gtr_ctrl.inference.model import Float32Model, Model
from gtr_ctrl.score import Score
from gtr_ctrl.tokenization.likelihood import SCORED_BAR_COUNT, compute_log_probs, sum_nll_bits
from gtr_ctrl.tokenization.registry import get_tokenizer


class LikelihoodScorer:
    """Scores songs under `model`. `genre` is the genre to condition on, unless a song has its own label."""

    def __init__(
        self, model: Model | AnyPath | None, genre: str | None, *, include_tokens: bool, limit_bars: bool
    ) -> None:
        self._model = _load_cached_model(model) if isinstance(model, Model | None) else Float32Model(model)
        self._genre_index = parse_genre(genre, self._model)
        self._include_tokens = include_tokens
        self._max_bar_count = SCORED_BAR_COUNT if limit_bars else None

    def score_song(self, song: Score, bar_indices: range, label: str | None) -> dict[str, Any]:
        """A `label` that is not one of the model's genres conditions on no genre."""
        config = self._model.config
        tokenizer = get_tokenizer(config.tokenizer_name)
        scoring_input = tokenizer.build_scoring_input(
            song,
            self._genre_index if label is None else config.get_genre_index(label),
            bar_indices[: self._max_bar_count],
            context_length=config.network.context_length,
            variant=config.variant,
        )
        note_count = scoring_input.note_count
        token_ids, log_probs = compute_log_probs(scoring_input, self._model.compute_logits) if note_count else ([], [])
        bits = sum_nll_bits(log_probs) if note_count else None
        values = {
            "bits": bits,
            "notes": note_count,
            "bits_a_note": None if bits is None else bits / note_count,
            "seen": _load_training_set_index(self._model).contains(song),
        }
        if not self._include_tokens:
            return values
        return values | {"tokens": [tokenizer.token_names[token_id] for token_id in token_ids], "log_probs": log_probs}


@lru_cache(maxsize=2)
def _load_cached_model(model: Model | None) -> Float32Model:
    """Return the float32 version of `model`, or of the pretrained model."""
    if model is None:
        return Float32Model()
    float_model = Float32Model(model.path)
    if float_model.config != model.config:
        raise ModelError(f"the model in {model.path} has changed since it was loaded; load it again")
    return float_model


@lru_cache(maxsize=2)
def _load_training_set_index(model: Model) -> TrainingSetIndex:
    return TrainingSetIndex.load(model.path)
