"""Classifier-free guidance, without a model."""

import numpy as np

from gtr_ctrl.generation.guidance import ClassifierFreeGuidance, drop_genre, get_genre_guidance
from gtr_ctrl.tokenization.compact.features import Feature
from gtr_ctrl.tokenization.compact.vocabulary import BAR, TOKEN_IDS


def make_row(token, genre):
    return tuple({Feature.TOKEN: token, Feature.GENRE: genre}.get(feature, 1) for feature in Feature)


def test_guidance_extrapolates_away_from_the_unconditional_logits():
    logits = np.array([1, 2], np.float32)
    ClassifierFreeGuidance(2.0, drop_genre).apply_in_place(logits, np.array([3, 1], np.float32))
    assert logits.tolist() == [-3, 4]


def test_drop_genre_removes_only_the_genre_token_and_feature():
    assert drop_genre([make_row(TOKEN_IDS["genre"][2], 3), make_row(BAR, 3)]) == [make_row(BAR, 0)]


def test_genre_guidance_skips_bar_indices_4_to_15():
    assert [index for index in range(18) if get_genre_guidance(index, make_row(BAR, 3))] == [0, 1, 2, 3, 16, 17]


def test_genre_guidance_requires_a_genre():
    assert get_genre_guidance(0, make_row(BAR, 0)) is None


def test_an_explicit_scale_applies_to_every_bar():
    assert {get_genre_guidance(index, make_row(BAR, 3), 1.5).weight for index in range(18)} == {0.5}
    assert get_genre_guidance(0, make_row(BAR, 3), 1) is None
