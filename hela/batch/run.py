"""From a catalogue to its table: read every file, group the objects, and train one forest a group."""

import hashlib
import json
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from hela.batch.catalogue import Entry, read_catalogue
from hela.batch.forest import GroupForest
from hela.batch.groups import Group, alone, group_targets
from hela.batch.journal import Journal, journal_for
from hela.batch.table import is_our_table, table_of, write_table
from hela.batch.target import Target, content_of, for_targets, read_target
from hela.batch.workers import Task, Workers, itself, workers
from hela.errors import InputError
from hela.files import product_version
from hela.progress import Progress, silent
from hela.request import DwarfRequest, request_for
from hela.simulators.assembly import build_simulator
from hela.simulators.defaults import resolved
from hela.simulators.effects.dilution import STANDARD_DISTANCE
from hela.spectra.spectrum import Spectrum
from hela.threads import chunks

JOB_ROWS = 25
JOB_BYTES = 20_000_000

Outcome = TypeVar("Outcome")


class IgnoredColumnsWarning(UserWarning):
    """A catalogue has columns that mean nothing here. One of them may be misspelt."""


@dataclass(frozen=True, eq=False)
class _Setup:
    request: DwarfRequest  # at STANDARD_DISTANCE, with its grids loaded
    reading: Mapping[str, Any]


def retrieve_catalogue(
    catalogue: str | Path,
    grids: Any = None,
    *,
    out: str | Path | None = None,
    scheduler: str | None = None,
    reading: Mapping[str, Any] | None = None,
    progress: Progress = silent,
    **options: Any,
) -> pd.DataFrame:
    """A row of quantiles and fit-check flags for each row of a CSV catalogue, or the reason why there are none.

    out: a CSV file to write. With it, an interrupted run resumes.
    scheduler: the address of a Dask scheduler to run on.
    reading: options of `hela.read_spectrum`, for rows that do not give their own.
    The other keywords are those of `hela.train`, but for the distance.
    """
    setup = _checked_setup(grids, options, reading or {})
    entries, ignored = read_catalogue(catalogue)
    out = None if out is None else _checked_out(Path(out).expanduser(), Path(catalogue).expanduser(), entries)
    if ignored:
        warnings.warn(
            f"These columns were not used, and are only copied: {', '.join(ignored)}.",
            IgnoredColumnsWarning,
            stacklevel=2,
        )
    rows: list[dict[str, Any]] = [{"name": entry.name, "file": entry.file} for entry in entries]
    with workers(scheduler, setup) as run, journal_for(out) as journal:
        targets = []
        for done, (row, found) in enumerate(_read(entries, run)):
            progress("Reading spectra", done / len(entries))
            if isinstance(found, Target):
                targets.append(found)
            else:
                rows[row]["reason"] = found
        targets.sort(key=lambda target: target.row)
        _require_effect(setup.request, targets)
        can_share = setup.request.method == "robust" and setup.request.estimator == "forest"
        groups = group_targets(targets) if can_share else list(map(alone, targets))
        keys = _keys(groups, setup)
        _retrieve(groups, keys, run, journal, progress, is_local=scheduler is None)
        for number, group in enumerate(groups, 1):
            for target in group.targets:
                fitted = "flux" if target.spectrum.calibrated else "shape"
                rows[target.row] |= {"fitted": fitted, "forest": number, "notes": " ".join(group.notes_on(target))}
                rows[target.row] |= journal.rows[keys[target.row]]
        table = table_of(
            [row | {"status": "failed" if "reason" in row else "ok"} for row in rows],
            [entry.extra for entry in entries],
        )
        if out and (not out.exists() or (table["status"] == "ok").any()):  # failures alone replace no earlier table
            write_table(table, out)
    return table


def _checked_setup(grids: Any, options: Mapping[str, Any], reading: Mapping[str, Any]) -> _Setup:
    if not isinstance(request_for(grids), DwarfRequest):
        raise InputError("A catalogue takes brown-dwarf grids. Retrieve each transit with hela retrieve --grid ccf.")
    if options.get("distance") or options.get("parallax") or options.get("distance_error") or reading.get("magnitudes"):
        raise InputError("Distances and magnitudes belong to each object. Give them as columns of the catalogue.")
    asked: Any = request_for(grids, **{**options, "distance": STANDARD_DISTANCE})
    request = resolved(asked)
    # A mistake in the priors should stop the run now, not fail every row later.
    modelled = request.grids[0].wavelength
    flat = Spectrum(np.geomspace(modelled[0], modelled[-1], 500), *np.ones((2, 500)))
    build_simulator(flat, for_targets(request, calibrated=True))
    return _Setup(request, {option: value for option, value in reading.items() if value is not None})


