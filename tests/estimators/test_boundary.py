"""Features reach the engine through its methods, and never index into its arrays."""

import re
from pathlib import Path

import slopewise

FEATURES = Path(slopewise.__file__).with_name("features")
INTERNALS = re.compile(
    r"\.facts\b|\.words\b|\.factor\[|gram\.(sums|shift|scale|noise)\b|numerics\.eliminate import"
)


def test_features_leave_the_arrays_of_the_engine_alone():
    files = list(FEATURES.rglob("*.py"))
    found = [
        f"{path.relative_to(FEATURES)}: {line.strip()}"
        for path in files
        for line in path.read_text(encoding="utf-8").splitlines()
        if INTERNALS.search(line)
    ]
    assert files and not found
