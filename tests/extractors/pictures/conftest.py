import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty one for each test."""
    monkeypatch.setenv("SCRUBLESS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
