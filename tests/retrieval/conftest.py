import pytest

import hela


@pytest.fixture(scope="session")
def train():
    """`hela.train` with GJ 570D's distance and the usual range."""

    def train(spectrum, grids="atmo2020pp", **settings):
        return hela.train(spectrum, grids, **{"distance": 5.84, "wavelength_range": (1.2, 2.4)} | settings)

    return train


@pytest.fixture(scope="session")
def retriever(gj570d, train):
    return train(gj570d)
