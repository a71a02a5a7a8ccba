"""Simulated transmission spectra, to try the method on and to plan observations."""

import numpy as np

from hela.highres.instrument import Pixels, mock_pixels
from hela.highres.sequences import model_spectra
from hela.highres.setup import Instrument, Planet
from hela.spectra.spectrum import Spectrum

KELT9B = {"temperature": 4100, "log_metallicity": 0}
"""The truth behind the bundled mock."""


def mock_transit(
    temperature: float,
    log_metallicity: float,
    *,
    planet: Planet | None = None,
    instrument: Instrument | None = None,
    seed: int = 0,
    name: str = "Mock transit",
) -> Spectrum:
    """A model's transit depths in the planet's frame, on the instrument's pixels and with its Gaussian noise."""
    planet, instrument = planet or Planet(), instrument or Instrument()
    wavelength, error = mock_pixels(instrument)
    atmosphere = model_spectra(planet, instrument, Pixels.of(instrument), temperature)([log_metallicity])[:, 0]
    return Spectrum(
        wavelength,
        planet.radius_ratio**2 + atmosphere + np.random.default_rng(seed).normal(0, error),
        error,
        calibrated=False,
        resolution=instrument.resolving_power,
        medium="air",
        name=name,
        notes=(
            f"A mock, not an observation: the model at {temperature:g} K and log M = {log_metallicity:g}, with noise.",
        ),
    )


def mock_kelt9b() -> Spectrum:
    """The bundled example: one simulated HARPS-N transit of KELT-9b, at 4100 K and solar metallicity."""
    return mock_transit(KELT9B["temperature"], KELT9B["log_metallicity"], name="Mock KELT-9b")
