"""Surface spectra at any parameters, from one grid or a blend of several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hela.errors import InputError
from hela.grids.grid import Grid, Prior
from hela.grids.interpolation import Interpolator
from hela.grids.priors import resolve_priors
from hela.simulators.parameter import Parameter
from hela.spectra.sampling import Sampling

BLEND = 0.4
"""The Dirichlet concentration of the grids' weights: most blends stay close to one grid."""
FINER_GRAVITIES = 10
_FAINTEST = 1e-30


@dataclass(frozen=True, eq=False)
class Member:
    """One grid's models on the points of a Sampling."""

    interpolator: Interpolator
    flux: np.ndarray
    priors: Mapping[str, Prior]

    @classmethod
    def of(cls, grid: Grid, sampling: Sampling, chosen: Mapping[str, Prior]) -> "Member":
        priors = resolve_priors(grid, chosen)
        interpolator, rows = Interpolator.within(grid, priors)
        for name, axis in zip(interpolator.names, interpolator.axes, strict=True):
            if isinstance(prior := priors[name], tuple):  # the fixed values may leave fewer models
                low, high = np.clip(prior, axis[0], axis[-1]).tolist()
                if low == high and not prior[0] <= low <= prior[1]:
                    raise InputError(f"{grid.title} has no model in this range of {name} at these fixed values.")
                priors[name] = low if low == high else (low, high)
        flux = sampling.models(grid.wavelength, grid.flux[rows], grid.fwhm)
        return cls(interpolator, np.ascontiguousarray(np.maximum(flux, _FAINTEST)), priors)

    @cached_property
    def log_flux(self) -> np.ndarray:
        return np.log(self.flux)

    def locate(self, values: Mapping[str, np.ndarray], n: int, rng: np.random.Generator | None = None) -> np.ndarray:
        """(n, axes). A free parameter that is not in `values` is drawn from its prior or, without `rng`, is central."""
        at = np.empty((n, len(self.interpolator.names)))
        for axis, name in enumerate(self.interpolator.names):
            ends = np.broadcast_to(np.array(self.priors[name]), 2)
            at[:, axis] = (
                values[name]
                if name in values
                else ends.mean()
                if rng is None
                else rng.uniform(ends[0], ends[1], size=n)
            )
        return at

    def nodes(self, names: Sequence[str]) -> np.ndarray:
        """The published training models: the grid's own values, with ten times as many gravities."""
        axes = []
        for name in names:
            axis, (low, high) = self.interpolator.axes[self.interpolator.names.index(name)], np.array(self.priors[name])
            if name == "logg":
                axis = np.interp(
                    np.arange((len(axis) - 1) * FINER_GRAVITIES + 1) / FINER_GRAVITIES, range(len(axis)), axis
                )
            inside = axis[(axis >= low) & (axis <= high)]
            axes.append(inside if len(inside) > 1 else np.array([low, high]))
        if self.interpolator.is_scattered:
            return self.interpolator.points[:, [self.interpolator.names.index(name) for name in names]]
        return (
            np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(names)) if names else np.empty((1, 0))
        )


@dataclass(frozen=True, eq=False)
class Pool:
    """Its parameters are those that are free in every grid. The others keep each grid's own priors."""

    members: tuple[Member, ...]

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        shared = []
        for name in self.members[0].priors:
            spans = [prior for member in self.members if isinstance(prior := member.priors.get(name), tuple)]
            if len(spans) == len(self.members):
                shared.append(Parameter(name, min(low for low, _ in spans), max(high for _, high in spans)))
        return tuple(shared)

    def covers(self, theta: np.ndarray, *, bridge_holes: bool = True) -> np.ndarray:
        values = self._named(theta)
        located = ((member.interpolator, member.locate(values, len(theta))) for member in self.members)
        return np.any([interpolator.weights(at, bridge_holes=bridge_holes)[1] for interpolator, at in located], axis=0)

    def covered_share(self) -> float:
        """Of the box that the priors span."""
        low, high = ([getattr(each, end) for each in self.parameters] for end in ("low", "high"))
        return float(self.covers(np.random.default_rng(0).uniform(low, high, (1000, len(low)))).mean())

    def nodes(self) -> np.ndarray:
        names = [parameter.name for parameter in self.parameters]
        nodes = np.unique(np.concatenate([member.nodes(names) for member in self.members]), axis=0)
        return nodes[self.covers(nodes)]

    def scatter(self, theta: np.ndarray, name: str, offsets: np.ndarray) -> np.ndarray:
        """`theta` with one parameter moved as far as there are models, which may be beyond its prior."""
        column, interpolator = list(self._named(theta)).index(name), self.members[0].interpolator
        axis, moved = interpolator.axes[interpolator.names.index(name)], theta.copy()
        moved[:, column] = np.clip(theta[:, column] + offsets, axis[0], axis[-1])
        return np.where(self.covers(moved)[:, None], moved, theta)

    def flux(self, theta: np.ndarray, rng: np.random.Generator | None = None, *, linear: bool = False) -> np.ndarray:
        """(n, points): ln flux, or flux if `linear`, interpolated in each grid and blended over those that cover it."""
        values, n = self._named(theta), len(theta)
        total, total_share = np.zeros((n, self.members[0].flux.shape[1]), np.float32), np.zeros((n, 1), np.float32)
        for member in self.members:
            at = member.locate(values, n, rng)
            weights, covered = member.interpolator.weights(at)
            if rng is not None and not covered.all():
                at = np.where(covered[:, None], at, member.locate(values, n))
                weights, covered = member.interpolator.weights(at)
            share = (covered if rng is None else covered * (rng.gamma(BLEND, size=n) + 1e-12)).astype(np.float32)[
                :, None
            ]
            total += share * (weights.astype(np.float32) @ (member.flux if linear else member.log_flux))
            total_share += share
        if not total_share.all():
            raise InputError("The grid has no model at these parameters. Choose values inside it, away from its holes.")
        return total / total_share if linear else np.exp(total / total_share)

    def _named(self, theta: np.ndarray) -> dict[str, np.ndarray]:
        return {parameter.name: theta[:, column] for column, parameter in enumerate(self.parameters)}
