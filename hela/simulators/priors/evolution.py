"""Dwarfs as evolution makes them: a mass and an age, and from those the temperature, the gravity and the radius."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree

from hela.errors import InputError
from hela.grids.priors import cut_note, within
from hela.grids.tracks import LIMITS, evolved
from hela.simulators.effects.dilution import LOG_JUPITER_GRAVITY
from hela.simulators.parameter import Parameter
from hela.simulators.parts import Prior, Values

MASSES = (2.0, 314.0)  # Jupiter masses, log-uniform
YOUNG_AGES, FIELD_AGES, YOUNG_SHARE = (0.006, 0.3), (0.3, 10.0), 0.2  # Gyr, each log-uniform
RADIUS_SCATTER = 0.04
POPULATION = 60_000
FEWEST = 100  # of the population within the priors
_NEAR = np.array([0.03, 0.05, 0.08])  # in ln Teff, log g and ln f: about as far as each other


class Population(NamedTuple):
    mass: np.ndarray
    age: np.ndarray
    teff: np.ndarray
    radius: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True, eq=False)
class EvolutionPrior(Prior):
    """Masses and ages are weighted to be even in ln Teff. Any parameter but teff, logg and f stays uniform."""

    population: Population
    mass: Any  # the request's range or value, or None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, request: Any, box: Prior) -> Self:
        """Within the `box` of the model's parameters, whose range of f becomes that of the tracks' radii."""
        given = {
            name: within(name, request.priors[name], *LIMITS[name], "Evolution")
            for name in LIMITS
            if name in request.priors
        }
        mass, age = given.get("mass"), given.get("age")
        every, ends = _population(request.evolution, mass, age), {each.name: each for each in box.parameters}
        logg = LOG_JUPITER_GRAVITY + np.log10(every.mass / every.radius**2)
        inside = (every.teff >= ends["teff"].low) & (every.teff <= ends["teff"].high)
        inside &= (logg >= ends["logg"].low) & (logg <= ends["logg"].high)
        if inside.sum() < FEWEST:
            raise InputError(
                "Evolution makes almost no dwarfs within these priors and this grid. Widen a range, or take the "
                "uniform prior (evolution=None, --evolution none)."
            )
        population = Population(*(column[inside] for column in every))
        ends["teff"] = _shrunk(ends["teff"], population.teff.min(), population.teff.max())
        smallest, largest = float(population.radius.min()), float(population.radius.max())
        ends["f"] = Parameter("f", round(0.75 * smallest**2, 2), round(1.35 * largest**2, 2))
        notes = [f"The prior is evolutionary, from the {request.evolution} tracks. Mass, radius and age lean on it."]
        notes += [
            cut_note(name, request.priors[name], cut) for name, cut in given.items() if cut != request.priors[name]
        ]
        return cls(box.model, tuple(ends.values()), box.fixed, population, mass, tuple(notes))

    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return self._draw_with_ages(n, rng)[0]

    def admits(self, theta: np.ndarray) -> np.ndarray:
        if not isinstance(self.mass, tuple):
            return super().admits(theta)
        values = self.values(theta)
        mass = 10 ** (values["logg"] - LOG_JUPITER_GRAVITY) * values["f"]
        return (mass >= self.mass[0]) & (mass <= self.mass[1])

    def log_density(self, theta: np.ndarray) -> np.ndarray:
        """Of a mixture of Gaussians that is fitted to draws."""
        values = self.values(theta)
        return self._mixture.score_samples(self._position(values)) - np.log(values["teff"] * values["f"])

    def derived(self, values: Values) -> dict[str, np.ndarray]:
        """The age of the nearest draw. An old star's cannot be read from its place, and so comes out as its prior."""
        tree, ages = self._ages
        return {"age": ages[tree.query(self._position(values))[1]]}

    def _draw_with_ages(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        population, names = self.population, [each.name for each in self.parameters]
        found, ages, count = np.empty((0, len(names))), np.empty(0), max(n + n // 4, 1000)
        for _ in range(100):
            rows = rng.choice(len(population.mass), count, p=population.weight / population.weight.sum())
            theta = rng.uniform(self.bounds[0], self.bounds[1], size=(count, len(names)))
            f = (population.radius[rows] * np.exp(RADIUS_SCATTER * rng.standard_normal(count))) ** 2
            theta[:, names.index("teff")] = population.teff[rows]
            theta[:, names.index("logg")] = LOG_JUPITER_GRAVITY + np.log10(population.mass[rows] / f)
            theta[:, names.index("f")] = f
            covered = self.covers(theta)
            found, ages = np.concatenate([found, theta[covered]]), np.r_[ages, population.age[rows][covered]]
            if len(found) >= n:
                return found[:n], ages[:n]
        raise InputError("The grid has almost no models where evolution makes dwarfs. Change a range or a fixed value.")

    @cached_property
    def _ages(self) -> tuple[KDTree, np.ndarray]:
        theta, ages = self._draw_with_ages(10_000, np.random.default_rng(0))
        return KDTree(self._position(self.values(theta))), ages

    @cached_property
    def _mixture(self) -> Any:
        from sklearn.mixture import GaussianMixture

        return GaussianMixture(32, reg_covar=0.01, random_state=0).fit(self._ages[0].data)

    @staticmethod
    def _position(values: Values) -> np.ndarray:
        return np.column_stack([np.log(values["teff"]), values["logg"], np.log(values["f"])]) / _NEAR


def _shrunk(parameter: Parameter, low: float, high: float) -> Parameter:
    """To where the tracks end, if they fall short of the model, so that a posterior that piles up there is named."""
    if low > 1.03 * parameter.low:
        parameter = replace(parameter, low=float(np.floor(low)))
    return replace(parameter, high=float(np.ceil(high))) if high < 0.97 * parameter.high else parameter


@lru_cache(maxsize=8)
def _population(tracks: str, mass: Any, age: Any) -> Population:
    """A given mass or age conditions the population, so the weights stay those of the whole one."""
    rng = np.random.default_rng(0)
    young = rng.random(POPULATION) < YOUNG_SHARE
    ages = (
        _log_uniform(age, rng) if age else np.where(young, _log_uniform(YOUNG_AGES, rng), _log_uniform(FIELD_AGES, rng))
    )
    masses = _log_uniform(mass or MASSES, rng)
    teff, radius = evolved(tracks, masses, ages, rng)
    known = np.isfinite(teff)
    whole = _population(tracks, None, None).teff if mass or age else teff[known]
    counts, edges = np.histogram(np.log(whole), 40)
    density = np.interp(np.log(teff[known]), (edges[1:] + edges[:-1]) / 2, np.maximum(counts, 0.1 * counts.mean()))
    return Population(masses[known], ages[known], teff[known], radius[known], 1 / density)


def _log_uniform(ends: Any, rng: np.random.Generator) -> np.ndarray:
    low, high = np.log(np.broadcast_to(ends, 2))
    return np.exp(rng.uniform(low, high, POPULATION))
