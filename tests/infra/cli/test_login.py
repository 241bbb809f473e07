import sys

import pytest

from infra.cli.up import _announce, _print_addresses
from resources.logins import operator_login, read_only_login
from resources.settings import load_settings


@pytest.fixture
def settings(tazzz, monkeypatch):
    monkeypatch.setenv("TAZZZ_READ_ONLY_UI_PORT", "3001")
    return load_settings()


@pytest.mark.parametrize("is_terminal", [False, True])
def test_passwords_and_links_are_shown_on_a_terminal_alone(settings, capsys, monkeypatch, is_terminal):
    for stream in (sys.stdout, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: is_terminal)
    operator, analyst = operator_login(settings), read_only_login(settings)
    secrets = [operator.password, operator.link_key, analyst.password, analyst.link_key]

    def shown(text):
        return [each in text for each in secrets]

    _print_addresses(settings, None, json=False)
    assert shown("".join(capsys.readouterr())) == [is_terminal] * 4
    _print_addresses(settings, None, json=True)
    assert list(map(shown, capsys.readouterr())) == [[True] * 4, [is_terminal] * 4]
    _announce(settings, "ui-read-only", "dagster-ui-read-only", json=False)
    assert shown("".join(capsys.readouterr())) == [False, False, is_terminal, is_terminal]


def test_login_needs_a_terminal_or_json_and_repeats_no_chosen_password(tazzz, settings, monkeypatch):
    refused = tazzz("login")
    assert (refused.status, refused.out, "--json" in refused.err) == (2, "", True)
    generated = tazzz("login", "--json").json["sign_in_urls"]
    monkeypatch.setenv("TAZZZ_OPERATOR_PASSWORD", "my-own")
    chosen = tazzz("login", "--json")
    assert ("my-own" in chosen.out, chosen.json["operator_password"]) == (False, None)
    # A new password ends the old one's links, and no other.
    assert [key for key, url in chosen.json["sign_in_urls"].items() if url == generated[key]] == [
        "read_only_ui"
    ]


def test_a_host_with_a_scheme_is_wrong_usage(tazzz, monkeypatch):
    monkeypatch.setenv("TAZZZ_OPERATOR_HOSTS", "https://admin.example")
    refused = tazzz("login", "--json")
    assert (refused.status, "TAZZZ_OPERATOR_HOSTS" in refused.err) == (2, True)
