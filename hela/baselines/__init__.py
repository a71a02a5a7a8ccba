"""The other inference methods of Fisher et al. (2020), to set beside the forest. Begin with `prepare`."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from hela.errors import InputError
from hela.progress import Progress, silent

if TYPE_CHECKING:
    from hela.baselines.baseline import Baseline
    from hela.settings import Settings
    from hela.simulators.simulator import Simulator

TITLES = {"nested": "Nested sampling", "network": "Neural network", "dropout": "Dropout network"}


def prepare(
    name: str, simulator: "Simulator", settings: "Settings", progress: Progress = silent, **options: Any
) -> "Baseline":
    """One of TITLES, ready to give posteriors. With a retriever's simulator and settings, it has the forest's inputs.

    The options are `live_points` for nested sampling, and `steps` for the networks.
    """
    if reason := why_unavailable(name, simulator):
        raise InputError(reason)
    if name == "nested":
        from hela.baselines.nested import NestedSampling

        return NestedSampling(simulator, settings.seed, **options)
    from hela.baselines.network import Network

    return Network.train(simulator, settings, progress, with_dropout=name == "dropout", **options)


def why_unavailable(name: str, simulator: "Simulator | None" = None) -> str | None:
    """The cause and the remedy, or None if the method can run."""
    from hela.simulators.dataset import DatasetSimulator

    if name not in TITLES:
        return f"There is no method {name!r}. Choose from {', '.join(TITLES)}."
    if name == "dropout" and find_spec("torch") is None:
        return "The dropout network needs PyTorch, which is not installed. Install it with: pip install torch"
    if name == "nested" and isinstance(simulator, DatasetSimulator):
        return "Nested sampling needs a model and errors, and a dataset has neither. Choose one of the networks."
    return None
