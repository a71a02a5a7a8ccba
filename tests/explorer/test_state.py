from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hela
from explorer.state import runs, typed
from explorer.state.address import form_of, query_of
from explorer.state.form import Form
from explorer.state.opening import open_files
from hela.errors import InputError
from hela.examples import GJ570D_FILE
from hela.export import python_script
from hela.request import request_for
from tests.simulators.made_up_dataset import X, dataset_files, npy

finite = st.floats(-1e9, 1e9)


@pytest.mark.parametrize(
    "text", ["1.2 to 2.4", "1.2-2.4", "1.2 - 2.4", "1.2–2.4 µm", "1.2:2.4", "1.2, 2.4", " 1.2  2.4 "]
)
def test_a_span_reads_however_it_is_typed(text):
    assert typed.span(text, "It") == (1.2, 2.4)


@pytest.mark.parametrize("text", ["1,2 to 2,4", "1,2", "2.4 to 1.2", "1.2", "1 to 1e999", "nan to 2", "1 2 3"])
def test_a_doubtful_span_is_refused(text):
    with pytest.raises(InputError):
        typed.span(text, "It")


def test_signs_belong_to_their_numbers():
    assert typed.prior("-1 to -0.5", "It") == typed.prior("−1 -0.5", "It") == (-1, -0.5)
    assert typed.prior("-1-2", "It") == (-1, 2)
    assert typed.prior("-1e-3", "It") == -0.001
    assert typed.measurement("15.32 +/- 0.05", "It") == typed.measurement("15.32+-0.05", "It") == [15.32, 0.05]
    assert typed.whole("20,000", "It") == 20_000
    with pytest.raises(InputError, match="with a point"):
        typed.measurement("5,84", "It")


@given(st.one_of(st.none(), finite, st.tuples(finite, finite).filter(lambda pair: pair[0] < pair[1])))
def test_a_written_prior_reads_back(prior):
    assert typed.prior(typed.written(prior), "It") == prior


@given(
    st.dictionaries(st.sampled_from(["J", "distance", "range", "trees", "priors.teff", "method", "radius"]), st.text())
)
def test_any_typing_gives_plans_or_a_message_and_survives_the_link(values):
    form = Form.of_example("gj570d").filled(values)
    assert form_of(query_of(form)) == form
    try:
        assert len(form.plans()) == 1
    except InputError as problem:
        assert str(problem)


@pytest.mark.parametrize(
    ("example", "changes"),
    [
        (
            "gj570d",
            {"method": "ideal", "distance": 5.8, "distance_error": 0.1, "radius": 0.9, "check_flux_scale": False},
        ),
        ("gj570d", {"priors": {"teff": (500, 900), "feh": None}, "masks": [(1.3, 1.4)], "trees": 7, "seed": 3}),
        ("gj570d", {"priors": {"f": 1}, "distance": 6}),
        ("kelt9b", {"direct": True}),
        ("kelt9b", {"species": "ions", "priors": {"vsys": (-10, 10)}, "planet": {"mass": 2.9}}),
        ("kelt9b", {"instrument": {"coverage": (0.4, 0.5), "noise": 900}, "conventions": {"medium": "vacuum"}}),
    ],
)
def test_every_setting_has_a_field(example, changes):
    settings = request_for(Form.of_example(example).grids, **changes)
    assert Form.of_example(example).with_settings(settings).plans()[0].settings == settings


def test_the_example_uses_the_published_pixels(gj570d):
    (plan,) = Form.of_example("gj570d").plans()
    pixels = plan.simulator(plan.observation()).instrument.sampling.pixels
    assert list(pixels) == [each for each in gj570d.wavelength if 1.2 <= each <= 2.4]


def test_a_superseded_run_never_arrives(session):
    session.fill("seed", "1")
    session.fill("seed", "2")
    assert [run.plan.settings.seed for run in session.settle().history] == [2, 0]


def test_old_runs_give_way_but_pinned_ones_stay(session, monkeypatch):
    monkeypatch.setattr(runs, "MOST_RUNS", 3)
    session.toggle_pin(session.run)
    for seed in "1234":
        session.fill("seed", seed)
        session.settle()
    assert [run.plan.settings.seed for run in session.history] == [4, 3, 0]
    assert len({session.colors()[label] for label in session.shown}) == 2


