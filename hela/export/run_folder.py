"""A folder that holds one run of a command. The next run replaces that one whole, and touches nothing else."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hela.errors import InputError
from hela.files import atomic_write

FORMAT_VERSION = 1


@contextmanager
def run_folder(out: str | Path, command: str) -> Iterator[Path]:
    """Yield a scratch folder, whose files take the place of the earlier run's in `out` if the block succeeds."""
    out = Path(out).expanduser()
    scratch = out / f".hela-{command}.part"
    shutil.rmtree(scratch, ignore_errors=True)  # a killed run's
    scratch.mkdir(parents=True)
    try:
        yield scratch
        written = {path.name: _checksum(path) for path in sorted(scratch.iterdir())}
        earlier = require_free(out, command, written)
        for name in earlier:
            (out / name).unlink()
        with atomic_write(out / f".hela-{command}.json") as record:
            record.write_text(json.dumps({"format_version": FORMAT_VERSION, "files": written}), encoding="utf-8")
        for name in written:
            (scratch / name).replace(out / name)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def require_free(out: str | Path, command: str, names: Iterable[str]) -> list[str]:
    """Refuse if any of `names` is taken by a file that `command` did not write. Returns those that it did write."""
    out = Path(out).expanduser()
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, and a folder is needed. Choose another name.")
    try:
        recorded = dict(json.loads((out / f".hela-{command}.json").read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        recorded = {}
    found = [path for path in out.glob("*") if path.name in recorded and path.is_file()]
    own = [path.name for path in found if _checksum(path) == recorded[path.name]]
    if taken := [name for name in (*names, *recorded) if (out / name).exists() and name not in own]:
        raise InputError(
            f"{out / taken[0]} was not written by hela {command}, or has been changed since. Move it, or choose "
            "another folder."
        )
    return own


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
