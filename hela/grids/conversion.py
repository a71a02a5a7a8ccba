"""From a set of model files to a grid."""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from hela.errors import InputError
from hela.files import data_folder
from hela.grids.grid import Grid
from hela.grids.members import Member, TooLargeError, decompressed
from hela.grids.native import NativeFile, Reader, recognise
from hela.grids.parameter_table import ParameterTable
from hela.grids.report import Report
from hela.grids.stack import Model, Stack, clean
from hela.grids.validation import check_parameter_names
from hela.progress import Progress
from hela.spectra.resampling import pixel_edges

READERS = 3
"""Threads that parse. One more decompresses the archive, and sets the pace."""
GIVE_UP_AFTER = 50
"""Unusable files in a row at the start: the fault is then not theirs alone."""
OTHER = "Spectra"


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    """The options of `hela grids import`, which docs/grids.md explains."""

    table: str | Path | None = None
    columns: str | None = None
    wavelength_unit: str | None = None
    flux_unit: str | None = None
    flux_scale: float = 1.0
    wavelength_range: tuple[float, float] | None = None
    sampling: float | None = None
    resolution: float | None = None
    check_flux: bool = True
    drop_suspects: bool = False
    title: str = ""
    citation: str = ""

    @property
    def layout(self) -> dict[str, str | None]:
        """What overrides the files' own description of themselves."""
        return {"columns": self.columns, "wavelength_unit": self.wavelength_unit, "flux_unit": self.flux_unit}

    def __post_init__(self) -> None:
        if any(self.layout.values()) and not self.table:
            raise InputError("Columns and units go with --table. To rescale a known format, use --flux-scale.")
        for name in ("flux_scale", "sampling", "resolution"):
            if (value := getattr(self, name)) is not None and not 0 < value < np.inf:
                raise InputError(f"The {name.replace('_', ' ')} is {value}. Give a positive number.")
        if self.wavelength_range and not 0 <= self.wavelength_range[0] < self.wavelength_range[1]:
            raise InputError("The wavelength range is empty. Give it in um, the lower end first.")


@dataclass(frozen=True)
class _Entry:
    path: str
    file: NativeFile
    digest: bytes


def convert(found: Iterable[Member], options: ImportOptions, report: Report, progress: Progress) -> Grid:
    """Read the models one by one into a grid, whose title is the name of their family."""
    data_folder().mkdir(parents=True, exist_ok=True)
    # The scratch file has no name, so that a kill leaves nothing. It is not in /tmp, which may be memory.
    with TemporaryFile(dir=data_folder()) as scratch:
        stack = Stack(scratch)
        entries = _gather(_read_ahead(_select(found, options, report), options), stack, report, progress)
        names = _parameter_names(entries)
        rows = _distinct_rows(entries, names, stack.short(), report)
        progress("Assembling the grid", 0)
        wavelength, flux, resampled = stack.assemble(rows)
    if resampled:
        report.notes.append(f"{resampled} models had other wavelengths, and were resampled with their flux conserved.")
    family = entries[0].file.family
    parameters = np.array([[entries[row].file.parameters[name] for name in names] for row in rows]) + 0.0  # no -0
    # Bobcat's C/O is relative to the Sun's.
    priors = {"co": 1.0} if family == "Sonora Bobcat" and "co" in names else {}
    # These formats come unsmoothed, so the width of a pixel is all the blur that they have.
    lower, upper = pixel_edges(wavelength)
    fwhm = None if family == OTHER and not options.resolution else upper - lower
    return Grid(family, wavelength, flux, names, parameters, fwhm=fwhm, priors=priors, title=family)


def _select(found: Iterable[Member], options: ImportOptions, report: Report) -> Iterator[tuple[Member, NativeFile]]:
    """The members that are models, each with its parameters and reader."""
    table = ParameterTable(Path(options.table)) if options.table else None
    ignored = []
    for member in found:
        native = recognise(member.path.name)
        if table and (parameters := table.take(member.path)):
            if native and not any(options.layout.values()):
                yield member, replace(native, parameters=parameters)
            else:
                yield member, NativeFile(OTHER, parameters, _any_reader(options))
        elif table or not native:
            ignored.append(member.path.name)
        elif not native.parameters:
            raise InputError(f"The name {member.path.name} holds no parameters. Give a table of them with --table.")
        else:
            yield member, native
    if table:
        report.left_out += [f"{name}: it is in the table, but there is no such file" for name in table.unused()]
    if ignored := [name for name in ignored if not (options.table and name == Path(options.table).name)]:
        reason = "not in the table" if table else "not named like models"
        report.notes.append(f"Ignored, as {reason}: {', '.join(ignored[:3])} ({len(ignored)} in all).")


