import shutil

import pytest

from resources.errors import OperatorError
from resources.files.disk import MB, find_shortage, require_free_space


@pytest.fixture
def volume(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=10 * MB)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: path.stat() and usage)
    return tmp_path / "not" / "there yet"


def test_the_bytes_and_the_reserve_must_both_fit(volume):
    assert find_shortage(volume, "the dump needs", 6 * MB, 4) is None
    shortage = find_shortage(volume, "the dump needs", 6 * MB + 1, 4)
    assert "has 10 MB free, but the dump needs 7 MB and TAZZZ_MIN_FREE_DISK_MB keeps 4 MB" in shortage


def test_a_refusal_names_the_setting_of_its_reserve_only_if_there_is_one(volume):
    with pytest.raises(OperatorError, match="TAZZZ_OTHER keeps 11 MB"):
        require_free_space(volume, "it needs", 0, 11, setting="TAZZZ_OTHER")
    with pytest.raises(OperatorError, match=r"it needs 11 MB\.$"):
        require_free_space(volume, "it needs", 11 * MB)
