import re

import pytest

from infra.processes.children import tags
from infra.variables import known_names
from tests.test_docs import ROOT


def test_an_unknown_name_gets_one_warning_with_the_nearest_known_one(tazzz, tmp_path, monkeypatch):
    monkeypatch.setenv("TAZZZ_API_PROT", "1")
    monkeypatch.setenv("TAZZZ_ENCAR_BASE_URL", "http://127.0.0.1:1")
    (tmp_path / ".env").write_text(
        "tazzz_api_prot=2\nTAZZZ_CARD_PROJECTON=on\nTAZZZ_ENKAR_QUERY=a=b\nTAZZZ_SUNROOF=1\nPOSTGRES_USER=x\n"
    )
    outcome = tazzz("keys", "list", "--json")
    assert (outcome.status, outcome.json) == (0, {"keys": []})
    assert outcome.err.splitlines() == [
        "tazzz: TAZZZ_API_PROT is not a setting, and is ignored. Did you mean TAZZZ_API_PORT?",
        "tazzz: TAZZZ_CARD_PROJECTON is not a setting, and is ignored. Did you mean CARD_PROJECTION?",
        "tazzz: TAZZZ_ENKAR_QUERY is not a setting, and is ignored. Did you mean TAZZZ_ENCAR_QUERY?",
        "tazzz: TAZZZ_SUNROOF is not a setting, and is ignored.",
    ]


def test_a_child_of_up_does_not_repeat_the_warning(tazzz, tmp_path, monkeypatch):
    for name, value in {"TAZZZ_SUNROOF": "1", **tags(tmp_path, "import")}.items():
        monkeypatch.setenv(name, value)
    assert tazzz("keys", "list", "--json").err == ""


def test_a_dotenv_file_that_is_not_utf8_is_wrong_usage(tazzz, tmp_path):
    (tmp_path / ".env").write_text("TAZZZ_OPERATOR_PASSWORD=пароль", encoding="cp1251")
    assert tazzz("keys", "list")[::2] == (2, "tazzz: .env must be saved as UTF-8.\n")


@pytest.mark.parametrize("package", ["api", "infra", "resources", "sensors", "tazzz_assets"])
def test_every_name_in_the_code_and_the_deployment_files_is_known(package):
    known = known_names()
    files = [each for each in (ROOT / package).rglob("*") if each.is_file() and each.suffix != ".pyc"]
    named = {name.decode() for each in files for name in re.findall(rb"TAZZZ_[A-Z0-9_]+", each.read_bytes())}
    # The code also builds names from their beginnings, as in TAZZZ_API and _PORT.
    assert [name for name in named if not any(each.startswith(name) for each in known)] == []
