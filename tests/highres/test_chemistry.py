import csv

import numpy as np
import pytest

from hela import InputError
from hela.highres.chemistry import composition


@pytest.mark.reference
def test_matches_fastchem(reference):
    with (reference / "kelt9b/chemistry_check.csv").open() as file:
        for row in csv.DictReader(file):
            gas = composition(float(row["T_K"]), float(row["logM"]), np.array([float(row["P_bar"])]))
            for name, value in gas.items():
                assert value[0] == pytest.approx(float(row[name]), rel=1e-3, abs=0), (name, row)


def test_iron_follows_saha_between_the_nodes():
    temperature, pressure = 4250, np.array([3e-8, 2e-6, 7e-3])
    gas = composition(temperature, 0.1, pressure)
    electrons = gas["e-"] * pressure * 1e6 / (1.380649e-16 * temperature)
    saha = 2 * 40.2 / 25.4 * 2.4147e15 * temperature**1.5 * np.exp(-7.902 * 11604.5 / temperature)
    np.testing.assert_allclose(gas["Fe+"] * electrons / gas["Fe"], saha, rtol=0.1)


def test_atomic_solar_gas():
    gas = composition(4000, 0, np.array([1e-4]))
    assert gas["mu"] == pytest.approx(1.26, abs=0.01)
    assert (gas["Fe"] + gas["Fe+"]) / gas["H"] == pytest.approx(10 ** (7.50 - 12), rel=0.01)


def test_does_not_extrapolate():
    with pytest.raises(InputError, match="3000 to 6000 K"):
        composition(6100, 0, np.array([1.0]))
