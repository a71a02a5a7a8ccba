"""The sidebar's content as one value, and the retrievals that it asks for."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from hela.errors import InputError
from hela.examples import GJ570D_DISTANCE, GJ570D_MAGNITUDES, GJ570D_RESOLUTION
from hela.export.recipe import Recipe
from hela.grids.catalogue import grid_files, load_grid, load_named_grid
from hela.grids.grid import Grid, Provenance
from hela.grids.priors import resolve_priors
from hela.grids.tracks import LIMITS
from hela.highres.mock import KELT9B
from hela.highres.setup import SELECTIONS
from hela.progress import Progress, silent
from hela.request import AUTO, CCF, Request, request_for
from hela.settings import Settings
from hela.simulators.assembly import build_simulator
from hela.simulators.defaults import AUTO_GRIDS
from hela.simulators.effects.dilution import Dilution
from hela.simulators.models.transit import DEFAULTS
from hela.simulators.parameter import label_of
from hela.simulators.simulator import Simulator
from hela.spectra.spectrum import Spectrum

from . import typed
from .subject import Subject, examples

BANDS = ("J", "H", "Ks")
COLUMNS = ("wavelength_column", "flux_column", "error_column")
SETUPS = ("planet", "instrument", "conventions")
BLUE_MASK = (0.0, 1.2)

GridChoice = str | Grid | Provenance
"""A name in the catalogue, "ccf", "auto", an uploaded grid, or a saved result's grid that is not here. Never a path."""


def resolved(grid: GridChoice) -> Any:
    if grid in (CCF, AUTO):
        return grid
    return load_named_grid(grid) if isinstance(grid, str) else load_grid(grid)


@dataclass(frozen=True)
class Plan:
    """One retrieval. Equal plans give equal results."""

    subject: Subject
    reading: Mapping[str, Any]
    settings: Any
    """The Request, or for a dataset the Settings."""
    row: int = 0

    @property
    def grids(self) -> tuple[GridChoice, ...]:
        return () if self.subject.dataset else tuple(self.settings.grids)

    def observation(self) -> Spectrum | np.ndarray:
        if self.subject.dataset is None:
            return self.subject.spectrum(self.reading, self.settings)
        rows = self.subject.dataset.testing.data if self.subject.rows is None else self.subject.rows
        if not 0 <= self.row < len(rows):
            raise InputError(f"There is no row {self.row + 1}. Choose one from 1 to {len(rows):,}.")
        return rows[self.row]

    def simulator(self, observation: Any, progress: Progress = silent) -> Simulator:
        if self.subject.dataset:
            return self.subject.dataset
        return build_simulator(observation, self.settings.replace(grids=list(map(resolved, self.grids))), progress)

    def truth(self) -> dict[str, float]:
        """Known for a mock, and for a dataset's test row."""
        if (dataset := self.subject.dataset) and self.subject.rows is None:
            return dict(zip(dataset.names, dataset.testing.parameters[self.row].tolist(), strict=True))
        return {**KELT9B, "vsys": 0} if self.subject.kind == "kelt9b" else {}

    def recipe(self) -> Recipe:
        subject = self.subject
        return Recipe(subject.kind, subject.name, self.reading, self.settings, subject.observations, self.row)


