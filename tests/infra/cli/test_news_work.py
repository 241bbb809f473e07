"""Real worker processes."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

from infra.benchmarks.scratch import wait_until
from infra.cli.news import rules
from tazzz_assets.news.classifying.work import work_on_posts
from tests.fixtures.news_posts import add_post, add_source, model_says, news_settings, read_posts
from tests.fixtures.servers import Answer


def test_the_limit_is_the_total_for_all_workers(tazzz, db):
    assert tazzz("news", "work", "--json").json["processed"] == 0
    source = add_source(db)
    for title in ["Linux", "Загадка"] * 20:
        add_post(db, source, title)
    first = tazzz("news", "work", "--workers", 3, "--limit", 25, "--json")
    assert (first.status, first.json["processed"], first.json["llm_ok"]) == (0, 25, 0)
    assert read_posts(db, "state").count(("done",)) == 25
    rest = tazzz("news", "work", "--workers", 3, "--json").json
    assert (rest["processed"], first.json["classified"] + rest["classified"]) == (15, 20)
    assert tazzz("news", "work", "--workers", 0).status == 2


def test_edited_rules_apply_to_retried_posts(tazzz, db, tmp_path):
    add_post(db, add_source(db), "Linux", state="done", method="keywords", direction="tech")
    rules(copy=True)
    path = tmp_path / "home" / "news-rules.toml"
    path.write_text(path.read_text().replace("[sources]", "[sources]\nblog = 'sport'"))
    assert tazzz("news", "retry", "--json").json == {"queued": 0}
    assert tazzz("news", "retry", "--all").status == 2
    assert tazzz("news", "retry", "--all", "--yes", "--json").json == {"queued": 1}
    refused = tazzz("news", "work")
    assert (refused.status, "'blog' has the direction 'sport'" in refused.err) == (2, True)
    path.write_text(path.read_text().replace("'sport'", "'games'"))
    tazzz("news", "work", "--workers", 1)
    assert read_posts(db, "direction, method") == [("games", "source-rule")]


def test_an_outage_ends_the_run_with_its_cause(tazzz, db, server, monkeypatch):
    server.answer_in_turn(Answer(status=404))
    monkeypatch.setenv("TAZZZ_LLM_BASE_URL", server.url)
    monkeypatch.setenv("TAZZZ_LLM_MODEL", "small")
    source = add_source(db)
    for title in ["Загадка"] * 20 + ["Linux"]:
        add_post(db, source, title)
    outcome = tazzz("news", "work", "--workers", 2, "--json")
    assert (outcome.status, outcome.json["processed"]) == (1, 1)
    assert "TAZZZ_LLM_MODEL" in outcome.json["llm_outage"]
    assert read_posts(db, "state, attempts")[:20] == [("pending", 0)] * 20
    assert len(server.received) <= 4


def test_waiting_for_the_model_keeps_the_lease_and_holds_up_no_rule(db, database_url, server, monkeypatch):
    monkeypatch.setattr("tazzz_assets.news.classifying.work.IDLE_SECONDS", 0.5)
    may_answer = threading.Event()
    server.answer = lambda _: may_answer.wait(120) and model_says()
    settings = news_settings(server.url, max_concurrent_llm=1, news_lease_seconds=12)
    source = add_source(db)
    for _ in range(4):
        add_post(db, source, "Загадка", step="model")
    leases = (
        "SELECT id, claim_token, due_at FROM posts WHERE state = 'processing' AND step = 'model' ORDER BY id"
    )
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(work_on_posts, database_url, settings, workers=2) for _ in range(2)]
        try:
            wait_until(lambda: server.received and len(db.execute(leases).fetchall()) == 2, "two askers", 60)
            ends = {token: end for _, token, end in db.execute(leases)}
            add_post(db, source, "Linux")
            wait_until(lambda: read_posts(db, "state")[-1] == ("done",), "the rules", 60)
            wait_until(lambda: all(end > ends[token] for _, token, end in db.execute(leases)), "renewals", 60)
            assert len(server.received) == 1
        finally:
            may_answer.set()
    assert sum(run.result().llm_ok for run in runs) == len(server.received) == 4


def test_a_killed_worker_is_replaced_and_its_post_returns(db, database_url, server):
    def kill_the_first_asker(_):
        if len(server.received) == 1:
            [process] = set(multiprocessing.active_children()) - strangers
            process.kill()
        return model_says()

    strangers = set(multiprocessing.active_children())
    server.answer = kill_the_first_asker
    source = add_source(db)
    for _ in range(2):
        add_post(db, source, "Загадка")
    result = work_on_posts(database_url, news_settings(server.url, news_lease_seconds=600), workers=1)
    assert (result.workers_lost, result.llm_ok) == (1, 1)
    db.execute("UPDATE posts SET due_at = now() WHERE state = 'processing'")
    work_on_posts(database_url, news_settings(server.url), workers=1)
    assert read_posts(db, "state, method, attempts") == [("done", "llm", 0)] * 2
