"""`./run`, on a miniature checkout whose packages come from a folder."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from tests.fixtures.scheduling import LONG_FILES, SLOW_PATHS

CHECKOUT = Path(__file__).parents[1]
PRODUCT = "import json, os, sys, uv; print(json.dumps([os.getpid(), os.getcwd(), sys.argv[1:], uv.VERSION]))"
BUILD_SYSTEM = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
NEEDY_TESTS = """
import pytest
def test_asks(): pytest.skip("wrk is not installed")
@pytest.mark.skipif(True, reason="wrk is not installed")
def test_is_marked(): pass
def test_has_another_reason(): pytest.skip("the recordings are absent")
"""


def write_wheel(folder, name, version, files):
    path = folder / f"{name}-{version}-py3-none-any.whl"
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
        for file, text in files.items():
            wheel.writestr(file, text)
    return path


def test_run_sets_up_once_follows_the_lock_and_becomes_the_product(tmp_path):
    checkout, elsewhere = tmp_path / "check out", tmp_path / "elsewhere"
    for folder, code in ((checkout, PRODUCT), (elsewhere, "exit('shadowed')")):
        (folder / "infra").mkdir(parents=True)
        (folder / "infra" / "__main__.py").write_text(code)
    shutil.copy(CHECKOUT / "run", checkout)
    editable = write_wheel(tmp_path, "product", 1, {"product.pth": str(checkout)})
    (checkout / "pyproject.toml").write_text(BUILD_SYSTEM)
    (checkout / "backend.py").write_text(
        "import shutil\ndef build_editable(folder, *_, **__):\n"
        f"    shutil.copy({str(editable)!r}, folder)\n    return {editable.name!r}\n"
    )
    environment = {"PATH": os.defpath, "PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1"}

    def lock(version, digest=None):
        # This uv has no program, so the set-up must fall back on pip.
        wheel = write_wheel(tmp_path, "uv", version, {"uv.py": f"VERSION = {version}"})
        digest = digest or hashlib.sha256(wheel.read_bytes()).hexdigest()
        (checkout / "requirements.lock").write_text(f"uv=={version} \\\n    --hash=sha256:{digest}\n")

    def start():
        return subprocess.Popen(
            [sys.executable, checkout / "run", "import", "a b"],
            cwd=elsewhere,
            env=environment | {"PIP_FIND_LINKS": tmp_path.as_uri()},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    lock(1)
    racers = [start(), start()]
    outputs = [each.communicate() for each in racers]
    for racer, (stdout, stderr) in zip(racers, outputs, strict=True):
        assert racer.returncode == 0, stderr
        assert json.loads(stdout) == [racer.pid, str(elsewhere), ["import", "a b"], 1]
    assert sum("Setting up" in stderr for _, stderr in outputs) == 1

    lock(2, digest="0" * 64)
    tampered = start()
    assert tampered.communicate()[0] == ""
    assert tampered.returncode == 1

    lock(2)
    assert json.loads(start().communicate()[0])[-1] == 2


def test_the_wheel_holds_every_file_of_the_packages(tmp_path):
    [wheel] = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path), versions=["standard"])
    sources = {
        str(file.relative_to(CHECKOUT))
        for marker in CHECKOUT.glob("*/__init__.py")
        for file in marker.parent.rglob("*")
        if marker.parent.name != "tests" and file.is_file() and "__pycache__" not in file.parts
    }
    assert "infra/dagster.yaml" in sources
    with zipfile.ZipFile(wheel) as archive:
        assert sources - set(archive.namelist()) == set()


def test_a_missing_program_skips_its_test_and_fails_it_under_ci(tmp_path):
    (tmp_path / "test_needs.py").write_text(NEEDY_TESTS)
    command = [sys.executable, "-m", "pytest", "-p", "tests.fixtures.programs", "-q"]
    environment = {"PYTHONPATH": str(CHECKOUT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert "export TESTS_REQUIRE_PROGRAMS=1" in (CHECKOUT / ".ci/run").read_text()
    for required, summary in (("", "3 skipped"), ("1", "1 failed, 1 skipped, 1 error")):
        env = environment | {"TESTS_REQUIRE_PROGRAMS": required}
        assert (
            summary in subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout
        )


def test_the_lists_of_slow_and_long_tests_name_paths_that_exist():
    paths = [*SLOW_PATHS, *(path for files in LONG_FILES for path in files)]
    assert [path for path in paths if not (CHECKOUT / path).exists()] == []
