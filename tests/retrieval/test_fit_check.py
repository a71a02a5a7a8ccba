from dataclasses import replace

import numpy as np
import pytest

import hela


def with_h_doubled(spectrum):
    factor = np.where((spectrum.wavelength > 1.45) & (spectrum.wavelength < 1.8), 2, 1)
    return replace(spectrum, flux=spectrum.flux * factor, error=spectrum.error * factor)


def test_a_real_t_dwarf_passes(retriever, gj570d):
    check = retriever.retrieve(gj570d).fit_check
    assert (check.outside, check.regions, check.beside_hole) == (False, (), False)


def test_few_fresh_simulations_are_flagged(retriever):
    simulator, rng = retriever.simulator, np.random.default_rng(1)
    assert 0.005 < retriever.checker.is_outside(simulator.run(simulator.prior.draw(2000, rng), rng).data).mean() <= 0.05


def test_a_flat_spectrum_is_flagged(retriever, gj570d):
    check = retriever.retrieve(replace(gj570d, flux=np.full(len(gj570d), gj570d.flux.mean())), distance=5.84).fit_check
    assert check.outside
    assert check.p_value < 0.01


def test_a_doubled_band_is_flagged_and_named(retriever, gj570d):
    check = retriever.retrieve(with_h_doubled(gj570d), distance=5.84).fit_check
    assert check.outside
    assert "1.41-1.87 µm (above them)" in check.messages[0] or "1.21-1.41 µm (below them)" in check.messages[0]


def test_a_posterior_on_an_edge_is_named(gj570d, train):
    check = train(gj570d, priors={"teff": (400, 600)}, trees=32).retrieve(gj570d).fit_check
    assert "teff" in check.edges
    assert any("Teff piles up at the upper edge" in message for message in check.messages)


def test_a_posterior_beside_a_hole_is_named(gj570d, train):
    retriever = train(gj570d, "bt-settl", priors={"teff": (500, 1400), "logg": (5, 5.5)}, trees=32)
    assert retriever.retrieve(gj570d).fit_check.beside_hole
    assert not retriever.retrieve(retriever.mock(teff=1200, logg=5.2, f=1)).fit_check.beside_hole


def test_a_mass_above_the_limit_is_named(gj570d, train):
    result = train(gj570d, priors={"logg": 5.5, "f": 1}, trees=32, simulations=2000).retrieve(gj570d)
    assert any("brown-dwarf limit" in message for message in result.fit_check.messages)


@pytest.mark.reference
def test_an_m_dwarf_is_flagged_on_a_t_dwarf_grid(reference, train):
    spectrum = hela.read_spectrum(reference / "spectra/Trappist-1_NIR.fits")
    assert train(spectrum, distance=12.43, trees=32).retrieve(spectrum).fit_check.outside


@pytest.mark.reference
def test_a_doubled_band_is_flagged_on_sonora(gj570d, train, reference_grids):
    spectrum = with_h_doubled(gj570d)
    assert train(spectrum, "sonora", trees=32).retrieve(spectrum).fit_check.outside
