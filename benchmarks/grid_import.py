"""Time and peak memory of `hela grids import` on a generated species archive.

    python benchmarks/grid_import.py [--models 1200] [--points 24000] [--format dat] [--keep FOLDER]

The peer does what species does with such an archive: unpack it, read each file with NumPy, stack the fluxes and write
HDF5. It checks nothing. The models are black bodies with made-up lines. With --keep, the grid stays as FOLDER/big.h5.
"""

import argparse
import io
import os
import subprocess
import sys
import tarfile
import time
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

PEER = """
import pathlib, sys, tarfile, h5py, numpy as np
folder = pathlib.Path(sys.argv[1])
with tarfile.open(folder / "big.tgz") as archive:
    archive.extractall(folder / "unpacked", filter="data")
read = {".dat": np.loadtxt, ".npy": np.load}
flux = np.array([read[path.suffix](path)[:, 1] for path in sorted((folder / "unpacked").iterdir())])
with h5py.File(folder / "peer.h5", "w") as file:
    file["flux"] = flux
"""


def generate(path: Path, models: int, points: int, suffix: str) -> None:
    wavelength = np.geomspace(0.4, 50, points)
    lines = np.random.default_rng(0).uniform(-1, 1, points)
    temperatures = np.linspace(300, 2400, -(-models // 30)).round(1)
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for teff, logg, feh in islice(product(temperatures, np.arange(3.25, 5.6, 0.25), (-0.5, 0.0, 0.5)), models):
            planck = 3.741772e8 / wavelength**5 / np.expm1(14387.77 / (wavelength * teff))
            bands = 0.05 * (logg - 3) * np.sin(25 * np.log(wavelength)) + 0.2 * feh * np.cos(9 * np.log(wavelength))
            table, stream = np.column_stack([wavelength, planck * (1 + bands) * (1 + 0.3 * lines)]), io.BytesIO()
            if suffix == "npy":
                np.save(stream, table)
            else:  # np.savetxt's default layout, written faster
                stream.write(("%.18e %.18e\n" * points % tuple(table.ravel().tolist())).encode())
            member = tarfile.TarInfo(f"big_teff_{teff}_logg_{logg}_feh_{feh}_spec.{suffix}")
            member.size = stream.tell()
            stream.seek(0)
            archive.addfile(member, stream)


def measure(label: str, arguments: list[str], data: Path) -> float:
    start = time.perf_counter()
    environment = os.environ | {"HELA_DATA_DIR": str(data)}
    process = subprocess.Popen([sys.executable, "-c", *arguments], env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    if status:
        sys.exit(f"{label} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(f"{label:20} {wall:6.1f} s  {usage.ru_utime + usage.ru_stime:6.1f} CPU s  {peak:6.0f} MB at peak")
    return wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--models", type=int, default=1200)
    parser.add_argument("--points", type=int, default=24_000)
    parser.add_argument("--format", choices=["dat", "npy"], default="dat")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        archive = Path(scratch, "big.tgz")
        generate(archive, options.models, options.points, options.format)
        print(f"{options.models} models of {options.points} points, {archive.stat().st_size / 1e6:.0f} MB")
        command = ["import hela.cli; hela.cli.main()", "--quiet", "grids", "import", str(archive), "--name", "big"]
        ours = measure("hela grids import", [*command, "--overwrite"], options.keep or Path(scratch))
        peer = measure("unpack and NumPy", [PEER, scratch], Path(scratch))
    print(f"{peer / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
