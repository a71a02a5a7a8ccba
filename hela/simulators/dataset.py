"""Ready-made simulations, as in the original HELA's datasets. There is no model behind them to call."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from hela.errors import InputError
from hela.settings import Method
from hela.simulators.parameter import Parameter
from hela.simulators.simulator import HELD_OUT, Axis, Simulations, Simulator, Source, Tails

ORIGINAL_TREES = 1000
BINS = 48
REGIONS = 4
_SAMPLE = 2000
_NEIGHBOURS = 16


@dataclass(frozen=True, eq=False)
class DatasetSimulator(Simulator):
    """`hela.simulators.dataset_files.open_dataset` makes one. The rows hold their noise, whatever the method."""

    parameters: tuple[Parameter, ...]
    sources: tuple[Source, ...]
    notes: tuple[str, ...]
    training: Simulations
    testing: Simulations
    """The dataset's test rows or, if it has none, rows that were set aside."""

    @cached_property
    def axis(self) -> Axis:
        count = self.training.data.shape[1]
        return Axis(np.arange(1.0, count + 1), "Feature", "Value", np.zeros(count, int))

    @cached_property
    def error(self) -> np.ndarray:
        """A dataset states none. This is the part of each feature that the features beside it cannot predict."""
        rows = self.linearised(self._sample).astype(float)
        blocks = np.array_split(rows, -(-rows.shape[1] // _NEIGHBOURS), axis=1)
        precisions = (np.linalg.inv(each.T @ each / len(rows) + 1e-10 * np.eye(each.shape[1])) for each in blocks)
        return self._scale[1] / np.sqrt(np.concatenate([np.diag(precision) for precision in precisions]))

    @cached_property
    def regions(self) -> Mapping[str, np.ndarray]:
        edges = self._bin_edges
        groups = np.array_split(np.arange(len(edges) - 1), min(REGIONS, len(edges) - 1))
        return {f"features {edges[bins[0]] + 1}-{edges[bins[-1] + 1]}": bins for bins in groups}

    def observe(self, observation: Any) -> np.ndarray:
        raise InputError(
            f"A dataset does not say which wavelengths or units it has. Give its {len(self.axis.values)} features "
            "as an array, or as a .npy file to `hela predict`."
        )

    def model(self, theta: np.ndarray) -> np.ndarray:
        """The training rows nearest in their parameters, noise included. A forest's samples are such rows."""
        return self.training.data[self._neighbours.query(theta / np.ptp(self.bounds, axis=0))[1]]

    def simulate(self, theta: np.ndarray, rng: np.random.Generator, tails: Tails = "gaussian") -> np.ndarray:
        raise InputError("A dataset has no model to simulate new mocks with. Use one of its test rows.")

    def adapt(self, method: Method) -> Method:
        trees = ORIGINAL_TREES if method.recipe == "published" else method.trees
        return replace(method, trees=trees, simulations=len(self.training))

    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return self.training.parameters[rng.integers(len(self.training), size=n)]

    def training_sets(self, n: int, rng: np.random.Generator) -> tuple[Simulations, Simulations]:
        return _at_most(n, self.training, rng), _at_most(HELD_OUT, self.testing, rng)

    def linearised(self, data: np.ndarray) -> np.ndarray:
        centre, spread = self._scale.astype(np.float32)
        return (data - centre) / spread

    def digest(self, data: np.ndarray) -> np.ndarray:
        sums = np.add.reduceat(self.linearised(data), self._bin_edges[:-1], axis=1)
        return (sums / np.diff(self._bin_edges)).astype(np.float32)

    @cached_property
    def _sample(self) -> np.ndarray:
        return self.training.data[:: len(self.training) // _SAMPLE + 1]

    @cached_property
    def _scale(self) -> np.ndarray:
        """(2, features): their mean and spread, since each may have a unit of its own."""
        centre, spread = self._sample.mean(axis=0, dtype=float), self._sample.astype(float).std(axis=0)
        return np.array([centre, np.where(spread > 0, spread, np.where(centre != 0, np.abs(centre), 1))])

    @cached_property
    def _bin_edges(self) -> np.ndarray:
        count = len(self.axis.values)
        return np.arange(min(BINS, count) + 1) * count // min(BINS, count)

    @cached_property
    def _neighbours(self) -> KDTree:
        return KDTree(self.training.parameters / np.ptp(self.bounds, axis=0))


def _at_most(n: int, rows: Simulations, rng: np.random.Generator) -> Simulations:
    return rows if len(rows) <= n else rows[np.sort(rng.choice(len(rows), n, replace=False))]
