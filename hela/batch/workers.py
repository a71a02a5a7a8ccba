"""Where a catalogue's work is done: in this process, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any
from uuid import uuid4

from joblib import parallel_config

from hela.errors import InputError
from hela.threads import serial_blas

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
_JOBS_A_THREAD = 8


@dataclass(frozen=True)
class Task:
    """`prepare(setup)` runs once, then `work(what it gave, job)` for each job. A lost worker makes them run again."""

    prepare: Callable[[Any], Any]
    work: Callable[[Any, Any], Any]
    jobs: Iterable[Any]


Workers = Callable[[Iterable[Task]], Iterator[Any]]
"""Yields each job's outcome, in any order."""


@contextmanager
def workers(scheduler: str | None, setup: Any) -> Iterator[Workers]:
    """`setup` is what every task needs. It goes to a cluster once."""
    if scheduler is None:
        with serial_blas():  # as on Dask's workers, so that every sum is rounded alike
            yield partial(_here, setup)
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A scheduler needs Dask, which is not installed: pip install "dask[distributed]"') from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Check the address, or start one with: dask scheduler"
        ) from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # unlike scattered data, it outlives a worker
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"The scheduler has no workers. Start some with: dask worker {scheduler}") from None
        yield partial(_on_cluster, client, client.submit(itself, setup, pure=False))


def itself(setup: Any) -> Any:
    return setup


def _here(setup: Any, tasks: Iterable[Task]) -> Iterator[Any]:
    for task in tasks:
        yield from map(partial(task.work, task.prepare(setup)), task.jobs)


def _on_one_core(work: Callable[..., Any], *arguments: Any) -> Any:
    """Dask gives each task one thread, and fills the other cores with other tasks."""
    with parallel_config("sequential"), serial_blas():
        return work(*arguments)


def _on_cluster(client: Any, setup: Any, tasks: Iterable[Task]) -> Iterator[Any]:
    from distributed import KilledWorker, as_completed

    def submitted() -> Iterator[Any]:
        for task in tasks:
            prepared = client.submit(_on_one_core, task.prepare, setup, key=f"prepare-{uuid4().hex}")
            for job in task.jobs:
                yield client.submit(_on_one_core, task.work, prepared, job, key=f"work-{uuid4().hex}")

    # A few jobs at a time, so that the scheduler never holds every file.
    waiting = submitted()
    running = as_completed(islice(waiting, 64 + _JOBS_A_THREAD * sum(client.nthreads().values())), loop=client.loop)
    try:
        for future in running:
            yield future.result()
            running.update(islice(waiting, 1))
    except (CancelledError, KilledWorker) as problem:
        raise InputError(
            f"The cluster lost the work ({type(problem).__name__}). Check its logs and its workers' memory, "
            "and run the same command again to resume."
        ) from None
