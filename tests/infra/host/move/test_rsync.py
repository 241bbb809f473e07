import shutil

import pytest

from infra.host.move.rsync import find_rsync
from resources.embedded import binaries
from resources.errors import OperatorError
from tests.fixtures.programs import write_channel


def script(version, capabilities="ACLs, xattrs"):
    return f"#!/bin/sh\necho 'rsync  version {version}  protocol version 31'\necho '{capabilities}'\n"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Where the machine's rsync would be. It has none yet."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(binaries, "downloads_folder", lambda: tmp_path / "downloads")
    return tmp_path / "rsync"


def test_an_installed_rsync_is_used_if_it_can_copy_exactly_and_else_one_is_fetched_once(installed, tmp_path):
    channel = write_channel(
        tmp_path / "channel", "rsync", "3.4.1", {"rsync": script("3.4.1", "no ACLs, xattrs")}
    )
    fetched = find_rsync(channel.as_uri())
    assert fetched == (tmp_path / "downloads/rsync/bin/rsync", False)
    shutil.rmtree(channel)
    installed.touch(0o755)
    for unfit in (script("3.1.2"), script("3.2.7", "ACLs, no xattrs"), "not a program"):
        installed.write_text(unfit)
        assert find_rsync(channel.as_uri()) == fetched
    installed.write_text(script("3.1.3"))
    assert find_rsync(channel.as_uri()) == (installed, True)


def test_a_failed_fetch_says_what_to_do(installed, tmp_path):
    with pytest.raises(
        OperatorError, match=r"^rsync .* is not installed and could not be fetched .* mirror\.$"
    ):
        find_rsync((tmp_path / "absent").as_uri())
