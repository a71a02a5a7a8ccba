"""The noise of a data vector. Each kind draws it for simulations, and whitens it for the likelihood."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg

from hela.simulators.parts import Noise, Prior, Tails
from hela.threads import chunks

FAINTEST_MODE = 0.01
"""A blur leaves some patterns with almost no noise. Those with less than this share of the variance are not fitted."""
ZERO_ERROR = 0.5
"""Of the errors: an offset that all points share, as from the sky's subtraction. It is part of model error."""
_WEAKEST, _FEWEST, _MOST = 1.0, 5, 24  # keep the components in which the models spread by this many sigma


@dataclass(frozen=True, eq=False)
class PixelNoise(Noise):
    """Independent errors `sigma`, which then go through the data's own `blur` (points, points), if there is one."""

    sigma: np.ndarray
    blur: Any = None
    scale_error: float = 0.0
    zero_error: float = 0.0

    def __call__(self, signal: np.ndarray, rng: np.random.Generator, tails: Tails) -> np.ndarray:
        if self.scale_error:
            signal = signal * np.exp(self.scale_error * rng.standard_normal((len(signal), 1), np.float32))
        noise = unit_noise(rng, signal.shape, tails, self.zero_error)
        noise *= self._sigma_for(signal)
        if self.blur is not None:
            return signal + (self.blur.astype(np.float32) @ noise.T).T
        noise += signal
        return noise

    @cached_property
    def error(self) -> np.ndarray:  # type: ignore[override]
        return self.sigma.astype(float) if self.blur is None else np.sqrt(self.blur.power(2) @ self.sigma**2)

    def whiten(self, data: np.ndarray) -> np.ndarray:
        return data / self.error if self.blur is None else data @ self._deblurring

    def _sigma_for(self, signal: np.ndarray) -> np.ndarray:
        return self.sigma.astype(np.float32)

    @cached_property
    def _deblurring(self) -> np.ndarray:
        factor = self.blur.toarray() * self.sigma / self.error[:, None]
        variances, modes = np.linalg.eigh(factor @ factor.T)
        kept = variances > FAINTEST_MODE
        return modes[:, kept] / np.sqrt(variances[kept]) / self.error[:, None]


@dataclass(frozen=True, eq=False, kw_only=True)
class ProportionalNoise(PixelNoise):
    """As Oreshenko et al. (2020) have it: the model times the observation's error / |flux|, taken as independent."""

    flux: np.ndarray

    def whiten(self, data: np.ndarray) -> np.ndarray:
        return data / self.error

    def _sigma_for(self, signal: np.ndarray) -> np.ndarray:
        return signal * (self.sigma / np.maximum(np.abs(self.flux), 1e-3 * self.sigma)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class CorrelatedNoise(Noise):
    """A full covariance. It whitens onto the few directions in which the models of `prior` differ most."""

    error: np.ndarray
    factor: np.ndarray  # (points, points): the lower Cholesky factor of the correlation matrix
    prior: Prior

    def __call__(self, signal: np.ndarray, rng: np.random.Generator, tails: Tails) -> np.ndarray:
        noise = unit_noise(rng, signal.shape, "gaussian")
        for part in reversed(chunks(len(self.factor), 328)):  # noise @ factor.T, skipping most of the triangle's zeros
            noise[:, part] = noise[:, : part.stop] @ self.factor[part, : part.stop].T
        if tails == "cauchy":  # the multivariate one: each point is Cauchy, and the correlations stay
            noise /= np.abs(unit_noise(rng, (len(signal), 1), "gaussian"))
        noise *= self.error.astype(np.float32)
        noise += signal
        return noise

    def whiten(self, data: np.ndarray) -> np.ndarray:
        return (data @ self.whitening).astype(float)

    @cached_property
    def signals(self) -> np.ndarray:
        """(400, points): models from the prior, in units of the errors."""
        values = self.prior.values(self.prior.draw(400, np.random.default_rng(0)))
        return self.prior.model(values, None) / self.error.astype(np.float32)

    @cached_property
    def whitening(self) -> np.ndarray:
        """(points, components)"""
        filters, spread = leading_filters(self.signals - self.signals.mean(axis=0), self.factor, _MOST)
        return filters[:, : max(_FEWEST, np.count_nonzero(spread > _WEAKEST))] / self.error[:, None].astype(np.float32)


def leading_filters(signal: np.ndarray, factor: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Weights (points, count) that give the principal components of the whitened signal, and its rms in each.

    `factor` is the lower Cholesky factor of the noise's covariance.
    """
    whitened = linalg.solve_triangular(factor, signal.T, lower=True, check_finite=False).astype(float)
    power, mix = (part[..., : -count - 1 : -1] for part in np.linalg.eigh(whitened.T @ whitened))
    directions = np.linalg.qr(whitened @ mix)[0].astype(factor.dtype)
    filters = linalg.solve_triangular(factor, directions, lower=True, trans="T", check_finite=False)
    return filters, np.sqrt(np.maximum(power, 0) / len(signal))


def unit_noise(rng: np.random.Generator, shape: tuple[int, ...], tails: Tails, zero_error: float = 0) -> np.ndarray:
    noise: Any = np.float32(rng.standard_cauchy(shape)) if tails == "cauchy" else rng.standard_normal(shape, np.float32)
    if zero_error:
        noise += zero_error * rng.standard_normal((shape[0], 1), np.float32)
    return noise
