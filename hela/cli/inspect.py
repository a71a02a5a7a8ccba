"""`hela inspect`: how a spectrum file is read."""

import json
from typing import TYPE_CHECKING, Any

import click

from hela.cli.spectrum_options import spectrum_options, with_flag
from hela.errors import InputError

if TYPE_CHECKING:
    from hela.spectra.reading import Reading, SpectrumFile


@click.command("inspect")
@click.argument("file")
@spectrum_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(file: str, as_json: bool, **options: Any) -> None:
    """Show how a spectrum file is read, and what it lacks."""
    from hela.spectra.reading import SpectrumFile

    opened = SpectrumFile(file)
    reading = opened.preview(**options)
    question = reading.question
    # A file that lacks only a flux unit or errors can still be described. A wrong answer is bad input.
    if question and (question.option not in ("flux_unit", "snr") or options[question.option] is not None):
        raise InputError(with_flag(question))
    summary = _summary(opened, reading)
    click.echo(json.dumps(summary) if as_json else _as_text(summary))
    if question:
        click.echo(with_flag(question), err=True)


def _summary(file: "SpectrumFile", reading: "Reading") -> dict[str, Any]:
    import numpy as np

    from hela.spectra.units import SHAPES, is_flux, parse_unit

    spectrum = reading.spectrum
    assert reading.roles is not None and reading.measured_wavelength is not None
    wavelength = spectrum.wavelength if spectrum else np.unique(reading.measured_wavelength)
    is_shape, hints = reading.flux_unit in SHAPES, file.hints
    return {
        "file": file.name,
        "format": file.format,
        "object": hints.object_name,
        "rows": file.rows,
        "points": len(wavelength),
        "columns": reading.roles._asdict(),
        "wavelength_um": [float(f"{end:.7g}") for end in wavelength[[0, -1]]],
        "wavelength_unit": reading.wavelength_unit,
        "medium": spectrum.medium if spectrum else None,
        "flux_unit": None if is_shape else reading.flux_unit,
        "flux_shape": reading.flux_unit if is_shape else None,
        "calibrated": spectrum.calibrated if spectrum else is_flux(parse_unit(reading.flux_unit or "")),
        "calibration_error": spectrum.calibration_error if spectrum else None,
        "median_flux": float(f"{np.median(spectrum.flux):.6g}") if spectrum else None,
        "median_snr": float(f"{np.median(np.abs(spectrum.flux) / spectrum.error):.4g}") if spectrum else None,
        "resolution": spectrum.resolution if spectrum else hints.resolution,
        "header_magnitudes": {
            band: (magnitude, None if band in hints.assumed_errors else error)
            for band, (magnitude, error) in hints.magnitudes.items()
        },
        "notes": reading.notes,
        "needs": reading.question.option if reading.question else None,
    }


def _as_text(summary: dict[str, Any]) -> str:
    low, high = summary["wavelength_um"]
    flux = (
        summary["flux_unit"] or (summary["flux_shape"] and f"{summary['flux_shape']}, with no unit") or "unit unknown"
    )
    if summary["calibration_error"]:
        flux += f"; calibrated to {summary['calibration_error']:.1%}"
    medium = f", {summary['medium']}" if summary["medium"] else ""
    rows = [
        ("File", f"{summary['file']} ({summary['format']})"),
        ("Object", summary["object"]),
        ("Columns", ", ".join(f"{role} = {name}" for role, name in summary["columns"].items() if name)),
        ("Pixels", f"{summary['points']:,} usable, of {summary['rows']:,}"),
        ("Wavelength", f"{low:.5g} to {high:.5g} um (read in {summary['wavelength_unit']}{medium})"),
        ("Flux", flux),
        ("Median S/N", summary["median_snr"]),
        ("Resolution", summary["resolution"] and f"{summary['resolution']:.0f}"),
        ("In header", ", ".join(f"{band} = {value}" for band, (value, _) in summary["header_magnitudes"].items())),
        *(("Note", note) for note in summary["notes"]),
    ]
    return "\n".join(f"{label:<12}{value}" for label, value in rows if value)
