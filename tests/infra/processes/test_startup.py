"""What each kind of process must not load. The time that this saves is a benchmark's to measure."""

import subprocess
import sys

import pytest

from infra.cli.main import COMMANDS, run

HEAVY = {"dagster", "sqlalchemy", "polars", "trafilatura", "dateparser", "pypinyin", "ftfy", "rattler"}


def loaded_by(*arguments, folder):
    """Returns the result and the top-level packages that were imported, as `-v` lists them."""
    command = [sys.executable, "-P", "-v", *arguments]
    reply = subprocess.run(command, capture_output=True, text=True, timeout=120, cwd=folder)
    lines = [line for line in reply.stderr.splitlines() if line.startswith("import '")]
    return reply, {line.split("'")[1].partition(".")[0] for line in lines}


@pytest.mark.slow
def test_help_loads_no_library(tmp_path):
    reply, loaded = loaded_by("-m", "infra", "--help", folder=tmp_path)
    assert (reply.returncode, "infra" in loaded) == (0, True)
    assert not loaded & {*HEAVY, "psycopg", "pydantic", "cyclopts", "rich"}


@pytest.mark.parametrize("arguments", [[], ["-h"], ["--help"]])
def test_help_names_every_command_or_its_group(arguments, capsys):
    assert run(arguments) == 0
    named = {line.split()[0] for line in capsys.readouterr().out.splitlines() if line.startswith("  ")}
    assert named == {words.split()[0] for words in COMMANDS} | {"--version"}


@pytest.mark.slow
def test_the_api_starts_without_the_heavy_libraries(tmp_path):
    # A wrong setting stops it once all is imported.
    (tmp_path / ".env").write_text("TAZZZ_API_WORKERS=0")
    reply, loaded = loaded_by("-m", "infra.processes.serve_api", folder=tmp_path)
    assert "TAZZZ_API_WORKERS" in reply.stderr
    assert {"api", "litestar", "socketio"} <= loaded
    assert not loaded & HEAVY


@pytest.mark.slow
def test_a_command_starts_without_the_heavy_libraries(database_url, tmp_path):
    (tmp_path / ".env").write_text(f"TAZZZ_HOME={tmp_path}\nTAZZZ_DATABASE_URL={database_url}")
    reply, loaded = loaded_by("-m", "infra", "status", folder=tmp_path)
    assert (reply.returncode, "psycopg" in loaded) == (0, True)
    assert not loaded & {*HEAVY, "litestar"}
