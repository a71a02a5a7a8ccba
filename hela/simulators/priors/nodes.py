"""The papers' training sets."""

import math

import numpy as np

from hela.simulators.parts import HELD_OUT
from hela.simulators.priors.uniform import UniformPrior


class NodePrior(UniformPrior):
    """It trains on copies of the grid's own models, and holds whole models out. Other parameters stay uniform."""

    def training_draws(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        training, testing = self.model.split_nodes(rng)
        n_held_out = len(testing) * math.ceil(HELD_OUT / len(testing))
        return self._copies(training, n, rng), self._copies(testing, n_held_out, rng)

    def _copies(self, nodes: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
        theta = rng.uniform(self.bounds[0], self.bounds[1], size=(n, len(self.parameters)))
        theta[:, : nodes.shape[1]] = nodes[np.arange(n) % len(nodes)]
        return theta
