import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.rig import Rig


@pytest.fixture
def scratch():
    """Shorter than pytest's own folders, whose paths are too long for a socket."""
    folder = Path(tempfile.mkdtemp(prefix="snt-")).resolve()
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def rig(scratch):
    rig = Rig(scratch)
    yield rig
    log = rig.state / "sentinel.log"
    rig.close()
    text = log.read_text() if log.is_file() else ""
    print(text)
    assert "Traceback" not in text
