"""Where Dagster keeps its state under `tazzz up`. It does not import Dagster, which takes seconds."""

from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import psycopg
import yaml
from psycopg import sql

from infra.dagster.celery import broker_environment, switch_instance
from resources.db.connections import Connection, connection_parameters
from resources.errors import OperatorError
from resources.files.home import private_folder, write_private
from resources.settings import load_settings

SCHEMA = "tazzz_dagster"
LOCATION_NAME = "tazzz"
# Dagster's UI shows dagster.yaml to whoever opens it, so the file only names this variable.
STORAGE_URL_VARIABLE = "TAZZZ_DAGSTER_STORAGE_URL"
# Dagster's own limit on runs counts all that are in progress, so searches would keep the drain out.
# A limit on this tag counts only those that came through the queue.
QUEUED_TAG = "tazzz/queued"


def dagster_home(home: Path) -> Path:
    return home / "dagster"


def write_dagster_home(home: Path, code_socket: Path) -> None:
    """`dagster.yaml`, and a `workspace.yaml` that points the UI and the daemon at one code server."""
    write_instance(home)
    workspace = {"load_from": [{"grpc_server": {"socket": str(code_socket), "location_name": LOCATION_NAME}}]}
    _write(home, "workspace.yaml", workspace)


def write_instance(home: Path) -> None:
    storage = {"postgres": {"postgres_url": {"env": STORAGE_URL_VARIABLE}}}
    instance = {**_shipped_instance(), "storage": storage}
    switch_instance(instance, load_settings())
    _write(home, "dagster.yaml", instance)


def max_queued_runs() -> int:
    """How many runs that came through Dagster's queue may be in progress at once."""
    limits = _shipped_instance()["concurrency"]["runs"]["tag_concurrency_limits"]
    return next(int(each["limit"]) for each in limits if each["key"] == QUEUED_TAG)


def _shipped_instance() -> dict[str, Any]:
    return dict(yaml.safe_load(files("infra").joinpath("dagster.yaml").read_text(encoding="utf-8")))


def _write(home: Path, name: str, document: dict[str, Any]) -> None:
    folder = private_folder(dagster_home(home))
    write_private(folder / name, "# Rewritten by each `tazzz up`.\n" + yaml.safe_dump(document))


def dagster_environment(home: Path, database_url: str) -> dict[str, str]:
    settings = load_settings()
    # The UIs work in another folder, and so do not see the operator's `.env`.
    logins = {
        "TAZZZ_OPERATOR_PASSWORD": settings.operator_password,
        "TAZZZ_READ_ONLY_UI_PASSWORD": settings.read_only_ui_password,
        "TAZZZ_OPERATOR_HOSTS": settings.operator_hosts,
    }
    return {
        "DAGSTER_HOME": str(dagster_home(home)),
        STORAGE_URL_VARIABLE: storage_url(database_url),
        **broker_environment(settings),
        **{name: value for name, value in logins.items() if value},
    }


def storage_url(database_url: str) -> str:
    """Names psycopg2: SQLAlchemy would pick psycopg 3, on which Dagster's storage fails."""
    parameters = connection_parameters(database_url)
    credentials = quote(parameters.pop("user", ""), safe="")
    if password := parameters.pop("password", None):
        credentials += ":" + quote(password, safe="")
    # Dagster writes its times in the session's zone, and reads them as UTC.
    parameters["options"] = f"{parameters.get('options', '')} -c search_path={SCHEMA} -c timezone=UTC".strip()
    return f"postgresql+psycopg2://{credentials}@/?{urlencode(parameters, quote_via=quote)}"


def create_schema(conn: Connection) -> None:
    # IF NOT EXISTS needs the right to create schemas even when an administrator has made this one.
    if conn.execute("SELECT FROM pg_namespace WHERE nspname = %s", [SCHEMA]).rowcount:
        return
    try:
        conn.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(SCHEMA)))
    except psycopg.errors.InsufficientPrivilege as error:
        raise OperatorError(
            "The database user may not create Dagster's schema; have an administrator run: "
            f"CREATE SCHEMA {SCHEMA} AUTHORIZATION {sql.Identifier(conn.info.user).as_string()}."
        ) from error
