from tests.sensors.conftest import dagster  # noqa: F401
