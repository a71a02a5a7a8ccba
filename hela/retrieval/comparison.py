"""Train on one grid and test on others: the error bars' real test, since no object follows any grid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hela.errors import InputError
from hela.grids.catalogue import load_grid
from hela.grids.grid import Grid
from hela.progress import Progress, silent
from hela.retrieval.retriever import Retriever
from hela.retrieval.training import GridLike, as_list, train_on
from hela.retrieval.validation import Validation
from hela.settings import Settings
from hela.simulators.emission import EmissionSimulator
from hela.simulators.simulator import Simulations
from hela.spectra.spectrum import Spectrum

MOCKS = 500


@dataclass(frozen=True, eq=False)
class Comparison:
    """One forest's retrievals of mocks from one grid, over the parameters that both leave free."""

    train: str
    test: str
    retriever: Retriever
    mocks: Simulations
    """With a column for each of the retriever's parameters: NaN where the tested grid does not vary it."""
    validation: Validation

    def summary(self) -> dict[str, Any]:
        return {"train": self.train, "test": self.test, **self.validation.summary()}


def compare(
    train: GridLike | Sequence[GridLike | Sequence[GridLike]],
    test: GridLike | Sequence[GridLike],
    *,
    like: Spectrum,
    mocks: int = MOCKS,
    progress: Progress = silent,
    **settings: Any,
) -> list[Comparison]:
    """Every grid in `train` against every grid in `test`, where they overlap. A list within `train` is pooled.

    The mocks have the pixels and errors of `like`, and no model error. The other keywords are those of `hela.train`.
    A pair that does not overlap is left out. Under method `paper`, f is 1 unless it is given a prior.
    """
    return list(compare_live(train, test, like, Settings(**settings), mocks, progress))


def compare_live(
    train: GridLike | Sequence[GridLike | Sequence[GridLike]],
    test: GridLike | Sequence[GridLike],
    like: Spectrum,
    settings: Settings,
    mocks: int = MOCKS,
    progress: Progress = silent,
) -> Iterator[Comparison]:
    """`compare`, a pair at a time."""
    if not 10 <= mocks <= 100_000:
        raise InputError(f"The number of mocks must be from 10 to 100,000, not {mocks}.")
    pools = [_loaded(entry) for entry in (train if isinstance(train, list | tuple) else [train])]  # type: ignore[arg-type]
    tested = _loaded(test)
    every = list({grid.checksum: grid for grids in (*pools, tested) for grid in grids}.values())
    if settings.method == "paper" and "f" not in settings.priors:
        settings = replace(settings, priors={**settings.priors, "f": 1.0})  # the published comparison has no f
    exact = replace(settings, method="ideal")
    testers = [EmissionSimulator.of(like, [grid], exact, shared_with=every) for grid in tested]
    found_any = False
    for index, pool in enumerate(pools):
        simulator = EmissionSimulator.of(like, pool, settings, shared_with=every)
        name = "+".join(grid.name for grid in pool)
        overlaps = [(tester, _mocks(simulator, tester, mocks, settings.seed)) for tester in testers]
        if all(found is None for _, found in overlaps):
            continue
        found_any = True
        retriever = train_on(simulator, settings, _share_of(progress, name, index, len(pools)))
        for tester, found in overlaps:
            if found is not None:
                validation = retriever.validate(found).only(tester.names)
                yield Comparison(name, tester.sources[0].name, retriever, found, validation)
    if not found_any:
        raise InputError("These grids do not overlap within the priors. Choose other grids, or widen the priors.")


def _loaded(grids: GridLike | Sequence[GridLike]) -> list[Grid]:
    listed = as_list(grids)
    if "ccf" in listed:
        raise InputError("The CCF grid has no other grid to be compared with. Choose brown-dwarf grids.")
    return [load_grid(grid) for grid in listed]


def _share_of(progress: Progress, name: str, index: int, count: int) -> Progress:
    return lambda stage, fraction: progress(f"{name}: {stage}", (index + fraction) / count)


def _mocks(trained: EmissionSimulator, tester: EmissionSimulator, n: int, seed: int) -> Simulations | None:
    rng = np.random.default_rng([seed, 1])  # not the stream that the training set comes from
    theta = tester.draw(40 * n, rng)
    theirs = dict(zip(tester.names, theta.T, strict=True))
    if not set(theirs) & set(trained.names):
        return None
    as_trained = np.column_stack([theirs.get(name, np.full(len(theta), np.nan)) for name in trained.names])
    overlap = np.flatnonzero(trained.covers(np.where(np.isnan(as_trained), trained.bounds.mean(axis=0), as_trained)))[
        :n
    ]
    return Simulations(as_trained[overlap], tester.run(theta[overlap], rng).data) if len(overlap) >= 10 else None
