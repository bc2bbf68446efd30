from pathlib import Path

import numpy as np
import polars as pl
import pytest


@pytest.fixture
def six():
    return {
        "x": [1, 2, 3, 4, 5, 6],
        "y": [2, 1, 5, 4, 8, 7],
        "z": [3, 1, 4, 1, 5, 9],
        "w": [1, 4, 1, 1, 8, 2],
        "g": list("abcabc"),
    }


@pytest.fixture
def sample():
    random = np.random.default_rng(5)
    x, z, v, noise = random.normal(size=(4, 60))
    return {
        "x": x,
        "z": z + x / 2,
        "v": v,
        "y": 1 + x - z + noise,
        "g": random.choice(list("abc"), 60),
        "h": random.choice(list("uv"), 60),
        "f": random.integers(1, 4, 60),
    }


@pytest.fixture(scope="session")
def wages():
    return pl.read_csv(Path(__file__).parents[1] / "reference/data/wages.csv").drop_nulls()
