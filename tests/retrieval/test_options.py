"""Every option takes effect, or is refused with the reason."""

import inspect
import pydoc
from dataclasses import replace

import numpy as np
import pytest

import hela
from hela.highres.mock import mock_transit
from hela.highres.setup import Conventions, Instrument, Planet
from hela.request import DwarfRequest, TransitRequest
from hela.retrieval.training import train_on
from hela.settings import Settings
from hela.simulators.dataset_files import dataset_from_uploads
from tests.simulators.made_up_dataset import X, dataset_files

TINY = {"trees": 4, "simulations": 500}
NESTED = {"estimator": "nested", "trees": None, "live_points": 20}
NETWORK = {"estimator": "network", "trees": None, "steps": 20}
NARROW = Instrument(coverage=(0.405, 0.425), pixel_width=0.03, noise=300)

# Each option with a value that differs from the base run's, and what else that base run needs for it to act.
COMMON = {
    "method": ("ideal", {}),
    "estimator": ("network", {"trees": None, "priors": {}}),
    "trees": (5, {}),
    "simulations": (600, {}),
    "live_points": (30, NESTED),
    "steps": (40, NETWORK),
    "seed": (1, {}),
}
DWARF = COMMON | {
    "grids": ("sonora-cholla", {}),
    "wavelength_range": ((1.2, 2.4), {}),
    "masks": ([(1.5, 1.6)], {}),
    "priors": ({"logg": 5}, {}),
    "distance": (6.5, {}),
    "distance_error": (0.5, {}),
    "parallax": ((150, 2), {"distance": None}),
    "radius": (1.2, {}),
    "evolution": ("atmo2020", {}),
    "model_error": ("generic", {"grids": "auto"}),
    "check_flux_scale": (False, {"distance": 5000}),
}
TRANSIT = COMMON | {
    "wavelength_range": ((0.41, 0.425), {}),
    "masks": ([(0.41, 0.411)], {}),
    "priors": ({"vsys": (-5, 5)}, {}),
    "species": ("ions", {}),
    "direct": (True, {}),
}
SETUP = {
    "planet": {"radius": 1.5, "mass": 3, "star_radius": 2, "period": 3, "transit_duration": 100},
    "instrument": {"resolution": 6e4, "high_pass": 60},
    "conventions": {"medium": "vacuum", "absorption": "down", "depth_unit": "percent"},
}
OF_MOCKS = {"coverage": (0.4, 0.5), "pixel_width": 0.02, "noise": 900, "noise_wavelengths": np.linspace(0.4, 0.7, 7)}


@pytest.fixture(scope="module")
def transit():
    return mock_transit(4500, 0.5, instrument=NARROW)


def outcome(spectrum, **options):
    try:
        return hela.train(spectrum, **options).posterior(spectrum).summary()
    except hela.InputError as problem:
        return str(problem)


def test_no_option_is_left_out_of_these_tests():
    assert DWARF.keys() == DwarfRequest.options().keys()
    assert {"grids", *TRANSIT, *SETUP} == TransitRequest.options().keys()
    assert COMMON.keys() == Settings.options().keys()
    for name, kind in (("planet", Planet), ("instrument", Instrument), ("conventions", Conventions)):
        assert kind.options().keys() == {*SETUP[name], *(OF_MOCKS if kind is Instrument else ())}


@pytest.mark.parametrize("name", DWARF)
def test_each_option_changes_a_dwarfs_result(gj570d, name):
    value, needs = DWARF[name]
    base = {"grids": "atmo2020pp", "distance": 5.84} | TINY | needs
    changed = outcome(gj570d, **base | {name: value})
    assert isinstance(changed, dict)
    assert changed != outcome(gj570d, **base)


@pytest.mark.parametrize("name", TRANSIT)
def test_each_option_changes_a_transits_result(transit, name):
    value, needs = TRANSIT[name]
    base = {"grids": "ccf"} | TINY | needs
    before, changed = outcome(transit, **base), outcome(transit, **base | {name: value})
    assert isinstance(changed, dict)
    assert changed != before


@pytest.mark.parametrize(("group", "name"), [(group, name) for group, values in SETUP.items() for name in values])
def test_each_part_of_the_setup_changes_a_transits_result(transit, group, name):
    base = {"grids": "ccf", "priors": {"delta_kp": 40}} | TINY
    before, changed = outcome(transit, **base), outcome(transit, **base | {group: {name: SETUP[group][name]}})
    assert isinstance(changed, dict)
    assert changed != before


@pytest.mark.parametrize("name", OF_MOCKS)
def test_what_shapes_a_mock_is_refused_for_any_other_spectrum(transit, name):
    assert "only shapes a mock" in outcome(transit, grids="ccf", instrument={name: OF_MOCKS[name]})


