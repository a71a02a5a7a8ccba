"""Which class each estimator's name stands for, and where it can run."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from hela.simulators.dataset import Dataset
from hela.simulators.simulator import Simulator

_HOMES = {  # imported on first use, since dynesty is slow to load
    "forest": ("forest", "ForestEstimator"),
    "nested": ("nested", "NestedSampling"),
    "network": ("network", "Network"),
    "dropout": ("network", "Network"),
}


def estimator_class(name: str) -> Any:
    module, kind = _HOMES[name]
    return getattr(import_module(f"hela.estimators.{module}"), kind)


def why_unavailable(name: str, simulator: Simulator | None = None) -> str | None:
    """The cause and the remedy, or None if the estimator can run."""
    if name == "dropout" and find_spec("torch") is None:
        return "The dropout network needs PyTorch, which is not installed. Install it with: pip install torch"
    if name == "nested" and isinstance(simulator, Dataset):
        return "Nested sampling needs a model and errors, and a dataset has neither. Choose one of the networks."
    return None
