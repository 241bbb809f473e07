"""When new evidence makes it worth looking at every estimate and abstention again.

Telling whether the evidence changed takes a pass over the table, so a reading of it is trusted for a
while. The reading behind the last sweep is kept in the database, as the enricher's inputs.
"""

import msgspec
from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.enrichment.power.estimator import METHOD_VERSION
from tazzz_assets.enrichment.power.evidence import evidence_digest
from tazzz_assets.enrichment.power.ratings import ratings_digest

QUERIES = load_queries(__file__)
# A sweep takes longer on a larger table, so the pause grows with it: 16 minutes at 480,000 cars.
CARS_PER_SECOND_OF_PAUSE = 500
MIN_PAUSE_SECONDS = 30
# So many writes, as a share of all cars, end the pause.
BULK_SHARE = 0.1


class Reading(Struct):
    digest: str
    epoch_seconds: float
    rev: int


# This process's latest reading, by the database and the sweep that it followed.
_latest: dict[tuple[str, str | None], Reading] = {}


def evidence_inputs(conn: Connection, enricher_name: str) -> str:
    rows = conn.execute(QUERIES["progress"], {"name": enricher_name}).fetchall()
    ((swept_text, finished_seconds, now_seconds, rev, cars),) = rows

    def is_recent(reading: Reading) -> bool:
        pause_seconds = max(MIN_PAUSE_SECONDS, cars / CARS_PER_SECOND_OF_PAUSE)
        is_young = 0 <= now_seconds - reading.epoch_seconds < pause_seconds
        return bool(is_young and rev - reading.rev <= cars * BULK_SHARE)

    swept = _decode(swept_text)
    if swept and is_recent(swept):
        return str(swept_text)
    key = (conn.info.dsn, swept_text)
    latest = _latest.get(key)
    # A run has ended since and did not sweep, so the change that this reading saw was undone.
    is_refuted = (
        swept and latest and latest.digest != swept.digest and (finished_seconds or 0) > latest.epoch_seconds
    )
    if latest is None or is_refuted or not is_recent(latest):
        latest = Reading(f"{METHOD_VERSION}/{ratings_digest()}/{evidence_digest(conn)}", now_seconds, rev)
        _latest.clear()
        _latest[key] = latest
    if swept and swept.digest == latest.digest:
        return str(swept_text)
    return msgspec.json.encode(latest).decode()


def _decode(text: str | None) -> Reading | None:
    try:
        return msgspec.json.decode(text or "", type=Reading)
    except msgspec.DecodeError:
        return None
