"""The range of wavelengths, and the masks within it."""

from dataclasses import replace

from hela.plots.marks import Span
from hela.spectra.sampling import covers_a_pixel

from ..parts.fields import Fields, text_input
from ..parts.layout import column, row
from ..parts.markup import Markup
from ..state import typed
from ..state.form import BLUE_MASK
from ..state.session import Session

TELLURIC = {
    "emission": ((1.11, 1.16), (1.35, 1.42), (1.8, 1.95)),
    "ccf": ((0.586, 0.6), (0.627, 0.633), (0.646, 0.658), (0.686, 0.695)),
}
"""Bands of water and oxygen in the Earth's air, in um."""
_RANGE_TIP = "The wavelengths to use, such as 0.8 to 2.4. Leave it empty to use them all."
_MASK_TIP = "Wavelengths to leave out: type 1.35 to 1.42 and press Enter, or drag across the spectrum."


class Masks:
    def __init__(self, session: Session) -> None:
        self._session, self._fields = session, Fields(session)
        self._typed = text_input("Add mask (µm)", _MASK_TIP, "from to")
        self._typed.param.watch(lambda event: self._add(event.new), "value")
        self._chips = Markup(session, "masks", {"remove": self._remove, "preset": self._add_preset})
        inputs = row(self._fields.text("range", "Range (µm)", _RANGE_TIP, "all"), self._typed, weight=None)
        self.layout = column(inputs, self._chips, weight=None, gap="8px")

    def refresh(self) -> None:
        form = self._session.form
        self.layout.visible = form.mode != "dataset"
        self._fields.refresh()
        offers = {name: masks for name, masks in self._presets().items() if not set(masks) <= set(form.masks)}
        self._chips.fill(masks={str(mask): written_mask(mask) for mask in form.masks}, offers=offers)

    def _presets(self) -> dict[str, tuple[Span, ...]]:
        mode = self._session.form.mode
        blue: dict[str, tuple[Span, ...]] = {"Mask below 1.2 µm": (BLUE_MASK,)} if mode == "emission" else {}
        presets, run = blue | {"Mask telluric bands": TELLURIC.get(mode, ())}, self._session.run
        if not (run and run.result.spectrum and run.plan.subject is self._session.form.subject):
            return presets
        wavelength = run.result.spectrum.wavelength  # a mask that covers none of them would be refused
        return {
            name: tuple(each for each in masks if covers_a_pixel(each, wavelength)) for name, masks in presets.items()
        }

    def _add(self, text: str) -> None:
        if text.strip():
            with self._session.guarded():
                self._session.add_masks(typed.span(text, "A mask"))
                self._session.jobs.schedule(lambda: self._typed.param.update(value=""))

    def _add_preset(self, name: str) -> None:
        self._session.add_masks(*self._presets().get(name, ()))

    def _remove(self, key: str) -> None:
        form = self._session.form
        self._session.edit(replace(form, masks=tuple(mask for mask in form.masks if str(mask) != key)))


def written_mask(mask: Span) -> str:
    return f"below {mask[1]:g} µm" if mask[0] <= 0 else f"{mask[0]:g}–{mask[1]:g} µm"
