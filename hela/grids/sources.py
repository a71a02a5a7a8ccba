"""The published grids that can be downloaded."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace

from hela.grids.grid import Constraint, Grid

SPECIES = "https://home.strw.leidenuniv.nl/~stolker/species/"
UCDMCMC = "https://raw.githubusercontent.com/aburgasser/ucdmcmc/55edd44473494f13ca0fc760c928b3b9d6d51292/models/"


@dataclass(frozen=True)
class Source:
    title: str
    base: str
    files: Mapping[str, str]
    """File name: SHA-256. The first holds the models."""
    size: int
    """Bytes, all files together, roughly."""
    citation: str
    priors: Mapping[str, Constraint]
    """The ranges that the paper on these three grids used."""

    @property
    def main_file(self) -> str:
        return next(iter(self.files))

    def address(self, file_name: str) -> str:
        return f"{(os.environ.get('HELA_GRID_MIRROR') or self.base).rstrip('/')}/{file_name}"

    def describe(self, grid: Grid) -> Grid:
        """The grid with this source's title, credit and priors."""
        priors = {**grid.priors, **self.priors}
        return replace(grid, title=self.title, citation=self.citation, source=self.base + self.main_file, priors=priors)


SOURCES = {
    "sonora": Source(
        "Sonora Bobcat",
        SPECIES,
        {"sonora-bobcat.tgz": "e1fa30f22971eec72bc977343308a6bee2eff2cf2e7d979accfcc0e14b1184c5"},
        392_000_000,
        "Marley et al. 2021, ApJ 920, 85",
        {"teff": (200, 2400), "logg": (3.25, 5.5), "feh": 0},
    ),
    "ames-cond": Source(
        "AMES-cond",
        SPECIES,
        {"ames-cond.tgz": "991f3919b260443bb54c61501d80dddfafe05879715492f5d04aa319d774903a"},
        57_000_000,
        "Allard et al. 2001, ApJ 556, 357",
        {"teff": (300, 2400), "logg": (3, 6)},
    ),
    "helios": Source(
        "HELIOS",
        UCDMCMC,
        {
            "models_helios_JWST-NIRSPEC-PRISM.h5": "fb6ef6672b226f24b53d9acfe9063b203e219548db18a3078a1ccd2681027e2f",
            "wave_JWST-NIRSPEC-PRISM.csv": "a58f83780640ef2625d841ee9e6dd0d9e021077a233e3928b768e2ba22adb16b",
        },
        3_942_536,
        "Malik et al. 2017, 2019; Kitzmann et al. 2020, ApJ 890, 174",
        {"teff": (200, 3000), "logg": (1.4, 6)},
    ),
}
