"""Stored cards."""

from enum import StrEnum
from typing import Annotated

from pydantic import BeforeValidator, Field

from resources.settings.part import SettingsPart


class ProjectionMode(StrEnum):
    OFF = "off"
    SHADOW = "shadow"
    ON = "on"


class Surface(StrEnum):
    LIST = "list"
    PERSONAL = "personal"
    SNAPSHOTS = "snapshots"
    FULL = "full"


_TypedMode = Annotated[ProjectionMode, BeforeValidator(lambda text: str(text).strip().lower())]


class RolloutSettings(SettingsPart):
    card_projection: _TypedMode = Field(default=ProjectionMode.ON, alias="CARD_PROJECTION")
    """`on` serves stored cards, `off` builds them live, `shadow` builds live and compares the two."""
    card_projection_list: _TypedMode | None = Field(default=None, alias="CARD_PROJECTION_LIST")
    """Overrides CARD_PROJECTION for `GET /cars`."""
    card_projection_personal: _TypedMode | None = Field(default=None, alias="CARD_PROJECTION_PERSONAL")
    """Overrides CARD_PROJECTION for favorites, history, alerts, similar cars and analogs."""
    card_projection_snapshots: _TypedMode | None = Field(default=None, alias="CARD_PROJECTION_SNAPSHOTS")
    """Overrides CARD_PROJECTION for `/feeds/…`."""
    card_projection_full: _TypedMode | None = Field(default=None, alias="CARD_PROJECTION_FULL")
    """Overrides CARD_PROJECTION for `GET /cars/{id}`."""

    def projection_mode(self, surface: Surface) -> ProjectionMode:
        return getattr(self, f"card_projection_{surface}") or self.card_projection
