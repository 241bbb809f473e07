"""The `posts` table as a queue: what a claim reads, and what a result writes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from psycopg.sql import SQL

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.db.queue import EVERY_ITEM, Claim, Queue, State
from resources.limiter.rates import is_resting

QUERIES = load_queries(__file__)
# Of a Dagster run, unless its configuration asks for more. The connection budget counts on this number.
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
    """Neither is set until it has been asked for."""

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
    def of(cls, claim: Claim) -> "Post":
        step, url, title, feed_text, is_summary_only, text, error, collected_at, source = claim.row
        article = Article(text, error)
        return cls(PostSource(*source), title, feed_text, url, is_summary_only, article, step, collected_at)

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
    result: Classification | Step  # Or the step that the post must queue for.
    article: Article | None = None  # If it was fetched just now.


def store_outcomes(conn: Connection, outcomes: Mapping[Claim, StepResult]) -> list[Classification]:
    """Call it in a transaction. Writes only where the claim still stands, and returns those verdicts."""
    verdicts = {
        claim: each.result for claim, each in outcomes.items() if isinstance(each.result, Classification)
    }
    held = POSTS.finish(conn, verdicts) | POSTS.release(conn, outcomes.keys() - verdicts.keys())
    finished = {claim.id: verdict for claim, verdict in verdicts.items() if claim.id in held}
    if finished:
        columns = dict(
            zip(Classification._fields, map(list, zip(*finished.values(), strict=True)), strict=True)
        )
        conn.execute(QUERIES["store_verdicts"], {"ids": list(finished), **columns}, prepare=False)
    ids_by_step = defaultdict(list)
    for claim, (result, article) in outcomes.items():
        if claim.id in held and article:
            conn.execute(QUERIES["store_article"], {"id": claim.id, **article._asdict()})
        if claim.id in held and not isinstance(result, Classification):
            ids_by_step[result].append(claim.id)
    for step, ids in ids_by_step.items():
        conn.execute(QUERIES["set_step"], {"step": step, "ids": ids}, prepare=False)
    return list(finished.values())


def has_due_posts(conn: Connection, *, minds_outage: bool = True) -> bool:
    """For a sensor. Posts that wait for the model do not count in the minute after it was found down."""
    last_step = "article" if minds_outage and is_resting(conn, MODEL_BACKOFF_NAME) else "model"
    return conn.execute(QUERIES["find_due"], {"last_step": last_step}).fetchone() is not None


def retry_posts(conn: Connection, scope: Scope = "parked") -> int:
    """Call it in a transaction. A finished post keeps its verdict until it has a new one."""
    states: list[State] = ["parked", "waiting"] if scope == "parked" else ["parked", "waiting", "done"]
    is_unclassified = SQL("item.state <> 'done' OR item.method = 'none'")
    condition = is_unclassified if scope == "unclassified" else EVERY_ITEM
    conn.execute(QUERIES["start_over"].format(condition=condition), {"states": states})
    return POSTS.replay(conn, condition, states=states)
