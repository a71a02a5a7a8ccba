import hashlib
import os
import queue

import pytest
from playwright.sync_api import sync_playwright

from explorer.state.address import form_of
from explorer.state.session import Session
from hela.files import data_folder
from tests.explorer.driving import CHROMIUM, QUICK, Visitor, panel_serve
from tests.grids.made_up import serving, species_files, tgz

ARCHIVE = tgz(species_files("ames-cond", [(teff, logg) for teff in (300, 1000, 2400) for logg in (3.0, 4.5, 6.0)]))
SETUP = f"""
from dataclasses import replace
from hela.grids.sources import SOURCES
SOURCES["ames-cond"] = replace(SOURCES["ames-cond"], files={{"ames-cond.tgz": "{hashlib.sha256(ARCHIVE).hexdigest()}"}})
"""


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("There is no chromium on PATH")
    assert CHROMIUM, "CI needs chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    """With a local mirror of one made-up download. It trusts X-Real-IP, so that a test can pose as another machine."""
    folder = tmp_path_factory.mktemp("server")
    (folder / "setup.py").write_text(SETUP)
    with pytest.MonkeyPatch.context() as patch, serving(patch) as mirror:
        mirror.files["ames-cond.tgz"] = ARCHIVE
        patch.delenv("HELA_ALLOW_REMOTE", raising=False)
        with panel_serve(folder, "--setup=setup.py", "--use-xheaders") as running:
            patch.undo()
            yield running


@pytest.fixture
def visit(browser, server):
    """Opens a tab. No test may leave an error in the console or the server's log, or a request beyond loopback."""
    visitors, read, installed = [], len(server.log.read_text()), set(data_folder().glob("*.h5"))

    def open_tab(query=QUICK, **options):
        visitors.append(Visitor(browser, server, query, **options))
        return visitors[-1]

    yield open_tab
    faults, log = [fault for visitor in visitors for fault in visitor.faults], server.log.read_text()[read:]
    for visitor in visitors:
        visitor.page.context.close()
    for path in set(data_folder().glob("*.h5")) - installed:
        path.unlink()
    assert faults == []
    assert "Traceback" not in log, log


class Sitting(Session):
    """A session with no page. `settle` does what the page's thread would."""

    def __init__(self, query):
        changes = queue.Queue()
        super().__init__(form_of(query), changes.put)
        self._changes = changes

    def settle(self):
        while self.jobs.running:
            self._changes.get(timeout=120)()
        return self


@pytest.fixture
def session():
    sitting = Sitting("?trees=8&simulations=1000")
    sitting.train()
    return sitting.settle()
