import dagster as dg
import pytest

from tests.fixtures.dagster import Orchestrator


@pytest.fixture
def dagster(database_url, tmp_path):
    with dg.instance_for_test({"telemetry": {"enabled": False}}) as instance:
        yield Orchestrator(instance, database_url, tmp_path)
