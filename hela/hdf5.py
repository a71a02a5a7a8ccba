"""Opening an HDF5 file that may come from anybody."""

import io
import math
import signal
import subprocess
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
from h5py import h5z

from hela.errors import InputError

MAX_BYTES = 2_000_000_000
MAX_ENTRIES = 2_000
"""Of groups and datasets in a file, and of variable-length values (strings) in one array."""
MAX_CHUNKS = 100_000
DEFLATE_MAX_RATIO = 1032

# In the order in which HDF5 applies them. Any other would load a plug-in, or expand by an amount that we cannot check.
_FILTERS = (h5z.FILTER_SHUFFLE, h5z.FILTER_DEFLATE, h5z.FILTER_FLETCHER32)


@contextmanager
def open_hdf5(source: str | Path | bytes, *, max_bytes: int = MAX_BYTES, label: str = "") -> Iterator[h5py.File]:
    """Open a path or a file's content for reading, once it is known to be self-contained and of bounded size.

    `max_bytes` limits all datasets together, uncompressed. `label` is what messages call the file. Damage and missing
    entries that show only while the block reads become an InputError too. Pass an upload as its content: that is first
    read in a process of its own.
    """
    label = label or ("The file" if isinstance(source, bytes) else Path(source).name)
    if isinstance(source, bytes):
        _read_in_child(source, max_bytes, label)
    elif not (source := Path(source).expanduser()).is_file():
        raise InputError(f"There is no file {source}. Check the path.")
    with _open(source, max_bytes, label) as file:
        yield file


def _read_in_child(content: bytes, max_bytes: int, label: str) -> None:
    """One wrong byte can crash the HDF5 library or send it into an endless loop, which would take a server with it."""
    seconds = 3 + len(content) / 20e6
    command = [sys.executable, "-P", "-m", __name__, str(int(max_bytes)), str(seconds)]
    try:
        # On a busy machine the clock says little. The child limits its own CPU time, where the system lets it.
        child = subprocess.run(command, input=content, capture_output=True, timeout=10 * seconds)
    except subprocess.TimeoutExpired:
        raise InputError(f"{label} takes too long to read, and is probably damaged. Copy or write it again.") from None
    if child.returncode == 1:
        raise RuntimeError(f"The HDF5 check did not run: {child.stderr.decode(errors='replace')}")
    if child.returncode or child.stdout:
        raise InputError(label + (child.stdout.decode() or " is damaged. Copy or write it again."))


def _read_everything(max_bytes: int, cpu_seconds: float) -> None:
    """The child's side of `_read_in_child`. It prints why the file is refused, if it is."""
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)

    def read(_: str, entry: h5py.HLObject) -> None:
        dict(entry.attrs)
        if isinstance(entry, h5py.Dataset):
            entry[()]

    try:
        with _open(sys.stdin.buffer.read(), max_bytes, "") as file:
            read("/", file)
            file.visititems(read)
    except InputError as problem:
        sys.stdout.buffer.write(str(problem).encode(errors="replace"))


@contextmanager
def _open(source: str | Path | bytes, max_bytes: int, label: str) -> Iterator[h5py.File]:
    try:
        with h5py.File(io.BytesIO(source) if isinstance(source, bytes) else source, "r", locking=False) as file:
            _check(file, max_bytes, label)
            yield file
    except (InputError, PermissionError):
        raise
    except (OSError, RuntimeError, KeyError, ValueError, TypeError, OverflowError, MemoryError, zlib.error) as problem:
        if "signature not found" in str(problem):
            raise InputError(f"{label} is not an HDF5 file. Check that it is the file you meant.") from problem
        raise InputError(f"{label} is truncated or damaged ({problem}). Copy or write it again.") from problem


def _check(file: h5py.File, max_bytes: int, label: str) -> None:
    # Links are listed without being followed, so that nothing is opened before all are known to stay inside.
    links: dict[bytes, int] = {}

    def note(name: bytes, link: h5py.h5l.LinkInfo) -> bool | None:
        links[name] = link.type
        return len(links) > MAX_ENTRIES or None

    file.id.links.visit(note, info=True)
    if len(links) > MAX_ENTRIES:
        raise InputError(f"{label} has more than {MAX_ENTRIES:,} entries. Check that it is the file you meant.")
    outside = InputError(f"{label} holds links or refers to data in other files. Save it with all its data inside.")
    if any(kind != h5py.h5l.TYPE_HARD for kind in links.values()):
        raise outside
    entries = [file, *(file[name] for name in links)]
    datasets = [entry for entry in entries if isinstance(entry, h5py.Dataset)]
    if any(dataset.is_virtual or dataset.external for dataset in datasets):
        raise outside

    arrays = [*datasets, *(entry.attrs.get_id(name) for entry in entries for name in entry.attrs)]
    if any(array.dtype.hasobject and math.prod(array.shape or ()) > MAX_ENTRIES for array in arrays):
        raise InputError(f"{label} has an array of over {MAX_ENTRIES:,} variable-length values. Use a fixed length.")
    size = sum(_expanded_size(dataset) for dataset in datasets)
    if size > max_bytes:
        raise InputError(
            f"{label} expands to {size / 1e6:,.0f} MB, over the limit of {max_bytes / 1e6:,.0f} MB. Use a smaller file."
        )
    chunked = [dataset for dataset in datasets if dataset.chunks]
    if sum(_chunk_count(dataset) for dataset in chunked) > MAX_CHUNKS:
        raise InputError(f"{label} is stored in more than {MAX_CHUNKS:,} chunks. Save it with larger chunks or none.")
    for dataset in chunked:
        _check_compression(dataset, max_bytes, label)


def _chunk_count(dataset: h5py.Dataset) -> int:
    return math.prod(-(-length // step) for length, step in zip(dataset.shape, dataset.chunks, strict=True))


def _expanded_size(dataset: h5py.Dataset) -> int:
    """Chunks are read whole, and one can be far larger than its dataset."""
    values = _chunk_count(dataset) * math.prod(dataset.chunks) if dataset.chunks else math.prod(dataset.shape or ())
    return values * dataset.dtype.itemsize


def _check_compression(dataset: h5py.Dataset, max_bytes: int, label: str) -> None:
    """HDF5 inflates a chunk to its end, however far that is beyond the size that the dataset declares."""
    properties = dataset.id.get_create_plist()
    filters = [properties.get_filter(index)[0] for index in range(properties.get_nfilters())]
    if filters != [known for known in _FILTERS if known in filters]:
        raise InputError(f"{label} uses a compression other than gzip. Save it with gzip or with none.")
    if h5z.FILTER_DEFLATE not in filters or dataset.id.get_storage_size() * DEFLATE_MAX_RATIO <= max_bytes:
        return
    declared = math.prod(dataset.chunks) * dataset.id.get_type().get_size() * (2 if dataset.dtype.hasobject else 1)
    chunks: list[h5py.h5d.StoreInfo] = []
    dataset.id.chunk_iter(chunks.append)
    for chunk in chunks:
        skipped, stored = dataset.id.read_direct_chunk(chunk.chunk_offset)
        deflated = not skipped >> filters.index(h5z.FILTER_DEFLATE) & 1
        if deflated and len(zlib.decompressobj().decompress(stored, declared + 1)) > declared:
            raise InputError(f"{label} expands beyond the size that it declares. Write it again.")


if __name__ == "__main__":
    _read_everything(int(sys.argv[1]), float(sys.argv[2]))
