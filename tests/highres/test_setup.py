import astropy.units as u
import pytest

from hela import InputError
from hela.highres.setup import Conventions, Instrument, Planet


def test_defaults_are_kelt9b():
    assert Planet().radius_ratio == pytest.approx(0.08228, rel=1e-4)
    assert Planet().limb_speed == pytest.approx(6.6, abs=0.05)


def test_every_field_has_help():
    assert all(each.doc for setup in (Planet, Instrument, Conventions) for each in setup.options().values())


def test_equal_settings_are_equal_however_they_are_typed():
    assert (
        len({Instrument(coverage=[0.4, 0.5], resolution=80_000), Instrument(resolution="8e4", coverage=(0.4, 0.5))})
        == 1
    )
    assert Instrument(noise=900).noise == [900.0]
    assert Planet(period=48 * u.hour) == Planet(period=2) != Planet()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Planet(mass=-1), "mass"),
        (lambda: Planet(mass=float("nan")), "mass"),
        (lambda: Planet(radius="big"), "radius"),
        (lambda: Planet(star_radius=0.2), "half the size"),
        (lambda: Planet(period=0.25), "half the orbit"),
        (lambda: Instrument(coverage=(387, 691)), "coverage"),
        (lambda: Instrument(coverage=(0.6, 0.5)), "lower end first"),
        (lambda: Instrument(noise=(1000, 2000)), "one noise value"),
        (lambda: Conventions(medium="water"), "auto, air, vacuum"),
    ],
)
def test_bad_settings_are_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
