"""Settings from the environment or `.env`, validated once at start and then passed around."""

from pydantic import ValidationError
from pydantic_settings import SettingsConfigDict

from resources.errors import UsageError
from resources.settings.deployment import DeploymentSettings
from resources.settings.money import MoneySettings
from resources.settings.operations import OperationsSettings
from resources.settings.outbound import OutboundSettings
from resources.settings.platforms import PlatformSettings
from resources.settings.rollout import RolloutSettings
from resources.settings.search import SearchSettings
from resources.settings.visitors import VisitorSettings


class Settings(
    DeploymentSettings,
    VisitorSettings,
    MoneySettings,
    OperationsSettings,
    OutboundSettings,
    RolloutSettings,
    PlatformSettings,
    SearchSettings,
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

    @classmethod
    def variable_names(cls) -> set[str]:
        """Returns every name that sets a field. A field with an alias answers to its prefixed name too."""
        prefixed = {f"TAZZZ_{name.upper()}" for name in cls.model_fields}
        return prefixed | set(map(variable_name, cls.model_fields))


def variable_name(field_or_alias: str) -> str:
    """Returns a setting's name in the environment. An alias, such as CARD_PROJECTION, has no prefix."""
    field = Settings.model_fields.get(field_or_alias)
    return (field_or_alias if field is None else field.alias or f"TAZZZ_{field_or_alias}").upper()


def load_settings() -> Settings:
    try:
        return Settings()
    except UnicodeError as error:
        raise UsageError(".env must be saved as UTF-8.") from error
    except ValidationError as error:
        causes = (f"{variable_name(str(each['loc'][0]))}: {each['msg']}" for each in error.errors())
        raise UsageError("; ".join(causes)) from error
