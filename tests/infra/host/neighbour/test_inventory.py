import pytest

from infra.host.docker import docker
from infra.host.neighbour.checklist import read_marks
from infra.host.neighbour.host_config import find_sites, read_cron
from resources.errors import UsageError
from tests.fixtures.neighbour import SECRET, write

NGINX = """
upstream objects { server 127.0.0.1:9000; }
server { server_name files.example; location / { proxy_pass http://objects; } }
# server { server_name retired.example; }
server { server_name _ blog.example; root /var/www; }
"""


@pytest.mark.slow
def test_the_inventory_names_what_each_tenant_has_and_no_secret(server):
    server.add_neighbour()
    server.docker.up("cars", server.root / "srv/cars", {"api": {"environment": {"TAZZZ_HOME": "/data"}}})
    docker("run", "--detach", "--name", "vpn", "--publish", "1194:1194", "openvpn")
    docker("volume", "create", "forgotten")
    write(server.root / "etc/nginx/sites-enabled/default", NGINX)
    write(
        server.root / "var/spool/cron/crontabs/ann", f"MAILTO=a\n# 1 1 * * * no\n@reboot curl -u a:{SECRET}\n"
    )
    write(server.docker.volume_folder("shop_pg") / "rows", "x" * 3_000_000)

    outcome = server.host("inventory", "--json", "--out", server.checklist)

    cars, shop, vpn, rest = outcome.json["tenants"]
    assert [each["is_ours"] for each in (cars, shop, vpn)] == [True, False, False]

    def names(tenant, kind):
        return [
            item["name"].replace(str(server.root), "") for item in tenant["items"] if item["kind"] == kind
        ]

    assert (len(names(shop, "container")), len(names(shop, "volume"))) == (6, 3)
    assert names(shop, "bind mount") == ["/mnt/uploads", "/srv/the shop/nginx.conf"]
    assert names(shop, "env file") == ["/etc/shop/backend.vars", "/srv/the shop/.env"]
    assert names(shop, "port") == ["127.0.0.1:9000->9000/tcp", "*:8080->80/tcp"]
    subdomains = {f"{each}shop.example" for each in ("", "www.", "api.", "s3.")}
    assert set(names(shop, "host name")) == {"files.example", *subdomains}
    assert names(shop, "cron") == ["/etc/cron.d/shop: 0 3 * * * docker"]
    assert names(vpn, "port") == ["*:1194->1194/tcp"]
    assert [names(rest, kind) for kind in ("volume", "host name", "cron")] == [
        ["forgotten"],
        ["blog.example"],
        ["/var/spool/cron/crontabs/ann: @reboot curl"],
    ]
    text = server.checklist.read_text()
    assert "volume shop_pg (3.0 MB)" in text
    assert "## shop: NOT OURS" in text
    assert list(read_marks(server.checklist).values()) == [None] * len(shop["items"])
    assert SECRET not in text + outcome.out + outcome.err
    assert server.host("inventory", "--out", server.checklist).status == 2


def test_caddy_and_traefik_files_give_their_sites(tmp_path):
    caddy = (
        "{\n  email a@mail.example\n}\nhttps://a.example:443, b.example {\n  reverse_proxy up.example:80\n}\n"
    )
    write(tmp_path / "Caddyfile", caddy)
    write(tmp_path / "dynamic/routes.yml", 'rule: "Host(`c.example`) || Host(`магазин.рф`)"')

    names = [site.names for site in find_sites([tmp_path])]

    assert names == [["a.example", "b.example"], ["c.example", "магазин.рф"]]


@pytest.mark.parametrize("command", [f"P='a {SECRET}' run", f'P="a\\" {SECRET}" Q=b run', f"run -p{SECRET}"])
def test_of_a_cron_command_only_its_program_is_shown(tmp_path, command):
    write(tmp_path / "etc/crontab", f"*/5\t* * * mon root {command}\n")

    (entry,), _ = read_cron(tmp_path)

    assert (entry.schedule, entry.program) == ("*/5 * * * mon", "run")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
def test_a_checklist_is_read_as_people_mark_and_save_it(tmp_path, encoding):
    marks = ["- [X]", "* [ x ]", "- [х]", "  - \\[x\\]", "- [–]", "- []"]
    text = "".join(f"{mark} #{number:012x} проверено мною [ ] \r\n" for number, mark in enumerate(marks))
    (tmp_path / "list.md").write_bytes(text.encode(encoding))

    assert list(read_marks(tmp_path / "list.md").values()) == [True, True, True, True, False, None]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("[?] #00000000000a", "line 1"), ("[x] #00000000000a\n[-] #00000000000a", "twice"), ("", "no line")],
)
def test_an_unclear_checklist_is_refused(tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause):
        read_marks(write(tmp_path / "list.md", text))


def test_a_file_that_is_not_text_is_not_taken_for_a_checklist(tmp_path):
    (tmp_path / "list.md").write_bytes(bytes(range(256)) * 8)
    with pytest.raises(UsageError, match="as text"):
        read_marks(tmp_path / "list.md")
