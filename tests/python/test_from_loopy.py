import subprocess
import sys
from importlib.util import find_spec

import pytest


@pytest.mark.skipif(find_spec("loopy") is None, reason="loopy is not installed")
def test_the_page_lists_what_differs_from_loopy(root):
    done = subprocess.run([sys.executable, root / "tools/compare-loopy"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
