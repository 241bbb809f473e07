"""`tazzz configs inventory`."""

from collections.abc import Sequence
from typing import Annotated

from cyclopts import Parameter, validators

from infra.cli.common import (
    JsonFlag,
    open_database,
    print_line,
    print_result,
)
from infra.cli.configs_work import diet_work, tell, tell_of
from tazzz_assets.configurations.diet.inventory import take_inventory
from tazzz_assets.configurations.storage.keys import decide_key

KeyPaths = Annotated[Sequence[str], Parameter(negative=(), show_default=False)]


def inventory(
    *,
    keep: KeyPaths = (),
    leave_out: KeyPaths = (),
    sample: Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=10**9))] = None,
    json: JsonFlag = False,
) -> None:
    """Each key's share of the bytes, who reads it, and the keys that are new.

    Parameters
    ----------
    keep
        Add a key to the whitelist, such as properties.wiki_info.abstract.
    leave_out
        Take an added key off the whitelist, or accept that a new one is only archived.
    sample
        Read this many rows, not all.
    """
    with open_database() as conn, diet_work(conn) as work:
        with conn.transaction():
            for paths, is_kept in ((keep, True), (leave_out, False)):
                for path in paths:
                    decide_key(conn, path, is_kept=is_kept)
        found = take_inventory(work, sample)
    print_result(found, json=json)
    for key in () if json else found.keys:
        use = ", ".join(key.consumers) or ("kept by the operator" if key.is_kept else "nobody")
        print_line(f"{key.share_pct:6.2f}%  {key.bytes:>15,}  {key.path:<50}  {use}{'  NEW' * key.is_new}")
    tell_of(found.faults, found.new_keys)
    if keep or leave_out:
        tell("New sheets follow the whitelist at once; `tazzz configs diet` applies it to the stored ones.")
