"""The archive beside a dump: the home's secrets and rule files, and the list of the dump's photos."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath

from resources.errors import OperatorError
from resources.files.disk import MB
from resources.files.home import opened_folder, private_folder, write_private
from resources.settings import Settings
from tazzz_assets.operations.backups.dumps import Dump, draft_file, home_archive

SECRETS = "secrets"
NEWS_RULES = "news-rules.toml"
PHOTO_LIST = "photos.txt"
SET_ASIDE_SUFFIX = ".before-restore"
MAX_BYTES = 64 * MB
# zipfile raises one of these for a changed byte, depending on where it is.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError)

HomeFiles = dict[str, bytes]  # By their paths in the home.


def write_home_archive(
    dump: Dump, home: Path, rules_file: Path | None = None, photo_names: Iterable[str] = ()
) -> bool:
    """Writes the archive.

    Returns False if it left secrets out, since the file system keeps no file private, as FAT does.
    """
    path = home_archive(Path(dump.path))
    draft = draft_file(path)
    try:
        files = _read_home(home, rules_file)
        draft.unlink(missing_ok=True)
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            is_private = not os.fstat(file.fileno()).st_mode & 0o077
            kept = {name: content for name, content in files.items() if is_private or name == NEWS_RULES}
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.comment = dump.sha256.encode()
                for name, content in kept.items():
                    archive.writestr(name, content)
                with io.TextIOWrapper(archive.open(PHOTO_LIST, "w", force_zip64=True), "ascii") as listed:
                    listed.writelines(f"{name}\n" for name in photo_names)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        with opened_folder(path.parent) as descriptor:
            os.fsync(descriptor)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        raise OperatorError(f"Cannot write {path}: {cause}.") from error
    finally:
        draft.unlink(missing_ok=True)
    return kept == files


def _read_home(home: Path, rules_file: Path | None) -> HomeFiles:
    def fail_unless_absent(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    paths = {
        Path(folder, name).relative_to(home).as_posix(): Path(folder, name)
        for folder, _, names in os.walk(home / SECRETS, onerror=fail_unless_absent, followlinks=True)
        for name in names
    }
    named_rules = rules_file and rules_file.expanduser()
    paths[NEWS_RULES] = named_rules if named_rules and named_rules.exists() else home / NEWS_RULES
    files, size_bytes = {}, 0
    for name, path in sorted(paths.items()):
        with suppress(FileNotFoundError):  # A secret's draft lasts only a moment.
            if path.is_file():
                if (size_bytes := size_bytes + path.stat().st_size) > MAX_BYTES:
                    raise OperatorError(f"With {path}, the secrets and rules are over {MAX_BYTES // MB} MB.")
                files[name] = path.read_bytes()
    return files


def read_home_files(dump: Dump) -> HomeFiles | None:
    """Returns the files in a dump's archive, or None if it has none.

    Refuses one that is damaged or another dump's.
    """
    path = home_archive(Path(dump.path))
    if not path.exists():
        return None
    advice = "Copy it again, or move it away to restore without the secrets."
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.comment != dump.sha256.encode():
                raise OperatorError(f"{path} is damaged, or belongs to another dump. {advice}")
            members = [each for each in archive.infolist() if each.filename != PHOTO_LIST]
            is_home = all(_is_home_file(each.filename) for each in members)
            if not is_home or sum(each.file_size for each in members) > MAX_BYTES:
                raise OperatorError(f"{path} is damaged: it holds what no backup does. {advice}")
            archive.getinfo(PHOTO_LIST)  # It is the last, so a cut directory lacks it.
            return {each.filename: archive.read(each) for each in members}
    except DAMAGE as error:
        raise OperatorError(f"{path} is damaged or incomplete. {advice}") from error
    except OSError as error:
        raise OperatorError(f"Cannot read {path}: {error.strerror}. {advice}") from error


def _is_home_file(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return name == NEWS_RULES or (len(parts) > 1 and parts[0] == SECRETS and ".." not in parts)


def listed_photos(archive_path: Path) -> Iterator[str]:
    """Yields the names in ascending order."""
    with zipfile.ZipFile(archive_path) as archive, archive.open(PHOTO_LIST) as listed:
        yield from map(str.rstrip, io.TextIOWrapper(listed, "ascii"))


def differing_files(settings: Settings, files: HomeFiles) -> list[Path]:
    """Lists the files of this home that `put_back` would set aside."""
    targets = {_target(settings, name): content for name, content in files.items()}
    try:
        return [path for path, content in targets.items() if path.exists() and path.read_bytes() != content]
    except OSError as error:
        raise OperatorError(f"Cannot read {error.filename}: {error.strerror}.") from error


def put_back(settings: Settings, files: HomeFiles) -> list[str]:
    """Writes the files for their owner alone. Returns a sentence for each that it had to set aside."""
    notes = []
    try:
        for path in differing_files(settings, files):
            names = (f"{path}{SET_ASIDE_SUFFIX}{f'-{number}' if number > 1 else ''}" for number in count(1))
            aside = path.rename(next(name for name in names if not os.path.lexists(name)))
            notes.append(f"This home's own {path.name} is now {aside}.")
        for name, content in files.items():
            if not (path := _target(settings, name)).exists():
                _write_with_folders(path, content)
    except OSError as error:
        raise OperatorError(f"Cannot put the home's files back: {error.strerror}.") from error
    return notes


def _target(settings: Settings, name: str) -> Path:
    """Returns where a file goes.

    Rules go to the file that the settings name only if it is missing: one that is there is the operator's.
    """
    named_rules = settings.news_rules_file and settings.news_rules_file.expanduser()
    if name == NEWS_RULES and named_rules and not named_rules.exists():
        return named_rules
    return settings.home / name


def _write_with_folders(path: Path, content: bytes) -> None:
    for folder in reversed([each for each in path.parents if not each.exists()]):
        private_folder(folder)
    write_private(path, content)
