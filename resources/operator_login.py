"""The operator's password: the one that is set, or else one that is made once for the home."""

import secrets

from resources.errors import OperatorError
from resources.files import locked_folder, private_folder, write_private
from resources.settings import Settings

OPERATOR_USER = "operator"
PASSWORD_FILE = "operator_password"


def operator_password(settings: Settings) -> str:
    """The file is read each time, so deleting it changes the password in every process at once."""
    if settings.operator_password:
        return settings.operator_password
    path = settings.home / "secrets" / PASSWORD_FILE
    if not path.exists():
        private_folder(settings.home)
        with locked_folder(private_folder(path.parent)):
            if not path.exists():
                write_private(path, secrets.token_urlsafe(18))
    password = path.read_text(encoding="utf-8-sig").strip()
    if not password:
        raise OperatorError(f"{path} is empty. Delete the file to have a new password made.")
    return password
