"""Emission spectra of brown dwarfs, as one observation's instrument would see them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hela.errors import InputError
from hela.grids.grid import Grid
from hela.settings import METHODS, Recipe, Settings
from hela.simulators import dwarf
from hela.simulators.bands import Bands
from hela.simulators.model_error import GRAVITY_SCATTER, TEMPERATURE_SCATTER, ModelError
from hela.simulators.parameter import Parameter
from hela.simulators.pool import Member, Pool
from hela.simulators.simulator import HELD_OUT, Axis, Simulations, Simulator, Source, Tails, unit_noise
from hela.spectra.sampling import Sampling, unmasked
from hela.spectra.spectrum import Spectrum

F_RANGE = (0.5, 2.0)
SPARSE = 0.6
HELD_OUT_MODELS = 0.2
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True, eq=False)
class EmissionSimulator(Simulator):
    """Data = surface flux x f (R/d)^2, in multiples of `unit`; or, with no flux scale, a shape whose rms is 1."""

    parameters: tuple[Parameter, ...]
    sources: tuple[Source, ...]
    notes: tuple[str, ...]
    recipe: Recipe
    sampling: Sampling
    pool: Pool
    flux: np.ndarray
    """The observation at each point before the blur, in multiples of `unit`."""
    noise: np.ndarray
    """Its error."""
    unit: float
    distance: float | None
    """None if only the shape is fitted."""
    radius: float
    fixed: Mapping[str, float]
    scale_error: float
    """The fractional error of the flux scale, from calibration and distance."""

    @classmethod
    def of(
        cls, spectrum: Spectrum, grids: Sequence[Grid], settings: Settings, *, shared_with: Sequence[Grid] = ()
    ) -> "EmissionSimulator":
        """Simulations like `spectrum` from `grids`, on points that would also suit the grids in `shared_with`."""
        known = dict.fromkeys([name for grid in (*grids, *shared_with) for name in grid.parameter_names] + ["f"])
        if unknown := set(settings.priors) - set(known):
            raise InputError(f"There is no parameter {min(unknown)!r} here. Choose from {', '.join(known)}.")
        kept, notes = usable_pixels(spectrum, [*grids, *shared_with], settings)
        blurs = [(grid.wavelength, grid.fwhm) for grid in (*grids, *shared_with) if grid.fwhm is not None]
        sampling = Sampling.of(spectrum, kept, blurs)
        flux, noise = sampling.binned(spectrum)
        if not flux.any():
            raise InputError("The flux is zero at every pixel in use. Check the flux column and the range.")
        if len(flux) < kept.sum():
            notes.append(f"The {kept.sum():,} pixels were binned into {len(flux)} points.")

        distance = settings.distance if spectrum.calibrated else None
        if distance is None:
            lacking = "No distance was given" if spectrum.calibrated else "The flux is not calibrated"
            notes.append(f"{lacking}, so only the shape was fitted: there is no f, radius, mass or luminosity.")
        elif settings.check_flux_scale:
            dwarf.check_flux_scale(spectrum, kept, grids, settings.radius, distance)

        pool = Pool(tuple(Member.of(grid, sampling, settings.priors) for grid in grids))
        if (covered := pool.covered_share()) < SPARSE:
            notes.append(f"There are models for only {covered:.0%} of these priors, and the posterior keeps to those.")
        f = settings.priors.get("f") if settings.priors.get("f") is not None else F_RANGE
        if np.min(np.array(f)) <= 0:
            raise InputError("f multiplies the flux, so its prior must lie above 0.")
        parameters = pool.parameters + ((Parameter("f", *f),) if distance and isinstance(f, tuple) else ())
        if not parameters:
            raise InputError("Every parameter is fixed, so there is nothing to retrieve. Give one a range.")
        priors = {**pool.members[0].priors, "f": f}
        fixed = {
            name: value
            for name, value in priors.items()
            if isinstance(value, float) and all(member.priors.get(name, value) == value for member in pool.members)
        }
        peak = np.abs(flux).max()
        unit = 10 ** np.floor(np.log10(peak)) if distance else peak * _rms(flux / peak, _rms_weights(flux, noise))[0]
        return cls(
            parameters=parameters,
            sources=tuple(Source(grid.name, grid.title or grid.name, grid.citation, grid.checksum) for grid in grids),
            notes=tuple(notes),
            recipe=METHODS[settings.method].recipe,
            sampling=sampling,
            pool=pool,
            flux=flux / unit,
            noise=noise / unit,
            unit=float(unit),
            distance=distance,
            radius=settings.radius,
            fixed=fixed,
            scale_error=float(np.hypot(spectrum.calibration_error, 2 * settings.distance_error / (distance or np.inf))),
        )

    @cached_property
    def axis(self) -> Axis:
        power = str(round(np.log10(self.unit))).translate(_SUPERSCRIPTS)
        data_label = f"Flux (10{power} W m⁻² µm⁻¹)" if self.distance else "Flux / rms"
        return Axis(self.sampling.wavelength, "Wavelength (µm)", data_label, self.sampling.segment, is_wavelength=True)

    @cached_property
    def error(self) -> np.ndarray:
        return np.sqrt(self.sampling.blur.power(2) @ self.noise**2)

    @property
    def regions(self) -> Mapping[str, np.ndarray]:
        return self._bands.regions

    def observe(self, observation: Spectrum) -> np.ndarray:
        if self.distance and not observation.calibrated:
            raise InputError(f"This retriever was trained on calibrated flux. Calibrate {observation.name} first.")
        data = self.sampling.blur @ self.sampling.binned(observation)[0]
        return data / self.unit if self.distance else self._shape(data / np.abs(data).max())

    def covers(self, theta: np.ndarray, *, bridge_holes: bool = True) -> np.ndarray:
        return super().covers(theta) & self.pool.covers(theta, bridge_holes=bridge_holes)

    def without_model_error(self) -> "EmissionSimulator":
        return replace(self, recipe="exact")

    def model(self, theta: np.ndarray) -> np.ndarray:
        return self._at_telescope(self.pool.flux(theta, linear=self.recipe == "published"), theta)

    def simulate(self, theta: np.ndarray, rng: np.random.Generator, tails: Tails = "gaussian") -> np.ndarray:
        data = self.signal(theta, rng)
        noise = unit_noise(rng, data.shape, tails) * self.noise.astype(np.float32)
        if self.recipe == "published":
            noise *= data / np.maximum(np.abs(self.flux), 1e-3 * self.noise).astype(np.float32)
        data += self.blurred(noise)
        return data if self.distance else self._shape(data)

    def signal(self, theta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """(n, points): a simulation before its noise."""
        if self.recipe == "realistic":
            surface = self._model_error(self._mislabelled(theta, rng), rng)
        else:
            surface = self.pool.flux(theta, rng, linear=self.recipe == "published")
        data = self._at_telescope(surface, theta)
        if self.distance and self.recipe != "published":
            data *= np.exp(self.scale_error * rng.standard_normal((len(data), 1), np.float32))
        return data

    def blurred(self, noise: np.ndarray) -> np.ndarray:
        """Independent noise (n, points), correlated as the blur correlates the observation's."""
        blur = self.sampling.blur
        return noise if blur.nnz == blur.shape[0] else (blur.astype(np.float32) @ noise.T).T

    def training_sets(self, n: int, rng: np.random.Generator) -> tuple[Simulations, Simulations]:
        if self.recipe != "published":
            return super().training_sets(n, rng)
        models = rng.permutation(self.pool.nodes())
        if len(models) < 5:
            raise InputError("These priors hold fewer than five models, too few for method paper. Widen them.")
        n_held_out = round(HELD_OUT_MODELS * len(models))

        def noisy_copies(chosen: np.ndarray, count: int) -> Simulations:
            theta = rng.uniform(self.bounds[0], self.bounds[1], size=(count, len(self.parameters)))
            theta[:, : chosen.shape[1]] = chosen[np.arange(count) % len(chosen)]
            return self.run(theta, rng)

        return noisy_copies(models[n_held_out:], n), noisy_copies(models[:n_held_out], HELD_OUT)

    def features(self, data: np.ndarray) -> np.ndarray:
        return np.hstack([data, self._shape(data)]) if self.distance and self.recipe != "published" else data

    def point_importances(self, importances: np.ndarray) -> np.ndarray:
        return importances.reshape(*importances.shape[:-1], -1, len(self.flux)).sum(axis=-2)

    def digest(self, data: np.ndarray) -> np.ndarray:
        return self._bands.digest(data)

    def derived(self, theta: np.ndarray) -> dict[str, np.ndarray]:
        if not self.distance:
            return {}
        values = self._values(theta)
        return dwarf.bulk_properties(self.radius * np.sqrt(np.broadcast_to(values["f"], len(theta))), values)

    def cautions(self, data: np.ndarray, medians: Mapping[str, float]) -> list[str]:
        if medians.get("mass", 0) <= dwarf.HEAVIEST:
            return []
        return [
            f"The median mass, {medians['mass']:.0f} Jupiter masses, is above the brown-dwarf limit of about "
            f"{dwarf.HEAVIEST}: the gravity or the radius is too high for one."
        ]

    def _mislabelled(self, theta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Surface spectra of a slightly different temperature and gravity, with the bolometric flux of `theta`."""
        if len(self.pool.members) > 1:  # the blends carry the grids' disagreement already
            return self.pool.flux(theta, rng)
        moved, scale = theta, np.ones(len(theta))
        if "logg" in self.names:
            moved = self.pool.scatter(moved, "logg", GRAVITY_SCATTER * rng.standard_normal(len(theta)))
        if "teff" in self.names:
            teff = theta[:, self.names.index("teff")]
            moved = self.pool.scatter(moved, "teff", TEMPERATURE_SCATTER * teff * rng.standard_normal(len(theta)))
            scale = (teff / moved[:, self.names.index("teff")]) ** 4
        return self.pool.flux(moved, rng) * scale[:, None].astype(np.float32)

    def _values(self, theta: np.ndarray) -> dict[str, np.ndarray | float]:
        return {**self.fixed, **dict(zip(self.names, theta.T, strict=True))}

    def _at_telescope(self, surface: np.ndarray, theta: np.ndarray) -> np.ndarray:
        if not self.distance:
            return self._shape(surface / surface.max(axis=1, keepdims=True))
        scale = self._values(theta)["f"] * dwarf.dilution(self.radius, self.distance) / self.unit
        return surface * np.reshape(scale, (-1, 1)).astype(np.float32)

    def _shape(self, data: np.ndarray) -> np.ndarray:
        return data / _rms(data, self._weights.astype(data.dtype))

    @cached_property
    def _weights(self) -> np.ndarray:
        return _rms_weights(self.flux, self.noise)

    @cached_property
    def _model_error(self) -> ModelError:
        return ModelError(self.sampling.wavelength)

    @cached_property
    def _bands(self) -> Bands:
        return Bands(self.sampling.wavelength, self.noise)


def usable_pixels(spectrum: Spectrum, grids: Sequence[Grid], settings: Settings) -> tuple[np.ndarray, list[str]]:
    kept, notes = unmasked(spectrum.wavelength, settings.wavelength_range, settings.masks), []
    for grid in grids:
        modelled = (spectrum.wavelength > grid.wavelength[0]) & (spectrum.wavelength < grid.wavelength[-1])
        covers = f"{grid.title or grid.name} covers {grid.wavelength[0]:.3g}-{grid.wavelength[-1]:.3g} um"
        if not (kept & modelled).any():
            used = spectrum.wavelength[kept]
            raise InputError(
                f"{covers}, and the pixels in use {used[0]:.3g}-{used[-1]:.3g} um. "
                "Check the wavelength unit, or choose another grid or range."
            )
        if (kept & ~modelled).any():
            notes.append(f"{covers}, so {(kept & ~modelled).sum():,} pixels beyond it were left out.")
        kept &= modelled
    return kept, notes


def _rms_weights(flux: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Even, except that a pixel whose noise rivals the typical flux counts for less."""
    weights = 1 / (1 + (noise / np.abs(flux).mean()) ** 2)
    return weights / weights.sum()


def _rms(data: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i,i->...", data, data, weights))[..., None]
