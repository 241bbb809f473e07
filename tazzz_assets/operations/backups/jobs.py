import dagster as dg
import msgspec

from resources.dagster import KIND_TAG, Database, ProductSettings
from tazzz_assets.operations.backups.backup import back_up_and_prune


@dg.op
def write_backup(context: dg.OpExecutionContext, database: Database, settings: ProductSettings) -> None:
    dump, deleted = back_up_and_prune(database, settings, context.log.info)
    context.add_output_metadata({**msgspec.to_builtins(dump), "deleted": deleted})


@dg.job(run_tags={KIND_TAG: "backup"})
def back_up_database() -> None:
    """Writes a whole backup to TAZZZ_BACKUP_FOLDER, then deletes its own beyond TAZZZ_BACKUP_KEEP."""
    write_backup()
