"""Fitting the linear classifier: L2-regularized logistic regression with balanced class weights."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional as F

from gtr_ctrl.classification.features import FEATURE_COUNT, extract_features
from gtr_ctrl.classification.linear import LinearClassifier
from gtr_ctrl.corpus.database import Corpus, SongRecord

_MAX_SONGS_PER_GENRE = 1500
_EXCERPT_BAR_COUNT = 16
_L2_PENALTY = 5e-5


def fit_linear_classifier(
    corpus: Corpus, genres: Sequence[str], songs_by_genre: Sequence[Sequence[SongRecord]]
) -> LinearClassifier:
    """Fit on two examples from each song: the whole song, and a random excerpt."""
    rng = random.Random(0)
    feature_vectors = []
    labels = []
    for genre_index, songs in enumerate(songs_by_genre):
        for score in map(corpus.load_score, songs[:_MAX_SONGS_PER_GENRE]):
            start = rng.randrange(max(len(score.bars) - _EXCERPT_BAR_COUNT, 0) + 1)
            for example in (score, score.only_bars(range(start, start + _EXCERPT_BAR_COUNT))):
                feature_vectors.append(extract_features(example))
                labels.append(genre_index)
    inputs = torch.from_numpy(np.array(feature_vectors))
    targets = torch.tensor(labels)
    class_weights = 1 / targets.bincount(minlength=len(genres)).clamp(min=1)
    parameters = torch.zeros(len(genres), FEATURE_COUNT + 1, requires_grad=True)  # the last column is the bias
    optimizer = torch.optim.LBFGS([parameters], max_iter=100, line_search_fn="strong_wolfe")

    def compute_loss() -> torch.Tensor:
        optimizer.zero_grad()
        loss = F.cross_entropy(F.linear(inputs, parameters[:, :-1], parameters[:, -1]), targets, class_weights)
        loss = loss + _L2_PENALTY * parameters[:, :-1].square().sum()
        loss.backward()
        return loss.detach()

    optimizer.step(compute_loss)
    return LinearClassifier(tuple(genres), parameters.detach().numpy().astype(np.float16))
