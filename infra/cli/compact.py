"""`tazzz db compact`."""

from infra.cli.common import JsonFlag, NeedlessYes, batch_runner, open_database, print_result
from tazzz_assets.operations.monitoring.compaction import compact_storage


def compact(*, yes: NeedlessYes = False, json: JsonFlag = False) -> int:
    """Recompress stored cards and source records. Safe on a live system; no content changes.

    Exits with status 1 if it met a damaged frame.
    """
    with open_database() as conn, batch_runner(conn) as runner:
        result = compact_storage(runner)
    print_result(result, json=json)
    return int(result.damaged > 0)
