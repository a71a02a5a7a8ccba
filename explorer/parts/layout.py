"""Rows, columns and cards that share out their parent's room by weight."""

from typing import Any

import panel as pn

from hela.export import figure_bytes
from hela.export.folder import file_stem

from ..state.session import Session
from ..theme import themed
from .canvas import Canvas
from .markup import Action, Markup

GAP = "10px"
_NO_SCROLL_BUTTON = ".scroll-button { display: none; }"  # unseen, but it would take a gap
CARD = {
    "background": "var(--mui-palette-background-paper)",
    "border": "1px solid var(--mui-palette-divider)",
    "border-radius": "8px",
    "padding": "6px 10px",
    "gap": "0",
}


def column(*children: Any, weight: float | None = 1, **styles: str) -> pn.Column:
    """A `weight` of None makes it as tall as its content."""
    return _box(pn.Column, children, weight, styles)


def row(*children: Any, weight: float | None = 1, **styles: str) -> pn.Row:
    return _box(pn.Row, children, weight, styles)


def card(*children: Any, weight: float | None = 1, **styles: str) -> pn.Column:
    return column(*children, weight=weight, **CARD | styles)


def screen(*children: Any) -> pn.Column:
    """As tall as the window has room for, below the header."""
    return column(*children, weight=None, height="calc(100vh - 68px)", min_height="620px")


def dim(box: Any, is_stale: bool) -> None:
    box.styles = {**box.styles, "opacity": "0.5" if is_stale else "1"}


class Figure:
    """A card of canvases, under a title with their key and the buttons that save them."""

    def __init__(
        self,
        session: Session,
        title: str,
        *canvases: Canvas,
        weight: float = 1,
        actions: dict[str, Action] | None = None,
    ) -> None:
        self._session, self.title, self._canvases = session, title, canvases
        self._heading = Markup(session, "heading", {"save": self._save, **(actions or {})}, height=26)
        self.card = card(self._heading, *(canvas.pane for canvas in canvases), weight=weight)

    def caption(self, hint: str = "", *, is_stale: bool = False, **context: Any) -> None:
        chart = self._canvases[0].chart
        legend = [(label, themed(color, self._session.is_dark)) for label, color in (chart.legend if chart else ())]
        self._heading.fill(title=self.title, hint=hint, legend=legend, can_save=chart is not None, **context)
        dim(self.card, is_stale)

    def _save(self, file_format: str) -> None:
        charts = [chart for canvas in self._canvases if (chart := canvas.drawn())]
        name = f"{file_stem(self.title).lower()}.{file_format}"
        if charts:
            self._session.in_background(
                f"save {name}",
                lambda _: figure_bytes(charts, file_format),
                lambda content: self._heading.download(name, content),
                "Drawing the figure",
            )


def _box(kind: Any, children: tuple[Any, ...], weight: float | None, styles: dict[str, str]) -> Any:
    own = {"gap": GAP, "min-width": "0", "min-height": "0", "flex": "none" if weight is None else f"{weight} 1 0"}
    own |= {name.replace("_", "-"): value for name, value in styles.items()}
    return kind(
        *children,
        margin=0,
        sizing_mode="stretch_width" if weight is None else "stretch_both",
        styles=own,
        stylesheets=[_NO_SCROLL_BUTTON],
    )
