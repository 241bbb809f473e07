import dagster as dg

from resources.dagster import KIND_TAG, Database, ProductSettings, Runner
from tazzz_assets.audience.changes.keys import revoke_key
from tazzz_assets.audience.changes.matching import collect_all
from tazzz_assets.audience.changes.retention import prune_changes
from tazzz_assets.cards.jobs import UPKEEP_KIND


class Revocation(dg.Config):
    name: str


@dg.op
def match_changes_to_alerts(context: dg.OpExecutionContext, runner: Runner) -> None:
    context.add_output_metadata({"matches": collect_all(runner)})


@dg.op
def delete_old_changes(context: dg.OpExecutionContext, database: Database, settings: ProductSettings) -> None:
    context.add_output_metadata({"deleted": prune_changes(database, settings.keep_changes_days)})


@dg.op
def write_revocation(config: Revocation, database: Database) -> None:
    revoke_key(database, config.name)


@dg.job(run_tags={KIND_TAG: "visitor_alerts"})
def collect_alert_matches() -> None:
    """Brings visitors' alerts up to date with the log of changes."""
    match_changes_to_alerts()


@dg.job(run_tags={KIND_TAG: UPKEEP_KIND})
def prune_change_log() -> None:
    """Deletes the entries of the log of changes that are older than TAZZZ_KEEP_CHANGES_DAYS."""
    delete_old_changes()


@dg.job(run_tags={KIND_TAG: UPKEEP_KIND})
def revoke_developer_key() -> None:
    """As `tazzz keys revoke` does. No job creates a key, since a run's log would keep it."""
    write_revocation()
