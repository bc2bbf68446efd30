"""The first run on a machine: a whole process with an empty cache, beside a statsmodels script.

python -m benchmarks.first_run
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import data

REPEATS = 3
OURS = "import sys, slopewise as sw; print(sw.ols(sys.argv[2], sys.argv[1]).summary())"
THEIRS = """
import sys, pandas as pd, statsmodels.formula.api as smf
table = pd.read_csv(sys.argv[1])
print(smf.ols(sys.argv[2], table).fit({}).summary())
"""
CLUSTERED = "cov_type='cluster', cov_kwds=dict(groups=table['id'])"


def jobs(folder: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each job's name, and then Python's arguments for us and for statsmodels."""
    formula = data.formula(10)
    for rows in (20_000, 200_000, 1_000_000):
        file = str(folder / f"{rows}.csv")
        data.frame(rows, 10).write_csv(file, float_precision=6)
        fit, theirs = ["-m", "slopewise", "fit", file], ["-c", THEIRS.format(""), file]
        yield f"`slopewise fit`, {data.size_name(rows)} x 10", [*fit, formula], [*theirs, formula]
    yield "`sw.ols` and its summary, 1M x 10", ["-c", OURS, file, formula], [*theirs, formula]
    data.with_extras(data.frame(rows, 10)).write_csv(file, float_precision=6)
    yield "With a factor of 40 levels", [*fit, formula + " + g"], [*theirs, formula + " + g"]
    for name, ours, option in [
        ("With HC3 errors", ["--vcov", "HC3"], "cov_type='HC3'"),
        ("With 20,000 clusters", ["--cluster", "id"], CLUSTERED),
    ]:
        yield name, [*fit, formula, *ours], ["-c", THEIRS.format(option), file, formula]


def seconds(arguments: list[str], cache: Path) -> float:
    """How long the process takes. The compiler that it may leave running is then waited for."""
    environment = {**os.environ, "SLOPEWISE_CACHE": str(cache), "SLOPEWISE_KERNELS": "auto"}
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, check=True)
    taken = time.perf_counter() - started
    while any(cache.glob("*.request")) and time.perf_counter() < started + 120:
        time.sleep(0.1)
    return taken


if __name__ == "__main__":
    print("| Job | First run | Later runs | statsmodels script |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, ours, theirs in jobs(Path(scratch)):
            times = []
            for _ in range(REPEATS):
                cache = Path(tempfile.mkdtemp(dir=scratch))
                times.append([seconds(each, cache) for each in (ours, ours, theirs)])
            print(f"| {name} |", *[f"{min(each):.2f} s |" for each in zip(*times)], flush=True)
