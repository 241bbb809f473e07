"""Alerts, retention and budgets."""

from pathlib import Path

from pydantic import DirectoryPath, Field, HttpUrl

from resources.settings.part import SettingsPart


class OperationsSettings(SettingsPart):
    # The size of one API worker's pool.
    api_connections: int = Field(default=6, ge=2, le=100)
    # With this many waiting for its connections, a worker answers further requests with 503.
    api_max_waiting: int = Field(default=64, ge=1, le=100_000)
    alert_lag_seconds: float = Field(default=300, gt=0)
    alert_rates_days: int = Field(default=14, ge=1, le=36_500)
    alert_inbox_minutes: float = Field(default=60, gt=0, le=1_000_000)
    # How long a failed import is reported, unless it is repeated with success.
    alert_failed_import_hours: float = Field(default=24, gt=0, le=87_600)
    expected_import_hours: float | None = Field(default=None, gt=0, le=87_600)
    # Such an address usually holds its own secret.
    alert_webhook_url: HttpUrl | None = Field(default=None, repr=False)
    min_free_disk_mb: int = Field(default=1024, ge=0)
    # A folder on the volume of an outside database, where that is on this machine.
    database_volume: DirectoryPath | None = None
    keep_runs_days: int = Field(default=14, ge=1, le=36_500)
    keep_metrics_days: int = Field(default=30, ge=1, le=36_500)
    # Unless it is set, rejected rows stay until `tazzz prune`, and other imports for a year.
    keep_imports_days: int | None = Field(default=None, ge=1, le=36_500)
    keep_call_results_days: int = Field(default=90, ge=1, le=36_500)
    keep_waiting_attachments_days: int = Field(default=90, ge=1, le=36_500)


class AnalystSettings(SettingsPart):
    analyst_timeout_seconds: int = Field(default=60, ge=1, le=86_400)
    # Its own host, so that it can be opened to others while the UI that launches runs stays on loopback.
    read_only_ui_host: str = "127.0.0.1"
    read_only_ui_port: int | None = Field(default=None, ge=1, le=65535)
    read_only_ui_password: str | None = Field(default=None, min_length=1, repr=False)


class BackupSettings(SettingsPart):
    backup_schedule: bool = True
    # A relative one starts at the home.
    backup_folder: Path = Path("backups")
    backup_hour_utc: int = Field(default=2, ge=0, le=23)
    backup_keep: int = Field(default=7, ge=1, le=10_000)
    backup_overdue_hours: float = Field(default=30, gt=0, le=100_000)
