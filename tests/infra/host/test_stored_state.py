"""What an earlier release left on disk stays readable, and this release's own schema can be moved."""

import json
from pathlib import Path

import msgspec

from infra.host.move import standby
from infra.host.move.copying import read_copy_state
from infra.host.move.journal import find_unfinished_move, read_journal
from infra.host.neighbour.archives import read_manifest
from infra.host.neighbour.restoring import RestoreJournal
from infra.host.neighbour.tenants import InventoryItem, Tenant
from tests.fixtures.cars import value

MANIFEST = {
    "id": "0a1b",
    "project": {"name": "shop", "folder": "/srv/shop", "config_files": ["/srv/shop/a.yaml"], "env_files": []},
    "marks": {"8d9001c0ffee": True},
    "container_ids": ["c1"],
    "running_services": ["db"],
    "images": ["postgres:15"],
    "volumes": [{"Name": "data", "Driver": "local", "Mountpoint": "/data", "Labels": None, "Options": None}],
    "anonymous_volumes": {},
    "parts": [
        {
            "file": "01-data.tar",
            "path": "/data",
            "volume": "data",
            "is_folder": True,
            "size_bytes": 10240,
            "sha256": "ab",
            "fingerprint": "cd",
        }
    ],
    "host_names": ["shop.example"],
    "cron_entries": [],
    "left_behind": [],
    "is_complete": True,
}


def write_json(path, document):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(document))


def test_the_products_own_unlogged_tables_do_not_bar_a_move(db):
    assert value(db, standby.QUERIES["obstacle"]) == ""


def test_an_unfinished_move_is_found_and_read(tmp_path):
    home, target = tmp_path / "home", tmp_path / "ssd"
    trees = [{"source": str(home), "copy": str(target / "home")}]
    stored = {"target": str(target), "trees": trees, "running": ["c1"], "is_committed": True}
    write_json(tmp_path / "home.before-move/journal.json", stored)
    write_json(target / ".tazzz-move.json", {"sources": [str(home)], "is_flushed": False})

    journal = read_journal(find_unfinished_move(home))

    assert msgspec.to_builtins(journal, enc_hook=str) == stored
    assert journal.trees[0].old_files == Path(tmp_path, "home.before-move/home")
    assert read_copy_state(target).is_flushed is False


def test_an_eviction_and_a_restore_that_was_begun_are_read(tmp_path):
    write_json(tmp_path / "manifest.json", MANIFEST)
    write_json(tmp_path / "evictions/0a1b.json", {"01-data.tar": "begun"})

    manifest = read_manifest(tmp_path)

    assert json.loads(msgspec.json.encode(manifest)) == MANIFEST
    assert RestoreJournal(tmp_path, manifest).states == {"01-data.tar": "begun"}


def test_the_keys_of_a_checklist_stay_the_same():
    item = InventoryItem("volume", "data", path="/data")
    assert Tenant("shop", None, None, False, [item]).item_key(item) == "8d90017ee5db"
