"""`Forest.fit` against scikit-learn's forests: `python benchmarks/forest.py [small] [large] [wfc3]`.

All three get the same rows, settings and threads. scikit-learn is timed on fewer trees and scaled. Its R2 is compared
with that of a forest of ours of the same size. `wfc3` needs HELA_REFERENCE_DATA.
"""

import os
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.metrics import r2_score

import hela
from hela.grids.interpolation import Interpolator
from hela.grids.priors import resolve_priors
from hela.spectra.resampling import bin_matrix, pixel_edges

SETTINGS = {"max_features": "sqrt", "min_impurity_decrease": 0.01, "bootstrap": True, "n_jobs": -1, "random_state": 0}
TEST_ROWS = 3000


def noisy_models(rows: int, features: int) -> tuple[np.ndarray, np.ndarray]:
    """Sonora Diamondback at random Teff, log g and f, with 10% noise."""
    rng, grid = np.random.default_rng(0), hela.load_grid("sonora-diamondback")
    interpolator, models = Interpolator.within(grid, resolve_priors(grid, {"fsed": 4.0}))
    flux = (bin_matrix(grid.wavelength, *pixel_edges(np.linspace(1.2, 2.4, features))) @ grid.flux[models].T).T
    y = rng.uniform([900, 3.5, 0.5], [2400, 5.5, 2], (rows, 3))
    X = interpolator.weights(y[:, :2])[0].astype(np.float32) @ flux.astype(np.float32)
    X *= (y[:, 2:] / flux.mean()).astype(np.float32)
    X *= 1 + 0.1 * rng.standard_normal(X.shape, np.float32)
    return X, y


def wfc3() -> tuple[np.ndarray, np.ndarray]:
    folder = Path(os.environ["HELA_REFERENCE_DATA"]) / "wfc3"
    rows = np.concatenate([np.load(folder / "testing.npy")[:TEST_ROWS], np.load(folder / "training.npy")])
    return rows[:, :13].astype(np.float32), rows[:, 13:]


def race(X: np.ndarray, y: np.ndarray, trees: int, peer_trees: int) -> None:
    y = 100 * (y - y.min(axis=0)) / np.ptp(y, axis=0)
    print(f"{len(X) - TEST_ROWS:,} x {X.shape[1]:,}, {trees:,} trees")

    def fit(model: object) -> tuple[float, np.ndarray]:
        start = time.perf_counter()
        model.fit(X[TEST_ROWS:], y[TEST_ROWS:])
        seconds = time.perf_counter() - start
        return seconds, r2_score(y[:TEST_ROWS], model.predict(X[:TEST_ROWS]), multioutput="raw_values").round(3)

    _, few_r2 = fit(hela.Forest(peer_trees, **SETTINGS))  # this also compiles
    ours, r2 = fit(hela.Forest(trees, **SETTINGS))
    tracemalloc.start()  # it slows every allocation, so it gets a fit of its own
    fit(hela.Forest(trees, **SETTINGS))
    print(f"  hela.Forest: {ours:.1f} s, {tracemalloc.get_traced_memory()[1] / 1e9:.2f} GB beyond the input, R2 {r2}")
    tracemalloc.stop()
    print(f"  hela.Forest with {peer_trees} trees: R2 {few_r2}")
    for peer in (RandomForestRegressor, ExtraTreesRegressor):
        seconds, r2 = fit(peer(peer_trees, **SETTINGS))
        scaled = seconds * trees / peer_trees
        print(f"  {peer.__name__}: {scaled:.0f} s, {scaled / ours:.1f} times ours; R2 {r2} with {peer_trees} trees")


if __name__ == "__main__":
    cases = {
        "small": lambda: race(*noisy_models(20_000 + TEST_ROWS, 300), trees=3000, peer_trees=200),
        "large": lambda: race(*noisy_models(65_000 + TEST_ROWS, 2600), trees=1000, peer_trees=40),
        "wfc3": lambda: race(*wfc3(), trees=1000, peer_trees=300),
    }
    for name in sys.argv[1:] or cases:
        cases[name]()
