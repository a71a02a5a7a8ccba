"""How large an input may be, and the loading of bytes and arrays within those limits."""

import gzip
import io
import zlib
from pathlib import Path

import numpy as np

from hela.errors import InputError

MAX_BYTES = 200_000_000  # before and after gzip is undone
MAX_PIXELS = 2_000_000
MAX_COLUMNS = 1000
MAX_EXTENSIONS = 200
MAX_TEXT_CELLS = 10_000_000


def load_bytes(source: bytes | str | Path) -> bytes:
    """The content of a file or an upload, with gzip undone."""
    if not isinstance(source, bytes):
        try:
            with Path(source).expanduser().open("rb") as file:
                source = file.read(MAX_BYTES + 1)
        except OSError as problem:
            raise InputError(f"The file cannot be opened ({problem.strerror}). Check its path.") from None
    if source.startswith(b"\x1f\x8b") and len(source) <= MAX_BYTES:
        try:
            source = gzip.GzipFile(fileobj=io.BytesIO(source)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise InputError("The gzip file is cut short or damaged. Copy or download it again.") from None
    if len(source) > MAX_BYTES:
        raise InputError(f"The file is over the limit of {MAX_BYTES // 10**6} MB, once unpacked. Save a part of it.")
    if not source or source.isspace():
        raise InputError("The file is empty. Save or download it again.")
    return source


def load_npy(source: bytes | Path, name: str = "The file") -> np.ndarray:
    """A read-only view of the bytes or the mapped file, so a header cannot claim more memory than the file has."""
    try:
        content = source if isinstance(source, bytes) else np.memmap(source, mode="r").data
        stream = io.BytesIO(content[:100_000])
        is_first_version = np.lib.format.read_magic(stream) == (1, 0)
        header = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
        shape, is_fortran, dtype = header(stream)
        if not dtype.hasobject:
            return np.ndarray(shape, dtype, content, stream.tell(), order="F" if is_fortran else "C")
    except OSError:
        raise
    except Exception:  # NumPy reports a damaged header with almost any exception.
        raise InputError(f"{name} is cut short, or not a whole .npy file. Write it again with numpy.save.") from None
    raise InputError(f"{name} holds pickled objects, which are never loaded. Save a plain array of numbers.")


def require_within(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"The file has {count:,} {things}, and the limit is {limit:,}. Save a part of it.")
