"""Work spread over the cores. NumPy and the compiled kernels release the interpreter lock, so threads are enough."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_lock, _limit, _holders = threading.Lock(), ExitStack(), 0


@contextmanager
def serial_blas() -> Iterator[None]:
    """BLAS on one thread. Its own threads spin, and so stall everything whenever the cores are already in use.

    The limit is the whole process's, so it is lifted only when the last of its holders is done.
    """
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_libraries().limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 (it brings a BLAS of its own, which must be loaded to be found)

    return ThreadpoolController().select(user_api="blas")


def map_in_threads(work: Callable[[Item], Outcome], items: Iterable[Item], n_jobs: int | None = -1) -> list[Outcome]:
    """`work` on each item, in order. `n_jobs` counts threads as in scikit-learn: -1 is every core."""
    items = list(items)
    if len(items) <= 1 or (threads := effective_n_jobs(n_jobs)) == 1:
        return [work(item) for item in items]
    with serial_blas(), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


def chunks(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `length` items."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
