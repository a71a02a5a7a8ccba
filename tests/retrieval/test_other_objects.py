"""A retriever that is given another spectrum rescales to its distance, or refuses."""

from dataclasses import replace

import numpy as np
import pytest

import hela
from hela.examples import GJ570D_FILE

FAR = 5.84 * 10 ** ((17.0 - 15.32) / 5)


def dwarf(j, error=0.05):
    return hela.read_spectrum(GJ570D_FILE, resolution=120).calibrate(J=(j, error))


@pytest.fixture(scope="module")
def near(train):
    return train(dwarf(15.32), trees=32, simulations=4000)


def test_the_same_dwarf_farther_away_gets_the_same_posterior(near, tmp_path):
    result = near.retrieve(dwarf(17.0), distance=FAR)
    for name, figures in near.posterior(dwarf(15.32)).summary().items():
        assert result.posterior.summary()[name] == pytest.approx(figures, rel=1e-3)
    assert result.summary()["settings"]["distance"] == FAR
    assert result.retriever.simulator.axis.data_label.startswith("Flux (2.13 × 10⁻¹⁶ W")
    result.save(tmp_path / "far.h5")
    loaded = hela.load(tmp_path / "far.h5")
    assert loaded.retriever.posterior(loaded.spectrum).summary() == result.posterior.summary()
    np.testing.assert_allclose(
        loaded.retriever.mock(teff=800, logg=5, f=1), near.mock(teff=800, logg=5, f=1), atol=1e-4
    )


def test_a_fainter_dwarf_at_the_same_distance_is_colder(near):
    assert near.posterior(dwarf(15.7, 0.06), distance=5.84).quantile("teff", 0.5) < (
        near.posterior(dwarf(15.32)).quantile("teff", 0.5) - 10
    )


@pytest.mark.parametrize(
    ("spectrum", "options", "message"),
    [
        (lambda: dwarf(17.0), {}, "Give its distance too"),
        (lambda: replace(own := dwarf(17.0), error=4 * own.error), {"distance": FAR}, "noise of .* is 4 times"),
        (lambda: replace(own := dwarf(15.32), error=own.error / 4), {}, "noise of .* is 0.25 times"),
        (
            lambda: replace(own := dwarf(15.32), error=np.where(np.arange(len(own)) == 300, 1e10, own.error)),
            {},
            "noise at one wavelength",
        ),
        (lambda: replace(dwarf(17.0), resolution=60), {"distance": FAR}, "resolving power of .* is 0.5 times"),
        (lambda: dwarf(17.0, 0.3), {"distance": FAR}, "error of the flux scale"),
        (lambda: dwarf(15.32, 0.3), {}, "error of the flux scale"),
        (lambda: dwarf(17.0), {"distance": FAR, "distance_error": 2}, "error of the flux scale"),
        (lambda: hela.read_spectrum(GJ570D_FILE), {"distance": FAR}, "Calibrate"),
        (lambda: np.ones(332), {"distance": FAR}, "Leave the distance out"),
    ],
)
def test_an_unlike_spectrum_is_refused(near, spectrum, options, message):
    with pytest.raises(hela.InputError, match=message):
        near.retrieve(spectrum(), **options)


def test_a_retriever_of_shapes_takes_any_brightness_and_no_distance(train):
    shapes = train(dwarf(15.32), distance=None, trees=8, simulations=1000)
    assert shapes.posterior(dwarf(17.0)).summary()["teff"] == pytest.approx(
        shapes.posterior(dwarf(15.32)).summary()["teff"]
    )
    with pytest.raises(hela.InputError, match="fits the shape alone"):
        shapes.posterior(dwarf(17.0), distance=FAR)
    with pytest.raises(hela.InputError, match="noise"):
        shapes.posterior(replace(own := dwarf(17.0), error=5 * own.error))
