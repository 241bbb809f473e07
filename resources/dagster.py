"""What assets, jobs and sensors share. The only module under `resources` that imports Dagster."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from inspect import getdoc
from typing import Any, TypeAlias

import dagster as dg
from psycopg.sql import SQL, Identifier

from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.db.queries import TableColumn, fetch_value, table_columns
from resources.settings import Settings

# A connection in autocommit mode. While a run holds it, the run's lease is renewed.
Database: TypeAlias = dg.ResourceParam[Connection]
# The batch runner has a connection of its own, `runner.conn`, so a run should ask for only one of the two.
Runner: TypeAlias = dg.ResourceParam[BatchRunner]
ProductSettings: TypeAlias = dg.ResourceParam[Settings]

# Dagster gives this tag to a run whose process is a child of the code server.
CODE_SERVER_TAG = ".dagster/grpc_info"
# One run goes at a time for each value of this tag. It serves the jobs whose ops cannot be in a pool.
SINGLE_RUN_TAG = "tazzz/single_run"
ROW_COUNT = "dagster/row_count"
# An event without a run that has this metadata, in Unix time, is stored under that time and not its own.
DATA_TIME = "dagster/last_updated_timestamp"
# Dagster gives this version to an asset that was never materialised, and to an event that names none.
_UNCHANGING_VERSION = dg.DataVersion("INITIAL")
# With this metadata an output is no materialisation. The key is private to Dagster, so a test holds it.
_ONLY_OBSERVED = "__source_asset_observation__"
_SOURCES = re.compile(r" From: ([\w., ]+)\.$")


class Pool:
    """The concurrency pools, each of which admits one run at a time. Each enrichment job has one more."""

    BACKFILL = "backfill"
    BACKUP = "backup"
    DRAIN = "drain"
    EDIT = "edit"
    EXPORT = "export"
    FEEDS = "feeds"
    GLOSSARY = "glossary"
    IMPORT = "import"
    INBOX = "inbox"
    MARKET = "market"
    NEWS_CRAWL = "news_crawl"
    PLATFORM_CHECK = "platform_check"
    PLATFORMS = "platforms"
    PROXIES = "proxies"
    RATES = "rates"
    RECHECK = "recheck"
    REPARSE = "reparse"
    SHEET_FIGURES = "sheet_figures"
    UPKEEP = "upkeep"
    VISITOR_ALERTS = "visitor_alerts"
    WEBHOOKS = "webhooks"
    # On Celery workers the id ranges of a backfill or a diet run side by side, limited by run tags.
    ID_RANGES = None if os.environ.get("TAZZZ_CELERY_BROKER_URL") else BACKFILL


def one_op_job(
    pool: str, *, op_name: str | None = None, run_tags: Mapping[str, str] | None = None
) -> Callable[[Callable[..., None]], dg.JobDefinition]:
    """Turns an op's function into a job with the function's name and docstring.

    An op may not share its job's name. Give `op_name` if the op has config, since run config shows it.
    """

    def define(function: Callable[..., None]) -> dg.JobDefinition:
        op = dg.op(name=op_name or f"run_{function.__name__}", pool=pool)(function)

        @dg.job(name=function.__name__, description=getdoc(function), run_tags=run_tags)
        def job() -> None:
            op()

        return job

    return define


def lease_kind(run: dg.DagsterRun) -> str:
    """Returns the kind of work that the run's lease announces to other processes: its pool, if it has one."""
    pools = run.run_op_concurrency.all_pools if run.run_op_concurrency else None
    return min(pools or [run.job_name])


def table_spec(name: str, description: str, group: str, **options: Any) -> dg.AssetSpec:
    """Returns the asset of a table that cannot be materialised from the UI. Its writers report to it."""
    return dg.AssetSpec(name, description=description, group_name=group, kinds={"postgres"}, **options)


def freshness_window(*, warn_days: float, fail_days: float) -> dg.FreshnessPolicy:
    """Returns the policy of an asset whose data comes from outside, and so can grow old.

    Derived assets have none: they are materialised only after a change, so their age shows no fault.
    """
    return dg.FreshnessPolicy.time_window(timedelta(days=fail_days), timedelta(days=warn_days))


def in_step(
    metadata: Mapping[str, Any], check_results: Sequence[dg.AssetCheckResult] = ()
) -> dg.MaterializeResult[None]:
    """Returns an asset's result, under a data version that never changes.

    Triggers and queues keep the assets in step. Dagster cannot see that, and with a new version it would
    mark everything downstream as unsynced after each saved car. Checks show a real lag instead.
    """
    return dg.MaterializeResult(
        metadata=metadata, check_results=check_results, data_version=_UNCHANGING_VERSION
    )


def only_counted(
    context: dg.AssetExecutionContext, conn: Connection, table: str
) -> dg.MaterializeResult[None]:
    """Records an observation of a table that the step left alone. Returns a result that reports nothing.

    Without a result, Dagster would skip the assets that follow in the same run.
    """
    context.log_event(dg.AssetObservation(context.asset_key, metadata=table_metadata(conn, table)))
    return in_step({_ONLY_OBSERVED: True})


def table_metadata(conn: Connection, table: str, asset: str | None = None) -> dict[str, Any]:
    """Returns the table's row count and columns, under the keys that the UI shows as such."""
    return {
        ROW_COUNT: fetch_value(conn, SQL("SELECT count(*) FROM {}").format(Identifier(table))),
        "dagster/table_name": table,
        **column_metadata(asset or table, table_columns(conn, table)),
    }


def column_metadata(asset: str, columns: Sequence[TableColumn]) -> dict[str, Any]:
    """Returns the column schema and lineage. A description may end in `From: column, asset.column.`"""
    schema = [
        dg.TableColumn(name, type_name, description, dg.TableColumnConstraints(nullable=is_nullable))
        for name, type_name, description, is_nullable in columns
    ]
    lineage = {
        column.name: list(_column_deps(asset, found[1].split(", ")))
        for column in columns
        if (found := _SOURCES.search(column.description or ""))
    }
    metadata: dict[str, Any] = {"dagster/column_schema": dg.TableSchema(schema)}
    return metadata | ({"dagster/column_lineage": dg.TableColumnLineage(lineage)} if lineage else {})


def _column_deps(own_asset: str, sources: Iterable[str]) -> Iterable[dg.TableColumnDep]:
    for source in sources:
        asset, _, column = source.rpartition(".")
        yield dg.TableColumnDep(dg.AssetKey(asset or own_asset), column)


def report_table(
    context: dg.OpExecutionContext | dg.AssetExecutionContext,
    conn: Connection,
    table: str,
    metadata: Mapping[str, Any],
) -> None:
    """Records that this step has written to the table, as a materialisation of the asset of that name."""
    context.log_event(dg.AssetMaterialization(table, metadata={**metadata, **table_metadata(conn, table)}))


def report_saved_cars(
    context: dg.OpExecutionContext | dg.AssetExecutionContext, metadata: Mapping[str, Any]
) -> None:
    """Records that this step has written cars together with their cards. It makes no query.

    The cards' event names no partition, since such a step leaves the rest of each id range as it was.
    """
    for asset in ("parsed_cars", "card_projections"):
        context.log_event(dg.AssetMaterialization(asset, metadata=metadata))
