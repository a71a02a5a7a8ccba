"""Walking grown trees, and reading the leaves that a row reaches."""

import numpy as np

from hela.forest.grow import LEAF
from hela.forest.split import kernel

WALKS = 16
"""Walks that go down together, so that their cache misses overlap."""
BUCKET = 128


@kernel
def find_leaves(
    X: np.ndarray, nodes: np.ndarray, thresholds: np.ndarray, first_node: np.ndarray, first_leaf: np.ndarray
) -> np.ndarray:
    """(rows, trees): the leaf that each row reaches, numbered through the whole forest."""
    leaves = np.empty((len(X), len(first_node) - 1), np.int64)
    walks = np.empty((3, WALKS), np.int64)
    rows, trees, reached = walks[0], walks[1], walks[2]
    for first in range(0, leaves.size, WALKS):
        count = min(WALKS, leaves.size - first)
        for walk in range(count):
            trees[walk], rows[walk] = divmod(first + walk, len(X))
            reached[walk] = first_node[trees[walk]]
        is_moving = True
        while is_moving:
            is_moving = False
            for walk in range(count):
                node = reached[walk]
                if nodes[node, 0] != LEAF:
                    goes_right = X[rows[walk], nodes[node, 0]] > thresholds[node]
                    reached[walk] = first_node[trees[walk]] + nodes[node, 1] + goes_right
                    is_moving = True
        for walk in range(count):
            leaves[rows[walk], trees[walk]] = first_leaf[trees[walk]] + nodes[reached[walk], 1]
    return leaves


@kernel
def add_weights(
    leaves: np.ndarray,
    first_member: np.ndarray,
    members: np.ndarray,
    draws: np.ndarray,
    equal_trees: bool,
    weights: np.ndarray,
    touched: np.ndarray,
) -> int:
    """Add one row's leaves to the zeroed `weights`. Lists the rows that gained in `touched`; returns their number."""
    n_touched = 0
    for leaf in leaves:
        total = 0.0
        for at in range(first_member[leaf], first_member[leaf + 1]):
            total += draws[at]
        share = 1 / total if equal_trees else 1.0
        for at in range(first_member[leaf], first_member[leaf + 1]):
            touched[n_touched] = members[at]
            n_touched += weights[members[at]] == 0
            weights[members[at]] += draws[at] * share
    return n_touched


@kernel
def find_quantiles(
    leaves: np.ndarray,
    first_member: np.ndarray,
    members: np.ndarray,
    draws: np.ndarray,
    equal_trees: bool,
    order: np.ndarray,
    rank: np.ndarray,
    levels: np.ndarray,
) -> np.ndarray:
    """(rows, outputs, levels): the training row at each weighted quantile.

    `order` sorts the training rows by each output and `rank` is its inverse, so nothing is sorted here: weights are
    summed in buckets of ranks, and only the bucket that holds the quantile is read row by row.
    """
    n_outputs, n_training = order.shape
    found = np.empty((len(leaves), n_outputs, len(levels)), np.int64)
    weights, touched = np.zeros(n_training), np.empty(n_training + 1, np.int64)
    buckets = np.empty(n_training // BUCKET + 1)
    for row in range(len(leaves)):
        reached = touched[: add_weights(leaves[row], first_member, members, draws, equal_trees, weights, touched)]
        for output in range(n_outputs):
            buckets[:] = 0
            total = 0.0
            for member in reached:
                buckets[rank[output, member] // BUCKET] += weights[member]
                total += weights[member]
            for index, level in enumerate(levels):
                wanted = max(level * (1 - 1e-12), 1e-300) * total  # rounding must not carry it past the last row
                bucket, below = 0, 0.0
                while bucket + 1 < len(buckets) and below + buckets[bucket] < wanted:
                    below += buckets[bucket]
                    bucket += 1
                at = min(bucket * BUCKET, n_training - 1)
                while at + 1 < n_training and below + weights[order[output, at]] < wanted:
                    below += weights[order[output, at]]
                    at += 1
                found[row, output, index] = order[output, at]
        for member in reached:
            weights[member] = 0
    return found