def _require_effect(request: DwarfRequest, targets: Sequence[Target]) -> None:
    """An option may miss some rows, but not all."""
    used = {mask for target in targets for mask in target.masks}
    if targets and (idle := [mask for mask in request.masks if mask not in used]):
        raise InputError(f"The mask {idle[0][0]:g}-{idle[0][1]:g} um covers no pixel of any spectrum. Give it in um.")
    if targets and not any(target.spectrum.calibrated for target in targets) and request.needing_distance():
        raise InputError(f"{request.needing_distance()[0]} needs a distance and a calibrated flux, which no row has.")


def _checked_out(out: Path, catalogue: Path, entries: Sequence[Entry]) -> Path:
    if out.suffix.lower() not in (".csv", ".txt", "") or out.is_dir():
        raise InputError(f"The table is written as one CSV file. Name it so, not {out.name}.")
    inputs = [catalogue, *(entry.path for entry in entries)]
    if out.exists() and any(path.is_file() and out.samefile(path) for path in inputs):
        raise InputError(f"{out} is one of the inputs, and the table would replace it. Choose another name.")
    if out.exists() and out.stat().st_size and not is_our_table(out):
        raise InputError(f"{out} is not the table of an earlier run, and would be lost. Choose another name.")
    return out


def _read(entries: Sequence[Entry], run: Workers) -> Iterator[tuple[int, Target | str]]:
    """Files are opened here and parsed by the workers, which therefore need no shared disk."""

    def jobs() -> Iterator[list[tuple[int, Entry, bytes | str]]]:
        job: list[tuple[int, Entry, bytes | str]] = []
        for row, entry in enumerate(entries):
            job.append((row, entry, _or_reason(content_of, entry)))
            if len(job) == JOB_ROWS or sum(len(content) for *_, content in job) > JOB_BYTES or row == len(entries) - 1:
                yield job
                job = []

    for outcomes in run([Task(itself, _read_job, jobs())]):
        yield from outcomes


def _read_job(setup: _Setup, job: Sequence[tuple[int, Entry, bytes | str]]) -> list[tuple[int, Target | str]]:
    read = partial(_or_reason, read_target, request=setup.request, reading=setup.reading)
    return [(row, content if isinstance(content, str) else read(row, entry, content)) for row, entry, content in job]


def _keys(groups: Sequence[Group], setup: _Setup) -> dict[int, str]:
    """By row. A forest depends on every object of its group, so each key does too."""
    common = json.dumps([product_version(), setup.request.changes(), [grid.checksum for grid in setup.request.grids]])
    keys: dict[int, str] = {}
    for group in groups:
        forest = hashlib.sha256("".join([common, *(target.fingerprint for target in group.targets)]).encode())
        keys |= {target.row: f"{forest.hexdigest()[:32]}-{target.fingerprint}" for target in group.targets}
    return keys


def _retrieve(
    groups: Sequence[Group],
    keys: Mapping[int, str],
    run: Workers,
    journal: Journal,
    progress: Progress,
    is_local: bool,
) -> None:
    """Put the figures of every row into the journal."""
    done = sum(key in journal.rows for key in keys.values())
    stage = f"Retrieving, resumed at {done:,} of {len(keys):,}" if done else "Retrieving"

    def report(*_: Any) -> None:
        progress(stage, done / max(len(keys), 1))

    def tasks() -> Iterator[Task]:
        for group in groups:
            if pending := [target for target in group.targets if keys[target.row] not in journal.rows]:
                train = partial(_train, group, report if is_local else silent)
                yield Task(train, _retrieve_job, [pending[rows] for rows in chunks(len(pending), JOB_ROWS)])

    report()
    for outcomes in run(list(tasks())):
        for row, figures in outcomes:
            journal.add(keys[row], {"reason": figures} if isinstance(figures, str) else figures)
        done += len(outcomes)
        report()


def _train(group: Group, progress: Progress, setup: _Setup) -> GroupForest | str:
    try:
        return GroupForest.train(group, setup.request, progress)
    except InputError as problem:
        return str(problem)


def _retrieve_job(forest: GroupForest | str, targets: Sequence[Target]) -> list[tuple[int, dict[str, Any] | str]]:
    return [(each.row, forest if isinstance(forest, str) else _or_reason(forest.figures, each)) for each in targets]


def _or_reason(work: Callable[..., Outcome], *arguments: Any, **keywords: Any) -> Outcome | str:
    try:
        return work(*arguments, **keywords)
    except (InputError, OSError) as problem:
        return str(problem)
    except (ValueError, ArithmeticError) as problem:  # no one odd spectrum may cost a whole run
        return f"This spectrum could not be handled ({problem!r}). Look at it with hela inspect."
