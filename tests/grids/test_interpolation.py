from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RegularGridInterpolator

from hela import InputError, load_grid
from hela.grids.interpolation import Interpolator
from hela.grids.priors import resolve_priors


def lattice(*axes, without=()):
    points = np.array([point for point in product(*axes) if point not in without], float)
    return Interpolator(tuple("abcd"[: len(axes)]), points)


def within(name, **priors):
    grid = load_grid(name)
    return Interpolator.within(grid, resolve_priors(grid, priors))[0]


@given(st.lists(st.integers(2, 5), min_size=1, max_size=4), st.integers(0, 999))
def test_a_full_lattice_matches_scipy(shape, seed):
    rng = np.random.default_rng(seed)
    axes, values = [np.cumsum(rng.uniform(0.1, 1, size)) for size in shape], rng.normal(size=shape)
    at = np.column_stack([rng.uniform(axis[0] - 0.1, axis[-1] + 0.1, 50) for axis in axes])
    expected = RegularGridInterpolator(axes, values, bounds_error=False)(at)
    weights, covered = lattice(*axes).weights(at)
    np.testing.assert_array_equal(covered, np.isfinite(expected))
    np.testing.assert_allclose((weights @ values.ravel())[covered], expected[covered], atol=1e-12)


def test_a_hole_is_bridged_and_never_read_as_zero():
    interpolator, at = lattice([0, 1, 4, 5], [0, 1], without=[(1, 1)]), np.array([[1.0, 1.0], [2.5, 0.5]])
    weights, covered = interpolator.weights(at)
    assert covered.all()
    np.testing.assert_allclose(weights @ interpolator.points, at)
    assert not interpolator.weights(at, bridge_holes=False)[1].any()


def test_a_missing_corner_and_a_wide_hole_are_not_covered():
    interpolator = lattice(range(8), range(3), without=[(0, 0), (3, 2), (4, 2), (5, 2)])
    at = np.array([[0.5, 0.5], [4, 1.5], [4, 1], [0, 1], [7, 2]])
    assert interpolator.weights(at)[1].tolist() == [False, False, True, True, True]


def test_scattered_models_are_interpolated_inside_their_hull():
    points = np.random.default_rng(0).random((200, 2)) * [1000, 2]
    at = np.array([[500, 1.0], [300, 0.7], [1001, 1]])
    weights, covered = Interpolator(("a", "b"), points).weights(at)
    assert covered.tolist() == [True, True, False]
    np.testing.assert_allclose((weights @ points)[:2], at[:2])


def test_default_priors_of_the_bundled_grids():
    assert resolve_priors(load_grid("atmo2020pp")) == {"teff": (400, 1200), "logg": (4, 5.5), "feh": 0, "log_kzz": None}
    assert within("bt-settl").weights(np.array([[700, 5.5], [700, 5.9]]))[1].tolist() == [True, False]


def test_nothing_is_interpolated_toward_cloud_free():
    assert within("sonora-diamondback", fsed=(1.0, 10.0)).axes[-1].max() == 8
    assert len(within("sonora-diamondback", fsed=10.0).points) == 80
    with pytest.raises(InputError, match="spans fsed = 1 to 8"):
        within("sonora-diamondback", fsed=9.0)


def test_a_parameter_that_does_not_follow_the_others_is_refused():
    with pytest.raises(InputError, match="Fix or free feh"):
        within("atmo2020pp", feh=None)
