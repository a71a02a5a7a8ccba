import numpy as np
import pytest
from matplotlib.path import Path

from hela import plots
from hela.plots.marks import Dots, Line, Text
from hela.plots.palette import HIGHLIGHT
from hela.plots.posteriors import rows_within
from hela.retrieval.posterior import Posterior
from hela.simulators.parameter import Parameter

COLOR = "#123456"


def posterior_of(a, b, weights=None, low=-50):
    weights = np.ones(len(a)) if weights is None else weights
    return Posterior((Parameter("a", low, 50), Parameter("b", -50, 50)), {"a": a, "b": b}, weights / weights.sum())


def gaussian(correlation, n=6000, seed=0):
    return np.random.default_rng(seed).multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], n).T


def enclosed(posterior, a, b):
    """The share of the points within each contour, the outer one first."""
    chart = plots.corner({"": posterior}, colors={"": COLOR})
    (tile,) = [tile for tile in chart.tiles if tile.key == ("a", "b")]
    lines = [
        each for each in chart.marks if type(each) is Line and each.color == COLOR and tile.holds(each.x[0], each.y[0])
    ]
    pixels = np.clip(np.column_stack(tile.at(a, b)), [tile.left + 0.5, 0], None)
    shares = []
    for line in lines:
        loops = np.split(np.column_stack([line.x, line.y]), np.flatnonzero(np.isnan(line.x)))
        shares.append(
            np.any([Path(loop[~np.isnan(loop[:, 0])]).contains_points(pixels) for loop in loops], axis=0).mean()
        )
    return shares


def texts(chart):
    return [text for mark in chart.merged(Text) for text in mark.text]


@pytest.mark.parametrize("correlation", [0, 0.95])
def test_contours_hold_their_shares(correlation):
    shares = enclosed(posterior_of(*gaussian(correlation)), *gaussian(correlation, seed=1))
    assert shares == pytest.approx([0.95, 0.68], abs=0.025)


def test_contours_follow_the_weights():
    a, b = np.random.default_rng(0).uniform(-5, 5, (2, 40_000))
    weighted = posterior_of(a, b, np.exp(-(a**2 + b**2) / 2))
    assert enclosed(weighted, *gaussian(0)) == pytest.approx([0.95, 0.68], abs=0.025)


def test_contours_reach_a_prior_edge():
    a, b = gaussian(0)
    assert enclosed(posterior_of(np.abs(a), b, low=0), np.abs(a), b) == pytest.approx([0.95, 0.68], abs=0.025)


def test_titles_give_median_and_interval_and_the_truth_is_marked():
    a = np.linspace(0, 10, 1001)
    chart = plots.corner(posterior_of(a, a[::-1]), truth={"a": 12, "b": 1})
    assert "5.0 +3.4 −3.4" in texts(chart)
    dot = next(mark for mark in chart.marks if type(mark) is Dots and mark.color == HIGHLIGHT)
    assert chart.tile_at(dot.x, dot.y).values(dot.x, dot.y) == pytest.approx((12, 1))


def test_a_box_selects_the_samples_under_it():
    a, b = gaussian(0)
    posterior = posterior_of(a, b)
    diagonal, below, _ = plots.corner(posterior).tiles
    assert list(rows_within(posterior, below, *below.at([1, -1], [0, 2]))) == list(
        np.flatnonzero((abs(a) < 1) & (abs(b - 1) < 1))
    )
    assert list(rows_within(posterior, diagonal, *diagonal.at([0, 1], [0.1, 0.2]))) == list(
        np.flatnonzero(abs(a - 0.5) < 0.5)
    )


def test_awkward_posteriors_overlay():
    a, b = gaussian(0)
    overlays = {
        "on nodes": posterior_of(a.round(), b),
        "constant": posterior_of(np.zeros(9), np.zeros(9)),
        "one value": posterior_of(np.array([0.25]), np.array([0.5])),
        "half": Posterior((Parameter("a", -9, 9),), {"a": a}, np.full(len(a), 1 / len(a))),
        "unrelated": Posterior((Parameter("c", -9, 9),), {"c": a}, np.full(len(a), 1 / len(a))),
    }
    shown = set(texts(plots.corner(overlays)))
    assert shown >= {"on nodes", "constant", "one value", "half", "0.25"} and "unrelated" not in shown
