from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from support.cluster import local_client

from slopewise.sources.files.formats import lines, store

ROWS = 900
CUTS = (0, 2, 400, 400, 800, ROWS)  # one part is shorter than the lags, and one is empty


@pytest.fixture(scope="session")
def frame():
    """The base level "a" comes only in the last part. Firms and days run across the parts."""
    rng = np.random.default_rng(7)
    x, z, row = rng.normal(50, 3, ROWS), rng.uniform(1, 9, ROWS), np.arange(ROWS)
    g = np.where((row >= CUTS[-2]) & (row % 2 == 0), "a", rng.choice(["b", "c", "d"], ROWS))
    errors = np.convolve(rng.normal(size=ROWS), [1, 0.6, 0.3], "same") * np.sqrt(z)
    return pl.DataFrame(
        {
            "y": 3 + x + 0.2 * z**2 + 2 * (g == "c") + errors,
            "x": pl.Series(np.where(row % 37 == 5, np.nan, x), nan_to_null=True),
            "z": z,
            "g": g,
            "w": rng.uniform(0.5, 2, ROWS) * (row % 41 != 3),
            "n": rng.integers(1, 4, ROWS),
            "firm": rng.integers(0, 30, ROWS),
            "day": [f"day {i // 70}" for i in row],
        }
    )


@pytest.fixture(scope="session")
def folder(frame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    for i, (start, stop) in enumerate(pairwise(CUTS)):
        frame[start:stop].write_csv(folder / f"part{i}.csv")
        frame[start:stop].write_parquet(folder / f"part{i}.parquet", row_group_size=150)
    (folder / "part2b.csv").touch()
    frame.write_csv(folder / "whole.csv")
    return folder


@pytest.fixture
def streamed(monkeypatch):
    """Small files are treated as large ones are."""
    monkeypatch.setattr(store, "KEPT_BYTES", 0)
    monkeypatch.setattr(lines, "BLOCK_BYTES", 20_000)


@pytest.fixture(scope="package")
def client():
    with local_client() as client:
        yield client
