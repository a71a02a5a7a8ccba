"""Copy the bundled grids here and give each its default priors.

python assets/grids/stamp_priors.py FOLDER

FOLDER holds the grid files that assets/CREDITS.md describes. Their models are left as they are.
"""

import json
import shutil
import sys
from pathlib import Path

import h5py

from hela.files import atomic_write

DEFAULTS = {
    # Sparse away from solar composition.
    "bt-settl": {"priors": {"feh": 0, "alpha": 0}},
    # Each gravity has one mixing strength.
    "atmo2020pp": {"priors": {"feh": 0, "log_kzz": None}},
    # Mixing is what this grid is about.
    "sonora-cholla": {"priors": {"log_kzz": [2, 7]}},
    # fsed = 10 stands for no clouds.
    "sonora-diamondback": {"priors": {"feh": 0, "fsed": [1, 8]}, "isolated": {"fsed": 10}},
}


def stamp(folder: Path) -> None:
    for name, attributes in DEFAULTS.items():
        with atomic_write(Path(__file__).with_name(f"{name}.h5")) as scratch:
            shutil.copyfile(folder / f"{name}.h5", scratch)
            with h5py.File(scratch, "r+") as file:
                file.attrs.update({key: json.dumps(value) for key, value in attributes.items()})


if __name__ == "__main__":
    stamp(Path(sys.argv[1]))
