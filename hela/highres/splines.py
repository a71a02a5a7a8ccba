"""Smooth interpolation in a table."""

import numpy as np
from scipy.interpolate import NdBSpline, make_interp_spline


def cubic_spline(axes: list[np.ndarray], values: np.ndarray) -> NdBSpline:
    """Through `values` at the nodes of `axes`, and NaN outside them. Exact, where SciPy's own solves iteratively."""
    coefficients, knots = values.astype(float), []
    for axis, nodes in enumerate(axes):
        spline = make_interp_spline(nodes, coefficients, axis=axis)
        coefficients = np.moveaxis(spline.c, 0, axis)
        knots.append(spline.t)
    return NdBSpline(tuple(knots), coefficients, 3, extrapolate=False)
