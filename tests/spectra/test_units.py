import astropy.units as u
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hela.spectra.scales import FLUX_UNITS, WAVELENGTH_UNITS
from hela.spectra.units import SHAPES, is_depth, is_flux, is_spectral, parse_unit, split_label

SPELLINGS = {
    "um": ["Microns", "µm", "μm", "$\\mu$m", "MICROMETER"],
    "Angstrom": ["A", "Å", "angstroms", "\\AA", "0.1nm", "Ångström"],
    "1 / cm": ["cm-1", "1/cm", "cm^-1"],
    "erg / (s cm2 Angstrom)": [
        *("ergss-1cm-2A-1", "ergs-1cm-2A-1", "ERG/CM2/S/A", "erg s^-1 cm^-2 Å^-1", "erg.cm**-2.s**-1.angstrom**-1"),
        *("erg/(s cm2 A)", "erg s⁻¹ cm⁻² Å⁻¹", "FLAM", "erg_s_cm2_A", "erg s$^{-1}$ cm$^{-2}$ \\AA$^{-1}$"),
    ],
    "1e-17 erg / (s cm2 Angstrom)": ["10**-17 erg/s/cm2/A", "1E-17 erg/cm^2/s/Ang", "10^(-17) erg/s/cm2/A"],
    "W / (m2 um)": ["W m-2 mu-1", "Wm-2um-1", "W/m2/micron", "W/m^2 um"],
    "W / (m2 k)": [
        "W/m2/cm-1",
        "W/M2/CM-1",
        "W m-2 (cm-1)-1",
        "W/(m^2 cm^-1)",
        "W m-2 cm",
        "cm W / m2",
        "W m-2 per cm-1",
    ],
    "erg / (s cm3)": ["erg s-1 cm-2 cm-1", "erg/s/cm2/cm"],
    "10 mW / (m2 nm)": ["cW/m2/nm", "cW.m-2.nm-1", "CW/M2/NM"],
    "fW / (m2 um)": ["fW/m2/um"],
    "1000 Jy": ["10**3 Jy", "10^3 Jy", "10^{3} Jy"],
    "W / m3": ["W m-2 m-1", "W/m3"],
    "mJy": ["mJy", "MJY", "millijansky"],
    "MJy": ["MJy"],
    "uJy": ["µJy", "microJy"],
}


@pytest.mark.parametrize("meaning", SPELLINGS)
def test_spellings(meaning):
    for spelling in SPELLINGS[meaning]:
        assert parse_unit(spelling).to(u.Unit(meaning)) == pytest.approx(1), spelling


@pytest.mark.parametrize(
    "text", ["", "normalized", "MJy/sr", "mag", "counts/s", "ABmag", "0 Jy", "erg/s/A", "Jy,", "10**999999999 Jy"]
)
def test_other_text_is_no_flux_unit(text):
    assert not is_flux(parse_unit(text))


def test_every_choice_on_offer_is_understood():
    assert all(is_spectral(parse_unit(name)) for name in WAVELENGTH_UNITS)
    assert all(is_flux(parse_unit(name)) or is_depth(parse_unit(name)) for name in FLUX_UNITS if name not in SHAPES)


def test_units_in_labels():
    assert split_label("flux [W/(m2 um)]") == ("flux", "W/(m2 um)")
    assert split_label("flux_err_mJy") == ("flux_err", "mJy")
    assert split_label("Wavelength in nm") == ("Wavelength", "nm")
    assert split_label("flux_ujy_weighted_mean") == ("flux_weighted_mean", "ujy")
    assert split_label("flux_W_m2_um_corrected") == ("flux_corrected", "W_m2_um")
    assert split_label("FluxmJy") == ("Flux", "mJy")
    assert split_label("flux_a_star") == ("flux_a_star", "")
    assert split_label("wave_air") == ("wave_air", "")


@given(st.text("ergWJycmsuA/ -^2.1()*e0", max_size=20) | st.text(max_size=20))
def test_any_text_gives_a_unit_or_none(text):
    assert isinstance(parse_unit(text), u.UnitBase | None)
