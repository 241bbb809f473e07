from tests.fixtures.docker import docker_host
from tests.fixtures.moves import stopped_home, without_sync

__all__ = ["docker_host", "stopped_home", "without_sync"]
