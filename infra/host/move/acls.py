"""Copying POSIX ACLs, for an rsync that cannot. Linux keeps them as extended attributes."""

import errno
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

ACCESS_ACL = "system.posix_acl_access"
DEFAULT_ACL = "system.posix_acl_default"


def copy_acls(source: Path, copy: Path, skipped_folders: Sequence[str] = ()) -> None:
    """Gives each file and folder of `copy` the ACLs of its original, and removes those that it inherited."""
    _mirror(source, copy, ACCESS_ACL)
    _mirror(source, copy, DEFAULT_ACL)
    with os.scandir(copy) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                _mirror(source / entry.name, copy / entry.name, ACCESS_ACL)
            elif entry.name not in skipped_folders:
                copy_acls(source / entry.name, copy / entry.name)


def _mirror(original: Path, copy: Path, name: str) -> None:
    with suppress(FileNotFoundError):  # The original has gone, and the next pass deletes its copy.
        acl = _read(original, name)
        if acl == _read(copy, name):
            return
        if acl is None:
            os.removexattr(copy, name, follow_symlinks=False)
        else:
            os.setxattr(copy, name, acl, follow_symlinks=False)


def _read(path: Path, name: str) -> bytes | None:
    try:
        return os.getxattr(path, name, follow_symlinks=False)
    except OSError as error:
        if error.errno in (errno.ENODATA, errno.ENOTSUP):
            return None
        raise
