"""The one description of a run. Dwarfs and transits have a class each, so an option exists only where it acts."""

from typing import Any

import param

from hela.errors import InputError
from hela.highres.setup import SELECTIONS, Conventions, Instrument, Planet
from hela.options import Numbers, Priors, Spans, listed, settled
from hela.settings import Settings

CCF, AUTO = "ccf", "auto"
TRACKS = ["mixed", "sonora-diamondback", "sonora-cloud-free", "atmo2020", "bhac15"]


class Request(Settings):
    """The grids, the wavelengths and the priors of a retrieval. `request_for` picks the subclass."""

    grids: Any = param.List(
        doc="A grid's name or file. Several are pooled. The default, auto, suits M to T dwarfs.",
        metadata={"flag": "--grid"},
    )
    wavelength_range: Any = param.Range(doc="The wavelengths to use.", metadata={"unit": "um", "flag": "--range"})
    masks: Any = Spans(label="Mask", doc="Wavelengths to leave out.", metadata={"unit": "um", "flag": "--mask"})
    priors: Any = Priors(
        {},
        doc="For a parameter, a range to free it, a number to fix it, or None (follow) to let it follow the others.",
        metadata={"flag": "--prior"},
    )

    def changes(self) -> dict[str, Any]:
        """The keywords of `hela.train` that make this request again, given its grids."""
        return {name: value for name, value in super().changes().items() if name != "grids"}

    def _no_such_option(self, name: str) -> str:
        if name in TransitRequest.options():
            return f"{name} applies only to the CCF grid. Choose that grid, or leave {name} out."
        if name in DwarfRequest.options():
            return f"{name} applies only to brown dwarfs, and not to the CCF grid. Leave it out."
        return super()._no_such_option(name)


class DwarfRequest(Request):
    """A retrieval of an emission spectrum."""

    distance: Any = param.Number(
        None,
        bounds=(0.01, 1e6),
        doc="The object's distance. Without it the shape is fitted, and evolution estimates the distance.",
        metadata={"unit": "pc"},
    )
    parallax: Any = Numbers(
        doc="The parallax and its error, in place of the distance.", metadata={"unit": "mas", "bounds": (0, 1e5)}
    )
    distance_error: Any = param.Number(0.0, bounds=(0, 1e6), doc="The distance's error.", metadata={"unit": "pc"})
    radius: Any = param.Number(
        None, bounds=(0.01, 1000), doc="The radius at f = 1; 1 if unset.", metadata={"unit": "jupiterRad"}
    )
    evolution: Any = param.Selector(
        objects=[AUTO, "none", *TRACKS],
        doc="The tracks of the prior. none (None) is uniform in Teff, log g and f, as is auto but under robust.",
    )
    model_error: Any = param.Selector(
        objects=[AUTO, "empirical", "generic"],
        doc="Of robust: empirical is from real dwarfs, and the default with the grid auto.",
    )
    check_flux_scale: Any = param.Boolean(
        True, doc="The check that some brown dwarf could have this flux.", metadata={"flag": "--no-flux-check"}
    )

    def __init__(self, **given: Any) -> None:
        if given.get("parallax") is not None and (
            parallax := settled(self.options()["parallax"], given.pop("parallax"))
        ):
            if given.get("distance") or given.get("distance_error") or len(parallax) > 2 or not parallax[0]:
                raise InputError("Give either a distance, or a parallax above 0 with or without its error.")
            given |= {"distance": 1000 / parallax[0], "distance_error": 1000 * sum(parallax[1:]) / parallax[0] ** 2}
        super().__init__(**given)

    def check(self) -> None:
        super().check()
        if self.model_error != AUTO and self.method != "robust":
            raise InputError(f"Method {self.method} has no model error. Leave model_error out.")
        if self.distance is None and (given := self.needing_distance()):
            raise InputError(f"{given[0]} needs a distance, since only the shape is fitted without one. Give it.")
        if self.distance and self.distance_error > self.distance / 2:
            raise InputError(f"The distance error must be at most half the distance, not {self.distance_error:g} pc.")

    def by_shape(self) -> "DwarfRequest":
        """Without the distance and all that needs it."""
        priors = {name: prior for name, prior in self.priors.items() if name != "f"}
        return self.replace(distance=None, distance_error=None, radius=None, check_flux_scale=None, priors=priors)

    def needing_distance(self) -> list[str]:
        given = [name for name in self.changes() if name in ("distance_error", "radius", "check_flux_scale")]
        return [*given, "A prior on f"] if "f" in self.priors else given


class TransitRequest(Request):
    """A retrieval of a high-resolution transmission spectrum, on the CCF grid."""

    species: Any = param.Selector(objects=list(SELECTIONS), doc="The templates to cross-correlate with.")
    direct: Any = param.Boolean(False, doc="The negative control: use the pixels of 400-410 nm, and no CCFs.")
    planet: Any = param.ClassSelector(class_=Planet, default=Planet(), doc="The planet and its star, as mass=2.48.")
    instrument: Any = param.ClassSelector(
        class_=Instrument, default=Instrument(), doc="The spectrograph and the filter, as high_pass=150."
    )
    conventions: Any = param.ClassSelector(
        class_=Conventions,
        default=Conventions(),
        doc="How to read the spectrum, as medium=air.",
        metadata={"flag": "--convention"},
    )

    def check(self) -> None:
        super().check()
        if self.direct and (self.species != "all" or self.priors.keys() & {"vsys", "delta_kp"}):
            raise InputError("The direct retrieval has no velocities and no choice of species. Leave them unset.")


def request_for(grids: Any = None, **options: Any) -> DwarfRequest | TransitRequest:
    """The kind of request that these grids take."""
    grids = AUTO if grids is None else grids
    if "evolution" in options and options["evolution"] is None and CCF not in listed(grids):
        options["evolution"] = "none"
    names = {grid.lower() if isinstance(grid, str) else grid for grid in listed(grids)}
    declared = DwarfRequest.options() | TransitRequest.options()
    options = {name: value for name, value in options.items() if value is not None or name not in declared}
    if AUTO in names and len(names) > 1:
        raise InputError("auto is itself a pool of the bundled grids. Choose it alone, or name each grid.")
    if CCF not in names:
        return DwarfRequest(grids=AUTO if AUTO in names else grids, **options)
    if len(names) > 1:
        raise InputError("The CCF grid describes transits and cannot be pooled with another grid. Choose it alone.")
    return TransitRequest(grids=CCF, **options)
