import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from hela import Forest
from hela.forest.grow import LEAF


def problem(n, seed=0):
    X, first = make_friedman1(n, 16, noise=0.5, random_state=seed)
    return X, np.column_stack([first, 1000 * X[:, 7] + 300 * X[:, 3]])


def to_percent(y):
    return 100 * (y - y.min(axis=0)) / np.ptp(y, axis=0)


def plain_weights(forest, X_train, x):
    """Walk each tree in Python, for the query and for every in-bag row."""
    trees, weights = forest.trees_, np.zeros(len(X_train))

    def leaf_of(tree, row):
        node, row = trees.first_node[tree], (row * forest.feature_scales_).astype(np.float32)
        while trees.nodes[node, 0] != LEAF:
            node = trees.first_node[tree] + trees.nodes[node, 1] + (row[trees.nodes[node, 0]] > trees.thresholds[node])
        return node

    for tree in range(len(trees)):
        bag = slice(*trees.first_member[trees.first_leaf[tree : tree + 2]])
        assert trees.draws[bag].sum() == len(X_train)
        counts = np.zeros(len(X_train))
        for row, draws in zip(trees.members[bag], trees.draws[bag], strict=True):
            counts[row] = draws * (leaf_of(tree, X_train[row]) == leaf_of(tree, x))
        weights += counts / counts.sum() if forest.equal_trees else counts
    return weights / weights.sum()


RANDOM = {"check_sample_weight_equivalence_on_dense_data": "holds on average only, as in scikit-learn's forests"}


@parametrize_with_checks([Forest(5)], expected_failed_checks=lambda _: RANDOM)
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("min_samples_leaf", [1, 5])
def test_agrees_with_scikit_learn(min_samples_leaf):
    (X, y), (X_new, y_new) = problem(3000), problem(500, seed=1)
    settings = {"max_features": "sqrt", "min_impurity_decrease": 0.01, "min_samples_leaf": min_samples_leaf}
    ours = Forest(320, random_state=0, **settings).fit(X, y)
    theirs = RandomForestRegressor(150, random_state=0, n_jobs=-1, **settings).fit(X, to_percent(y))
    expected = theirs.predict(X_new) / 100 * np.ptp(y, axis=0) + y.min(axis=0)
    assert r2_score(expected, ours.predict(X_new)) > 0.99
    assert r2_score(y_new, ours.predict(X_new)) > r2_score(y_new, expected) - 0.01
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=0.02)


def test_one_outlier_among_the_targets_costs_no_more_than_in_scikit_learn():
    X, X_new = np.random.default_rng(0).random((2, 2000, 4))
    y = X.sum(axis=1)
    y[0] = 100
    ours, theirs = Forest(100, random_state=0), RandomForestRegressor(100, random_state=0, n_jobs=-1)
    errors = [np.median(np.abs(each.fit(X, y).predict(X_new) - X_new.sum(axis=1))) for each in (ours, theirs)]
    assert errors[0] < 1.2 * errors[1]


@pytest.mark.parametrize("bootstrap", [True, False])
def test_rows_count_by_their_weight(bootstrap):
    X, y = np.zeros((3000, 1)), np.arange(3000) % 3
    forest = Forest(50, bootstrap=bootstrap, random_state=0).fit(X, y, sample_weight=np.choose(y, [0.1, 0.3, 0]))
    assert forest.predict(X[:1]) == pytest.approx([0.75], abs=0.01)
    assert forest.predict_quantiles(X[:1], [0.2, 0.3, 1]).tolist() == [[0, 1, 1]]


def test_a_small_weighted_tree_is_the_exact_tree():
    (X, y), weights = problem(8), np.arange(1, 9) ** 2
    ours = Forest(1, max_features=None, bootstrap=False, min_impurity_decrease=60).fit(X, y, weights)
    exact = DecisionTreeRegressor(min_impurity_decrease=60).fit(X, to_percent(y), weights)
    assert 1 < exact.get_n_leaves() < 8
    np.testing.assert_allclose(to_percent(np.vstack([y, ours.predict(X)]))[8:], exact.predict(X), atol=1e-3)


