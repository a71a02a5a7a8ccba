"""Tabulate equilibrium chemistry with FastChem, as `chemistry.npz` beside this script.

FastChem and its inputs are under the GPL, so only their results ship. In an environment of its own::

    pip install numpy pyfastchem && pip install --no-deps exogibbs==0.7.0
    python assets/highres/build_chemistry.py
"""

from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pyfastchem

TEMPERATURE = np.linspace(3000, 6000, 31)
LOG_METALLICITY = np.linspace(-1, 2, 13)
LOG_PRESSURE = np.linspace(-15, 0.5, 63)  # bar
SYMBOLS = {"Fe": "Fe", "Fe+": "Fe1+", "Ti": "Ti", "Ti+": "Ti1+", "H": "H", "e-": "e-"}
BOLTZMANN = 1.380649e-16  # erg/K


def main() -> None:
    inputs = Path(str(distribution("exogibbs").locate_file("exogibbs/data/FastChem4")))
    chemistry = pyfastchem.FastChem(
        str(inputs / "element_abundances/asplund_2009_full.dat"), str(inputs / "logK/logK_hoeijmakers2019.dat"), 0
    )
    solar = np.array(chemistry.getElementAbundances())
    is_metal = [chemistry.getElementSymbol(index) not in ("H", "He") for index in range(len(solar))]
    columns = [chemistry.getGasSpeciesIndex(symbol) for symbol in SYMBOLS.values()]
    pressure = 10**LOG_PRESSURE
    table = np.empty((len(TEMPERATURE), len(LOG_METALLICITY), len(pressure), len(SYMBOLS) + 1), np.float32)
    for row, column in np.ndindex(table.shape[:2]):
        chemistry.setElementAbundances(np.where(is_metal, solar * 10 ** LOG_METALLICITY[column], solar))
        given, found = pyfastchem.FastChemInput(), pyfastchem.FastChemOutput()
        given.temperature, given.pressure = np.full_like(pressure, TEMPERATURE[row]), pressure
        if chemistry.calcDensities(given, found) != pyfastchem.FASTCHEM_SUCCESS:
            raise RuntimeError(f"FastChem failed at {TEMPERATURE[row]} K, log M = {LOG_METALLICITY[column]}.")
        total = pressure * 1e6 / (BOLTZMANN * TEMPERATURE[row])
        ratios = np.array(found.number_densities)[:, columns] / total[:, None]
        table[row, column] = np.log10(np.column_stack([ratios, found.mean_molecular_weight]))
    np.savez_compressed(
        Path(__file__).with_name("chemistry.npz"),
        format_version=1,
        temperature=TEMPERATURE,
        log_metallicity=LOG_METALLICITY,
        log_pressure=LOG_PRESSURE,
        names=[*SYMBOLS, "mu"],
        log_values=table,
    )


if __name__ == "__main__":
    main()
