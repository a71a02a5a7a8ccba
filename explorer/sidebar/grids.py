"""The grids that there are, those that can be downloaded, and the CCF grid's species."""

from functools import partial

from hela.grids.catalogue import list_grids
from hela.grids.download import fetch_grid
from hela.grids.importing import Installed
from hela.highres.setup import SELECTIONS
from hela.plots.palette import series_colors
from hela.request import AUTO

from ..parts.markup import Markup
from ..state.form import CCF, GridChoice
from ..state.session import Session


def ready_grids(session: Session) -> dict[GridChoice, str]:
    """The brown-dwarf grids at hand, with their titles."""
    listed: dict[GridChoice, str] = {entry.name: entry.title for entry in session.catalogue if entry.ready}
    return listed | {grid: grid.title or grid.name for grid in session.uploaded_grids}


def color_of(grid: GridChoice) -> str:
    return series_colors({"": grid if isinstance(grid, str) else grid.name})[""]


class GridList:
    def __init__(self, session: Session) -> None:
        self._session, self._choices = session, dict[str, GridChoice]()
        actions = {"grid": self._toggle, "fetch": self._fetch, "species": self._toggle_species}
        self.layout = Markup(session, "grids", actions | {"pooled": partial(session.toggle, "pooled")})

    def refresh(self) -> None:
        session, form = self._session, self._session.form
        titles = ready_grids(session) | {AUTO: "Auto (any M, L or T dwarf)"}
        absent = [entry for entry in session.catalogue if not entry.ready]
        # A link or a saved result may name a grid that is not here. It is listed, so that it can be unticked.
        titles |= {
            grid: grid if isinstance(grid, str) else f"{grid.name} (as saved)"
            for grid in form.grids
            if grid not in (*titles, CCF)
        }
        titles[CCF] = "CCF grid (transits)"
        self._choices = {grid if isinstance(grid, str) else f"upload {id(grid)}": grid for grid in titles}
        grids = [(key, titles[grid], grid in form.grids, color_of(grid)) for key, grid in self._choices.items()]
        self.layout.visible = form.mode != "dataset"
        self.layout.fill(grids=grids, absent=absent, form=form, selections=SELECTIONS, jobs=session.jobs.running)

    def _toggle(self, key: str) -> None:
        if key in self._choices:
            self._session.toggle_grid(self._choices[key])

    def _toggle_species(self, name: str) -> None:
        chosen = set(self._session.form.selections) ^ {name}
        self._session.fill("species", " ".join(each for each in SELECTIONS if each in chosen))

    def _fetch(self, name: str) -> None:
        self._session.complain("")
        self._session.in_background(
            f"fetch {name}", lambda job: fetch_grid(name, progress=job.progress), self._fetched, "Connecting"
        )

    def _fetched(self, installed: Installed) -> None:
        session = self._session
        session.catalogue = list_grids()
        if session.form.mode == "emission" and installed.path.stem not in session.form.grids:
            session.toggle_grid(installed.path.stem)
