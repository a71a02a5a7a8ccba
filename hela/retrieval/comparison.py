"""Train on one grid and test on others: the error bars' real test, since no object follows any grid."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from hela.errors import InputError
from hela.grids.catalogue import load_grid, load_grids
from hela.options import listed
from hela.progress import Progress, silent
from hela.request import DwarfRequest, request_for
from hela.retrieval.retriever import Retriever
from hela.retrieval.training import train_on
from hela.retrieval.validation import Validation
from hela.simulators.assembly import dwarf_simulator, narrowed
from hela.simulators.defaults import resolved
from hela.simulators.instruments.spectrograph import Spectrograph
from hela.simulators.simulator import Simulations, Simulator
from hela.spectra.spectrum import Spectrum, require_spectrum

MOCKS = 500


@dataclass(frozen=True, eq=False)
class Comparison:
    """One forest's retrievals of mocks from one grid, over the parameters that both leave free."""

    train: str
    test: str
    retriever: Retriever
    mocks: Simulations  # with a column for each of the retriever's parameters: NaN where the tested grid fixes it
    validation: Validation

    def summary(self) -> dict[str, Any]:
        return {"train": self.train, "test": self.test, **self.validation.summary()}


def compare(
    train: Any, test: Any, *, like: Spectrum, mocks: int = MOCKS, progress: Progress = silent, **options: Any
) -> list[Comparison]:
    """Every grid in `train` against every grid in `test`, where they overlap. A list within `train` is pooled.

    The mocks have the pixels and errors of `like`, and no model error. The other keywords are those of `hela.train`.
    A pair that does not overlap is left out. Under method `paper`, f is 1 unless it is given a prior.
    """
    return list(compare_live(train, test, like=like, mocks=mocks, progress=progress, **options))


def compare_live(
    train: Any, test: Any, *, like: Spectrum, mocks: int = MOCKS, progress: Progress = silent, **options: Any
) -> Iterator[Comparison]:
    """`compare`, a pair at a time."""
    if not 10 <= mocks <= 100_000:
        raise InputError(f"The number of mocks must be from 10 to 100,000, not {mocks}.")
    pools = [listed(entry) for entry in listed(train)]
    request = request_for([grid for grids in (*pools, listed(test)) for grid in grids], **{"evolution": None} | options)
    if not isinstance(request, DwarfRequest):
        raise InputError("The CCF grid has no other grid to be compared with. Choose brown-dwarf grids.")
    if request.method == "paper" and request.distance:
        request = request.replace(priors={"f": 1.0} | request.priors)  # the published comparison has no f
    request = resolved(request)
    named = {grid.checksum: grid for grid in request.grids}
    instrument = Spectrograph.of(require_spectrum(like), request)  # its points suit every grid

    def request_on(choices: list[Any]) -> DwarfRequest:
        return narrowed(request, load_grids(named[load_grid(choice).checksum] for choice in choices))

    exact = [request_on([grid]).replace(method="ideal", model_error=None) for grid in load_grids(listed(test))]
    testers, found_any = [dwarf_simulator(each, instrument) for each in exact], False
    for index, pool in enumerate(pools):
        simulator = dwarf_simulator(request_on(pool), instrument)
        name = "+".join(grid.name for grid in simulator.model.grids)
        overlaps = [(tester, found) for tester in testers if (found := _mocks(simulator, tester, mocks, request.seed))]
        if overlaps:
            found_any = True
            retriever = train_on(simulator, None, _share_of(progress, name, index, len(pools)))
        for tester, found in overlaps:
            validation = retriever.validate(found).only(tester.names)
            yield Comparison(name, tester.model.grids[0].name, retriever, found, validation)
    if not found_any:
        raise InputError("These grids do not overlap within the priors. Choose other grids, or widen the priors.")


def _share_of(progress: Progress, name: str, index: int, count: int) -> Progress:
    return lambda stage, fraction: progress(f"{name}: {stage}", (index + fraction) / count)


def _mocks(trained: Simulator, tester: Simulator, n: int, seed: int) -> Simulations | None:
    if not set(tester.names) & set(trained.names):
        return None
    rng = np.random.default_rng([seed, 1])  # not the stream that the training set comes from
    theta = tester.prior.draw(40 * n, rng)
    theirs = dict(zip(tester.names, theta.T, strict=True))
    as_trained = np.column_stack([theirs.get(name, np.full(len(theta), np.nan)) for name in trained.names])
    filled = np.where(np.isnan(as_trained), trained.prior.bounds.mean(axis=0), as_trained)
    overlap = np.flatnonzero(trained.prior.covers(filled))[:n]
    return Simulations(as_trained[overlap], tester.run(theta[overlap], rng).data) if len(overlap) >= 10 else None
