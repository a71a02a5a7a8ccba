"""The part of model error that looks just like a change of the parameters, so that no data can reveal it."""

from typing import Any

import numpy as np

from hela.simulators.models.pool import Pool
from hela.simulators.parts import Effect, Values

GRAVITY_SCATTER, TEMPERATURE_SCATTER = 0.45, 0.1  # dex, and a fraction
POOLED_SHARE = 0.7  # of those: the blends of several grids carry part of their disagreement already


class ParameterScatter(Effect):
    """The spectrum of a slightly different gravity and temperature, with the true bolometric flux."""

    is_random = True
    model: Pool

    @property
    def applies(self) -> bool:
        return self.request.model_error == "generic"

    def shift(self, values: Values, rng: Any) -> Values:
        free, moved = [parameter.name for parameter in self.model.parameters], dict(values)
        if "logg" in free:
            moved["logg"] = self._scattered(moved, "logg", GRAVITY_SCATTER, rng)
        if "teff" in free:
            moved["teff"] = self._scattered(moved, "teff", TEMPERATURE_SCATTER * values["teff"], rng)
            moved["bolometric_ratio"] = (values["teff"] / moved["teff"]) ** 4
        return moved

    def __call__(self, flux: np.ndarray, values: Values, rng: Any) -> np.ndarray:
        return flux * np.reshape(values.get("bolometric_ratio", 1), (-1, 1)).astype(np.float32)

    def _scattered(self, values: Values, name: str, sigma: Any, rng: np.random.Generator) -> np.ndarray:
        """As far as there are models, which may be beyond the prior."""
        nodes = np.concatenate([member.axis(name) for member in self.model.members])
        share = 1 if len(self.model.members) == 1 else POOLED_SHARE
        moved = np.clip(values[name] + share * sigma * rng.standard_normal(len(values[name])), nodes.min(), nodes.max())
        return np.where(self.model.covers({**values, name: moved}), moved, values[name])
