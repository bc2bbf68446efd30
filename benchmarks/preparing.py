"""What splines, definitions and a subset cost: python -m benchmarks.preparing

Each model is set against one with as many plain columns. The target is twice its time, at most.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import slopewise as sw
from benchmarks.harness import SECONDS_EACH, Job

ROWS, COLUMNS = 1_000_000, 12


def plain(count: int) -> str:
    return "y ~ " + " + ".join(f"x{j}" for j in range(count))


# The formula, how many columns it makes, and its keywords.
MODELS = {
    "`ns(x, df=4)`": ("y ~ ns(x0, df=4)", 4, {}),
    "`bs(x, df=10)`": ("y ~ bs(x0, df=10)", 10, {}),
    "`ns` with its knots given": ("y ~ ns(x0, knots=c(-1, 0, 1), Boundary.knots=c(-5, 5))", 4, {}),
    "`ns(x, df=4)` and 8 plain": (plain(8) + " + ns(x8, df=4)", 12, {}),
    "4 defined as `6 - x`": (
        "y ~ a0 + a1 + a2 + a3",
        4,
        {"define": {f"a{j}": f"6 - x{j}" for j in range(4)}},
    ),
    "`rowmean` of 4, and 3 plain": (
        plain(3) + " + m",
        4,
        {"define": "m = rowmean(x3, x4, x5, x6)"},
    ),
    "A subset of half the rows": (plain(4), 4, {"subset": "x0 > 0"}),
}


def in_turns(*jobs: Job) -> np.ndarray:
    """Each job's median milliseconds. They take turns, so that a slow spell meets them all."""
    times: list[list[float]] = []
    while len(times) < 4 or np.sum(times[1:]) < SECONDS_EACH:
        times.append([_seconds(job) for job in jobs])
    return 1e3 * np.median(times[1:], axis=0)


def _seconds(job: Job) -> float:
    job()  # so that the caches hold its own columns, and not the other job's
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def main() -> None:
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({f"x{j}": rng.normal(size=ROWS) for j in range(COLUMNS)})
    frame = frame.with_columns(y=pl.col("x0").sin() + rng.normal(size=ROWS))
    print("| Model | Rows from | Plain, ms | Prepared, ms | Times as long |")
    print("|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        frame.write_parquet(file := Path(folder) / "rows.parquet")
        for source, data in {"memory": frame, "Parquet": file}.items():
            for name, (formula, count, keywords) in MODELS.items():
                base, ours = in_turns(
                    partial(sw.ols, plain(count), data), partial(sw.ols, formula, data, **keywords)
                )
                print(f"| {name} | {source} | {base:.1f} | {ours:.1f} | {ours / base:.1f} |")


if __name__ == "__main__":
    main()
