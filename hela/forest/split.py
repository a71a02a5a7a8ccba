"""The search for a node's best split.

Sorting is what makes exact trees slow. Here a feature's candidate thresholds are its values in eight of the node's own
rows, so they follow the data at every depth, need no binning, and cannot depend on a feature's unit. The best
feature is then tried at 32.
"""

from typing import Any

import numpy as np
from numba import njit

from hela.forest.lanes import WIDTH, add, add_if_left, load, load_four, load_one, multiply, store, zeros

BLOCK = 4
"""Features scored at once."""
THRESHOLDS = 8
CANDIDATES = BLOCK * THRESHOLDS
GROUP = 3
"""Outputs summed in one pass over the rows. More would not fit in the registers."""
_SQUARES, _WEIGHTS, _COUNTS, _GAINS, _ONE = range(CANDIDATES, 6 * CANDIDATES, CANDIDATES)
SCRATCH_SIZE = _ONE + 1
"""The scratch array holds the candidates' thresholds, and then the sections above."""

kernel: Any = njit(cache=True, nogil=True, error_model="numpy")


@kernel
def best_split(
    features: np.ndarray,
    targets: np.ndarray,
    n_rows: int,
    total_weight: np.float32,
    n_tried: int,
    min_leaf: int,
    nudge: bool,
    scratch: np.ndarray,
) -> tuple[int, np.float32]:
    """The column of `features` and the threshold that remove the most variance, or column -1 if no split is allowed.

    A row of `targets` is its bootstrap weight, then its weighted outputs less the node's mean, padded with zeros to a
    multiple of GROUP. `nudge` lowers half of the thresholds a little, which splits a rare low value from a common one.
    """
    phase = int(np.random.random() * n_rows)  # noqa: NPY002
    column, threshold = _score(features, targets, n_rows, total_weight, n_tried, min_leaf, phase, nudge, scratch)
    if column >= 0 and n_rows > 2 * THRESHOLDS:
        # The winner gets a block to itself: its own thresholds again, and three times as many new ones.
        for row in range(n_rows):
            value = features[row, column]
            for lane in range(BLOCK):
                features[row, lane] = value
        _, threshold = _score(features, targets, n_rows, total_weight, np.intp(BLOCK), min_leaf, phase, nudge, scratch)
    return column, threshold


@kernel
def _score(
    features: np.ndarray,
    targets: np.ndarray,
    n_rows: int,
    total_weight: np.float32,
    n_tried: int,
    min_leaf: int,
    phase: int,
    nudge: bool,
    scratch: np.ndarray,
) -> tuple[int, np.float32]:
    stride, target_stride = features.shape[1], targets.shape[1]
    scratch[_ONE] = 1
    best_gain, best_column, best_threshold = np.float32(-1), -1, np.float32(0)

    for block in range(0, n_tried, BLOCK):
        for candidate in range(CANDIDATES):
            scratch[candidate] = features[(candidate * n_rows + phase) // CANDIDATES, block + candidate % BLOCK]
        if nudge:
            for candidate in range(CANDIDATES // 2):
                scratch[candidate] = np.nextafter(scratch[candidate], np.float32(-np.inf))
        low, high = load(scratch, 0), load(scratch, WIDTH)

        square_low = square_high = zeros()
        for output in range(1, target_stride, GROUP):
            n0 = n1 = w0 = w1 = a0 = a1 = b0 = b1 = c0 = c1 = zeros()
            unit = load_one(scratch, _ONE)
            for row in range(n_rows):
                x = load_four(features, row * stride + block)
                at = row * target_stride
                w = load_one(targets, at)
                a = load_one(targets, at + output)
                b = load_one(targets, at + output + 1)
                c = load_one(targets, at + output + 2)
                n0, n1 = add_if_left(n0, unit, x, low), add_if_left(n1, unit, x, high)
                w0, w1 = add_if_left(w0, w, x, low), add_if_left(w1, w, x, high)
                a0, a1 = add_if_left(a0, a, x, low), add_if_left(a1, a, x, high)
                b0, b1 = add_if_left(b0, b, x, low), add_if_left(b1, b, x, high)
                c0, c1 = add_if_left(c0, c, x, low), add_if_left(c1, c, x, high)
            square_low = add(add(square_low, multiply(a0, a0)), add(multiply(b0, b0), multiply(c0, c0)))
            square_high = add(add(square_high, multiply(a1, a1)), add(multiply(b1, b1), multiply(c1, c1)))
            store(scratch, _COUNTS, n0)
            store(scratch, _COUNTS + WIDTH, n1)
            store(scratch, _WEIGHTS, w0)
            store(scratch, _WEIGHTS + WIDTH, w1)
        store(scratch, _SQUARES, square_low)
        store(scratch, _SQUARES + WIDTH, square_high)

        fewest, most = np.float32(min_leaf), np.float32(n_rows - min_leaf)
        improves = False
        for candidate in range(CANDIDATES):
            left, count = scratch[_WEIGHTS + candidate], scratch[_COUNTS + candidate]
            gain = scratch[_SQUARES + candidate] / (left * (total_weight - left))
            is_allowed = (count >= fewest) & (count <= most) & (block + candidate % BLOCK < n_tried)
            scratch[_GAINS + candidate] = gain if is_allowed else np.float32(-1)
            improves |= is_allowed & (gain > best_gain)
        for candidate in range(CANDIDATES if improves else 0):
            if scratch[_GAINS + candidate] > best_gain:
                best_gain, best_threshold = scratch[_GAINS + candidate], scratch[candidate]
                best_column = block + candidate % BLOCK
    return best_column, best_threshold
