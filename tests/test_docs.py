import re
import shlex
from pathlib import Path

import pytest
from click import Context, Group

from hela.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def matching(pattern):
    """The pages where it occurs, each with what it finds there."""
    found = {page: re.findall(pattern, page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE) for page in PAGES}
    return [pytest.param(page, matches, id=page.name) for page, matches in found.items() if matches]


@pytest.mark.parametrize(("page", "examples"), matching(r"^```python\n(.*?)^```"))
def test_the_python_examples_run(page, examples, tmp_path, monkeypatch):
    """In order, in an empty folder. A block with words after "python" needs something that is not bundled."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HELA_DATA_DIR", str(tmp_path / "data"))
    namespace = {}
    for example in examples:
        exec(compile(example, page.name, "exec"), namespace)
    assert len(namespace) > 1


@pytest.mark.parametrize(("page", "lines"), matching(r"^(?:    )?hela ((?:[^\n]*\\\n)*[^\n]*)"))
def test_the_command_lines_use_flags_that_exist(page, lines):
    for line in lines:
        command, words = main, shlex.split(line.replace("\\\n", " "), comments=True)
        flags = {flag for option in main.params for flag in option.opts}
        for word in words:
            if isinstance(command, Group) and not word.startswith(("-", "[")):
                command = command.get_command(Context(command), word)
        assert command is not None, line
        flags |= {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
        assert set(re.findall(r"(?<!\w)--[a-z][a-z0-9-]*", line)) <= flags | {"--help"}, line


@pytest.mark.parametrize(("page", "targets"), matching(r"\]\((?!http)([^)#]+)"))
def test_the_links_lead_somewhere(page, targets):
    assert [target for target in targets if not (page.parent / target).exists()] == []
