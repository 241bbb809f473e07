"""`tazzz token`, and the moderation of visitors' listings."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from cyclopts import Parameter, validators

from infra.cli.common import CarId, JsonFlag, NeedlessYes, open_database, print_json, print_line
from resources.db.batches import commit_batch
from resources.errors import UsageError
from resources.settings import load_settings
from tazzz_assets.audience.visitors import moderation
from tazzz_assets.audience.visitors.tokens import USER_RULE, is_user, issue_token
from tazzz_assets.cards.read.overlays import ListingState

MAX_TOKEN_HOURS = 24 * 366
MAX_SHOWN_LISTINGS = 10_000


def token(
    user: str,
    /,
    *,
    hours: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=MAX_TOKEN_HOURS))] = 24,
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
        int, Parameter(validator=validators.Number(gte=1, lte=MAX_SHOWN_LISTINGS), help="How many to show.")
    ] = moderation.SHOWN_LISTINGS,
    json: JsonFlag = False,
) -> None:
    """List the listings that wait for moderation, oldest first."""
    with open_database() as conn:
        queue = commit_batch(conn, lambda: moderation.show_queue(conn, limit))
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
        commit_batch(conn, lambda: moderation.approve(conn, car_id, seen_version))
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
        commit_batch(conn, lambda: moderation.reject(conn, car_id, reason))
    _print_decision(car_id, ListingState.REJECTED, json=json)


def _print_decision(car_id: int, state: ListingState, *, json: bool) -> None:
    if json:
        print_json({"id": car_id, "state": state})
    else:
        print_line(f"Listing {car_id} is {state}.")
