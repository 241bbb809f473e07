"""Running one process to a container, or on more than one machine."""

from pathlib import Path
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from resources.settings.part import SettingsPart


class DeploymentSettings(SettingsPart):
    # Where the processes of `tazzz serve` meet the code server. A relative one starts at the home.
    code_socket: Path = Path("run/code.sock")
    celery_broker_url: str | None = Field(default=None, repr=False)
    # On all workers together. More than they have slots would wait in the broker, where a run times out.
    celery_runs: int = Field(default=2, ge=1, le=16)
    celery_slots: int = Field(default=1, ge=1, le=16)  # Runs at once on this worker.

    @field_validator("celery_broker_url")
    @classmethod
    def _require_redis(cls, url: str | None) -> str | None:
        """Celery takes what it cannot read for the name of an AMQP host, and logs it, password and all."""
        if url is None:
            return None
        try:
            parts = urlsplit(url)
            is_sound = parts.scheme in ("redis", "rediss") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            is_sound = False
        if not is_sound:
            raise ValueError(
                "must look like redis://:password@host:6379/0, with the password percent-encoded"
            )
        return url
