import json
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def anscombe():
    """The quartet of Anscombe (1973) as R has it: x1 to x4, and y1 to y4."""
    path = Path(__file__).parents[2] / "reference" / "diagnostics.json"
    return json.loads(path.read_text())["anscombe"]
