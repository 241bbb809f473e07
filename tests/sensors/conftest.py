import pytest

from tests.fixtures.dagster import Orchestrator, temporary_instance


@pytest.fixture
def dagster(database_url, tmp_path):
    with temporary_instance() as instance:
        yield Orchestrator(instance, database_url, tmp_path)
