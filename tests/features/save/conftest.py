from pathlib import Path

import polars as pl
import pytest


@pytest.fixture(scope="session")
def wages():
    return pl.read_csv(Path(__file__).parents[2] / "reference/data/wages.csv")
