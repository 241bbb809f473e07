"""`tazzz keys`: the keys of the developer API."""

from typing import Annotated

from cyclopts import Parameter, validators

from infra.cli.common import JsonFlag, NeedlessYes, open_database, print_json, print_line, print_result
from resources.settings.visitors import MAX_REQUESTS_PER_MINUTE
from tazzz_assets.audience.changes.keys import create_key, read_keys, revoke_key


def create(
    name: str,
    /,
    *,
    requests_per_minute: Annotated[
        int | None, Parameter(validator=validators.Number(gte=1, lte=MAX_REQUESTS_PER_MINUTE))
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Create a developer key, and show it this once.

    Parameters
    ----------
    requests_per_minute
        This key's own limit, in place of TAZZZ_DEVELOPER_REQUESTS_PER_MINUTE.
    """
    with open_database() as conn:
        key = create_key(conn, name, requests_per_minute)
    if json:
        print_json({"name": name, "key": key})
    else:
        print_line(key)
        print_line("Keep this key: it cannot be shown again.", is_aside=True)


def list_keys(*, json: JsonFlag = False) -> None:
    """List the developer keys."""
    with open_database() as conn:
        keys = read_keys(conn)
    if json:
        print_json({"keys": keys})
        return
    for key in keys:
        limit = f"{key.requests_per_minute:,} a minute" if key.requests_per_minute else "the default limit"
        state = f"revoked {key.revoked_at:%Y-%m-%d}" if key.revoked_at else limit
        print_line(f"{key.name}: created {key.created_at:%Y-%m-%d}, {state}")
    if not keys:
        print_line("There are no keys.")


def revoke(name: str, /, *, yes: NeedlessYes = False, json: JsonFlag = False) -> None:
    """Revoke a developer key, from its next request on."""
    with open_database() as conn:
        revoke_key(conn, name)
    print_result({"name": name, "revoked": True}, json=json)
