"""Equilibrium chemistry, from a table computed with FastChem (Stock et al. 2018)."""

from functools import cache

import numpy as np
from scipy.interpolate import NdBSpline

from hela.errors import InputError
from hela.files import bundled
from hela.highres.splines import cubic_spline


def composition(temperature: float, log_metallicity: float, pressure: np.ndarray) -> dict[str, np.ndarray]:
    """Mixing ratios of Fe, Fe+, Ti, Ti+, H and e-, and the mean molecular weight "mu", at each pressure (bar)."""
    names, spline = _table()
    points = np.stack(np.broadcast_arrays(temperature, log_metallicity, np.log10(pressure)), axis=-1)
    values = 10 ** spline(points)
    if np.isnan(values).any():
        raise InputError(
            f"There is no model at {temperature:g} K and log M = {log_metallicity:g}. "
            "Choose 3000 to 6000 K, and log M from -1 to 2."
        )
    return dict(zip(names, values.T, strict=True))


@cache
def _table() -> tuple[list[str], NdBSpline]:
    with np.load(bundled("assets/highres/chemistry.npz")) as table:
        axes = [table[name] for name in ("temperature", "log_metallicity", "log_pressure")]
        return table["names"].tolist(), cubic_spline(axes, table["log_values"])
