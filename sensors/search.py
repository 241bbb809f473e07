"""What starts the saved searches, the rechecks and the proxies' check."""

from sensors.factory import Decision, LaunchPolicy, Tick, run_if, work_schedule, work_sensor
from tazzz_assets.search.fetching.state import searchable_platforms
from tazzz_assets.search.upkeep.jobs import check_proxy_health, recheck_cars, start_due_searches
from tazzz_assets.search.upkeep.rechecks import platforms_with_work
from tazzz_assets.search.upkeep.saved import startable_searches
from tazzz_assets.search.work.tasks import count_rechecks


@work_sensor(start_due_searches, every_seconds=30, policy=LaunchPolicy(max_backoff_seconds=900))
def saved_searches_are_due(tick: Tick) -> Decision:
    """Starts the saved searches that are due, at most two at once."""
    return run_if(startable_searches(tick.conn, tick.settings), "None is due and can start.")


@work_sensor(check_proxy_health, every_seconds=60, policy=LaunchPolicy(max_backoff_seconds=300))
def proxies_are_healthy(tick: Tick) -> Decision:
    """Checks the proxies every minute while a platform is enabled."""
    is_due = tick.settings.proxies and searchable_platforms(tick.conn)
    return run_if(is_due, "No proxy is set, or no platform is enabled.")


@work_schedule(recheck_cars, "3-59/10 * * * *")
def regular_rechecks(tick: Tick) -> Decision:
    """Starts a run if a platform that is on has cars that are long unseen, or whose adverts are missing."""
    if count_rechecks(tick.conn):
        return "The last rechecks have not ended."
    return run_if(platforms_with_work(tick.conn, tick.settings), "No car is due.")
