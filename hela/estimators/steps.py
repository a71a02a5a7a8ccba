"""Preprocessing as data: a step is a function's name and its arrays.

Stored files hold steps, so what a name does never changes. New preprocessing gets a new name.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

from hela.simulators.instruments.spectrograph import rms
from hela.threads import chunks

Steps = Sequence[Mapping[str, Any]]
"""Each has its function's name under "step", and that function's arguments."""


def transform(steps: Steps, data: np.ndarray) -> np.ndarray:
    """(n, columns) from data vectors (n, points)."""
    for step in steps:
        data = _FUNCTIONS[step["step"]](data, **{name: array for name, array in step.items() if name != "step"})
    return data


def require_known(steps: Steps) -> None:
    if unknown := [step["step"] for step in steps if step["step"] not in _FUNCTIONS]:
        raise ValueError(f"there is no step {unknown[0]!r}")


def _append_shape(data: np.ndarray, weights: np.ndarray) -> np.ndarray:
    flux = data[:, : len(weights)]
    return np.hstack([data, flux / rms(flux, weights.astype(data.dtype))])


def _shape_and_level(data: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The shape, logarithmic in the peaks and linear in the troughs and below `floor`; and then the brightness."""
    level = np.sqrt(np.mean(data**2, axis=1, keepdims=True))
    return np.column_stack([np.arcsinh(data / np.hypot(level, floor)), np.log(level)])


def _log_shape(data: np.ndarray, weights: np.ndarray, share: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The shape, linear below a `share` of the rms and below `floor`; then the brightness, and any further columns."""
    flux = data[:, : len(weights)]
    level = rms(flux, weights)
    return np.hstack(
        [
            np.arcsinh(flux / np.sqrt((share * level) ** 2 + floor**2)),
            np.log(level),
            np.arcsinh(data[:, len(weights) :]),
        ]
    )


def _radial_basis(data: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """A constant, the data, and a multiquadric about each landmark."""
    design = np.ones((len(data), 1 + data.shape[1] + len(landmarks)))
    design[:, 1 : -len(landmarks)] = data
    squared = data @ (-2 * landmarks.T)
    squared += (data**2).sum(axis=1, keepdims=True, dtype=float)
    squared += (landmarks**2).sum(axis=1) + 0.1
    np.sqrt(squared, out=design[:, -len(landmarks) :])
    return design


def _estimate(data: np.ndarray, anchors: np.ndarray, models: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """From whitened data, the likelihood-weighted mean of the `anchors`, and one Gauss-Newton step from there."""
    estimates = []
    for rows in chunks(len(data), 512):
        weights = softmax(data[rows] @ models.T - (models**2).sum(axis=1) / 2, axis=1)
        step = np.einsum("npk,nk->np", gains[weights.argmax(axis=1)], data[rows] - weights @ models)
        estimates.append(weights @ anchors + step)
    return np.concatenate(estimates)


_FUNCTIONS: dict[str, Callable[..., np.ndarray]] = {
    "select": lambda data, columns: data.take(columns, axis=1),
    "project": lambda data, matrix: data @ matrix,
    "standardise": lambda data, centre, spread: (data - np.float32(centre)) / np.float32(spread),
    "asinh": lambda data, scale: np.arcsinh(data / scale.astype(np.float32)),
    "append_shape": _append_shape,
    "shape_and_level": _shape_and_level,
    "log_shape": _log_shape,
    "radial_basis": _radial_basis,
    "estimate": _estimate,
}
