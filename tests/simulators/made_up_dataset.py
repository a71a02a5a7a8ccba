"""A dataset of noisy straight lines, in the original HELA's format."""

import io
import json

import numpy as np

X = np.linspace(-1, 1, 12)
NOISE = 0.05


def lines(n, seed):
    rng = np.random.default_rng(seed)
    theta = rng.uniform([1, -1], [3, 1], (n, 2))
    return np.hstack([theta[:, :1] + theta[:, 1:] * X + NOISE * rng.standard_normal((n, len(X))), theta])


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def dataset_files(metadata=(), **entries):
    described = {"names": ["$F_0$", r"$\alpha$"], "ranges": [[1, 3], [-1, 1]], "colors": ["r", "b"], "num_features": 12}
    description = {"metadata": described | dict(metadata), "training_data": "train.npy", "testing_data": "test.npy"}
    return {
        "lines.json": json.dumps(description | entries).encode(),
        "train.npy": npy(lines(1500, 0)),
        "test.npy": npy(lines(200, 1)),
    }


def write_dataset(folder, **changes):
    for name, content in dataset_files(**changes).items():
        (folder / name).write_bytes(content)
    return folder / "lines.json"
