"""The settings that are rarely changed. Their inputs are built when they are first asked for."""

from functools import partial
from typing import Any

from hela.highres.setup import Conventions, Instrument, Planet
from hela.options import help_of
from hela.plots.labels import title_of
from hela.request import DwarfRequest
from hela.simulators.models.transit import LIMITS

from ..parts.fields import Fields
from ..parts.layout import column, row
from ..parts.markup import Markup
from ..state import typed
from ..state.session import Session

_PRIOR_TIP = "A range, such as {}, frees it. One number fixes it. Empty means the default, shown in grey."
_FOREST = (
    ("trees", "Trees", "More trees give smoother posteriors, and take longer.", "automatic"),
    ("simulations", "Simulations", "How many simulated observations the forest learns from.", "automatic"),
    ("seed", "Seed", "The same seed gives the same result.", "0"),
)
_RESOLUTION = (
    "resolution",
    "Resolving power",
    "Wavelength / FWHM of your spectrum. Sharper models are blurred to it.",
    "from the file",
)
_RADIUS = "radius", "Radius (R_Jup)", "The radius at f = 1. Setting it or f gives the uniform prior.", "from evolution"
_SWITCHES = {
    "emission": (
        "any_flux",
        "Accept any flux scale",
        "Retrieve a flux that no brown dwarf could have at that distance.",
    ),
    "ccf": (
        "direct",
        "Retrieve on pixels (control)",
        "Use the pixels of 400-410 nm in place of the CCFs: the paper's negative control.",
    ),
}


class Advanced:
    def __init__(self, session: Session) -> None:
        self._session, self._fields, self._is_open = session, Fields(session), False
        self._built_for: Any = None
        self.button = Markup(
            session, "advanced", {"advanced": self._toggle}, sizing_mode="fixed", width=96, height=32, align="end"
        )
        self._switch = Markup(session, "switch", {key: partial(session.toggle, key) for key, *_ in _SWITCHES.values()})
        self.layout = column(weight=None, gap="12px")

    def refresh(self) -> None:
        form = self._session.form
        self.button.fill(is_open=self._is_open)
        self.layout.visible = self._is_open
        if self._is_open:
            if self._built_for != (form.mode, form.grids):
                self._built_for, self._fields = (form.mode, form.grids), Fields(self._session)
                self.layout.objects = self._inputs()
            self._switch.fill(switch=_SWITCHES.get(form.mode), form=form)
            self._fields.refresh()

    def _toggle(self, _: str) -> None:
        self._is_open = not self._is_open
        self._session.touch()

    def _inputs(self) -> list[Any]:
        form, text = self._session.form, self._fields.text
        groups = {"Priors": [self._prior(name, default) for name, default in form.default_priors().items()]}
        if form.mode == "emission":
            groups["Object and instrument"] = [text(*_RADIUS), text(*_RESOLUTION)]
            tracks = DwarfRequest.options()["evolution"]
            choices = {choice: choice for choice in tracks.objects}
            groups["Priors"].append(self._fields.choice("evolution", "Evolution", help_of(tracks), choices))
        if form.mode == "ccf":
            groups |= {kind.__name__: self._setup(kind) for kind in (Planet, Instrument, Conventions)}
        groups["Forest"] = [text(*each) for each in _FOREST]
        parts: list[Any] = []
        for title, inputs in filter(lambda group: group[1], groups.items()):
            parts.append(heading := Markup(self._session, "section"))
            heading.fill(title=title)
            parts += [row(*inputs[start : start + 2], weight=None) for start in range(0, len(inputs), 2)]
        return [*parts, self._switch]

    def _prior(self, name: str, default: Any) -> Any:
        example = typed.written(LIMITS.get(name, default if isinstance(default, tuple) else (-0.5, 0.5)))
        return self._fields.text(f"priors.{name}", title_of(name), _PRIOR_TIP.format(example), typed.written(default))

    def _setup(self, kind: Any) -> list[Any]:
        inputs: list[Any] = []
        for name, option in kind.options().items():
            described = f"{kind.__name__.lower()}.{name}", option.label, help_of(option)
            if choices := getattr(option, "objects", None):
                inputs.append(self._fields.choice(*described, {choice: choice for choice in choices}))
            else:
                inputs.append(self._fields.text(*described, typed.written(option.default or "from the file")))
        return inputs
