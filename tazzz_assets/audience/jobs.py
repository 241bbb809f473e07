"""The jobs behind visitors' alerts, the log of changes, developer keys and moderation."""

import dagster as dg
import msgspec
from pydantic import Field

from resources.dagster import (
    Database,
    Pool,
    ProductSettings,
    Runner,
    one_op_job,
    report_saved_cars,
    report_table,
)
from resources.db.batches import commit_batch
from tazzz_assets.audience.changes.alerts import collect_all
from tazzz_assets.audience.changes.keys import revoke_key
from tazzz_assets.audience.changes.log import prune_changes
from tazzz_assets.audience.visitors import moderation


class Revocation(dg.Config):
    name: str


@one_op_job(Pool.VISITOR_ALERTS)
def collect_alert_matches(context: dg.OpExecutionContext, runner: Runner) -> None:
    """Numbers the committed changes, and brings visitors' alerts up to date with them."""
    counts = {"matches": collect_all(runner)}
    context.add_output_metadata(counts)
    if counts["matches"]:
        report_table(context, runner.conn, "visitor_alert_matches", counts)


@one_op_job(Pool.UPKEEP)
def prune_change_log(context: dg.OpExecutionContext, database: Database, settings: ProductSettings) -> None:
    """Deletes the entries of the log of changes that are older than TAZZZ_KEEP_CHANGES_DAYS."""
    context.add_output_metadata({"deleted": prune_changes(database, settings.keep_changes_days)})


@one_op_job(Pool.UPKEEP, op_name="write_revocation")
def revoke_developer_key(config: Revocation, database: Database) -> None:
    """Revokes a key, as `tazzz keys revoke` does. No job creates one, since a run's log would keep it."""
    revoke_key(database, config.name)


class Approval(dg.Config):
    car_id: int
    version: int | None = Field(default=None, description="The version you read; by default, the last shown.")


class RejectionConfig(dg.Config):
    car_id: int
    reason: str | None = Field(default=None, description="The owner sees it.")


@one_op_job(Pool.EDIT)
def show_pending_listings(context: dg.OpExecutionContext, database: Database) -> None:
    """Shows the listings that wait for moderation, as `tazzz listings pending` does."""
    queue = commit_batch(database, lambda: moderation.show_queue(database))
    listings = dg.MetadataValue.json(msgspec.to_builtins(queue.items))
    context.add_output_metadata({"pending": queue.pending, "listings": listings})


@one_op_job(Pool.EDIT, op_name="write_approval")
def approve_listing(context: dg.OpExecutionContext, config: Approval, database: Database) -> None:
    """Publishes a visitor's listing, as `tazzz listings approve` does."""
    commit_batch(database, lambda: moderation.approve(database, config.car_id, config.version))
    report_saved_cars(context, {"approved": config.car_id})


@one_op_job(Pool.EDIT, op_name="write_rejection")
def reject_listing(context: dg.OpExecutionContext, config: RejectionConfig, database: Database) -> None:
    """Sends a visitor's listing back, as `tazzz listings reject` does."""
    commit_batch(database, lambda: moderation.reject(database, config.car_id, config.reason))
    report_saved_cars(context, {"sent_back": config.car_id})
