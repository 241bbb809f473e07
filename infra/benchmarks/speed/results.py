"""The folder of a run: the scratch home, and each part's figures, saved as soon as they are known."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from resources.errors import UsageError
from resources.files.home import opened_folder, try_lock

RESULTS_FILE = "tazzz-bench.json"

# By part, then by figure. Once saved, an infinite figure is None.
Results: TypeAlias = dict[str, dict[str, Any]]


@contextmanager
def run_folder(kept: Path | None) -> Iterator[Path]:
    with ExitStack() as held:
        folder = (
            kept or Path(held.enter_context(tempfile.TemporaryDirectory(prefix="tazzz-bench-")))
        ).absolute()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if not try_lock(held.enter_context(opened_folder(folder))):
                raise UsageError(f"Another benchmark is using {folder}.")
            if not (folder / RESULTS_FILE).is_file():
                if any(folder.iterdir()):
                    raise UsageError(
                        f"`tazzz bench` did not make {folder}; give --keep a new or empty folder."
                    )
                save_results(folder, {})
        except OSError as error:
            raise UsageError(f"Cannot keep the benchmark in {folder}: {error.strerror}.") from error
        yield folder


def read_results(folder: Path) -> Results:
    try:
        return msgspec.json.decode((folder / RESULTS_FILE).read_bytes(), type=Results)
    except msgspec.DecodeError as error:
        raise UsageError(f"{folder / RESULTS_FILE} is damaged: {error}.") from error


def save_results(folder: Path, results: Results) -> None:
    draft = folder / f"{RESULTS_FILE}.draft"
    draft.write_bytes(msgspec.json.format(msgspec.json.encode(results)))
    draft.replace(folder / RESULTS_FILE)
