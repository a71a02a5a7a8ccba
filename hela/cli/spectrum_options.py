"""The options with which several commands read a spectrum."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from hela.errors import InputError
from hela.spectra.cells import parse_measurement
from hela.spectra.questions import MissingOptionError

if TYPE_CHECKING:
    from hela.spectra.spectrum import Spectrum

Command = TypeVar("Command", bound=Callable[..., Any])

READING_KEYS = ("magnitudes", "resolution", "snr", "wavelength_unit", "flux_unit", "columns", "bad_flags")


def spectrum_options(command: Command) -> Command:
    """Add --mag, --resolution, --snr, --wavelength-unit, --flux-unit, --columns and --bad-flags to a command."""
    options = [
        click.option(
            "--mag",
            "magnitudes",
            multiple=True,
            callback=_magnitudes,
            metavar="BAND=MAG:ERROR",
            help="A 2MASS magnitude (J, H or Ks) to calibrate the flux on, such as J=15.32:0.05. Repeat for each band.",
        ),
        click.option("--resolution", type=float, metavar="R", help="Resolving power.  [default: from the header]"),
        click.option("--snr", type=float, help="Signal-to-noise ratio a pixel, in place of an error column."),
        click.option("--wavelength-unit", metavar="UNIT", help="um, nm, Angstrom, ...  [default: from the file]"),
        click.option(
            "--flux-unit",
            metavar="UNIT",
            help="Jy, W/m2/um, erg/s/cm2/A, ...; F_lambda or F_nu for an arbitrary scale; fraction, percent or ppm "
            "for a transit depth.  [default: from the file]",
        ),
        click.option(
            "--columns",
            metavar="WAVELENGTH,FLUX[,ERROR]",
            help="The columns to read, by name or by number from 1.  [default: by their names]",
        ),
        click.option(
            "--bad-flags",
            metavar="nonzero|zero|none",
            help="Which values in a column of flags mark bad pixels.  [default: the instrument's rule]",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def spectrum_from(path: str | Path, options: dict[str, Any], *, transmission: bool = False) -> "Spectrum":
    """Read a spectrum, calibrated if --mag was given. Takes its keys out of `options`, click's keyword arguments."""
    from hela.spectra.reading import read_spectrum

    try:
        reading = {key: options.pop(key, None) for key in READING_KEYS}
        return read_spectrum(path, transmission=transmission, **reading)
    except MissingOptionError as question:
        raise InputError(with_flag(question)) from None


def with_flag(question: MissingOptionError) -> str:
    """The question, and the flag that answers it."""
    return f"{question} Use --{question.option.replace('_', '-')}."


def _magnitudes(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> dict[str, Any]:
    magnitudes = {}
    for value in values:
        band, _, measurement = value.partition("=")
        magnitude, error = parse_measurement(measurement, f"--mag {band}") if measurement else (None, None)
        if error is None:
            raise InputError(f"--mag {value} is not a band, a magnitude and its error. Write J=15.32:0.05.")
        if band in magnitudes:
            raise InputError(f"--mag gives {band} twice. Give each band once.")
        magnitudes[band] = (magnitude, error)
    return magnitudes
