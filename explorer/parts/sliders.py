"""A slider for each parameter of a simulator."""

import math
from collections.abc import Callable, Mapping, Sequence

import panel_material_ui as mui

from hela.plots.labels import title_of
from hela.plots.palette import parameter_colors
from hela.simulators.parameter import Parameter

from .layout import column

_STEPS = 100


class Sliders:
    def __init__(self, moved: Callable[[], None], *, while_dragging: bool) -> None:
        self._moved, self._event = moved, "value" if while_dragging else "value_throttled"
        self._parameters: Sequence[Parameter] = ()
        self._widgets: dict[str, mui.FloatSlider] = {}
        self.layout = column(weight=None, gap="2px")

    @property
    def values(self) -> dict[str, float]:
        return {name: widget.value for name, widget in self._widgets.items()}

    def show(self, parameters: Sequence[Parameter], start: Mapping[str, float]) -> None:
        """Sliders for other parameters begin at `start`, or else in the middle."""
        if parameters == self._parameters:
            return
        self._parameters, self._widgets = parameters, {}
        colors = parameter_colors([each.name for each in parameters])
        for each in parameters:
            digits = -math.floor(math.log10((each.high - each.low) / _STEPS or 1))
            value = round(start.get(each.name, (each.low + each.high) / 2), digits)
            self._widgets[each.name] = mui.FloatSlider(
                label=title_of(each.name),
                description=f"From {each.low:g} to {each.high:g}. The arrow keys move it too.",
                start=each.low,
                end=each.high,
                step=10.0**-digits,
                value=min(max(value, each.low), each.high),
                format="0" + f".{'0' * digits}" * (digits > 0),
                size="small",
                margin=(0, 8),
                sizing_mode="stretch_width",
                sx={"color": colors[each.name]},
            )
            self._widgets[each.name].param.watch(lambda _: self._moved(), self._event)
        self.layout.objects = list(self._widgets.values())

    def move(self, values: Mapping[str, float]) -> None:
        for name, widget in self._widgets.items():
            widget.value = min(max(values.get(name, widget.value), widget.start), widget.end)
