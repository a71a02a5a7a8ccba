import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hela.highres.chemistry import composition
from hela.highres.opacity import opacities
from hela.highres.setup import SPECIES, Planet
from hela.highres.transit import Atmosphere, as_absorbers
from hela.highres.wavelengths import Lattice


@pytest.fixture(scope="module")
def lattice():
    return Lattice.around(np.array([0.4044, 0.4050]), margin=0)


def test_constant_gravity_gives_the_analytic_radius():
    """R = R0 + H (gamma + ln tau0), with tau0 the optical depth of the deepest chord (Heng & Kitzmann 2017)."""
    bottom, height, star = 1e10, 2e6, 1e11
    radius = bottom + height * np.linspace(0, 35, 200)
    density = np.outer(1e18 * np.exp((bottom - radius) / height), [1, 0, 0, 0, 0])
    sigma = np.logspace(-25, -19, 40)
    depth = Atmosphere.from_levels(radius, density, star).depth(as_absorbers(np.outer([1, 0, 0, 0, 0], sigma)))
    expected = np.euler_gamma + np.log(1e18 * sigma * np.sqrt(2 * np.pi * bottom * height))
    np.testing.assert_allclose(
        (np.sqrt(bottom**2 + star**2 * depth.astype(float)) - bottom) / height, expected, atol=0.01
    )


@pytest.mark.parametrize(("temperature", "log_metallicity"), [(3000, 2), (4500, 0), (6000, -1)])
def test_equals_a_plain_ray_trace_on_finer_levels(lattice, temperature, log_metallicity):
    planet, bottom = Planet(), 1.891 * 7.1492e9
    pressure = np.geomspace(2e6, 1e-9, 1200)
    gas = composition(temperature, log_metallicity, pressure / 1e6 * (1 + 1e-12))
    radius = [bottom]
    for mu, drop in zip(np.convolve(gas["mu"], [0.5, 0.5], "valid"), -np.diff(np.log(pressure)), strict=True):
        rise = drop * 1.380649e-16 * temperature / (mu * 1.66054e-24 * 2.48 * 1.2668653e23)
        radius.append(1 / (1 / radius[-1] - rise))
    radius = np.array(radius)
    opacity = opacities(lattice, temperature)
    ratios = np.array([*(gas[name] for name in SPECIES), gas["H"] * gas["e-"] * pressure])
    extinction = (ratios * pressure / (1.380649e-16 * temperature)).T @ opacity
    path = 2 * np.diff(np.sqrt(np.maximum(radius**2 - radius[:, None] ** 2, 0)))
    absorbed = -np.expm1(-path @ (extinction[1:] + extinction[:-1]) / 2)
    plain = np.trapezoid(absorbed, (radius / bottom * planet.radius_ratio) ** 2, axis=0)
    depth = Atmosphere.of(planet, temperature, log_metallicity).depth(as_absorbers(opacity))
    np.testing.assert_allclose(depth, plain, rtol=3e-3)


@given(st.floats(0.01, 20), st.floats(3000, 6000), st.floats(-1, 2))
def test_any_planet_blocks_no_more_than_its_star(lattice, mass, temperature, log_metallicity):
    planet = Planet(mass=mass)
    depth = Atmosphere.of(planet, temperature, log_metallicity).depth(as_absorbers(opacities(lattice, 4000)))
    assert (depth > 0).all()
    assert (depth + planet.radius_ratio**2 < 1.01).all()


def test_a_light_hot_planet_is_unbound_and_kelt9b_is_not():
    assert Atmosphere.of(Planet(mass=1), 6000, -1).unbound
    assert not Atmosphere.of(Planet(), 6000, -1).unbound
