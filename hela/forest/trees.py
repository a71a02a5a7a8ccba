"""Grown trees as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from hela.forest.grow import LEAF
from hela.threads import map_in_threads


@dataclass(frozen=True, eq=False)
class Trees:
    """One tree after another in every array. Node and leaf numbers count from the start of their own tree."""

    node_counts: np.ndarray
    """(trees,)"""
    nodes: np.ndarray
    """(nodes, 2): the feature and the left child, which the right child follows; or LEAF and the leaf's number."""
    thresholds: np.ndarray
    """(nodes,)"""
    leaf_sizes: np.ndarray
    """(leaves,)"""
    leaf_means: np.ndarray
    """(leaves, outputs), in scaled outputs."""
    members: np.ndarray
    """The in-bag training rows, leaf by leaf."""
    draws: np.ndarray
    """How often the bootstrap drew each of `members`, or its weight where there is no bootstrap."""

    @classmethod
    def join(cls, parts: Sequence["Trees"], n_jobs: int | None) -> "Trees":
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        return cls(*map_in_threads(np.concatenate, columns, n_jobs))

    def __len__(self) -> int:
        return len(self.node_counts)

    @cached_property
    def first_node(self) -> np.ndarray:
        return _starts(self.node_counts)

    @cached_property
    def first_leaf(self) -> np.ndarray:
        return _starts((self.node_counts + 1) // 2)

    @cached_property
    def first_member(self) -> np.ndarray:
        return _starts(self.leaf_sizes)

    def is_sound(self, n_rows: int, n_features: int, n_outputs: int) -> bool:
        """Whether every index stays in bounds and every walk ends. The compiled queries check neither."""
        n_nodes, n_leaves, n_members = self.first_node[-1], self.first_leaf[-1], self.first_member[-1]
        shapes = [(n_nodes, 2), (n_nodes,), (n_leaves,), (n_leaves, n_outputs), (n_members,), (n_members,)]
        if [getattr(self, field.name).shape for field in fields(self)[1:]] != shapes:
            return False
        if min(self.node_counts.min(), self.leaf_sizes.min(), self.draws.min()) <= 0:
            return False
        for start, count in zip(self.first_node, self.node_counts, strict=False):
            feature, child = self.nodes[start : start + count].T
            sound_leaf = (child >= 0) & (child < (count + 1) // 2)
            sound_split = (feature >= 0) & (feature < n_features) & (child > np.arange(count)) & (child < count - 1)
            if not np.where(feature == LEAF, sound_leaf, sound_split).all():
                return False
        return bool(self.members.min() >= 0 and self.members.max() < n_rows)


def _starts(counts: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
