import pytest

from hela.retrieval.training import build_simulator
from hela.settings import Settings


@pytest.fixture(scope="package")
def dwarf(gj570d):
    """Simulators of GJ 570D on ATMO2020++, with Teff and log g free."""

    def build(**settings):
        chosen = {"distance": 5.84, "wavelength_range": (1.2, 2.4), "priors": {"f": 1}} | settings
        return build_simulator(gj570d, "atmo2020pp", Settings(**chosen))

    return build
