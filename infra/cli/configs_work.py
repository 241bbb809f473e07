"""What the commands of the diet share: its runner, and how it tells the operator."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from infra.cli.common import (
    batch_runner,
    print_line,
)
from resources.db.connections import Connection
from resources.settings import load_settings
from tazzz_assets.configurations.diet.work import Fault, Work

SHOWN_FAULTS = 20

tell = partial(print_line, is_aside=True)


@contextmanager
def diet_work(conn: Connection) -> Iterator[Work]:
    with batch_runner(conn, "sheets") as runner:
        yield Work(runner, load_settings(), tell)


def tell_of(faults: Sequence[Fault], new_keys: Sequence[str] = ()) -> None:
    for fault in faults[:SHOWN_FAULTS]:
        tell(f"Sheet {fault.config_car_id} ({fault.source}) stays as it was: {fault.cause}.")
    if len(faults) > SHOWN_FAULTS:
        tell("There are more; --json lists them.")
    for path in new_keys:
        tell(f"New key {path}: decide with `tazzz configs inventory --keep` or `--leave-out`.")
