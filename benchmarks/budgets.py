"""Print the jobs that have a budget of their own and no peer: first runs, memory and plots."""

import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import slopewise as sw
from benchmarks import data
from benchmarks.harness import timed

ROOT = Path(__file__).parents[1]

# Linux lets a process reset its peak, so that making the data does not count.
ONE_FIT = """
import re, time, slopewise as sw
from benchmarks import data
def megabytes(field):
    return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000
table, formula = {table}, {formula!r}
started = time.perf_counter()
sw.ols(formula, table.head(1_000_000)).tidy()
seconds = time.perf_counter() - started
with open("/proc/self/clear_refs", "w") as peak:
    peak.write("5")
before = megabytes("VmRSS")
sw.ols(formula, table).tidy()
print(seconds, megabytes("VmHWM") - before)
"""


def python(cache: str, *words: object) -> tuple[float, bytes]:
    started, environment = time.perf_counter(), {**os.environ, "SLOPEWISE_CACHE": cache}
    done = subprocess.run(
        [sys.executable, *map(str, words)], cwd=ROOT, env=environment, capture_output=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr.decode())
    return time.perf_counter() - started, done.stdout


def one_fit(cache: str, table: str, formula: str) -> list[float]:
    """The seconds of a process's first fit, and the extra megabytes of its second."""
    printed = python(cache, "-c", ONE_FIT.format(table=table, formula=formula))[1]
    return [float(word) for word in printed.split()]


def measured(cache: str) -> Iterator[tuple[str, float, float, str]]:
    def command(*words: object) -> float:
        return python(cache, "-m", "slopewise", *words)[0]

    boston = "examples/boston.csv", "MEDV ~ RM"
    yield "`slopewise fit` on Boston, nothing compiled", command("fit", *boston), 2, "s"
    yield "`slopewise explain` on the doses", command("explain", "examples/dose.csv"), 1, "s"
    page = Path(cache, "report.html")
    yield "`slopewise report` on Boston", command("report", *boston, "-o", page), 3, "s"
    seconds, extra = one_fit(cache, "data.frame(2_000_000, 10)", data.formula(10))
    yield "A large fit that waits for the compiler", seconds, 10, "s"
    seconds, more = one_fit(cache, "data.frame(20_000_000, 10)", data.formula(10))
    yield "The same in a later process", seconds, 1, "s"
    yield "Extra memory, 2M x 10", extra, 50, "MB"
    yield "Extra memory, 20M x 10", more, 50, "MB"
    levels = "data.with_extras(data.frame(1_000_001, 3), 1000)", data.formula(3) + " + g"
    yield "Extra memory, 1M rows and 1,000 levels", one_fit(cache, *levels)[1], 300, "MB"

    table = data.frame(1_000_000, 20)
    best = timed(lambda: sw.select("y ~ .", table, method="best").tidy(), always_warm=True)[0]
    yield "Best subset of 20, 1M rows", best, 2, "s"
    fit = sw.ols("y ~ x1", table)
    drawn = timed(lambda: fit.plot("scatter").savefig(io.BytesIO()), always_warm=True)[0]
    yield "Scatter plot of 1M rows, as PNG", drawn, 2, "s"


if __name__ == "__main__":
    print("| Job | Measured | Budget |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, value, budget, unit in measured(folder):
            shown = f"{value:.2f} s" if unit == "s" else f"{value:.0f} MB"
            print(f"| {name} | {shown if value <= budget else f'**{shown}**'} | {budget} {unit} |")
