"""`tazzz platforms` and `tazzz search preflight`. The "real sites" here are a server on loopback."""

import dagster as dg
import pytest

from infra.dagster.jobs import search_preflight
from resources.capacity import Capacity
from resources.settings import Settings
from tazzz_assets.search.fetching.state import (
    live_platforms,
    platform_state,
    protocol_of,
    suspend_platform,
    suspended_platforms,
)
from tests.fixtures.dagster import Orchestrator, temporary_instance
from tests.fixtures.servers import Answer, refusing_host, serving
from tests.fixtures.standins import running_standins, standins  # noqa: F401


@pytest.fixture(autouse=True)
def real_site(monkeypatch):
    """`platforms enable` reads a site's robots.txt, so no adapter may keep its real address."""
    with serving(lambda _: Answer(status=404)) as site:
        for protocol in map(protocol_of, live_platforms()):
            monkeypatch.setattr(type(protocol), "base_urls", dict.fromkeys(protocol.base_urls, site.url))
        yield site


def encar_in(outcome):
    return next(each for each in outcome.json["platforms"] if each["platform"] == "encar")


def test_a_platform_is_enabled_suspended_resumed_and_disabled(tazzz, db, real_site):
    assert {each["status"] for each in tazzz("platforms", "list", "--json").json["platforms"]} == {"off"}
    assert f"{real_site.host} (the real site)" in tazzz("platforms", "enable", "Encar", "drom").out
    suspend_platform(db, "encar", "it answered 403", None)
    assert "until it is resumed: it answered 403" in tazzz("platforms", "list").out
    assert encar_in(tazzz("platforms", "enable", "encar", "--json"))["status"] == "suspended"
    assert encar_in(tazzz("platforms", "resume", "encar", "--json"))["status"] == "on"
    suspend_platform(db, "encar", "it answered 403", None)
    assert encar_in(tazzz("platforms", "disable", "encar", "--json"))["status"] == "off"
    assert suspended_platforms(db) == []


def test_a_setting_that_goes_missing_does_not_lead_to_the_real_site(tazzz, tmp_path, server):
    (tmp_path / ".env").write_text(f"TAZZZ_ENCAR_BASE_URL={server.url}/encar\n")
    tazzz("platforms", "enable", "encar")
    (tmp_path / ".env").write_text(f"TAZZZ_ENKAR_BASE_URL={server.url}/encar\n")
    tazzz("platforms", "disable", "encar")
    again = tazzz("platforms", "enable", "encar", "--json")
    assert (encar_in(again)["hosts"], "TAZZZ_ENKAR_" in again.err) == ([server.host], True)
    assert encar_in(tazzz("platforms", "enable", "encar", "--reset", "--json"))["is_real_site"]


def test_an_address_and_a_rate_given_to_enable_win_until_they_are_reset(
    tazzz, monkeypatch, server, other_server, real_site
):
    monkeypatch.setenv("TAZZZ_ENCAR_BASE_URL", server.url)
    monkeypatch.setenv("TAZZZ_ENCAR_REQUESTS_PER_SECOND", "2")

    def enable(*options):
        summary = encar_in(tazzz("platforms", "enable", "encar", *options, "--json"))
        return summary["hosts"], summary["requests_per_second"]

    pinned = enable("--base-url", other_server.url, "--requests-per-second", "500")
    assert pinned == enable() == ([other_server.host], 500)
    assert enable("--base-url", real_site.url) == ([real_site.host], 2)
    assert enable("--reset") == ([server.host], 2)


def test_enable_names_the_paths_that_a_sites_robots_txt_bars(tazzz, standins):  # noqa: F811
    words = ("platforms", "enable", "che168", "--base-url", standins.base_url("che168"))
    assert "robots.txt" not in tazzz(*words).out
    standins.set_robots_txt("User-agent: *\nDisallow: /che168/apic/")
    status, out, _ = tazzz(*words)
    assert (status, "its robots.txt bars tazzz from /apic/v2/car/getcarinfo?" in out) == (0, True)
    assert "/api/v11/search" not in out
    assert not standins.requests()


def test_the_pages_and_adverts_of_every_platform_are_checked(tazzz, real_site, monkeypatch):
    monkeypatch.setenv("TAZZZ_ENCAR_QUERY", "sign=s3cr3t")
    monkeypatch.setenv("TAZZZ_DROM_HEADERS", '{"User-Agent": "Partner/1.0"}')
    real_site.answer_in_turn(Answer(b"User-agent: *\nDisallow: /\n\nUser-agent: partner\nDisallow: /*.html"))
    outcome = tazzz("platforms", "enable", *live_platforms(), "--json")
    barred = {each["platform"]: each["barred_paths"] for each in outcome.json["robots"]}
    assert barred.pop("drom") == ["/moscow/bmw/x5/12345678.html"]
    assert all("12345678" in paths[-1] and "12345678" not in paths[0] for paths in barred.values())
    assert (set(real_site.paths), len(barred)) == ({"/robots.txt"}, len(live_platforms()) - 1)
    assert "s3cr3t" not in outcome.out + outcome.err


