"""What serves the feeds, alerts and webhook, prunes, packs, backs up and observes the host. Times are UTC."""

import dagster as dg

from sensors.factory import Decision, LaunchPolicy, Tick, run_if, work_schedule, work_sensor
from tazzz_assets.audience.assets import collect_alert_matches, prune_change_log, refresh_market
from tazzz_assets.audience.changes.alerts import has_unread_changes
from tazzz_assets.audience.changes.feed import has_old_changes, needs_numbering
from tazzz_assets.audience.market.refresh import due_assets
from tazzz_assets.audience.webhook.deliveries import has_due_messages
from tazzz_assets.audience.webhook.jobs import post_to_webhook
from tazzz_assets.catalog.changes import has_changes
from tazzz_assets.enrichment.photos.usage import has_mirrored_photos
from tazzz_assets.listings.storage import next_car_ids
from tazzz_assets.operations.assets import (
    back_up_database,
    end_catching_up,
    find_lost_photos,
    observe_host,
    prune_catalog_changes,
    prune_history,
)
from tazzz_assets.operations.backups.backup import is_backup_due
from tazzz_assets.operations.catching_up import can_end_catching_up
from tazzz_assets.operations.monitoring.pruning import has_old_history
from tazzz_assets.operations.packing.jobs import pack_cars
from tazzz_assets.operations.packing.stored_cars import is_packing_due


@work_schedule(refresh_market, "* * * * *", policy=LaunchPolicy(max_backoff_seconds=3600))
def minutely_market_refresh(tick: Tick) -> Decision:
    """Refreshes the assets whose sources have changed, once their pause is over."""
    if due := due_assets(tick.conn):
        return dg.RunRequest(asset_selection=[dg.AssetKey(asset) for asset in due])
    return "Every asset is current, or was refreshed too recently."


# It looks seldom, since reading an alert brings it up to date anyway. Runs only keep that step short.
@work_sensor(collect_alert_matches, every_seconds=30, policy=LaunchPolicy(max_backoff_seconds=600))
def alerts_are_behind(tick: Tick) -> Decision:
    """Starts a run when an alert has changes to read, or many changes wait for their numbers."""
    return run_if(
        has_unread_changes(tick.conn) or needs_numbering(tick.conn), "No alert has changes to read."
    )


@work_sensor(end_catching_up, every_seconds=30, policy=LaunchPolicy(max_backoff_seconds=600))
def cars_have_caught_up(tick: Tick) -> Decision:
    """Starts a run once the cars stored before an upgrade have gained their facts and prices."""
    return run_if(can_end_catching_up(tick.conn, tick.settings), "No catching up is ready to end.")


@work_schedule(prune_change_log, "50 1 * * *")
def daily_change_pruning(tick: Tick) -> Decision:
    """Prunes the log of changes, if any entry has outlived its setting."""
    return run_if(has_old_changes(tick.conn, tick.settings.keep_changes_days), "No entry is old enough.")


@work_schedule(prune_history, "40 1 * * *")
def daily_pruning(tick: Tick) -> Decision:
    """Deletes the history that has outlived its setting, if there is any."""
    return run_if(has_old_history(tick.conn, tick.settings), "Nothing is old enough.")


@work_schedule(prune_catalog_changes, "47 * * * *")
def hourly_catalog_pruning(tick: Tick) -> Decision:
    """Prunes the log that the API's column indexes follow, unless it is empty."""
    return run_if(has_changes(tick.conn), "No car has changed.")


@work_schedule(find_lost_photos, "50 3 * * *")
def daily_photo_check(tick: Tick) -> Decision:
    """Looks for mirrored photos whose files are missing, so that they are fetched before a visitor asks."""
    is_due = tick.settings.photo_mirror and has_mirrored_photos(tick.conn)
    return run_if(is_due, "TAZZZ_PHOTO_MIRROR is off, or no photo is mirrored yet.")


@work_schedule(back_up_database, "5 * * * *")
def daily_backup(tick: Tick) -> Decision:
    """Looks every hour, so that a backup that failed or was missed is made up for the same day."""
    if not tick.settings.backup_schedule:
        return "TAZZZ_BACKUP_SCHEDULE is off."
    is_due = is_backup_due(tick.conn, tick.settings)
    return run_if(is_due, "Today's backup is done or out of tries, or there are no cars.")


@work_schedule(observe_host, "25 3,15 * * *")
def host_observation(tick: Tick) -> Decision:
    """Observes the host once in the night and once among the day's visitors."""
    return run_if(next_car_ids(tick.conn, after_id=-1, limit=1), "There are no cars.")


@work_sensor(pack_cars, every_seconds=60, policy=LaunchPolicy(max_backoff_seconds=3600))
def cars_are_unpacked(tick: Tick) -> Decision:
    """Starts a run after an upgrade, until every car that was stored before it is packed."""
    return run_if(is_packing_due(tick.conn), "No car from before an upgrade waits to be packed.")


@work_sensor(post_to_webhook, every_seconds=10, policy=LaunchPolicy(max_backoff_seconds=120))
def webhook_has_messages(tick: Tick) -> Decision:
    """Starts a run when a message is new, or its wait after a failure is over."""
    if tick.settings.webhook_url is None:
        return "TAZZZ_WEBHOOK_URL is not set."
    return run_if(has_due_messages(tick.conn), "No message is due, or the receiver has asked for a pause.")
