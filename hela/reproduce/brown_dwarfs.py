"""The comparison of three brown-dwarf grids, and the retrievals of GJ 570D and eps Indi B."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from hela import plots
from hela.examples import GJ570D_DISTANCE, gj570d
from hela.grids.catalogue import list_grids, load_grid
from hela.grids.grid import Grid
from hela.progress import Progress
from hela.reproduce.findings import Drawing, Finding, Skipped, Value, interval
from hela.retrieval.comparison import compare
from hela.retrieval.retriever import Result, Retriever
from hela.retrieval.training import train
from hela.simulators.parameter import label_of
from hela.spectra.spectrum import Spectrum

TITLE = "Brown-dwarf grids"
FULL, CUT = (0.8, 2.4), (1.2, 2.4)
EPS_INDI_DISTANCE = 3.6224
EXTENTS = {
    "sonora": "400; 200-2400 K; 3.25-5.5",
    "ames-cond": "150; 300-2400 K; 3-6",
    "helios": "700; 200-3000 K; 1.4-6",
}
# Teff, log g and f, and then Teff and log g without f.
TABLE_2: dict[str, dict[str, tuple[str, ...]]] = {
    "GJ 570D": {
        "sonora": ("808 +43 -27", "4.93 +0.38 -0.55", "0.618 +0.156 -0.053"),
        "ames-cond": ("878 +23 -78", "5.27 +0.43 -0.67", "0.633 +0.147 -0.070"),
        "helios": ("800 +14 -100", "5.08 +0.62 -0.68", "0.686 +0.592 -0.109"),
    },
    "eps Indi Ba": {
        "sonora": ("1530 +173 -127", "5.17 +0.24 -0.52", "0.582 +0.052 -0.030", "1300 +100 -100", "4.39 +0.75 -0.60"),
        "ames-cond": ("1600 +122 -100", "5.68 +0.20 -0.35", "0.557 +0.053 -0.031", "1300 +100 -100", "5.5 +0.43 -0.87"),
        "helios": ("1530 +145 -127", "5.54 +0.22 -1.56", "0.593 +0.119 -0.030", "1300 +102 -97", "5.62 +0.27 -1.12"),
    },
    "eps Indi Bb": {
        "sonora": ("1130 +352 -157", "5.19 +0.20 -1.02", "0.593 +0.091 -0.042", "900 +77 -27", "5.45 +0.02 -0.10"),
        "ames-cond": ("1100 +150 -100", "5.53 +0.33 -0.47", "0.585 +0.099 -0.041", "930 +70 -30", "5.73 +0.22 -0.40"),
        "helios": ("1180 +239 -181", "5.32 +0.47 -1.28", "0.610 +0.234 -0.041", "900 +100 -100", "5.86 +0.05 -0.32"),
    },
}


def findings(spectra: Mapping[str, Spectrum], progress: Progress, **settings: Any) -> Iterator[Finding]:
    """`spectra` may hold "eps Indi Ba" and "eps Indi Bb". `settings` go to every training."""
    installed = {entry.name for entry in list_grids() if entry.ready}
    grids = {name: load_grid(name) for name in EXTENTS if name in installed}
    for name in EXTENTS:
        if name not in grids:
            yield Skipped(f"Everything on {name}", f"it is not installed. Run `hela grids fetch {name}`.")
    for name, grid in grids.items():
        teff, logg = (grid.parameters[:, grid.parameter_names.index(each)] for each in ("teff", "logg"))
        extent = f"{len(teff)}; {teff.min():g}-{teff.max():g} K; {logg.min():g}-{logg.max():g}"
        yield Value("Table 1", f"{grid.title}: models; Teff; log g", EXTENTS[name], extent)

    paper = {"method": "paper", "progress": progress, **settings}
    if grids:
        yield from _gj570d(grids, paper)
    if "helios" in grids and len(grids) > 1:
        yield from _trained_on_helios(grids, paper)
    else:
        yield Skipped("Figure 4", "it needs helios, and sonora or ames-cond.")
    for dwarf in ("eps Indi Ba", "eps Indi Bb"):
        if dwarf in spectra and spectra[dwarf].calibrated:
            yield from _eps_indi(dwarf, spectra[dwarf], grids, paper)
        else:
            flag = dwarf.lower().replace(" ", "-")
            yield Skipped(f"Table 2, {dwarf}", f"give its calibrated spectrum from CDS J/A+A/510/A99 with `--{flag}`.")


def _gj570d(grids: Mapping[str, Grid], paper: dict[str, Any]) -> Iterator[Finding]:
    spectrum, posteriors = gj570d(), {}
    for name, grid in grids.items():
        result = train(spectrum, grid, distance=GJ570D_DISTANCE, wavelength_range=CUT, **paper).retrieve(spectrum)
        posteriors[grid.title], cut = result.posterior, result.retriever
        yield from _table_2(f"GJ 570D on {grid.title}", result, TABLE_2["GJ 570D"][name])
        yield Value("Figure 8", f"{grid.title}: R2 of log g", "about 0.9", f"{cut.validation.r2_mean['logg']:.2f}")
        yield Drawing(f"figure-5-{name}", plots.importances(cut, spectrum=spectrum))
        yield Drawing(f"figure-8-{name}", plots.predicted_vs_real(cut.validation))
        for parameter, where, spans, published in (
            ("logg", "1.5-1.7 and 2.0-2.2 um", [(1.5, 1.7), (2.0, 2.2)], "concentrated"),
            ("f", "the J and H peaks", [(1.22, 1.32), (1.53, 1.63)], "concentrated"),
            ("joint", "1.36-1.44 um", [(1.36, 1.44)], "empty"),
        ):
            quantity = f"{grid.title}: {label_of(parameter)} importance at {where}"
            yield Value("Figure 5", quantity, published, _share(cut, parameter, spans))
        del result, cut  # a forest of 3,000 trees is large
        full = train(spectrum, grid, distance=GJ570D_DISTANCE, wavelength_range=FULL, priors={"f": 1}, **paper)
        peak = full.simulator.axis.values[full.importances["logg"].argmax()]
        ours = f"{_share(full, 'logg', [(0, 1)])}; highest at {peak:.2f} um"
        yield Value("Figure 3", f"{grid.title}: log g importance below 1 um", "concentrated", ours)
        yield Drawing(f"figure-3-{name}", plots.importances(full, spectrum=spectrum))
        del full
    yield Drawing("figure-6", plots.corner(posteriors))


def _trained_on_helios(grids: Mapping[str, Grid], paper: dict[str, Any]) -> Iterator[Finding]:
    others = [grid for name, grid in grids.items() if name != "helios"]
    for span, gravity in ((FULL, "negative"), (CUT, "much higher")):
        settings: dict[str, Any] = {
            "like": gj570d(),
            "distance": GJ570D_DISTANCE,
            "wavelength_range": span,
        }
        for pair in compare(grids["helios"], others, **settings, **paper):
            r2, case = pair.validation.r2_mean, f"HELIOS on {grids[pair.test].title}, {span[0]}-{span[1]} um"
            yield Value("Figure 4", f"{case}: R2 of Teff", "above 0.9", f"{r2['teff']:.2f}")
            yield Value("Figure 4", f"{case}: R2 of log g", gravity, f"{r2['logg']:.2f}")
            yield Drawing(f"figure-4-{pair.test}-from-{span[0]}", plots.predicted_vs_real(pair.validation))


def _eps_indi(dwarf: str, spectrum: Spectrum, grids: Mapping[str, Grid], paper: dict[str, Any]) -> Iterator[Finding]:
    for name, grid in grids.items():
        published, settings = (
            TABLE_2[dwarf][name],
            {"distance": EPS_INDI_DISTANCE, "wavelength_range": (CUT[0], spectrum.wavelength[-1]), **paper},
        )
        for case, priors, values in (("", {}, published[:3]), (", f = 1", {"f": 1}, published[3:])):
            result = train(spectrum, grid, priors=priors, **settings).retrieve(spectrum)
            yield from _table_2(f"{dwarf} on {grid.title}{case}", result, values)
            stem = f"figure-{9 if dwarf.endswith('a') else 10}-{name}{'-without-f' if priors else ''}"
            yield Drawing(stem, plots.corner(result.posterior))


def _table_2(case: str, result: Result, published: tuple[str, ...]) -> Iterator[Value]:
    for name, value in zip(("teff", "logg", "f"), published, strict=False):
        yield Value("Table 2", f"{case}: {label_of(name)}", value, interval(result.posterior, name))


def _share(retriever: Retriever, name: str, spans: list[tuple[float, float]]) -> str:
    wavelength = retriever.simulator.axis.values
    inside = np.any([(wavelength >= low) & (wavelength <= high) for low, high in spans], axis=0)
    return f"{retriever.importances[name][inside].sum():.0%} in {inside.mean():.0%} of the pixels"
