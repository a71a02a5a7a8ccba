"""Installing a grid in the user's data folder from files that are at hand."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from hela.errors import InputError
from hela.files import data_folder
from hela.grids.catalogue import grid_files
from hela.grids.conversion import OTHER, ImportOptions, convert
from hela.grids.file import read_grid, write_grid
from hela.grids.grid import Grid
from hela.grids.helios import read_helios
from hela.grids.members import members
from hela.grids.report import Report, review
from hela.grids.sources import SOURCES
from hela.grids.validation import reaches_models
from hela.progress import Progress, silent


@dataclass(frozen=True)
class Installed:
    grid: Grid
    path: Path
    report: Report | None
    """None if the grid was there already."""


def import_grid(
    path: str | Path,
    name: str,
    options: ImportOptions | None = None,
    *,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Installed:
    """Convert an archive, a folder of models or a grid file, check it, and install it as `name`."""
    path, name, options, report = Path(path), name.lower(), options or ImportOptions(), Report()
    if not re.fullmatch(r"[a-z0-9][a-z0-9_+-]{0,63}", name) or name == "ccf":
        raise InputError(f"{name!r} cannot name a grid. Use up to 64 letters, digits, - and _; ccf is taken.")
    if not path.exists():
        raise InputError(f"There is no file or folder {path}. Check the path.")
    with installation(name, progress):
        if name in grid_files() and not overwrite:
            raise InputError(f"There is already a grid called {name}. Choose another name, or pass --overwrite.")
        grid = _read(path, options, report, progress)
        return install(replace(grid, name=name), options, report, progress)


@contextmanager
def installation(name: str, progress: Progress) -> Iterator[None]:
    """Be the only one, of all threads and processes, to install `name`, and clear what a killed one left."""
    folder = data_folder()
    try:
        (folder / ".locks").mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".locks" / name)
        while True:
            with suppress(Timeout):
                lock.acquire(timeout=0.2)
                break
            progress(f"Waiting for another download or import of {name}", 0)
        try:
            for leftover in folder.glob(f".{name}.h5.*.part"):
                leftover.unlink()
            yield
        finally:
            lock.release()
    except OSError as problem:
        if problem.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise InputError(
            f"The disk has no room for {name} in {folder}. Free some space, or set HELA_DATA_DIR, and try again."
        ) from problem


def install(grid: Grid, options: ImportOptions, report: Report, progress: Progress) -> Installed:
    """Check a grid and write it to the data folder, within `installation`."""
    progress("Checking the models", 0)
    if options.resolution:
        grid = replace(
            grid, fwhm=np.maximum(grid.wavelength / options.resolution, 0 if grid.fwhm is None else grid.fwhm)
        )
    grid = review(grid, report, check_flux=options.check_flux, drop_suspects=options.drop_suspects)
    grid = replace(
        _without_void_defaults(grid),
        title=options.title or (grid.name if grid.title == OTHER else grid.title),
        citation=options.citation or grid.citation,
    )
    path = data_folder() / f"{grid.name}.h5"
    progress("Writing the grid", 0)
    write_grid(grid, path)
    if (first := grid_files()[grid.name]) != path:
        report.notes.append(f"The name {grid.name} still means {first}, which HELA_GRID_PATH puts first.")
    return Installed(grid, path, report)


def _without_void_defaults(grid: Grid) -> Grid:
    """The priors and isolated values may have been meant for more models than there are."""
    columns = dict(zip(grid.parameter_names, grid.parameters.T, strict=True))
    return replace(
        grid,
        priors={
            name: prior
            for name, prior in grid.priors.items()
            if name in columns and reaches_models(prior, columns[name])
        },
        isolated={name: value for name, value in grid.isolated.items() if value in columns[name]},
    )


def _read(path: Path, options: ImportOptions, report: Report, progress: Progress) -> Grid:
    helios = SOURCES["helios"]
    if path.is_dir() and (path / helios.main_file).is_file() and not options.table:
        path /= helios.main_file
    if path.is_dir() or path.suffix.lower() not in (".h5", ".hdf5"):
        grid = replace(convert(members(path), options, report, progress), source=path.resolve().name)
        # An archive that was downloaded by hand becomes what `hela grids fetch` would have made.
        published = [source for source in SOURCES.values() if source.main_file == f"{grid.title}.tgz"]
        return published[0].describe(grid) if published else grid
    if options.table or options.wavelength_range or options.sampling or options.flux_scale != 1:
        raise InputError(f"{path.name} is a finished grid. Leave out --table, --range, --sampling and --flux-scale.")
    if path.name != helios.main_file:
        return read_grid(path)
    _, wavelength_file = helios.files
    if not path.with_name(wavelength_file).is_file():
        raise InputError(f"HELIOS also needs {helios.address(wavelength_file)}. Put it beside {path.name}.")
    with path.open("rb") as models, path.with_name(wavelength_file).open("rb") as wavelengths:
        return helios.describe(read_helios(models, wavelengths))
