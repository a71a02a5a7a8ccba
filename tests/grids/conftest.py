import pytest

from tests.grids.made_up import serving


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    """An empty data folder for each test."""
    monkeypatch.setenv("HELA_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def mirror(monkeypatch):
    with serving(monkeypatch) as server:
        yield server
