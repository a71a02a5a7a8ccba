"""The waits of a brown-dwarf retrieval: `python benchmarks/retrieval.py [waits] [scaling]`.

waits    Through the API, against scikit-learn's forest on the same simulations, and through the command line.
scaling  The usual size, and ten times that in pixels, models, parameters and simulations. The grids are made up.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestRegressor

import hela
from hela.examples import GJ570D_FILE, gj570d
from hela.grids.grid import Grid
from hela.simulators.effects.dilution import dilution

USUAL = {"distance": 5.84, "wavelength_range": (1.2, 2.4)}
FLAGS = "--grid atmo2020pp --distance 5.84 --mag J=15.32:0.05 --mag H=15.27:0.09 --mag Ks=15.24:0.16 --range 1.2:2.4"


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def retrieve(spectrum: hela.Spectrum, grid: object, **settings: object) -> tuple:
    """Everything that the plots need."""
    result = hela.train(spectrum, grid, **settings).retrieve(spectrum)
    return result, result.summary(), result.band


def command(*words: str, **environment: str) -> Callable[[], object]:
    line = [str(Path(sys.executable).with_name("hela")), *words]
    return lambda: subprocess.run(line, check=True, capture_output=True, env=os.environ | environment)


def waits() -> None:
    spectrum = gj570d()
    retriever = retrieve(spectrum, "atmo2020pp", **USUAL)[0].retriever
    ours = seconds(lambda: retrieve(spectrum, "atmo2020pp", **USUAL), 5)
    training = retriever.simulator.training_sets(20_000, np.random.default_rng(0))[0]
    X, y = training.data, 100 * training.parameters / np.ptp(training.parameters, axis=0)
    peer = RandomForestRegressor(64, max_features="sqrt", min_samples_leaf=15, n_jobs=-1)  # on the fluxes
    theirs = seconds(lambda: peer.fit(X, y))
    print(f"retrain with its checks: {ours:.2f} s; scikit-learn's fit alone takes {theirs / ours:.1f} times that")
    ours, theirs = seconds(lambda: retriever.posterior(spectrum), 200), seconds(lambda: peer.apply(X[:1]), 20)
    print(f"one more posterior: {1e3 * ours:.2f} ms; scikit-learn's leaves alone take {theirs / ours:.0f} times that")
    for method in ("ideal", "paper"):
        start = time.perf_counter()
        other = retrieve(spectrum, "atmo2020pp", method=method, **USUAL)[0].retriever
        taken, each = time.perf_counter() - start, seconds(lambda other=other: other.posterior(spectrum), 50)
        print(f"{method}: {taken:.1f} s, and {1e3 * each:.2f} ms a posterior")

    line = ["retrieve", str(GJ570D_FILE), *FLAGS.split()]
    print(f"hela --help: {seconds(command('--help'), 5):.2f} s")
    print(f"hela inspect: {seconds(command('inspect', str(GJ570D_FILE)), 3):.2f} s")
    print(f"hela retrieve: {seconds(command(*line), 3):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        print(f"hela retrieve --out: {seconds(command(*line, '--out', folder), 3):.2f} s")
        print(f"hela retrieve, compiling: {seconds(command(*line, NUMBA_CACHE_DIR=folder)):.1f} s")
        path = Path(folder) / "retriever.h5"
        print(f"save: {seconds(lambda: retriever.save(path)):.2f} s; load: {seconds(lambda: hela.load(path)):.2f} s")


def made_up_grid(nodes: tuple[int, ...], points: int) -> Grid:
    """Black bodies with a set of ripples for each parameter after the first."""
    wavelength, names = np.geomspace(0.5, 6, points), ("teff", "logg", *(f"p{i}" for i in range(len(nodes) - 2)))
    axes = [np.linspace(500, 2000, nodes[0]), *(np.linspace(4, 5.5, count) for count in nodes[1:])]
    parameters = np.array(list(product(*axes)))
    ripples = np.sin(np.outer(np.arange(1, len(nodes)) * 17, np.log(wavelength)))
    flux = 3.74e8 / wavelength**5 / np.expm1(14388 / (wavelength * parameters[:, :1]))
    flux *= np.exp(0.3 * (parameters[:, 1:] - 4) @ ripples)
    return Grid(
        "made-up",
        wavelength,
        flux.astype(np.float32),
        names,
        parameters,
        fwhm=wavelength / points,
        priors=dict.fromkeys(names[1:], (4.0, 5.5)),
    )


def observed(grid: Grid, pixels: int, span: tuple[float, float] = (1.2, 2.4)) -> hela.Spectrum:
    wavelength = np.geomspace(*span, pixels)
    flux = np.interp(wavelength, grid.wavelength, grid.flux[len(grid.flux) // 2]) * dilution(1, 5.84)
    error = np.full(pixels, 0.02 * flux.max())
    return hela.Spectrum(wavelength, np.random.default_rng(0).normal(flux, error), error, resolution=pixels / 3)


def scaling() -> None:
    usual, large = made_up_grid((16, 10), 1000), made_up_grid((60, 20), 24_000)
    spectrum, wide = observed(usual, 330), observed(large, 20_000, (0.63, 5.1))
    many = made_up_grid((4, *[2] * 9), 1000)
    cases = {
        "330 pixels, 160 models, 3 parameters, 20,000 simulations": (spectrum, usual, {}),
        "3,300 pixels": (observed(usual, 3300), usual, {}),
        "33,000 pixels": (observed(usual, 33_000), usual, {}),
        "1,600 models": (spectrum, made_up_grid((50, 32), 1000), {}),
        "11 parameters, 2,048 models": (observed(many, 330), many, {}),
        "200,000 simulations": (spectrum, usual, {"simulations": 200_000}),
        "1,920 trees": (spectrum, usual, {"trees": 1920}),
        "20,000 pixels at 0.63-5.1 um, 1,200 models of 24,000 points": (wide, large, {}),
        "the same without f": (wide, large, {"priors": {"f": 1}}),
        "the same under paper": (wide, large, {"method": "paper"}),
    }
    retrieve(spectrum, usual, distance=5.84, trees=1)
    for title, (data, grid, settings) in cases.items():
        tracemalloc.start()
        taken = seconds(lambda: retrieve(replace(data), grid, distance=5.84, **settings))  # noqa: B023
        print(f"{title}: {taken:.1f} s, {tracemalloc.get_traced_memory()[1] / 1e9:.2f} GB")
        tracemalloc.stop()


if __name__ == "__main__":
    for name in sys.argv[1:] or ("waits", "scaling"):
        {"waits": waits, "scaling": scaling}[name]()
