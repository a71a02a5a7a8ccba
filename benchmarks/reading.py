"""Reading a spectrum file, against astropy and pandas followed by the least that makes a spectrum of a table.

Run as `python benchmarks/reading.py`. Times are CPU seconds, the best of a few. A ratio above 1 is in our favour. The
peers are told the layout and the units, and look for no bad pixel but NaN.
"""

import gzip
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import astropy.units as u
import numpy as np
import pandas as pd
from astropy.table import Table

from hela.spectra.reading import read_spectrum

SIZES = (600, 20_000, 1_000_000)


def cpu_seconds(read: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        read()
        times.append(time.process_time() - start)
    return min(times)


def by_hand(read: Callable[..., Any], path: Path) -> list[u.Quantity]:
    table = read(path)
    wavelength, flux, error = (np.asarray(table[name], float) for name in table.columns)
    kept = np.flatnonzero(np.isfinite(flux))
    kept = kept[np.argsort(wavelength[kept], kind="stable")]
    density = u.spectral_density(wavelength[kept] * u.um)
    return [(values[kept] * u.Jy).to("W m-2 um-1", density) for values in (flux, error)]


def cases(folder: Path, pixels: int) -> dict[Path, dict[str, Callable[..., object]]]:
    """Write the files, and give each one's peers."""
    noise = np.random.default_rng(0).normal(size=pixels)
    columns = {"wavelength": np.geomspace(0.8, 5, pixels), "flux": 1e-3 + 1e-4 * noise, "error": 1e-4 + 1e-6 * noise}
    table = Table(columns, units=["um", "Jy", "Jy"])
    table.write(folder / "table.fits")
    (folder / "table.fits.gz").write_bytes(gzip.compress((folder / "table.fits").read_bytes(), 1))
    frame = pd.DataFrame({f"{name} ({table[name].unit})": values for name, values in columns.items()})
    frame.to_csv(folder / "plain.csv", index=False, float_format="%.9g")
    frame.iloc[::100, 1:] = np.nan
    frame.to_csv(folder / "spreadsheet.csv", index=False, float_format="%.9g", sep=";", decimal=",")
    return {
        folder / "table.fits": {"astropy": partial(Table.read, memmap=False)},
        folder / "table.fits.gz": {"astropy": Table.read},
        folder / "plain.csv": {"astropy": Table.read, "pandas": pd.read_csv},
        folder / "spreadsheet.csv": {"pandas": partial(pd.read_csv, sep=";", decimal=",")},
    }


def main() -> None:
    print(f"{'file':<18}{'pixels':>10}{'ours, s':>10}   peer's time / ours")
    for pixels in SIZES:
        repeats = 2 if pixels > 100_000 else 7
        with tempfile.TemporaryDirectory() as folder:
            for path, peers in cases(Path(folder), pixels).items():
                ours = cpu_seconds(partial(read_spectrum, path), repeats)
                ratios = [
                    f"{name} {cpu_seconds(partial(by_hand, read, path), repeats) / ours:.2f}"
                    for name, read in peers.items()
                ]
                print(f"{path.name:<18}{pixels:>10,}{ours:>10.4f}   {', '.join(ratios)}")


if __name__ == "__main__":
    main()
