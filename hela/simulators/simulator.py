"""What every simulator offers. Training, diagnostics, plots and storage know nothing beyond it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from hela.errors import InputError
from hela.settings import Method
from hela.simulators.parameter import Parameter
from hela.threads import chunks, map_in_threads

Tails = Literal["gaussian", "cauchy"]
HELD_OUT = 1000


@dataclass(frozen=True, eq=False)
class Simulations:
    parameters: np.ndarray
    """(n, parameters)"""
    data: np.ndarray
    """(n, points) float32"""

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, rows: Any) -> "Simulations":
        return Simulations(self.parameters[rows], self.data[rows])


@dataclass(frozen=True, eq=False)
class Axis:
    """How to draw a data vector."""

    values: np.ndarray
    label: str
    data_label: str
    segment: np.ndarray
    """Lines break where this number changes."""
    is_wavelength: bool = False
    """Whether `values` are in um, so that masks apply to them."""
    details: Mapping[str, np.ndarray] = field(default_factory=dict)
    """More columns that describe each point, such as its species, template and velocity."""


@dataclass(frozen=True)
class Source:
    """The models behind a simulator."""

    name: str
    title: str
    citation: str = ""
    checksum: str = ""


class Simulator(ABC):
    """Subclasses are frozen dataclasses of arrays and plain values, so that `hela.retrieval.storage` can keep them."""

    parameters: tuple[Parameter, ...]
    sources: tuple[Source, ...]
    notes: tuple[str, ...]
    """What was assumed. Every result repeats them."""

    @property
    @abstractmethod
    def axis(self) -> Axis: ...

    @property
    @abstractmethod
    def error(self) -> np.ndarray:
        """(points,): the 1-sigma noise of a data vector."""

    @abstractmethod
    def observe(self, observation: Any) -> np.ndarray:
        """(points,): the data vector of an observation."""

    @abstractmethod
    def model(self, theta: np.ndarray) -> np.ndarray:
        """(n, points): noise-free data at the covered parameters `theta` (n, parameters)."""

    @abstractmethod
    def simulate(self, theta: np.ndarray, rng: np.random.Generator, tails: Tails = "gaussian") -> np.ndarray:
        """(n, points) float32: data with everything that the recipe adds."""

    @abstractmethod
    def digest(self, data: np.ndarray) -> np.ndarray:
        """(n, a few dozen): data condensed for the fit check, so that Euclidean distance means unlikeness."""

    @property
    @abstractmethod
    def regions(self) -> Mapping[str, np.ndarray]:
        """The columns of the digest that make up each named region: a wavelength band, or a species."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    @property
    def bounds(self) -> np.ndarray:
        """(2, parameters): the priors' lower and upper ends."""
        return np.array([(parameter.low, parameter.high) for parameter in self.parameters]).T

    def covers(self, theta: np.ndarray, *, bridge_holes: bool = True) -> np.ndarray:
        """(n,): where there is a model to be had."""
        return ((theta >= self.bounds[0]) & (theta <= self.bounds[1])).all(axis=1)

    def adapt(self, method: Method) -> Method:
        """The method with the numbers of trees and simulations that suit this kind of data."""
        return method

    def without_model_error(self) -> "Simulator":
        """The simulator of mocks that follow the models exactly, with the instrument's true noise."""
        return self

    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """(n, parameters) from the prior: uniform over what is covered."""
        found = np.empty((0, len(self.parameters)))
        for _ in range(100):
            theta = rng.uniform(self.bounds[0], self.bounds[1], size=(max(n, 1000), len(self.parameters)))
            found = np.concatenate([found, theta[self.covers(theta)]])
            if len(found) >= n:
                return found[:n]
        raise InputError("The grid has almost no models within these priors. Change a range or a fixed value.")

    def run(self, theta: np.ndarray, rng: np.random.Generator, tails: Tails = "gaussian") -> Simulations:
        """`simulate` on all cores, with the same result on any number of them."""
        blocks, data = chunks(len(theta), 1024), np.empty((len(theta), len(self.axis.values)), np.float32)

        def fill(job: tuple[slice, np.random.Generator]) -> None:
            data[job[0]] = self.simulate(theta[job[0]], job[1], tails)

        map_in_threads(fill, zip(blocks, rng.spawn(len(blocks)), strict=True))
        return Simulations(theta, data)

    def training_sets(self, n: int, rng: np.random.Generator) -> tuple[Simulations, Simulations]:
        """About `n` simulations to train on, and HELD_OUT of other models to test on."""
        return self.run(self.draw(n, rng), rng), self.run(self.draw(HELD_OUT, rng), rng)

    def features(self, data: np.ndarray) -> np.ndarray:
        """What the forest sees."""
        return data

    def point_importances(self, importances: np.ndarray) -> np.ndarray | None:
        """(..., points) from (..., features), or None if a feature belongs to no one point."""
        return importances

    def linearised(self, data: np.ndarray) -> np.ndarray:
        """The data in a form on which the parameters depend about linearly. Summaries are fitted to it."""
        return np.arcsinh(data / self.error.astype(np.float32))

    def derived(self, theta: np.ndarray) -> dict[str, np.ndarray]:
        """Quantities that follow from each sample."""
        return {}

    def cautions(self, data: np.ndarray, medians: Mapping[str, float]) -> list[str]:
        """What this kind of data adds to the fit check, as whole sentences."""
        return []


def unit_noise(rng: np.random.Generator, shape: tuple[int, ...], tails: Tails) -> np.ndarray:
    return (
        rng.standard_cauchy(shape).astype(np.float32) if tails == "cauchy" else rng.standard_normal(shape, np.float32)
    )
