"""Learned summaries: estimates of the parameters, which hold in a few numbers what the data say about them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from hela.estimators.steps import Steps, transform
from hela.threads import chunks, map_in_threads

LANDMARKS = 400
ANCHORS = 2048


def regression_steps(
    inputs: np.ndarray, theta: np.ndarray, fitted: np.ndarray, n_conditions: int, n_components: int, ridge: float
) -> tuple[Steps, np.ndarray]:
    """A radial-basis regression of `theta` on the leading principal components of `inputs`, and its estimates.

    It is fitted to the rows `fitted`. The last `n_conditions` inputs are passed through, after the estimates.
    """
    size = inputs.shape[1] - n_conditions
    centre, centred = inputs.mean(axis=0), (inputs - inputs.mean(axis=0))[fitted[:5000], :size].astype(float)
    variances, directions = (
        each[..., : -n_components - 1 : -1] for each in np.linalg.eigh(centred.T @ centred / len(centred))
    )
    # Halfway to whitening: the first component alone would set all distances, and full whitening lets noise in.
    spread = np.sqrt(np.maximum(variances, 1e-12 * variances[0]))
    basis = block_diag(directions / np.sqrt(spread * spread.sum()), 0.01 * np.eye(n_conditions))
    steps: list[dict[str, Any]] = [
        {"step": "standardise", "centre": centre, "spread": 1},
        {"step": "project", "matrix": np.float32(basis)},
    ]
    components = transform(steps, inputs).astype(float)
    steps.append({"step": "radial_basis", "landmarks": components[fitted[: min(LANDMARKS, len(fitted) // 10)]]})
    is_fitted = np.isin(np.arange(len(inputs)), fitted)

    def normal_equations(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        design = transform(steps[-1:], components[rows])
        own = np.hstack([design, theta[rows]])[is_fitted[rows]]
        return design, own.T @ own

    designs, products = zip(*map_in_threads(normal_equations, chunks(len(inputs), 1024)), strict=True)
    total, terms = np.sum(products, axis=0), designs[0].shape[1]
    slopes = np.linalg.solve(total[:terms, :terms] + ridge * np.eye(terms), total[:terms, terms:])
    passed = np.eye(terms)[:, 1 + len(spread) : 1 + len(spread) + n_conditions]
    steps.append({"step": "project", "matrix": np.hstack([slopes, passed])})
    return steps, np.concatenate([transform(steps[-1:], design) for design in designs])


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
