"""The Python and the command line that repeat a run, and what to cite for it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import hela
from hela.highres.mock import KELT9B
from hela.retrieval.retriever import Result
from hela.settings import Settings

Kind = Literal["gj570d", "kelt9b", "file", "saved", "dataset"]

_FLAGS = {
    "wavelength_range": "range",
    "masks": "mask",
    "priors": "prior",
    "conventions": "convention",
    "magnitudes": "mag",
}


@dataclass(frozen=True)
class Recipe:
    """What a run was made from. Files are named as the user has them, to be found in the working folder."""

    kind: Kind
    file: str
    reading: Mapping[str, Any] = field(default_factory=dict)
    """Keywords of `hela.read_spectrum`."""
    grids: tuple[str, ...] = ()
    """Empty for a dataset."""
    settings: Settings = field(default_factory=Settings)
    observations: str = ""
    """A dataset's file of observed rows. Without one, its test rows stand in."""
    row: int = 0


def python_script(recipe: Recipe) -> str:
    imports, steps = _opening(recipe)
    settings = _keywords(recipe.settings.changes())
    if recipe.grids:
        steps.append(f"retriever = hela.train(\n    observation,\n    {list(recipe.grids)!r},\n{settings})")
    else:
        imports += ["from hela.retrieval.training import train_on", "from hela.settings import Settings"]
        steps += [f"settings = Settings(\n{settings})", "retriever = train_on(dataset, settings)"]
    return "\n".join(
        [
            f'"""Repeats a run of HELA Explorer {hela.__version__}."""\n',
            "import hela",
            *sorted(imports),
            "",
            *steps,
            "result = retriever.retrieve(observation)",
            "for name, figures in result.posterior.summary().items():",
            '    print(name, figures["median"], figures["p16"], figures["p84"])',
            'print(*result.fit_check.messages, sep="\\n")\n',
        ]
    )


def command_line(recipe: Recipe) -> str | None:
    """For a POSIX shell. None where the data are in no spectrum file."""
    if recipe.kind not in ("gj570d", "file"):
        return None
    located = "\"$(python -c 'import hela.examples as e; print(e.GJ570D_FILE)')\""
    file = located if recipe.kind == "gj570d" else shlex.quote(f"./{recipe.file}")
    given = {**recipe.reading, **recipe.settings.changes()}
    given.pop("transmission", None)  # the CCF grid implies it
    if "distance" in given:
        given["distance"] = (
            (given["distance"], given["distance_error"]) if "distance_error" in given else given["distance"]
        )
    given.pop("distance_error", None)
    words = [f"--grid={grid}" for grid in recipe.grids]
    for name, value in given.items():
        flag = "--" + _FLAGS.get(name, name).replace("_", "-")
        if isinstance(value, bool):
            words.append("--no-flux-check" if name == "check_flux_scale" else flag)
        elif isinstance(value, Mapping):
            words += [f"{flag}={key}={_word(item)}" for key, item in value.items()]
        elif name == "columns":
            words.append(f"{flag}={','.join(str(column) for column in value if column)}")
        else:
            words += [f"{flag}={_word(item)}" for item in (value if name == "masks" else [value])]
    return " \\\n    ".join([f"hela retrieve {file}", *map(shlex.quote, words)]) + "\n"


def citations(results: Mapping[str, Result]) -> str:
    """The method's papers and the grids', a line each."""
    sources = {source.title: source for result in results.values() for source in result.retriever.simulator.sources}
    is_ccf = any(source.name == "ccf" for source in sources.values())
    lines = [
        f"Software: HELA Explorer {hela.__version__}",
        "Random-forest retrieval: Márquez-Neila et al. 2018, Nature Astronomy 2, 719",
        "On cross-correlations: Fisher et al. 2020, AJ 159, 192"
        if is_ccf
        else "On model grids: Oreshenko et al. 2020, AJ 159, 6",
        *(f"Models, {title}: {source.citation or 'no citation was given'}" for title, source in sources.items()),
    ]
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
        return [], [f"observation = hela.load({recipe.file!r}).spectrum"]
    steps = [f"dataset = open_dataset({recipe.file!r})"]
    if recipe.kind == "saved":
        steps = [f"saved = hela.load({recipe.file!r})", "dataset = getattr(saved, 'retriever', saved).simulator"]
    rows = f"read_observations({recipe.observations!r}, dataset)" if recipe.observations else "dataset.testing.data"
    is_saved = recipe.observations == recipe.file
    steps.append("observation = " + ("saved.data" if is_saved else f"{rows}[{recipe.row}]"))
    used = [name for name in ("open_dataset", "read_observations") if f"= {name}(" in "".join(steps)]
    return [f"from hela.simulators.dataset_files import {', '.join(used)}"] * bool(used), steps


def _keywords(values: Mapping[str, Any]) -> str:
    return "".join(f"    {name}={value!r},\n" for name, value in values.items())


def _word(value: Any) -> str:
    return "follow" if value is None else ":".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
