"""The logins of the operator and of the read-only UI. A password is set, or else made once for the home."""

import hmac
import secrets
from pathlib import Path
from typing import NamedTuple

from resources.errors import OperatorError
from resources.files.home import locked_folder, private_folder, write_private
from resources.settings import Settings

SIGN_IN_PATH = "/login"
_SECRET_CHARS = 24


class Login(NamedTuple):
    user: str
    password: str
    is_generated: bool  # Or else a person chose the password, and it may be guessed.
    # Stands for the password in a sign-in link, and changes with it.
    link_key: str

    def sign_in_url(self, address: str) -> str:
        """A link that signs a browser in by HTTP Basic. A cookie would go to every port of the host."""
        return address.replace("://", f"://{self.user}:{self.link_key}@", 1) + SIGN_IN_PATH


def operator_login(settings: Settings) -> Login:
    return _login(settings.home, "operator", settings.operator_password, "operator_password")


def read_only_login(settings: Settings) -> Login:
    return _login(settings.home, "analyst", settings.read_only_ui_password, "read_only_ui_password")


def _login(home: Path, user: str, chosen_password: str | None, file_name: str) -> Login:
    password = chosen_password or _secret(home, file_name)
    # Someone may have typed a password of their own into the file.
    is_generated = not chosen_password and len(password) == _SECRET_CHARS
    link_key = hmac.new(_secret(home, "sign_in_key").encode(), f"{user}:{password}".encode(), "sha256")
    return Login(user, password, is_generated, link_key.hexdigest()[:32])


def _secret(home: Path, file_name: str) -> str:
    """The file is read each time, so deleting it changes the secret in every process at once."""
    path = home / "secrets" / file_name
    if not path.exists():
        private_folder(home)
        with locked_folder(private_folder(path.parent)):
            if not path.exists():
                write_private(path, secrets.token_urlsafe(_SECRET_CHARS * 3 // 4))
    secret = path.read_text(encoding="utf-8-sig").strip()
    if not secret:
        raise OperatorError(f"{path} is empty. Delete the file to have a new one made.")
    return secret
