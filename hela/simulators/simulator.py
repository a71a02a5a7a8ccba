"""The parts together. Training, diagnostics and plots know nothing beyond this."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hela.request import Request
from hela.simulators.parts import Axis, Effect, Instrument, Model, Noise, Part, Prior, Tails
from hela.threads import chunks, map_in_threads

PUBLISHED_TREES = 1000  # of the original HELA, and of Fisher et al. (2020)


@dataclass(frozen=True, eq=False)
class Simulations:
    parameters: np.ndarray  # (n, parameters)
    data: np.ndarray  # (n, points) float32

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, rows: Any) -> "Simulations":
        return Simulations(self.parameters[rows], self.data[rows])


@dataclass(frozen=True, eq=False)
class Simulator:
    """Data vectors (n, points) for rows of free parameters, `theta` (n, parameters)."""

    request: Request | None  # None for a ready-made dataset
    prior: Prior
    model: Model
    effects: tuple[Effect, ...]
    instrument: Instrument
    noise: Noise
    usual_simulations: int = 20_000
    most_usual_trees: int = 10_000

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.prior.parameters)

    @property
    def axis(self) -> Axis:
        return self.instrument.axis

    @property
    def width(self) -> int:
        return len(self.noise.error) + self.noise.extra_columns

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed, and which ranges were cut."""
        notes = [*self.instrument.notes, *self.model.notes]
        for each in self.prior.parameters:
            asked = self.request.priors.get(each.name) if self.request else None
            if asked and asked != (each.low, each.high):
                notes.append(
                    f"The range of {each.name}, {asked[0]:g} to {asked[1]:g}, was cut to {each.low:g} to "
                    f"{each.high:g}, where there are models."
                )
        return tuple(notes)

    def signal(self, theta: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
        """The data before their noise. Without `rng` they hold no model error either."""
        effects = [effect for effect in self.effects if rng is not None or not effect.is_random]
        values = self.prior.values(theta)
        for effect in effects:
            values = effect.shift(values, rng)
        flux = self.model(values, rng)
        for effect in effects:
            flux = effect(flux, values, rng)
        return self.instrument(flux)

    def simulate(self, theta: np.ndarray, rng: np.random.Generator, tails: Tails = "gaussian") -> np.ndarray:
        return self.instrument.normalised(self.noise(self.signal(theta, rng), rng, tails))

    def run(self, theta: np.ndarray, rng: np.random.Generator, tails: Tails = "gaussian") -> Simulations:
        """`simulate` on all cores, with the same result on any number of them."""
        blocks = chunks(len(theta), 1024)
        data = np.empty((len(theta), self.width), np.float32)

        def fill(job: tuple[slice, np.random.Generator]) -> None:
            data[job[0]] = self.simulate(theta[job[0]], job[1], tails)

        map_in_threads(fill, zip(blocks, rng.spawn(len(blocks)), strict=True))
        return Simulations(theta, data)

    def training_sets(self, n: int, rng: np.random.Generator) -> tuple[Simulations, Simulations]:
        """`n` simulations to train on, and some of other models to test on."""
        training, held_out = self.prior.training_draws(n, rng)
        return self.run(training, rng), self.run(held_out, rng)

    def log_likelihood(self, theta: np.ndarray, data: np.ndarray) -> np.ndarray:
        """(n,) up to a constant, and -inf where there is no model. It is Gaussian, and has no model error."""
        covered, values = self.prior.covers(theta), np.full(len(theta), -np.inf)
        if covered.any():
            model = self.noise.whiten(self.signal(theta[covered]))
            residual = self.noise.whiten(data[None]) - model
            chi_square = np.einsum("ij,ij->i", residual, residual)
            variance = 1.0 if self.instrument.is_shape else self.noise.scale_error**2
            if variance:  # the flux scale is a Gaussian nuisance, integrated out
                widening = 1 + variance * np.einsum("ij,ij->i", model, model)
                chi_square += np.log(widening) - variance * np.einsum("ij,ij->i", residual, model) ** 2 / widening
            values[covered] = -chi_square / 2
        return values

    def derived(self, theta: np.ndarray) -> dict[str, np.ndarray]:
        values = self.prior.values(theta)
        return {name: column for part in self._parts for name, column in part.derived(values).items()}

    def cautions(self, data: np.ndarray, medians: Mapping[str, float]) -> list[str]:
        return [caution for part in self._parts for caution in part.cautions(data, medians)]

    @property
    def _parts(self) -> tuple[Part, ...]:
        return self.prior, self.model, *self.effects
