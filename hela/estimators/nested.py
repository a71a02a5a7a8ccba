"""Nested sampling on the interpolated grid (dynesty; Speagle 2020)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from dynesty import NestedSampler
from dynesty.internal_samplers import InternalSampler, SamplerReturn

from hela.errors import InputError
from hela.estimators.estimator import Estimator, Samples, Training
from hela.progress import Progress
from hela.simulators.priors.uniform import UniformPrior
from hela.simulators.simulator import Simulator
from hela.threads import serial_blas

LIVE_POINTS = 300
REMAINING_EVIDENCE = 0.1
"""The run ends when the live points could raise ln evidence by no more than this."""
ENLARGE = 2.0
"""The factor on the volume of the ellipsoids around the live points."""
MOST_PROPOSALS = 5_000_000
_BATCH = 192


@dataclass(frozen=True, eq=False)
class NestedSampling(Estimator):
    """It learns nothing beforehand, and samples the simulator's likelihood."""

    seed: int
    live_points: int

    @classmethod
    def fit(cls, training: Training, first_preview: float) -> Iterator[Self]:
        yield cls(training.settings.seed, training.settings.live_points or LIVE_POINTS)

    def samples(self, simulator: Simulator, data: np.ndarray, progress: Progress) -> Iterator[Samples]:
        for vector, rng in zip(data, np.random.default_rng(self.seed).spawn(len(data)), strict=True):
            yield self._run(simulator, vector, rng, progress)

    @serial_blas()
    def _run(self, simulator: Simulator, data: np.ndarray, rng: np.random.Generator, progress: Progress) -> Any:
        prior = simulator.prior
        low, span = prior.bounds[0], np.ptp(prior.bounds, axis=0)
        finished, proposed = 0.0, 0

        def evaluate(unit: np.ndarray) -> np.ndarray:
            nonlocal proposed
            progress("Nested sampling", finished)
            if (proposed := proposed + _BATCH) > MOST_PROPOSALS:
                raise InputError("Nested sampling did not converge. Fix a parameter, or narrow the priors.")
            theta = low + span * unit
            if not len(theta):
                return np.empty(0)
            # The box is sampled, so the prior's density joins the likelihood.
            log_prior = np.where(prior.admits(theta), prior.log_density(theta), -1e30)
            return simulator.log_likelihood(theta, data) + log_prior

        live = (UniformPrior.of(None, prior).draw(self.live_points, rng) - low) / span
        sampler = NestedSampler(
            lambda unit: evaluate(unit[None])[0],
            lambda unit: unit,
            len(low),
            nlive=self.live_points,
            live_points=[live, live.copy(), evaluate(live)],
            sample=_BatchedProposals(evaluate=evaluate, rng=rng),
            enlarge=ENLARGE,
            first_update={"min_ncall": 0, "min_eff": 100},
            update_interval=2.0,
            rstate=rng,
        )
        widest = 0.0
        for step in sampler.sample(dlogz=REMAINING_EVIDENCE, save_bounds=False):
            # The evidence that may remain shrinks about geometrically.
            if step.delta_logz < 1e100:
                left = np.log(max(step.delta_logz / REMAINING_EVIDENCE, 1))
                widest = max(widest, left, 1e-9)
                finished = max(finished, 1 - left / widest)
        sampler.add_final_live(print_progress=False)
        results = sampler.results
        weights = results.importance_weights()
        matters = weights > 1e-8 * weights.max()
        return low + span * results.samples[matters], weights[matters] / weights[matters].sum()


class _BatchedProposals(InternalSampler):
    """dynesty's uniform sampling within its bound, with the models computed in batches, which is far cheaper.

    A proposal from an earlier bound stays valid, since that bound also encloses every later likelihood contour.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._evaluate: Callable[[np.ndarray], np.ndarray] = kwargs["evaluate"]
        self._rng: np.random.Generator = kwargs["rng"]
        self._stock: list[tuple[np.ndarray, float]] = []

    def prepare_sampler(self, loglstar: float, nested_sampler: Any, **_: Any) -> list[SamplerReturn]:
        calls = 0
        while True:
            while not self._stock:
                unit = nested_sampler.bound.samples(_BATCH, rstate=self._rng)
                unit = unit[((unit > 0) & (unit < 1)).all(axis=1)]
                self._stock = list(zip(unit, self._evaluate(unit).tolist(), strict=True))
            (point, value), calls = self._stock.pop(), calls + 1
            if value > loglstar:
                return [SamplerReturn(point, point, value, calls, [], None, {})]

    @staticmethod
    def sample(args: SamplerReturn) -> SamplerReturn:
        return args
