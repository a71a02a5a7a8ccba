"""Opening saved work, of any format version."""

from pathlib import Path

from hela.errors import InputError
from hela.hdf5 import open_hdf5
from hela.retrieval.document import FORMAT, FORMAT_VERSION, read_document
from hela.retrieval.retriever import Result, Retriever
from hela.retrieval.schema import read_result, read_retriever
from hela.retrieval.upgrade import upgrade_format_1

MAX_BYTES = 6_000_000_000


def load(source: str | Path | bytes, *, label: str = "") -> Retriever | Result:
    """Open a saved retriever or result, from its path or its content. Its grid need not be installed."""
    label = label or ("The file" if isinstance(source, bytes) else Path(source).name)
    with open_hdf5(source, max_bytes=MAX_BYTES, label=label) as file:
        if str(file.attrs.get("format")) != FORMAT:
            raise InputError(f"{label} is not a saved retriever or result. Choose a file that HELA Explorer saved.")
        if file.attrs["format_version"] > FORMAT_VERSION:
            raise InputError(f"{label} was saved by a newer HELA Explorer, {file.attrs['product_version']}. Upgrade.")
        try:
            document = upgrade_format_1(file) if file.attrs["format_version"] == 1 else read_document(file)
            retriever = Retriever(**read_retriever(document))
            return (
                Result(retriever, **read_result(document, retriever.simulator)) if "result" in document else retriever
            )
        except (AttributeError, IndexError) as problem:
            raise ValueError(problem) from problem
