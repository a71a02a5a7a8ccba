"""The parts of a simulator, in the order in which they act: prior, model, effects, instrument and noise."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np

from hela.grids.grid import Constraint, Provenance
from hela.simulators.parameter import Parameter
from hela.spectra.spectrum import Spectrum

Values = Mapping[str, np.ndarray]
"""Each parameter's values (n,), fixed ones included."""
Tails = Literal["gaussian", "cauchy"]
HELD_OUT = 1000


@dataclass(frozen=True, eq=False)
class Axis:
    """How to draw a data vector."""

    values: np.ndarray
    label: str
    data_label: str
    segment: np.ndarray  # lines break where this number changes
    is_wavelength: bool = False  # whether `values` are in um, so that masks apply to them
    details: Mapping[str, np.ndarray] = field(default_factory=dict)  # such as each point's species and velocity


class Part:
    notes: Any = ()  # what it assumes, as whole sentences

    def derived(self, values: Values) -> dict[str, np.ndarray]:
        """Quantities that follow from each sample."""
        return {}

    def cautions(self, data: np.ndarray, medians: Mapping[str, float]) -> list[str]:
        """What this part adds to the fit check, as whole sentences."""
        return []


@dataclass(frozen=True, eq=False)
class Model(Part, ABC):
    """Noise-free spectra on an instrument's points."""

    grids: tuple[Provenance, ...]
    parameters: tuple[Parameter, ...]  # the free ones
    fixed: Mapping[str, float]
    notes: tuple[str, ...] = field()

    @abstractmethod
    def __call__(self, values: Values, rng: np.random.Generator | None) -> np.ndarray:
        """(n, points) float32. Without `rng`, whatever is otherwise random takes its central value."""

    def covers(self, values: Values, *, bridge_holes: bool = True) -> Any:
        """(n,): where there is a model to be had. True if everywhere."""
        return True

    def split_nodes(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The published training and test models, (models, k) each, in the first k free parameters."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Prior(Part, ABC):
    """A distribution over the free parameters of the model and the effects. `theta` is (n, parameters)."""

    model: Model
    parameters: tuple[Parameter, ...]
    fixed: Mapping[str, float]

    @classmethod
    def of(cls, request: Any, box: "Prior") -> Self:
        """From the uniform `box` of the request's ranges."""
        return cls(box.model, box.parameters, box.fixed)

    @abstractmethod
    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """`theta` at which the model has spectra."""

    def training_draws(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """`n` rows to train on, and about HELD_OUT others to test on."""
        return self.draw(n, rng), self.draw(HELD_OUT, rng)

    def admits(self, theta: np.ndarray) -> np.ndarray:
        """(n,): which rows meet whatever it demands beyond its bounds."""
        return np.ones(len(theta), bool)

    def log_density(self, theta: np.ndarray) -> np.ndarray:
        """(n,) up to a constant."""
        return np.zeros(len(theta))

    @cached_property
    def bounds(self) -> np.ndarray:
        """(2, parameters): the lower and the upper ends."""
        return np.array([(parameter.low, parameter.high) for parameter in self.parameters]).T

    def values(self, theta: np.ndarray) -> Values:
        free = {parameter.name: column for parameter, column in zip(self.parameters, theta.T, strict=True)}
        return free | {name: np.full(len(theta), value) for name, value in self.fixed.items()}

    def covers(self, theta: np.ndarray, *, bridge_holes: bool = True) -> np.ndarray:
        inside = ((theta >= self.bounds[0]) & (theta <= self.bounds[1])).all(axis=1)
        return inside & self.model.covers(self.values(theta), bridge_holes=bridge_holes)


@dataclass(frozen=True, eq=False)
class Effect(Part, ABC):
    """Something that alters a dwarf's flux between the model and the instrument."""

    limits: ClassVar[Mapping[str, tuple[float, float]]] = {}  # of each parameter that it brings
    defaults: ClassVar[Mapping[str, Constraint]] = {}  # their priors, unless the request has others
    is_random: ClassVar[bool] = False  # if so, it is left out of noise-free models and of the likelihood

    request: Any
    model: Model
    wavelength: np.ndarray  # (points,) um

    @property
    def applies(self) -> bool:
        return any(name in self.request.priors for name in self.limits)

    def roughened(self) -> Self:
        return self

    def shift(self, values: Values, rng: Any) -> Values:
        """The values at which the model is read."""
        return values

    @abstractmethod
    def __call__(self, flux: np.ndarray, values: Values, rng: Any) -> np.ndarray:
        """`flux` (n, points), altered."""


class Instrument:
    """What turns a model's flux, or an observed spectrum, into a data vector."""

    axis: Axis
    notes: tuple[str, ...]
    is_shape = False  # whether the data are normalised

    def __call__(self, flux: np.ndarray) -> np.ndarray:
        return flux

    def normalised(self, data: np.ndarray) -> np.ndarray:
        """Noisy data, scaled in place as observed ones are."""
        return data

    def observe(self, spectrum: Spectrum, request: Any, has_distance: bool) -> tuple[Self, np.ndarray]:
        """The instrument as it is for this spectrum, and the data vector. One that is unlike its own is refused."""
        raise NotImplementedError


class Noise(ABC):
    error: np.ndarray  # (points,) 1 sigma
    scale_error: float = 0.0  # the fractional error that all points share
    extra_columns = 0  # what it appends to a data vector, for an estimator to read

    @abstractmethod
    def __call__(self, signal: np.ndarray, rng: np.random.Generator, tails: Tails) -> np.ndarray:
        """`signal` (n, points) with noise, as float32."""

    def whiten(self, data: np.ndarray) -> np.ndarray:
        """(n, components) whose noise is independent and of unit variance."""
        return data / self.error
