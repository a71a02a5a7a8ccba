"""Method `ideal`: a forest on a few numbers that hold what the data say about the parameters."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from hela.retrieval.posterior import ONE_SIGMA, weighted_quantiles

COMPONENTS = 16
LANDMARKS = 400


@dataclass(frozen=True, eq=False)
class Summaries:
    """Estimates of the parameters: a radial-basis regression on the data's leading principal components."""

    centre: np.ndarray
    basis: np.ndarray
    """(inputs, components)"""
    landmarks: np.ndarray
    slopes: np.ndarray

    @classmethod
    def fit(cls, inputs: np.ndarray, theta: np.ndarray) -> "Summaries":
        from sklearn.decomposition import PCA

        pca = PCA(min(COMPONENTS, *inputs.shape), svd_solver="randomized", random_state=0).fit(inputs)
        # Halfway to whitening: the first component alone would set all distances, and full whitening lets noise in.
        spread = np.sqrt(np.maximum(pca.explained_variance_, 1e-12 * pca.explained_variance_[0]), dtype=float)
        basis = pca.components_.T / np.sqrt(spread * spread.sum())
        components = (inputs - pca.mean_) @ basis
        landmarks = components[: min(LANDMARKS, len(inputs) // 10)]
        design = _design(components, landmarks)
        slopes = np.linalg.solve(design.T @ design + 1e-6 * np.eye(design.shape[1]), design.T @ theta)
        return cls(pca.mean_, basis, landmarks, slopes)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return _design((inputs - self.centre) @ self.basis, self.landmarks) @ self.slopes


def _design(components: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    bowls = np.sqrt(cdist(components, landmarks, "sqeuclidean") + 0.1)
    return np.column_stack([np.ones(len(components)), components, bowls])


@dataclass(frozen=True, eq=False)
class Adjustment:
    """Moves the forest's neighbours to where they would be, had their summaries been the observation's.

    This is the local-linear regression adjustment of approximate Bayesian computation.
    """

    training_summaries: np.ndarray
    tightening: np.ndarray
    """(parameters,). What curvature the adjustment leaves in a neighbourhood widens the posterior; this undoes it."""

    def __call__(self, theta: np.ndarray, rows: np.ndarray, weights: np.ndarray, summaries: np.ndarray) -> np.ndarray:
        offsets, root = self.training_summaries[rows] - summaries, np.sqrt(weights)[:, None]
        slopes = np.linalg.lstsq(root * np.column_stack([offsets, np.ones(len(rows))]), root * theta)[0][:-1]
        moved = theta - offsets @ slopes
        mean = weights @ moved
        return mean + (moved - mean) * self.tightening


def tightening_for(posteriors: Iterable[tuple[np.ndarray, np.ndarray]], truth: np.ndarray) -> np.ndarray:
    """The factors about the mean at which 68% of these posteriors' 68% intervals hold their truth."""
    figures = [(weights @ theta, *weighted_quantiles(theta, weights, ONE_SIGMA[::2])) for theta, weights in posteriors]
    mean, low, high = np.moveaxis(np.array(figures), 1, 0)
    reach = np.where(truth > mean, high - mean, mean - low)
    return np.clip(np.quantile(np.abs(truth - mean) / np.maximum(reach, 1e-12), 0.68, axis=0), 0.25, 4)
