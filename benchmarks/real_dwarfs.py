"""The default retrieval on 345 real dwarfs: `python -m benchmarks.real_dwarfs [folds] [classes] [bands] ...`.

folds    Against the reference, with the empirical model error fitted anew without each fifth of the dwarfs.
classes  The same, without all M, all L or all T dwarfs in turn.
bands    How often the fit check flags a dwarf with J, H or K doubled.
binaries How often spectrum and evolution disagree: as the dwarfs are, twice as luminous, and half.
single   `hela.train` against `hela batch`, and three dwarfs by name, each left out of the fit.

HELA_REFERENCE_DATA must be set. The reference (Sanghi et al. 2023) has measured luminosities. Its other figures come
from evolutionary models, so they are no independent test of an evolutionary prior.
"""

import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import hela
from assets.residuals.fit import fit, labels_of, residuals_of
from hela.batch import target
from hela.batch.catalogue import read_catalogue
from hela.reproduce.findings import interval
from hela.simulators.effects.real_residuals import residual_table

FOLDER = Path(os.environ["HELA_REFERENCE_DATA"]).resolve() / "dwarfs"
REFERENCE = pd.read_csv(FOLDER / "reference.csv")
CATALOGUE = pd.read_csv(FOLDER / "catalogue.csv")
LABELS = labels_of(FOLDER)
CLASSES = pd.Series(np.array(list("MLT"))[REFERENCE["spectral_type"].astype(int) // 10])
FOLDS = pd.Series(np.random.default_rng(0).permutation(len(REFERENCE)) % 5)
BANDS = {"J": (1.1, 1.4), "H": (1.45, 1.8), "K": (1.95, 2.4)}


@cache
def residuals() -> tuple[np.ndarray, np.ndarray]:
    return residuals_of(FOLDER)


@contextmanager
def fitted_without(rows: np.ndarray) -> Iterator[None]:
    with patch.dict(residual_table(), fit(*(each[~rows] for each in residuals()), LABELS[~rows])):
        yield


def unseen(groups: pd.Series, catalogue: pd.DataFrame = CATALOGUE) -> pd.DataFrame:
    """Each dwarf's row of a run that was fitted without its group."""
    catalogue, tables = catalogue.assign(file=[FOLDER / file for file in catalogue["file"]]), []
    for group in groups.unique():
        rows = (groups == group).to_numpy()
        with tempfile.TemporaryDirectory() as folder, fitted_without(rows):
            catalogue[rows].to_csv(path := Path(folder, "catalogue.csv"), index=False)
            tables.append(hela.retrieve_catalogue(path).set_index(np.flatnonzero(rows)))
    return pd.concat(tables).sort_index()


def score(title: str, table: pd.DataFrame) -> None:
    known = REFERENCE.loc[table.index]
    off = {name: table[f"{name}_median"] - known[name] for name in ("log_luminosity", "teff", "mass")}
    half = (table["log_luminosity_p84"] - table["log_luminosity_p16"]) / 2
    inside = off["log_luminosity"].abs() < np.hypot(half, known["e_log_luminosity"])
    clear, is_t = known["youth"] != "unclear", CLASSES[table.index] == "T"

    def rms(values: pd.Series) -> float:
        return float(np.sqrt((values**2).mean()))

    print(
        f"{title}: {(table['status'] == 'ok').sum()} dwarfs\n"
        f"  log L: rms {rms(off['log_luminosity']):.3f}, mean {off['log_luminosity'].mean():+.3f}, half-width "
        f"{half.median():.3f}, {inside.mean():.0%} within 1 sigma\n"
        f"  Teff: rms {rms(off['teff']):.0f} K, and {rms(off['teff'][known['age_known']]):.0f} K with a known age; "
        f"mass: rms {rms(off['mass']):.1f}\n"
        f"  youth: area {roc_auc_score(known['youth'][clear] == 'young', -table['logg_median'][clear]):.2f}; "
        f"flagged: {table['outside'].mean():.1%}, and {table['outside'][is_t].sum()} of {is_t.sum()} T dwarfs"
    )


def folds() -> None:
    score("Five folds", unseen(FOLDS))


def classes() -> None:
    table = unseen(CLASSES)
    score("Each class left out", table)
    for name in "MLT":
        score(f"Of those, the {name} dwarfs", table[name == CLASSES])


def doubled(spectrum: hela.Spectrum, band: str) -> hela.Spectrum:
    factor = np.where((spectrum.wavelength > BANDS[band][0]) & (spectrum.wavelength < BANDS[band][1]), 2, 1)
    return replace(spectrum, flux=spectrum.flux * factor, error=spectrum.error * factor)


def bands() -> None:
    for band in BANDS:
        with patch.object(
            target, "read_spectrum", lambda *a, band=band, **k: doubled(hela.read_spectrum(*a, **k), band)
        ):
            flagged = unseen(FOLDS)["outside"]
        by_class = ", ".join(f"{name} {flagged[name == CLASSES].mean():.0%}" for name in "MLT")
        print(f"{band} doubled: {flagged.mean():.0%} flagged ({by_class})")


def binaries() -> None:
    for factor in (1, 2, 0.5):
        moved = CATALOGUE.assign(parallax=CATALOGUE["parallax"] / np.sqrt(factor))
        warned = unseen(FOLDS, moved)["warnings"].str.contains("evolution disagree")
        print(f"Luminosity times {factor}: spectrum and evolution disagree for {warned.mean():.0%}")


def one(row: int, **options: object) -> object:
    entry = read_catalogue(FOLDER / "catalogue.csv")[0][row]
    spectrum = hela.read_spectrum(entry.path, **entry.options)
    return hela.train(spectrum, distance=entry.distance, distance_error=entry.distance_error, **options).retrieve(
        spectrum
    )


def single() -> None:
    rows = (FOLDS == 0).to_numpy()
    batch, lines = unseen(FOLDS).loc[rows], {}
    with fitted_without(rows):
        for row in batch.index:
            result = one(row)
            lines[row] = {
                f"{name}_{key}": x for name, each in result.posterior.summary().items() for key, x in each.items()
            }
            lines[row] |= {"status": "ok", "outside": result.fit_check.outside}
    own = pd.DataFrame.from_dict(lines, orient="index")
    score("The first fold, one by one", own)
    score("The same in a catalogue", batch)
    for name in ("teff", "logg", "mass", "log_luminosity"):
        agree = batch[f"{name}_median"].between(own[f"{name}_p16"], own[f"{name}_p84"])
        print(f"  {name}: the catalogue's median lies in the one-by-one 68% interval for {agree.sum()} of {len(own)}")
    print(f"  the fit check agrees for {(own['outside'] == batch['outside']).sum()}")
    named = [("2MASS J23062928-0502285", "mass", {}), ("TWA 29", "teff", {}), ("Gliese 570D", "teff", {"age": (2, 5)})]
    for name, quantity, priors in named:
        with fitted_without(is_it := (REFERENCE["name"] == name).to_numpy()):
            posterior = one(is_it.argmax(), priors=priors).posterior
        print(f"{name}, {priors or 'no age'}: {quantity} {interval(posterior, quantity)}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[1:] or ("folds", "classes", "bands", "binaries", "single"):
        {"folds": folds, "classes": classes, "bands": bands, "binaries": binaries, "single": single}[name]()
