import pytest

import hela


@pytest.fixture(scope="package")
def result(gj570d):
    settings = {"distance": 5.84, "wavelength_range": (1.2, 2.4), "masks": [(1.35, 1.42)], "trees": 16}
    return hela.train(gj570d, "bt-settl", simulations=2000, **settings).retrieve(gj570d)
