"""The forest as a scikit-learn regressor."""

from collections.abc import Callable, Iterator
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, RealNotInt, StrOptions
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from hela.forest.grow import grow_tree, lay_out_features, lay_out_outputs
from hela.forest.lanes import WIDTH
from hela.forest.query import add_weights, find_leaves, find_quantiles
from hela.forest.trees import Trees
from hela.progress import Progress, silent
from hela.threads import chunks, map_in_threads

BATCH = 32
"""Trees that share one random order of the features."""
OUTPUT_SPAN = 100
_FLOATS = (np.float64, np.float32)


class Forest(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """A multi-output random forest whose leaves keep their training rows, so that it gives whole posteriors.

    The settings mean what they do in `RandomForestRegressor`, on outputs that the forest scales to 0-100. A posterior
    gives each tree the same weight or, with `equal_trees=False`, adds up raw in-bag counts as the original HELA does.
    A seed gives the same forest on any number of threads.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_estimators": [Interval(Integral, 1, None, closed="left")],
        "max_features": [
            Interval(Integral, 1, None, closed="left"),
            Interval(RealNotInt, 0, 1, closed="right"),
            StrOptions({"sqrt", "log2"}),
            None,
        ],
        "min_samples_leaf": [Interval(Integral, 1, None, closed="left")],
        "min_impurity_decrease": [Interval(Real, 0, None, closed="left")],
    }

    def __init__(
        self,
        n_estimators: int = 1000,
        *,
        max_features: str | float | None = "sqrt",
        min_samples_leaf: int = 1,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        equal_trees: bool = True,
        n_jobs: int | None = -1,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.min_impurity_decrease = min_impurity_decrease
        self.bootstrap = bootstrap
        self.equal_trees = equal_trees
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None, *, progress: Progress = silent) -> Self:
        """Grow every tree on features `X` (rows, features) and outputs `y` (rows,) or (rows, outputs).

        As in scikit-learn, the bootstrap draws each row in proportion to its `sample_weight` (rows,).
        """
        for grown in self.grow(X, y, sample_weight):
            progress("Growing trees", grown / self.n_estimators)
        self.trees_  # noqa: B018 (joins the trees now, not in the first query)
        return self

    def grow(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> Iterator[int]:
        """Fit batch by batch, yielding the number of trees so far. Stop whenever you like: the forest is usable."""
        self._validate_params()
        features, targets = validate_data(self, X, y, dtype=_FLOATS, order="C", multi_output=True, y_numeric=True)
        shares = None
        if sample_weight is not None:
            weights = _check_sample_weight(sample_weight, features, dtype=float, ensure_non_negative=True)
            shares = weights / weights.sum()
        # Powers of two bring any unit into float32's range without changing a digit.
        largest = np.maximum(features.max(axis=0), -features.min(axis=0)).astype(float)
        self._remember(np.array(targets, float), np.ldexp(1.0, -np.frexp(largest)[1]))
        outputs = lay_out_outputs((self.outputs_.reshape(len(features), -1) - self._low) / self._step)
        seed = check_random_state(self.random_state).randint(2**31)
        layout = np.empty((len(features), self.n_features_in_ + self._n_tried + WIDTH), np.float32)
        self._parts: tuple[Trees, ...] = ()
        self.importance_sums_ = np.zeros((self.n_features_in_, 1 + len(self._low)))

        for batch in chunks(self.n_estimators, BATCH):
            columns = self._shuffle(features, layout, np.random.default_rng([seed, 0, batch.start]))
            generators = [np.random.default_rng([seed, 1, tree]) for tree in range(batch.start, batch.stop)]
            grown = map_in_threads(partial(self._grow_tree, layout, columns, outputs, shares), generators, self.n_jobs)
            self._parts += tuple(tree for tree, _ in grown)
            self.importance_sums_ = self.importance_sums_ + sum(importance for _, importance in grown)
            yield batch.stop

    @classmethod
    def from_parts(
        cls, trees: Trees, outputs: np.ndarray, feature_scales: np.ndarray, importance_sums: np.ndarray, **settings: Any
    ) -> Self:
        """The fitted forest that has these attributes, for opening a stored one."""
        forest = cls(**settings)
        forest._remember(outputs, feature_scales)
        forest._parts, forest.importance_sums_, forest.n_features_in_ = (trees,), importance_sums, len(feature_scales)
        if not trees.is_sound(len(outputs), len(feature_scales), len(forest._low)):
            raise ValueError("the trees are damaged")
        return forest

    @property
    def trees_(self) -> Trees:
        if len(self._parts) > 1:
            self._parts = (Trees.join(self._parts, self.n_jobs),)
        return self._parts[0]

    @property
    def feature_importances_(self) -> np.ndarray:
        """(features,): each feature's share of the variance removed from all outputs together."""
        return _shares(self.importance_sums_)[:, 0]

    @property
    def parameter_importances_(self) -> np.ndarray:
        """(outputs, features): the same for each output alone."""
        return _shares(self.importance_sums_)[:, 1:].T

    def apply(self, X: ArrayLike) -> np.ndarray:
        """(rows, trees): the leaf that each row reaches."""
        return self._read_leaves(X, lambda leaves: leaves)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The trees' mean, shaped like `y`."""
        scaled = self._read_leaves(X, lambda leaves: self.trees_.leaf_means[leaves].mean(axis=1, dtype=float))
        return (scaled * self._step + self._low).reshape(-1, *self.outputs_.shape[1:])

    def predict_quantiles(self, X: ArrayLike, quantiles: ArrayLike) -> np.ndarray:
        """(rows, outputs, quantiles) of the full-leaf posteriors; without the middle axis if `y` had none."""
        levels = np.array(quantiles, float, ndmin=1)
        if not ((levels >= 0) & (levels <= 1)).all():
            raise ValueError(f"Quantiles lie between 0 and 1, not at {levels}.")
        rows = self._read_leaves(X, lambda leaves: find_quantiles(leaves, *self._bags, self._order, self._rank, levels))
        values = self.outputs_.reshape(len(self.outputs_), -1)[rows, np.arange(len(self._low))[:, None]]
        return values.reshape(len(rows), *self.outputs_.shape[1:], *np.shape(quantiles))

    def posterior_weights(self, X: ArrayLike) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each row, the training rows in the leaves that it reaches, and their weights, which sum to 1."""
        weights, touched = np.zeros(len(self.outputs_)), np.empty(len(self.outputs_) + 1, np.int64)
        for leaves in self.apply(X):
            rows = np.sort(touched[: add_weights(leaves, *self._bags, weights, touched)])
            yield rows, weights[rows] / weights[rows].sum()
            weights[rows] = 0

    @property
    def _bags(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
        return self.trees_.first_member, self.trees_.members, self.trees_.draws, bool(self.equal_trees)

    @property
    def _n_tried(self) -> int:
        n, rule = self.n_features_in_, self.max_features
        if isinstance(rule, str):
            return max(1, int(np.sqrt(n) if rule == "sqrt" else np.log2(n)))
        return n if rule is None else min(n, int(rule)) if isinstance(rule, Integral) else max(1, int(rule * n))

    def _remember(self, outputs: np.ndarray, feature_scales: np.ndarray) -> None:
        self.outputs_, self.feature_scales_ = outputs, feature_scales
        columns = outputs.reshape(len(outputs), -1).T
        self._low, span = columns.min(axis=1), np.ptp(columns, axis=1)
        self._step = np.where(span > 0, span, 1) / OUTPUT_SPAN
        self._order = np.ascontiguousarray(np.argsort(columns, axis=1, kind="stable"))
        self._rank = np.argsort(self._order, axis=1)

    def _shuffle(self, features: np.ndarray, layout: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        columns = np.resize(rng.permutation(self.n_features_in_), layout.shape[1]).astype(np.uint32)
        scales, blocks = self.feature_scales_[columns], chunks(len(features), 4096)
        map_in_threads(
            lambda rows: lay_out_features(features[rows], columns, scales, layout[rows]), blocks, self.n_jobs
        )
        return columns

    def _draws(self, n_rows: int, shares: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
        """How much each row counts in one tree. They sum to `n_rows`."""
        if shares is not None:
            return (rng.multinomial(n_rows, shares) if self.bootstrap else n_rows * shares).astype(np.float32)
        if self.bootstrap:
            return np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows).astype(np.uint8)
        return np.ones(n_rows, np.uint8)

    def _grow_tree(
        self, layout: np.ndarray, columns: np.ndarray, outputs: np.ndarray, shares: Any, rng: np.random.Generator
    ) -> tuple[Trees, np.ndarray]:
        n_rows, n_outputs = len(layout), len(self._low)
        draws = self._draws(n_rows, shares, rng)
        members = np.flatnonzero(draws > 0).astype(np.uint32)
        most = len(members)
        nodes, thresholds = np.empty((2 * most, 2), np.int32), np.empty(2 * most, np.float32)
        sizes, means = np.empty(most, np.int32), np.empty((most, n_outputs), np.float32)
        importance = np.zeros((self.n_features_in_, n_outputs))
        n_nodes, n_leaves = grow_tree(
            *(layout, columns, outputs, draws.astype(np.float32)),
            *(self._n_tried, int(self.min_samples_leaf), float(self.min_impurity_decrease) * n_rows * n_outputs),
            *(int(rng.integers(2**31)), nodes, thresholds, sizes, means, members, importance),
        )
        tree = Trees(
            *(np.array([n_nodes]), nodes[:n_nodes].copy(), thresholds[:n_nodes].copy()),
            *(sizes[:n_leaves].copy(), means[:n_leaves].copy()),
            *(members, draws[members]),
        )
        return tree, _shares(np.column_stack([importance.sum(axis=1), importance]))

    def _read_leaves(self, X: ArrayLike, read: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        check_is_fitted(self)
        features, trees = validate_data(self, X, dtype=_FLOATS, reset=False), self.trees_

        def walk(rows: slice) -> np.ndarray:
            with np.errstate(over="ignore"):  # infinity is on the right side of every threshold too
                scaled = (features[rows] * self.feature_scales_).astype(np.float32, order="C")
            return read(find_leaves(scaled, trees.nodes, trees.thresholds, trees.first_node, trees.first_leaf))

        return np.concatenate(map_in_threads(walk, chunks(len(features), 256), self.n_jobs))


def _shares(columns: np.ndarray) -> np.ndarray:
    totals = columns.sum(axis=0)
    return columns / np.where(totals > 0, totals, 1)
