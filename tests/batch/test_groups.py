from dataclasses import replace

import numpy as np
import pytest

import hela
from hela.batch.forest import GroupForest
from hela.batch.groups import group_targets
from hela.batch.target import Target
from hela.request import request_for
from hela.spectra.resampling import pixel_edges
from tests.batch.made_up_catalogue import GRID, mock, pixels


def target(row, wavelength, snr=50, **attributes):
    return Target(row, hela.Spectrum(*mock(800, 10, wavelength, snr, seed=row), **attributes))


def test_who_shares_a_forest():
    targets = [
        *(target(row, pixels(0.003 * row), resolution=120) for row in range(4)),
        target(4, np.delete(pixels(), [50, 51, 120])),
        target(5, pixels(count=330), resolution=75),
        target(6, np.delete(pixels(), slice(60, 90))),
        target(7, pixels()[80:]),
        target(8, pixels(), calibrated=False),
        target(9, pixels(), resolution=30),
        target(10, pixels(count=60)),
    ]
    groups, backwards = group_targets(targets), group_targets(targets[::-1])
    rows = [sorted(each.row for each in group.targets) for group in groups]
    assert sorted(rows) == [[0, 1, 2, 3, 4, 5], [6], [7], [8], [9], [10]]
    assert [group.targets for group in groups] == [group.targets for group in backwards]
    assert all(each.covers(groups[0].wavelength).mean() > 0.98 for each in groups[0].targets)


def test_a_gap_that_all_share_stays_a_gap():
    kept = [each[(each < 1.35) | (each > 1.45)] for each in (pixels(0.002 * row, 300) for row in range(3))]
    (group,) = group_targets([target(row, wavelength) for row, wavelength in enumerate(kept)])
    lower, upper = pixel_edges(group.wavelength)
    assert not ((upper > 1.36) & (lower < 1.44)).any()


def test_common_pixels_keep_the_flux_and_the_noise():
    wavelength = np.linspace(1, 2, 20_001)
    noisy = hela.Spectrum(wavelength, np.random.default_rng(0).normal(3, 0.1, 20_001), np.full(20_001, 0.1))
    edges = np.linspace(1.1, 1.9, 3000)
    flux, error = Target(0, noisy).on_pixels(edges[:-1], edges[1:])
    assert flux.mean() == pytest.approx(3, abs=0.003)
    assert flux.std() == pytest.approx(error.mean(), rel=0.06)


@pytest.mark.parametrize("calibrated", [True, False])
def test_simulations_have_the_noise_and_scale_error_that_they_state(calibrated):
    members = [target(row, pixels(0.002 * row), snr, calibrated=calibrated) for row, snr in enumerate((10, 100))]
    request = request_for([hela.load_grid(GRID)], distance=10, trees=1, simulations=500)
    shared = GroupForest.train(*group_targets(members), request).retriever.simulator
    theta, sampling = np.tile([800, 5.0, 1.0][: len(shared.names)], (400, 1)), shared.instrument.sampling

    def mocks_under(conditions):
        noise = replace(shared.noise, conditions=np.array([conditions]), scatter=0)
        exact = replace(shared, noise=noise, effects=tuple(each for each in shared.effects if not each.is_random))
        return exact.simulate(theta, np.random.default_rng(0))

    noisy = shared.noise.observed(*members[0].on_pixels(sampling.lower, sampling.upper), 0, np.nan)
    mocks = mocks_under(noisy[-2:])
    assert mocks[:, -2].mean() == pytest.approx(noisy[-2], rel=0.02)
    offsets = (noisy - mocks.mean(axis=0))[:-2] / mocks[:, :-2].std(axis=0)
    assert np.median(np.abs(offsets)) == pytest.approx(0.67, abs=0.2)
    assert np.log(mocks_under([0, 0.2])[:, :-2].mean(axis=1)).std() == pytest.approx(0.2 * calibrated, abs=0.02)
