import dagster as dg
import msgspec

from resources.dagster import KIND_TAG, Database, ProductSettings
from tazzz_assets.money import rate_fetch


@dg.op
def fetch_daily_rates(context: dg.OpExecutionContext, database: Database, settings: ProductSettings) -> None:
    metadata = msgspec.to_builtins(rate_fetch.fetch_rates(database, settings))
    context.log_event(dg.AssetMaterialization("exchange_rates", metadata=metadata))


# A kind of its own, so that no other run queues behind a bank that does not answer.
@dg.job(run_tags={KIND_TAG: "rates"})
def fetch_rates() -> None:
    """Fetches today's Bank of Russia rates from TAZZZ_RATES_URL. A failure leaves the last ones in force."""
    fetch_daily_rates()
