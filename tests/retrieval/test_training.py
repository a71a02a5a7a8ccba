import csv
from dataclasses import replace

import astropy.units as u
import numpy as np
import pytest

import hela
from hela.request import request_for
from hela.retrieval.training import train_live
from hela.simulators.assembly import build_simulator

SMALL = {"trees": 32, "simulations": 3000}


def test_the_bundled_grid_holds_the_evolutionary_temperature(retriever, gj570d):
    low, high = retriever.posterior(gj570d).quantile("teff", [0.025, 0.975])
    assert low < 771 < high
    assert retriever.validation.r2["teff"] > 0.9
    assert retriever.validation.r2_mean["teff"] > 0.9


def test_importances_are_shares_of_the_points(retriever):
    assert list(retriever.importances) == ["teff", "logg", "f", "joint"]
    for shares in retriever.importances.values():
        assert shares.shape == retriever.simulator.axis.values.shape
        assert shares.sum() == pytest.approx(1)


def test_the_flux_unit_changes_nothing(gj570d, train):
    microns, density = gj570d.wavelength * u.um, u.W / u.m**2 / u.um
    flux, error = ((column * density).to(u.mJy, u.spectral_density(microns)) for column in (gj570d.flux, gj570d.error))
    in_mjy = replace(gj570d, wavelength=microns.to(u.AA), flux=flux, error=error)
    expected = train(gj570d, **SMALL).posterior(gj570d).summary()
    for name, figures in train(in_mjy, **SMALL).posterior(in_mjy).summary().items():
        assert figures == pytest.approx(expected[name], rel=1e-6)


def test_an_uncalibrated_spectrum_is_fitted_by_shape_whatever_its_scale(gj570d, train):
    results = []
    for scale in (1e-20, 3e17):
        spectrum = replace(gj570d, flux=gj570d.flux * scale, error=gj570d.error * scale, calibrated=False)
        results.append(train(spectrum, distance=None, **SMALL).retrieve(spectrum))
    assert "distance" not in results[0].posterior.samples
    assert any("only the shape" in note for note in results[0].notes)
    np.testing.assert_allclose(results[0].posterior.theta, results[1].posterior.theta)


def test_a_seed_gives_one_result_and_previews_do_not_change_it(gj570d, train):
    settings = request_for("atmo2020pp", distance=5.84, wavelength_range=(1.2, 2.4), trees=96, simulations=2000, seed=4)
    preview, *_, final = train_live(build_simulator(gj570d, settings), settings, first_preview=0)
    assert (len(preview.estimator.forest.trees_), len(final.estimator.forest.trees_)) == (32, 96)
    assert final.posterior(gj570d).summary() == train(gj570d, **settings.changes()).posterior(gj570d).summary()
    assert final.posterior(gj570d).summary() != train(gj570d, trees=96, simulations=2000).posterior(gj570d).summary()


def test_raising_in_progress_stops_the_training(gj570d, train):
    def stop(stage, fraction):
        if fraction > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(gj570d, progress=stop, trees=10_000, simulations=2000)


@pytest.mark.parametrize("grid", ["sonora-diamondback", pytest.param("sonora", marks=pytest.mark.reference)])
def test_ideal_is_sharp_and_calibrated(gj570d, train, grid, request):
    if grid == "sonora":
        request.getfixturevalue("reference_grids")
    ideal, rng = train(gj570d, grid, method="ideal"), np.random.default_rng(1)
    mocks = ideal.simulator.run(ideal.simulator.prior.draw(2000, rng), rng)
    ours, papers = ideal.validate(mocks), train(gj570d, grid, method="paper", trees=100).validate(mocks)
    for name in ("teff", "logg"):
        assert ours.width68[name] < papers.width68[name] / 3
        assert 0.63 < ours.coverage68[name] < 0.73
    assert ideal.importances["teff"].shape == ideal.simulator.axis.values.shape


def test_mocks_at_chosen_parameters(retriever):
    truth = {"teff": 950, "logg": 4.6, "f": 1.0}
    gaussian, cauchy = (retriever.mock(tails=tails, **truth) for tails in ("gaussian", "cauchy"))
    low, high = retriever.posterior(gaussian).quantile("teff", [0.16, 0.84])
    assert low < 950 < high
    assert np.abs(np.diff(cauchy)).max() > np.abs(np.diff(gaussian)).max()
    with pytest.raises(hela.InputError, match="teff 400 to 1200"):
        retriever.mock(**truth | {"teff": 2000})


@pytest.mark.reference
@pytest.mark.parametrize(
    ("grid", "step", "published"),
    [
        ("sonora", 50, {"teff": (781, 851), "logg": (4.38, 5.31), "f": (0.565, 0.774)}),
        ("ames-cond", 100, {"teff": (800, 901), "logg": (4.60, 5.70), "f": (0.563, 0.780)}),
        ("helios", 100, {"teff": (700, 814), "logg": (4.40, 5.70), "f": (0.577, 1.278)}),
    ],
)
def test_paper_gives_the_published_gj570d(gj570d, train, reference_grids, grid, step, published):
    posterior = train(gj570d, grid, method="paper", trees=600).posterior(gj570d)
    for name, (low, high) in published.items():
        slack = step if name == "teff" else 0
        assert low - slack <= posterior.quantile(name, 0.5) <= high + slack


@pytest.mark.reference
def test_robust_on_sonora_agrees_with_evolution(reference, reference_grids, train):
    with (reference / "spectra/benchmarks.csv").open() as table:
        dwarfs = list(csv.DictReader(table))
    for dwarf in dwarfs:
        magnitudes = {band: (float(dwarf[band]), float(dwarf[f"e{band}"])) for band in ("J", "H", "Ks")}
        spectrum = hela.read_spectrum(reference / "spectra" / dwarf["file"]).calibrate(**magnitudes)
        result = train(spectrum, "sonora", distance=float(dwarf["distance_pc"])).retrieve(spectrum)
        low, median, high = result.posterior.quantile("teff", [0.16, 0.5, 0.84])
        expected, error = map(float, dwarf["Teff_Sang23"].split("+-"))
        assert abs(median - expected) < 2 * np.hypot(error, median - low if expected < median else high - median)
        if dwarf["name"] == "Gliese 570D":
            assert low < 771 < high
            assert not result.fit_check.outside
