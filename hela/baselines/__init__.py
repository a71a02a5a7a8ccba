"""Nested sampling and the networks of Fisher et al. (2020), to set beside a forest."""

from typing import Any

from hela.progress import Progress, silent
from hela.retrieval.retriever import Retriever
from hela.retrieval.training import train_on
from hela.settings import Settings
from hela.simulators.simulator import Simulator


def prepare(
    name: str, simulator: Simulator, settings: Settings, progress: Progress = silent, **options: Any
) -> Retriever:
    """The retriever with the estimator `name`, on the `simulator` and `settings` of another. See `hela.train`."""
    return train_on(simulator, settings.with_estimator(name, **options), progress)
