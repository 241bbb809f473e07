from tests.fixtures.docker import docker_host
from tests.fixtures.moves import rsync, stopped_home, without_sync

__all__ = ["docker_host", "rsync", "stopped_home", "without_sync"]
