"""Text, lists and buttons as one light component. Its templates escape whatever they are given."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import param
from jinja2 import Environment, FileSystemLoader
from panel.custom import JSComponent

from hela.grids.catalogue import format_size
from hela.plots.labels import interval_of, number, title_of
from hela.simulators.parameter import label_of, rounded, unit_of

from ..state.session import Session

_HERE = Path(__file__).parent
_STYLE = (_HERE / "markup.css").read_text(encoding="utf-8")
_templates = Environment(
    loader=FileSystemLoader(_HERE.parent / "templates"), autoescape=True, trim_blocks=True, auto_reload=False
)
_templates.globals.update(
    {each.__name__: each for each in (format_size, interval_of, label_of, number, rounded, title_of, unit_of)}
)

Action = Callable[[str], object]
"""Takes the clicked element's data-value, which comes from the browser and so is only ever looked up."""


class Markup(JSComponent):
    html = param.String()

    _esm = (_HERE / "markup.js").read_text(encoding="utf-8")

    def __init__(
        self, session: Session, template: str, actions: Mapping[str, Action] | None = None, **layout: Any
    ) -> None:
        super().__init__(**{"margin": 0, "sizing_mode": "stretch_width", "stylesheets": [_STYLE], **layout})
        self._session, self._template, self._actions = (
            session,
            _templates.get_template(f"{template}.html"),
            actions or {},
        )

    def fill(self, **context: Any) -> None:
        self.html = self._template.render(**context)

    def download(self, name: str, content: bytes) -> None:
        self._send_msg({"name": name, "content": content})

    def _handle_msg(self, data: Any) -> None:
        with self._session.guarded():
            if action := self._actions.get(data["action"]):
                action(str(data["value"]))
