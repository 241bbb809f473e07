"""Read-only access."""

from pydantic import Field

from resources.settings.part import SettingsPart


class AnalystSettings(SettingsPart):
    analyst_timeout_seconds: int = Field(default=60, ge=1, le=86_400)
    # Its own host, so that it can be opened to others while the UI that launches runs stays on loopback.
    read_only_ui_host: str = "127.0.0.1"
    read_only_ui_port: int | None = Field(default=None, ge=1, le=65535)
    read_only_ui_password: str | None = Field(default=None, min_length=1, repr=False)
