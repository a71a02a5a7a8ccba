"""One group's forest, and the figures that it gives for each of its objects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hela.batch.groups import Group
from hela.batch.simulator import CONDITIONS, NEGLIGIBLE, SharedSimulator
from hela.batch.target import COMMON_DISTANCE, Target
from hela.grids.grid import Grid
from hela.progress import Progress, silent
from hela.retrieval.fit_check import LIBRARY, FitChecker
from hela.retrieval.retriever import Retriever
from hela.retrieval.training import train_on
from hela.settings import Settings
from hela.simulators.emission import EmissionSimulator
from hela.simulators.simulator import HELD_OUT

CLASS_RATIO = 2.0
"""Objects whose conditions agree within about this factor are checked against the same simulations."""


@dataclass(frozen=True, eq=False)
class GroupForest:
    retriever: Retriever
    checkers: Mapping[tuple[int, ...], FitChecker]
    """By class of conditions: a noisy spectrum may stray farther from its best simulations than a clean one."""

    @classmethod
    def train(
        cls, group: Group, grids: Sequence[Grid], settings: Settings, progress: Progress = silent
    ) -> "GroupForest":
        settings = at_common_distance(settings)
        if len(group.targets) == 1:
            simulator = EmissionSimulator.of(group.targets[0].spectrum, grids, settings)
            return cls(train_on(simulator, settings, progress), {})
        shared = SharedSimulator.for_group(group, grids, settings)
        retriever, checkers = train_on(shared, settings, progress), {}
        for steps in sorted(set(map(_class_of, shared.conditions))):
            progress("Preparing the fit check", 1)
            alike = shared.under(NEGLIGIBLE * np.sqrt(CLASS_RATIO ** (2 * np.array(steps) + 0.2) - 1))
            rng, count = np.random.default_rng([settings.seed, *steps]), min(LIBRARY, len(retriever.forest.outputs_))
            digests = shared.digest(alike.run(shared.draw(count + HELD_OUT, rng), rng).data)
            checkers[steps] = FitChecker(digests[:count], digests[count:])
        return cls(retriever, checkers)

    def figures(self, target: Target) -> dict[str, Any]:
        """The object's quantiles and fit check, under the table's column names."""
        retriever, simulator = self.retriever, self.retriever.simulator
        if isinstance(simulator, SharedSimulator):
            data = simulator.data_of(target)
            result = replace(retriever, checker=self.checkers[_class_of(data[-CONDITIONS:])]).retrieve(data)
        else:
            result = retriever.retrieve(target.spectrum)
        check, summary = result.fit_check, result.posterior.summary()
        return {
            **{f"{name}_{key}": summary[name][key] for name in summary for key in ("median", "p16", "p84")},
            "outside": check.outside,
            "p_value": check.p_value,
            "regions": ", ".join(check.regions),
            "edges": ", ".join(check.edges),
            "beside_hole": check.beside_hole,
            "warnings": " ".join(check.messages),
        }


def at_common_distance(settings: Settings) -> Settings:
    """For targets, which have already been masked, checked and moved."""
    return replace(settings, distance=COMMON_DISTANCE, wavelength_range=None, masks=(), check_flux_scale=False)


def _class_of(conditions: np.ndarray) -> tuple[int, ...]:
    return tuple(round(np.log(np.hypot(ratio, 1)) / np.log(CLASS_RATIO)) for ratio in conditions / NEGLIGIBLE)
