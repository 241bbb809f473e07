import pytest

from resources.settings import Settings
from tazzz_assets.search.fetching.state import enable_platform


@pytest.fixture(autouse=True)
def _encar_is_on(db):
    """No worker runs here, so the address is never called."""
    enable_platform(db, Settings(_env_file=None), "encar", base_url="http://127.0.0.1:9/encar")
