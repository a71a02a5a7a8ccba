"""The sidebar: its sections, over the buttons that start and stop work."""

from ..parts.fields import Fields
from ..parts.layout import column, row
from ..parts.markup import Markup
from ..state.session import Session
from .advanced import Advanced
from .grids import GridList
from .masks import Masks
from .observation import Observation

_METHODS = {"Robust (real data)": "robust", "Paper (as published)": "paper", "Ideal (the grid is true)": "ideal"}
_METHOD_TIP = (
    "Robust allows for the models being wrong, and suits real data. Paper is the published recipe, and is slow. "
    "Ideal takes the grid as the truth, for planning observations."
)


class Sidebar:
    def __init__(self, session: Session) -> None:
        self._session, self._fields = session, Fields(session)
        advanced = Advanced(session)
        self._sections = Observation(session), GridList(session), Masks(session), advanced
        method = row(self._fields.choice("method", "Method", _METHOD_TIP, _METHODS), advanced.button, weight=None)
        *upper, lower = (section.layout for section in self._sections)
        actions = {"train": lambda _: session.train(), "stop": lambda _: session.jobs.stop(), "live": self._toggle_live}
        # Apart from the progress, whose redrawing would swallow a click on Stop.
        self._buttons, self._progress = Markup(session, "train", actions), Markup(session, "progress")
        self.layout = column(
            column(*upper, method, lower, gap="14px", padding="16px 14px 10px", overflow="hidden auto"),
            column(
                self._buttons,
                self._progress,
                weight=None,
                gap="6px",
                padding="10px 14px 8px",
                border_top="1px solid var(--mui-palette-divider)",
            ),
            weight=None,
            gap="0",
            height="calc(100vh - 48px)",
        )

    def refresh(self) -> None:
        session = self._session
        for part in (self._fields, *self._sections):
            part.refresh()
        jobs = list(session.jobs.running.values())
        self._buttons.fill(is_busy=bool(jobs), is_live=session.is_live)
        self._progress.fill(job=jobs[-1] if jobs else None, session=session)

    def _toggle_live(self, _: str) -> None:
        self._session.is_live = not self._session.is_live
