"""Inputs that are bound to the form's fields."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import panel_material_ui as mui

from ..state.session import Session
from .markup import Markup

_COMPACT: dict[str, Any] = {"size": "small", "margin": 0, "sizing_mode": "stretch_width", "styles": {"min-width": "0"}}


def text_input(label: str, tip: str, placeholder: str = "") -> mui.TextInput:
    return mui.TextInput(label=label, description=tip, placeholder=placeholder, max_length=200, **_COMPACT)


def numbered(labels: Iterable[str]) -> dict[str, int]:
    """Options whose values are their places. A label that repeats gets its place too."""
    options: dict[str, int] = {}
    for index, label in enumerate(labels):
        options[label + f" ({index + 1})" * (label in options)] = index
    return options


class Choice:
    """A drop-down list. It is the browser's own, because Material's does not open from the keyboard before 0.18."""

    def __init__(self, session: Session, label: str, tip: str, chosen: Callable[[Any], None]) -> None:
        self.widget = Markup(session, "choice", {"choose": self._choose}, height=33, align="end")
        self.value: Any = None
        self._label, self._tip, self._chosen = label, tip, chosen
        self._options: Mapping[str, Any] = {}

    def show(self, options: Mapping[str, Any], value: Any) -> None:
        self._options, self.value = options, value
        self.widget.fill(label=self._label, tip=self._tip, options=options, value=value)

    def _choose(self, place: str) -> None:
        for value in [value for index, value in enumerate(self._options.values()) if str(index) == place]:
            self._chosen(value)


class Fields:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._texts: dict[str, mui.TextInput] = {}
        self._choices: dict[str, tuple[Choice, Mapping[str, str]]] = {}

    def text(self, key: str, label: str, tip: str, placeholder: str = "") -> mui.TextInput:
        widget = self._texts[key] = text_input(label, tip, placeholder)
        widget.value = self._session.form[key]
        widget.param.watch(lambda event: self._session.fill(key, event.new), "value")
        return widget

    def choice(self, key: str, label: str, tip: str, options: Mapping[str, str]) -> Markup:
        """The first option is the default."""
        default = next(iter(options.values()))
        choice = Choice(
            self._session, label, tip, lambda value: self._session.fill(key, "" if value == default else value)
        )
        self._choices[key] = choice, options
        self.refresh()
        return choice.widget

    def refresh(self) -> None:
        form = self._session.form
        for key, widget in self._texts.items():
            widget.value = form[key]
        for key, (choice, options) in self._choices.items():
            choice.show(options, form[key] if form[key] in options.values() else next(iter(options.values())))
