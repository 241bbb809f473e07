"""The shipped nginx.conf before `tazzz serve api`, with only ports and paths changed."""

import http.client
import re
import ssl
import subprocess

import httpx
import pytest
import requests
import socketio

from resources.settings import Settings
from tazzz_assets.search.fetching.state import enable_platform
from tests.fixtures.deployment import DEPLOY, PRODUCTION, installed, running_stack
from tests.fixtures.processes import free_ports
from tests.fixtures.searches import following

TEMPORARY_KINDS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
METRICS_PATHS = (
    "/metrics",
    "/metrics/",
    "//metrics",
    "/metrics?a=b",
    "/%6detrics",
    "/%2Fmetrics",
    "/metrics%2f",
)


def write_configuration(folder, ports):
    site = (DEPLOY / "nginx.conf").read_text()
    changes = {
        "listen 80": f"listen 127.0.0.1:{ports['plain']}",
        "listen 443": f"listen 127.0.0.1:{ports['tls']}",
        ":8000": f":{ports['api']}",
        "/etc/ssl/tazzz": str(folder),
        "/var/log/nginx": str(folder),
    }
    for old, new in changes.items():
        assert old in site
        site = site.replace(old, new)
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in TEMPORARY_KINDS)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr; events {{}}\n"
        f"http {{ access_log {folder}/access.log; {temporary}\n{site}}}"
    )
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [installed("openssl"), *request.split(), "-keyout", "privkey.pem", "-out", "fullchain.pem"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


class Site:
    def __init__(self, stack, ports):
        self.stack, self.ports = stack, ports
        self.url = f"https://127.0.0.1:{ports['tls']}"
        self.tls = ssl.create_default_context(cafile=stack.folder / "fullchain.pem")

    def client(self, address="127.0.0.1", url=None):
        transport = httpx.HTTPTransport(verify=self.tls, local_address=address)
        return httpx.Client(base_url=url or self.url, transport=transport, trust_env=False, timeout=30)

    def session(self):
        session = requests.Session()
        session.trust_env, session.verify = False, str(self.stack.folder / "fullchain.pem")
        return session

    def raw_status(self, path, *, is_direct):
        """httpx would tidy the path."""
        if is_direct:
            connection = http.client.HTTPConnection("127.0.0.1", self.ports["api"])
        else:
            connection = http.client.HTTPSConnection("127.0.0.1", self.ports["tls"], context=self.tls)
        try:
            connection.request("GET", path)
            return connection.getresponse().status
        finally:
            connection.close()


@pytest.fixture
def site(tmp_path, db, database_url):
    nginx = installed("nginx")
    # No worker runs, so a search stays open and the platform is never called.
    enable_platform(db, Settings(_env_file=None), "encar", base_url="http://127.0.0.1:1/encar")
    with running_stack(tmp_path, tmp_path, database_url) as stack:
        ports = dict(zip(("plain", "tls"), free_ports(2), strict=True), api=stack.api_port)
        write_configuration(tmp_path, ports)
        proxies = PRODUCTION["TAZZZ_TRUSTED_PROXIES"]
        stack.start("api", TAZZZ_TRUSTED_PROXIES=proxies, TAZZZ_SEARCHES_PER_CLIENT="1")
        stack.start("nginx", [nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"])
        site = Site(stack, ports)
        with site.client() as client:
            stack.until(lambda: client.get("/ready").status_code == 200)
        yield site


def test_nginx_before_the_api(site):
    """One story, because the API takes seconds to start."""
    check_metrics_are_hidden(site)
    check_events_pass_at_once(site)
    check_visitors_are_told_apart(site)
    plain = httpx.get(f"http://127.0.0.1:{site.ports['plain']}/metrics", trust_env=False)
    assert (plain.status_code, plain.headers["location"]) == (301, "https://api.example.com/metrics")
    check_no_log_holds_an_id(site)


def check_no_log_holds_an_id(site):
    with site.client("127.0.0.5") as visitor:
        key = visitor.post("/searches", json={"platforms": ["encar"]}).json()["id"]
        assert visitor.get(f"/searches/{key}").status_code == 200
        assert site.raw_status(f"//%73earches/{key}", is_direct=False) == 200
        assert visitor.get(f"/searches/{key}", headers={"Cookie": "a" * 10_000}).status_code == 400
        httpx.get(f"http://127.0.0.1:{site.ports['plain']}/searches/{key}", trust_env=False)
        site.stack.kill("api")
        for path in (f"/searches/{key}/events", f"/socket.io/?sid={key}", "/cars?last"):
            assert visitor.get(path).status_code == 502
    access_log = site.stack.folder / "access.log"
    site.stack.until(lambda: "/cars?last" in access_log.read_text())
    assert '"GET /searches/{id}/events HTTP/1.1" 502' in access_log.read_text()
    assert "/cars?last" in site.stack.log("nginx")
    assert not re.findall(f"{re.escape(key)}|sid=", access_log.read_text() + site.stack.log("nginx"))


def check_metrics_are_hidden(site):
    for path in METRICS_PATHS:
        assert (site.raw_status(path, is_direct=True), site.raw_status(path, is_direct=False)) == (
            200,
            404,
        ), path
    for path in ("/cars/../metrics", "/./metrics", "/metrics/..", "/metrics%20", "/metrics;a", "/METRICS"):
        assert site.raw_status(path, is_direct=False) == 404, path


def check_events_pass_at_once(site):
    for transport in ("websocket", "polling"):
        with site.client() as visitor:
            key = visitor.post("/searches", json={"platforms": ["encar"]}).json()["id"]
            socket, received = (
                socketio.Client(reconnection=False, handle_sigint=False, http_session=site.session()),
                [],
            )
            socket.on("done", received.append)
            socket.connect(site.url, transports=[transport], wait_timeout=30)
            try:
                assert socket.call("subscribe", {"id": key}, timeout=30) == {"ok": True}
                with following(visitor, key) as read:
                    assert read(1)[0][0] == "manifest"  # While the stream is open, and so not buffered.
                    assert visitor.delete(f"/searches/{key}").status_code == 204
                    assert read()[-1][0] == "done"
                assert site.stack.until(received.copy)[0]["status"] == "cancelled"
            finally:
                socket.disconnect()


def check_visitors_are_told_apart(site):
    def search(address, claimed, url=None):
        with site.client(address, url) as visitor:
            headers = {"X-Forwarded-For": claimed}
            return visitor.post("/searches", json={"platforms": ["encar"]}, headers=headers).status_code

    assert [search("127.0.0.2", "192.0.2.1"), search("127.0.0.3", "192.0.2.1")] == [202, 202]
    assert search("127.0.0.2", "192.0.2.2") == 429
    direct = f"http://127.0.0.1:{site.ports['api']}"
    assert [search("127.0.0.4", each, direct) for each in ("192.0.2.3", "192.0.2.4")] == [202, 429]
