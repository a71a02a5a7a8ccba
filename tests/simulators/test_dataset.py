import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hela
from hela.errors import InputError
from hela.retrieval.training import train_on
from hela.settings import Settings
from hela.simulators import dataset_files as reader
from hela.simulators.dataset_files import dataset_from_uploads, open_dataset, plain_name, read_observations
from hela.simulators.methods import METHODS
from tests.simulators.made_up_dataset import NOISE, X, dataset_files, lines, npy, write_dataset

FILES = dataset_files()


@pytest.fixture(scope="module")
def retriever():
    return train_on(dataset_from_uploads(FILES), Settings(trees=32))


def test_a_path_and_an_upload_give_the_same_dataset(tmp_path):
    opened, uploaded = open_dataset(write_dataset(tmp_path)), dataset_from_uploads(FILES)
    assert opened.model.grids == uploaded.model.grids
    assert opened.names == ("F0", "alpha")
    assert opened.prior.bounds.tolist() == [[1, -1], [3, 1]]
    np.testing.assert_array_equal(opened.testing.parameters, lines(200, 1)[:, 12:])
    np.testing.assert_array_equal(opened.training.data, uploaded.training.data)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_recovers_a_line(method):
    retriever = train_on(dataset_from_uploads(FILES), Settings(method=method, trees=32))
    result = retriever.retrieve(2.2 + 0.4 * X + NOISE * np.random.default_rng(0).standard_normal(12))
    assert [figures["median"] for figures in result.posterior.summary().values()] == pytest.approx([2.2, 0.4], abs=0.08)
    assert min(retriever.validation.r2.values()) > 0.98
    assert not result.fit_check.outside
    assert result.band[2] == pytest.approx(2.2 + 0.4 * X, abs=0.1)


def test_the_fit_check_finds_a_bump(retriever):
    check = retriever.retrieve(2 + 0.6 * (np.arange(12) == 10)).fit_check
    assert check.outside
    assert "features 10-12" in check.regions


def test_the_noise_is_estimated(retriever):
    assert retriever.simulator.noise.error == pytest.approx(np.full(12, 1.1 * NOISE), rel=0.15)  # an upper estimate


def test_the_unit_does_not_matter(retriever):
    unit = np.r_[np.full(12, 2.0**-80), 1, 1]
    tiny = FILES | {"train.npy": npy(lines(1500, 0) * unit), "test.npy": npy(lines(200, 1) * unit)}
    result = train_on(dataset_from_uploads(tiny), Settings(trees=32)).retrieve((2 + X / 2) * unit[0])
    assert result.posterior.summary() == retriever.posterior(2 + X / 2).summary()
    assert result.fit_check == retriever.retrieve(2 + X / 2).fit_check


def test_saved_and_loaded(retriever, tmp_path):
    retriever.save(tmp_path / "model.h5")
    assert hela.load(tmp_path / "model.h5").retrieve(2 + X / 2).summary() == retriever.retrieve(2 + X / 2).summary()


def test_without_testing_data_rows_are_set_aside():
    simulator = dataset_from_uploads(dataset_files(testing_data=None))
    assert (len(simulator.training), len(simulator.testing)) == (1350, 150)
    assert not np.isin(simulator.testing.parameters, simulator.training.parameters).any()
    assert "set aside" in simulator.notes[-1]


def test_mocks_and_spectra_are_refused(retriever, gj570d):
    with pytest.raises(InputError, match="test rows"):
        retriever.mock(F0=2, alpha=0)
    with pytest.raises(InputError, match="12 features"):
        retriever.posterior(gj570d)


def test_an_uploaded_description_cannot_name_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("private.npy", lines(100, 2))
    for entry in (str(tmp_path / "private.npy"), "private.npy", f"../{tmp_path.name}/private.npy"):
        with pytest.raises(InputError, match=r"private\.npy, which is not among the files"):
            dataset_from_uploads(dataset_files(training_data=entry))
    assert len(dataset_from_uploads(dataset_files(training_data=r"C:\data\Train.npy")).training) == 1500


