"""The two comparisons of Fisher et al. (2020), over many mocks where the paper shows one or two."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from hela.baselines import prepare
from hela.errors import InputError
from hela.estimators.kinds import why_unavailable
from hela.highres.mock import mock_kelt9b
from hela.progress import Progress, silent
from hela.retrieval.retriever import Retriever
from hela.retrieval.training import train
from hela.retrieval.validation import Validation
from hela.simulators.parts import Tails
from hela.simulators.simulator import Simulations

MOCKS = 100
NETWORK_EXAMPLES = ((5100, 1.0), (4200, 1.9))
"""Temperature and log metallicity in the paper's figure 18. The second is its degenerate case."""


@dataclass(frozen=True, eq=False)
class Trial:
    """Several methods' retrievals of the same mocks."""

    case: str
    validations: dict[str, Validation]
    """By the estimators' names."""

    def rows(self) -> list[dict[str, Any]]:
        """A row for each method and parameter. None stands for a figure that has no meaning there."""
        rows = []
        for method, found in self.validations.items():
            figures, errors = found.summary(), np.median(np.abs(found.median - found.truth), axis=0)
            for name, error, varies in zip(found.names, errors, np.ptp(found.truth, axis=0) > 0, strict=True):
                row = {"case": self.case, "method": method, "parameter": name, "mocks": len(found.truth)}
                row |= {"r2": figures["r2"][name] if varies else None, "median_error": float(error)}
                for key in ("width68", "coverage68", "interval_score"):
                    row[key] = None if method == "network" else figures[key][name]
                rows.append(row)
        return rows


def published_retriever(progress: Progress = silent, **settings: Any) -> Retriever:
    """The paper's forest on the CCF grid."""
    return train(mock_kelt9b(), "ccf", progress=progress, **{"method": "paper", **settings})


def noise_trials(
    retriever: Retriever, mocks: int = MOCKS, progress: Progress = silent, **options: Any
) -> Iterator[Trial]:
    """The forest against nested sampling, on Gaussian noise, which both assume, and on Cauchy noise of that width."""
    nested, theta = prepare("nested", retriever.simulator, retriever.settings, **options), _truths(retriever, mocks)
    for tails in ("gaussian", "cauchy"):
        made = _mocks(retriever, theta, tails)
        validations = {"forest": retriever.validate(made), "nested": nested.validate(made, progress)}
        yield Trial(f"{tails.capitalize()} noise", validations)


def network_trials(
    retriever: Retriever, mocks: int = MOCKS, progress: Progress = silent, **options: Any
) -> Iterator[Trial]:
    """The forest against the networks, on its held-out models and on the paper's examples.

    Without PyTorch, the dropout network is left out.
    """
    simulator, names = retriever.simulator, [name for name in ("network", "dropout") if not why_unavailable(name)]
    cases = {"Held-out models": retriever.held_out}
    if simulator.names == ("temperature", "log_metallicity"):
        for example in NETWORK_EXAMPLES:
            if simulator.prior.covers(np.array([example]))[0]:
                theta = np.broadcast_to(example, _truths(retriever, mocks).shape)
                cases["{} K, log M = {}".format(*example)] = _mocks(retriever, theta, "gaussian")
    networks = {name: prepare(name, simulator, retriever.settings, progress, **options) for name in names}
    for case, made in cases.items():
        others = {name: network.validate(made, progress) for name, network in networks.items()}
        yield Trial(case, {"forest": retriever.validate(made)} | others)


def _truths(retriever: Retriever, count: int) -> np.ndarray:
    if not 2 <= count <= 10_000:
        raise InputError(f"The number of mocks must be from 2 to 10,000, not {count}.")
    return retriever.simulator.prior.draw(count, np.random.default_rng([retriever.settings.seed, 1]))


def _mocks(retriever: Retriever, theta: np.ndarray, tails: Tails) -> Simulations:
    """With the noise that the forest was trained on, as in the paper, and from a stream that training does not use."""
    return retriever.simulator.run(theta, np.random.default_rng([retriever.settings.seed, 2]), tails)
