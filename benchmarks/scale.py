"""Print a Markdown table of how fits scale: rows per second, peak memory and bytes sent.

Run it as `python -m benchmarks.scale`. It needs the dask extra, and 3 GB of temporary space.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from distributed import Client, LocalCluster

import slopewise as sw
from benchmarks import data
from slopewise.design.block import make_block
from slopewise.moments.whole import moments_of_block

PREDICTORS = 3
FORMULA = data.formula(PREDICTORS)
PIECE_ROWS = 1_000_000
WORKERS = 2

# A child's peak starts from its parent's size, so a small process stands between the two.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""

HEADER = (
    "| Job | File, MB | Seconds | Million rows/s | Peak memory, MB "
    "| Partitions | Bytes sent per partition |\n|---|--:|--:|--:|--:|--:|--:|"
)


def write(path: Path, rows: int) -> None:
    piece = data.frame(min(rows, PIECE_ROWS), PREDICTORS).select(pl.all().round(6)).lazy()
    whole = pl.concat([piece] * -(-rows // PIECE_ROWS)).head(rows)
    (whole.sink_csv if path.suffix == ".csv" else whole.sink_parquet)(path)


def command(path: Path) -> tuple[float, float]:
    """The seconds and peak bytes of the whole command, with its start-up and both its passes."""
    words = [sys.executable, "-m", "slopewise", "fit", path, FORMULA]
    seconds, peak = subprocess.check_output([sys.executable, "-c", LAUNCHER, *words]).split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024)


def on_cluster(path: Path, client: Client) -> tuple[float, int, int]:
    """The seconds of one pass, the partitions, and the size of one's pickled moments."""
    started = time.perf_counter()
    fit = sw.ols(FORMULA, path, client=client)
    seconds = time.perf_counter() - started
    partitions = list(fit._fitted.rows.partitions())
    moments = moments_of_block(
        0, make_block(fit._fitted.rows.plan, partitions[0], fit._fitted.rows.layout)
    )
    return seconds, len(partitions), len(pickle.dumps(moments))


def table_rows(path: Path, rows: int, client: Client) -> Iterator[str]:
    def row(job: str, seconds: float, *others: str) -> str:
        name = f"{job}, {data.size_name(rows)} rows of {'CSV' if is_csv else 'Parquet'}"
        speed = f"{path.stat().st_size / 1e6:,.0f}", f"{seconds:.2f}", f"{rows / seconds / 1e6:.1f}"
        return f"| {' | '.join((name, *speed, *others))} |"

    is_csv = path.suffix == ".csv"
    seconds, peak = command(path)
    yield row("`slopewise fit`", seconds, f"{peak / 1e6:.0f}", "", "")
    seconds, partitions, sent = on_cluster(path, client)
    yield row(f"`ols` on {WORKERS} workers", seconds, "", f"{partitions:,}", f"{sent:,}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.scale", description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[3_000_000, 30_000_000])
    sizes = parser.parse_args().rows
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    headless, environment = {"dashboard": False}, dict(os.environ)
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=WORKERS, scheduler_kwargs=headless, **settings) as workers,
        Client(workers) as client,
    ):
        os.environ.clear()  # Dask has put its workers' settings here, and commands would inherit
        os.environ.update(environment)
        print(f"`{FORMULA}` on {os.cpu_count()} cores.\n\n{HEADER}", flush=True)
        for path in (Path(folder, "rows.csv"), Path(folder, "rows.parquet")):
            for rows in sizes:
                write(path, rows)
                if rows == sizes[0]:  # the first run may compile, and workers load their libraries
                    list(table_rows(path, rows, client))
                for line in table_rows(path, rows, client):
                    print(line, flush=True)
            path.unlink()


if __name__ == "__main__":
    main()
