"""The options that every training has, whether its simulations are made from grids or come ready-made."""

from typing import Any, Self

import param

from hela.errors import InputError
from hela.options import Options

ESTIMATORS = {
    "forest": "Forest",
    "nested": "Nested sampling",
    "network": "Neural network",
    "dropout": "Dropout network",
}
_TAKEN_BY = {"trees": ("forest",), "live_points": ("nested",), "steps": ("network", "dropout")}


class Settings(Options):
    """How an estimator learns from simulations. A `Request` adds what they are made from."""

    method: Any = param.Selector(
        objects=["robust", "paper", "ideal"],
        doc="robust allows for the models being wrong, paper is as published, and ideal takes the grid as the truth.",
    )
    estimator: Any = param.Selector(objects=list(ESTIMATORS), doc="What turns the simulations into a posterior.")
    trees: Any = param.Integer(None, bounds=(1, 10_000), doc="Trees in the forest. The method has a default.")
    simulations: Any = param.Integer(None, bounds=(500, 200_000), doc="Simulations to learn from. It has one too.")
    live_points: Any = param.Integer(None, bounds=(20, 10_000), doc="Live points of nested sampling; 300 if unset.")
    steps: Any = param.Integer(None, bounds=(20, 1_000_000), doc="Training steps of a network; 2,000 if unset.")
    seed: Any = param.Integer(0, bounds=(0, 2**32 - 1), doc="One seed gives one result, on any number of cores.")

    def check(self) -> None:
        for name, estimators in _TAKEN_BY.items():
            if getattr(self, name) and self.estimator not in estimators:
                raise InputError(f"{name} applies only to the estimator {' or '.join(estimators)}. Leave it out.")

    def with_estimator(self, estimator: str, **given: Any) -> Self:
        """For another estimator on the same simulations, without the options that only this one takes."""
        unused = {name: None for name, estimators in _TAKEN_BY.items() if estimator not in estimators}
        return self.replace(estimator=estimator, **unused | given)
