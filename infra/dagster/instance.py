"""The files, environment and schema of Dagster's instance. This avoids the slow import of Dagster."""

from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import psycopg
import yaml
from psycopg import sql

from resources.db.connections import Connection, connection_parameters
from resources.errors import OperatorError, UsageError
from resources.files.home import private_folder, write_private
from resources.settings import Settings, load_settings

SCHEMA = "tazzz_dagster"
LOCATION_NAME = "tazzz"
# Dagster's UI shows dagster.yaml to whoever opens it, so addresses with passwords go by the environment.
STORAGE_URL_VARIABLE = "TAZZZ_DAGSTER_STORAGE_URL"
BROKER_VARIABLE = "TAZZZ_CELERY_BROKER_URL"
# Dagster sets these tags.
CODE_LOCATION_TAG = "dagster/code_location"
BACKFILL_TAG = "dagster/backfill"
PARTITION_TAG = "dagster/partition"
# Each run that goes to a Celery worker has this tag.
CELERY_TAG = "tazzz/celery"
CELERY_CANCEL_POLL_SECONDS = 2
STORAGE_CLASSES = {
    "run_storage": "RunStorage",
    "event_log_storage": "EventLogStorage",
    "schedule_storage": "ScheduleStorage",
}


def dagster_home(home: Path) -> Path:
    return home / "dagster"


def write_dagster_home(home: Path, code_socket: Path) -> None:
    """Writes `dagster.yaml`, and a `workspace.yaml` that points the UI and the daemon at one code server."""
    write_instance(home)
    workspace = {"load_from": [{"grpc_server": {"socket": str(code_socket), "location_name": LOCATION_NAME}}]}
    _write(home, "workspace.yaml", workspace)


def write_instance(home: Path) -> None:
    """Writes the shipped `dagster.yaml` with storage in Postgres, and with Celery if a broker is set."""
    settings, instance = load_settings(), _shipped_instance()
    for key, name in STORAGE_CLASSES.items():
        config = {"postgres_url": {"env": STORAGE_URL_VARIABLE}}
        instance[key] = {"module": "infra.dagster.internals", "class": name, "config": config}
    require_celery_extra(settings)
    if settings.celery_broker_url:
        _switch_to_celery(instance, settings.celery_runs)
    _write(home, "dagster.yaml", instance)


def require_celery_extra(settings: Settings) -> None:
    if settings.celery_broker_url and not all(map(find_spec, ("dagster_celery", "redis"))):
        raise UsageError(f"{BROKER_VARIABLE} needs the extra `celery`: pip install '.[celery]'.")


def max_queued_runs() -> int:
    """Returns how many runs that came through Dagster's queue may be in progress at once."""
    limits = _shipped_instance()["concurrency"]["runs"]["tag_concurrency_limits"]
    return next(int(each["limit"]) for each in limits if each["key"] == CODE_LOCATION_TAG)


def _switch_to_celery(instance: dict[str, Any], max_runs: int) -> None:
    module = "infra.dagster.celery.routing"
    instance["run_coordinator"] |= {"module": module, "class": "CeleryRoutingCoordinator"}
    instance["run_launcher"] |= {"module": module, "class": "CeleryRoutingLauncher"}
    instance["run_monitoring"]["cancellation_thread_poll_interval_seconds"] = CELERY_CANCEL_POLL_SECONDS
    limits = instance["concurrency"]["runs"]["tag_concurrency_limits"]
    limits[:] = [each for each in limits if each["key"] != BACKFILL_TAG]
    limits += [{"key": key, "limit": max_runs} for key in (CELERY_TAG, BACKFILL_TAG)]
    # With Celery the id ranges are in no pool and run side by side, but none may run twice at once.
    limits.append({"key": PARTITION_TAG, "value": {"applyLimitPerUniqueValue": True}, "limit": 1})


def _shipped_instance() -> dict[str, Any]:
    return dict(yaml.safe_load(files("infra").joinpath("dagster.yaml").read_text(encoding="utf-8")))


def _write(home: Path, name: str, document: dict[str, Any]) -> None:
    folder = private_folder(dagster_home(home))
    write_private(folder / name, "# Rewritten by each `tazzz up`.\n" + yaml.safe_dump(document))


def dagster_environment(home: Path, database_url: str) -> dict[str, str]:
    settings = load_settings()
    # The UIs work in another folder, and so do not see the operator's `.env`.
    passed_on = {
        BROKER_VARIABLE: settings.celery_broker_url,
        "TAZZZ_OPERATOR_PASSWORD": settings.operator_password,
        "TAZZZ_READ_ONLY_UI_PASSWORD": settings.read_only_ui_password,
        "TAZZZ_OPERATOR_HOSTS": settings.operator_hosts,
    }
    return {
        "DAGSTER_HOME": str(dagster_home(home)),
        STORAGE_URL_VARIABLE: storage_url(database_url),
        **{name: value for name, value in passed_on.items() if value},
    }


def storage_url(database_url: str) -> str:
    """Returns the URL of Dagster's storage. It names psycopg2, since Dagster fails on psycopg 3."""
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
