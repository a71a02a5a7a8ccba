"""Which objects can share a forest, and on which pixels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hela.batch.target import Target
from hela.spectra.sampling import FEWEST_POINTS

TRIMMED = 0.08
"""How far an object's range may end from the typical one's, as a share of that range in ln wavelength."""
PIXEL_RATIO = 1.6
RESOLUTION_RATIO = 2.0
WIDEST_HOLE = 6
"""Pixels. Up to so many in a row are interpolated."""
MOST_HOLES = 0.05
PAIRED_FROM = 200
"""From this many pixels on, two go into a common one, so that resampling hardly correlates the noise."""


@dataclass(frozen=True, eq=False)
class Group:
    targets: tuple[Target, ...]
    wavelength: np.ndarray
    """The common pixels."""

    @cached_property
    def resolutions(self) -> list[float]:
        """Those that are known."""
        return [target.spectrum.resolution for target in self.targets if target.spectrum.resolution]

    @cached_property
    def usual_resolution(self) -> float:
        """It stands in for an unknown one. NaN if all are unknown."""
        return float(np.median(self.resolutions or np.nan))

    def notes_on(self, target: Target) -> Iterator[str]:
        yield from target.spectrum.notes
        if len(self.targets) > 1:
            ends = f"{self.wavelength[0]:.3g}-{self.wavelength[-1]:.3g} um"
            yield f"It was fitted on {len(self.wavelength)} common pixels over {ends}."
        if self.resolutions and not target.spectrum.resolution:
            yield f"Its resolving power was taken as {self.usual_resolution:.0f}, the median of its group."


def group_targets(targets: Sequence[Target]) -> list[Group]:
    """The most usual kind of spectrum gathers those like it, then the most usual of the rest, and so on.

    The order of the catalogue's rows has no effect.
    """
    ordered = sorted(targets, key=lambda target: target.fingerprint)
    return [
        group
        for is_calibrated in (True, False)
        for group in _gather([target for target in ordered if target.spectrum.calibrated == is_calibrated])
    ]


def alone(target: Target) -> Group:
    return Group((target,), target.spectrum.wavelength)


def _gather(targets: list[Target]) -> Iterator[Group]:
    traits = {target: _traits(target) for target in targets}
    while traits:
        typical = _most_typical(traits)
        start, stop, pixel, resolution = np.abs(np.array(list(traits.values())) - traits[typical]).T
        reach = TRIMMED * (traits[typical][1] - traits[typical][0])
        is_alike = (np.maximum(start, stop) <= reach) & (pixel <= np.log(PIXEL_RATIO))
        is_alike &= ~(resolution > np.log(RESOLUTION_RATIO))  # an unknown one is no objection
        members = [
            target
            for target, alike in zip(traits, is_alike, strict=True)
            if target is typical or (alike and _has_pixels_of(target, typical) and _has_pixels_of(typical, target))
        ]
        common = _common_pixels(typical, members)
        group = Group(tuple(members), common) if len(members) > 1 and len(common) >= FEWEST_POINTS else alone(typical)
        yield group
        for target in group.targets:
            del traits[target]


def _traits(target: Target) -> np.ndarray:
    """The logarithms of its first and last wavelength, its usual pixel's width and its resolving power."""
    lower, upper = target.edges
    return np.log([lower[0], upper[-1], np.median(upper - lower), target.spectrum.resolution or np.nan])


def _most_typical(traits: dict[Target, np.ndarray]) -> Target:
    kinds = defaultdict(list)
    for target, values in traits.items():
        kinds[np.nan_to_num(values // (0.05, 0.05, 0.2, 0.4)).tobytes()].append(target)
    kind = max(kinds.values(), key=len)
    kind.sort(key=lambda target: len(target.spectrum))
    return kind[len(kind) // 2]


def _has_pixels_of(target: Target, other: Target) -> bool:
    """Within its own range, apart from small holes."""
    wavelength, (lower, upper) = other.spectrum.wavelength, target.edges
    lacks = ~target.covers(wavelength) & (wavelength > lower[0]) & (wavelength < upper[-1])
    runs = np.diff(np.flatnonzero(np.r_[True, ~lacks, True])) - 1
    return bool(lacks.mean() <= MOST_HOLES and runs.max() <= WIDEST_HOLE)


def _common_pixels(typical: Target, members: Sequence[Target]) -> np.ndarray:
    wavelength, (lower, upper) = typical.spectrum.wavelength, typical.edges
    start, stop = max(each.edges[0][0] for each in members), min(each.edges[1][-1] for each in members)
    inside = np.flatnonzero((wavelength > start) & (wavelength < stop))
    if len(inside) < PAIRED_FROM:
        return wavelength[inside]
    runs = np.split(
        inside, 1 + np.flatnonzero(lower[inside[1:]] - upper[inside[:-1]] > (upper - lower)[inside[1:]] / 2)
    )
    return np.concatenate([(wavelength[run[:-1:2]] + wavelength[run[1::2]]) / 2 for run in runs])
