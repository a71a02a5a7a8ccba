"""Whether a posterior can be trusted. A forest answers even when no model resembles the data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hela.estimators.estimator import ONE_SIGMA
from hela.estimators.features import Statistics
from hela.estimators.steps import transform
from hela.retrieval.posterior import Posterior
from hela.simulators.instruments.spectrograph import Spectrograph
from hela.simulators.parameter import label_of
from hela.simulators.simulator import Simulator
from hela.threads import chunks, map_in_threads

LIBRARY = 10_000
"""Simulations among which the best ones are sought."""
BEST = 50
FALSE_ALARMS = 0.025
"""The share of held-out simulations that is called outside."""
PILED_UP = 0.18
"""A 68% interval this near an edge, in its own widths, has piled up there. A flat posterior gives 0.235."""
NEAR_EDGE = 0.15
"""The median must also be this near, as a share of the range. A wide posterior only leans on an edge."""
BESIDE_HOLE = 0.2
DISAGREEMENT = 1.7
"""The least factor in brightness that is pointed out. Two equal dwarfs give 2."""


@dataclass(frozen=True)
class FitCheck:
    outside: bool
    """Whether the data lie farther from their best simulations than held-out simulations do."""
    p_value: float
    """The share of held-out simulations that lie at least as far."""
    regions: tuple[str, ...]
    """Where they do."""
    edges: tuple[str, ...]
    """The parameters that pile up at an end of their range."""
    beside_hole: bool
    messages: tuple[str, ...]
    """All of it in sentences. Empty if there is nothing to say."""


@dataclass(frozen=True, eq=False)
class FitChecker:
    statistics: Statistics
    library: np.ndarray  # the statistics of training simulations
    held_out: np.ndarray

    @classmethod
    def of(cls, statistics: Statistics, library: np.ndarray, held_out: np.ndarray) -> "FitChecker":
        """From data vectors."""
        return cls(statistics, *(transform(statistics.steps, data).astype(np.float32) for data in (library, held_out)))

    def check(self, simulator: Simulator, data: np.ndarray, posterior: Posterior) -> FitCheck:
        (scores,), (excess,), usual = self._scores(data[None])
        limit, messages = np.quantile(usual, 1 - FALSE_ALARMS), []
        regions = {
            name: up
            for name, score, up in zip(self.statistics.regions, scores[1:], excess, strict=True)
            if score > limit
        }
        if outside := bool(scores.max() > limit):
            places = ", ".join(f"{name} ({'above' if up > 0 else 'below'} them)" for name, up in regions.items())
            where = f" at {places}" if places else ""
            messages.append(f"The data lie outside the simulations{where}. Do not trust the posterior.")
            if isinstance(simulator.instrument, Spectrograph):
                messages[0] += _remedy(list(self.statistics.regions), scores[1:])
        if getattr(simulator.request, "evolution", "none") != "none" and not simulator.instrument.is_shape:
            messages += self._against_evolution(data)

        edges = _edges(posterior)
        for name, (side, end) in edges.items():
            messages.append(f"{label_of(name)} piles up at the {side} edge of its range, {end:g}: read it as a limit.")
        if beside_hole := _is_beside_hole(simulator, posterior):
            messages.append("The posterior lies beside a hole in the grid, where models are missing.")
        messages += simulator.cautions(data, {name: float(posterior.quantile(name, 0.5)) for name in posterior.samples})
        p_value = float((usual >= scores.max()).mean())
        return FitCheck(outside, p_value, tuple(regions), tuple(edges), beside_hole, tuple(messages))

    def is_outside(self, data: np.ndarray) -> np.ndarray:
        """(n,) for many data vectors."""
        scores, _, usual = self._scores(data)
        return scores.max(axis=1) > np.quantile(usual, 1 - FALSE_ALARMS)

    def _against_evolution(self, data: np.ndarray) -> list[str]:
        """The brightness, which is the last statistic, beside that of the simulations that are nearest in shape."""
        (own,), shapes = transform(self.statistics.steps, data[None]), self.library[:, :-1]
        nearest = np.argsort(((shapes - np.float32(own[:-1])) ** 2).sum(axis=1))[:BEST]
        low, usual, high = np.quantile(self.library[nearest, -1], ONE_SIGMA)
        excess = own[-1] - usual
        if abs(excess) < max(np.log(DISAGREEMENT), 2.5 * min(usual - low, high - usual)):
            return []
        side, causes = "brighter", "an unresolved binary, youth, or too large a distance"
        if excess < 0:
            side, causes = "fainter", "extinction, thick clouds, low metallicity, or too small a distance"
        return [
            f"The spectrum and evolution disagree: it is {np.exp(abs(excess)):.1f} times {side} than is usual for its "
            f"shape. Likely causes are {causes}."
        ]

    def _scores(self, data: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How unusual the data are (n, 1 + regions), the regions' offsets, and each held-out row's worst score."""
        usual, (distances, offsets) = self._usual, self._distances(transform(self.statistics.steps, data))
        typical, high = np.quantile(usual, [0.5, 0.95], axis=0)
        spread = np.maximum(high - typical, 1e-9)
        return ((distances - typical) / spread).max(axis=2), offsets, ((usual - typical) / spread).max(axis=(1, 2))

    @cached_property
    def _usual(self) -> np.ndarray:
        return self._distances(self.held_out)[0]

    def _distances(self, statistics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the best simulations, in units of their scatter, which suits bright and faint alike.

        Returns (n, 1 + regions, 2), the rms and the size of the offset, overall and in each region; and the regions'
        signed offsets.
        """
        centre, count = self.library.mean(axis=0), min(BEST, len(self.library) - 1)
        library = self.library - centre
        half_norms = np.einsum("ij,ij->i", library, library) / 2
        members = np.zeros((len(centre), 1 + len(self.statistics.regions)), np.float32)
        members[:, 0] = 1
        for index, columns in enumerate(self.statistics.regions.values(), 1):
            members[columns, index] = 1
        averaging = members / members.sum(axis=0)

        def measure(rows: slice) -> np.ndarray:
            own = (statistics[rows] - centre).astype(np.float32)
            best = library[np.argpartition(half_norms - own @ library.T, count, axis=1)[:, :count]]
            rms = np.sqrt(_standardised(own, best) ** 2 @ averaging)
            return np.stack([rms, _standardised(own @ averaging, best @ averaging)], axis=2)

        signed = np.concatenate(map_in_threads(measure, chunks(len(statistics), 128)))
        return np.abs(signed), signed[:, 1:, 1]


def _remedy(regions: list[str], scores: np.ndarray) -> str:
    if len(regions) < 2:
        return " Try another grid."
    worst = regions[scores.argmax()]
    low, high = map(float, worst.split()[0].split("-"))
    mask = f"{low - 0.005:.3f}:{high + 0.005:.3f}"  # the name is rounded
    return f" The worst band is {worst}: if it is faulty, mask {mask}. If not, try another grid."


def _standardised(own: np.ndarray, best: np.ndarray) -> np.ndarray:
    return (own - best.mean(axis=1)).astype(float) / np.maximum(best.std(axis=1), 1e-9)


def _edges(posterior: Posterior) -> dict[str, tuple[str, float]]:
    edges = {}
    for parameter in posterior.parameters:
        low, median, high = posterior.quantile(parameter.name, ONE_SIGMA)
        gap, side, end = min(
            (low - parameter.low, "lower", parameter.low), (parameter.high - high, "upper", parameter.high)
        )
        if gap <= PILED_UP * (high - low) and abs(median - end) <= NEAR_EDGE * (parameter.high - parameter.low):
            edges[parameter.name] = side, end
    return edges


def _is_beside_hole(simulator: Simulator, posterior: Posterior) -> bool:
    theta = posterior.theta[posterior.resample(400)]
    nearby = theta + 0.5 * theta.std(axis=0) * np.random.default_rng(0).standard_normal(theta.shape)
    return bool(
        (~simulator.prior.covers(np.clip(nearby, *simulator.prior.bounds), bridge_holes=False)).mean() > BESIDE_HOLE
    )
