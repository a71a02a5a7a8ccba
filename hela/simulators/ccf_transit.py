"""What the two simulators of a high-resolution transit share: priors, the published split, and reading a spectrum."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hela.errors import InputError
from hela.highres.measurement import fingerprint
from hela.highres.observation import Observation
from hela.highres.sequences import MAX_DELTA_KP, MAX_VSYS
from hela.highres.setup import Conventions, Instrument, Planet
from hela.highres.store import FORMAT_VERSION
from hela.highres.table import LOG_METALLICITIES, TEMPERATURES
from hela.highres.transit import Atmosphere
from hela.settings import METHODS, Recipe, Settings
from hela.simulators.parameter import Parameter
from hela.simulators.simulator import HELD_OUT, Simulations, Simulator, Source
from hela.spectra.sampling import unmasked
from hela.spectra.spectrum import Spectrum

RANGES = {
    "temperature": (3000.0, 6000.0),
    "log_metallicity": (-1.0, 2.0),
    "vsys": (-MAX_VSYS, MAX_VSYS),
    "delta_kp": (0.0, MAX_DELTA_KP),
}
"""How far each parameter may range."""
DEFAULT_PRIORS = {**RANGES, "vsys": 0.0, "delta_kp": 0.0}
SOURCE = Source(
    "ccf",
    "CCF grid",
    "Fisher et al. 2020; lines from Kurucz 2017; chemistry from FastChem, Stock et al. 2018; H- from John 1988",
    f"version {FORMAT_VERSION}",
)
PUBLISHED_TREES = 1000
_NODES = {"temperature": TEMPERATURES, "log_metallicity": LOG_METALLICITIES}


@dataclass(frozen=True, eq=False)
class TransitSimulator(Simulator):
    """Data are in ppm of transit depth."""

    parameters: tuple[Parameter, ...]
    sources: tuple[Source, ...]
    notes: tuple[str, ...]
    recipe: Recipe
    fixed: Mapping[str, float]
    planet: Planet
    instrument: Instrument
    conventions: Conventions
    wavelength: np.ndarray
    """um, of the pixels in use, as the spectrum has them."""
    observed: np.ndarray
    """The data vector of the spectrum that this was made for."""
    observed_fingerprint: str

    @abstractmethod
    def data_of(self, observation: Observation) -> np.ndarray: ...

    def observe(self, observation: Spectrum) -> np.ndarray:
        on_pixels = _on_pixels(observation, self.wavelength)
        if fingerprint(on_pixels) == self.observed_fingerprint:
            return self.observed
        return self.data_of(Observation.of(on_pixels, self.planet, self.instrument, self.conventions))

    def without_model_error(self) -> Self:
        return replace(self, recipe="exact")

    def training_sets(self, n: int, rng: np.random.Generator) -> tuple[Simulations, Simulations]:
        if self.recipe != "published":
            return super().training_sets(n, rng)

        def noisy_copies(models: np.ndarray, count: int) -> Simulations:
            theta = self.draw(count, rng)  # the velocities stay as drawn
            theta[:, : models.shape[1]] = models[np.arange(count) % len(models)]
            return self.run(theta, rng)

        training, testing = self.split()
        return noisy_copies(training, n), noisy_copies(testing, len(testing) * -(-HELD_OUT // len(testing)))

    def split(self) -> tuple[np.ndarray, np.ndarray]:
        """The published training and test models: a chequerboard. Edges train, as a forest cannot extrapolate."""
        axes = [
            nodes[(nodes >= each.low) & (nodes <= each.high)]
            for each in self.parameters
            if (nodes := _NODES.get(each.name)) is not None
        ]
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
        values = {**self.fixed, **medians}
        if not Atmosphere.of(self.planet, values["temperature"], values["log_metallicity"]).unbound:
            return []
        return [
            "At the median parameters the planet cannot hold its atmosphere. The models are hydrostatic, so their line "
            "depths there are not physical."
        ]

    def all_parameters(self, theta: np.ndarray) -> np.ndarray:
        """(n, 4): `theta` with the fixed parameters filled in."""
        values = {**self.fixed, **dict(zip(self.names, theta.T, strict=True))}
        return np.column_stack([np.broadcast_to(values[name], len(theta)) for name in RANGES])


def resolve_priors(settings: Settings) -> tuple[tuple[Parameter, ...], dict[str, float]]:
    """The free parameters, and the values of the others."""
    if unknown := set(settings.priors) - set(RANGES):
        raise InputError(f"The CCF grid has no parameter {min(unknown)!r}. Choose from {', '.join(RANGES)}.")
    free, fixed = [], {}
    for name, (low, high) in RANGES.items():
        prior = DEFAULT_PRIORS[name] if settings.priors.get(name) is None else settings.priors[name]
        ends = np.broadcast_to(np.array(prior), 2).tolist()
        start, stop = max(ends[0], low), min(ends[1], high)
        if start > stop:
            raise InputError(f"The CCF grid's {name} runs from {low:g} to {high:g}. Choose a prior inside that.")
        if start == stop:
            fixed[name] = start
        else:
            free.append(Parameter(name, start, stop))
    if not free:
        raise InputError("Every parameter is fixed, so there is nothing to retrieve. Give one a range.")
    return tuple(free), fixed


def masked(spectrum: Spectrum, settings: Settings) -> tuple[Spectrum, Instrument]:
    """The pixels that the settings keep, and the instrument at the spectrum's own resolution if it states one."""
    kept = _only(spectrum, unmasked(spectrum.wavelength, settings.wavelength_range, settings.masks))
    if spectrum.resolution is None or settings.instrument.resolution != Instrument().resolution:
        return kept, settings.instrument
    if spectrum.resolution < 2e4:
        raise InputError(
            f"The CCF grid takes a high-resolution transmission spectrum, but {spectrum.name} has a resolving power "
            f"of {spectrum.resolution:g}. Choose another grid."
        )
    return kept, replace(settings.instrument, resolution=spectrum.resolution)


def shared_fields(spectrum: Spectrum, settings: Settings, instrument: Instrument, read: Observation) -> dict[str, Any]:
    """The fields of a TransitSimulator, but for `notes` and `observed`."""
    parameters, fixed = resolve_priors(settings)
    return {
        "parameters": parameters,
        "sources": (SOURCE,),
        "recipe": METHODS[settings.method].recipe,
        "fixed": fixed,
        "planet": settings.planet,
        "instrument": instrument,
        "conventions": replace(settings.conventions, medium=read.conventions.medium),
        "wavelength": read.wavelength,
        "observed_fingerprint": fingerprint(_on_pixels(spectrum, read.wavelength)),
    }


def _on_pixels(spectrum: Spectrum, wavelength: np.ndarray) -> Spectrum:
    tolerance = 0.05 * np.median(np.diff(wavelength))
    at = np.minimum(np.searchsorted(spectrum.wavelength, wavelength - tolerance), len(spectrum) - 1)
    if (np.abs(spectrum.wavelength[at] - wavelength) > tolerance).any():
        raise InputError(f"{spectrum.name} is not on the pixels that this retriever was trained for. Train one on it.")
    return _only(spectrum, at)


def _only(spectrum: Spectrum, pixels: np.ndarray) -> Spectrum:
    wavelength = spectrum.wavelength[pixels]
    if np.array_equal(wavelength, spectrum.wavelength):
        return spectrum
    return replace(spectrum, wavelength=wavelength, flux=spectrum.flux[pixels], error=spectrum.error[pixels])
