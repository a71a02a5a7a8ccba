"""Which points of the data tell a forest about each parameter."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from hela.estimators.features import Features
from hela.estimators.steps import transform
from hela.forest import Forest
from hela.simulators.simulator import Simulations


def importances_of(forest: Forest, point_of: np.ndarray | None = None) -> np.ndarray:
    """(parameters + 1, points), with the joint ones last. `point_of` is the point of each of the forest's features."""
    shares = np.vstack([forest.parameter_importances_, forest.feature_importances_])
    return shares if point_of is None else np.array([np.bincount(point_of, row) for row in shares])


def importances_of_points(rows: Simulations, features: Features, rng: np.random.Generator) -> np.ndarray:
    """A forest on summaries cannot tell which points matter, so a small one on the points themselves does."""
    some = rows[np.sort(rng.permutation(len(rows))[:5000])]
    forest = Forest(64, min_samples_leaf=5, min_impurity_decrease=0.01, random_state=rng.integers(2**31))
    if features.bands is None:
        return importances_of(forest.set_params(n_estimators=96).fit(some.data, some.parameters))
    # Neighbouring pixels tell the same, and a forest picks among them at random. Bins show the bands instead.
    steps, bin_of = features.bands
    inputs, counts = transform(steps, some.data), np.bincount(bin_of)
    shares = importances_of(forest.fit(inputs, some.parameters), np.arange(inputs.shape[1]) % len(counts))
    smoothed = gaussian_filter1d((shares / counts)[:, bin_of], counts.mean() / 2, axis=1)
    return smoothed / np.maximum(smoothed.sum(axis=1, keepdims=True), 1e-300)
