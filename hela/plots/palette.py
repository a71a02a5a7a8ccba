"""One colour a parameter and one a grid: Tol's and Okabe and Ito's, which colour-blind readers can tell apart."""

from collections.abc import Mapping, Sequence
from itertools import chain, cycle

INK = "#1f2733"
MUTED = "#667085"
HIGHLIGHT = "#c1123a"
"""The explorer's dark theme replaces these three. Every other colour suits both themes."""

_GRIDS = {
    "sonora": "#2b83c6",
    "ames-cond": "#e69f00",
    "helios": "#009e73",
    "bt-settl": "#cc79a7",
    "sonora-diamondback": "#d55e00",
    "sonora-cholla": "#8a6fd1",
    "atmo2020pp": "#45a9e2",
    **dict.fromkeys(("auto", "bt-settl+sonora-diamondback+atmo2020pp"), "#999933"),
}
_SPARE = ("#2b83c6", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#8a6fd1", "#999933")
_PARAMETER_COLORS = ("#cc6677", "#44aa99", "#8a6fd1", "#aaa233", "#6699cc", "#aa4499", "#ee8866", "#558855")
_PARAMETERS = {"teff": 0, "temperature": 0, "logg": 1, "f": 2, "feh": 3, "log_metallicity": 3, "vsys": 4, "delta_kp": 5}


def parameter_colors(names: Sequence[str]) -> dict[str, str]:
    return _assigned(
        {name: _PARAMETER_COLORS[_PARAMETERS[name]] if name in _PARAMETERS else None for name in names},
        _PARAMETER_COLORS,
    )


def series_colors(grids: Mapping[str, str]) -> dict[str, str]:
    """From each series' label and its grid's name. A grid's second series takes a spare colour."""
    wanted = {label: _GRIDS.get(grid) for label, grid in grids.items()}
    # Two blues would be too alike.
    return _assigned(wanted, _SPARE[1:] if "atmo2020pp" in grids.values() else _SPARE)


def _assigned(wanted: Mapping[str, str | None], spare: Sequence[str]) -> dict[str, str]:
    unclaimed = chain((color for color in spare if color not in wanted.values()), cycle(spare))
    colors: dict[str, str] = {}
    for label, color in wanted.items():
        colors[label] = color if color and color not in colors.values() else next(unclaimed)
    return colors
