"""Uploads: telling a spectrum from a grid, saved work or a dataset, and putting each in its place."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import PureWindowsPath

from hela.errors import InputError
from hela.grids.catalogue import load_grid, read_uploaded_grid
from hela.grids.grid import Grid, Provenance
from hela.hdf5 import open_hdf5
from hela.request import AUTO, TransitRequest
from hela.retrieval import storage
from hela.retrieval.retriever import Result, Retriever
from hela.simulators.dataset import Dataset
from hela.simulators.dataset_files import dataset_from_uploads, read_observations
from hela.spectra.reading import SpectrumFile

from . import typed
from .form import CCF, Form, GridChoice, default_grid
from .runs import Run, ready_to_draw
from .session import MOST_UPLOADS, Session
from .subject import Subject

MAX_UPLOAD_BYTES = 1_000_000_000
_HIGH_RESOLUTION = 100_000  # pixels, all of them in the optical


def open_files(session: Session, files: Mapping[str, bytes]) -> None:
    """The names only label the contents. Nothing changes until a file has been read."""
    named = {PureWindowsPath(name).name[-120:] or "file": content for name, content in files.items()}
    form, uploaded, session.problem = session.form, session.uploaded_grids, ""
    session.in_background(
        "open", lambda _: _read(form, named, uploaded), lambda place: place(session), "Reading the file"
    )


def _read(form: Form, files: Mapping[str, bytes], uploaded: tuple[Grid, ...]) -> Callable[[Session], None]:
    (name, content), *more = files.items()
    if more or name.lower().endswith((".json", ".pkl")):
        dataset = dataset_from_uploads(files)
        description = next(name for name in files if name.lower().endswith(".json"))
        return partial(_retrieve, Form(Subject("dataset", description, dataset=dataset)))
    if content.startswith(b"\x89HDF"):
        with open_hdf5(content, max_bytes=storage.MAX_BYTES, label=name) as file:
            is_saved_work = str(file.attrs.get("format")) == storage.FORMAT
        if is_saved_work:
            return partial(_show, _saved_run(form, name, storage.load(content, label=name), uploaded))
        return partial(_add_grid, read_uploaded_grid(content, name))
    if form.subject.dataset and name.lower().endswith(".npy"):
        rows = read_observations(content, form.subject.dataset, name=name)
        subject = replace(form.subject, observations=name, rows=rows)
        return partial(_retrieve, replace(form, subject=subject).filled({"row": ""}))
    return partial(_preview, _spectrum_form(form, SpectrumFile(content, name=name)))


def _spectrum_form(earlier: Form, file: SpectrumFile) -> Form:
    """Nothing that describes the earlier object carries over."""
    reading = file.preview()
    wavelength, values = reading.measured_wavelength, {"method": earlier["method"]}
    is_transit = reading.flux_unit in ("fraction", "percent", "ppm") or (
        wavelength is not None and len(wavelength) > _HIGH_RESOLUTION and wavelength.max() < 0.8
    )
    for band, (magnitude, error) in file.hints.magnitudes.items():
        values[band] = typed.written(magnitude) + (f" ± {typed.written(error)}" if error else "")
    values["resolution"] = typed.written(file.hints.resolution or "")
    grids = (CCF,) if is_transit else earlier.grids if earlier.mode == "emission" else ()
    is_chosen = grids and not (earlier.subject.is_example and grids == (default_grid(),))
    return Form(Subject("file", file.name, file), grids if is_chosen else (AUTO,)).filled(values)


def _saved_run(earlier: Form, name: str, work: Retriever | Result, uploaded: tuple[Grid, ...]) -> Run:
    retriever, result = (work.retriever, work) if isinstance(work, Result) else (work, None)
    grids = tuple(_found(each, uploaded) for each in retriever.simulator.model.grids)
    if getattr(retriever.settings, "model_error", None) == "empirical":
        grids = (AUTO,)
    if isinstance(retriever.simulator, Dataset):
        subject = Subject("saved", name, dataset=retriever.simulator)
        form = Form(replace(subject, observations=name, rows=result.data[None]) if result else subject)
        result = result or retriever.retrieve(retriever.simulator.testing.data[0])
    elif result and result.spectrum:
        known = {band: "{} ± {}".format(*value) for band, value in result.spectrum.magnitudes.items()}
        known["resolution"] = typed.written(result.spectrum.resolution or "")
        form = Form(Subject("saved", name, saved=result.spectrum), grids).filled(known)
    else:
        form, result = replace(earlier, grids=grids), _applied(retriever, earlier, name)
    form = form.with_settings(result.retriever.settings)
    return Run(form, form.plans()[0], ready_to_draw(result))


def _applied(retriever: Retriever, form: Form, name: str) -> Result:
    """To the open spectrum, at the distance that the sidebar gives for it."""
    if form.mode != ("ccf" if isinstance(retriever.settings, TransitRequest) else "emission"):
        raise InputError(f"{name} holds no spectrum. Open one of the kind that it was trained for first.")
    settings = form.settings()
    distance = {key: value for key, value in settings.changes().items() if key in ("distance", "distance_error")}
    return retriever.retrieve(form.subject.spectrum(form.reading(), settings), **distance)


def _found(wanted: Provenance, uploaded: tuple[Grid, ...]) -> GridChoice:
    """The grid with the same models, whatever it is called now. One of the same name may hold others."""
    if wanted.name == CCF:
        return CCF
    try:
        return next((grid for grid in uploaded if grid.checksum == wanted.checksum), None) or load_grid(wanted).name
    except InputError:
        return wanted


def _show(run: Run, session: Session) -> None:
    session.view = "retrieve"
    session.receive(run, [run.plan])
    session.reopen(run)


def _add_grid(grid: Grid, session: Session) -> None:
    session.uploaded_grids = (*session.uploaded_grids, grid)[-MOST_UPLOADS:]
    form = session.form if session.form.mode == "emission" else Form.of_example("gj570d")
    session.edit(replace(form, grids=(grid,)))


def _retrieve(form: Form, session: Session) -> None:
    session.view = "retrieve"
    session.edit(form)


def _preview(form: Form, session: Session) -> None:
    session.view = "preview"
    session.edit(form)
