"""Retiring the cars that a complete import did not see."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from resources.batches import BatchRunner
from resources.queries import load_queries
from tazzz_assets.ingest.status import set_status
from tazzz_assets.listings.codes import Status

QUERIES = load_queries(__file__)


class Complete(NamedTuple):
    """The claim that an import's files hold every car that their platforms have on sale."""

    runner: BatchRunner
    max_retired_share: float


class NotComplete(Exception):
    """Why absence from an import proves nothing."""


class Retirement:
    """Made before the import saves anything: the share is of the cars that were active then."""

    def __init__(self, complete: Complete) -> None:
        self._runner, self._max_share = complete
        self._conn = self._runner.conn
        ((self._began_at,),) = self._conn.execute(QUERIES["now"]).fetchall()
        self._active: dict[str, int] = dict(self._conn.execute(QUERIES["count_active"]).fetchall())

    def retire_absent(self, platforms: Collection[str], rejected_rows: int) -> int:
        """Raises `NotComplete` before it retires any, whichever platform is in doubt."""
        absent = dict(self._rows("count_absent", platforms))
        if absent and rejected_rows:
            total = sum(absent.values())
            raise NotComplete(f"the rejected rows ({rejected_rows:,}) may be the absent cars ({total:,})")
        for platform, count in absent.items():
            active = max(self._active.get(platform, 0), count)
            if count / active > self._max_share:
                raise NotComplete(
                    f"{count:,} of the {active:,} active cars of {platform} are absent "
                    f"({count / active:.1%}), over the limit of {self._max_share:.1%}; "
                    "if they are really gone, raise it with --max-retired-share"
                )

        def next_ids(after_id: int, limit: int) -> list[int]:
            return [
                car_id for (car_id,) in self._rows("next_absent", platforms, after_id=after_id, limit=limit)
            ]

        def retire(car_ids: Sequence[int]) -> int:
            still_absent = [car_id for (car_id,) in self._rows("lock_absent", platforms, ids=list(car_ids))]
            return len(set_status(self._conn, still_absent, Status.REMOVED))

        return sum(self._runner.run(next_ids, retire)) if absent else 0

    def _rows(self, query: str, platforms: Collection[str], **parameters: Any) -> list[Any]:
        statement = QUERIES[query].format(is_absent=QUERIES["is_absent"])
        parameters |= {"platforms": list(platforms), "began_at": self._began_at}
        return self._conn.execute(statement, parameters, prepare=False).fetchall()
