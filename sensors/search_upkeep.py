"""What starts the saved searches and the rechecks."""

import dagster as dg

from resources.dagster import Database, ProductSettings
from sensors.runs import unfinished_runs
from tazzz_assets.search.upkeep.jobs import recheck_cars
from tazzz_assets.search.upkeep.rechecks import platforms_with_work
from tazzz_assets.search.upkeep.saved import start_due
from tazzz_assets.search.work.tasks import count_rechecks


@dg.sensor(minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def saved_searches_are_due(database: Database, settings: ProductSettings) -> dg.SkipReason:
    """Opens the searches in the tick itself. The search worker gives each its `live_search` run."""
    with database.transaction():
        started = start_due(database, settings)
    return dg.SkipReason(f"Started {', '.join(started)}." if started else "None is due and can start.")


@dg.schedule(
    job=recheck_cars, cron_schedule="3-59/10 * * * *", default_status=dg.DefaultScheduleStatus.RUNNING
)
def regular_rechecks(
    context: dg.ScheduleEvaluationContext, database: Database, settings: ProductSettings
) -> dg.RunRequest | dg.SkipReason:
    """Starts a run if a platform that is on has cars that are long unseen, or whose adverts are missing."""
    if unfinished_runs(context.instance, recheck_cars.name) or count_rechecks(database):
        return dg.SkipReason("The last rechecks have not ended.")
    return dg.RunRequest() if platforms_with_work(database, settings) else dg.SkipReason("No car is due.")
