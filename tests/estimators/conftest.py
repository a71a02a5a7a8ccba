import pytest

from hela.request import request_for
from hela.simulators.assembly import build_simulator


@pytest.fixture(scope="package")
def dwarf(gj570d):
    """Simulators of GJ 570D on ATMO2020++, with Teff and log g free."""

    def build(**settings):
        chosen = {"distance": 5.84, "wavelength_range": (1.2, 2.4), "priors": {"f": 1}} | settings
        return build_simulator(gj570d, request_for("atmo2020pp", **chosen))

    return build
