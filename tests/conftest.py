import os
from pathlib import Path

import pytest
from hypothesis import settings

from hela import examples

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")

REFERENCE = os.environ.get("HELA_REFERENCE_DATA") and Path(os.environ["HELA_REFERENCE_DATA"]).resolve()


def pytest_runtest_setup(item):
    if item.get_closest_marker("reference") and not REFERENCE:
        pytest.skip("HELA_REFERENCE_DATA is not set")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test sees or changes the user's grids or cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HELA_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.setenv("HELA_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("HELA_GRID_PATH", raising=False)
        yield


@pytest.fixture(scope="session")
def reference():
    return REFERENCE


@pytest.fixture
def reference_grids(reference, monkeypatch):
    monkeypatch.setenv("HELA_GRID_PATH", str(reference / "grids"))


@pytest.fixture(scope="session")
def gj570d():
    return examples.gj570d()
