"""What the commands share: flags, output, progress and the database."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

import msgspec
from cyclopts import Parameter, validators

from infra.database import build_runner, prepare_database
from resources.db.batches import BatchRunner, Progress
from resources.db.connections import Connection, connect
from resources.errors import UsageError
from resources.settings import load_settings
from resources.workers import MAX_WORKERS


def between(low: float, high: float | None = None, **options: Any) -> Parameter:
    """Returns the parameter of a number within inclusive bounds. `options` are those of `Parameter`."""
    return Parameter(validator=validators.Number(gte=low, lte=high), **options)


Switch = Annotated[bool, Parameter(negative=())]
Limit = Annotated[int, between(1, 10**9, help="How many to show.")]
CarId = Annotated[int, Parameter(name="ID")]
JsonFlag = Annotated[bool, Parameter(name="--json", negative=(), help="Print one JSON document.")]
YesFlag = Annotated[bool, Parameter(name=["--yes", "-y"], negative=(), help="Go ahead without asking.")]
# A command that loses nothing asks nothing, but a script may still pass --yes.
NeedlessYes = Annotated[bool, Parameter(name="--yes", negative=(), show=False)]
EncodingFlag = Annotated[
    str | None,
    Parameter(
        name="--encoding",
        help="The encoding of text files, such as cp1251, where it cannot be told. A BOM overrules it.",
    ),
]
WorkersFlag = Annotated[
    int | None,
    between(
        1,
        MAX_WORKERS,
        name="--workers",
        help="Processes to work in. By default one a core, less one core while a server is running.",
    ),
]


def print_json(document: Any) -> None:
    print(msgspec.json.format(msgspec.json.encode(document, enc_hook=str)).decode(), flush=True)


def print_line(text: str, *, is_aside: bool = False) -> None:
    """Prints a line with its control characters escaped. An aside goes to stderr."""
    shown = "".join(each if each.isprintable() or each == "\u00a0" else repr(each)[1:-1] for each in text)
    print(shown, file=sys.stderr if is_aside else sys.stdout)


def print_aside(text: str) -> None:
    print_line(text, is_aside=True)


def print_result(result: msgspec.Struct | Mapping[str, Any], *, json: bool) -> None:
    """Prints a result as JSON, or its plain values as aligned lines."""
    if json:
        print_json(result)
        return
    fields = msgspec.structs.asdict(result) if isinstance(result, msgspec.Struct) else result
    plain = {
        name.replace("_", " "): value for name, value in fields.items() if not isinstance(value, list | dict)
    }
    for name, value in plain.items():
        shown = f"{value:,}" if type(value) is int else "none" if value is None else value
        print_line(f"{name:<{max(map(len, plain))}}  {shown}")


def confirm(question: str, *, yes: bool) -> None:
    if yes:
        return
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise UsageError("Nothing was changed. Answer y, or pass --yes.")


@contextmanager
def open_database() -> Iterator[Connection]:
    with connect(prepare_database(load_settings())) as conn:
        yield conn


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """Yields a function that redraws one line on a terminal, and does nothing elsewhere."""
    if not sys.stderr.isatty():
        yield lambda text: None
        return
    # Rich is slow to load, and most commands never draw.
    from rich.console import Console
    from rich.progress import Progress as ProgressBar
    from rich.progress import SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
    with ProgressBar(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting")
        yield lambda text: bar.update(task, description=text)


def describe_progress(progress: Progress, unit: str) -> str:
    pause = f"; paused: {progress.pause_reason}" if progress.pause_reason else ""
    return f"{progress.done_rows:,} {unit}{pause}"


@contextmanager
def batch_runner(conn: Connection, unit: str = "cars") -> Iterator[BatchRunner]:
    with progress_line() as show:
        yield build_runner(conn, load_settings(), lambda progress: show(describe_progress(progress, unit)))
