"""A dwarf's distance, from its flux and the size that evolution gives its posterior samples."""

from dataclasses import replace
from typing import Any

import numpy as np

from hela.retrieval.posterior import Posterior
from hela.simulators.effects.dilution import STANDARD_DISTANCE
from hela.simulators.instruments.spectrograph import rms


def with_distance(posterior: Posterior, simulator: Any, level: float, calibration_error: float) -> Posterior:
    """`level` is the observed flux's rms in W m-2 um-1. Only a shape under the evolutionary prior gains a distance."""
    if not simulator.instrument.is_shape or simulator.request.evolution == "none":
        return posterior
    theta, rng = posterior.theta, np.random.default_rng(0)
    covered = simulator.prior.covers(theta)
    theta[~covered] = theta[covered.argmax()]  # an adjusted sample may have fallen into a hole
    emitted = rms(simulator.emitted(theta, rng) / np.float64(level), simulator.instrument.weights)[:, 0]
    distance = STANDARD_DISTANCE * np.sqrt(emitted * np.exp(calibration_error * rng.standard_normal(len(theta))))
    return replace(posterior, samples=posterior.samples | {"distance": distance})
