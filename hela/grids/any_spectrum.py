"""A model in any format that an observed spectrum can have.

Only the parsing is shared with `read_spectrum`: a model has no errors, its zeros are real, its surface flux is far
above any observed one, and no unit is guessed.
"""

import threading

from hela.errors import InputError
from hela.grids.native import Columns
from hela.spectra import hints
from hela.spectra.formats import read_contents
from hela.spectra.questions import MissingOptionError
from hela.spectra.roles import find_roles
from hela.spectra.units import flux_factor, is_flux, is_spectral, parse_unit, to_microns

_ONE_PARSER = threading.Lock()  # it changes the warning filters, which all threads share


def read_any_spectrum(
    data: bytes, *, columns: str | None, wavelength_unit: str | None, flux_unit: str | None
) -> Columns:
    """Wavelength in um and flux in W m-2 um-1. The options override what the file says."""
    with _ONE_PARSER:
        contents = read_contents(data)
    try:
        roles, wavelength, flux = find_roles(contents, columns, [])
    except MissingOptionError as question:
        raise InputError(f"{question} Use --columns, with the first two.") from None
    wavelength_unit = wavelength_unit or hints.stated_wavelength_unit(contents, roles.wavelength)
    flux_unit = flux_unit or hints.stated_flux_unit(contents, roles.flux)
    if not is_spectral(parse_unit(wavelength_unit)):
        raise InputError(f"its wavelength unit is {_unknown(wavelength_unit)}; give one like --wavelength-unit um")
    if not is_flux(parse_unit(flux_unit)):
        raise InputError(f'its flux unit is {_unknown(flux_unit)}; give one like --flux-unit "W m-2 um-1"')
    microns = to_microns(wavelength, wavelength_unit)
    return microns, flux * flux_factor(flux_unit, microns)


def _unknown(unit: str) -> str:
    return f"{unit!r}, which is not known" if unit else "not stated"
