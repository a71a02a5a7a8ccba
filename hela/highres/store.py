"""Sequence grids on disk: the default one, which ships, and a bounded cache of the others."""

import hashlib
import zlib
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from hela.files import atomic_write, bundled, cache_folder
from hela.highres.instrument import Pixels
from hela.highres.sequences import LENGTH, SequenceGrid, build_grid
from hela.highres.setup import Instrument, Planet
from hela.highres.table import ModelTable
from hela.progress import Progress, silent

FORMAT_VERSION = 1
"""Raise it with any change to the physics or its data too: it is part of every cached grid's name."""
SHIPPED = bundled("assets/highres/sequences.npz")
CACHED_GRIDS = 30
"""About 7 MB each."""
_FACTOR_STEP = 1 / 32_000  # a correlation's Cholesky factor lies within +-1.0001, so this fits 16 bits


def sequence_grid(planet: Planet, instrument: Instrument, pixels: Pixels, progress: Progress = silent) -> SequenceGrid:
    """The grid for these pixels: shipped, cached, or built and then cached."""
    scale = _scale_from_default(planet, instrument, pixels)
    if scale is not None:
        shipped = _shipped()
        return replace(shipped, noise=shipped.noise * scale)
    path = cache_folder() / "ccf" / f"{_digest(planet, instrument, pixels)}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error):  # absent or damaged: build it again
        grid = load_grid(path)
        with suppress(OSError):
            path.touch()
        return grid
    grid = build_grid(planet, instrument, pixels, progress)
    with suppress(OSError):  # a full or read-only disk costs time, not the result
        save_grid(grid, path)
        for stale in sorted(path.parent.glob("*.npz"), key=lambda each: each.stat().st_mtime)[:-CACHED_GRIDS]:
            stale.unlink()
    # Rounded as the stored one is, so that a seed gives the same result on the first run and on later ones.
    return replace(grid, correlation_factor=_unpacked(_packed(grid.correlation_factor)))


def save_grid(grid: SequenceGrid, path: Path) -> None:
    with atomic_write(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(
            file,
            format_version=FORMAT_VERSION,
            coefficients=grid.models.coefficients,
            components=grid.models.components,
            noise=grid.noise,
            correlation_factor=_packed(grid.correlation_factor),
            transit_phase=grid.transit_phase,
            unbound=grid.unbound,
        )


def load_grid(path: Path) -> SequenceGrid:
    with path.open("rb") as file, np.load(file) as stored:
        if stored["format_version"] != FORMAT_VERSION:
            raise ValueError(f"{path} is in format {stored['format_version']}, not {FORMAT_VERSION}.")
        return SequenceGrid(
            ModelTable(stored["coefficients"], stored["components"]),
            stored["noise"],
            _unpacked(stored["correlation_factor"]),
            float(stored["transit_phase"]),
            int(stored["unbound"]),
        )


@lru_cache(maxsize=1)
def _shipped() -> SequenceGrid:
    return load_grid(SHIPPED)


def _scale_from_default(planet: Planet, instrument: Instrument, pixels: Pixels) -> float | None:
    """The ratio of the errors to the shipped grid's, if nothing else differs from it."""
    default = Pixels.of(Instrument())
    if _settings(planet, instrument, pixels) != _settings(Planet(), Instrument(), default):
        return None
    ratio = pixels.error / default.error
    same_pixels = np.allclose(pixels.wavelength, default.wavelength, rtol=1e-9, atol=0)
    return float(ratio.mean()) if same_pixels and np.allclose(ratio, ratio[0], rtol=1e-4, atol=0) else None


def _settings(planet: Planet, instrument: Instrument, pixels: Pixels) -> tuple:
    return FORMAT_VERSION, planet.values(), instrument.resolving_power, pixels.high_pass_sigma, len(pixels.wavelength)


def _digest(planet: Planet, instrument: Instrument, pixels: Pixels) -> str:
    settings = repr(_settings(planet, instrument, pixels)).encode()
    return hashlib.sha256(settings + pixels.wavelength.tobytes() + pixels.error.tobytes()).hexdigest()[:32]


def _packed(factor: np.ndarray) -> np.ndarray:
    return np.rint(factor[np.tri(LENGTH, dtype=bool)] / _FACTOR_STEP).astype(np.int16)


def _unpacked(packed: np.ndarray) -> np.ndarray:
    factor = np.zeros((LENGTH, LENGTH), np.float32)
    factor[np.tri(LENGTH, dtype=bool)] = packed * np.float32(_FACTOR_STEP)
    return factor
