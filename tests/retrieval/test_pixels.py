"""Pixels that are left out enter nothing."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import hela
from hela.batch import retrieve_catalogue
from hela.examples import GJ570D_FILE
from hela.request import request_for
from hela.simulators.assembly import build_simulator
from hela.simulators.instruments.flux_scale import recalibration
from hela.spectra.spectrum import air_to_vacuum

SMALL = {"trees": 32, "simulations": 4000}
J = {"J": (15.32, 0.05)}


@pytest.fixture(scope="module")
def raw():
    return hela.read_spectrum(GJ570D_FILE, resolution=120)


def instrument_for(spectrum, **options):
    return build_simulator(spectrum, request_for("atmo2020pp", **{"distance": 5.84} | options)).instrument


def with_spike(spectrum, at):
    pixels = np.argsort(np.abs(spectrum.wavelength - at))[:6]  # too many to be found as hot pixels
    return replace(
        spectrum,
        flux=np.where(np.isin(np.arange(len(spectrum)), pixels), 20 * spectrum.flux[pixels].max(), spectrum.flux),
    )


@pytest.mark.parametrize(
    ("at", "options"),
    [
        (1.27, {"masks": [(1.25, 1.29)]}),
        (1.27, {"masks": [(1.25, 1.29)], "wavelength_range": (1.2, 2.4)}),
        (1.12, {"wavelength_range": (1.2, 2.4)}),
        (1.27, {"masks": [(1.25, 1.29)], "wavelength_range": (1.5, 2.4)}),
    ],
)
def test_hot_pixels_that_are_left_out_do_not_set_the_calibration(raw, at, options):
    clean, spiked = (instrument_for(each.calibrate(**J), **options) for each in (raw, with_spike(raw, at)))
    np.testing.assert_allclose(spiked.flux * spiked.unit, clean.flux * clean.unit, rtol=1e-9)
    assert spiked.scale_error == pytest.approx(clean.scale_error)
    assert clean.recalibration == pytest.approx(1, abs=0.08)


def test_the_masked_spike_leaves_the_temperature_alone_in_a_catalogue_too(raw, train, tmp_path):
    spiked, options = with_spike(raw, 1.27), {"masks": [(1.25, 1.29)], "wavelength_range": (1.2, 2.4), **SMALL}
    unmasked = train(clean := raw.calibrate(**J), **SMALL).posterior(clean).quantile("teff", 0.5)
    own = train(spectrum := spiked.calibrate(**J), **options).posterior(spectrum).quantile("teff", 0.5)
    columns = np.column_stack([spiked.wavelength, spiked.flux, spiked.error])
    np.savetxt(tmp_path / "a.csv", columns, delimiter=",", header="wave (um),F_lambda,error")
    (tmp_path / "all.csv").write_text("file,distance,J,e_J,resolution\na.csv,5.84,15.32,0.05,120\n")
    in_catalogue = retrieve_catalogue(tmp_path / "all.csv", "atmo2020pp", **options)["teff_median"][0]
    np.testing.assert_allclose([own, in_catalogue], unmasked, atol=40)  # the 68% interval's half-width is 60 K


def test_a_band_that_is_masked_is_dropped_or_else_refused(raw, gj570d):
    assert "calibration on H, Ks" in instrument_for(gj570d, masks=[(1, 1.4)]).notes[-1]
    with pytest.raises(hela.InputError, match="too little of 2MASS J"):
        instrument_for(raw.calibrate(**J), masks=[(1, 1.4)])


def test_a_flux_that_was_scaled_after_its_calibration_keeps_that_scale(gj570d):
    usual, doubled = (instrument_for(replace(gj570d, flux=k * gj570d.flux), masks=[(1, 1.2)]) for k in (1, 2))
    np.testing.assert_allclose(doubled.flux * doubled.unit, 2 * usual.flux * usual.unit)


@pytest.mark.reference
@pytest.mark.parametrize("mask", [(0, 1.2), (1.25, 1.29)])
def test_a_model_stands_in_well_for_the_masked_pixels_of_real_dwarfs(reference, mask):
    with (reference / "dwarfs/catalogue.csv").open() as table:
        files = [row["file"] for row in csv.DictReader(table)][::4]
    request = request_for("atmo2020pp", masks=[mask])
    spectra = (hela.read_spectrum(reference / "dwarfs" / file).calibrate(J=(15, 0.001)) for file in files)
    factors, errors = np.array([recalibration(spectrum, request)[:2] for spectrum in spectra]).T
    assert np.std(factors) < 0.03
    assert np.mean(np.abs(factors - 1) < errors) > 0.68


@pytest.mark.parametrize("error", [1e10, 1.0, 1e-12])
@pytest.mark.parametrize("at", [1.27, 1.9])
def test_a_pixel_with_a_huge_error_weighs_nothing(gj570d, train, error, at):
    is_bad = np.arange(len(gj570d)) == np.abs(gj570d.wavelength - at).argmin()
    bad = replace(gj570d, flux=np.where(is_bad, -error, gj570d.flux), error=np.where(is_bad, error, gj570d.error))
    results = [train(each := spectrum.calibrate(**J), **SMALL).retrieve(each) for spectrum in (bad, bad.only(~is_bad))]
    assert not results[0].fit_check.outside
    assert any("weigh nothing, so 1 " in note for note in results[0].notes)
    assert results[0].posterior.summary()["teff"] == pytest.approx(results[1].posterior.summary()["teff"], abs=10)


def test_air_wavelengths_are_converted(gj570d):
    in_air, in_vacuum = replace(gj570d, medium="air"), replace(gj570d, wavelength=air_to_vacuum(gj570d.wavelength))
    first, second = (build_simulator(each, request_for("atmo2020pp")) for each in (in_air, in_vacuum))
    np.testing.assert_array_equal(first.axis.values, second.axis.values)
    np.testing.assert_array_equal(first.signal(np.array([[800, 5.0, 1]])), second.signal(np.array([[800, 5.0, 1]])))
    assert first.instrument.sampling.pixels / gj570d.wavelength == pytest.approx(1.000274, abs=3e-6)
    assert any("from air to vacuum" in note for note in first.notes)


def test_a_range_wider_than_the_spectrum_says_so(gj570d):
    assert "1.2-5 um was cut" in instrument_for(gj570d, wavelength_range=(1.2, 5)).notes[0]
