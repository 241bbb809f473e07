"""Dagster's definitions. Loading them touches no database."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext

import dagster as dg

from infra.database import prepare_database
from resources.database import Connection, connect
from resources.leases import hold_lease
from resources.orchestration import KIND_TAG
from resources.settings import Settings, load_settings
from sensors.cards import cards_need_backfill, outbox_has_work
from sensors.catalog import tables_changed
from sensors.runs import dead_runs
from tazzz_assets.cards import assets as card_assets
from tazzz_assets.cards import jobs as card_jobs
from tazzz_assets.ingest import assets as ingest_assets
from tazzz_assets.ingest import jobs as ingest_jobs
from tazzz_assets.listings.assets import platforms
from tazzz_assets.synthetic import jobs as synthetic_jobs


def build_definitions(settings: Callable[[], Settings] = load_settings) -> dg.Definitions:
    @dg.resource(description="The product's Postgres. A run renews its lease for as long as it holds this.")
    def database(context: dg.InitResourceContext) -> Iterator[Connection]:
        url, run = prepare_database(settings()), context.run
        lease = hold_lease(url, run.run_id, run.tags.get(KIND_TAG, "other")) if run else nullcontext()
        with lease, connect(url) as conn:
            yield conn

    return dg.Definitions(
        assets=[
            *platforms.values(),
            ingest_assets.exchange_rates,
            ingest_assets.parsed_cars,
            card_assets.card_rebuild_outbox,
            card_assets.card_projections,
        ],
        jobs=[
            ingest_jobs.import_listings,
            ingest_jobs.import_rates,
            card_jobs.drain_cards,
            card_jobs.rebuild_cards,
            card_jobs.verify_cards,
            synthetic_jobs.generate_synthetic_cars,
            synthetic_jobs.remove_synthetic_cars,
        ],
        sensors=[outbox_has_work, cards_need_backfill, tables_changed, dead_runs],
        # Results live in our tables, so no step's output needs a file.
        resources={"database": database, "io_manager": dg.mem_io_manager},
        # A process for each step would cost seconds and gain nothing: steps wait on Postgres in turn.
        executor=dg.in_process_executor,
    )


defs = build_definitions()
