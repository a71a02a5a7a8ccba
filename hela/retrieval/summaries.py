"""A few numbers that hold what the data say about the parameters, for method `ideal`."""

from dataclasses import dataclass

import numpy as np

COMPONENTS = 24


@dataclass(frozen=True, eq=False)
class Summaries:
    """Linear estimates of the parameters from the leading principal components of the data."""

    centre: np.ndarray
    basis: np.ndarray
    """(inputs, components)"""
    slopes: np.ndarray
    """(components, parameters)"""

    @classmethod
    def fit(cls, inputs: np.ndarray, theta: np.ndarray) -> "Summaries":
        from sklearn.decomposition import PCA

        pca = PCA(min(COMPONENTS, *inputs.shape), svd_solver="randomized", random_state=0).fit(inputs)
        slopes = np.linalg.lstsq(pca.transform(inputs).astype(float), theta - theta.mean(axis=0))[0]
        return cls(pca.mean_, pca.components_.T, slopes)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return (inputs - self.centre) @ self.basis @ self.slopes


def adjusted(theta: np.ndarray, weights: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The neighbours' parameters, had their summaries been the observation's (Beaumont et al. 2002).

    `offsets` are the neighbours' summaries less the observation's. The slopes are fitted among the neighbours.
    """
    root = np.sqrt(weights)[:, None]
    slopes = np.linalg.lstsq(root * np.column_stack([offsets, np.ones(len(theta))]), root * theta)[0][:-1]
    return theta - offsets @ slopes