def test_a_prior_of_one_grid_does_not_stop_another(session):
    session.edit(replace(session.form, grids=("sonora-diamondback", "bt-settl")).filled({"priors.fsed": "2"}))
    assert [dict(run.plan.settings.priors) for run in session.settle().current] == [{"fsed": 2}, {}]


def test_a_new_file_inherits_nothing_about_the_last_object(session):
    open_files(session, {"C:\\data\\other.fits.gz": GJ570D_FILE.read_bytes()})
    form = session.settle().form
    assert (session.view, form.subject.name, form["distance"], form["J"], form.masks) == (
        "preview",
        "other.fits.gz",
        "",
        "",
        (),
    )


def test_a_saved_retriever_takes_the_open_spectrum_or_says_that_it_needs_its_own(session, tmp_path):
    session.run.result.retriever.save(tmp_path / "forest.h5")
    files, summary = {"forest.h5": (tmp_path / "forest.h5").read_bytes()}, session.run.result.posterior.summary()
    session.fill("seed", "5")
    open_files(session.settle(), files)
    assert session.settle().run.result.posterior.summary() == summary and not session.is_stale
    session.is_live = False
    session.toggle_grid("ccf")
    open_files(session, files)
    assert "holds no spectrum" in session.settle().problem


def test_a_saved_result_opens_without_its_grid(session, tmp_path):
    session.edit(
        replace(session.form, grids=(replace(grid := hela.load_grid("bt-settl"), flux=1.01 * grid.flux),)).filled(
            {"priors.f": "1"}
        )
    )
    session.settle().run.result.save(tmp_path / "kept.h5")
    open_files(session, {"kept.h5": (tmp_path / "kept.h5").read_bytes()})
    assert session.settle().form.subject.name == "kept.h5" and not session.is_stale and not session.problem
    assert (session.form["J"], session.form["resolution"]) == ("15.32 ± 0.05", "120")
    session.fill("seed", "1")  # the installed grid has the same name, and other models
    assert "No installed grid has the models of BT-Settl" in session.settle().problem


def test_a_saved_retriever_takes_the_distance_of_the_open_object(session, tmp_path):
    session.run.result.retriever.save(tmp_path / "forest.h5")
    teff, session.is_live = session.run.result.posterior.quantile("teff", 0.5), False
    fainter = {"J": "16.82 0.05", "H": "16.77 0.09", "Ks": "16.74 0.16"}
    for distance, message in (("", "Give its distance"), ("11.652", "")):
        session.edit(session.form.filled(fainter | {"distance": distance}))
        open_files(session, {"forest.h5": (tmp_path / "forest.h5").read_bytes()})
        assert message in session.settle().problem
    assert (session.problem, session.form["distance"]) == ("", "11.652")
    assert session.run.result.posterior.quantile("teff", 0.5) == pytest.approx(teff, abs=5)


def test_a_grid_that_was_never_trained_makes_the_result_stale(session):
    session.toggle_grid("bt-settl")
    assert not session.is_stale
    session.jobs.stop()
    assert session.is_stale


def test_each_kind_of_run_has_a_script_that_repeats_it(session, tmp_path, monkeypatch):
    def repeat_after_opening(files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        open_files(session, files)
        if session.settle().view == "preview":
            session.edit(session.form.filled({"trees": "8", "simulations": "1000", "snr": "20"}))
            session.train()
        assert not session.settle().problem and not session.is_stale
        variables = {}
        exec(python_script(session.run.plan.recipe()), variables)
        assert variables["result"].posterior.summary() == session.run.result.posterior.summary()

    def saved():
        session.run.result.save(tmp_path / "kept.h5")
        return {"kept.h5": (tmp_path / "kept.h5").read_bytes()}

    monkeypatch.chdir(tmp_path)
    repeat_after_opening({'it\'s "mine".gz': GJ570D_FILE.read_bytes()})
    repeat_after_opening(saved())
    repeat_after_opening(dataset_files())
    repeat_after_opening({"seen.npy": npy(2 + X)})
    repeat_after_opening(saved())


def test_the_mocks_script_makes_the_same_mock():
    (plan,) = Form.of_example("kelt9b").filled({"instrument.coverage": "0.4 to 0.41"}).plans()
    variables = {}
    exec(python_script(plan.recipe()).partition("retriever =")[0], variables)
    assert list(variables["observation"].flux) == list(plan.observation().flux)
