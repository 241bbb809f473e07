import pytest


@pytest.fixture(autouse=True)
def _never_pause(monkeypatch):
    monkeypatch.setenv("TAZZZ_BATCH_MAX_LOAD_PER_CORE", "1000")
