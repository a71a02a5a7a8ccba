"""Where the product's files live, and how they are written."""

import glob
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

_PACKAGE = Path(__file__).resolve().parent


def product_version() -> str:
    from importlib.metadata import version

    return version("hela-explorer")


def bundled(path: str) -> Path:
    """Find `assets/...` or `explorer`: inside the package in a wheel, beside it in a checkout."""
    return (_PACKAGE if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent) / path


def data_folder() -> Path:
    """Where downloaded and imported grids are kept."""
    return Path(os.environ.get("HELA_DATA_DIR") or user_data_path("hela"))


def cache_folder() -> Path:
    """Where results that can be computed again are kept."""
    return Path(os.environ.get("HELA_CACHE_DIR") or user_cache_path("hela"))


@contextmanager
def atomic_write(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block succeeds."""
    target = Path(path).expanduser()
    scratch = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as problem:
        reason = os.strerror(problem.errno) if problem.errno else problem
        raise OSError(problem.errno, f"{target} could not be written ({reason}), and is as it was") from problem
    finally:
        with suppress(OSError):
            scratch.unlink()
    for leftover in target.parent.glob(f".{glob.escape(target.name)}.????????.part"):  # of a write that was killed
        leftover.unlink(missing_ok=True)