def test_two_arrays_of_one_name_are_not_mixed_up():
    with pytest.raises(InputError, match="Both arrays"):
        dataset_from_uploads(dataset_files(training_data="a/train.npy", testing_data="b/Train.npy"))


def test_pickles_are_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    pickled, description = npy(np.array([Trap()])), write_dataset(tmp_path)
    (tmp_path / "train.npy").write_bytes(pickled)
    with pytest.raises(InputError, match="pickled objects"):
        open_dataset(description)
    with pytest.raises(InputError, match="pickled objects"):
        dataset_from_uploads(FILES | {"train.npy": pickled})
    with pytest.raises(InputError, match="Train again"):
        dataset_from_uploads({"model.pkl": pickled})
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a whole"),
        (FILES["train.npy"][:5000], "not a whole"),
        (FILES["train.npy"].replace(b"(1500, 14), }       ", b"(15000000000, 14), }"), "not a whole"),
        (npy(lines(100, 0)[:, 1:]), "13 columns"),
        (npy(lines(10, 0)), "only 10 rows"),
        (npy(np.where(np.arange(100)[:, None] == 7, np.nan, lines(100, 0))), "first in row 7"),
        (npy(lines(100, 0).astype(str)), "real numbers"),
        (npy(lines(100, 0) * 1e40), "Change their unit"),
    ],
    ids=["empty", "cut", "enormous", "narrow", "short", "nan", "text", "overflow"],
)
def test_a_bad_array(content, message, tmp_path):
    description = write_dataset(tmp_path)
    (tmp_path / "train.npy").write_bytes(content)
    with pytest.raises(InputError, match=message):
        open_dataset(description)
    with pytest.raises(InputError, match=message):
        dataset_from_uploads(FILES | {"train.npy": content})


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_ARRAY_BYTES", "MAX_DESCRIPTION_BYTES"])
def test_limits(limit, monkeypatch):
    monkeypatch.setattr(reader, limit, 100)
    with pytest.raises(InputError, match="limit"):
        dataset_from_uploads(FILES)


@given(
    st.sampled_from(["names", "ranges", "num_features", "training_data", "testing_data", "metadata"]),
    st.recursive(st.none() | st.integers() | st.floats() | st.text(), lambda inner: st.lists(inner, max_size=2)),
)
def test_any_description_opens_or_gets_a_message(entry, value):
    description = json.loads(FILES["lines.json"])
    (description if entry in description else description["metadata"])[entry] = value
    with suppress(InputError):
        low, high = dataset_from_uploads(FILES | {"lines.json": json.dumps(description).encode()}).prior.bounds
        assert (low < high).all()


def test_the_prior_is_what_the_rows_span():
    simulator = dataset_from_uploads(dataset_files({"ranges": [[0, 100], [-1, 0]]}))
    assert simulator.prior.bounds.ravel() == pytest.approx([1, -1, 3, 1], abs=0.01)


@pytest.mark.parametrize(
    ("latex", "plain"),
    [
        ("$T (K)$", "T (K)"),
        ("H$_2$O", "H2O"),
        (r"$\kappa_0$", "kappa_0"),
        (r"$\log X_{\rm CO_{2}}$", "log X_CO2"),
        (r"$\log\kappa$", "log kappa"),
        (r"$T_\mathrm{eff}\,[\text{K}]$", "T_eff [K]"),
        (r"$R/R_\odot$", "R/R_Sun"),
        (r"$\frac{C}{O}$", "C/O"),
        ("log g\x1b", "log g"),
    ],
)
def test_plain_names(latex, plain):
    assert plain_name(latex) == plain


def test_names_stay_apart_and_borrow_no_unit():
    assert dataset_from_uploads(dataset_files({"names": ["$a$", "a"]})).names == ("a", "a_2")
    assert dataset_from_uploads(dataset_files({"names": ["mass", "joint"]})).names == ("Mass", "Joint")


def test_observations_of_any_layout(retriever):
    row = lines(1, 0)
    for array in (row, row[0], row[0, :12], row[:, :12].T):
        np.testing.assert_array_equal(read_observations(npy(array), retriever.simulator), row[:, :12])
    with pytest.raises(InputError, match="takes 12 features"):
        read_observations(npy(row[:, :13]), retriever.simulator)