def _any_reader(options: ImportOptions) -> Reader:
    from hela.grids.any_spectrum import read_any_spectrum  # loads astropy, which no other format needs

    return lambda data: read_any_spectrum(data, **options.layout)


def _read_ahead(
    selected: Iterable[tuple[Member, NativeFile]], options: ImportOptions
) -> Iterator[tuple[Member, NativeFile, Future[Model]]]:
    def read(data: bytes, name: str, file: NativeFile) -> Model:
        with np.errstate(all="ignore"):  # what overflows counts as a bad point
            wavelength, flux = file.read(decompressed(data, name))
            return clean(wavelength, flux * options.flux_scale, options.wavelength_range, options.sampling)

    with ThreadPoolExecutor(READERS) as pool:
        pending: deque[tuple[Member, NativeFile, Future[Model]]] = deque()
        for member, file in selected:
            pending.append((member, file, pool.submit(read, member.read(), member.path.name, file)))
            if len(pending) > READERS:
                yield pending.popleft()
        yield from pending


def _gather(
    models: Iterable[tuple[Member, NativeFile, Future[Model]]], stack: Stack, report: Report, progress: Progress
) -> list[_Entry]:
    entries: list[_Entry] = []
    repaired, unreadable = [], []
    for member, file, outcome in models:
        progress("Converting the models", member.fraction)
        try:
            model = outcome.result()
        except TooLargeError:
            raise
        except InputError as problem:
            unreadable.append(f"{member.path}: {problem}")
            if not entries and len(unreadable) >= GIVE_UP_AFTER:
                break
            continue
        if entries and file.family != entries[0].file.family:
            raise InputError(f"{entries[0].path} and {member.path} are from different grids. Import each by itself.")
        stack.add(model)
        entries.append(_Entry(str(member.path), file, hashlib.sha256(model.flux.data).digest()))
        repaired += [f"{member.path.name} ({model.repaired})"] * bool(model.repaired)
    report.left_out[:0] = unreadable
    if not entries and report.left_out:
        raise InputError(f"No model could be read. Check the files and the options. First, {report.left_out[0]}")
    if not entries:
        raise InputError("No file is named like a model of a known grid. Give a table of parameters with --table.")
    if repaired:
        report.notes.append(
            f"Negative or non-finite points were bridged in {len(repaired)} models: {', '.join(repaired[:3])}."
        )
    return entries


def _parameter_names(entries: list[_Entry]) -> tuple[str, ...]:
    first = entries[0]
    for entry in entries:
        if entry.file.parameters.keys() != first.file.parameters.keys():
            raise InputError(f"{first.path} and {entry.path} have different parameters. Import each kind by itself.")
    usual = ("teff", "logg", "feh")
    names = sorted(first.file.parameters, key=lambda name: usual.index(name) if name in usual else len(usual))
    if first.file.family == "Sonora Bobcat" and all(entry.file.parameters.get("co") == 1 for entry in entries):
        names.remove("co")
    check_parameter_names(tuple(names))
    return tuple(names)


def _distinct_rows(entries: list[_Entry], names: tuple[str, ...], short: np.ndarray, report: Report) -> list[int]:
    """The models to keep, in the order of their parameters. Of duplicates, the first by name stays."""
    by_node: dict[tuple[float, ...], int] = {}
    by_digest: dict[bytes, int] = {}
    for row, entry in sorted(enumerate(entries), key=lambda pair: pair[1].path):
        if short[row]:
            report.left_out.append(f"{entry.path}: it covers less of the wavelengths than the others")
        elif (kept := by_node.setdefault(tuple(entry.file.parameters[name] for name in names), row)) != row:
            flux = "the same" if entries[kept].digest == entry.digest else "another"
            report.duplicates.append(
                f"{entry.path} has the parameters of {entries[kept].path} and {flux} flux; left out"
            )
        elif (twin := by_digest.setdefault(entry.digest, row)) != row:
            report.duplicates.append(f"{entry.path} has the flux of {entries[twin].path} but other parameters; kept")
    return [by_node[node] for node in sorted(by_node)]
