"""Settings from the environment or `.env`, validated once at start and then passed around."""

from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from pydantic import AfterValidator, Field, ValidationError
from pydantic_settings import SettingsConfigDict

from resources.errors import UsageError
from resources.settings.analysts import AnalystSettings
from resources.settings.backups import BackupSettings
from resources.settings.capacity import CapacitySettings
from resources.settings.configurations import ConfigurationSettings
from resources.settings.deployment import DeploymentSettings
from resources.settings.developers import DeveloperSettings
from resources.settings.ingest import IngestSettings
from resources.settings.money import MoneySettings
from resources.settings.news import NewsSettings
from resources.settings.news_work import NewsWorkSettings
from resources.settings.operations import OperationsSettings
from resources.settings.operator import OperatorSettings
from resources.settings.outbound import OutboundSettings
from resources.settings.platforms import PlatformSettings
from resources.settings.rollout import RolloutSettings
from resources.settings.search import SearchSettings
from resources.settings.search_work import SearchWorkSettings
from resources.settings.visitors import VisitorSettings

Port = Annotated[int, Field(ge=1, le=65535)]
AbsolutePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(
    AnalystSettings,
    DeveloperSettings,
    VisitorSettings,
    IngestSettings,
    MoneySettings,
    OperationsSettings,
    OutboundSettings,
    RolloutSettings,
    PlatformSettings,
    SearchSettings,
    SearchWorkSettings,
    CapacitySettings,
    ConfigurationSettings,
    NewsSettings,
    NewsWorkSettings,
    BackupSettings,
    DeploymentSettings,
    OperatorSettings,
):
    model_config = SettingsConfigDict(
        defer_build=False,
        env_prefix="TAZZZ_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        populate_by_name=True,
    )

    home: AbsolutePath = Field(default_factory=lambda: user_data_path("tazzz"))
    database_url: str | None = Field(default=None, repr=False)
    # Where the embedded server's programs come from when none are installed: a name or a mirror's URL.
    conda_channel: str = "conda-forge"
    api_host: str = "127.0.0.1"
    api_port: Port = 8000
    api_workers: int = Field(default=1, ge=1, le=32)
    cors_origins: str = ""  # Separated by commas.
    ui_host: str = "127.0.0.1"
    ui_port: Port = 3000
    batch_rows_per_second: float = Field(default=3000, gt=0)
    batch_max_load_per_core: float = Field(default=1.5, gt=0)
    # How far below the API `up` runs Dagster's processes, as for nice(1).
    background_nice: int = Field(default=5, ge=0, le=19)
    # Set by `up` for the API: while this file exists, the import given to `up` has not finished.
    loading_marker: Path | None = None

    @classmethod
    def variable_names(cls) -> set[str]:
        prefixed = {f"TAZZZ_{name.upper()}" for name in cls.model_fields}
        return prefixed | set(map(_variable_name, cls.model_fields))


def _variable_name(field_or_alias: str) -> str:
    """A field with an alias, such as CARD_PROJECTION, goes without the prefix."""
    field = Settings.model_fields.get(field_or_alias)
    return (field_or_alias if field is None else field.alias or f"TAZZZ_{field_or_alias}").upper()


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        causes = (f"{_variable_name(str(each['loc'][0]))}: {each['msg']}" for each in error.errors())
        raise UsageError("; ".join(causes)) from error
