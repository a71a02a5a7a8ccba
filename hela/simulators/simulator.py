"""The parts together. Training, diagnostics and plots know nothing beyond this."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hela.grids.priors import cut_note
from hela.request import AUTO, Request
from hela.simulators.parts import Axis, Effect, Instrument, Model, Noise, Part, Prior, Tails
from hela.threads import chunks, map_in_threads

PRIOR_SAMPLES = 4000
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
    def has_model_error(self) -> bool:
        return getattr(self.request, "model_error", AUTO) != AUTO

    @property
    def width(self) -> int:
        return len(self.noise.error) + self.noise.extra_columns

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed, and which ranges were cut."""
        notes = [*self.instrument.notes, *(note for part in self._parts for note in part.notes)]
        for each in self.prior.parameters:
            asked = self.request.priors.get(each.name) if self.request else None
            if asked and asked != (each.low, each.high):
                notes.append(cut_note(each.name, asked, (each.low, each.high)))
        return tuple(notes)

    def signal(self, theta: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
        """The data before their noise. Without `rng` they hold no model error either."""
        return self.instrument(self.emitted(theta, rng))

    def emitted(self, theta: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
        """What reaches the instrument."""
        effects = [effect for effect in self.effects if rng is not None or not effect.is_random]
        values = self.prior.values(theta)
        for effect in effects:
            values = effect.shift(values, rng)
        flux = self.model(values, rng)
        for effect in effects:
            flux = effect(flux, values, rng)
        return flux

    def roughened(self) -> "Simulator":
        """With several times the model error."""
        return replace(self, effects=tuple(effect.roughened() for effect in self.effects))

    def simulate(self, theta: np.ndarray, rng: np.random.Generator, tails: Tails = "gaussian") -> np.ndarray:
        return self.observed(self.signal(theta, rng), rng, tails)

    def observed(self, signal: np.ndarray, rng: np.random.Generator, tails: Tails) -> np.ndarray:
        return self.instrument.normalised(self.noise(signal, rng, tails))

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

    @cached_property
    def prior_samples(self) -> dict[str, np.ndarray]:
        return self.columns(self.prior.draw(PRIOR_SAMPLES, np.random.default_rng(0)))

    def columns(self, theta: np.ndarray) -> dict[str, np.ndarray]:
        """Each free parameter, and then each derived quantity."""
        free = dict(zip(self.names, theta.T, strict=True))
        return free | {name: column for name, column in self.derived(theta).items() if name not in free}

    @property
    def _parts(self) -> tuple[Part, ...]:
        return self.model, *self.effects, self.prior
