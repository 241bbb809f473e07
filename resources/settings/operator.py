"""The operator's login, and the runs that the operator's page shows."""

import re

from pydantic import Field, field_validator

from resources.settings.part import SettingsPart


class OperatorSettings(SettingsPart):
    operator_password: str | None = Field(default=None, min_length=1, repr=False)
    # Names by which the operator's pages and Dagster's UIs are reached, separated by commas.
    operator_hosts: str = ""
    news_crawl_minutes: int = Field(default=15, ge=0, le=10_080)  # 0 turns the schedule off.

    @field_validator("operator_hosts")
    @classmethod
    def _require_names(cls, text: str) -> str:
        """Returns them as a browser writes them in Host."""
        names = [each.encode("idna").decode().lower() for each in text.replace(",", " ").split()]
        for name in names:
            if not re.fullmatch("[a-z0-9._-]+", name):
                raise ValueError(f"{name!r} must be a name like admin.example.com, with no scheme, port or *")
        return ",".join(names)
