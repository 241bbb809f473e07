"""Importing an operator's file of vehicles: reading it, storing it and updating the cars."""

import re
from pathlib import Path

from msgspec import Struct

from resources.db.batches import BatchRunner, commit_batch
from resources.db.queries import storable
from resources.errors import OperatorError, UsageError
from resources.files.discovery import find_files
from resources.files.disk import MB
from resources.files.text import UnreadableFile, detect_encoding
from resources.settings import Settings
from tazzz_assets.enrichment.runner import run_enricher
from tazzz_assets.enrichment.translation.retranslation import retranslate_cars
from tazzz_assets.enrichment.vehicle_facts import VEHICLE_FACTS
from tazzz_assets.listings.errors import BadFile
from tazzz_assets.vehicles.store import store_file
from tazzz_assets.vehicles.table import BadVehicleTable, VehicleFile

# Every process holds the table in memory.
MAX_FILE_BYTES = 2 * MB
_ENCODINGS = ("cp1251", "cp949", "gb18030")
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x19\x1b-\x1f]")


class VehicleReport(Struct):
    is_stored: bool  # False if the same file was there already.
    renamed_cars: int
    updated_cars: int


def import_vehicles(runner: BatchRunner, path: Path, settings: Settings) -> VehicleReport:
    """Adds a whole file to the table, or none of it. The cars' prices and cards follow through the outbox."""
    try:
        file = read_vehicle_file(path)
        is_stored = commit_batch(runner.conn, lambda: store_file(runner.conn, file))
    except (BadFile, UnreadableFile, BadVehicleTable) as error:
        raise OperatorError(f"Nothing was imported from {path}: {error}.") from error
    renamed_cars = retranslate_cars(runner)
    return VehicleReport(is_stored, renamed_cars, run_enricher(runner, VEHICLE_FACTS, settings)["changed"])


def read_vehicle_file(path: Path) -> VehicleFile:
    if path.is_dir():
        raise UsageError(f"{path} is a folder; give one file.")
    find_files([path])
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadFile(f"a file of vehicles may have {MAX_FILE_BYTES // MB} MB")
        with path.open("rb") as stream:
            encoding = detect_encoding(stream, _ENCODINGS)
        text = path.read_text(encoding).replace("\ufeff", "").rstrip("\x1a")
    except OSError as error:
        raise OperatorError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise BadFile(f"byte {error.start:,} is not {error.encoding} text; save it as UTF-8") from error
    if _NOT_TEXT.search(text):
        raise BadFile("it is not plain text")
    if not text.strip():
        raise BadFile("it is empty; to withdraw an earlier file of this name, leave a comment line in it")
    return VehicleFile(storable(path.name), text)
