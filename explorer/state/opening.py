"""Uploads: telling a spectrum from a grid, saved work or a dataset, and putting each in its place."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import PureWindowsPath

from hela.errors import InputError
from hela.grids.catalogue import read_uploaded_grid
from hela.grids.grid import Grid
from hela.hdf5 import open_hdf5
from hela.retrieval import storage
from hela.retrieval.retriever import Result, Retriever
from hela.simulators.dataset import DatasetSimulator
from hela.simulators.dataset_files import dataset_from_uploads, read_observations
from hela.spectra.reading import SpectrumFile

from . import typed
from .form import CCF, Form, default_grid
from .runs import Run, ready_to_draw
from .session import MOST_UPLOADS, Session
from .subject import Subject

MAX_UPLOAD_BYTES = 1_000_000_000
_HIGH_RESOLUTION = 100_000  # pixels, all of them in the optical


def open_files(session: Session, files: Mapping[str, bytes]) -> None:
    """The names only label the contents. Nothing changes until a file has been read."""
    named = {PureWindowsPath(name).name[-120:] or "file": content for name, content in files.items()}
    form, session.problem = session.form, ""
    session.in_background("open", lambda _: _read(form, named), lambda place: place(session), "Reading the file")


def _read(form: Form, files: Mapping[str, bytes]) -> Callable[[Session], None]:
    (name, content), *more = files.items()
    if more or name.lower().endswith((".json", ".pkl")):
        dataset = dataset_from_uploads(files)
        description = next(name for name in files if name.lower().endswith(".json"))
        return partial(_retrieve, Form(Subject("dataset", description, dataset=dataset)))
    if content.startswith(b"\x89HDF"):
        with open_hdf5(content, max_bytes=storage.MAX_BYTES, label=name) as file:
            is_saved_work = str(file.attrs.get("format")) == storage.FORMAT
        if is_saved_work:
            return partial(_show, _saved_run(form, name, storage.load(content, label=name)))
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
    return Form(Subject("file", file.name, file), grids or (default_grid(),)).filled(values)


def _saved_run(earlier: Form, name: str, work: Retriever | Result) -> Run:
    retriever = work.retriever if isinstance(work, Result) else work
    simulator, result = retriever.simulator, work if isinstance(work, Result) else None
    if isinstance(simulator, DatasetSimulator):
        subject = Subject("saved", name, dataset=simulator)
        form = Form(replace(subject, observations=name, rows=result.data[None]) if result else subject)
    else:
        has_spectrum = result is not None and result.spectrum is not None
        form = Form(Subject("saved", name, saved=result.spectrum)) if result and has_spectrum else earlier
        form, result = (
            replace(form, grids=tuple(each.name for each in simulator.sources)),
            result if has_spectrum else None,
        )
        if form.subject.dataset:
            raise InputError(f"{name} holds no spectrum. Open the spectrum that it was trained for first.")
    form = form.with_settings(retriever.settings)
    (plan,) = form.plans()
    try:
        return Run(form, plan, ready_to_draw(result or retriever.retrieve(plan.observation())))
    except InputError as problem:
        raise InputError(f"{name} holds no spectrum. Open the one that it was trained for first. {problem}") from None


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
