"""The uniform box."""

import numpy as np

from hela.errors import InputError
from hela.simulators.parts import Prior


class UniformPrior(Prior):
    """Uniform in every free parameter, wherever the model has spectra."""

    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        found = np.empty((0, len(self.parameters)))
        for _ in range(100):
            theta = rng.uniform(self.bounds[0], self.bounds[1], size=(max(n, 1000), len(self.parameters)))
            found = np.concatenate([found, theta[self.covers(theta)]])
            if len(found) >= n:
                return found[:n]
        raise InputError("The grid has almost no models within these priors. Change a range or a fixed value.")
