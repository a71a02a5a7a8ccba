"""Which grids there are, and finding them by name."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

from hela.errors import InputError
from hela.files import bundled, data_folder
from hela.grids.file import read_grid, read_title
from hela.grids.grid import Grid, Provenance
from hela.grids.sources import SOURCES

MAX_UPLOAD_BYTES = 500_000_000

State = Literal["bundled", "installed", "downloadable", "unreadable"]


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    """Text from the file, to be shown as text."""
    state: State
    size: int
    """Bytes on disk, or to download."""

    @property
    def ready(self) -> bool:
        return self.state in ("bundled", "installed")


def list_grids() -> list[Entry]:
    """Every grid that is at hand or can be downloaded, the published three first. No models are read."""
    entries = {name: Entry(name, source.title, "downloadable", source.size) for name, source in SOURCES.items()}
    for name, path in grid_files().items():
        state: State = "bundled" if path.parent == bundled("assets/grids") else "installed"
        try:
            title = _cached_title(path, _version(path))
        except (InputError, OSError):  # one bad file must not hide the others; loading it gives the reason
            title, state = name, "unreadable"
        entries[name] = Entry(name, title, state, path.stat().st_size)
    return list(entries.values())


def load_grids(choices: Iterable[Any]) -> list[Grid]:
    """Each grid once, however it is named. Different grids of one name are numbered."""
    grids: dict[str, Grid] = {}
    for grid in map(load_grid, choices):
        if grid.checksum not in grids:
            is_taken = any(grid.name.lower() == other.name.lower() for other in grids.values())
            number = len(grids) + 1
            grids[grid.checksum] = (
                replace(grid, name=f"{grid.name}-{number}", title=f"{grid.label} ({number})") if is_taken else grid
            )
    if not grids:
        raise InputError("Choose at least one grid.")
    return list(grids.values())


def load_grid(name_or_path: str | Path | Grid | Provenance) -> Grid:
    """A grid by its name, by its file's path, or by the checksum that a result keeps. A Grid passes through."""
    if isinstance(name_or_path, Grid):
        return name_or_path
    if isinstance(name_or_path, Provenance):
        return _grid_with_checksum(name_or_path)
    if not isinstance(name_or_path, str | Path):
        raise InputError(f"A grid is given by its name or its file, not as {name_or_path!r:.60}.")
    path = Path(name_or_path).expanduser()
    if isinstance(name_or_path, str) and name_or_path.lower() in grid_files():
        return load_named_grid(name_or_path)
    if path.is_file():
        return _cached_grid(path.absolute(), path.stem, _version(path))
    if isinstance(name_or_path, Path) or path.suffix or len(path.parts) > 1:
        raise InputError(f"There is no grid file {path}. Check the path; `hela grids import` makes one from models.")
    return load_named_grid(name_or_path)


def load_named_grid(name: str) -> Grid:
    """A grid of the catalogue. The name is only ever compared with those listed, so it is safe from a browser."""
    files, key = grid_files(), name.lower()
    if key in files:
        return _cached_grid(files[key], key, _version(files[key]))
    if source := SOURCES.get(key):
        raise InputError(
            f"{source.title} is not installed. Get it ({format_size(source.size)}): hela grids fetch {key}"
        )
    raise InputError(f"There is no grid called {name!r}. Choose from {', '.join(files)}, or see `hela grids list`.")


def read_uploaded_grid(data: bytes, file_name: str) -> Grid:
    """A grid from the content of our own grid file. The file's name only labels it, and nothing is stored."""
    return read_grid(data, name=PureWindowsPath(file_name).stem, max_bytes=MAX_UPLOAD_BYTES)


def grid_files() -> dict[str, Path]:
    """The file that each name stands for: the first in HELA_GRID_PATH, the data folder and the bundled grids."""
    listed = [Path(entry).expanduser() for entry in os.environ.get("HELA_GRID_PATH", "").split(os.pathsep) if entry]
    files: dict[str, Path] = {}
    for folder in (*listed, data_folder(), bundled("assets/grids")):
        for path in filter(Path.is_file, sorted(folder.glob("[!.]*.h5"))):
            files.setdefault(path.stem.lower(), path)
    return files


def format_size(size: int) -> str:
    return f"{size / 1e6:,.{0 if size >= 10e6 else 1}f} MB"


def _grid_with_checksum(wanted: Provenance) -> Grid:
    names = [entry.name for entry in list_grids() if entry.ready]
    for name in sorted(names, key=lambda name: name != wanted.name):
        if (grid := load_named_grid(name)).checksum == wanted.checksum:
            return grid
    raise InputError(f"No installed grid has the models of {wanted.title} that this result used. Choose a grid anew.")


def _version(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(maxsize=6)
def _cached_grid(path: Path, name: str, version: tuple[int, ...]) -> Grid:
    return read_grid(path, name=name)


@lru_cache(maxsize=256)
def _cached_title(path: Path, version: tuple[int, ...]) -> str:
    return read_title(path)
