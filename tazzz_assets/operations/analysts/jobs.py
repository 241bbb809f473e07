import dagster as dg
import msgspec
from pydantic import Field

from resources.dagster import KIND_TAG, Database, ProductSettings
from resources.files.home import private_folder
from tazzz_assets.operations.analysts.options import FILTER_NAMES, Locale, parse_filters


class ExportRequest(dg.Config):
    path: str = Field(description="Ends in .parquet or .csv. A relative one starts at exports/ in the home.")
    filters: dict[str, str] = Field(default={}, description=f"Any of {', '.join(FILTER_NAMES)}.")
    locale: Locale = Field(default=Locale.EN, description="Of the Excel that is to open a CSV.")
    replace: bool = Field(default=False, description="Whether an existing file may be replaced.")


@dg.op
def write_export(
    context: dg.OpExecutionContext, config: ExportRequest, database: Database, settings: ProductSettings
) -> None:
    from tazzz_assets.operations.analysts import export  # Polars would add 40 MB to every process of Dagster.

    path = private_folder(settings.home / "exports") / config.path
    wanted = parse_filters(config.filters.items())
    written = export.export_cars(database, path, wanted, locale=config.locale, replace=config.replace)
    context.add_output_metadata(msgspec.to_builtins(written))


@dg.job(run_tags={KIND_TAG: "export"})
def export_cars() -> None:
    """Writes cars to a Parquet or CSV file, as `tazzz export` does."""
    write_export()
