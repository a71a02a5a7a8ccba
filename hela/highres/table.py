"""The grid's 31 x 31 models, held as principal components and interpolated between the nodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg
from scipy.interpolate import NdBSpline

from hela.highres.splines import cubic_spline

TEMPERATURES = np.linspace(3000, 6000, 31)
LOG_METALLICITIES = np.linspace(-1, 2, 31).round(1)
NODES = np.array([(temperature, log_m) for temperature in TEMPERATURES for log_m in LOG_METALLICITIES])
_RANK = 64  # holds the default grid's sequences to 0.01 ppm


@dataclass(frozen=True, eq=False)
class ModelTable:
    coefficients: np.ndarray
    """(temperatures, log metallicities, components)"""
    components: np.ndarray
    """(components, ...) in the shape of a model, the strongest last"""

    @classmethod
    def of(cls, models: np.ndarray) -> "ModelTable":
        """From (temperatures, log metallicities, ...)."""
        flat = models.reshape(len(NODES), -1).astype(float)
        weights = linalg.eigh(flat @ flat.T, subset_by_index=(len(flat) - _RANK, len(flat) - 1))[1]
        components = (weights.T @ flat).reshape(_RANK, *models.shape[2:]).astype(np.float32)
        return cls(weights.reshape(*models.shape[:2], _RANK), components)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """The model at each row, which starts with temperature and log metallicity."""
        return np.tensordot(self._spline(points[:, :2]).astype(np.float32), self.components, axes=1)

    @cached_property
    def _spline(self) -> NdBSpline:
        return cubic_spline([TEMPERATURES, LOG_METALLICITIES], self.coefficients)
