import pytest

from tests.fixtures.neighbour import Server


@pytest.fixture
def server(tmp_path, monkeypatch, capsys):
    return Server(tmp_path, monkeypatch, capsys)
