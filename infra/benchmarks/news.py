"""Measures the news queue's speed and what survives killed workers, and the default keywords' accuracy."""

import random
import statistics
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import accumulate
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil

from infra.benchmarks.scratch import POLL_SECONDS, Scratch, wait_until
from infra.benchmarks.workload import SEED, Figures
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, load_queries
from resources.errors import UsageError
from tazzz_assets.news.classifying.posts import POSTS, has_due_posts
from tazzz_assets.news.classifying.rules import DEFAULT_RULES_FILE, OTHER, load_rules
from tazzz_assets.news.classifying.work import BATCH_POSTS
from tazzz_assets.news.collecting.feeds import read_feed

QUERIES = load_queries(__file__)
WORKERS = 8
SMALL_TABLE_POSTS = 1000
LEASE_SECONDS = 2
# They are spread evenly over the run. Only a stalled worker, waking up late, could finish a post twice.
FAULTS = (*["kill"] * 3, "stall", *["kill"] * 3, "kill all", *["kill"] * 3, "stall", *["kill"] * 3)
_VOCABULARY_WORDS = 30_000
_WORDS_PER_POST = 100
_TOPICS = ("Linux", "игры", "автомобилей", "games", "смартфоны", "Toyota", "погода", "weather")
# Each feed has a language and a topic. Without a topic, the first part of an entry's host gives it.
SAMPLE_FEEDS = {
    "onliner_ru.xml": ("russian", None),
    "verge.atom": ("english", "tech"),
    "macworld.xml": ("english", "tech"),
    "starcraft.atom": ("english", "games"),
    "rockpapershotgun.xml": ("english", "games"),
    "golem_latin1.xml": ("german", "tech"),
    "heise.rdf": ("german", "tech"),
}


def news_queue(scratch: Scratch) -> Figures:
    post_count = scratch.workload.posts
    scratch.command("news", "work")  # Creates the database.
    with scratch.connect() as conn:
        conn.execute(QUERIES["add_source"])
        _add_posts(conn, range(-SMALL_TABLE_POSTS, 0))
        figures: Figures = {"posts": post_count, "claim_ms_small_table": _claim_ms(conn)}
        conn.execute("TRUNCATE posts")
        _add_posts(conn, range(post_count))
        figures["claim_ms_all_pending"] = _claim_ms(conn)
        started = time.monotonic()
        processed = _work(scratch)["processed"]
        figures["posts_per_second"] = round(processed / (time.monotonic() - started))
        _add_posts(conn, range(-SMALL_TABLE_POSTS, 0))
        figures["claim_ms_all_done"] = _claim_ms(conn)

        conn.execute("TRUNCATE posts")
        _add_posts(conn, range(post_count))
        conn.execute(QUERIES["record_finishes"])
        (scratch.folder / ".env").write_text(f"TAZZZ_NEWS_LEASE_SECONDS={LEASE_SECONDS}\n")
        faults = _work_through_faults(scratch, conn, post_count)
        (audit,) = fetch_rows(conn, QUERIES["audit"])
    return figures | {
        "workers_killed": faults["kill"],
        "workers_stalled": faults["stall"],
        "commands_killed": faults["kill all"],
        "lost_posts": post_count - audit.finished,
        "posts_finished_twice": audit.finished_twice,
    }


@cache
def _vocabularies() -> list[list[str]]:
    rng = random.Random(SEED)
    return [
        ["".join(rng.choices(letters, k=rng.randint(3, 10))) for _ in range(_VOCABULARY_WORDS)]
        for letters in ("ооееаиинтсрвлкмдпуяыьгзбй", "eettaaoinshrdlcumwfgypb")
    ]


def _add_posts(conn: Connection, numbers: range) -> None:
    """Adds posts of made-up Russian and English words at Zipf's frequencies, to give the stemmer work."""
    rng = random.Random(SEED)
    weights = list(accumulate(1 / rank for rank in range(1, _VOCABULARY_WORDS + 1)))
    with conn.cursor().copy(QUERIES["copy_posts"]) as copy:
        for number in numbers:
            words = rng.choices(rng.choice(_vocabularies()), cum_weights=weights, k=_WORDS_PER_POST)
            text = " ".join(
                " ".join(words[at : at + 20]).capitalize() + "." for at in range(0, len(words), 20)
            )
            copy.write_row((1, str(number), " ".join([*words[:7], rng.choice(_TOPICS)]), text))


