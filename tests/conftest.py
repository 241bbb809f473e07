import os

from hypothesis import HealthCheck, settings

# By default `up` asks the bank. A fixture that drops the product's variables must set this one again.
os.environ["TAZZZ_RATES_URL"] = "off"

pytest_plugins = [
    "tests.fixtures.scheduling",
    "tests.fixtures.database",
    "tests.fixtures.api",
    "tests.fixtures.commands",
    "tests.fixtures.servers",
    "tests.fixtures.recordings",
    "tests.fixtures.programs",
]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
