"""`tazzz token`, `listings`, `keys` and `market`: what serves visitors and developers."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from infra.cli.common import (
    CarId,
    JsonFlag,
    NeedlessYes,
    between,
    open_database,
    print_aside,
    print_json,
    print_line,
    print_result,
    progress_line,
)
from resources.db.batches import commit_batch
from resources.errors import UsageError
from resources.settings import load_settings
from resources.settings.visitors import MAX_REQUESTS_PER_MINUTE
from tazzz_assets.audience.changes.keys import create_key, read_keys, revoke_key
from tazzz_assets.audience.market.refresh import refresh_market
from tazzz_assets.audience.visitors import own_listings
from tazzz_assets.audience.visitors.access import USER_RULE, is_user, issue_token
from tazzz_assets.cards.read.overlays import ListingState

MAX_TOKEN_HOURS = 24 * 366
MAX_SHOWN_LISTINGS = 10_000


def token(
    user: str,
    /,
    *,
    hours: Annotated[int, between(1, MAX_TOKEN_HOURS)] = 24,
    json: JsonFlag = False,
) -> None:
    """Issue a visitor's JWT.

    Parameters
    ----------
    hours
        How long the token is valid.
    """
    if not is_user(user):
        raise UsageError(f"USER must be {USER_RULE}.")
    expires_at = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=hours)
    issued = issue_token(load_settings(), user, expires_at)
    if json:
        print_json({"token": issued, "user": user, "expires_at": expires_at})
    else:
        print_line(issued)


def pending(
    *,
    limit: Annotated[
        int, between(1, MAX_SHOWN_LISTINGS, help="How many to show.")
    ] = own_listings.SHOWN_LISTINGS,
    json: JsonFlag = False,
) -> None:
    """List the listings that wait for moderation, oldest first."""
    with open_database() as conn:
        queue = commit_batch(conn, lambda: own_listings.show_queue(conn, limit))
    if json:
        print_json(queue)
        return
    for listing in queue.items:
        print_line(f"Listing {listing.id}, version {listing.version}, by {listing.user}")
        for name, value in sorted(listing.facts.items()):
            for item in value if isinstance(value, list) else [value]:
                print_line(f"  {name:<16} {item}")
    print_line(f"{len(queue.items):,} of {queue.pending:,} pending listings.")


def approve(
    car_id: CarId, /, *, seen_version: int | None = None, yes: NeedlessYes = False, json: JsonFlag = False
) -> None:
    """Publish a listing, unless it was edited after `tazzz listings pending` showed it.

    Parameters
    ----------
    seen_version
        The version that you read, where several people moderate.
    """
    with open_database() as conn:
        commit_batch(conn, lambda: own_listings.approve(conn, car_id, seen_version))
    _print_decision(car_id, ListingState.PUBLISHED, json=json)


def reject(
    car_id: CarId, /, *, reason: str | None = None, yes: NeedlessYes = False, json: JsonFlag = False
) -> None:
    """Send a listing back to its owner, or take a published one down.

    Parameters
    ----------
    reason
        The reason, which the owner sees.
    """
    with open_database() as conn:
        commit_batch(conn, lambda: own_listings.reject(conn, car_id, reason))
    _print_decision(car_id, ListingState.REJECTED, json=json)


def _print_decision(car_id: int, state: ListingState, *, json: bool) -> None:
    if json:
        print_json({"id": car_id, "state": state})
    else:
        print_line(f"Listing {car_id} is {state}.")


def create_developer_key(
    name: str,
    /,
    *,
    requests_per_minute: Annotated[int | None, between(1, MAX_REQUESTS_PER_MINUTE)] = None,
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
        print_aside("Keep this key: it cannot be shown again.")


def list_developer_keys(*, json: JsonFlag = False) -> None:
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


def revoke_developer_key(name: str, /, *, yes: NeedlessYes = False, json: JsonFlag = False) -> None:
    """Revoke a developer key, from its next request on."""
    with open_database() as conn:
        revoke_key(conn, name)
    print_result({"name": name, "revoked": True}, json=json)


def refresh_market_data(*, yes: NeedlessYes = False, json: JsonFlag = False) -> None:
    """Recompute the showcase, the popular cars and the market prices."""
    with open_database() as conn, progress_line() as show:
        show("Ranking cars and computing market prices")
        row_counts = refresh_market(conn)
    print_result(row_counts, json=json)
