"""An observation's CCF-sequence beside the models', with the noise scaled to what the observation shows."""

from dataclasses import dataclass, replace

import numpy as np

from hela.highres.correlation import TEMPLATES, VELOCITIES
from hela.highres.scan import PROBES, Scan
from hela.highres.sequences import PPM, SequenceGrid, model_spectra
from hela.highres.setup import SPECIES, Conventions, Instrument, Planet
from hela.highres.store import sequence_grid
from hela.highres.table import NODES
from hela.highres.transmission import Transmission
from hela.progress import Progress, silent
from hela.spectra.spectrum import Spectrum

_NOISE_FREE = 0.15  # off-peak scatter over the formal error
_latest: dict[tuple, "Measurement"] = {}  # one entry: changing the species or a prior measures nothing again


@dataclass(frozen=True, eq=False)
class Measurement:
    transmission: Transmission
    sequence: np.ndarray
    """ppm"""
    grid: SequenceGrid
    notes: tuple[str, ...]


def measure(
    spectrum: Spectrum, planet: Planet, instrument: Instrument, conventions: Conventions, progress: Progress = silent
) -> Measurement:
    key = (spectrum.fingerprint, planet, instrument, conventions)
    if known := _latest.get(key):
        return known
    progress("Cross-correlating (compiled on the first run only)", 0)
    transmission = Transmission.of(spectrum, planet, instrument, conventions)
    sequence = transmission.sequence(planet)
    grid = sequence_grid(planet, instrument, transmission.pixels, progress)

    temperature, log_metallicity = NODES[(((grid(NODES) - sequence) / grid.noise) ** 2).sum(axis=1).argmin()]
    closest = model_spectra(planet, instrument, transmission.pixels, temperature)([log_metallicity])[:, 0]
    scatter = PPM * Scan(planet, instrument, transmission.pixels).scatter(transmission.depth, closest)
    scale = scatter / grid.noise.reshape(len(TEMPLATES), -1)[PROBES, len(VELOCITIES) // 2]
    if scale.max() < _NOISE_FREE:
        note = "The spectrum scatters far less than its errors say, as a noise-free model does. The errors were kept."
    else:
        grid = replace(grid, noise=grid.noise * np.repeat(scale, len(sequence) // len(SPECIES)))
        factors = ", ".join(f"{factor:.2f} ({name})" for name, factor in zip(SPECIES, scale, strict=True))
        note = f"The noise was scaled to the CCFs' scatter away from the peak, by {factors}."
    notes = [*transmission.notes, note]
    if grid.unbound:
        notes.append(
            f"This planet cannot hold {grid.unbound} of the {len(NODES)} model atmospheres, the hot and metal-poor "
            "ones first. They were cut at the star's limb."
        )
    measured = Measurement(transmission, sequence, grid, tuple(notes))
    _latest.clear()
    _latest[key] = measured
    return measured
