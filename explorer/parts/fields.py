"""Inputs that are bound to the form's fields."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import panel_material_ui as mui

from ..state.session import Session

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
    """A drop-down list that calls `chosen` for the user's choices only."""

    def __init__(self, label: str, tip: str, chosen: Callable[[Any], None]) -> None:
        self.widget = mui.Select(label=label, description=tip, **_COMPACT)
        self._value: Any = None
        self.widget.param.watch(lambda event: None if event.new == self._value else chosen(event.new), "value")

    def show(self, options: Mapping[str, Any], value: Any) -> None:
        self._value = value
        if (self.widget.options, self.widget.value) != (options, value):
            self.widget.param.update(options=dict(options), value=value)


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

    def choice(self, key: str, label: str, tip: str, options: Mapping[str, str]) -> mui.Select:
        """The first option is the default."""
        default = next(iter(options.values()))
        choice = Choice(label, tip, lambda value: self._session.fill(key, "" if value == default else value))
        self._choices[key] = choice, options
        self.refresh()
        return choice.widget

    def refresh(self) -> None:
        form = self._session.form
        for key, widget in self._texts.items():
            widget.value = form[key]
        for key, (choice, options) in self._choices.items():
            choice.show(options, form[key] if form[key] in options.values() else next(iter(options.values())))
