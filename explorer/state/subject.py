"""What is being retrieved: an example, a spectrum file, saved work or a dataset."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from hela.examples import GJ570D_FILE
from hela.export.recipe import Kind
from hela.highres.mock import KELT9B, mock_transit
from hela.highres.setup import Instrument, Planet
from hela.simulators.dataset import Dataset
from hela.spectra.reading import SpectrumFile
from hela.spectra.spectrum import Spectrum


@dataclass(frozen=True, eq=False)
class Subject:
    kind: Kind
    name: str
    file: SpectrumFile | None = None
    saved: Spectrum | None = None
    dataset: Dataset | None = None
    observations: str = ""
    """The file that `rows` came from."""
    rows: np.ndarray | None = None
    """A dataset's observed rows. Without them, its test rows stand in."""

    @property
    def is_example(self) -> bool:
        return self.kind in ("gj570d", "kelt9b")

    def spectrum(self, reading: Mapping[str, Any], settings: Any) -> Spectrum:
        if self.file:
            return self.file.spectrum(**reading)
        if self.saved:
            return replace(self.saved, **reading)
        return _mock(settings.planet, settings.instrument)


@cache
def examples() -> dict[str, Subject]:
    return {
        "gj570d": Subject("gj570d", "GJ 570D (T7.5, SpeX)", SpectrumFile(GJ570D_FILE, name="GJ 570D")),
        "kelt9b": Subject("kelt9b", "Mock KELT-9b (simulated)"),
    }


@lru_cache(maxsize=2)
def _mock(planet: Planet, instrument: Instrument) -> Spectrum:
    truth = KELT9B["temperature"], KELT9B["log_metallicity"]
    return mock_transit(*truth, planet=planet, instrument=instrument, name="Mock KELT-9b")
