"""Random spectra, written in every layout, unit and encoding, come back as they were."""

import gzip
import io
from types import SimpleNamespace

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table

from hela.spectra.reading import read_spectrum

LIGHT = 2.99792458e14  # um / s
PLANCK = 6.62607015e-27  # erg s
LENGTHS = {"um": 1, "nm": 1e3, "Angstrom": 1e4, "m": 1e-6}
# From um, and from W m-2 um-1 at that wavelength. Written out, so as not to test astropy against itself.
AXES = {name: lambda um, scale=scale: um * scale for name, scale in LENGTHS.items()}
AXES |= {"cm-1": lambda um: 1e4 / um, "GHz": lambda um: LIGHT / um / 1e9}
FLUXES = {
    "W m-2 um-1": lambda um: 1,
    "W m-2 nm-1": lambda um: 1e-3,
    "W m-3": lambda um: 1e6,
    "erg s-1 cm-2 Angstrom-1": lambda um: 0.1,
    "1e-17 erg s-1 cm-2 Angstrom-1": lambda um: 1e16,
    "erg s-1 cm-2 um-1": lambda um: 1e3,
    "cW m-2 nm-1": lambda um: 0.1,
    "W m-2": lambda um: um,
    "W m-2 cm": lambda um: um**2 / 1e4,
    "W m-2 Hz-1": lambda um: um**2 / LIGHT,
    "erg s-1 cm-2 Hz-1": lambda um: 1e3 * um**2 / LIGHT,
    "Jy": lambda um: 1e26 * um**2 / LIGHT,
    "mJy": lambda um: 1e29 * um**2 / LIGHT,
    "uJy": lambda um: 1e32 * um**2 / LIGHT,
    "MJy": lambda um: 1e20 * um**2 / LIGHT,
    "ph s-1 cm-2 Angstrom-1": lambda um: 0.1 * um / (PLANCK * LIGHT),
}
BY_HAND = {"um": "µm", "Angstrom": "Å", "uJy": "µJy", "W m-2 um-1": "W/m²/µm", "W m-2 cm": "W/m2/cm-1"}
ERRORS = {
    "error": lambda flux, error: error,
    "variance": lambda flux, error: error**2,
    "ivar": lambda flux, error: error**-2.0,
    "snr": lambda flux, error: flux / error,
    "rel_err": lambda flux, error: error / flux,
}
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]


def pick(random, choices):
    return list(choices)[random.integers(len(choices))]


def saved(random, text):
    return text.replace("\n", pick(random, ["\n", "\r\n", "\r"])).encode(pick(random, ENCODINGS))


def as_table(case, random):
    """With the columns in any order, and the errors in any form."""
    form = pick(random, ERRORS)
    columns = [("wavelength", case.x, case.x_unit), ("flux", case.y, case.y_unit)]
    columns.append((form, ERRORS[form](case.y, case.sigma), case.y_unit if form == "error" else ""))
    names, values, units = zip(*(columns[at] for at in random.permutation(3)), strict=True)
    return names, values, units


def text(case, random):
    names, values, units = as_table(case, random)
    units = [pick(random, [unit, BY_HAND.get(unit, unit)]) for unit in units]
    separator, decimal = pick(random, [",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."])
    header = [[f"{name} ({unit})" if unit else name for name, unit in zip(names, units, strict=True)]]
    if random.random() < 0.3:
        header = [names, [f"[{unit}]" for unit in units]]
    mark = pick(random, ["", "# "])
    lines = [pick(random, ["", "Observed on 3 May", "# Reduced by Müller"])]
    lines += [mark + separator.join(row) for row in header]
    lines += [separator.join(f"{cell:.12e}".replace(".", decimal) for cell in row) for row in np.transpose(values)]
    return saved(random, "\n".join([*lines, ""]))


def by_astropy(format):
    def write(case, random):
        names, values, units = as_table(case, random)
        stream = io.StringIO() if format.startswith("ascii") else io.BytesIO()
        Table(values, names=names, units=[unit or None for unit in units]).write(stream, format=format)
        written = stream.getvalue()
        return saved(random, written) if isinstance(written, str) else written

    return write


def as_fits(*hdus):
    fits.HDUList(list(hdus)).writeto(stream := io.BytesIO())
    return stream.getvalue()


def image(values, name=None, **keywords):
    hdu = fits.ImageHDU(values, name=name) if name else fits.PrimaryHDU(values)
    hdu.header.update(keywords)
    return hdu


