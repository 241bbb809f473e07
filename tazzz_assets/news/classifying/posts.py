"""The `posts` table as a queue: what a claim reads, and what a result writes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from psycopg.sql import SQL

from resources.db.connections import Connection
from resources.db.queries import fetch_value, load_queries
from resources.db.queue import EVERY_ITEM, Queue, QueueClaim, State
from resources.limiter.rates import is_in_backoff

QUERIES = load_queries(__file__)
# A Dagster run has this many workers unless its configuration asks for more. The connection budget uses it.
RUN_WORKERS = 2
POSTS = Queue("posts", order=SQL("item.step, item.id"), columns=QUERIES["columns"], first_backoff_seconds=30)
MODEL_BACKOFF_NAME = "the model for news"

Step = Literal["rules", "article", "model"]
Method = Literal["source-rule", "keywords", "llm", "none"]
Scope = Literal["parked", "unclassified", "all"]


class PostSource(NamedTuple):
    slug: str
    url: str
    direction: str | None
    first_url: str | None = None


class Article(NamedTuple):
    """A fetched article's text, or why there is none. Neither is set before the first attempt."""

    text: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class Post:
    source: PostSource
    title: str
    feed_text: str
    url: str | None = None
    is_summary_only: bool = False
    article: Article = Article()  # noqa: RUF009
    step: Step = "rules"
    collected_at: datetime | None = None

    @classmethod
    def of(cls, claim: QueueClaim) -> "Post":
        row = claim.row
        source = PostSource(**row.source)
        article = Article(row.article_text, row.article_error)
        return cls(
            source,
            row.title,
            row.feed_text,
            row.url,
            row.is_summary_only,
            article,
            row.step,
            row.collected_at,
        )

    @property
    def text(self) -> str:
        return self.article.text or self.feed_text


class Classification(NamedTuple):
    direction: str
    relevance: float
    interest: float
    summary: str
    method: Method
    remark: str | None = None  # Why the model's answer was not used.


class StepResult(NamedTuple):
    result: Classification | Step  # A step is the one that the post must queue for next.
    article: Article | None = None  # It is set only if it was fetched in this step.


def store_results(conn: Connection, results: Mapping[QueueClaim, StepResult]) -> list[Classification]:
    """Stores the results whose claims still stand, and returns their classifications.

    Call it in a transaction.
    """
    classified = {
        claim: each.result for claim, each in results.items() if isinstance(each.result, Classification)
    }
    held = POSTS.finish(conn, classified) | POSTS.release(conn, results.keys() - classified.keys())
    finished = {claim.id: each for claim, each in classified.items() if claim.id in held}
    if finished:
        columns = dict(
            zip(Classification._fields, map(list, zip(*finished.values(), strict=True)), strict=True)
        )
        conn.execute(QUERIES["store_classifications"], {"ids": list(finished), **columns}, prepare=False)
    ids_by_step = defaultdict(list)
    for claim, (result, article) in results.items():
        if claim.id in held and article:
            conn.execute(QUERIES["store_article"], {"id": claim.id, **article._asdict()})
        if claim.id in held and not isinstance(result, Classification):
            ids_by_step[result].append(claim.id)
    for step, ids in ids_by_step.items():
        conn.execute(QUERIES["set_step"], {"step": step, "ids": ids}, prepare=False)
    return list(finished.values())


def has_due_posts(conn: Connection, *, minds_outage: bool = True) -> bool:
    """Returns whether a post is due.

    With `minds_outage`, posts that need the model do not count during its backoff.
    """
    last_step = "article" if minds_outage and is_in_backoff(conn, MODEL_BACKOFF_NAME) else "model"
    return fetch_value(conn, QUERIES["find_due"], {"last_step": last_step}) is not None


def retry_posts(conn: Connection, scope: Scope = "parked") -> int:
    """Queues posts again, and returns how many.

    Call it in a transaction. A finished post keeps its classification until it has a new one.
    """
    states: list[State] = ["parked", "waiting"] if scope == "parked" else ["parked", "waiting", "done"]
    is_unclassified = SQL("item.state <> 'done' OR item.method = 'none'")
    condition = is_unclassified if scope == "unclassified" else EVERY_ITEM
    conn.execute(QUERIES["start_over"].format(condition=condition), {"states": states})
    return POSTS.replay(conn, condition, states=states)
