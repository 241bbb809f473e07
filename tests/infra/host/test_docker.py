from pathlib import Path

import pytest

from infra.host import docker
from tests.fixtures.docker import docker_host  # noqa: F401


def test_a_project_is_read_from_its_containers_and_outlives_down_in_its_volumes(docker_host, tmp_path):  # noqa: F811
    service = {"image": "postgres:15", "volumes": ["data:/var/lib/postgresql/data"], "ports": ["5432:5432"]}
    project = docker_host.up("shop", tmp_path / "a shop; $(x)", {"db": service}, {"data": {}})

    (container,) = docker.list_containers()
    docker.compose_down(project)

    assert (container.project, container.service, container.ports) == (project, "db", ["*:5432->5432/tcp"])
    assert docker.list_containers("shop") == []
    assert [(each.name, each.project) for each in docker.list_volumes()] == [("shop_data", "shop")]


def test_a_refusal_and_a_missing_program_name_their_cause(docker_host, monkeypatch, tmp_path):  # noqa: F811
    docker_host.fail_once("ps", message="Cannot connect to the Docker daemon")
    with pytest.raises(docker.DockerFailure, match="Cannot connect"):
        docker.list_containers()

    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    with pytest.raises(docker.DockerFailure, match="no `docker`"):
        docker.list_containers()


@pytest.mark.parametrize(
    ("driver", "options", "folder"),
    [
        ("local", None, Path("/mountpoint")),
        ("local", {"type": "none", "o": "bind", "device": "/ssd/data"}, Path("/ssd/data")),
        ("local", {"type": "nfs", "o": "addr=files.invalid", "device": ":/data"}, None),
        ("rclone", None, None),
    ],
)
def test_only_a_local_volume_has_a_folder(driver, options, folder):
    assert docker.Volume("data", driver, "/mountpoint", options=options).folder == folder
