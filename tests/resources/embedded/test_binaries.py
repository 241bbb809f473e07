import shutil

import pytest

from resources.embedded import binaries
from resources.embedded.binaries import ServerAccount, find_binaries
from resources.embedded.server import EmbeddedPostgres
from resources.errors import OperatorError
from tests.fixtures.programs import write_channel

pytestmark = pytest.mark.slow

PROGRAMS = ("postgres", "initdb", "pg_ctl")


def script(version):
    return f"#!/bin/sh\necho 'postgres (PostgreSQL) {version}.1'\n"


@pytest.fixture
def account(tmp_path):
    return ServerAccount.for_data(tmp_path / "absent")


@pytest.fixture
def install(public_folder, monkeypatch):
    """A machine that has only the versions given to this function."""
    folders = []
    monkeypatch.setattr(binaries, "installed_folders", lambda: folders)
    monkeypatch.setattr(binaries, "downloads_folder", lambda: public_folder / "downloads")

    def install(version, programs=PROGRAMS):
        folder = public_folder / str(version)
        folder.mkdir()
        folder.chmod(0o755)
        for name in programs:
            (folder / name).write_text(script(version))
            (folder / name).chmod(0o755)
        folders.append(folder)
        return folder

    return install


@pytest.fixture
def channel(tmp_path):
    """A conda channel on disk, whose postgresql 17 only tells its version."""
    return write_channel(tmp_path / "channel", "postgresql", "17.1", dict.fromkeys(PROGRAMS, script(17)))


def test_a_new_home_gets_the_newest_complete_installation(account, install, channel):
    install(15)
    newest = install(16)
    install(18, programs=["pg_ctl"])
    assert find_binaries(account, None, channel.as_uri()) == newest


def test_an_old_home_keeps_its_version(account, install, channel):
    own = install(15)
    install(16)
    assert find_binaries(account, 15, channel.as_uri()) == own


def test_too_old_an_installation_is_passed_over_for_one_download(account, install, channel):
    install(14)
    fetched = find_binaries(account, None, channel.as_uri())
    assert b"17.1" in account.run([fetched / "postgres", "--version"]).stdout
    shutil.rmtree(channel)
    assert find_binaries(account, None, channel.as_uri()) == fetched


def test_a_home_whose_version_cannot_be_had_is_never_opened_by_another(install, channel, tmp_path):
    install(15)
    server = EmbeddedPostgres(tmp_path / "home", channel=channel.as_uri())
    server.data.mkdir(parents=True)
    (server.data / "PG_VERSION").write_text("16\n")
    with pytest.raises(
        OperatorError, match=r"^PostgreSQL 16 is not installed and could not be fetched .*\.$"
    ):
        server.start()
