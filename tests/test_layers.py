import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ENGINE = Path(__file__).parents[1] / "hela"
LAYERS = [
    {"errors", "files", "hdf5", "progress", "threads"},
    {"forest", "options", "spectra"},
    {"examples", "grids", "highres"},
    {"settings"},
    {"request"},
    {"simulators"},
    {"estimators"},
    {"retrieval"},
    {"baselines", "plots"},
    {"export"},
    {"batch", "reproduce"},
    {"cli"},
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}


def imports_in(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def imports_of(part):
    for path in [ENGINE / f"{part}.py"] if (ENGINE / f"{part}.py").exists() else (ENGINE / part).rglob("*.py"):
        yield from imports_in(path)


def test_every_part_has_a_layer():
    assert {path.stem for path in ENGINE.glob("[!_]*")} == set(HEIGHT)


@pytest.mark.parametrize("part", HEIGHT)
def test_imports_point_down_and_never_to_panel(part):
    imported = list(imports_of(part))
    assert not {name[0] for name in imported} & {"panel", "panel_material_ui", "explorer"}
    others = {name[1] for name in imported if name[0] == "hela" and len(name) > 1} - {part}
    assert {other for other in others if HEIGHT[other] >= max(HEIGHT[part], 1)} == set()


def test_no_imports_run_in_a_circle():
    """Imports inside functions and for type checking count too."""
    modules = {
        ".".join(path.relative_to(ENGINE.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in ENGINE.rglob("*.py")
    }
    graph = {}
    for module, path in modules.items():
        names = (".".join(name) for name in imports_in(path))
        graph[module] = {name if name in modules else name.rpartition(".")[0] for name in names} & modules.keys()
    TopologicalSorter(graph).prepare()
    assert "hela.request" in graph["hela.retrieval.training"]
