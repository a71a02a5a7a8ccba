"""The original HELA's files: a JSON description, and .npy arrays whose rows are features followed by parameters."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from hela.errors import InputError
from hela.grids.grid import Provenance
from hela.simulators.dataset import Dataset
from hela.simulators.parameter import Parameter, unit_of
from hela.simulators.parts import HELD_OUT
from hela.simulators.simulator import Simulations
from hela.spectra.limits import load_npy
from hela.spectra.text import unique_names

MAX_DESCRIPTION_BYTES = 1_000_000
MAX_ARRAY_BYTES = 2_000_000_000
MAX_ROWS = 1_000_000
MAX_FEATURES = 50_000
MAX_PARAMETERS = 50
FEWEST_ROWS = 50
FEWEST_TEST_ROWS = 5
SET_ASIDE = 0.1
PICKLED_MODEL = (
    "{} is a pickled model of the original HELA. A pickle can run any code, so none is ever loaded. "
    "Train again from the dataset: hela train DATASET.json MODEL_DIR."
)

_STYLE = re.compile(r"\\(?:math\w+|text\w*|operatorname|boldsymbol|rm|it|bf|sf|cal|left|right)(?![A-Za-z])\s*")
_SYMBOLS = {"odot": "Sun", "oplus": "Earth", "ast": "star", "times": "x", "cdot": "."}

File = Path | bytes


def open_dataset(path: str | Path) -> Dataset:
    """The dataset that a JSON file describes. The arrays' paths count from its folder."""
    path = Path(path).expanduser()
    return _dataset(path.name, path, lambda entry: path.parent / entry)


def dataset_from_uploads(files: Mapping[str, bytes]) -> Dataset:
    """From the content of one JSON file and its arrays, by file name. Nothing is read from the disk."""
    contents = {_key(name): content for name, content in files.items()}
    descriptions = [name for name in files if name.lower().endswith(".json")]
    if len(descriptions) != 1:
        if pickles := [name for name in contents if name.endswith(".pkl")]:
            raise InputError(PICKLED_MODEL.format(pickles[0]))
        raise InputError("A dataset is one .json description and the .npy files that it names. Choose them together.")

    def find(entry: str) -> bytes:
        if _key(entry) not in contents:
            raise InputError(f"The description names {_bare(entry)}, which is not among the files. Add it.")
        return contents[_key(entry)]

    return _dataset(_bare(descriptions[0]), files[descriptions[0]], find, bare_names=True)


def read_observations(source: str | File, simulator: Dataset, *, name: str = "") -> np.ndarray:
    """(rows, features) from a .npy path or content. Rows may end with their parameters, as test rows do."""
    source = source if isinstance(source, bytes) else Path(source).expanduser()
    name = name or ("The file" if isinstance(source, bytes) else source.name)
    rows, count = _array(name, source), len(simulator.axis.values)
    rows = rows.T if rows.shape == (count, 1) else rows
    if rows.shape[1] not in (count, count + len(simulator.names)):
        raise InputError(
            f"{name} has {rows.shape[1]:,} values a row, and the model takes {count:,} features. "
            "Save one row of features for each observation."
        )
    return _finite(name, rows[:, :count]).astype(float)


def plain_name(latex: str) -> str:
    r"""H$_2$O becomes H2O, and $\log\kappa_{0}$ becomes log kappa_0."""
    text = _STYLE.sub("", re.sub(r"\\[,;:! ]|~", " ", latex.replace("$", "")))
    text = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"\1/\2", text)
    text = re.sub(r"\\([A-Za-z]+)(?=\\)", r"\\\1 ", text)
    text = re.sub(r"\\([A-Za-z]+)", lambda command: _SYMBOLS.get(command[1], command[1]), text)
    text = re.sub(r"(?<=[A-Z])_(?=\d)", "", re.sub(r"[{}\\]", "", text))
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def _dataset(name: str, file: File, find: Callable[[str], File], bare_names: bool = False) -> Dataset:
    metadata, training_entry, testing_entry = _description(name, file)
    if bare_names and testing_entry not in (None, training_entry) and _key(testing_entry) == _key(training_entry):
        raise InputError(f"Both arrays are called {_bare(training_entry)}. Rename one, in the description too.")
    names, count = _names(metadata["names"]), metadata["num_features"]
    training = _simulations(_bare(training_entry), find(training_entry), count, len(names), FEWEST_ROWS)
    checksum = hashlib.sha256(training.data.data)
    checksum.update(training.parameters.data)
    parameters = tuple(map(_parameter, names, training.parameters.T, metadata["ranges"]))
    notes = ["A dataset states no errors. Those that are drawn are estimated from the scatter of its rows."]
    if testing_entry is None:
        aside = min(HELD_OUT, round(SET_ASIDE * len(training)))
        is_aside = np.random.default_rng(0).permutation(len(training)) < aside
        training, testing = training[~is_aside], training[is_aside]
        notes.append(f"The dataset has no testing data, so {aside:,} of its training rows were set aside to test on.")
    else:
        testing = _simulations(_bare(testing_entry), find(testing_entry), count, len(names), FEWEST_TEST_ROWS)
    title = name.rpartition(".")[0] or name
    source = Provenance("dataset", title, checksum=checksum.hexdigest())
    return Dataset.of((source,), parameters, tuple(notes), training, testing)


