import numpy as np
import pytest
from scipy.special import voigt_profile

from hela.files import bundled
from hela.highres import hminus
from hela.highres.opacity import cross_section, line_lists
from hela.highres.wavelengths import LIGHT_SPEED, Lattice
from hela.spectra.spectrum import air_to_vacuum


@pytest.mark.reference
def test_hminus_matches_the_check_values(reference):
    for wavelength, temperature, _, bound, free, *_ in np.loadtxt(
        reference / "kelt9b/hminus_check.csv", delimiter=",", skiprows=1
    ):
        assert hminus.bound_free(wavelength, temperature) == pytest.approx(bound, rel=1e-4, abs=0)
        assert hminus.free_free(wavelength, temperature) == pytest.approx(free, rel=1e-4, abs=0)


def test_hminus_bound_free_peaks_near_850_nm():
    wavelength = np.linspace(0.4, 1.6, 121)
    assert wavelength[hminus.bound_free(wavelength, 3000).argmax()] == pytest.approx(0.85, abs=0.02)


def test_air_to_vacuum_agrees_with_the_line_list():
    air, vacuum = np.loadtxt(bundled("assets/highres/kurucz_lines.csv"), delimiter=",", skiprows=1, usecols=(1, 2)).T
    np.testing.assert_allclose(air_to_vacuum(air / 1e4) * 1e4, vacuum, atol=0.0015, rtol=0)


@pytest.mark.parametrize(("species", "temperature"), [("Fe", 3000), ("Ti+", 6000)])
def test_equals_a_plain_sum_of_uncut_voigt_profiles(species, temperature):
    lines = line_lists()[species]
    lattice = Lattice.around(np.array([0.4046, 0.4048]), margin=0)
    velocity = LIGHT_SPEED * np.log(lattice.wavelength[:, None] / lines.wavelength)
    plain = voigt_profile(velocity, lines.thermal_sigma(temperature), lines.damping) @ lines.strength(temperature)
    np.testing.assert_allclose(cross_section(lines, lattice, temperature), plain, rtol=0.015)


def test_centre_of_fe_4046_by_hand():
    lattice = Lattice.around(np.array([0.40469, 0.40470]), margin=5)
    population = np.exp(-1.4849 * 11604.5 / 5000) / 27.794
    doppler_width = np.sqrt(2 * 1.380649e-16 * 5000 / (55.845 * 1.66054e-24)) / 4046.96e-8  # Hz
    expected = 0.02654 * 10**0.28 * population / (np.sqrt(np.pi) * doppler_width)
    assert cross_section(line_lists()["Fe"], lattice, 5000).max() == pytest.approx(expected, rel=0.05, abs=0)
