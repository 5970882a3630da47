"""The Fréchet distance between two sets of embeddings."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gtr_ctrl.errors import RequestError

MIN_SAMPLE_SIZE = 2  # for a covariance


def compute_frechet_distance(first: ArrayLike, second: ArrayLike) -> float:
    """Return the squared Fréchet distance between Gaussians fitted to two arrays [songs, dimensions], as in FID.

    It is |m1 - m2|² + tr(C1 + C2 - 2 (C1 C2)^½), with unbiased covariances. The result is biased upwards in small
    samples, roughly in proportion to 1 / songs, so compare only values with equal sample sizes.
    """
    first_array, second_array = np.asarray(first, np.float64), np.asarray(second, np.float64)
    for array in (first_array, second_array):
        if array.ndim != 2 or len(array) < MIN_SAMPLE_SIZE or array.shape[1:] != first_array.shape[1:]:
            raise RequestError(
                f"the embeddings have the shapes {first_array.shape} and {second_array.shape}; "
                f"expected [songs, dimensions], with at least {MIN_SAMPLE_SIZE} songs and equal dimensions"
            )
        if not np.isfinite(array).all():
            raise RequestError("the embeddings contain NaN or infinity; expected finite numbers")
    first_factor, second_factor = _factor_covariance(first_array), _factor_covariance(second_array)
    # tr((C1 C2)^½) is the nuclear norm of F1 F2ᵀ, which needs no matrix square root and allows singular covariances.
    cross_trace = np.linalg.norm(first_factor @ second_factor.T, "nuc")
    mean_term = np.square(first_array.mean(axis=0) - second_array.mean(axis=0)).sum()
    return max(float(mean_term + np.square(first_factor).sum() + np.square(second_factor).sum() - 2 * cross_trace), 0.0)


def _factor_covariance(samples: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return F, with at most `dimensions` rows, such that Fᵀ F is the covariance of `samples`."""
    return np.linalg.qr((samples - samples.mean(axis=0)) / np.sqrt(len(samples) - 1), mode="r")