def test_a_mock_may_be_retrieved_with_the_instrument_that_made_it(transit):
    assert outcome(transit, grids="ccf", instrument=NARROW, **TINY) == outcome(transit, grids="ccf", **TINY)


@pytest.mark.parametrize("name", sorted(DwarfRequest.options().keys() - TransitRequest.options().keys()))
def test_a_dwarfs_option_is_refused_with_the_ccf_grid(transit, name):
    assert "applies only to brown dwarfs" in outcome(transit, grids="ccf", **{name: DWARF[name][0]})


@pytest.mark.parametrize("name", sorted(TransitRequest.options().keys() - DwarfRequest.options().keys()))
def test_a_transits_option_is_refused_with_a_dwarf(gj570d, name):
    value = SETUP.get(name) or TRANSIT[name][0]
    assert "applies only to the CCF grid" in outcome(gj570d, grids="atmo2020pp", **{name: value})


@pytest.mark.parametrize("name", [name for name in COMMON if name != "live_points"])
def test_each_setting_changes_a_datasets_result(name):
    dataset, (value, needs) = dataset_from_uploads(dataset_files()), COMMON[name]
    base = Settings(**{key: each for key, each in (TINY | needs).items() if key != "priors"})
    before, changed = (train_on(dataset, each).posterior(2 + X / 2) for each in (base, base.replace(**{name: value})))
    assert changed.summary() != before.summary()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"masks": [(1350, 1420)]}, "covers no pixel of GJ 570D, which spans 0.6"),
        ({"masks": [(1.35001, 1.35002)]}, "covers no pixel"),
        ({"masks": (1.35, 1.42)}, "pair of numbers"),
        ({"distnace": 5}, "Did you mean distance?"),
        ({"distance": None, "radius": 2}, "radius needs a distance"),
        ({"distance": None, "distance_error": 1}, "distance_error needs a distance"),
        ({"distance": None, "priors": {"f": 1}}, "A prior on f needs a distance"),
        ({"priors": {"f": None}}, "cannot follow"),
        ({"parallax": 171}, "either a distance, or a parallax"),
        ({"priors": {"age": (1, 2)}, "radius": 1}, "sets f and the radius itself"),
        ({"priors": {"mass": 30}, "evolution": None}, "is turned off"),
        ({"priors": {"mass": (200, 300)}}, "almost no dwarfs"),
        ({"evolution": "mixed", "method": "paper"}, "no part of method paper"),
        ({"model_error": "empirical"}, "belongs to the grid auto"),
        ({"model_error": "generic", "method": "ideal"}, "has no model error"),
        ({"grids": ["auto", "bt-settl"]}, "itself a pool"),
        ({"priors": [1, 2]}, "priors cannot be"),
        ({"trees": 2.5}, "whole number"),
        ({"check_flux_scale": "no"}, "check_flux_scale cannot be"),
        ({"estimator": "nested", "trees": 5}, "only to the estimator forest"),
        ({"steps": 50}, "only to the estimator network or dropout"),
        ({"grids": []}, "at least one grid"),
        ({"grids": 5}, "by its name or its file"),
    ],
)
def test_an_option_that_could_not_act_is_refused(gj570d, options, message):
    assert message in outcome(gj570d, **{"grids": "atmo2020pp", "distance": 5.84} | options)


def test_a_distance_is_refused_without_a_flux_scale(gj570d):
    assert "distance cannot be used" in outcome(replace(gj570d, calibrated=False), grids="atmo2020pp", distance=5.84)


def test_none_stands_for_the_default(gj570d):
    unset = dict.fromkeys({*DwarfRequest.options(), *TransitRequest.options()} - {"evolution"})
    assert outcome(gj570d, **unset | TINY | {"grids": "atmo2020pp"}) == outcome(gj570d, grids="atmo2020pp", **TINY)


def test_a_path_is_no_spectrum(retriever):
    assert "hela.read_spectrum" in outcome("gj570d.fits", grids="atmo2020pp")
    with pytest.raises(hela.InputError, match="read_spectrum"):
        retriever.posterior("gj570d.fits")


def test_a_simulator_refuses_settings_that_it_was_not_built_for(retriever):
    with pytest.raises(hela.InputError, match="not those that the simulations were made for"):
        train_on(retriever.simulator, retriever.settings.replace(masks=[(1.3, 1.4)]))


def test_a_dataset_cannot_give_more_rows_than_it_has():
    with pytest.raises(hela.InputError, match="cannot give 9,000"):
        train_on(dataset_from_uploads(dataset_files()), Settings(simulations=9000))


def test_a_request_never_changes():
    with pytest.raises(TypeError):
        DwarfRequest().distance = 5


def test_help_shows_every_option():
    text, signature = " ".join(pydoc.render_doc(hela.train).split()), inspect.signature(hela.train)
    for name, option in (DwarfRequest.options() | TransitRequest.options()).items():
        assert name in signature.parameters
        assert f"{name}: {option.doc}" in text
