"""Creates a data folder and writes its configuration."""

import hashlib
import hmac
import secrets
import shutil
import sys
from base64 import b64encode
from pathlib import Path

import psutil

from resources.embedded.binaries import ServerAccount
from resources.errors import OperatorError
from resources.files.home import opened_folder

USER = DATABASE = "tazzz"
HOST = "127.0.0.1"
CONFIGURATION_FILE = "tazzz.conf"


def create_cluster(account: ServerAccount, binaries: Path, data: Path, password: str) -> None:
    """Creates the data folder under a draft name, so that an interrupted attempt never looks finished."""
    draft = data.with_name(f"{data.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    account.take_over(draft)
    # The character type folds Cyrillic case. Byte order keeps indexes valid when libc is upgraded.
    ctype = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
    initdb = ["--username", USER, "--auth=reject", "--encoding=UTF8", "--locale=C", f"--lc-ctype={ctype}"]
    bootstrap = f"ALTER ROLE {USER} PASSWORD '{_scram_verifier(password)}'\nCREATE DATABASE {DATABASE}\n"
    with opened_folder(draft) as descriptor:

        def run(program: str, *arguments: str, stdin: str = "") -> None:
            reply = account.run(
                [binaries / program, *arguments], data=(draft, descriptor), stdin=stdin.encode()
            )
            if reply.returncode != 0:
                cause = failure_cause(reply.stdout.decode(errors="replace").splitlines())
                raise OperatorError(f"Cannot create the database in {data}: {cause}.")

        run("initdb", *initdb, "--data-checksums", "--no-sync")
        (draft / "pg_hba.conf").write_text(f"host all all {HOST}/32 scram-sha-256\n")
        run("postgres", "--single", "-F", "-c", "exit_on_error=on", "postgres", stdin=bootstrap)
        with (draft / "postgresql.conf").open("a") as configuration:
            configuration.write(f"include_if_exists = '{CONFIGURATION_FILE}'\n")
        run("initdb", "--sync-only")
    draft.rename(data)


def configure(account: ServerAccount, binaries: Path, data: tuple[Path, int], port: int) -> None:
    """Writes the tuning for this machine, as every start does. `ALTER SYSTEM` overrides it."""
    file = data[0] / CONFIGURATION_FILE
    file.unlink(missing_ok=True)
    memory_mb = psutil.virtual_memory().total // 2**20
    values = {
        "cluster_name": "tazzz",
        "listen_addresses": HOST,
        "port": port,
        # A socket's path is limited to about 100 bytes, and a home's is not.
        "unix_socket_directories": "",
        "max_connections": 200,
        "shared_buffers": f"{min(memory_mb // 5, 2048)}MB",
        "effective_cache_size": f"{memory_mb // 2}MB",
        "work_mem": "16MB",
        "maintenance_work_mem": f"{min(memory_mb // 16, 512)}MB",
        "max_wal_size": "2GB",
        "checkpoint_timeout": "15min",
        "random_page_cost": 1.1,
        # Compiling a query takes longer than any page may.
        "jit": "off",
        "log_checkpoints": "off",
        "log_lock_waits": "on",
    }
    lz4_probe = ["-C", "default_toast_compression", "-c", "default_toast_compression=lz4"]
    if account.run([binaries / "postgres", *lz4_probe], data=data).returncode == 0:
        values |= {"default_toast_compression": "lz4", "wal_compression": "lz4"}
    with file.open("x") as configuration:
        configuration.write("# Rewritten at each start. Use ALTER SYSTEM to change a value.\n")
        configuration.writelines(f"{name} = '{value}'\n" for name, value in values.items())
    file.chmod(0o644)


def failure_cause(output: list[str]) -> str:
    """Returns the last line in which one of Postgres's programs says why it gave up."""
    for line in reversed(output):
        for level in ("FATAL: ", "PANIC: ", "error: "):
            if level in line:
                return line.partition(level)[2].strip().rstrip(".")
    return output[-1].rstrip(".") if output else "no reason given"


def _scram_verifier(password: str) -> str:
    """Returns the password's RFC 5802 verifier, with one round.

    Stretching adds nothing to a random key, and slows every connection. Older JDBC drivers refuse fewer
    than 4,096 rounds, so the analysts' password has those.
    """
    salt = secrets.token_bytes(16)
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, 1)
    stored_key = hashlib.sha256(hmac.digest(salted, b"Client Key", "sha256")).digest()
    server_key = hmac.digest(salted, b"Server Key", "sha256")
    return "SCRAM-SHA-256$1:{}${}:{}".format(*(b64encode(x).decode() for x in (salt, stored_key, server_key)))
