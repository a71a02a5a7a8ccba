"""Growing one tree."""

import numpy as np

from hela.forest.lanes import WIDTH, add, load, load_one, multiply, store, subtract, zeros
from hela.forest.split import GROUP, SCRATCH_SIZE, best_split, kernel

LEAF = -1
SCORED_ROWS = 1024
"""A larger node is scored on this many of its rows."""
FEW_FEATURES = 128
"""Up to here a row is a few cache lines and has too few runs of neighbours, so a node draws its features one by one."""


def lay_out_outputs(y: np.ndarray) -> np.ndarray:
    """Rows of a 1, the outputs and zeros, so that one weighted sum gives both weight and outputs."""
    outputs = np.zeros((len(y) + WIDTH, 1 + GROUP * -(-y.shape[1] // GROUP)), np.float32)  # loads run past the last row
    outputs[: len(y), 0] = 1
    outputs[: len(y), 1 : 1 + y.shape[1]] = y
    return outputs


@kernel
def lay_out_features(X: np.ndarray, columns: np.ndarray, scales: np.ndarray, layout: np.ndarray) -> None:
    """Copy the features in the random order `columns`, which repeats its first few at the end.

    A node's random features are then a run of neighbours, which costs a cache line or two a row, not one a feature.
    """
    for row in range(len(X)):
        for at in range(len(columns)):
            layout[row, at] = X[row, columns[at]] * scales[at]


@kernel
def grow_tree(
    layout: np.ndarray,
    columns: np.ndarray,
    outputs: np.ndarray,
    draws: np.ndarray,
    n_tried: int,
    min_leaf: int,
    min_decrease: float,
    seed: int,
    nodes: np.ndarray,
    thresholds: np.ndarray,
    leaf_sizes: np.ndarray,
    leaf_means: np.ndarray,
    members: np.ndarray,
    importance: np.ndarray,
) -> tuple[int, int]:
    """Fill the arrays from `nodes` on (see `Trees`), and return the numbers of nodes and leaves.

    `members` comes in as the rows whose bootstrap count in `draws` is not zero, and ends up sorted by leaf.
    """
    np.random.seed(seed)  # noqa: NPY002 (in numba this state is the thread's own)
    n_features, n_outputs = importance.shape
    n_scored = min(len(members), max(SCORED_ROWS, 8 * min_leaf))
    features = np.zeros((n_scored, (n_tried + WIDTH - 1) // WIDTH * WIDTH), np.float32)
    targets = np.empty((n_scored + WIDTH, outputs.shape[1]), np.float32)
    scratch = np.empty(SCRATCH_SIZE, np.float32)
    work = np.zeros((4, outputs.shape[1] + WIDTH), np.float32)
    mean, other_mean, sums, squares = work[0], work[1], work[2], work[3]
    deck, tried = np.empty(n_features, np.uint32), np.empty(n_tried, np.uint32)
    for feature in range(n_features):
        deck[feature] = feature
    spare = np.empty(len(members), np.uint32)
    pending = np.empty((len(members) + 1, 3), np.int64)
    pending[0, 0], pending[0, 1], pending[0, 2] = 0, 0, len(members)
    n_pending, n_nodes, n_leaves = 1, 1, 0

    while n_pending:
        n_pending -= 1
        node, start, stop = pending[n_pending, 0], pending[n_pending, 1], pending[n_pending, 2]
        rows = members[start:stop]
        weight, variation = _moments(outputs, draws, rows, mean, sums, squares)
        column, threshold = -1, np.float32(0)
        if len(rows) >= 2 * min_leaf and variation > min_decrease:
            scored, scored_weight, scored_mean = rows, weight, mean
            if len(rows) > n_scored:
                scored, scored_mean = spare[:n_scored], other_mean
                for at in range(n_scored):
                    scored[at] = rows[at * len(rows) // n_scored]
                scored_weight, _ = _moments(outputs, draws, scored, scored_mean, sums, squares)
            _gather_targets(outputs, draws, scored, scored_mean, targets)
            first = _draw(n_features)
            # As in scikit-learn, the search goes on beyond `n_tried` features until one of them can be split.
            for attempt in range(2 * (n_features // n_tried + 1)):
                if n_features <= FEW_FEATURES:
                    _gather_any(layout, deck, attempt * n_tried, scored, tried, features)
                else:
                    _gather_run(layout, (first + attempt * n_tried) % n_features, scored, tried, features)
                column, threshold = best_split(
                    features, targets, len(scored), scored_weight, n_tried, min_leaf, attempt > 0, scratch
                )
                if column >= 0:
                    column = int(np.intp(tried[column]))
                    break
        if column >= 0:
            n_left, threshold = _partition(layout, column, threshold, rows, spare)
            smaller = rows[:n_left] if 2 * n_left < len(rows) else rows[n_left:]
            side_weight, _ = _moments(outputs, draws, smaller, other_mean, sums, squares)
            decrease = 0.0
            for output in range(1, 1 + n_outputs):
                squares[output] = (
                    (other_mean[output] - mean[output]) ** 2 * weight * side_weight / (weight - side_weight)
                )
                decrease += squares[output]
            if decrease >= min_decrease:
                for output in range(n_outputs):
                    importance[columns[column], output] += squares[1 + output]
                nodes[node, 0], nodes[node, 1], thresholds[node] = columns[column], n_nodes, threshold
                pending[n_pending, 0], pending[n_pending, 1], pending[n_pending, 2] = n_nodes + 1, start + n_left, stop
                n_pending += 1
                pending[n_pending, 0], pending[n_pending, 1], pending[n_pending, 2] = n_nodes, start, start + n_left
                n_pending += 1
                n_nodes += 2
                continue
        nodes[node, 0], nodes[node, 1], thresholds[node] = LEAF, n_leaves, 0
        leaf_sizes[n_leaves] = len(rows)
        for output in range(n_outputs):
            leaf_means[n_leaves, output] = mean[1 + output]
        n_leaves += 1
    return n_nodes, n_leaves


@kernel
def _moments(
    outputs: np.ndarray, draws: np.ndarray, rows: np.ndarray, mean: np.ndarray, sums: np.ndarray, squares: np.ndarray
) -> tuple[np.float32, float]:
    """The rows' weight and summed squared deviation. `mean` receives a 0 and then their mean outputs."""
    stride = outputs.shape[1]
    for output in range(1, stride):
        mean[output] = outputs[rows[0], output]  # sums about a member are exactly zero in a pure node
    for lane in range(0, stride, WIDTH):
        origin, total, total_square = load(mean, lane), zeros(), zeros()
        for row in rows:
            deviation = subtract(load(outputs, row * stride + lane), origin)
            weighted = multiply(load_one(draws, row), deviation)
            total, total_square = add(total, weighted), add(total_square, multiply(weighted, deviation))
        store(sums, lane, total)
        store(squares, lane, total_square)
    variation = 0.0
    for output in range(1, stride):
        shift = sums[output] / sums[0]
        mean[output] += shift
        variation += squares[output] - sums[output] * shift
    return sums[0], variation


@kernel
def _gather_targets(
    outputs: np.ndarray, draws: np.ndarray, rows: np.ndarray, mean: np.ndarray, targets: np.ndarray
) -> None:
    stride = outputs.shape[1]
    for at, row in enumerate(rows):
        for lane in range(0, stride, WIDTH):  # what spills into the next row is overwritten by it
            deviation = subtract(load(outputs, row * stride + lane), load(mean, lane))
            store(targets, at * stride + lane, multiply(load_one(draws, row), deviation))


@kernel
def _draw(count: int) -> int:
    return int(np.random.random() * count)  # noqa: NPY002


@kernel
def _gather_run(layout: np.ndarray, first: int, rows: np.ndarray, tried: np.ndarray, features: np.ndarray) -> None:
    for slot in range(len(tried)):
        tried[slot] = first + slot
    for at, row in enumerate(rows):
        for lane in range(0, features.shape[1], WIDTH):
            store(features, at * features.shape[1] + lane, load(layout, row * layout.shape[1] + first + lane))


@kernel
def _gather_any(
    layout: np.ndarray, deck: np.ndarray, n_dealt: int, rows: np.ndarray, tried: np.ndarray, features: np.ndarray
) -> None:
    for slot in range(len(tried)):
        top = (n_dealt + slot) % len(deck)
        other = top + _draw(len(deck) - top)
        deck[top], deck[other] = deck[other], deck[top]
        column = tried[slot] = deck[top]
        for at, row in enumerate(rows):
            features[at, slot] = layout[row, column]


@kernel
def _partition(
    layout: np.ndarray, column: int, threshold: np.float32, rows: np.ndarray, spare: np.ndarray
) -> tuple[int, np.float32]:
    """Move the left rows to the front, in order. Returns their number, and a threshold midway between the sides."""
    n_left = n_right = 0
    above = np.float32(np.inf)
    for row in rows:
        value = layout[row, column]
        is_left = value <= threshold
        rows[n_left] = spare[n_right] = row  # written to both sides, as a branch here cannot be predicted
        n_left += is_left
        n_right += 1 - is_left
        above = min(above, np.float32(np.inf) if is_left else value)
    for at in range(n_right):
        rows[n_left + at] = spare[at]
    midway = np.float32(threshold / 2 + above / 2)
    return n_left, midway if threshold <= midway < above else threshold
