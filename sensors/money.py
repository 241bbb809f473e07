"""What starts repricing and the fetching of rates."""

import dagster as dg

from resources.dagster import Database, ProductSettings
from resources.settings.money import MoneySettings
from sensors.cards import INACTIVE
from sensors.runs import CODE_LOADED_AT, rest_after_cancelling, rest_after_failures, unfinished_runs
from tazzz_assets.cards.jobs import reprice_cars
from tazzz_assets.cards.store.repricing import needs_repricing
from tazzz_assets.cards.store.versions import is_builder_active
from tazzz_assets.money.jobs import fetch_rates
from tazzz_assets.money.market_costs import adopt_market_costs
from tazzz_assets.money.rate_fetch import FETCHING_IS_OFF

MAX_REST_SECONDS = 3600
MAX_FETCH_REST_SECONDS = 1800


@dg.sensor(job=reprice_cars, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def prices_are_outdated(
    context: dg.SensorEvaluationContext, database: Database, settings: ProductSettings
) -> dg.RunRequest | dg.SkipReason:
    """Reprices when a price has expired, is over 1% off a rate, or used other tariffs or market costs."""
    if not is_builder_active(database):
        return INACTIVE
    adopt_market_costs(database, settings)
    if unfinished_runs(context.instance, reprice_cars.name):
        return dg.SkipReason("Repricing is under way.")
    if not needs_repricing(database):
        return dg.SkipReason("Every price is current or queued.")
    return (
        rest_after_cancelling(context.instance, reprice_cars.name, MAX_REST_SECONDS)
        or rest_after_failures(context.instance, reprice_cars.name, MAX_REST_SECONDS)
        or dg.RunRequest()
    )


@dg.schedule(
    job=fetch_rates,
    cron_schedule="5 0 * * *",
    execution_timezone="Europe/Moscow",
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
def daily_rates(
    context: dg.ScheduleEvaluationContext, settings: ProductSettings
) -> dg.RunRequest | dg.SkipReason:
    """Fetches the rates of the day that has just begun, unless TAZZZ_RATES_URL is off."""
    return _reason_not_to_fetch(context.instance, settings) or dg.RunRequest()


@dg.sensor(job=fetch_rates, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def rates_are_due(
    context: dg.SensorEvaluationContext, settings: ProductSettings
) -> dg.RunRequest | dg.SkipReason:
    """Fetches the rates after each start, and again after a failure, at most half an hour later."""
    instance = context.instance
    if reason := _reason_not_to_fetch(instance, settings):
        return reason
    latest = instance.get_run_records(dg.RunsFilter(job_name=fetch_rates.name), limit=1)
    if not latest or latest[0].create_timestamp.timestamp() < CODE_LOADED_AT:
        return dg.RunRequest()
    if latest[0].dagster_run.is_success:
        return dg.SkipReason("The last fetch succeeded.")
    return (
        rest_after_cancelling(instance, fetch_rates.name, MAX_FETCH_REST_SECONDS)
        or rest_after_failures(instance, fetch_rates.name, MAX_FETCH_REST_SECONDS)
        or dg.RunRequest()
    )


def _reason_not_to_fetch(instance: dg.DagsterInstance, settings: MoneySettings) -> dg.SkipReason | None:
    if settings.rates_url is None:
        return dg.SkipReason(FETCHING_IS_OFF)
    if unfinished_runs(instance, fetch_rates.name):
        return dg.SkipReason("A fetch is under way.")
    return None