def _claim_ms(conn: Connection) -> float:
    timings = []
    for _ in range(9):
        with conn.transaction(force_rollback=True):
            started = time.perf_counter()
            POSTS.claim(conn, BATCH_POSTS)
            timings.append(1000 * (time.perf_counter() - started))
    return round(statistics.median(timings), 2)


def _work(scratch: Scratch) -> dict[str, int]:
    return scratch.command("news", "work", "--workers", WORKERS, "--limit", 10**9)


def _work_through_faults(scratch: Scratch, conn: Connection, post_count: int) -> Counter[str]:
    done: Counter[str] = Counter()
    with ThreadPoolExecutor() as pool:
        while conn.execute(QUERIES["find_unsettled"]).fetchone():
            wait_until(lambda: has_due_posts(conn), "the killed workers' leases to lapse")
            run, commands_killed = pool.submit(_work, scratch), done["kill all"]
            while not run.done():
                finishes = fetch_value(conn, QUERIES["count_finishes"])
                step = done.total()
                is_due = step < len(FAULTS) and finishes > post_count * 0.8 * step / len(FAULTS)
                if is_due and (found := _find_workers(scratch)):
                    with suppress(psutil.NoSuchProcess):
                        _inflict(FAULTS[step], *found, pool)
                        done[FAULTS[step]] += 1
                time.sleep(POLL_SECONDS if is_due else 10 * POLL_SECONDS)
            if done["kill all"] == commands_killed:
                run.result()
    return done


def _find_workers(scratch: Scratch) -> tuple[psutil.Process, list[psutil.Process]] | None:
    """Returns the command and its workers, which are its grandchildren, once all have started."""
    for command in psutil.Process().children():
        with suppress(psutil.Error):
            if "news" in command.cmdline() and scratch.folder.samefile(command.cwd()):
                workers = [each for child in command.children() for each in child.children()]
                return (command, workers) if len(workers) == WORKERS else None
    return None


def _inflict(
    fault: str, command: psutil.Process, workers: list[psutil.Process], pool: ThreadPoolExecutor
) -> None:
    # The oldest worker is sure to be at work.
    worker = min(
        (each for each in workers if each.status() != psutil.STATUS_STOPPED), key=lambda each: each.pid
    )
    if fault == "stall":
        worker.suspend()
        pool.submit(_resume_late, worker)
    for process in {"kill": [worker], "kill all": [command, *workers]}.get(fault, []):
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _resume_late(worker: psutil.Process) -> None:
    time.sleep(2 * LEASE_SECONDS)
    with suppress(psutil.NoSuchProcess):
        worker.resume()


def news_accuracy(folder: Path | None) -> Figures:
    """Counts how often the default keywords name a sample feed's own topic, from titles and text alone.

    No match is right for a post of no direction. Any other such post is undecided, and left to the model.
    """
    assert folder is not None
    rules = load_rules(DEFAULT_RULES_FILE)
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for name, (language, topic) in SAMPLE_FEEDS.items():
        if not (folder / name).is_file():
            raise UsageError(f"The folder {folder} lacks the sample feed {name}.")
        for entry in read_feed((folder / name).read_bytes(), httpx.URL("http://localhost/")).entries:
            section = (urlsplit(entry.url or "").hostname or "").partition(".")[0]
            label = topic or (section if section in rules.directions else OTHER)
            match = rules.dictionary.match(entry.title, entry.text)
            found = match.direction if match else OTHER
            tallies[language].update(
                ["posts", "right" if found == label else "wrong" if match else "undecided"]
            )
    return {
        f"{language}_{what}": tally[what]
        for language, tally in tallies.items()
        for what in ("posts", "right", "wrong", "undecided")
    }