def arrays_in_cells(case, random):
    columns = zip(*as_table(case, random), strict=True)
    cells = [fits.Column(name, f"{len(values)}D", unit, array=[values]) for name, values, unit in columns]
    return as_fits(image(None), fits.BinTableHDU.from_columns(cells))


def covariance(case, random):
    matrix = np.outer(case.sigma, case.sigma) * (0.3 + 0.7 * np.eye(len(case.x)))
    columns = [
        fits.Column("WAVELENGTH", "D", case.x_unit, array=case.x),
        fits.Column("FLUX", "D", case.y_unit, array=case.y),
        fits.Column("COVARIANCE", f"{len(case.x)}D", array=matrix),
    ]
    return as_fits(image(None), fits.BinTableHDU.from_columns(columns))


def logarithmic_column(case, random):
    columns = [
        fits.Column("loglam", "D", case.x_unit, array=np.log10(case.x)),
        fits.Column("flux", "D", array=case.y),
        fits.Column("ivar", "D", array=case.sigma**-2.0),
    ]
    return as_fits(image(None, BUNIT=case.y_unit), fits.BinTableHDU.from_columns(columns))


def spextool(case, random):
    rows = np.array([case.x, case.y, case.sigma, 0 * case.x])
    layouts = [rows[:3], rows[:3].T, rows, np.array(np.split(rows, 2, axis=1))]
    return as_fits(image(pick(random, layouts), XUNITS=case.x_unit, YUNITS=case.y_unit))


def extensions(case, random):
    shape = pick(random, [-1, (2, -1)])
    x, y, sigma = (values.reshape(shape) for values in case.columns)
    return as_fits(image(y, BUNIT=case.y_unit), image(x, "WAVELENGTH", BUNIT=case.x_unit), image(sigma**2, "VARIANCE"))


def axis_in_header(case, random):
    start, step = np.log10(case.x[0]), np.log10(case.x[1] / case.x[0])
    keywords = {"CRVAL1": start, "CD1_1": step, "DC-FLAG": 1, "CUNIT1": case.x_unit, "BUNIT": case.y_unit}
    if random.random() < 0.5:
        return as_fits(image(case.y, **keywords), image(case.sigma, "ERR"))
    return as_fits(image(np.array([[case.y], [case.sigma]]), BANDID1="spectrum", BANDID2="sigma", **keywords))


def named_image_columns(case, random):
    names = {"COL01DEF": f"wavelength ({case.x_unit})", "COL02DEF": "flux", "COL03DEF": "error"}
    return as_fits(image(np.transpose([*case.columns, 0 * case.x]), BUNIT=case.y_unit, **names))


def npy(case, random):
    names = f"wave ({case.x_unit})", f"flux ({case.y_unit})", "error"
    np.save(stream := io.BytesIO(), np.rec.fromarrays(case.columns, names=names))
    return stream.getvalue()


LAYOUTS = {format: by_astropy(format) for format in ("fits", "votable", "ascii.ecsv", "ascii.ipac", "ascii.mrt")}
LAYOUTS |= {write.__name__: write for write in (text, npy, arrays_in_cells, covariance, logarithmic_column)}
LAYOUTS |= {write.__name__: write for write in (spextool, extensions, axis_in_header, named_image_columns)}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")
def test_a_random_spectrum_is_read_back(layout):
    random = np.random.default_rng(0)
    for y_unit in [*FLUXES] * (20 if layout == "text" else 2):
        microns = random.uniform(0.5, 3) * np.geomspace(1, random.uniform(1.1, 3), 2 * random.integers(12, 40))
        flux = 10 ** random.uniform(-17, -15) * random.uniform(0.2, 2, len(microns))
        error = flux * random.uniform(0.01, 0.2, len(microns))
        x_unit, order = pick(random, AXES), pick(random, [1, -1])
        columns = [AXES[x_unit](microns), flux * FLUXES[y_unit](microns), error * FLUXES[y_unit](microns)]
        x, y, sigma = columns = [column[::order] for column in columns]
        case = SimpleNamespace(x=x, y=y, sigma=sigma, columns=columns, x_unit=x_unit, y_unit=y_unit)
        data = LAYOUTS[layout](case, random)
        spectrum = read_spectrum(pick(random, [data, gzip.compress(data)]), name=f"{x_unit}, {y_unit}")
        found = [spectrum.wavelength, spectrum.flux, spectrum.error]
        np.testing.assert_allclose(found, [microns, flux, error], rtol=1e-5, err_msg=spectrum.name)
        assert spectrum.calibrated, spectrum.name
