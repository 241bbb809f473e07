import errno
import hashlib
import os
import shutil
import subprocess
import zipfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from resources.errors import OperatorError
from resources.settings import Settings
from tazzz_assets.news.classifying.rules import HOME_FILE_NAME
from tazzz_assets.operations.backups import dumps
from tazzz_assets.operations.backups.backup import (
    MAX_DUMPS_PER_DAY,
    QUERIES,
    IncompleteBackup,
    back_up,
    back_up_and_prune,
    backup_faults,
    is_backup_due,
    last_dump,
)
from tazzz_assets.operations.backups.dumps import PgTools
from tazzz_assets.operations.backups.home_files import NEWS_RULES, put_back, read_home_files
from tazzz_assets.operations.monitoring.metrics import read_metrics
from tests.fixtures.cars import mirror, photos_in, save_many
from tests.fixtures.dagster import Orchestrator, temporary_instance
from tests.fixtures.dumps import write_as_on_fat

NO_FAULTS = {"backup_failed": None, "backup_overdue": None}


@pytest.fixture
def settings(database_url, tmp_path):
    return Settings(
        _env_file=None, database_url=database_url, home=tmp_path, backup_keep=1, min_free_disk_mb=0
    )


@pytest.fixture
def instant_dumps(monkeypatch):
    """Replaces pg_dump, for tests of the records and the files, to which a dump's contents do not matter."""

    def run(tools, program, *arguments, stdin=None, stdout=None):
        if stdout:
            os.write(stdout.fileno(), dumps.MAGIC + os.urandom(8))

    monkeypatch.setattr(PgTools, "for_server", lambda *arguments: PgTools())
    monkeypatch.setattr(PgTools, "run", run)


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
    assert [each.stat().st_mode & 0o777 for each in path.parent.iterdir()] == [0o600] * 3
    assert last_dump(db).path == str(path)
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
    assert not dumps.home_archive(Path(first.path)).exists()


@pytest.fixture
def _another_device(monkeypatch):
    def refuse(*paths):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(os, "link", refuse)


@pytest.mark.usefixtures("instant_dumps", "_another_device")
def test_a_folder_keeps_each_photo_once_for_as_long_as_a_dump_needs_it(db, settings):
    folder, two_kept = settings.home / "backups", settings.model_copy(update={"backup_keep": 2})
    save_many(db, 3)
    shown, lost, pruned = (mirror(db, settings.home, car_id, str(car_id)) for car_id in (1, 2, 3))
    back_up_and_prune(db, two_kept, print)
    (copy,) = folder.rglob(shown.name)
    first_inode = copy.stat().st_ino
    assert (folder / "tazzz-photos").stat().st_mode & 0o777 == 0o700

    db.execute("DELETE FROM parsed_cars WHERE id = 3")
    lost.unlink()
    pruned.unlink()
    back_up_and_prune(db, two_kept, print)
    assert photos_in(folder) == sorted(each.name for each in (shown, lost, pruned))
    (folder / "other.dump.home.zip").write_text("what a damaged list needs is not known")
    back_up_and_prune(db, two_kept, print)
    assert pruned.name in photos_in(folder)
    (folder / "other.dump.home.zip").unlink()
    back_up_and_prune(db, two_kept, print)
    assert photos_in(folder) == sorted([shown.name, lost.name])
    assert (copy.read_bytes(), copy.stat().st_ino) == (shown.read_bytes(), first_inode)


@pytest.mark.usefixtures("instant_dumps", "_another_device")
def test_photos_that_do_not_fit_are_a_failure_that_costs_no_dump(db, settings, monkeypatch):
    save_many(db, 1)
    whole, _ = back_up_and_prune(db, settings, print)
    mirror(db, settings.home, 1, "a")
    usage = shutil.disk_usage

    def fill_the_disk(step):
        if step.startswith("Copying photos"):
            assert backup_faults(db, settings) == NO_FAULTS, "it is still under way"
            monkeypatch.setattr(shutil, "disk_usage", lambda path: usage(path)._replace(free=0))

    with pytest.raises(IncompleteBackup, match=r"without some photos.*too small"):
        back_up_and_prune(db, settings, fill_the_disk)
    assert "without some photos" in backup_faults(db, settings)["backup_failed"]
    assert dumps_in(settings) == [whole.path, last_dump(db).path]


