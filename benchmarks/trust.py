"""`ideal` against `paper`, and the calibration and the fit check of `robust`: `python benchmarks/trust.py`.

Sonora must be installed or in HELA_GRID_PATH, and HELA_REFERENCE_DATA must be set.
"""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

import hela
from hela.examples import gj570d
from hela.reproduce.findings import interval

USUAL = {"distance": 5.84, "wavelength_range": (1.2, 2.4)}
SPECTRA = Path(os.environ["HELA_REFERENCE_DATA"]) / "spectra"


def fresh(retriever: object, count: int) -> object:
    rng = np.random.default_rng(1)
    return retriever.simulator.run(retriever.simulator.prior.draw(count, rng), rng)


def ideal_against_paper() -> None:
    for grid, priors in (("sonora", {}), ("sonora", {"teff": (500, 1400), "logg": (4, 5.4)}), ("atmo2020pp", {})):
        ideal, paper = (hela.train(gj570d(), grid, method=name, priors=priors, **USUAL) for name in ("ideal", "paper"))
        mocks = fresh(ideal, 3000)
        print(grid, priors or "")
        for name, retriever in (("ideal", ideal), ("paper", paper)):
            found = retriever.validate(mocks)
            print(
                f"  {name}:",
                "; ".join(
                    f"{key} {width:.3g} wide, holds {found.coverage68[key]:.2f}" for key, width in found.width68.items()
                ),
            )


def fit_check() -> None:
    spectrum = gj570d()
    cases = {"GJ 570D": spectrum, "flat": replace(spectrum, flux=np.full(len(spectrum), spectrum.flux.mean()))}
    for band, (low, high) in {"J": (1.1, 1.4), "H": (1.45, 1.8), "K": (1.95, 2.4)}.items():
        factor = np.where((spectrum.wavelength > low) & (spectrum.wavelength < high), 2, 1)
        cases[f"{band} doubled"] = replace(spectrum, flux=spectrum.flux * factor, error=spectrum.error * factor)
    for grid in ("auto", "sonora", "atmo2020pp"):
        retriever = hela.train(spectrum, grid, **USUAL)
        mocks = fresh(retriever, 5000)
        flagged, held = retriever.checker.is_outside(mocks.data), retriever.validate(mocks).coverage68
        print(f"{grid} flags {flagged.mean():.1%} of new simulations, and its 68% intervals hold {held}")
        for name, case in cases.items():
            report(name, case, grid, **USUAL)
    report(
        "TRAPPIST-1", hela.read_spectrum(SPECTRA / "Trappist-1_NIR.fits"), "atmo2020pp", **USUAL | {"distance": 12.43}
    )


def report(title: str, spectrum: hela.Spectrum, grid: str, **settings: object) -> None:
    result = hela.train(spectrum, grid, **settings).retrieve(spectrum)
    check, values = result.fit_check, ", ".join(interval(result.posterior, name) for name in ("teff", "logg", "f"))
    print(
        f"  {title}: {values}; {'outside' if check.outside else 'inside'}, p = {check.p_value:.3f}, edges {check.edges}"
    )


if __name__ == "__main__":
    ideal_against_paper()
    fit_check()
