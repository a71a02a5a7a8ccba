"""The data, the posterior's models over them, and what is left."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from hela.plots.along import MOST_DRAWN, backdrop, between, broken, gaps_in, masked, pixel_line, scale_of, thinned
from hela.plots.chart import Chart
from hela.plots.labels import number
from hela.plots.marks import Area, Dots, Line, Mark, Scale, Span, Text, padded
from hela.plots.palette import HIGHLIGHT, INK, MUTED, series_colors
from hela.request import Request
from hela.retrieval.retriever import Result
from hela.simulators.instruments.spectrograph import Spectrograph
from hela.simulators.parameter import power_of_ten
from hela.simulators.simulator import Simulator
from hela.spectra.outliers import is_hot
from hela.spectra.spectrum import Spectrum

Results = Result | Mapping[str, Result]
"""One result, or several by their labels. The first one's data are drawn."""

_SPANNED = "Range of the grid"
_grid_spans: WeakKeyDictionary[Simulator, np.ndarray] = WeakKeyDictionary()


def labelled(results: Results) -> dict[str, Result]:
    return {"Posterior": results} if isinstance(results, Result) else dict(results)


def result_colors(results: Mapping[str, Result]) -> dict[str, str]:
    return series_colors(
        {
            label: "+".join(each.name for each in result.retriever.simulator.model.grids)
            for label, result in results.items()
        }
    )


