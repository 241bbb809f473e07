import socket
from urllib.parse import urlsplit

import pytest

from resources.db import connections
from resources.db.connections import connect, database_url
from resources.errors import OperatorError, UsageError
from resources.settings import Settings
from tests.fixtures.database import url_of
from tests.fixtures.processes import free_ports


def refusal(url, kind=OperatorError):
    with pytest.raises(kind) as caught:
        connect(url)
    message = str(caught.value)
    assert "\n" not in message
    assert "s3cret" not in message
    return message


def test_a_given_url_starts_nothing(tmp_path):
    settings = Settings(home=tmp_path / "home", database_url="postgresql://127.0.0.1/given")
    assert database_url(settings) == "postgresql://127.0.0.1/given"
    assert not settings.home.exists()


def test_a_closed_port_is_one_sentence():
    [port] = free_ports(1)
    assert refusal(f"postgresql://u:s3cret@127.0.0.1:{port}/cars") == (
        f'Cannot connect to the database "cars" at 127.0.0.1:{port}: Connection refused.'
    )


def test_a_silent_server_times_out(monkeypatch):
    monkeypatch.setattr(connections, "CONNECT_TIMEOUT_SECONDS", 2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "timeout" in refusal(f"postgresql://u:s3cret@127.0.0.1:{silent.getsockname()[1]}/cars")


def test_the_servers_own_reason_is_passed_on(postgres_url):
    wrong_password = postgres_url.replace(urlsplit(postgres_url).password, "s3cret")
    assert refusal(wrong_password).endswith(': password authentication failed for user "tazzz".')
    assert refusal(url_of(postgres_url, "absent")).endswith(': database "absent" does not exist.')


@pytest.mark.parametrize(
    "url",
    [
        "postgresql+psycopg2://u:s3cret@127.0.0.1/cars",
        "postgresql://u:a@s3cret@127.0.0.1/cars",
        "postgresql://u:s3cret/a@127.0.0.1/cars",
        "postgresql://u:12/s3cret@127.0.0.1/cars",
        "postgresql://u:s3cret%zz@127.0.0.1/cars",
        "s3cret",
    ],
)
def test_a_malformed_url_is_not_quoted(url):
    assert "TAZZZ_DATABASE_URL must look like" in refusal(url, UsageError)


def test_another_encoding_is_refused(postgres_url):
    with connect(postgres_url) as conn:
        conn.execute("CREATE DATABASE legacy ENCODING 'WIN1251' LOCALE 'C' TEMPLATE template0")
    assert "is encoded in WIN1251" in refusal(url_of(postgres_url, "legacy"))


def test_too_old_a_server_is_refused(postgres_url, monkeypatch):
    monkeypatch.setattr(connections, "OLDEST_MAJOR_VERSION", 99)
    assert "needs 99 or later" in refusal(postgres_url)
