"""The files in a folder or an archive, one at a time. Nothing is extracted, so no member's name becomes a path."""

import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from hela.errors import InputError

MAX_MEMBER_BYTES = 300_000_000
MAX_MEMBER_LINES = 5_000_000
MAX_MEMBERS = 100_000
MAX_TAR_HEADER_BYTES = 100_000
ARCHIVE_SUFFIXES = (".tar", ".tgz", ".tar.gz", ".tar.xz", ".tar.bz2", ".zip")

_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError)


class TooLargeError(InputError):
    """A limit is passed, which stops a whole import and not just one model."""


@dataclass(frozen=True)
class Member:
    path: PurePosixPath
    """Within the folder or archive."""
    size: int
    open: Callable[[], IO[bytes] | None]
    """Valid only until the next member is asked for."""
    fraction: float
    """How much of the source lies before it."""

    def read(self) -> bytes:
        with _damage(self.path.name), self.open() or io.BytesIO() as stream:
            return stream.read()


def members(path: Path) -> Iterator[Member]:
    """The files of a folder and its subfolders or of an archive, or else the one file itself."""
    if path.is_dir() or not path.name.lower().endswith(ARCHIVE_SUFFIXES):
        yield from _within_limits(_folder_members(path))
    else:
        with path.open("rb") as stream:
            yield from archive_members(stream, path.name)


def archive_members(stream: IO[bytes], name: str) -> Iterator[Member]:
    """The regular files of an open tar or zip archive."""
    with _damage(name):
        yield from _within_limits(_zip_members(stream) if name.lower().endswith(".zip") else _tar_members(stream))


def decompressed(data: bytes, name: str) -> bytes:
    """A member's content, unzipped if its name ends in .gz."""
    if name.lower().endswith(".gz"):
        with _damage(name), gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            data = stream.read(MAX_MEMBER_BYTES + 1)
        _check_size(len(data), name)
    if len(data) > MAX_MEMBER_LINES and max(data.count(b"\n"), data.count(b"\r")) > MAX_MEMBER_LINES:
        raise TooLargeError(f"{name} has over {MAX_MEMBER_LINES:,} lines, the limit for a model. Bin it, or remove it.")
    return data


def _folder_members(root: Path) -> Iterator[Member]:
    folder, paths = (root, sorted(root.rglob("*"))) if root.is_dir() else (root.parent, [root])
    for index, path in enumerate(paths):
        if path.is_file():
            inside = PurePosixPath(path.relative_to(folder).as_posix())
            yield Member(inside, path.stat().st_size, partial(io.FileIO, path), index / len(paths))


class _BoundedTarInfo(tarfile.TarInfo):
    """tarfile reads an extended header whole, whatever size it claims. This method is its hook for subclasses."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if not self.isfile() and self.size > MAX_TAR_HEADER_BYTES:
            raise TooLargeError(f"The archive has a header of over {MAX_TAR_HEADER_BYTES:,} bytes. Pack it again.")
        return super()._proc_member(archive)  # type: ignore[misc]


def _tar_members(stream: IO[bytes]) -> Iterator[Member]:
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    with tarfile.open(fileobj=stream, tarinfo=_BoundedTarInfo) as archive:
        for entry in archive:
            if entry.isfile():
                opener = partial(archive.extractfile, entry)
                yield Member(PurePosixPath(entry.name), entry.size, opener, stream.tell() / size)
        # tarfile takes a missing header for the end, and stops short of the compression's own checksum.
        archive.fileobj.seek(archive.offset)
        if not (ending := archive.fileobj.read(1 << 20)) or any(ending[: tarfile.BLOCKSIZE]):
            raise EOFError("its end is missing")


def _zip_members(stream: IO[bytes]) -> Iterator[Member]:
    with zipfile.ZipFile(stream) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        for index, entry in enumerate(entries):
            if entry.flag_bits & 1:
                raise InputError("The archive needs a password. Unpack it, and import the folder.")
            opener = partial(archive.open, entry)
            yield Member(PurePosixPath(entry.filename), entry.file_size, opener, index / len(entries))


def _within_limits(found: Iterator[Member]) -> Iterator[Member]:
    for count, member in enumerate(found, 1):
        if count > MAX_MEMBERS:
            raise TooLargeError(f"There are more than {MAX_MEMBERS:,} files. Import a part of them.")
        _check_size(member.size, member.path.name)
        if not member.path.name.startswith("."):  # macOS puts a "._" twin beside each file
            yield member


def _check_size(size: int, name: str) -> None:
    if size > MAX_MEMBER_BYTES:
        raise TooLargeError(
            f"{name} expands to over {MAX_MEMBER_BYTES / 1e6:.0f} MB, the limit for a model. Remove it."
        )


@contextmanager
def _damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as problem:
        raise InputError(f"{name} is truncated, damaged or not what its name says. Download it again.") from problem
