"""The negative control: a forest on the pixels of 400-410 nm themselves, in which noise drowns every line."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hela.errors import InputError
from hela.highres.instrument import Pixels
from hela.highres.observation import MIN_PIXELS, Observation
from hela.highres.sequences import PPM, model_spectra
from hela.highres.table import LOG_METALLICITIES, TEMPERATURES, ModelTable
from hela.progress import Progress
from hela.settings import Method, Settings
from hela.simulators.ccf_transit import PUBLISHED_TREES, TransitSimulator, masked, resolve_priors, shared_fields
from hela.simulators.simulator import Axis, Tails, unit_noise
from hela.spectra.spectrum import Spectrum

WINDOW = (0.40, 0.41)
"""um"""
_MOST_VALUES = 220_000_000  # simulations times pixels: 40 copies of each training model on HARPS-N's pixels, 0.9 GB
_DIGEST = 3  # leading components of the models


@dataclass(frozen=True, eq=False)
class DirectSimulator(TransitSimulator):
    models: ModelTable
    noise: np.ndarray

    @classmethod
    def of(cls, spectrum: Spectrum, settings: Settings, progress: Progress) -> "DirectSimulator":
        _, fixed = resolve_priors(settings)
        if fixed.get("vsys") != 0 or fixed.get("delta_kp") != 0 or settings.species != "all":
            raise InputError("The direct retrieval has no velocities and no choice of species. Leave them unset.")
        kept, instrument = masked(spectrum, settings)
        progress("Reading the spectrum (compiled on the first run only)", 0)
        observation = Observation.of(kept, settings.planet, instrument, settings.conventions)
        pixels, depth = _window(observation)
        rows = []
        for temperature in TEMPERATURES:
            rows.append(
                pixels.high_pass(model_spectra(settings.planet, instrument, pixels, temperature)(LOG_METALLICITIES)).T
            )
            progress("Computing 961 model spectra", len(rows) / len(TEMPERATURES))
        note = "This is the negative control: the forest sees the pixels of 400-410 nm, not their cross-correlations."
        return cls(
            **shared_fields(kept, settings, instrument, observation),
            notes=(*observation.notes, note),
            observed=depth,
            models=ModelTable.of(PPM * np.array(rows)),
            noise=PPM * pixels.error,
        )

    @cached_property
    def axis(self) -> Axis:
        wavelength = self.wavelength[_is_in_window(self.wavelength)]
        step = np.diff(wavelength)
        segment = np.r_[0, np.cumsum(step > 3 * np.median(step))]
        return Axis(wavelength, "Wavelength (µm)", "Excess depth (ppm)", segment, is_wavelength=True)

    @property
    def error(self) -> np.ndarray:
        return self.noise

    @property
    def regions(self) -> Mapping[str, np.ndarray]:
        return {"0.40-0.41 µm": np.arange(_DIGEST)}

    def data_of(self, observation: Observation) -> np.ndarray:
        if _is_in_window(observation.wavelength).sum() != len(self.noise):
            raise InputError("Some pixels that this retriever reads are unusable in this spectrum. Train one on it.")
        return _window(observation)[1]

    def adapt(self, method: Method) -> Method:
        trees = PUBLISHED_TREES if self.recipe == "published" else method.trees
        return replace(method, trees=trees, simulations=min(_MOST_VALUES // len(self.noise), 21_640))

    def model(self, theta: np.ndarray) -> np.ndarray:
        return self.models(self.all_parameters(theta)[:, :2])

    def simulate(self, theta: np.ndarray, rng: np.random.Generator, tails: Tails = "gaussian") -> np.ndarray:
        return self.model(theta) + unit_noise(rng, (len(theta), len(self.noise)), tails) * self.noise.astype(np.float32)

    def digest(self, data: np.ndarray) -> np.ndarray:
        leading = self.models.components[-_DIGEST:]
        filters = leading * np.sign(leading @ self.model(self.bounds.mean(axis=0)[None]).T) / self.noise**2
        return data @ (filters / np.linalg.norm(filters * self.noise, axis=1, keepdims=True)).T.astype(np.float32)


def _is_in_window(wavelength: np.ndarray) -> np.ndarray:
    return (wavelength >= WINDOW[0]) & (wavelength <= WINDOW[1])


def _window(observation: Observation) -> tuple[Pixels, np.ndarray]:
    """The pixels in the window, and their high-passed depths in ppm."""
    inside, pixels = _is_in_window(observation.wavelength), observation.pixels
    if inside.sum() < MIN_PIXELS:
        raise InputError(
            f"The direct retrieval needs {MIN_PIXELS:,} pixels between 400 and 410 nm, and there are {inside.sum()}. "
            "Check the range and the masks."
        )
    pixels = replace(pixels, wavelength=pixels.wavelength[inside], error=pixels.error[inside])
    return pixels, PPM * pixels.high_pass(observation.depth[inside])