def test_a_small_tree_is_the_exact_tree():
    X, y = problem(8)
    for decrease in (0, 30, 100, 400):
        ours = Forest(1, max_features=None, bootstrap=False, min_impurity_decrease=decrease, random_state=0).fit(X, y)
        exact = DecisionTreeRegressor(min_impurity_decrease=decrease, random_state=0).fit(X, to_percent(y))
        np.testing.assert_allclose(to_percent(np.vstack([y, ours.predict(X)]))[8:], exact.predict(X), atol=1e-3)


def test_each_parameter_has_its_own_importances():
    X = np.random.default_rng(0).random((3000, 9))
    forest = Forest(64, max_features=None, random_state=0).fit(X, X[:, [2, 5, 8, 0, 1]])
    assert forest.parameter_importances_.argmax(axis=1).tolist() == [2, 5, 8, 0, 1]
    assert forest.parameter_importances_.max(axis=1).min() > 0.8


def test_more_outputs_than_lanes():
    X = np.random.default_rng(0).random((500, 2))
    y = X[:, np.arange(21) % 2] * np.arange(1, 22)
    assert r2_score(y, Forest(20, random_state=0).fit(X, y).predict(X), multioutput="raw_values").min() > 0.99


@pytest.mark.parametrize("equal_trees", [True, False])
def test_posterior_weights_match_a_plain_implementation(equal_trees):
    (X, y), (X_new, _) = problem(150), problem(3, seed=1)
    forest = Forest(35, min_samples_leaf=3, equal_trees=equal_trees, random_state=0).fit(X, y)
    for x, (rows, weights) in zip(X_new, forest.posterior_weights(X_new), strict=True):
        np.testing.assert_allclose(np.bincount(rows, weights, len(X)), plain_weights(forest, X, x))


@given(st.integers(1, 1500), st.integers(1, 40), st.integers(1, 5), st.integers(1, 200), st.integers(0, 99))
def test_means_quantiles_and_leaf_sizes_follow_from_the_weights(n, n_features, n_outputs, min_leaf, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n, n_features)).round(1), rng.normal(size=(n, n_outputs))
    forest, levels = Forest(7, min_samples_leaf=min_leaf, random_state=seed).fit(X, y), [0, 0.1637, 0.5013, 1]
    assert (
        (forest.trees_.leaf_sizes >= min_leaf).sum() == len(forest.trees_.leaf_sizes)
    ) or 1 in forest.trees_.node_counts
    assert forest.trees_.is_sound(n, n_features, n_outputs)
    answers = forest.posterior_weights(X[:4]), forest.predict(X[:4]), forest.predict_quantiles(X[:4], levels)
    for (rows, weights), mean, quantiles in zip(*answers, strict=True):
        np.testing.assert_allclose(mean, weights @ y[rows], atol=1e-4)
        np.testing.assert_array_equal(
            quantiles.T, np.quantile(y[rows], levels, axis=0, weights=weights, method="inverted_cdf")
        )


@pytest.mark.parametrize("unit", [1e-15, 1e-60, 3e45])
def test_the_unit_changes_nothing(unit):
    X, y = problem(500)
    plain, scaled = (Forest(10, random_state=0).fit(X * factor, y) for factor in (1, unit))
    np.testing.assert_array_equal(plain.trees_.nodes, scaled.trees_.nodes)
    np.testing.assert_array_equal(plain.predict(X), scaled.predict(X * unit))


def test_threads_change_nothing():
    X, y = problem(5000)
    one, three = (Forest(40, n_jobs=n_jobs, random_state=3).fit(X, y) for n_jobs in (1, 3))
    np.testing.assert_array_equal(one.predict(X), three.predict(X))
    np.testing.assert_array_equal(one.parameter_importances_, three.parameter_importances_)


def test_a_stopped_forest_is_the_smaller_forest():
    X, y = problem(300)
    stopped = Forest(1000, random_state=0)
    grown = next(stopped.grow(X, y))
    np.testing.assert_array_equal(stopped.predict(X), Forest(grown, random_state=0).fit(X, y).predict(X))


@pytest.mark.parametrize("rare", [-1, 1])
def test_a_rare_value_among_constant_features_is_split_off(rare):
    X = np.zeros((400, 30))
    X[[17, 203], 11] = rare
    np.testing.assert_allclose(
        Forest(3, bootstrap=False, random_state=0).fit(X, X[:, 11]).predict(X), X[:, 11], atol=1e-6
    )
