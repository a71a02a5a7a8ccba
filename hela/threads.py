"""Work spread over the cores. NumPy and the compiled kernels release the interpreter lock, so threads are enough."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import effective_n_jobs

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def map_in_threads(work: Callable[[Item], Outcome], items: Iterable[Item], n_jobs: int | None = -1) -> list[Outcome]:
    """`work` on each item, in order. `n_jobs` counts threads as in scikit-learn: -1 is every core."""
    items = list(items)
    if len(items) <= 1 or (threads := effective_n_jobs(n_jobs)) == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


def chunks(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `length` items."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
