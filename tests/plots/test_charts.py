import holoviews as hv
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hela
from hela import plots
from hela.plots.along import MOST_DRAWN, masked, thinned
from hela.plots.checks import nearest_mock
from hela.plots.marks import Dots, Line, Scale, Text
from hela.plots.palette import HIGHLIGHT, INK, series_colors
from hela.plots.tiles import Tile


def line_of(chart, color):
    line = next(mark for mark in chart.marks if type(mark) is Line and mark.color == color)
    return line.x[np.isfinite(line.x)], line.y[np.isfinite(line.x)], np.isnan(line.x).sum()


def test_the_fit_draws_the_data_broken_at_the_mask_and_residuals_are_in_sigma(result):
    x, y, breaks = line_of(plots.fit(result), INK)
    assert list(y) == list(result.data) and breaks == 2 and not ((x > 1.36) & (x < 1.41)).any()
    _, left, _ = line_of(plots.residuals({"it": result}, colors={"it": "red"}), "red")
    assert left * result.retriever.simulator.noise.error + result.best_fit.model == pytest.approx(result.data)


def test_a_shape_fit_overlays_a_calibrated_one_in_its_unit(result, gj570d):
    shape = hela.train(gj570d, "bt-settl", wavelength_range=(1.2, 2.4), trees=16, simulations=2000).retrieve(gj570d)
    chart = plots.fit({"flux": result, "shape": shape}, colors={"flux": "red", "shape": "blue"})
    assert line_of(chart, "blue")[1].max() == pytest.approx(result.data.max(), rel=0.3)


def test_a_tap_finds_the_mock_that_is_drawn_there(result):
    validation = result.retriever.validation
    chart = plots.predicted_vs_real(validation, marked=17)
    for dot in (mark for mark in chart.marks if mark.color == HIGHLIGHT):
        tile = chart.tile_at(dot.x, dot.y)
        assert tile.values(dot.x, dot.y) == pytest.approx(
            (validation.truth[17, tile.key], validation.median[17, tile.key])
        )
        assert nearest_mock(validation, tile, dot.x, dot.y) == 17
    assert len(chart.tiles) == 3


def test_every_chart_renders_through_holoviews(result):
    validation = result.retriever.validation
    charts = [plots.fit(result), plots.importances(result.retriever), plots.observed(result.spectrum)]
    for chart in [*charts, plots.coverage(validation), plots.ranks(validation), plots.corner(result.posterior)]:
        figure = hv.render(chart.holoviews(), backend="bokeh")
        assert (figure.y_range.start, figure.y_range.end) == pytest.approx((chart.y.low, chart.y.high))
        assert len(figure.renderers) >= len(chart.merged(Line)) > 0


@given(st.integers(2, 200_000), st.floats(0, 1), st.floats(0.001, 1))
def test_thinning_keeps_a_narrow_line_and_few_points(length, where, zoom):
    x, y = np.arange(length, dtype=float), np.zeros(length)
    y[int(where * (length - 1))] = 1
    kept_x, kept_y = thinned(x, y, (0, zoom * length))
    assert kept_y.max() == 1 and len(kept_x) < 2 * MOST_DRAWN and (np.diff(kept_x) > 0).all()


def test_overlapping_masks_are_shaded_once():
    areas = masked(Scale("", 0.5, 3), Scale("", 0, 1), (0.8, 2.4), [(0, 1.2), (1.5, 1.6), (7, 8)])
    assert [(area.x.min(), area.x.max()) for area in areas] == [(0.5, 1.2), (1.5, 1.6), (2.4, 3)]


@given(st.floats(-1e4, 1e4), st.floats(1e-2, 1e4), st.floats(90, 900))
def test_an_axis_has_numbers_that_do_not_touch(low, span, pixels):
    scale = Scale("", low, low + span)
    numbers = Tile(0, 0, pixels, pixels, scale, scale).frame()[1]
    assert type(numbers) is Text and len(set(numbers.text)) == len(numbers.text) >= 1
    assert (np.diff(numbers.x) > 25).all()


def test_the_node_map_shows_the_holes_of_the_nearest_plane():
    a, b, c = (axis.ravel() for axis in np.meshgrid([1.0, 2, 3], [10.0, 20], [0.0, 1]))
    kept = ~((a == 2) & (b == 20) & (c == 1))
    nodes = {"a": a[kept], "b": b[kept], "c": c[kept]}
    for at, count in ((0.2, 6), (0.8, 5)):
        chart = plots.node_map(nodes, "a", "b", {"c": at})
        assert len(chart.merged(Dots)[0].x) == count
        assert any("Hole" in label for label, _ in chart.legend) == (count == 5)


def test_a_grid_keeps_its_colour_and_repeats_get_others():
    alone = series_colors({"x": "helios"})["x"]
    colors = series_colors({"mine": "unknown", "first": "helios", "second": "helios", "s": "sonora"})
    assert colors["first"] == alone and len(set(colors.values())) == 4
