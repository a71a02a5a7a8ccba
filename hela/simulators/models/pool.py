"""Surface spectra at any parameters, from one grid or a blend of several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hela.errors import InputError
from hela.grids.grid import Constraint, Grid
from hela.grids.interpolation import Interpolator
from hela.grids.priors import resolve_priors, within
from hela.simulators.parameter import Parameter
from hela.simulators.parts import Model, Values
from hela.spectra.sampling import Sampling

BLEND = 0.4  # the Dirichlet concentration of the grids' weights: most blends stay close to one grid
FINER_GRAVITIES = 10
HELD_OUT_MODELS = 0.2
SPARSE = 0.6
FADE = 0.25  # in ln Teff, over which a grid leaves an averaged pool at the ends of its range
_FAINTEST = 1e-30


@dataclass(frozen=True, eq=False)
class Member:
    """One grid's models on an instrument's points."""

    interpolator: Interpolator
    flux: np.ndarray  # (models, points)
    priors: Mapping[str, Constraint]

    @classmethod
    def of(cls, grid: Grid, sampling: Sampling, chosen: Mapping[str, Constraint]) -> "Member":
        priors = resolve_priors(grid, chosen)
        interpolator, rows = Interpolator.within(grid, priors)
        for name, axis in zip(interpolator.names, interpolator.axes, strict=True):  # fixed values leave fewer models
            owner = f"At these fixed values, {grid.label}"
            priors[name] = within(name, priors[name], axis[0], axis[-1], owner, is_default=name not in chosen)
        flux = sampling.models(grid.wavelength, grid.flux[rows], grid.fwhm)
        return cls(interpolator, np.ascontiguousarray(np.maximum(flux, _FAINTEST)), priors)

    @cached_property
    def log_flux(self) -> np.ndarray:
        return np.log(self.flux)

    def axis(self, name: str) -> np.ndarray:
        return self.interpolator.axes[self.interpolator.names.index(name)]

    def locate(self, values: Values, rng: np.random.Generator | None = None) -> np.ndarray:
        """(n, axes). A parameter that is not in `values` is drawn from its prior or, without `rng`, is central."""
        at = np.empty((len(next(iter(values.values()))), len(self.interpolator.names)))
        for axis, name in enumerate(self.interpolator.names):
            if name in values:
                at[:, axis] = values[name]
            else:
                low, high = np.broadcast_to(np.array(self.priors[name]), 2)
                at[:, axis] = (low + high) / 2 if rng is None else rng.uniform(low, high, len(at))
        return at

    def nodes(self, parameters: Sequence[Parameter]) -> np.ndarray:
        """The published training models: the grid's own values, with ten times as many gravities."""
        names, axes = self.interpolator.names, []
        if self.interpolator.is_scattered and all(each.name in names for each in parameters):
            return self.interpolator.points[:, [names.index(each.name) for each in parameters]]
        for each in parameters:
            axis = self.axis(each.name) if each.name in names else np.empty(0)
            if each.name == "logg" and len(axis):
                finer = np.arange((len(axis) - 1) * FINER_GRAVITIES + 1) / FINER_GRAVITIES
                axis = np.interp(finer, np.arange(len(axis)), axis)
            low, high = np.broadcast_to(np.array(self.priors.get(each.name, (each.low, each.high))), 2)
            inside = axis[(axis >= low) & (axis <= high)]
            axes.append(inside if len(inside) > 1 else np.array([low, high]))
        return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes)) if axes else np.empty((1, 0))


