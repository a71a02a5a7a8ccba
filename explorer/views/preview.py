"""How a file was read, with pickers to correct it."""

from dataclasses import replace
from functools import partial
from typing import Any

from hela import plots
from hela.errors import InputError
from hela.spectra.reading import Reading, SpectrumFile

from ..parts.canvas import Strip
from ..parts.fields import Choice, Fields
from ..parts.layout import Figure, card, row, screen
from ..parts.markup import Markup
from ..state.form import COLUMNS
from ..state.jobs import Job
from ..state.session import Session

_UNSET = "-"
_PICKERS = {
    "wavelength_column": ("Wavelength column", "The column that holds the wavelengths."),
    "flux_column": ("Flux column", "The column that holds the flux, or the transit depth."),
    "error_column": ("Error column", "The 1-sigma errors. Without one, give a signal-to-noise ratio."),
    "wavelength_unit": ("Wavelength unit", "The unit of the file's wavelengths."),
    "flux_unit": (
        "Flux unit",
        "F_lambda and F_nu stand for a flux on an arbitrary scale, to be calibrated on J, H, Ks.",
    ),
    "bad_flags": ("Flags of bad pixels", "Which values in the file's column of flags mark the pixels to leave out."),
}


class PreviewView:
    def __init__(self, session: Session) -> None:
        self._session, self._fields = session, Fields(session)
        self._asked: Any = None
        self._reading, self._trouble = Reading(), ""
        self._pickers = {key: Choice(session, *texts, partial(self._pick, key)) for key, texts in _PICKERS.items()}
        snr = self._fields.text(
            "snr", "Signal-to-noise ratio", "Of one pixel. It replaces the error column.", "from the errors"
        )
        self._verdict = Markup(
            session, "preview", {"retrieve": lambda _: session.train(), "cancel": self._cancel}, min_height=41
        )
        self._details, self._spectrum = Markup(session, "file"), Strip(session, "preview")
        self._figure = Figure(session, "Spectrum as read", self._spectrum, weight=1.3)
        pickers = row(*(picker.widget for picker in self._pickers.values()), snr, weight=None)
        self.layout = screen(
            card(self._verdict, pickers, weight=None, gap="16px", padding="12px 14px"),
            self._figure.card,
            card(self._details, overflow="auto", padding="12px 14px"),
        )

    def refresh(self) -> None:
        session, form, file = self._session, self._session.form, self._session.form.subject.file
        if file is None:
            session.view = "retrieve"
            return
        if self._asked != form:
            if self._asked is None or self._asked.subject is not form.subject:
                self._reading, self._trouble = Reading(), ""
            self._asked = form
            session.in_background("preview", partial(self._read, file), self._keep, "Reading the file")
        reading, columns = self._reading, {name: name for name in file.column_names}
        read = dict(zip(COLUMNS, reading.roles or (), strict=False))
        read |= {"wavelength_unit": reading.wavelength_unit, "flux_unit": reading.flux_unit}
        units = {"wavelength_unit": file.WAVELENGTH_UNITS, "flux_unit": file.FLUX_UNITS, "bad_flags": file.BAD_FLAGS}
        for key, picker in self._pickers.items():
            value = form[key] or (None if key in COLUMNS and form[COLUMNS[0]] else read.get(key)) or _UNSET
            options = {str(name): name for name in (*units.get(key, columns), value) if name != _UNSET}
            blank = {"error_column": "None", "bad_flags": "As the file says"}.get(key, "Choose…")
            picker.show(({blank: _UNSET} if value == _UNSET or key == "error_column" else {}) | options, value)
        self._pickers["bad_flags"].widget.visible = bool(file.flag_columns)
        self._fields.refresh()
        is_busy = "preview" in session.jobs.running
        self._verdict.fill(
            file=file, form=form, reading=reading, trouble=self._trouble or reading.question, is_busy=is_busy
        )
        self._details.fill(file=file, reading=reading, rows=file.first_rows(7))
        spectrum, window = reading.spectrum, self._spectrum.window
        quantity = "Transmission" if form.mode == "ccf" else "Flux"
        self._spectrum.show(plots.observed, spectrum, quantity=quantity, window=window)
        self._figure.caption("" if spectrum else "It appears once the file can be read")

    def _read(self, file: SpectrumFile, _: Job) -> tuple[Reading, str]:
        try:
            return file.preview(**self._asked.reading()), ""
        except InputError as problem:
            return replace(self._reading, spectrum=None), str(problem)

    def _keep(self, outcome: tuple[Reading, str]) -> None:
        self._reading, self._trouble = outcome

    def _pick(self, key: str, value: str) -> None:
        """The reader takes the three columns together, so choosing one settles the others as they are shown."""
        shown = {each: self._pickers[each].value for each in COLUMNS if key in COLUMNS} | {key: value}
        self._session.edit(self._session.form.filled({k: "" if text == _UNSET else text for k, text in shown.items()}))

    def _cancel(self, _: str) -> None:
        session = self._session
        session.view = "retrieve"
        if session.run and session.run.plan.subject is not session.form.subject:
            session.edit(session.run.form)