@dataclass(frozen=True)
class Form:
    subject: Subject
    grids: tuple[GridChoice, ...] = ()
    masks: tuple[tuple[float, float], ...] = ()
    values: Mapping[str, str] = field(default_factory=dict)
    """The fields that are filled in, as typed."""

    @classmethod
    def of_example(cls, name: str) -> "Form":
        if name == "kelt9b":
            return cls(examples()[name], (CCF,))
        values = {band: f"{magnitude} ± {error}" for band, (magnitude, error) in GJ570D_MAGNITUDES.items()}
        values |= {"distance": str(GJ570D_DISTANCE), "resolution": str(GJ570D_RESOLUTION), "range": "0.8 to 2.4"}
        return cls(examples()[name], (default_grid(),), (BLUE_MASK,), values)

    @property
    def mode(self) -> Literal["emission", "ccf", "dataset"]:
        return "dataset" if self.subject.dataset else "ccf" if CCF in self.grids else "emission"

    def __getitem__(self, key: str) -> str:
        return self.values.get(key, "")

    def filled(self, values: Mapping[str, str]) -> "Form":
        return replace(self, values={key: text for key, text in {**self.values, **values}.items() if text.strip()})

    def with_settings(self, settings: Settings) -> "Form":
        """The form that asks for `settings`."""
        changes, kept = (
            settings.changes(),
            (*BANDS, *COLUMNS, "wavelength_unit", "flux_unit", "bad_flags", "snr", "resolution"),
        )
        values = {key: self[key] for key in kept}
        for name in ("method", "distance", "radius", "trees", "simulations", "seed", "species"):
            values[name] = typed.written(changes.get(name, ""))
        for group in ("priors", *SETUPS):
            values |= {f"{group}.{name}": typed.written(value) for name, value in changes.get(group, {}).items()}
        if changes.get("evolution") != ("mixed" if settings.method == "robust" else "none"):  # which auto comes to
            values["evolution"] = changes.get("evolution", "")
        if "distance_error" in changes:
            values["distance"] += f" ± {typed.written(changes['distance_error'])}"
        values["range"] = typed.written(changes.get("wavelength_range", ""))
        flags = {
            "direct": "direct" in changes,
            "any_flux": "check_flux_scale" in changes,
            "pooled": len(self.grids) > 1,
        }
        values |= {key: "1" for key, is_on in flags.items() if is_on}
        return replace(self, masks=tuple(changes.get("masks", ())), values={}).filled(values)

    @property
    def selections(self) -> list[str]:
        return [name for name in self["species"].split() if name in SELECTIONS] or ["all"]

    def plans(self) -> list[Plan]:
        """One for each grid or choice of species that goes side by side."""
        if self.mode == "dataset":
            return [Plan(self.subject, {}, self.settings(), typed.whole(self["row"] or "1", "The row") - 1)]
        if not self.grids:
            raise InputError("Choose at least one grid in the sidebar.")
        if self.mode == "ccf":
            settings = (self.settings().replace(species=name) for name in self.selections)
            return [Plan(self.subject, self.reading(), each) for each in settings]
        pools = [self.grids] if self["pooled"] else [(grid,) for grid in self.grids]
        return [Plan(self.subject, self.reading(), replace(self, grids=pool).settings()) for pool in pools]

    def reading(self) -> dict[str, Any]:
        """Keywords of `hela.read_spectrum`."""
        if not self.subject.file:  # a saved spectrum has been read, so only its resolving power can change
            saved, given = (
                self.subject.saved,
                self["resolution"] and typed.number(self["resolution"], "The resolving power"),
            )
            return {"resolution": given} if saved and given and given != saved.resolution else {}
        reading: dict[str, Any] = {key: self[key] for key in ("wavelength_unit", "flux_unit", "bad_flags") if self[key]}
        if columns := [self[key] for key in COLUMNS if self[key]]:
            reading["columns"] = columns
        for key, what in (("snr", "The signal-to-noise ratio"), ("resolution", "The resolving power")):
            if self[key]:
                reading[key] = typed.number(self[key], what)
        if self.mode == "ccf":
            return reading | {"transmission": True}
        magnitudes = {band: tuple(typed.measurement(self[band], band)) for band in BANDS if self[band]}
        if bare := [band for band, given in magnitudes.items() if len(given) < 2]:
            raise InputError(f"{bare[0]} needs its error as well. Type it after a space: {self[bare[0]]} 0.05.")
        return reading | ({"magnitudes": magnitudes} if magnitudes else {})

    def masking(self) -> Request:
        """The range and the masks alone."""
        span = typed.span(self["range"], "The range") if self["range"] else None
        return Request(wavelength_range=span, masks=self.masks)

    def settings(self) -> Any:
        given: dict[str, Any] = {"method": self["method"] or "robust"}
        for key in filter(self.values.__contains__, ("trees", "simulations", "seed")):
            given[key] = typed.whole(self[key], key.title())
        if self.mode == "dataset":
            return Settings(**given)
        if priors := self._group("priors"):
            known = priors.keys() & (self.default_priors() or priors).keys()
            given["priors"] = {
                name: typed.prior(priors[name], f"The prior of {label_of(name)}") for name in sorted(known)
            }
        if self.mode == "ccf":
            given |= {"direct": bool(self["direct"]), "conventions": self._group("conventions")}
            for group in SETUPS[:2]:
                given[group] = {
                    key: typed.numbers(text, f"The {group}'s {key}") for key, text in self._group(group).items()
                }
        else:
            given |= {
                "radius": typed.number(self["radius"], "The radius") if self["radius"] else None,
                "evolution": self["evolution"] or AUTO,
                "check_flux_scale": not self["any_flux"],
            }
            if self["distance"]:
                given |= zip(
                    ("distance", "distance_error"), typed.measurement(self["distance"], "The distance"), strict=False
                )
        return request_for(self.grids, **self.masking().changes(), **given)

    def default_priors(self) -> dict[str, Any]:
        """Every parameter that can be given a prior, with what it has otherwise."""
        if self.mode != "emission":
            return dict(DEFAULTS) if self.mode == "ccf" else {}
        try:
            named = [each for grid in self.grids for each in (AUTO_GRIDS if grid == AUTO else [grid])]
            priors = [resolve_priors(resolved(grid)) for grid in named]
        except InputError:  # a saved result opens without its grid, and training says what is missing
            return {}
        of_grids = {name: ChainMap(*priors)[name] for own in priors for name in own}
        return (
            of_grids | dict(Dilution.defaults) | {name: ends for name, ends in LIMITS.items() if name not in of_grids}
        )

    def _group(self, group: str) -> dict[str, str]:
        return {key.partition(".")[2]: text for key, text in self.values.items() if key.startswith(f"{group}.")}


def default_grid() -> str:
    return "sonora" if "sonora" in grid_files() else "atmo2020pp"
