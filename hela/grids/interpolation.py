"""Interpolation between the models of a ragged grid. It never extrapolates, and never reads a hole as zero."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from hela.errors import InputError
from hela.grids.grid import Constraint, Grid

WIDEST_HOLE = 2
"""Up to this many missing models in a row are bridged from the models on both sides."""
LARGEST_LATTICE = 2_000_000


@dataclass(frozen=True, eq=False)
class Interpolator:
    """Weights on models at `points` (models, axes): multilinear on a lattice, barycentric if they are scattered."""

    names: tuple[str, ...]
    points: np.ndarray

    @classmethod
    def within(cls, grid: Grid, priors: Mapping[str, Constraint]) -> tuple["Interpolator", np.ndarray]:
        """The interpolator over the models that `priors` leave, and those models' rows in the grid."""
        kept, axes = np.ones(len(grid.parameters), bool), []
        for axis, (name, column) in enumerate(zip(grid.parameter_names, grid.parameters.T, strict=True)):
            prior = priors[name]
            if isinstance(prior, float) and (column == prior).any():
                kept &= column == prior
            elif prior is not None:
                kept &= column != grid.isolated.get(name)
                axes.append(axis)
        points = grid.parameters[kept][:, axes]
        if not len(points):
            raise InputError(f"{grid.label} has no model at these fixed values. Fix them elsewhere.")
        if len(np.unique(points, axis=0)) < len(points):
            tied = " and ".join(name for name, prior in priors.items() if prior is None)
            remedy = f"Fix or free {tied}." if tied else "Import it again without the duplicates."
            raise InputError(f"{grid.label} has several models at the same parameters. {remedy}")
        return cls(tuple(grid.parameter_names[axis] for axis in axes), points), np.flatnonzero(kept)

    @cached_property
    def axes(self) -> list[np.ndarray]:
        return [np.unique(column) for column in self.points.T]

    @cached_property
    def is_scattered(self) -> bool:
        sizes = [len(axis) for axis in self.axes]
        hardly_repeats = len(sizes) > 1 and max(sizes) > 0.6 * len(self.points)
        return min(sizes, default=0) > 1 and (hardly_repeats or math.prod(sizes) > LARGEST_LATTICE)

    def weights(self, at: np.ndarray, *, bridge_holes: bool = True) -> tuple[sparse.csr_array, np.ndarray]:
        """(n, models) weights for `at` (n, axes), and which of the n the grid covers. Other rows mean nothing."""
        if self.is_scattered:
            weights = self._barycentric(at)
        else:
            weights = self._multilinear(at) @ (self._bridged_nodes if bridge_holes else self._real_nodes)
        return weights, weights.sum(axis=1) > 1 - 1e-9

    def covers(self, at: np.ndarray, *, bridge_holes: bool = True) -> np.ndarray:
        """As `weights` has it. A full lattice needs none of their 2^axes terms."""
        if self.is_scattered or len(self.points) < self._lattice.size:
            return self.weights(at, bridge_holes=bridge_holes)[1]
        return ((at >= self.points.min(axis=0)) & (at <= self.points.max(axis=0))).all(axis=1)

    def _multilinear(self, at: np.ndarray) -> sparse.csr_array:
        """Weights on the lattice's nodes."""
        node, weight = np.zeros((len(at), 1), np.int64), np.ones((len(at), 1))
        for axis, value in zip(self.axes, at.T, strict=True):
            position = np.interp(value, axis, np.arange(len(axis)))
            below = position.astype(int)
            corners = np.column_stack([below, np.minimum(below + 1, len(axis) - 1)])
            inside = (value >= axis[0]) & (value <= axis[-1])
            shares = np.column_stack([below + 1 - position, position - below]) * inside[:, None]
            node = (node[:, :, None] * len(axis) + corners[:, None]).reshape(len(at), -1)
            weight = (weight[:, :, None] * shares[:, None]).reshape(len(at), -1)
        return _rows_of(weight, node, self._lattice.size)

    def _barycentric(self, at: np.ndarray) -> sparse.csr_array:
        scaled = at / np.ptp(self.points, axis=0)
        simplex = self._mesh.find_simplex(scaled)
        transform = self._mesh.transform[simplex]
        shares = np.einsum("nij,nj->ni", transform[:, :-1], scaled - transform[:, -1])
        weight = np.where(simplex[:, None] >= 0, np.column_stack([shares, 1 - shares.sum(axis=1)]), 0)
        return _rows_of(weight, self._mesh.simplices[simplex], len(self.points))

    @cached_property
    def _mesh(self) -> Any:
        from scipy.spatial import Delaunay, QhullError

        try:
            return Delaunay(self.points / np.ptp(self.points, axis=0))
        except QhullError:
            names = " and ".join(self.names)
            raise InputError(f"{names} do not vary independently in this grid. Let one follow the others.") from None

    @cached_property
    def _lattice(self) -> np.ndarray:
        """The model at each node, or -1."""
        lattice = np.full([len(axis) for axis in self.axes], -1)
        index = tuple(np.searchsorted(axis, column) for axis, column in zip(self.axes, self.points.T, strict=True))
        lattice[index] = np.arange(len(self.points)) if index else 0
        return lattice

    @cached_property
    def _real_nodes(self) -> sparse.csr_array:
        models = self._lattice.reshape(-1, 1)
        return _rows_of((models >= 0).astype(float), np.maximum(models, 0), len(self.points))

    @cached_property
    def _bridged_nodes(self) -> sparse.csr_array:
        """Each node as a mix of two models: the narrowest bridge over it, along the first axis that has one."""
        models = np.stack([self._lattice] * 2, axis=-1)
        shares = (models >= 0) / 2
        reaches = sorted(product(range(1, WIDEST_HOLE + 1), repeat=2), key=sum)
        for (down, up), (dimension, axis) in product(reaches, enumerate(self.axes)):
            length = len(axis) - down - up
            if down + up > WIDEST_HOLE + 1 or length < 1:
                continue
            real = np.moveaxis(self._lattice, dimension, 0)
            mix, share = (np.moveaxis(array, dimension, 0)[down:-up] for array in (models, shares))
            ends = np.stack([real[:length], real[-length:]], axis=-1)
            holes = np.nonzero((mix[..., 0] < 0) & (ends >= 0).all(axis=-1))
            toward_upper = ((axis[down:-up] - axis[:length]) / (axis[-length:] - axis[:length]))[holes[0]]
            mix[holes], share[holes] = ends[holes], np.column_stack([1 - toward_upper, toward_upper])
        return _rows_of(shares.reshape(-1, 2), np.maximum(models, 0).reshape(-1, 2), len(self.points))


def _rows_of(weight: np.ndarray, column: np.ndarray, n_columns: int) -> sparse.csr_array:
    row_starts = np.arange(len(weight) + 1) * weight.shape[1]
    return sparse.csr_array((weight.ravel(), column.ravel(), row_starts), shape=(len(weight), n_columns))