@dataclass(frozen=True, eq=False)
class Pool(Model):
    """It interpolates ln flux in each grid, or the flux itself if `linear`, and blends the grids that have a model.

    A parameter is retrieved if it is free in every grid, or was freed on request. Any other keeps each grid's prior.
    """

    members: tuple[Member, ...]
    linear: bool = False
    averaged: bool = (
        False  # one smooth mean of the grids instead of random blends, where model error is measured from it
    )

    @classmethod
    def of(cls, grids: Sequence[Grid], sampling: Sampling, chosen: Mapping[str, Constraint]) -> "Pool":
        members = tuple(Member.of(grid, sampling, chosen) for grid in grids)
        parameters, fixed, notes = [], {}, []
        for name in dict.fromkeys(name for member in members for name in member.priors):
            priors = [member.priors[name] for member in members if name in member.priors]
            spans = [prior for prior in priors if isinstance(prior, tuple)]
            if len(spans) == len(members) or (spans and name in chosen):
                parameters.append(Parameter(name, min(low for low, _ in spans), max(high for _, high in spans)))
            elif spans:
                notes.append(f"{name} is not free in every grid, so it was averaged over. A range would retrieve it.")
            elif isinstance(priors[0], float) and len(set(priors)) == 1:
                fixed[name] = priors[0]
            if name in chosen and (lacking := [grid.label for grid in grids if name not in grid.parameter_names]):
                notes.append(f"The models of {' and '.join(lacking)} have no {name}, and do not change with it.")
        pool = cls(tuple(grid.provenance for grid in grids), tuple(parameters), fixed, (), members)
        rng = np.random.default_rng(0)
        box = {each.name: rng.uniform(each.low, each.high, 1000) for each in parameters}
        if box and (share := pool.covers(box).mean()) < SPARSE:
            notes.append(f"There are models for only {share:.0%} of these priors, and the posterior keeps to those.")
        return replace(pool, notes=tuple(notes))

    def __call__(self, values: Values, rng: np.random.Generator | None) -> np.ndarray:
        total = total_share = np.zeros(1, np.float32)
        rng = None if self.averaged else rng
        for member in self.members:
            at = member.locate(values, rng)
            weights, covered = member.interpolator.weights(at)
            if rng is not None and not covered.all():
                weights, covered = member.interpolator.weights(np.where(covered[:, None], at, member.locate(values)))
            blend = self._usual_share(member, values) if rng is None else rng.gamma(BLEND, size=len(at)) + 1e-12
            share = (covered * blend).astype(np.float32)[:, None]
            total = total + share * (weights.astype(np.float32) @ (member.flux if self.linear else member.log_flux))
            total_share = total_share + share
        if not total_share.all():
            raise InputError("The grid has no model at these parameters. Choose values inside it, away from its holes.")
        return total / total_share if self.linear else np.exp(total / total_share)

    def shares(self, values: Values) -> np.ndarray:
        """(grids, n): each grid's usual part in the blend, or zeros where none has a model."""
        parts = np.array(
            [each.interpolator.covers(each.locate(values)) * self._usual_share(each, values) for each in self.members]
        )
        return parts / np.maximum(parts.sum(axis=0), 1e-12)

    def _usual_share(self, member: Member, values: Values) -> Any:
        if not self.averaged:
            return 1
        coldest, hottest = member.axis("teff")[[0, -1]]
        return np.clip(np.log(np.minimum(values["teff"] / coldest, hottest / values["teff"])) / FADE, 1e-3, 1)

    def covers(self, values: Values, *, bridge_holes: bool = True) -> np.ndarray:
        found = [each.interpolator.covers(each.locate(values), bridge_holes=bridge_holes) for each in self.members]
        return np.any(found, axis=0)

    def split_nodes(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        nodes = np.unique(np.concatenate([member.nodes(self.parameters) for member in self.members]), axis=0)
        if len(nodes) >= 5:
            values = {each.name: column for each, column in zip(self.parameters, nodes.T, strict=True)}
            inside = [(each.low <= values[each.name]) & (values[each.name] <= each.high) for each in self.parameters]
            nodes = rng.permutation(nodes[self.covers(values) & np.all(inside, axis=0)])
        if len(nodes) < 5:
            raise InputError("These priors hold fewer than five models, too few for method paper. Widen them.")
        n_held_out = round(HELD_OUT_MODELS * len(nodes))
        return nodes[n_held_out:], nodes[:n_held_out]
