"""Which spectrum, how far away and how bright."""

from collections.abc import Callable
from typing import Any

import panel_material_ui as mui

from ..parts.fields import Choice, Fields, numbered
from ..parts.layout import column, row
from ..parts.markup import Markup
from ..state.form import BANDS
from ..state.opening import MAX_UPLOAD_BYTES, open_files
from ..state.session import Session

_UPLOAD_TIP = (
    "Choose or drop a spectrum (FITS, VOTable, CSV, text), a grid file, a saved result, or a HELA dataset's .json "
    "together with its .npy files."
)
_DISTANCE_TIP = "In parsecs, with its error if you like: 5.84 ± 0.03. Leave it empty to fit the shape alone."
_BAND_TIP = "The 2MASS {} magnitude and its error, such as 15.32 0.05. The flux is scaled to the bands that you give."
_ROW_TIP = "The row to retrieve, from 1: of the .npy file of observations if you open one, or else of the test set."


class FileInput(mui.FileInput):
    """Hands each upload on and keeps none. Its parent stays silent about an empty file."""

    receive: Callable[[dict[str, bytes]], None]

    def _update_file(self, filename: Any, mime_type: Any, value: Any) -> None:
        self.receive(dict(zip(filename or (), value or (), strict=True)))


class Observation:
    def __init__(self, session: Session) -> None:
        self._session, fields = session, Fields(session)
        self._fields = fields
        self._subject = Choice(session, "Spectrum", "A bundled example, or a file that you have opened.", self._choose)
        self._upload = FileInput(
            label="Open a file",
            uploaded_label="Open a file",
            description=_UPLOAD_TIP,
            multiple=True,
            max_total_file_size=MAX_UPLOAD_BYTES,
            variant="outlined",
            size="small",
            margin=0,
            sizing_mode="stretch_width",
            sx={"height": 30, "fontSize": 13, "whiteSpace": "nowrap"},
        )
        self._upload.receive = self._open
        self._reading = Markup(session, "reading", {"preview": lambda _: session.param.update(view="preview")})
        self._bands = [fields.text(band, f"{band} (mag)", _BAND_TIP.format(band)) for band in BANDS]
        distance = fields.text("distance", "Distance (pc)", _DISTANCE_TIP, "estimate it")
        self._photometry = column(
            row(distance, self._bands[0], weight=None), row(*self._bands[1:], weight=None), weight=None, gap="12px"
        )
        self._row = column(weight=None)
        opening = row(self._upload, self._reading, weight=None)
        self.layout = column(self._subject.widget, opening, self._photometry, self._row, weight=None, gap="12px")

    def refresh(self) -> None:
        form, subjects = self._session.form, list(self._session.forms)
        options = numbered(subject.observations or subject.name for subject in subjects)
        self._subject.show(options, subjects.index(form.subject))
        self._reading.fill(has_file=form.subject.file is not None)
        self._photometry.visible, self._row.visible = form.mode == "emission", form.mode == "dataset"
        if self._row.visible and not self._row.objects:
            self._row.objects = [self._fields.text("row", "Row", _ROW_TIP, "1")]
        for band in self._bands:
            band.disabled = form.subject.file is None
        self._fields.refresh()

    def _choose(self, index: int) -> None:
        self._session.choose_subject(list(self._session.forms)[index])

    def _open(self, files: dict[str, bytes]) -> None:
        if files:
            open_files(self._session, files)
        else:
            self._session.complain("The file is empty. Save or download it again.")
