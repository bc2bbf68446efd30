"""Print the time and peak memory of absorbed fits to Parquet files, as the rows grow.

Run it as `python -m benchmarks.absorbed_memory`. It needs 1 GB of temporary space.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.scale import LAUNCHER

FORMULA = "y ~ x1 + x2 + x3 | unit + year"
YEARS = 30
PIECE_ROWS = 1_000_000

# Units, and the rows that each has in a year. The last two have the same pairs of levels.
SHAPES = ((1_000_000, 1), (10_000, 33), (10_000, 100))


def write(folder: Path, units: int, repeats: int) -> int:
    """Year after year, so that every file of a million units has them all."""
    rows, rng = units * YEARS * repeats, np.random.default_rng(0)
    for start in range(0, rows, PIECE_ROWS):
        rest, unit = np.divmod(np.arange(start, min(start + PIECE_ROWS, rows)), units)
        year, x = rest % YEARS, rng.normal(size=(4, len(unit))).round(3) + np.sin(unit).round(3)
        columns = {"y": x.sum(axis=0) + year / 8, "x1": x[0], "x2": x[1], "x3": x[2]}
        frame = pl.DataFrame({**columns, "unit": unit, "year": 1990 + year})
        frame.write_parquet(folder / f"{start // PIECE_ROWS:03}.parquet")
    return rows


def main() -> None:
    print("| Rows | Units | Seconds | Peak memory, MB |\n|--:|--:|--:|--:|")
    for units, repeats in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            rows = write(Path(folder), units, repeats)
            words = ["-m", "slopewise", "fit", f"{folder}/*.parquet", FORMULA, "--cluster", "unit"]
            launch = [sys.executable, "-c", LAUNCHER, sys.executable, *words]
            seconds, peak = map(float, subprocess.check_output(launch).split())
        megabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e6
        print(f"| {rows:,} | {units:,} | {seconds:.1f} | {megabytes:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
