from tests.fixtures.search_work import engine  # noqa: F401
from tests.fixtures.standins import running_standins, standins  # noqa: F401
from tests.sensors.conftest import dagster  # noqa: F401
