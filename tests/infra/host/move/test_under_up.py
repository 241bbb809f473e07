"""A move by its command, under a running `up`."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from infra.host.move.journal import find_unfinished_move
from infra.processes.children import tagged_processes
from infra.processes.programs import API
from resources.files.home import opened_folder, try_lock
from tests.fixtures.moves import Ledger, copy_home
from tests.fixtures.product import Product

# The command, which stops itself as a step begins, for the test to look around.
PAUSING = """
import contextlib, os, signal, sys
from infra.cli import host_moving, main
pause = lambda text: text == sys.argv[1] and os.kill(os.getpid(), signal.SIGSTOP)
host_moving.progress_line = lambda: contextlib.nullcontext(pause)
sys.exit(main.run(["host", "move", "ssd", "--dump-to", ".", "--allow-same-device", "--yes"]))
"""


def paused_move(product, step):
    command = [sys.executable, "-P", "-c", PAUSING, step]
    environment = product.environment | {"TAZZZ_MIN_FREE_DISK_MB": "0"}
    move = subprocess.Popen(command, env=environment, cwd=product.folder, stdout=subprocess.DEVNULL)
    assert os.WIFSTOPPED(os.waitpid(move.pid, os.WUNTRACED)[1])
    return move


def test_up_keeps_reading_undoes_a_killed_move_and_follows_a_whole_one(stopped_home, tmp_path):
    with closing(Product(tmp_path)) as product:
        ledger = Ledger(copy_home(stopped_home, product.home))
        product.start(is_light=True)
        product.until(lambda: product.status_of("/ready") == 200 and product.child("monitor"))
        with ledger.writing():
            move = paused_move(product, "Verifying")
            move.kill()
            move.wait()
            product.until(lambda: "on the old disk" in product.said())
            assert not product.home.is_symlink()
            product.until(lambda: product.status_of("/ready") == 200 and product.child("monitor"))

            move = paused_move(product, "Copying the last changes")
            try:
                product.until(lambda: product.status_of("/cars") == 200)
                assert tagged_processes(product.home, spared=API) == []
                assert not ledger.write()
            finally:
                move.send_signal(signal.SIGCONT)
                assert move.wait() == 0
        ledger.assert_whole_and_writable()
        new = tmp_path / "ssd" / "home"
        assert (product.home.resolve(), find_unfinished_move(product.home)) == (new, None)
        product.until(lambda: product.status_of("/cars") == 200 and product.child("dagster-code"))
        assert Path(f"/proc/{product.child(API).pid}/fd/1").readlink() == new / "logs" / "api.log"
        with opened_folder(new / "run") as descriptor:
            assert not try_lock(descriptor), "a second `up` must still be kept away"
        assert "database stopped" not in product.said()
        product.process.terminate()
        product.process.wait()
        assert (tagged_processes(product.home), product.database.is_running()) == ([], False)