def _description(name: str, file: File) -> tuple[dict[str, Any], str, Any]:
    _require_size(name, file, MAX_DESCRIPTION_BYTES)
    try:
        whole = json.loads(file if isinstance(file, bytes) else file.read_bytes())
    except (ValueError, RecursionError) as problem:
        raise InputError(
            f"{name} is not valid JSON ({problem}). Give the dataset's description, with each backslash doubled."
        ) from None

    def lacking(entry: str, meaning: str) -> InputError:
        return InputError(f'{name} needs "{entry}": {meaning}.')

    if not isinstance(whole, dict) or not isinstance(metadata := whole.get("metadata"), dict):
        raise lacking("metadata", "an object with names, ranges and num_features")
    names, count = metadata.get("names"), metadata.get("num_features")
    if not (isinstance(names, list) and 0 < len(names) <= MAX_PARAMETERS):
        raise lacking("names", f"a list of 1 to {MAX_PARAMETERS} parameter names")
    if not all(isinstance(each, str) and len(each) <= 200 for each in names):
        raise lacking("names", "text of at most 200 characters for each parameter")
    if type(count) is not int or not 0 < count <= MAX_FEATURES:
        raise lacking("num_features", f"a whole number from 1 to {MAX_FEATURES:,}")
    try:
        ranges = np.array(metadata.get("ranges") or [[None, None]] * len(names), float).reshape(len(names), 2)
    except (TypeError, ValueError, OverflowError):
        raise lacking("ranges", f"a pair of numbers for each of the {len(names)} names") from None
    if not isinstance(whole.get("training_data"), str):
        raise lacking("training_data", "the name of a .npy file")
    if not isinstance(whole.get("testing_data"), str | None):
        raise lacking("testing_data", "the name of a .npy file, or null")
    return metadata | {"ranges": np.sort(ranges)}, whole["training_data"], whole.get("testing_data") or None


def _names(written: list[str]) -> list[str]:
    # A name that means something to the product, such as mass, would be printed with the product's unit.
    plain = [name.capitalize() if unit_of(name) or name == "joint" else name for name in map(plain_name, written)]
    return unique_names(name or f"parameter {position}" for position, name in enumerate(plain, 1))


def _parameter(name: str, values: np.ndarray, stated: np.ndarray) -> Parameter:
    """The prior is what the rows span. The stated range is only a plot's limits, so it does no more than round that."""
    ends = np.array([values.min(), values.max()])
    if ends[0] == ends[1]:
        return Parameter(name, *(ends + np.array([-0.5, 0.5]) * (abs(ends[0]) or 1)).tolist())
    margin = (stated - ends) * (-1, 1)
    return Parameter(name, *np.where((margin >= 0) & (margin < 0.02 * np.ptp(ends)), stated, ends).tolist())


def _simulations(name: str, file: File, features: int, parameters: int, fewest: int) -> Simulations:
    rows = _array(name, file)
    if rows.shape[1] != features + parameters:
        raise InputError(
            f"{name} has {rows.shape[1]:,} columns, but the description has {features:,} features and {parameters} "
            "names. Each row must be the features followed by the parameters."
        )
    if len(rows) < fewest:
        raise InputError(f"{name} has only {len(rows)} rows. Give it at least {fewest}.")
    data = _finite(name, rows)[:, :features]
    largest = np.abs([data.min(axis=0), data.max(axis=0)], dtype=float).max(axis=0)
    if ((largest > 1e36) | ((largest > 0) & (largest < 1e-34))).any():
        raise InputError(f"{name} has features above 1e36 or all below 1e-34. Change their unit.")
    return Simulations(np.array(rows[:, features:], float, order="C"), np.array(data, np.float32, order="C"))


def _array(name: str, file: File) -> np.ndarray:
    _require_size(name, file, MAX_ARRAY_BYTES)
    array = load_npy(file, name)
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2) or not array.size:
        raise InputError(f"{name} holds {array.dtype} in the shape {array.shape}. Save a table of real numbers.")
    if len(rows := np.atleast_2d(array)) > MAX_ROWS:
        raise InputError(f"{name} has {len(rows):,} rows, and the limit is {MAX_ROWS:,}. Save a part of it.")
    return rows


def _finite(name: str, rows: np.ndarray) -> np.ndarray:
    if len(bad := np.flatnonzero(~np.isfinite(rows).all(axis=1))):
        raise InputError(
            f"{name} has NaN or infinity in {len(bad):,} of its rows, first in row {bad[0]} (counting from 0). "
            "Correct or remove them."
        )
    return rows


def _require_size(name: str, file: File, limit: int) -> None:
    if isinstance(file, Path) and not file.is_file():
        raise InputError(f"There is no file {file}. Check the path.")
    if (len(file) if isinstance(file, bytes) else file.stat().st_size) > limit:
        raise InputError(f"{name} is larger than the limit of {limit // 10**6:,} MB. Check that it is the right file.")


def _bare(path: str) -> str:
    return PureWindowsPath(path).name  # which splits at either slash


def _key(path: str) -> str:
    return _bare(path).lower()
