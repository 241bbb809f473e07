"""A visitor's access: the JWT that names them, and the errors that refuse a request."""

from datetime import datetime
from functools import cache
from pathlib import Path

import jwt

from resources.errors import OperatorError
from resources.files.home import generated_secret
from resources.settings import Settings
from resources.settings.visitors import MIN_JWT_KEY_CHARS

ALGORITHM = "HS256"
KEY_FILE = "jwt_key"
MAX_USER_CHARS = 200
USER_RULE = f"1 to {MAX_USER_CHARS} printable characters"


class Missing(OperatorError):
    """The car or listing does not exist, or is another visitor's. The two must look the same."""


class NotAllowed(OperatorError):
    """The present state or a limit does not allow the request."""


class BadToken(Exception):
    pass


def is_user(user: str) -> bool:
    return 0 < len(user) <= MAX_USER_CHARS and user.isprintable()


def issue_token(settings: Settings, user: str, expires_at: datetime) -> str:
    claims = {"iss": settings.jwt_issuer, "exp": expires_at, settings.jwt_user_claim: user}
    audience = {"aud": settings.jwt_audience} if settings.jwt_audience else {}
    return jwt.encode(claims | audience, _key(settings), ALGORITHM)


def user_of(settings: Settings, token: str) -> str:
    key = _key(settings)
    try:
        claims = jwt.decode(
            token,
            key,
            [ALGORITHM],
            issuer=settings.jwt_issuer,
            audience=settings.jwt_audience,
            # A site may number its users, and its clock may be a little ahead when it sets `iat`.
            options={"require": ["exp", settings.jwt_user_claim], "verify_sub": False, "verify_iat": False},
        )
    except jwt.ExpiredSignatureError as error:
        raise BadToken("The token has expired.") from error
    except (jwt.InvalidTokenError, OverflowError, RecursionError, TypeError) as error:
        raise BadToken(f"The token is not valid: {str(error)!a:.100}.") from error
    user = claims[settings.jwt_user_claim]
    if type(user) not in (str, int) or not is_user(str(user)):
        raise BadToken(f"The token's {settings.jwt_user_claim} is not an integer or {USER_RULE}.")
    return str(user)


def _key(settings: Settings) -> str:
    return settings.jwt_key or _generated_key(settings.home)


@cache
def _generated_key(home: Path) -> str:
    key = generated_secret(home, KEY_FILE)
    if len(key) < MIN_JWT_KEY_CHARS:
        path = home / "secrets" / KEY_FILE
        raise OperatorError(f"The key in {path} is too short. Delete the file to have a new key made.")
    return key
