"""Files to take away, and the recipe that repeats the run."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from hela import export
from hela.export.folder import file_stem
from hela.retrieval.retriever import Result

from ..parts.layout import card, row, screen
from ..parts.markup import Markup
from ..state.session import Session


class ExportView:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._files = Markup(session, "export", {"download": self._download})
        self._recipe = Markup(session, "recipe", {"download": self._download})
        pad = {"padding": "14px 16px", "overflow": "hidden auto"}
        self.layout = screen(row(card(self._files, **pad), card(self._recipe, weight=1.15, **pad)))  # type: ignore[arg-type]

    def refresh(self) -> None:
        session, run = self._session, self._session.run
        recipe = run.plan.recipe() if run and run.is_final else None
        self._files.fill(session=session, is_ready=recipe is not None, files=self._makers())
        self._recipe.fill(
            script=recipe and export.python_script(recipe),
            command=recipe and export.command_line(recipe),
            citations=recipe and export.citations(self._results()),
        )

    def _results(self) -> dict[str, Result]:
        return {label: run.result for label, run in self._session.shown.items() if run.is_final}

    def _makers(self) -> dict[str, Callable[[], str | bytes]]:
        """By the ending of the file's name. A preview is never exported: no script could repeat it."""
        run, results = self._session.run, self._results()
        if run is None or not run.is_final:
            return {}
        recipe = run.plan.recipe()
        makers: dict[str, Callable[[], str | bytes]] = {
            "result.h5": lambda: _saved(run.result),
            "samples.csv": lambda: export.samples_csv(run.result.posterior),
            "table.tex": lambda: export.latex_table(results),
            "summary.json": lambda: export.summary_json(results),
            "report.html": lambda: export.html_report(results, recipe),
            "repeat.py": lambda: export.python_script(recipe),
            "repeat.sh": lambda: export.command_line(recipe) or "",
            "citations.txt": lambda: export.citations(results),
        }
        names = ["spectrum", "corner", "importances", "predicted_vs_real"]
        names += ["grouped_importances"] * ("species" in run.result.retriever.simulator.axis.details)
        for name, form in ((name, form) for name in names for form in ("pdf", "png")):
            makers[f"{name}.{form}"] = lambda name=name, form=form: export.figure_bytes(
                export.figures_of(results)[name], form
            )  # type: ignore[misc]
        return makers

    def _download(self, ending: str) -> None:
        session, make = self._session, self._makers().get(ending)
        if make and session.run:
            subject = session.run.plan.subject
            name = f"{subject.kind if subject.is_example else file_stem(subject.name.split('.')[0])}-{ending}"

            def send(content: str | bytes) -> None:
                self._files.download(name, content.encode() if isinstance(content, str) else content)

            session.in_background(f"save {ending}", lambda _: make(), send, f"Writing {ending}")


def _saved(result: Result) -> bytes:
    with TemporaryDirectory() as folder:
        result.save(path := Path(folder, "result.h5"))
        return path.read_bytes()
