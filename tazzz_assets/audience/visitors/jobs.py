import dagster as dg
import msgspec
from pydantic import Field

from resources.dagster import KIND_TAG, Database
from resources.db.batches import commit_batch
from tazzz_assets.audience.visitors import moderation

_TAGS = {KIND_TAG: "edit"}


class Approval(dg.Config):
    car_id: int
    version: int | None = Field(default=None, description="The version you read; by default, the last shown.")


class Rejection(dg.Config):
    car_id: int
    reason: str | None = Field(default=None, description="The owner sees it.")


@dg.op
def show_moderation_queue(context: dg.OpExecutionContext, database: Database) -> None:
    queue = commit_batch(database, lambda: moderation.show_queue(database))
    listings = dg.MetadataValue.json(msgspec.to_builtins(queue.items))
    context.add_output_metadata({"pending": queue.pending, "listings": listings})


@dg.op
def write_approval(config: Approval, database: Database) -> None:
    commit_batch(database, lambda: moderation.approve(database, config.car_id, config.version))


@dg.op
def write_rejection(config: Rejection, database: Database) -> None:
    commit_batch(database, lambda: moderation.reject(database, config.car_id, config.reason))


@dg.job(run_tags=_TAGS)
def show_pending_listings() -> None:
    """Shows the listings that wait for moderation, as `tazzz listings pending` does."""
    show_moderation_queue()


@dg.job(run_tags=_TAGS)
def approve_listing() -> None:
    """Publishes a visitor's listing, as `tazzz listings approve` does."""
    write_approval()


@dg.job(run_tags=_TAGS)
def reject_listing() -> None:
    """Sends a visitor's listing back, as `tazzz listings reject` does."""
    write_rejection()
