import shutil
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def public_folder():
    """Unlike pytest's own folders, one that the server's unprivileged user can walk into."""
    folder = Path(tempfile.mkdtemp(prefix="tazzz-test-", dir="/tmp"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)
