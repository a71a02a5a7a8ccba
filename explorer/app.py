"""One visitor's page: a sidebar and views, which all redraw from the session when it changes."""

from collections.abc import Callable
from typing import Any, Protocol, cast

import panel as pn
import panel_material_ui as mui
from bokeh.themes import Theme
from panel.io.location import Location
from panel.util import edit_readonly

from .parts.layout import column
from .parts.markup import Markup
from .parts.pacing import Pacer
from .sidebar.sidebar import Sidebar
from .state.address import form_of, query_of
from .state.form import Form
from .state.session import Session
from .theme import PAGE, SIDEBAR_WIDTH, THEMES
from .views.browse import BrowseView
from .views.compare import CompareView
from .views.export import ExportView
from .views.preview import PreviewView
from .views.retrieve import RetrieveView
from .views.validate import ValidateView


class View(Protocol):
    layout: Any

    def refresh(self) -> None:
        """Bring the page in line with the session, at little cost if it already is."""


VIEWS: dict[str, Callable[[Session], View]] = {
    "retrieve": RetrieveView,
    "compare": CompareView,
    "validate": ValidateView,
    "browse": BrowseView,
    "export": ExportView,
    "preview": PreviewView,
}


class Explorer:
    def __init__(self, document: Any) -> None:
        pacer = Pacer(document)
        self._location = cast(Location, pn.state.location)
        session = self.session = Session(Form.of_example("gj570d"), pacer.schedule)
        self._tabs = Markup(session, "tabs", {"view": self._open})
        self._alert = Markup(session, "alert", {"dismiss": lambda _: session.complain("")}, styles=_FLOATING)
        self._views: dict[str, View] = {}
        self._slots = {name: column(weight=None, padding="10px", min_width="880px") for name in VIEWS}
        with session.guarded():
            session.form = form_of(self._location.search)
            session.forms[session.form.subject] = session.form
            session.is_waiting = True
            pacer.schedule(session.train)  # once the page has loaded, which training would slow
        document.theme = Theme(json={"attrs": {"Axis": {}}})  # tells the page to leave the axes' styles alone
        self._sidebar = Sidebar(session)
        self.page = mui.Page(
            header=[self._tabs],
            sidebar=[self._sidebar.layout],
            main=[*self._slots.values(), self._alert],
            meta_title="HELA Explorer",
            sidebar_width=SIDEBAR_WIDTH,
            sidebar_variant="permanent",
            sidebar_resizable=False,
            theme_config=THEMES,
            sx=PAGE,
        )
        with edit_readonly(self.page):
            self.page.busy = False  # following the server's, it would walk the whole document at every event
        self.page.param.logo.class_ = type(None)  # a logo is read from a path, which no browser may give
        self.page.param.watch(lambda event: session.param.update(is_dark=event.new), "dark_theme")
        session.is_dark = self.page.dark_theme
        self._refresh()
        session.param.watch(lambda *_: pacer.wake(), list(session.param), onlychanged=False)
        pn.state.onload(lambda: pacer.begin(self._refresh))
        document.on_event("connection_lost", lambda _: session.jobs.stop())
        document.on_session_destroyed(lambda _: session.jobs.stop(), lambda _: pacer.end())

    def _open(self, view: str) -> None:
        if view in VIEWS:
            self.session.view = view

    def _refresh(self) -> None:
        session = self.session
        if session.view not in self._views:
            self._views[session.view] = VIEWS[session.view](session)
        self._views[session.view].refresh()
        for name, slot in self._slots.items():
            slot.visible = name == session.view
            if slot.visible and not slot.objects:
                slot.objects = [self._views[name].layout]
        self._sidebar.refresh()
        self._tabs.fill(current=session.view)
        self._alert.fill(problem=session.problem)
        self._location.search = query_of(session.form)


_FLOATING = {
    "position": "fixed",
    "bottom": "18px",
    "left": f"{SIDEBAR_WIDTH + 60}px",
    "width": "min(720px, 60vw)",
    "z-index": "100",
}
