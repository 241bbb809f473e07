"""Where Dagster keeps its state under `tazzz up`. It does not import Dagster, which takes seconds."""

from importlib.resources import files
from pathlib import Path
from urllib.parse import quote, urlencode

import psycopg
import yaml
from psycopg import sql

from resources.database import Connection, connection_parameters
from resources.errors import OperatorError
from resources.files import private_folder, write_private

SCHEMA = "tazzz_dagster"
LOCATION_NAME = "tazzz"
# Dagster's UI shows dagster.yaml to whoever opens it, so the file only names this variable.
STORAGE_URL_VARIABLE = "TAZZZ_DAGSTER_STORAGE_URL"


def dagster_home(home: Path) -> Path:
    return home / "dagster"


def write_dagster_home(home: Path, code_socket: Path) -> None:
    """`dagster.yaml`, and a `workspace.yaml` that points the UI and the daemon at one code server."""
    instance = yaml.safe_load(files("infra").joinpath("dagster.yaml").read_text(encoding="utf-8"))
    instance["storage"] = {"postgres": {"postgres_url": {"env": STORAGE_URL_VARIABLE}}}
    workspace = {"load_from": [{"grpc_server": {"socket": str(code_socket), "location_name": LOCATION_NAME}}]}
    folder = private_folder(dagster_home(home))
    for name, document in (("dagster.yaml", instance), ("workspace.yaml", workspace)):
        write_private(folder / name, "# Rewritten by each `tazzz up`.\n" + yaml.safe_dump(document))


def dagster_environment(home: Path, database_url: str) -> dict[str, str]:
    return {"DAGSTER_HOME": str(dagster_home(home)), STORAGE_URL_VARIABLE: storage_url(database_url)}


def storage_url(database_url: str) -> str:
    """Names psycopg2: SQLAlchemy would pick psycopg 3, on which Dagster's storage fails."""
    parameters = connection_parameters(database_url)
    credentials = quote(parameters.pop("user", ""), safe="")
    if password := parameters.pop("password", None):
        credentials += ":" + quote(password, safe="")
    parameters["options"] = f"{parameters.get('options', '')} -c search_path={SCHEMA}".strip()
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