@pytest.mark.parametrize(("status", "is_read"), [(403, True), (429, False), (503, False)])
def test_a_robots_txt_that_fails_leaves_the_platform_on(tazzz, db, real_site, status, is_read):
    real_site.answer_in_turn(Answer(status=status))
    outcome = tazzz("platforms", "enable", "encar")
    assert (outcome.status, platform_state(db, "encar").status) == (0, "on")
    assert ("its robots.txt was not read" not in outcome.out) == is_read


def test_wrong_arguments_change_nothing(tazzz, db):
    for words in (
        "",
        "encar tazzz",
        "encar ebay",
        "encar --base-url ftp://a",
        "encar --requests-per-second 0",
    ):
        assert tazzz("platforms", "enable", *words.split()).status == 2, words
    assert not platform_state(db, "encar").is_enabled


def test_a_wrong_setting_is_named_and_not_quoted(tazzz, monkeypatch):
    wrong = {
        "TAZZZ_MOBILE_DE_BASE_URL": "http://ann:s3cr3t@127.0.0.1",
        "TAZZZ_ENCAR_HEADERS": '{"X-Key": "s3cr3t\\r\\nHost: a"}',
        "TAZZZ_AVITO_HEADERS": "X-Key: s3cr3t",
        "TAZZZ_DROM_REQUESTS_PER_SECOND": "nan",
        "TAZZZ_PROXIES": "socks5://ann:s3cr3t@127.0.0.1:1080",
    }
    for name, value in wrong.items():
        with monkeypatch.context() as patch:
            patch.setenv(name, value)
            status, _, err = tazzz("platforms", "list")
        assert (status, name in err, "s3cr3t" in err) == (2, True, False), err


def test_dagster_switches_a_platform_and_checks_the_proxies(database_url, db, tmp_path, monkeypatch):
    with refusing_host() as dead, temporary_instance() as instance:
        monkeypatch.setenv("TAZZZ_PROXIES", dead)
        dagster = Orchestrator(instance, database_url, tmp_path)
        config = {"platform": "drom", "action": "enable", "base_url": f"http://{dead}"}
        assert dagster.run("switch_platform", switch=config).success
        assert platform_state(db, "drom").is_stand_in
        assert dagster.tick("proxies_are_healthy").run_requests
        assert dagster.run("check_proxy_health").success
        assert db.execute("SELECT name FROM proxy_health WHERE down_until > now()").fetchall() == [(dead,)]
        assert dagster.run("switch_platform", switch={"platform": "drom", "action": "disable"}).success
    assert platform_state(db, "drom").status == "off"


@pytest.fixture
def short_of(tazzz, monkeypatch):
    """Which checks fail on a machine with room for 1,000 MB, at 100 MB a search."""
    monkeypatch.setattr(
        "infra.processes.preflight.measure_capacity", lambda _: Capacity(3000, 1100, 500, 100)
    )
    monkeypatch.setattr("infra.processes.preflight.connection_budget", lambda _: {"all": 10})
    monkeypatch.setenv("TAZZZ_SEARCH_WEIGHT_ENCAR_MB", "100")
    tazzz("platforms", "enable", "encar")

    def run(searches):
        outcome = tazzz("search", "preflight", searches, "--json")
        short = [each["name"] for each in outcome.json["checks"] if not each["is_ok"]]
        assert outcome.status == int(bool(short))
        return short

    return run


def test_preflight_judges_memory_and_connections(short_of, tazzz, monkeypatch):
    assert (short_of(10), short_of(11)) == ([], ["memory"])
    monkeypatch.setattr("infra.processes.preflight.connection_budget", lambda _: {"all": 100_000})
    assert short_of(1) == ["connections"]
    assert tazzz("search", "preflight", 0).status == 2


def test_the_preflight_job_gives_the_commands_verdict(short_of, db):
    def run(searches):
        config = {"ops": {"preflight": {"config": {"searches": searches}}}}
        settings = dg.ResourceDefinition.hardcoded_resource(Settings(_env_file=None))
        resources = {"database": dg.ResourceDefinition.hardcoded_resource(db), "settings": settings}
        return search_preflight.execute_in_process(config, resources=resources, raise_on_error=False)

    assert run(10).success
    assert "Short of memory" in run(11).failure_data_for_node("preflight").error.message


def test_preflight_counts_only_healthy_proxies_and_shows_no_password(short_of, tazzz, server, monkeypatch):
    with refusing_host() as dead:
        monkeypatch.setenv("TAZZZ_PROXIES", f"http://ann:s3cr3t@{server.host}, ann:s3cr3t@{dead}")
        monkeypatch.setenv("MAX_CONCURRENT_SEARCHES", "2")
        assert (short_of(4), short_of(5)) == ([], ["pool"])
        shown = tazzz("search", "preflight", 5).out + tazzz("platforms", "list", "--check").out
    assert "MAX_CONCURRENT_SEARCHES lets 2 run" in shown
    assert f"proxy {dead}  down  No connection: connection refused." in shown
    assert "s3cr3t" not in shown