def fit(
    results: Results,
    *,
    selected: np.ndarray | None = None,
    masking: Request | None = None,
    window: Span | None = None,
    colors: Mapping[str, str] | None = None,
) -> Chart:
    """The data with their errors, under each posterior's best model and the 68% and 95% bands of its models.

    `selected` are rows of the first posterior whose models are drawn. `masking` replaces the result's own masks.
    """
    results = labelled(results)
    first, colors = next(iter(results.values())), colors or result_colors(results)
    simulator, settings = first.retriever.simulator, masking or first.retriever.simulator.request or Request()
    axis, marks, legend = simulator.axis, list[Mark](), [("Data ± 1σ", INK)]
    error = simulator.noise.error  # a noisy edge may run out of the plot
    reach = [first.data[error <= 3 * np.median(error)], first.band[[0, 4]].ravel()]
    if "species" in axis.details:
        reach += list(span := _grid_span(simulator))
        marks.append(Area(*between(axis, *span), color=MUTED, alpha=0.18))
        legend.append((_SPANNED, MUTED))
    for label, (result, factor) in reversed(_comparable(results).items()):
        own, band, color = result.retriever.simulator.axis, result.band * factor, colors[label]
        if result is first:
            marks.append(Area(*between(own, band[0], band[4]), color=color, alpha=0.15))
        marks.append(Area(*between(own, band[1], band[3]), color=color, alpha=0.3 if result is first else 0.18))
        marks.append(Line(*broken(own, result.best_fit.model * factor), color=color, width=1.4))
        legend.insert(1, (f"{label}, χ²/ν = {number(result.best_fit.reduced_chi_square, '.3g')}", color))
    if selected is not None and len(selected):
        count = min(len(selected), max(30_000 // len(axis.values), 3), 24)
        models = first.models(selected[np.linspace(0, len(selected) - 1, count).astype(int)])
        marks.append(Line(*broken(axis, models), color=HIGHLIGHT, alpha=0.45, width=0.8))
        legend.append(("Selected samples", HIGHLIGHT))
    return _over_data(simulator, first.spectrum, first.data, marks, legend, reach, settings, window)


def models_over_data(
    simulators: Mapping[str, Simulator],
    models: Mapping[str, np.ndarray],
    data: np.ndarray | None,
    *,
    note: str = "",
    window: Span | None = None,
) -> Chart:
    """Noise-free models by their labels, each on its simulator's axis, over the first simulator's `data`."""
    colors = series_colors({label: each.model.grids[0].name for label, each in simulators.items()})
    marks = [Line(*broken(simulators[label].axis, model), color=colors[label]) for label, model in models.items()]
    legend = list(colors.items()) if data is None else [("Data ± 1σ", INK), *colors.items()]
    reach = [*models.values(), *([] if data is None else [data])] or [np.zeros(1)]
    chart = _over_data(next(iter(simulators.values())), None, data, marks, legend, reach, Request(), window)
    place = np.interp(0.98, [0, 1], window or (chart.x.low, chart.x.high)), 0.1 * chart.y.low + 0.9 * chart.y.high
    return replace(chart, marks=[*chart.marks, Text(*place, [note], align="right")]) if note else chart


def residuals(
    results: Results,
    *,
    masking: Request | None = None,
    window: Span | None = None,
    colors: Mapping[str, str] | None = None,
) -> Chart:
    """The data less each posterior's best model, in units of the data's errors."""
    results = labelled(results)
    first, colors = next(iter(results.values())), colors or result_colors(results)
    simulator, settings = first.retriever.simulator, masking or first.retriever.simulator.request or Request()
    marks, limit = list[Mark](), 3.0
    for label, (result, _) in reversed(_comparable(results).items()):
        own = result.retriever.simulator
        left = np.nan_to_num((result.data - result.best_fit.model) / own.noise.error)
        limit = max(limit, 1.1 * np.abs(left).max())
        marks.append(Line(*broken(own.axis, left), color=colors[label], width=1))
    tick = float(f"{0.55 * limit:.1g}")
    x = scale_of(simulator.axis, extent(simulator, first.spectrum), window)
    y = Scale("Residual (σ)", -limit, limit, ((-tick, f"−{tick:g}"), (0, "0"), (tick, f"{tick:g}")))
    zero = Line([x.low, x.high], [0, 0], color=MUTED, alpha=0.6, width=1)
    return Chart(
        [*backdrop(simulator.axis, x, y, settings.wavelength_range, settings.masks), zero, *marks], x, y, (760, 90)
    )


def observed(
    spectrum: Spectrum, *, quantity: str = "Flux", masking: Request | None = None, window: Span | None = None
) -> Chart:
    """A spectrum as it was read. Where pixels are too many to tell apart, their means are drawn over them."""
    stride, gaps = len(spectrum) // 20_000 + 1, gaps_in(spectrum.wavelength)
    low, high = np.quantile(_sound(spectrum.flux[::stride], spectrum.error[::stride]), [0.0005, 0.9995])
    power = int(np.floor(np.log10(max(abs(low), abs(high)) or 1)))
    power = power if abs(power) > 2 else 0
    unit = f"{power_of_ten(10.0**power) if power else ''} {'W m⁻² µm⁻¹' if spectrum.calibrated else ''}".strip()
    x = Scale("Wavelength (µm)", *padded(*spectrum.wavelength[[0, -1]], share=0.01))
    y = Scale(f"{quantity} ({unit})" if unit else quantity, *padded(low / 10**power, high / 10**power, share=0.12))
    marks = masked(x, y, masking.wavelength_range, masking.masks) if masking else []
    wavelength, flux = thinned(spectrum.wavelength, spectrum.flux, window)
    start, stop = np.searchsorted(spectrum.wavelength, window) if window else (0, len(spectrum))
    if stop - start > MOST_DRAWN:
        marks.append(Line(*pixel_line(wavelength, flux / 10.0**power, gaps), color=MUTED, alpha=0.35, width=1))
        firsts = np.arange(0, len(spectrum), (stop - start) * 3 // MOST_DRAWN)
        counts = np.diff(firsts, append=len(spectrum))
        means = (np.add.reduceat(column, firsts) / counts for column in (spectrum.wavelength, spectrum.flux))
        wavelength, flux = thinned(next(means), next(means), window)
    return Chart([*marks, Line(*pixel_line(wavelength, flux / 10.0**power, gaps), width=1)], x, y, (760, 240))


def extent(simulator: Simulator, spectrum: Spectrum | None) -> Span | None:
    """The whole spectrum's wavelengths, where its masked pixels can be drawn beside the data."""
    if spectrum is None or not isinstance(simulator.instrument, Spectrograph):
        return None
    return spectrum.wavelength[0], spectrum.wavelength[-1]


def _over_data(
    simulator: Simulator,
    spectrum: Spectrum | None,
    data: np.ndarray | None,
    marks: Sequence[Mark],
    legend: Sequence[tuple[str, str]],
    reach: Sequence[np.ndarray],
    settings: Request,
    window: Span | None,
) -> Chart:
    axis, under, over, values = simulator.axis, list[Mark](), list[Mark](), np.hstack(reach)
    low, high = np.nanmin(values), np.nanmax(values)
    if spectrum is not None and isinstance(own := simulator.instrument, Spectrograph):
        wavelength, flux = spectrum.vacuum_wavelength, spectrum.flux * (own.recalibration / own.unit)
        high = np.clip(np.quantile(flux[spectrum.is_sound], 0.995), high, 1.5 * abs(high))
        under.append(
            Line(
                *pixel_line(*thinned(wavelength, flux, window), gaps_in(wavelength)), color=MUTED, alpha=0.55, width=0.8
            )
        )
    if data is not None:
        under.append(Area(*between(axis, data - simulator.noise.error, data + simulator.noise.error), alpha=0.16))
        over.append(Line(*broken(axis, data), width=0.9))
        if len(data) < 60:
            over.append(Dots(axis.values, data, size=5))
    x, y = scale_of(axis, extent(simulator, spectrum), window), Scale(axis.data_label, *padded(low, high, share=0.07))
    shade = backdrop(axis, x, y, settings.wavelength_range, settings.masks)
    return Chart([*shade, *under, *marks, *over], x, y, (760, 280), legend)


def _sound(flux: np.ndarray, error: np.ndarray) -> np.ndarray:
    """The fluxes that a plot must reach: not those of hot pixels or of a noisy edge."""
    return flux[(error <= 10 * np.median(error)) & ~is_hot(flux, error)]


def _comparable(results: Mapping[str, Result]) -> dict[str, tuple[Result, float]]:
    """The results of the first one's data, each with the factor that takes it to the first one's unit."""
    first, found = next(iter(results.values())), {}
    for label, result in results.items():
        ours, theirs = first.retriever.simulator.instrument, result.retriever.simulator.instrument
        if np.array_equal(result.data, first.data):
            found[label] = result, 1.0
        elif (
            isinstance(ours, Spectrograph)
            and isinstance(theirs, Spectrograph)
            and first.spectrum
            and result.spectrum
            and np.array_equal(first.spectrum.flux, result.spectrum.flux)
        ):
            found[label] = result, theirs.unit / theirs.recalibration * ours.recalibration / ours.unit
    return found


def _grid_span(simulator: Simulator) -> np.ndarray:
    if simulator not in _grid_spans:
        corners = np.array(np.meshgrid(*simulator.prior.bounds.T)).reshape(len(simulator.names), -1).T
        theta = np.vstack(
            [simulator.prior.draw(400, np.random.default_rng(0)), corners[simulator.prior.covers(corners)]]
        )
        models = simulator.signal(theta)
        _grid_spans[simulator] = np.array([models.min(axis=0), models.max(axis=0)])
    return _grid_spans[simulator]
