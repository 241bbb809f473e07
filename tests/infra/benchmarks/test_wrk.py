import math
import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from infra.benchmarks.serving import visit_timings_ms
from infra.benchmarks.wrk import ScheduledRequest, run_closed, run_schedules

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("wrk"), reason="wrk is not installed")]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.close_connection = self.path == "/hang-up"
        if not self.close_connection:
            time.sleep(0.3 * (self.path == "/stall"))
            self.send_response(503 if self.path == "/busy" else 200)
            self.send_header("Content-Length", "0")
            self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def port():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_port
        server.shutdown()


def test_a_503_and_a_broken_connection_are_infinitely_slow(port):
    replies = run_closed(port, ["/a", "/busy", "/hang-up", "/b"], 60, repeats=False)
    assert [(each.path, each.status) for each in replies] == [
        ("/a", 200),
        ("/busy", 503),
        ("/hang-up", 0),
        ("/b", 200),
    ]
    assert [each.ms for each in replies[1:3]] == [math.inf, math.inf]


def test_a_stall_counts_against_the_request_that_was_due_during_it(port):
    ((stalled, delayed),) = run_schedules(
        port, [[ScheduledRequest(0.01, "/stall"), ScheduledRequest(0.02, "/a")]], 60
    )
    assert delayed.started_at < stalled.ended_at - 0.25


def test_a_visit_with_one_refused_request_is_a_miss(port):
    assert visit_timings_ms(port, [("/a", "/busy", "/b")], 800, 0.1) == [math.inf] * 4
