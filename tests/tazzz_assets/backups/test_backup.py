import hashlib
import os
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import dagster as dg
import pytest

from resources.errors import OperatorError
from resources.settings import Settings
from sensors.backups import daily_backup
from tazzz_assets.backups import dumps
from tazzz_assets.backups.backup import back_up, back_up_and_prune
from tazzz_assets.backups.records import QUERIES, backup_faults, is_backup_due, last_good_backup
from tazzz_assets.backups.tools import Tools
from tests.fixtures.cars import save_many
from tests.fixtures.dagster import Orchestrator, temporary_instance

NO_FAULTS = {"backup_failed": None, "backup_overdue": None}


@pytest.fixture
def settings(database_url, tmp_path):
    return Settings(
        _env_file=None, database_url=database_url, home=tmp_path, backup_keep=1, min_free_disk_mb=0
    )


@pytest.fixture
def instant_dumps(monkeypatch):
    """For tests of the records and the files, to which a dump's contents do not matter."""

    def run(tools, program, *arguments, stdin=None, stdout=None):
        if stdout:
            os.write(stdout.fileno(), dumps.MAGIC + os.urandom(8))

    monkeypatch.setattr(Tools, "for_server", lambda *arguments: Tools())
    monkeypatch.setattr(Tools, "run", run)


def test_a_dump_is_private_checksummed_and_recorded_and_no_argument_holds_the_password(
    tazzz, db, database_url, tmp_path, monkeypatch
):
    commands, run = [], subprocess.run
    monkeypatch.setattr(
        subprocess, "run", lambda command, **options: commands.append(command) or run(command, **options)
    )
    path = tmp_path / "новая папка" / "my site.dump"
    result = tazzz("db", "backup", path, "--json").json
    assert result["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert dumps.checksum_file(path).read_text() == f"{result['sha256']}  my site.dump\n"
    assert [each.stat().st_mode & 0o777 for each in path.parent.iterdir()] == [0o600, 0o600]
    assert last_good_backup(db).path == str(path)
    assert "--format=custom" in str(commands)
    assert urlsplit(database_url).password not in str(commands)
    assert tazzz("db", "backup", path).status == 2, "it asks before it replaces a file"


def test_a_dump_that_does_not_read_back_is_reported_and_costs_no_good_one(db, settings, monkeypatch):
    good, _ = back_up_and_prune(db, settings, print)
    before = {each: each.read_bytes() for each in Path(good.path).parent.iterdir()}

    def cut_short(step):
        for draft in Path(good.path).parent.glob(".*.draft") if step.startswith("Reading") else ():
            draft.write_bytes(draft.read_bytes()[:-30])

    with pytest.raises(OperatorError, match="damaged"):
        back_up(db, settings, Path(good.path), cut_short)
    with pytest.raises(OperatorError, match="damaged"):
        back_up_and_prune(db, settings, cut_short)
    assert {each: each.read_bytes() for each in Path(good.path).parent.iterdir()} == before
    assert "damaged" in backup_faults(db, settings)["backup_failed"]


@pytest.mark.usefixtures("instant_dumps")
def test_retention_deletes_only_the_schedules_own_dumps(db, settings):
    replaced, _ = back_up_and_prune(db, settings, print)
    Path(replaced.path).write_text("now the operator's")
    first, _ = back_up_and_prune(db, settings, print)
    folder = Path(first.path).parent
    by_hand = back_up(db, settings, folder / "tazzz-20200101-000000-000000.dump", print)
    (folder / "tazzz-20190101-000000-000000.dump").write_text("another server's")
    last, deleted = back_up_and_prune(db, settings, print)
    assert deleted == [first.path]
    kept = {replaced.path, by_hand.path, last.path, str(folder / "tazzz-20190101-000000-000000.dump")}
    assert set(map(str, folder.glob("*.dump"))) == kept


@pytest.mark.usefixtures("instant_dumps")
def test_a_backup_is_failed_once_its_process_is_gone_and_until_the_next_succeeds(db, other_db, settings):
    path = settings.home / "killed.dump"
    dumps.draft_file(path).touch()
    other_db.execute(QUERIES["try_lock"])
    other_db.execute(QUERIES["start"], {"path": str(path), "is_scheduled": True})
    assert backup_faults(db, settings) == NO_FAULTS
    with pytest.raises(OperatorError, match="under way"):
        back_up_and_prune(db, settings, print)
    other_db.execute(QUERIES["unlock"])
    assert "interrupted" in backup_faults(db, settings)["backup_failed"]
    back_up_and_prune(db, settings, print)
    assert backup_faults(db, settings) == NO_FAULTS
    assert not dumps.draft_file(path).exists()


def test_a_backup_does_not_fill_the_disk(db, settings):
    with pytest.raises(OperatorError, match="MB free"):
        back_up_and_prune(db, settings.model_copy(update={"min_free_disk_mb": 10**12}), print)
    assert "MB free" in backup_faults(db, settings)["backup_failed"]


@pytest.mark.usefixtures("instant_dumps")
def test_the_schedule_runs_once_a_day_and_its_absence_is_noticed(db, database_url, settings):
    db.execute("UPDATE tazzz_migrations SET applied_at = now() - interval '31 hours'")
    assert backup_faults(db, settings) == NO_FAULTS, "there is nothing to lose yet"
    assert not is_backup_due(db, settings)
    save_many(db, 1)
    assert "31 hours" in backup_faults(db, settings)["backup_overdue"]
    switched_off = settings.model_copy(update={"backup_schedule": False})
    assert backup_faults(db, switched_off) == NO_FAULTS
    with temporary_instance() as instance:

        def tick(settings):
            resources = {"database": db, "settings": dg.ResourceDefinition.hardcoded_resource(settings)}
            return daily_backup(dg.build_schedule_context(instance, resources=resources))

        assert isinstance(tick(switched_off), dg.SkipReason)
        assert isinstance(tick(settings), dg.RunRequest)
        assert Orchestrator(instance, database_url, settings.home).run("back_up_database").success
        db.execute("UPDATE backups SET started_at = now() + interval '5 minutes'")  # The set hour may strike.
        assert isinstance(tick(settings), dg.SkipReason)
    assert Path(last_good_backup(db).path).parent == settings.home / "backups"
    assert backup_faults(db, settings) == NO_FAULTS
    db.execute("UPDATE backups SET started_at = now() - interval '24 hours'")
    assert is_backup_due(db, settings)
