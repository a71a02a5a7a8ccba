"""The CCF grid: a planet's transit in ppm, as CCF-sequences or as pixels (Fisher et al. 2020)."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hela.errors import InputError
from hela.grids.grid import Constraint, Provenance
from hela.highres.correlation import VELOCITIES
from hela.highres.sequences import MAX_DELTA_KP, MAX_VSYS
from hela.highres.setup import Planet
from hela.highres.store import FORMAT_VERSION
from hela.highres.table import LOG_METALLICITIES, NODES, TEMPERATURES
from hela.highres.transit import Atmosphere
from hela.simulators.parts import Model, Values

LIMITS = {
    "temperature": (3000.0, 6000.0),
    "log_metallicity": (-1.0, 2.0),
    "vsys": (-MAX_VSYS, MAX_VSYS),
    "delta_kp": (0.0, MAX_DELTA_KP),
}
DEFAULTS: dict[str, Constraint] = {**LIMITS, "vsys": 0.0, "delta_kp": 0.0}
CITATION = "Fisher et al. 2020; lines from Kurucz 2017; chemistry from FastChem, Stock et al. 2018; H- from John 1988"
CCF_GRID = Provenance("ccf", "CCF grid", CITATION, f"version {FORMAT_VERSION}")
_NODES = {"temperature": TEMPERATURES, "log_metallicity": LOG_METALLICITIES}
_EXCESS = 3.5  # sigma, in any of a species' 16 closely correlated CCFs


@dataclass(frozen=True, eq=False)
class TransitModel(Model):
    planet: Planet
    table: Any  # a SequenceGrid of the templates of `species` or, with no species, a ModelTable of pixels
    species: tuple[str, ...]

    def __call__(self, values: Values, rng: np.random.Generator | None) -> np.ndarray:
        return self.table(np.column_stack([values[name] for name in LIMITS]))

    def split_nodes(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A chequerboard. The edges train, as a forest cannot extrapolate."""
        on_nodes = [(each, _NODES[each.name]) for each in self.parameters if each.name in _NODES]
        axes = [nodes[(nodes >= each.low) & (nodes <= each.high)] for each, nodes in on_nodes]
        if not axes:
            return np.empty((1, 0)), np.empty((1, 0))
        is_test = np.zeros([len(axis) for axis in axes], bool)
        interior = (slice(1, -1),) * len(axes)
        is_test[interior] = np.indices(is_test.shape).sum(axis=0)[interior] % 2
        if not is_test.any():
            raise InputError("These priors hold too few models for method paper to keep some for testing. Widen them.")
        models = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        return models[~is_test], models[is_test]

    def cautions(self, data: np.ndarray, medians: Mapping[str, float]) -> list[str]:
        cautions, values = [], {**self.fixed, **medians}
        if Atmosphere.of(self.planet, values["temperature"], values["log_metallicity"]).unbound:
            cautions.append(
                "At the median parameters the planet cannot hold its atmosphere. The models are hydrostatic, so their "
                "line depths there are not physical."
            )
        if not self.species:
            return cautions
        observed, strongest = self._strengths(data[None])[0], self._strengths(self._nodes).max(axis=0)
        for name, seen, most in zip(self.species, observed, strongest, strict=True):
            worst = (seen - most).argmax()
            if (excess := seen[worst] - most[worst]) > _EXCESS:
                cautions.append(
                    f"{name} is stronger than in any model: up to {seen[worst] / most[worst]:.1f} times the strongest, "
                    f"{excess:.0f} sigma above it. The models lack some physics, such as an outflow, so the "
                    f"{'result' if 'temperature' in self.fixed else 'temperature'} cannot be trusted."
                )
        return cautions

    @cached_property
    def _nodes(self) -> np.ndarray:
        """Every model of the grid, in the middle of the prior on vsys and as sharp as that on delta_kp allows."""
        ends = {name: (value, value) for name, value in self.fixed.items()}
        ends |= {each.name: (each.low, each.high) for each in self.parameters}
        velocities = [sum(ends["vsys"]) / 2, ends["delta_kp"][0]]
        return self.table(np.column_stack([NODES, np.tile(velocities, (len(NODES), 1))]))

    def _strengths(self, data: np.ndarray) -> np.ndarray:
        """(n, species, templates): each CCF weighted by the mean model's, in sigmas of the true noise."""
        weights = (self._nodes.mean(axis=0) / self.table.noise).astype(np.float32).reshape(-1, 1, len(VELOCITIES))
        factor = self.table.correlation_factor.reshape(len(weights), len(VELOCITIES), -1)
        sums = np.einsum("ntv,tv->nt", (data / self.table.noise).reshape(len(data), len(weights), -1), weights[:, 0])
        return (sums / np.linalg.norm(weights @ factor, axis=(1, 2))).reshape(len(data), len(self.species), -1)