def dumps_in(settings):
    return sorted(map(str, settings.home.glob("backups/*.dump")))


@pytest.mark.usefixtures("instant_dumps")
@pytest.mark.parametrize("ending", [KeyboardInterrupt, IncompleteBackup])
def test_an_incomplete_backup_is_retried_and_neither_counts_as_good_nor_piles_up(db, settings, ending):
    far_hour = (datetime.now(UTC).hour + 12) % 24
    settings = settings.model_copy(update={"backup_keep": 2, "backup_hour_utc": far_hour})
    save_many(db, 1)
    whole, _ = back_up_and_prune(db, settings, print)

    def end_after_the_dump(step):
        if step.startswith("Copying"):
            raise ending("It ended.")

    last_of_each_day = []
    for _ in range(3):
        db.execute("UPDATE backups SET started_at = started_at - interval '24 hours'")
        for _ in range(MAX_DUMPS_PER_DAY):
            assert is_backup_due(db, settings)
            with pytest.raises(ending):
                back_up_and_prune(db, settings, end_after_the_dump)
            assert len(dumps_in(settings)) <= settings.backup_keep + 2
        assert not is_backup_due(db, settings)
        assert whole.path in dumps_in(settings)
        last_of_each_day.append(last_dump(db).path)
    assert read_metrics(db)["backup_age_seconds"] >= 72 * 3600
    assert "72 hours" in backup_faults(db, settings)["backup_overdue"]

    mended, _ = back_up_and_prune(db, settings, print)
    assert dumps_in(settings) == [last_of_each_day[-2], mended.path]
    assert backup_faults(db, settings) == NO_FAULTS


@pytest.mark.usefixtures("instant_dumps")
def test_secrets_are_not_left_where_others_could_read_them(db, settings, monkeypatch):
    (settings.home / "secrets").mkdir()
    (settings.home / "secrets" / "jwt_key").write_text("secret")
    write_as_on_fat(monkeypatch)
    with pytest.raises(IncompleteBackup, match="without the secrets"):
        back_up_and_prune(db, settings, print)
    assert read_home_files(dumps.check_checksum(Path(last_dump(db).path))[0]) == {}


@pytest.mark.usefixtures("instant_dumps")
def test_rules_that_a_setting_names_are_kept_and_come_back(db, settings):
    rules = settings.home / "etc" / "rules.toml"
    rules.parent.mkdir()
    rules.write_text("# ours")
    settings = settings.model_copy(update={"news_rules_file": rules})
    dump, _ = back_up_and_prune(db, settings, print)
    shutil.rmtree(rules.parent)
    put_back(settings, read_home_files(dump))
    assert (rules.read_text(), NEWS_RULES) == ("# ours", HOME_FILE_NAME)


@pytest.mark.usefixtures("instant_dumps")
def test_an_archive_with_any_changed_byte_or_a_stray_path_gives_no_wrong_file(db, settings):
    (settings.home / "secrets").mkdir()
    (settings.home / "secrets" / "jwt_key").write_text("secret")
    dump, _ = back_up_and_prune(db, settings, print)
    path = dumps.home_archive(Path(dump.path))
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        with suppress(OperatorError):
            assert read_home_files(dump) == {"secrets/jwt_key": b"secret"}
    for name in ("secrets/../x", "/secrets/x", ".env"):
        path.write_bytes(whole)
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr(name, "")
        with pytest.raises(OperatorError, match="what no backup does"):
            read_home_files(dump)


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
        orchestrator = Orchestrator(instance, database_url, settings.home)
        orchestrator.settings = switched_off
        assert not orchestrator.scheduled_runs("daily_backup")
        orchestrator.settings = settings
        assert orchestrator.scheduled_runs("daily_backup")
        assert Orchestrator(instance, database_url, settings.home).run("back_up_database").success
        db.execute("UPDATE backups SET started_at = now() + interval '5 minutes'")  # The set hour may strike.
        assert not orchestrator.scheduled_runs("daily_backup")
    assert Path(last_dump(db).path).parent == settings.home / "backups"
    assert backup_faults(db, settings) == NO_FAULTS
    db.execute("UPDATE backups SET started_at = now() - interval '24 hours'")
    assert is_backup_due(db, settings)
