"""Finding grids by name."""

import os
from functools import lru_cache
from pathlib import Path

from hela.errors import InputError
from hela.files import bundled, data_folder
from hela.grids.file import read_grid
from hela.grids.grid import Grid


def load_grid(name_or_path: str | Path | Grid) -> Grid:
    """A grid by its name, or from the path of a grid file. A Grid passes through."""
    if isinstance(name_or_path, Grid):
        return name_or_path
    files = _grid_files()
    path = files.get(name_or_path.lower(), Path(name_or_path)) if isinstance(name_or_path, str) else name_or_path
    if not path.is_file():
        raise InputError(f"There is no grid called {name_or_path}. Choose from {', '.join(files)}.")
    status = path.stat()
    return _read_cached(path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns))


def _grid_files() -> dict[str, Path]:
    listed = [Path(entry).expanduser() for entry in os.environ.get("HELA_GRID_PATH", "").split(os.pathsep) if entry]
    files: dict[str, Path] = {}
    for folder in (*listed, data_folder(), bundled("assets/grids")):
        for path in sorted(folder.glob("[!.]*.h5")):
            files.setdefault(path.stem.lower(), path)
    return files


@lru_cache(maxsize=6)
def _read_cached(path: Path, version: tuple[int, ...]) -> Grid:
    return read_grid(path)
