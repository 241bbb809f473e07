import os

import pytest

from resources.errors import UsageError
from resources.files.discovery import find_files


def test_a_folder_gives_each_visible_file_once_and_in_order(tmp_path):
    for name in ("b.csv", "a/z.csv", "a/.hidden", "a/~$lock.xlsx", ".git/config"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a/up").symlink_to(tmp_path)
    (tmp_path / "broken").symlink_to("nowhere")
    (tmp_path / "itself").symlink_to("itself")
    os.mkfifo(tmp_path / "pipe")

    assert find_files([tmp_path, tmp_path / "b.csv"]) == [tmp_path / "a/z.csv", tmp_path / "b.csv"]


def test_a_hidden_file_is_taken_when_it_is_named(tmp_path):
    (tmp_path / ".cars").touch()

    assert find_files([tmp_path, tmp_path / ".cars"]) == [tmp_path / ".cars"]


def test_a_missing_path_or_a_pipe_is_wrong_usage(tmp_path):
    os.mkfifo(tmp_path / "pipe")

    with pytest.raises(UsageError, match="absent does not exist"):
        find_files([tmp_path / "absent"])
    with pytest.raises(UsageError, match="not a file or a folder"):
        find_files([tmp_path / "pipe"])
