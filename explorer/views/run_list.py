"""The fit check's remarks, the runs so far, and what was assumed."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from hela.retrieval.posterior import Posterior
from hela.retrieval.retriever import Result

from ..parts.layout import card
from ..parts.markup import Action, Markup
from ..sidebar.masks import written_mask
from ..state.runs import Run
from ..state.session import Session

_summaries: WeakKeyDictionary[Posterior, dict[str, dict[str, float]]] = WeakKeyDictionary()


def summary_of(posterior: Posterior) -> dict[str, dict[str, float]]:
    """Kept, because the page asks at every step of a progress bar."""
    if posterior not in _summaries:
        _summaries[posterior] = posterior.summary()
    return _summaries[posterior]


class RunList:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._list = Markup(
            session, "runs", {"open": self._on_run(session.reopen), "pin": self._on_run(session.toggle_pin)}
        )
        self.layout = card(self._list, overflow="hidden auto")

    def refresh(self, result: Result | None) -> None:
        session, colors = self._session, self._session.colors()
        self._list.fill(
            result=result,
            session=session,
            colors={run: colors[label] for label, run in session.shown.items()},
            summary_of=summary_of,
            written_mask=written_mask,
        )

    def _on_run(self, act: Callable[[Run], object]) -> Action:
        return lambda number: [act(run) for run in self._session.history if str(run.number) == number]
