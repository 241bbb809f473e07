"""How live searches are admitted and dispatched."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated

from pydantic import BeforeValidator, Field

from resources.settings.part import SettingsPart

# Nearly all of it is the run's process, so it hardly depends on the platform. See docs/search.md.
MEASURED_WEIGHT_MB = 30


class DispatchMode(StrEnum):
    FANOUT = "fanout"
    LEGACY = "legacy"


_TypedMode = Annotated[DispatchMode, BeforeValidator(lambda text: str(text).strip().lower())]
_Megabytes = Annotated[int, Field(ge=1, le=100_000)]


class SearchWorkSettings(SettingsPart):
    detail_dispatch_mode: _TypedMode = Field(default=DispatchMode.FANOUT, alias="DETAIL_DISPATCH_MODE")
    detail_dispatch_mode_encar: _TypedMode | None = Field(default=None, alias="DETAIL_DISPATCH_MODE_ENCAR")
    detail_dispatch_mode_kbchachacha: _TypedMode | None = Field(
        default=None, alias="DETAIL_DISPATCH_MODE_KBCHACHACHA"
    )
    detail_dispatch_mode_che168: _TypedMode | None = Field(default=None, alias="DETAIL_DISPATCH_MODE_CHE168")
    detail_dispatch_mode_dongchedi: _TypedMode | None = Field(
        default=None, alias="DETAIL_DISPATCH_MODE_DONGCHEDI"
    )
    detail_dispatch_mode_mobile_de: _TypedMode | None = Field(
        default=None, alias="DETAIL_DISPATCH_MODE_MOBILE_DE"
    )
    detail_dispatch_mode_avito: _TypedMode | None = Field(default=None, alias="DETAIL_DISPATCH_MODE_AVITO")
    detail_dispatch_mode_drom: _TypedMode | None = Field(default=None, alias="DETAIL_DISPATCH_MODE_DROM")
    global_detail_pool: bool = Field(default=True, alias="GLOBAL_DETAIL_POOL")
    max_concurrent_searches: int = Field(default=0, ge=0, alias="MAX_CONCURRENT_SEARCHES")

    search_weight_encar_mb: _Megabytes = MEASURED_WEIGHT_MB
    search_weight_kbchachacha_mb: _Megabytes = MEASURED_WEIGHT_MB
    search_weight_che168_mb: _Megabytes = MEASURED_WEIGHT_MB
    search_weight_dongchedi_mb: _Megabytes = MEASURED_WEIGHT_MB
    search_weight_mobile_de_mb: _Megabytes = MEASURED_WEIGHT_MB
    search_weight_avito_mb: _Megabytes = MEASURED_WEIGHT_MB
    search_weight_drom_mb: _Megabytes = MEASURED_WEIGHT_MB

    search_legacy_slots: int = Field(default=5, ge=1, le=50)
    detail_workers: int = Field(default=2, ge=1, le=16)  # Processes, in each search worker.
    detail_threads: int = Field(default=20, ge=1, le=100)  # For each platform, in each of those.
    # A session's own share of a platform, in legacy mode and without the global pool.
    details_per_search: int = Field(default=8, ge=1, le=100)
    detail_fresh_minutes: float = Field(default=360, ge=0, le=43_200)
    search_max_pages: int = Field(default=5, ge=1, le=50)  # For each platform.

    def dispatch_mode(self, platform: str) -> DispatchMode:
        return getattr(self, f"detail_dispatch_mode_{platform}", None) or self.detail_dispatch_mode

    def search_weight_mb(self, platforms: Iterable[str]) -> int:
        """That of its heaviest platform, since one process runs them all."""
        lightest: int = self.search_weight_avito_mb
        weights = (getattr(self, f"search_weight_{platform}_mb", lightest) for platform in platforms)
        return max(weights, default=lightest)
