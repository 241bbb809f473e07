"""Settings for running a site: alerts, retention, backups and analysts' access."""

from pathlib import Path

from pydantic import DirectoryPath, Field, HttpUrl

from resources.settings.part import SettingsPart


class OperationsSettings(SettingsPart):
    """Alerts, retention and budgets."""

    api_connections: int = Field(default=6, ge=2, le=100)
    """The size of one API worker's pool of database connections."""
    api_max_waiting: int = Field(default=64, ge=1, le=100_000)
    """The requests that may wait for an API worker's connections; further ones get a 503."""
    alert_lag_seconds: float = Field(default=300, gt=0)
    """How long a change may wait for its card before the alert `outbox_lag` is raised."""
    alert_rates_days: int = Field(default=14, ge=1, le=36_500)
    """The age of the exchange rates that raises the alert `old_rates`."""
    expected_import_hours: float | None = Field(default=None, gt=0, le=87_600)
    """The time without a good import that raises the alert `import_overdue`. Unset: never."""
    alert_webhook_url: HttpUrl | None = Field(default=None, repr=False)
    """Where the operator's alerts are posted, besides the log."""
    min_free_disk_mb: int = Field(default=1024, ge=0)
    """The disk space that backfills, backups and other bulk work must leave free."""
    database_volume: DirectoryPath | None = None
    """A folder on the volume of an outside database on this machine, so that its free space is watched."""
    keep_runs_days: int = Field(default=14, ge=1, le=36_500)
    """How long Dagster's finished runs are kept. The latest of each job, asset and check always stays."""
    keep_metrics_days: int = Field(default=30, ge=1, le=36_500)
    """How long metric points and recovered alerts are kept."""
    keep_imports_days: int | None = Field(default=None, ge=1, le=36_500)
    """How long imports and their rejected rows are kept. Unset: a year, and rejects until `tazzz prune`."""
    keep_call_results_days: int = Field(default=90, ge=1, le=36_500)
    """How long stored translations, photo names and faults are kept once no car uses them."""
    keep_waiting_attachments_days: int = Field(default=90, ge=1, le=36_500)
    """How long a report that arrived before its car waits for it."""


class BackupSettings(SettingsPart):
    """Backups."""

    backup_schedule: bool = True
    """Whether a backup is taken daily. `false` also stops the alert `backup_overdue`."""
    backup_folder: Path = Path("backups")
    """Where scheduled dumps go. A relative path starts at the home."""
    backup_hour_utc: int = Field(default=2, ge=0, le=23)
    """The hour, in UTC, at which a day's backup falls due."""
    backup_keep: int = Field(default=7, ge=1, le=10_000)
    """How many scheduled dumps are kept."""


class AnalystSettings(SettingsPart):
    """Read-only access for analysts."""

    analyst_timeout_seconds: int = Field(default=60, ge=1, le=86_400)
    """The statement timeout of the analysts' role. It takes effect at the next `tazzz db url --read-only`."""
    read_only_ui_host: str = "127.0.0.1"
    """The address of the read-only Dagster UI, which shows every run's configuration and log."""
    read_only_ui_port: int | None = Field(default=None, ge=1, le=65535)
    """The port on which `tazzz up` serves a second, read-only Dagster UI. Unset: it serves none."""
    read_only_ui_password: str | None = Field(default=None, min_length=1, repr=False)
    """The password of the user `analyst` in the read-only UI. Unset: it is generated once."""
