"""Compute the default grid's CCF-sequences from the line list, as `sequences.npz` beside this script."""

from hela.highres.instrument import Pixels
from hela.highres.sequences import build_grid
from hela.highres.setup import Instrument, Planet
from hela.highres.store import SHIPPED, save_grid

if __name__ == "__main__":
    save_grid(build_grid(Planet(), Instrument(), Pixels.of(Instrument())), SHIPPED)
