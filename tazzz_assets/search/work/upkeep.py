"""What the search worker puts right at each tick."""

from functools import partial

from resources.db.batches import commit_batch
from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.settings import Settings
from tazzz_assets.search.sessions.model import PlatformState
from tazzz_assets.search.sessions.results import end_platform
from tazzz_assets.search.sessions.store import expire_sessions
from tazzz_assets.search.work.details import DetailAnswer, save_details
from tazzz_assets.search.work.failures import Failure
from tazzz_assets.search.work.tasks import DetailTask, queue_awaited_details, wake_workers

QUERIES = load_queries(__file__)
WORKER_DIED = Failure("Its worker died several times.")


def tidy_up(conn: Connection, settings: Settings) -> None:
    """`conn` is in autocommit mode. Dropping a task is what stops its request: its worker sees it gone."""
    commit_batch(conn, partial(expire_sessions, conn))
    conn.execute(QUERIES["drop_unwanted_pages"], prepare=False)
    conn.execute(QUERIES["drop_unwanted_details"], prepare=False)
    commit_batch(conn, partial(_give_up_parked_pages, conn))
    commit_batch(conn, partial(_give_up_parked_details, conn, settings))
    commit_batch(conn, partial(_restore_tasks, conn, settings))


def _give_up_parked_pages(conn: Connection) -> None:
    for session_id, platform in sorted(conn.execute(QUERIES["take_parked_pages"]).fetchall()):
        end_platform(conn, session_id, platform, PlatformState.FAILED, WORKER_DIED.reason)


def _give_up_parked_details(conn: Connection, settings: Settings) -> None:
    if rows := conn.execute(QUERIES["parked_details"]).fetchall():
        conn.execute(QUERIES["drop_parked_details"], {"ids": [row[0] for row in rows]})
        tasks = [DetailTask(car_id, platform, priority, None) for car_id, platform, priority in rows]
        save_details(conn, settings, [DetailAnswer(task, failure=WORKER_DIED) for task in tasks])


def _restore_tasks(conn: Connection, settings: Settings) -> None:
    """A task can be dropped in the very moment that another search comes to want it."""
    session_ids = [session_id for (session_id,) in conn.execute(QUERIES["running"])]
    if session_ids and queue_awaited_details(conn, settings, session_ids):
        wake_workers(conn, [0])
