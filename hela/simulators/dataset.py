"""Ready-made simulations, as in the original HELA's datasets. There is no model behind them to call."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from hela.errors import InputError
from hela.grids.grid import Provenance
from hela.simulators.noise import PixelNoise
from hela.simulators.parameter import Parameter
from hela.simulators.parts import HELD_OUT, Axis, Instrument, Model, Tails, Values
from hela.simulators.priors.uniform import UniformPrior
from hela.simulators.simulator import PRIOR_SAMPLES, PUBLISHED_TREES, Simulations, Simulator

_SAMPLE = 2000
_NEIGHBOURS = 16


@dataclass(frozen=True, eq=False)
class NearestRows(Model):
    """The training rows nearest in their parameters, noise included. A forest's samples are such rows."""

    rows: Simulations

    def __call__(self, values: Values, rng: np.random.Generator | None) -> np.ndarray:
        scaled = np.column_stack([values[each.name] / (each.high - each.low) for each in self.parameters])
        return self.rows.data[self._tree.query(scaled)[1]]

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.rows.parameters / [each.high - each.low for each in self.parameters])


@dataclass(frozen=True, eq=False)
class Columns(Instrument):
    axis: Axis
    notes: tuple[str, ...] = ()

    def observe(self, *_: Any) -> Any:
        raise InputError(
            f"A dataset does not say which wavelengths or units it has. Give its {len(self.axis.values)} features "
            "as an array, or as a .npy file to `hela predict`."
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset(Simulator):
    """`hela.simulators.dataset_files.open_dataset` makes one. The rows hold their noise, whatever the method."""

    training: Simulations
    testing: Simulations  # the dataset's test rows or, if it has none, rows that were set aside

    @classmethod
    def of(
        cls,
        grids: tuple[Provenance, ...],
        parameters: tuple[Parameter, ...],
        notes: tuple[str, ...],
        training: Simulations,
        testing: Simulations,
    ) -> "Dataset":
        model, (centre, spread) = NearestRows(grids, parameters, {}, notes, training), mean_and_spread(training.data)
        noise = PixelNoise(spread * _scatter((training.data[:: len(training) // _SAMPLE + 1] - centre) / spread))
        columns = Columns(Axis(np.arange(1.0, len(centre) + 1), "Feature", "Value", np.zeros(len(centre), int)))
        parts = UniformPrior(model, parameters, {}), model, (), columns, noise
        return cls(None, *parts, len(training), PUBLISHED_TREES, training=training, testing=testing)

    @cached_property
    def prior_samples(self) -> dict[str, np.ndarray]:
        return self.columns(self.training.parameters[:: len(self.training) // PRIOR_SAMPLES + 1])

    def simulate(self, theta: np.ndarray, rng: np.random.Generator, tails: Tails = "gaussian") -> np.ndarray:
        raise InputError("A dataset has no model to simulate new mocks with. Use one of its test rows.")

    def training_sets(self, n: int, rng: np.random.Generator) -> tuple[Simulations, Simulations]:
        if n > len(self.training):
            raise InputError(f"The dataset has {len(self.training):,} training rows, so it cannot give {n:,}.")
        return _at_most(n, self.training, rng), _at_most(HELD_OUT, self.testing, rng)


def mean_and_spread(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each column, from a sample of the rows. The spread is never 0."""
    sample = columns[:: len(columns) // _SAMPLE + 1].astype(float)
    centre, spread = sample.mean(axis=0), sample.std(axis=0)
    return centre, np.where(spread > 0, spread, np.where(centre != 0, np.abs(centre), 1))


def _scatter(rows: np.ndarray) -> np.ndarray:
    """A dataset states no errors. This is the part of each feature that the features beside it cannot predict."""
    blocks = np.array_split(rows, -(-rows.shape[1] // _NEIGHBOURS), axis=1)
    precisions = (np.linalg.inv(each.T @ each / len(rows) + 1e-10 * np.eye(each.shape[1])) for each in blocks)
    return 1 / np.sqrt(np.concatenate([np.diag(precision) for precision in precisions]))


def _at_most(n: int, rows: Simulations, rng: np.random.Generator) -> Simulations:
    return rows if len(rows) <= n else rows[np.sort(rng.choice(len(rows), n, replace=False))]
