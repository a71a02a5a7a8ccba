"""Error bars on mocks from a grid that the forest has not seen: `python benchmarks/cross_grid.py [main] [others]`.

main    Sonora, AMES-cond, HELIOS and solar BT-Settl in all 12 ordered pairs, on GJ 570D's pixels and errors. This is
        what the model error of `robust` was tuned on. "Pooled" trains on the three other grids.
others  How it carries over to other noise levels, to 0.6-5 um, and to other grids. Here `paper` has 300 trees.

The first three grids must be installed, or in HELA_GRID_PATH.
"""

import sys
from dataclasses import replace

import numpy as np

import hela
from hela.examples import GJ570D_DISTANCE, gj570d

GRIDS = ["sonora", "ames-cond", "helios", "bt-settl"]
PRIORS = {"teff": (500, 1400), "logg": (4, 5.4), "f": (0.5, 2)}


def table(
    title: str, like: hela.Spectrum, grids: list[str], only: str = "", trees: int | None = 300, **more: object
) -> None:
    """Means over the ordered pairs, or over those that involve the grid `only`."""
    settings = {"like": like, "distance": GJ570D_DISTANCE, "wavelength_range": (1.2, 2.4), "priors": PRIORS} | more
    rows = {
        "paper": hela.compare(grids, grids, method="paper", trees=trees, **settings),
        "robust": hela.compare(grids, grids, **settings),
    }
    if not only:
        pools = {tested: [other for other in grids if other != tested] for tested in grids}
        rows["pooled"] = [hela.compare([pool], tested, **settings)[0] for tested, pool in pools.items()]
    print(f"{title}\n  {'':8}{'68% holds: Teff, log g, f':28}{'interval score':26}against paper's")
    baseline = None
    for name, pairs in rows.items():
        crossed = [pair.validation for pair in pairs if pair.train != pair.test and only in ("", pair.train, pair.test)]
        coverage, score = (
            np.mean([[getattr(each, figure)[key] for key in ("teff", "logg", "f")] for each in crossed], axis=0)
            for figure in ("coverage68", "interval_score")
        )
        baseline = score if baseline is None else baseline
        change = ", ".join(f"{ratio - 1:+.0%}" for ratio in score / baseline)
        print(
            f"  {name:8}{', '.join(f'{x:.2f}' for x in coverage):28}{', '.join(f'{x:.3g}' for x in score):26}{change}"
        )


def main() -> None:
    table("GJ 570D's pixels and errors", gj570d(), GRIDS, trees=None)


def others() -> None:
    like = gj570d()
    table("Its resolution not given", replace(like, resolution=None), GRIDS)
    for factor in (0.2, 5):
        table(f"Errors times {factor}", replace(like, error=like.error * factor), GRIDS)
    # No bundled observation is this wide, so a BT-Settl model stands in for one, at a peak signal-to-noise of 100.
    grid = hela.load_grid("bt-settl")
    (surface,) = grid.flux[(grid.parameters == [800, 5, 0, 0]).all(axis=1)]
    flux = surface * like.flux.max() / surface.max()
    wide = hela.Spectrum(grid.wavelength, flux, np.hypot(0.002 * flux.max(), 0.01 * flux), calibration_error=0.04)
    table(
        "0.6-5 um: HELIOS, BT-Settl, ATMO2020++", wide, ["helios", "bt-settl", "atmo2020pp"], wavelength_range=(0.6, 5)
    )
    table("Pairs with Sonora Diamondback, 900-1400 K", like, [*GRIDS, "sonora-diamondback"], only="sonora-diamondback")
    table("Pairs with ATMO2020++", like, [*GRIDS, "atmo2020pp"], only="atmo2020pp")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("main", "others"):
        {"main": main, "others": others}[name]()
