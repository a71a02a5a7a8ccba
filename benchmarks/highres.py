"""The CCF grid: `python benchmarks/highres.py [speed] [accuracy] [paper]`. With no argument, all three.

speed     the whole grid from the line list, against the same sums written plainly in NumPy (timed on a part and
          scaled), and the waits that a user meets. No published tool makes CCF-sequences to compare with.
accuracy  `robust` and `ideal` on held-out simulations, `ideal` against the exact posterior, and the fit check on mock
          spectra whose noise was drawn pixel by pixel.
paper     the published setup, its negative control, and its metallicity degeneracy. It takes minutes and 3 GB.
"""

import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from scipy import linalg

import hela
from hela.highres.correlation import VELOCITIES, Correlator, templates
from hela.highres.instrument import Pixels
from hela.highres.mock import mock_kelt9b, mock_transit
from hela.highres.opacity import opacities
from hela.highres.sequences import LENGTH, build_grid, model_spectra
from hela.highres.setup import Instrument, Planet
from hela.highres.table import NODES
from hela.highres.transit import Atmosphere
from hela.highres.wavelengths import LIGHT_SPEED
from hela.retrieval.retriever import Retriever
from hela.retrieval.validation import Validation

VELOCITY_PRIORS = {"vsys": (-10, 10), "delta_kp": (0, 60)}


@contextmanager
def timed(label: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{label}: {time.perf_counter() - wall:.1f} s ({time.process_time() - cpu:.1f} CPU s; {peak:.1f} GB so far)")


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def retrieve(label: str, spectrum: hela.Spectrum, **settings: object) -> Retriever:
    with timed(label):
        retriever = hela.train(spectrum, ["ccf"], **settings)
        retriever.retrieve(spectrum).summary()
    show(retriever.validation)
    return retriever


def show(validation: Validation) -> None:
    for figure in ("r2", "coverage68", "width68"):
        print(f"    {figure}", {name: round(value, 3) for name, value in getattr(validation, figure).items()})


def plain_build_seconds(pixels: Pixels) -> float:
    """Ray tracing with np.exp, and CCFs and covariance as dense products. Opacities and filters are not charged."""
    part = 20_000
    opacity = np.float32(opacities(pixels.lattice, 4500)[:, :part] * 1e15)
    atmosphere, shape = Atmosphere.of(Planet(), 4500, 0), templates(Planet(), pixels.lattice)[5]
    columns, areas = np.float32(atmosphere.columns / 1e15), np.float32(atmosphere.areas)
    tracing = cpu_seconds(lambda: areas @ (1 - np.exp(-columns @ opacity))) * len(NODES) * pixels.lattice.size / part
    shifted, model = pixels.wavelength / (1 + VELOCITIES[:, None] / LIGHT_SPEED), pixels.lattice.wavelength
    shifting = cpu_seconds(lambda: np.interp(shifted, model, shape)) * LENGTH / len(VELOCITIES)
    weights = np.random.default_rng(0).random((LENGTH, part), np.float32)
    products = cpu_seconds(lambda: (weights @ weights[: len(NODES)].T, weights @ weights.T))
    return tracing + shifting + products * len(pixels.wavelength) / part


def speed() -> None:
    with timed("making the example"):
        example = mock_kelt9b()
    retrieve("the example, from the shipped grid", example)
    retrieve("then neutrals only", example, species="neutrals")
    retrieve("then all species again", example)
    templates.cache_clear()
    pixels = Pixels.of(Instrument())
    with timed("961 spectra, their sequences and the covariance"):
        ours = cpu_seconds(lambda: build_grid(Planet(), Instrument(), pixels))
    plain = plain_build_seconds(pixels)
    print(f"    plain NumPy: {plain:.0f} CPU s, {plain / ours:.1f} times ours")
    for instrument in (
        Instrument(coverage=(0.42, 0.45), noise=(500,)),
        Instrument(coverage=(0.39, 0.69), noise=(1500,)),
        Instrument(coverage=(0.3901, 0.69), noise=(2700,), pixel_width=0.003),
    ):
        upload = mock_transit(4800, 0.4, instrument=instrument)
        retrieve(f"a new spectrum of {len(upload):,} pixels", upload)


def exact_widths(retriever: Retriever, data: np.ndarray, points: int = 121) -> np.ndarray:
    """The mean 68% widths of the Gaussian likelihood of whole sequences, summed over a fine grid."""
    simulator = retriever.simulator
    axes = np.linspace(*simulator.prior.bounds, points).T
    theta = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
    factor = simulator.model.table.correlation_factor * simulator.noise.error[:, None].astype(np.float32)
    models, observed = (linalg.solve_triangular(factor, each.T, lower=True) for each in (simulator.signal(theta), data))
    log_likelihood = observed.T @ models - (models**2).sum(axis=0) / 2
    posterior = np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True)).reshape(-1, points, points)
    widths = []
    for axis, marginals in zip(axes, (posterior.sum(axis=2), posterior.sum(axis=1)), strict=True):
        cumulative = (marginals.cumsum(axis=1) - marginals / 2) / marginals.sum(axis=1, keepdims=True)
        widths.append(np.mean([np.ptp(np.interp([0.16, 0.84], each, axis)) for each in cumulative]))
    return np.array(widths)


