"""From a request to a simulator. The instrument and the model hold data; the other parts follow from the request."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hela.errors import InputError
from hela.grids.catalogue import load_grids
from hela.grids.grid import Constraint, Grid
from hela.grids.priors import within
from hela.grids.tracks import LIMITS as TRACK_LIMITS
from hela.progress import Progress, silent
from hela.request import AUTO, DwarfRequest, Request, TransitRequest
from hela.simulators.defaults import AUTO_GRIDS, resolved
from hela.simulators.instruments.cross_correlation import CrossCorrelator
from hela.simulators.instruments.spectrograph import Spectrograph
from hela.simulators.methods import EFFECTS, METHODS
from hela.simulators.models.pool import Pool
from hela.simulators.models.transit import CCF_GRID, DEFAULTS, LIMITS, TransitModel
from hela.simulators.noise import ZERO_ERROR, CorrelatedNoise, PixelNoise, ProportionalNoise
from hela.simulators.parameter import Parameter
from hela.simulators.parts import Model, Noise, Prior
from hela.simulators.priors.evolution import EvolutionPrior
from hela.simulators.priors.uniform import UniformPrior
from hela.simulators.simulator import PUBLISHED_TREES, Simulator
from hela.spectra.spectrum import Spectrum, require_spectrum
from hela.threads import serial_blas

PUBLISHED_COPIES = 120  # of each CCF-sequence
_MOST_VALUES = 220_000_000  # of the control: 40 copies of each training model on HARPS-N's pixels, 0.9 GB


def build_simulator(spectrum: Spectrum, request: Any, progress: Progress = silent) -> Simulator:
    """Of data like `spectrum`, with its pixels, its resolution and its errors."""
    require_spectrum(spectrum)
    if isinstance(request, DwarfRequest):
        request = resolved(request)
        return dwarf_simulator(request, Spectrograph.of(spectrum, request))
    _require_known(request, LIMITS)
    free, fixed = _resolved(LIMITS, DEFAULTS, request, "The CCF grid")
    with serial_blas():
        instrument, table = CrossCorrelator.with_models(spectrum, request, progress)
    return assemble(
        request, instrument, TransitModel((CCF_GRID,), free, fixed, (), request.planet, table, instrument.species)
    )


def dwarf_simulator(request: DwarfRequest, instrument: Spectrograph) -> Simulator:
    """For a request that is `resolved`. The simulator keeps only their provenance."""
    of_effects = [name for effect in EFFECTS for name in effect.limits]
    _require_known(
        request, [*(name for grid in request.grids for name in grid.parameter_names), *of_effects, *TRACK_LIMITS]
    )
    model = Pool.of(request.grids, instrument.sampling, request.priors)
    return assemble(request.replace(grids=model.grids), instrument, model)


def assemble(request: Any, instrument: Any, model: Any) -> Simulator:
    """With the prior, the effects and the noise that the request and its method choose."""
    return (_transit if isinstance(request, TransitRequest) else _dwarf)(request, instrument, model)


def true_noise(simulator: Any) -> Noise:
    """The instrument's own, whatever noise the method trains with."""
    if isinstance(simulator.instrument, Spectrograph):
        return _pixel_noise(simulator.instrument)
    return assemble(simulator.request.replace(method="ideal"), simulator.instrument, simulator.model).noise


def narrowed(request: DwarfRequest, grids: Sequence[Grid]) -> DwarfRequest:
    """For some of the request's grids alone, without the priors on parameters that only its other grids have."""
    whole = load_grids(AUTO_GRIDS if request.grids == [AUTO] else request.grids)
    of_all, own = ({name for grid in some for name in grid.parameter_names} for some in (whole, grids))
    return request.replace(
        grids=grids, priors={key: each for key, each in request.priors.items() if key not in of_all - own}
    )


def _dwarf(request: DwarfRequest, instrument: Spectrograph, model: Pool) -> Simulator:
    method = METHODS[request.method]
    model = replace(model, linear=method.as_published)
    if request.model_error == "empirical":  # it is measured from one mean model, so no note on blends holds
        model = replace(model, averaged=True, notes=())
    possible = [kind(request, model, instrument.sampling.wavelength) for kind in (*method.model_error, *EFFECTS)]
    effects = tuple(effect for effect in possible if effect.applies)
    limits = {name: ends for effect in effects for name, ends in effect.limits.items()}
    defaults = {name: prior for effect in effects for name, prior in effect.defaults.items()}
    prior = _prior(request, model, *_resolved(limits, defaults, request, "The model"))
    noise: Any = _pixel_noise(instrument)
    if method.as_published:
        noise = ProportionalNoise(instrument.error, noise.blur, flux=instrument.flux)
    elif method.model_error:
        noise = replace(noise, zero_error=ZERO_ERROR)
    return Simulator(request, prior, model, effects, instrument, noise)


def _pixel_noise(instrument: Spectrograph) -> PixelNoise:
    blur = instrument.sampling.blur
    return PixelNoise(instrument.error, blur if blur.nnz > len(instrument.flux) else None, instrument.scale_error)


def _transit(request: TransitRequest, instrument: CrossCorrelator, model: TransitModel) -> Simulator:
    prior = _prior(request, model, (), {})
    noise: Noise = PixelNoise(instrument.error)
    if request.direct:
        simulations = min(_MOST_VALUES // len(instrument.error), 21_640)
    elif METHODS[request.method].as_published:
        simulations = PUBLISHED_COPIES * max(len(model.split_nodes(np.random.default_rng(0))[0]), 50)
    else:
        noise = CorrelatedNoise(instrument.error, model.table.correlation_factor, prior)
        simulations = 20_000 if len(model.parameters) > 2 else 10_000  # twice as many narrow two parameters by 5%
    return Simulator(request, prior, model, (), instrument, noise, simulations, PUBLISHED_TREES)


def _prior(request: Request, model: Model, free: tuple[Parameter, ...], fixed: Mapping[str, float]) -> Prior:
    if not model.parameters and not free:
        raise InputError("Every parameter is fixed, so there is nothing to retrieve. Give one a range.")
    kind = METHODS[request.method].prior if getattr(request, "evolution", "none") == "none" else EvolutionPrior
    return kind.of(request, UniformPrior(model, model.parameters + free, {**model.fixed, **fixed}))


def _resolved(
    limits: Mapping[str, tuple[float, float]], defaults: Mapping[str, Constraint], request: Request, owner: str
) -> tuple[tuple[Parameter, ...], dict[str, float]]:
    """The parameters that are free, and the values of the others."""
    priors = {name: within(name, request.priors.get(name, defaults[name]), *limits[name], owner) for name in limits}
    free = tuple(Parameter(name, *prior) for name, prior in priors.items() if isinstance(prior, tuple))
    return free, {name: prior for name, prior in priors.items() if not isinstance(prior, tuple)}


def _require_known(request: Request, names: Iterable[str]) -> None:
    if unknown := [name for name in request.priors if name not in names]:
        raise InputError(f"There is no parameter {unknown[0]!r} here. Choose from {', '.join(dict.fromkeys(names))}.")
