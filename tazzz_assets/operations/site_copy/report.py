"""What a copy will do, and what it did."""

from msgspec import Struct, field

from tazzz_assets.ingest.importer import FileNote


class ColumnPlan(Struct):
    name: str
    type: str
    fills: str | None
    note: str


class TablePlan(Struct):
    table: str
    rows: int  # An estimate, for a large table.
    last_id: int | None
    columns: list[ColumnPlan]
    unmapped: list[str]


class Plan(Struct):
    source: str  # Without the user and the password.
    cars: TablePlan | None
    configurations: TablePlan | None
    new_ids_after: int | None  # Where the id sequence moves to, if it moves.
    warnings: list[str]


class Counts(Struct):
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    rejected: int = 0


class Unreadable(Struct):
    """A column's values that were kept in the raw payload, since they could not be read."""

    count: int = 0
    examples: list[str] = []


class CopyReport(Counts):
    """`created`, `updated` and `unchanged` count cars; `rejected`, the rows of both tables."""

    retired: int = 0
    skipped_files: int = 0  # Always 0; every import reports it.
    is_dry_run: bool = False
    configurations: Counts = field(default_factory=Counts)
    unreadable: dict[str, Unreadable] = {}
    first_rejects: list[FileNote] = []
    not_retired: str | None = None
    plan: Plan | None = None
