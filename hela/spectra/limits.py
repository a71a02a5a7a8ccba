"""How large an input may be, and the loading of bytes within those limits."""

import gzip
import io
import zlib
from pathlib import Path

from hela.errors import InputError

MAX_BYTES = 200_000_000
"""The size of a file, before and after gzip is undone."""
MAX_PIXELS = 2_000_000
MAX_COLUMNS = 1000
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
        raise InputError(
            f"The file is larger than the limit of {MAX_BYTES // 10**6} MB, once unpacked. "
            "Save only the columns and wavelengths that you need."
        )
    if not source or source.isspace():
        raise InputError("The file is empty. Save or download it again.")
    return source


def require_within(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"The file has {count:,} {things}, and the limit is {limit:,}. Bin it, or save a part of it.")
