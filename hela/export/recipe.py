"""The Python and the command line that repeat a run, and what to cite for it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from hela.files import product_version
from hela.grids.grid import Grid
from hela.grids.tracks import CITATION as TRACKS_CITATION
from hela.highres.mock import KELT9B
from hela.options import flag_of
from hela.request import Request
from hela.retrieval.retriever import Result

Kind = Literal["gj570d", "kelt9b", "file", "saved", "dataset"]


@dataclass(frozen=True)
class Recipe:
    """What a run was made from. Files are named as the user has them, to be found in the working folder."""

    kind: Kind
    file: str
    reading: Mapping[str, Any]  # keywords of `hela.read_spectrum`
    settings: Any  # the Request, or for a dataset the Settings
    observations: str = ""  # a dataset's file of observed rows. Without one, its test rows stand in
    row: int = 0

    @property
    def grids(self) -> list[str]:
        grids = self.settings.grids if isinstance(self.settings, Request) else []
        return [f"./{grid.name}.h5" if isinstance(grid, Grid) else str(getattr(grid, "name", grid)) for grid in grids]


def python_script(recipe: Recipe) -> str:
    imports, steps = _opening(recipe)
    settings = _keywords(recipe.settings.changes())
    if recipe.grids:
        steps.append(f"retriever = hela.train(\n    observation,\n    {recipe.grids!r},\n{settings})")
    else:
        imports += ["from hela.retrieval.training import train_on", "from hela.settings import Settings"]
        steps += [f"settings = Settings(\n{settings})", "retriever = train_on(dataset, settings)"]
    steps += [
        "result = retriever.retrieve(observation)",
        "for name, figures in result.posterior.summary().items():",
        '    print(name, figures["median"], figures["p16"], figures["p84"])',
        'print(*result.fit_check.messages, sep="\\n")\n',
    ]
    return "\n".join(
        [f'"""Repeats a run of HELA Explorer {product_version()}."""\n', "import hela", *sorted(imports), "", *steps]
    )


def command_line(recipe: Recipe) -> str | None:
    """For a POSIX shell. None where the data are in no spectrum file."""
    if recipe.kind not in ("gj570d", "file"):
        return None
    located = "\"$(python -c 'import hela.examples as e; print(e.GJ570D_FILE)')\""
    file = located if recipe.kind == "gj570d" else shlex.quote(f"./{recipe.file}")
    words = _words("--mag", recipe.reading.get("magnitudes", {}))
    for name, value in recipe.reading.items():
        if name == "columns":
            words.append(f"--columns={','.join(str(column) for column in value if column)}")
        elif name not in ("magnitudes", "transmission"):  # the CCF grid implies the second
            words += _words(f"--{name.replace('_', '-')}", value)
    for name, value in {"grids": recipe.grids, **recipe.settings.changes()}.items():
        words += _words(flag_of(recipe.settings.options()[name]), value)
    return " \\\n    ".join([f"hela retrieve {file}", *map(shlex.quote, words)]) + "\n"


def citations(results: Mapping[str, Result]) -> str:
    """The method's papers and the grids', a line each."""
    sources = {source.title: source for result in results.values() for source in result.retriever.simulator.model.grids}
    is_ccf = any(source.name == "ccf" for source in sources.values())
    lines = [
        f"Software: HELA Explorer {product_version()}",
        "Random-forest retrieval: Márquez-Neila et al. 2018, Nature Astronomy 2, 719",
        "On cross-correlations: Fisher et al. 2020, AJ 159, 192"
        if is_ccf
        else "On model grids: Oreshenko et al. 2020, AJ 159, 6",
        *(f"Models, {title}: {source.citation or 'no citation was given'}" for title, source in sources.items()),
    ]
    if any(getattr(each.retriever.settings, "evolution", "none") != "none" for each in results.values()):
        lines.append(f"Evolutionary tracks: {TRACKS_CITATION}")
    return "".join(" ".join(line.split()) + "\n" for line in lines)


def _opening(recipe: Recipe) -> tuple[list[str], list[str]]:
    """The imports and the statements that define `observation`, and `dataset` if there is one."""
    read = "observation = hela.read_spectrum(\n    {},\n{})"
    if recipe.kind == "gj570d":
        return ["from hela.examples import GJ570D_FILE"], [read.format("GJ570D_FILE", _keywords(recipe.reading))]
    if recipe.kind == "file":
        return [], [read.format(repr(recipe.file), _keywords(recipe.reading))]
    if recipe.kind == "kelt9b":
        changes = recipe.settings.changes()
        setup = "".join(
            f"    {name}={name.title()}(**{changes.get(name, {})!r}),\n" for name in ("planet", "instrument")
        )
        imports = ["from hela.highres.mock import mock_transit", "from hela.highres.setup import Instrument, Planet"]
        return imports, [f"observation = mock_transit(\n{_keywords(KELT9B)}{setup})"]
    if recipe.kind == "saved" and recipe.grids:
        saved = f"hela.load({recipe.file!r}).spectrum"
        return ["from dataclasses import replace"], [
            f"observation = replace(\n    {saved},\n{_keywords(recipe.reading)})"
        ]
    steps = [f"dataset = open_dataset({recipe.file!r})"]
    if recipe.kind == "saved":
        steps = [f"saved = hela.load({recipe.file!r})", "dataset = getattr(saved, 'retriever', saved).simulator"]
    rows = f"read_observations({recipe.observations!r}, dataset)" if recipe.observations else "dataset.testing.data"
    is_saved = recipe.observations == recipe.file
    steps.append("observation = " + ("saved.data" if is_saved else f"{rows}[{recipe.row}]"))
    used = [name for name in ("open_dataset", "read_observations") if f"= {name}(" in "".join(steps)]
    return [f"from hela.simulators.dataset_files import {name}" for name in used], steps


def _keywords(values: Mapping[str, Any]) -> str:
    return "".join(f"    {name}={value!r},\n" for name, value in values.items())


def _words(flag: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [flag]
    if isinstance(value, Mapping):
        return [f"{flag}={key}={_word(item)}" for key, item in value.items()]
    return [f"{flag}={_word(item)}" for item in (value if isinstance(value, list) else [value])]


def _word(value: Any) -> str:
    if value is None:
        return "follow"
    return ":".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
