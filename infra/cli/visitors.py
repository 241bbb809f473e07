"""`tazzz token`, and the moderation of visitors' listings."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from cyclopts import Parameter, validators

from infra.cli.common import JsonFlag, print_json, print_line
from resources.errors import UsageError
from resources.settings import load_settings
from tazzz_assets.visitors.tokens import USER_RULE, is_user, issue_token

MAX_TOKEN_HOURS = 24 * 366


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
        How long it is good for.
    """
    if not is_user(user):
        raise UsageError(f"USER must be {USER_RULE}.")
    expires_at = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=hours)
    issued = issue_token(load_settings(), user, expires_at)
    if json:
        print_json({"token": issued, "user": user, "expires_at": expires_at})
    else:
        print_line(issued)
