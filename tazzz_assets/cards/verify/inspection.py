"""The operator's view of one car: what visitors never see, beside the card that is stored."""

from typing import Any

import msgspec

from resources.compression import DamagedFrame
from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.errors import OperatorError
from tazzz_assets.cards.store.frames import unpack_card
from tazzz_assets.listings.payloads import unpack_payload

QUERIES = load_queries(__file__)


def inspect_car(conn: Connection, car_id: int, *, with_raw: bool = False) -> dict[str, Any]:
    found = conn.execute(QUERIES["car"], {"id": car_id}).fetchone()
    if found is None:
        raise OperatorError(f"There is no car {car_id}.")
    row, built_at, is_current, full_zstd, error = found
    del row["search_words"]
    lead = {name: row[name] for name in ("id", "platform", "source_id", "site_url")}
    view = lead | {name: value for name, value in row.items() if value is not None}
    try:
        card = msgspec.json.decode(unpack_card(full_zstd)) if full_zstd is not None else None
    except (DamagedFrame, msgspec.DecodeError) as damage:
        card, error = None, f"the stored card is damaged ({damage}); `tazzz cards verify` repairs it"
    view |= {"card_built_at": built_at, "is_card_current": is_current, "card_error": error, "card": card}
    if with_raw:
        payloads = conn.execute(QUERIES["raw_payloads"], {"id": car_id})
        view["raw"] = {kind: _raw_text(conn, frame) for kind, frame in payloads}
    return view


def _raw_text(conn: Connection, frame: bytes) -> str:
    try:
        return unpack_payload(conn, frame).decode(errors="backslashreplace")
    except DamagedFrame as damage:
        return f"(the stored record is damaged: {damage})"
