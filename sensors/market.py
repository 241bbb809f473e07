"""What keeps the feeds and the market prices current."""

import dagster as dg

from resources.dagster import Database
from sensors.runs import rest_after_failures, unfinished_runs
from tazzz_assets.audience.market.assets import refresh_market
from tazzz_assets.audience.market.refresh import due_assets

MAX_REST_SECONDS = 3600


@dg.schedule(job=refresh_market, cron_schedule="* * * * *", default_status=dg.DefaultScheduleStatus.RUNNING)
def minutely_market_refresh(
    context: dg.ScheduleEvaluationContext, database: Database
) -> dg.RunRequest | dg.SkipReason:
    """Refreshes the assets whose sources have changed, once their pause is over."""
    due = due_assets(database)
    if not due:
        return dg.SkipReason("Every asset is current, or was refreshed too recently.")
    if unfinished_runs(context.instance, refresh_market.name):
        return dg.SkipReason("A refresh is under way.")
    return rest_after_failures(context.instance, refresh_market.name, MAX_REST_SECONDS) or dg.RunRequest(
        asset_selection=[dg.AssetKey(asset) for asset in due]
    )
