"""The finished rows of an unfinished run, as JSON lines."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

FORMAT_VERSION = 1


class Journal:
    """A row's key sums up all that its figures depend on, so a row from other settings or data is never found."""

    def __init__(self, stream: TextIO | None = None) -> None:
        self.rows: dict[str, Mapping[str, Any]] = {}
        self._stream = stream
        if stream:
            stream.seek(0)
            for line in stream:
                with suppress(ValueError, TypeError, KeyError):  # a kill may have cut a line short
                    if (entry := json.loads(line))["format_version"] == FORMAT_VERSION:
                        self.rows[entry["key"]] = entry["figures"]

    def add(self, key: str, figures: Mapping[str, Any]) -> None:
        self.rows[key] = figures
        if self._stream:
            self._stream.write("\n" + json.dumps({"format_version": FORMAT_VERSION, "key": key, "figures": figures}))
            self._stream.flush()


@contextmanager
def journal_for(out: Path | None) -> Iterator[Journal]:
    """Kept beside `out` until the block succeeds."""
    if out is None:
        yield Journal()
        return
    path = out.with_name(f"{out.name}.unfinished")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+", encoding="utf-8", errors="replace") as stream:
        yield Journal(stream)
    path.unlink(missing_ok=True)