def sequences_of_noisy_spectra(rounds: int = 30, each: int = 16) -> tuple[np.ndarray, np.ndarray]:
    """Parameters and sequences that owe nothing to the stored grid or its covariance."""
    rng, pixels, truths, sequences = np.random.default_rng(0), Pixels.of(Instrument()), [], []
    correlate = Correlator(templates(Planet(), pixels.lattice), VELOCITIES[-1])
    sums = correlate(pixels.coverage)
    for temperature in np.linspace(3050, 5950, rounds):
        log_metallicities = rng.uniform(-1, 2, each)
        spectra = model_spectra(Planet(), Instrument(), pixels, temperature)(log_metallicities)
        spectra += rng.standard_normal(spectra.shape, np.float32) * np.float32(pixels.error)[:, None]
        sequences.append(1e6 * (correlate(pixels.filtered_on_lattice(spectra)) / sums).reshape(each, -1))
        truths.append(np.column_stack([np.full(each, temperature), log_metallicities]))
    return np.concatenate(truths), np.concatenate(sequences)


def on_noisy_spectra(retriever: Retriever) -> None:
    truths, sequences = sequences_of_noisy_spectra()
    validation = retriever.validate(replace(retriever.held_out, parameters=truths, data=sequences))
    flagged = retriever.checker.is_outside(sequences).mean()
    print(f"  on {len(truths)} noisy spectra, of which the fit check flags {flagged:.1%}")
    show(validation)


def accuracy() -> None:
    example = mock_kelt9b()
    robust = retrieve("robust", example)
    on_noisy_spectra(robust)
    rng = np.random.default_rng(1)
    fresh = robust.simulator.run(robust.simulator.prior.draw(3000, rng), rng).data
    print(f"    the fit check flags {robust.checker.is_outside(fresh).mean():.1%} of new simulations")
    retrieve("robust with velocities", example, priors=VELOCITY_PRIORS)
    ideal = retrieve("ideal", example, method="ideal")
    on_noisy_spectra(ideal)
    ratios = np.array(list(ideal.validation.width68.values())) / exact_widths(ideal, ideal.held_out.data)
    print(f"    widths over the exact posterior's: {ratios.round(2)}")


def paper() -> None:
    example = mock_kelt9b()
    retriever = retrieve("paper", example, method="paper")
    on_noisy_spectra(retriever)
    for temperature in (3200, 4200, 5600):
        mocks = retriever.simulator.run(np.tile([temperature, 1.9], (50, 1)), np.random.default_rng(0)).data
        posteriors = [retriever.posterior(mock) for mock in mocks]
        low = np.mean([each.weights[each.samples["log_metallicity"] < 1].sum() for each in posteriors])
        print(f"    log M = 1.9 at {temperature} K: {low:.0%} of the posterior lies below log M = 1")
    del retriever
    retrieve("paper with velocities", example, method="paper", priors=VELOCITY_PRIORS)
    retrieve("paper, direct", example, method="paper", direct=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.environ["HELA_CACHE_DIR"] = empty
        for name in sys.argv[1:] or ("speed", "accuracy", "paper"):
            {"speed": speed, "accuracy": accuracy, "paper": paper}[name]()
