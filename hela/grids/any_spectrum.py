"""A model in any format that an observed spectrum can have.

Only the parsing is shared with `read_spectrum`: a model has no errors, its zeros are real, its surface flux is far
above any observed one, and no unit is guessed.
"""

import threading

from hela.errors import InputError
from hela.grids.native import Columns
from hela.spectra import hints
from hela.spectra.contents import read_contents
from hela.spectra.questions import MissingOptionError
from hela.spectra.roles import chosen_roles, detect_roles
from hela.spectra.scales import FluxScale, to_microns
from hela.spectra.units import is_flux, is_spectral, parse_unit

_ONE_PARSER = threading.Lock()  # it changes the warning filters, which all threads share


def read_any_spectrum(
    data: bytes, *, columns: str | None, wavelength_unit: str | None, flux_unit: str | None
) -> Columns:
    """Wavelength in um and flux in W m-2 um-1. The options override what the file says."""
    with _ONE_PARSER:
        contents = read_contents(data)
    try:
        roles = (
            chosen_roles(contents.columns, columns) if columns else detect_roles(contents.columns, contents.units)[0]
        )
    except MissingOptionError as question:
        raise InputError(f"{question} Use --columns, with the first two.") from None
    for name in contents.typos.keys() & {roles.wavelength, roles.flux}:
        raise InputError(f"its column {name} holds {contents.typos[name][:40]!r}, which is not a number")
    wavelength_unit = wavelength_unit or hints.stated_wavelength_unit(contents, roles.wavelength)
    flux_unit = flux_unit or hints.stated_flux_unit(contents, roles.flux)
    if not is_spectral(parse_unit(wavelength_unit)):
        raise InputError(f"its wavelength unit is {_unknown(wavelength_unit)}; give one like --wavelength-unit um")
    if not is_flux(parse_unit(flux_unit)):
        raise InputError(f'its flux unit is {_unknown(flux_unit)}; give one like --flux-unit "W m-2 um-1"')
    microns = to_microns(contents.columns[roles.wavelength].astype(float), wavelength_unit)
    return microns, contents.columns[roles.flux].astype(float) * FluxScale(flux_unit).factor(microns)


def _unknown(unit: str) -> str:
    return f"{unit!r}, which is not known" if unit else "not stated"
