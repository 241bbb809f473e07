"""`tazzz vehicles`."""

import math
from pathlib import Path
from uuid import uuid4

from infra.cli.common import JsonFlag, NeedlessYes, batch_runner, print_result
from infra.database import prepare_database
from resources.db.connections import connect
from resources.db.leases import hold_lease
from resources.settings import load_settings
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.enrichment.translation.retranslation import GLOSSARY_KIND
from tazzz_assets.ingest.vehicle_import import import_vehicles


def import_file(path: Path, /, *, yes: NeedlessYes = False, json: JsonFlag = False) -> None:
    """Add makes, models, generations and engines from a file, and update the cars and their prices."""
    settings = load_settings()
    url = prepare_database(settings)
    # The lease keeps the sensor from renaming the cars beside this command.
    with hold_lease(url, str(uuid4()), GLOSSARY_KIND), connect(url) as conn, batch_runner(conn) as runner:
        report = import_vehicles(runner, path, settings)
        drain_outbox(conn, max_seconds=math.inf)
    print_result(report, json=json)
