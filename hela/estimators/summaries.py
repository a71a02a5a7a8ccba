"""Learned summaries: estimates of the parameters, which hold in a few numbers what the data say about them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hela.estimators.steps import Steps, transform

COMPONENTS = 16
LANDMARKS = 400
ANCHORS = 2048


def regression_steps(inputs: np.ndarray, theta: np.ndarray) -> Steps:
    """A radial-basis regression of `theta` on the leading principal components of `inputs`."""
    from sklearn.decomposition import PCA

    pca = PCA(min(COMPONENTS, *inputs.shape), svd_solver="randomized", random_state=0).fit(inputs)
    # Halfway to whitening: the first component alone would set all distances, and full whitening lets noise in.
    spread = np.sqrt(np.maximum(pca.explained_variance_, 1e-12 * pca.explained_variance_[0]), dtype=float)
    steps: list[dict[str, Any]] = [
        {"step": "standardise", "centre": pca.mean_, "spread": 1},
        {"step": "project", "matrix": pca.components_.T / np.sqrt(spread * spread.sum())},
    ]
    components = transform(steps, inputs)
    steps.append({"step": "radial_basis", "landmarks": components[: min(LANDMARKS, len(inputs) // 10)]})
    design = transform(steps[-1:], components)
    slopes = np.linalg.solve(design.T @ design + 1e-6 * np.eye(design.shape[1]), design.T @ theta)
    return [*steps, {"step": "project", "matrix": slopes}]


def estimate_step(whitened_model: Callable[[np.ndarray], np.ndarray], bounds: np.ndarray) -> dict[str, Any]:
    """Point estimates from whitened data, from 0 to 1 over the prior's `bounds`, by models spread over them.

    CCF-sequences lie on a surface that folds back at high metallicity, so no linear function of them will do.
    """
    from scipy.stats import qmc

    count, step = bounds.shape[1], 1e-3
    anchors = qmc.Halton(count, scramble=False).random(ANCHORS) * (1 - 2 * step)
    shifts = (0, *(step * np.eye(count)))
    models, *moved = (whitened_model(bounds[0] + (anchors + shift) * (bounds[1] - bounds[0])) for shift in shifts)
    slopes = (np.stack(moved, axis=1) - models[:, None]) / step
    gains = np.linalg.solve(slopes @ slopes.mT + np.eye(count) * ANCHORS ** (2 / count), slopes)
    return {"step": "estimate", "anchors": np.float32(anchors), "models": models, "gains": np.float32(gains)}
