"""Retrieval on CCF-sequences, its comparisons with other methods, and KELT-9b."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hela import plots
from hela.baselines.paper import Trial, network_trials, noise_trials, published_retriever
from hela.estimators.kinds import why_unavailable
from hela.progress import Progress
from hela.reproduce.findings import Drawing, Finding, Skipped, Value, interval
from hela.retrieval.retriever import Retriever
from hela.retrieval.training import train
from hela.settings import ESTIMATORS
from hela.simulators.parameter import label_of
from hela.spectra.spectrum import Spectrum

TITLE = "High-resolution cross-correlation"
VELOCITIES = {"vsys": (-10, 10), "delta_kp": (0, 60)}
KELT_9B = {
    "all": ("6000 +0 -200", "-0.2 +0.2 -0.2"),
    "ions": ("6000 +0 -100", "1.0 +0.2 -0.2"),
    "neutrals": ("5600 +400 -600", "-0.5 +0.2 -0.4"),
}
TRIALS = {
    ("Cauchy noise", "forest"): "wide, holds the truth",
    ("Cauchy noise", "nested"): "tight, misses",
    ("Held-out models", "network"): "R2 a little above the forest's",
    ("Held-out models", "dropout"): "R2 a little above the forest's",
    ("5100 K, log M = 1.0", "dropout"): "like the forest",
    ("4200 K, log M = 1.9", "forest"): "0.3 +1.7 -0.7, holds the truth",
    ("4200 K, log M = 1.9", "dropout"): "0.7 +0.2 -0.2, misses",
}


def findings(kelt9b: Spectrum | None, mocks: int, progress: Progress, **settings: Any) -> Iterator[Finding]:
    """`mocks` are retrieved by each of the other methods. `settings` go to every training."""
    yield from _mock_retrievals(published_retriever(progress, **settings), mocks, progress)
    direct = published_retriever(progress, direct=True, **settings)
    yield from _r2("Figure 4", "Pixels of 400-410 nm", direct, ("about 0", "about 0"))
    del direct  # these forests are large
    moving = published_retriever(progress, priors=VELOCITIES, **settings)
    yield from _r2("Figure 16", "With velocities", moving, ("hardly lower", "lower", "perfect", "poor"))
    del moving
    if kelt9b is None:
        yield Skipped("Figures 12 and 13", "give a planet-frame HARPS-N spectrum of KELT-9b with `--kelt9b`.")
    else:
        yield from _kelt9b(kelt9b, progress, settings)
    yield Skipped(
        "Figure 19", "it needs the WFC3 forward model. `hela predict` gives the forest's half from its dataset."
    )


def _mock_retrievals(retriever: Retriever, mocks: int, progress: Progress) -> Iterator[Finding]:
    yield from _r2("Figure 6", "CCF-sequences", retriever, ("0.986", "0.918"))
    is_ion = np.char.endswith(retriever.simulator.axis.details["species"], "+")
    for name, published in (("temperature", "most"), ("log_metallicity", "the lesser part")):
        share = retriever.importances[name][is_ion].sum()
        yield Value("Figure 8", f"The ions' share of the {label_of(name)} importance", published, f"{share:.0%}")
    yield Drawing("figure-8", plots.grouped_importances(retriever))
    for item, truth in (("figure-7", (4100, 0)), ("figure-9", (4200, 1.9))):
        mock = retriever.simulator.run(np.array([truth], float), np.random.default_rng(retriever.settings.seed)).data[0]
        yield Drawing(
            item,
            plots.corner(retriever.posterior(mock), truth=dict(zip(retriever.simulator.names, truth, strict=True))),
        )
    if not mocks:
        yield Skipped("Figures 15, 17 and 18", "no mocks were asked for.")
        return
    for trial in noise_trials(retriever, mocks, progress):
        yield from _trial("Figure 15", trial)
    for trial in network_trials(retriever, mocks, progress):
        yield from _trial("Figure 17" if trial.case == "Held-out models" else "Figure 18", trial)
    if reason := why_unavailable("dropout"):
        yield Skipped("The dropout network in figures 17 and 18", reason)


def _r2(item: str, case: str, retriever: Retriever, published: tuple[str, ...]) -> Iterator[Finding]:
    for (name, r2), value in zip(retriever.validation.r2.items(), published, strict=True):
        yield Value(item, f"{case}: R2 of {label_of(name)}", value, f"{r2:.3f}")
    yield Drawing(item.lower().replace(" ", "-"), plots.predicted_vs_real(retriever.validation))


def _trial(item: str, trial: Trial) -> Iterator[Value]:
    for row in trial.rows():
        if row["parameter"] == "log_metallicity":
            ours = [f"median error {row['median_error']:.2f}" if row["r2"] is None else f"R2 {row['r2']:.2f}"]
            if row["width68"] is not None:
                ours.append(f"{row['width68']:.2f} wide, holds {row['coverage68']:.0%}")
            quantity = f"{trial.case}, {ESTIMATORS[row['method']].lower()}: log M of {row['mocks']} mocks"
            yield Value(item, quantity, TRIALS.get((trial.case, row["method"]), "not given"), "; ".join(ours))


def _kelt9b(spectrum: Spectrum, progress: Progress, settings: dict[str, Any]) -> Iterator[Finding]:
    posteriors = {}
    for species, published in KELT_9B.items():
        result = train(spectrum, "ccf", method="paper", species=species, progress=progress, **settings).retrieve(
            spectrum
        )
        posteriors[species] = result.posterior
        for name, value in zip(result.retriever.simulator.names, published, strict=True):
            yield Value("Figure 12", f"KELT-9b, {species}: {label_of(name)}", value, interval(result.posterior, name))
        if species == "all":
            yield Value(
                "Figure 13", "KELT-9b: outside the models", "Fe+", ", ".join(result.fit_check.regions) or "nothing"
            )
            yield Drawing("figure-13", plots.fit(result))
        del result
    yield Drawing("figure-12", plots.corner(posteriors))
