"""The same numbers give the same fit whatever holds them, and large inputs are not copied."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw

FORMULA = "y ~ a + b + c + d + e + a:b"


def columns(n):
    rng = np.random.default_rng(2)
    data = {
        "a": rng.normal(50, 3, n),
        "b": rng.integers(-9, 2**40, n),
        "c": rng.normal(size=n).astype("f4"),
        "d": rng.integers(-99, 99, n).astype("i4"),
        "e": rng.random(n) < 0.3,
    }
    return {**data, "y": data["a"] + data["c"] + data["e"] + rng.normal(size=n)}


@pytest.fixture(scope="module")
def with_nulls():
    """In uneven chunks that start within a byte of the validity bits."""
    rng, frame = np.random.default_rng(3), pl.DataFrame(columns(70_003))
    frame = frame.select(
        pl.when(pl.Series(rng.random(len(frame)) > 0.05)).then(pl.col(name))
        for name in frame.columns
    )
    return pl.concat([frame[3:20_001], frame[20_006:]], rechunk=False)


@pytest.mark.parametrize("formula", [FORMULA, "y ~ a + b + c + d"])
@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.to_arrow(),
        lambda frame: frame.to_arrow().to_pandas(types_mapper=pd.ArrowDtype),
        lambda frame: frame.lazy(),
    ],
)
def test_nulls_and_chunks(with_nulls, convert, formula):
    floats = {name: with_nulls[name].cast(pl.Float64).to_numpy() for name in with_nulls.columns}
    fit, plain = sw.ols(formula, convert(with_nulls)), sw.ols(formula, floats)
    assert fit.notes == plain.notes != []
    assert_allclose(fit.tvalues, plain.tvalues, 1e-10)
    assert_allclose(fit.resid, plain.resid, atol=1e-10)


@pytest.mark.parametrize("step", [1, -1, 3])
def test_types_and_strides(step):
    data = {name: values[::step] for name, values in columns(100_001).items()}
    floats = {name: values.astype(float) for name, values in data.items()}
    assert_allclose(sw.ols(FORMULA, data).tvalues, sw.ols(FORMULA, floats).tvalues, 1e-10)


@pytest.mark.parametrize("formula", ["y ~ a + b + c + d + e", "y ~ log(a) * c + C(d)"])
def test_extra_memory_is_bounded(formula):
    data = columns(3_000_000)
    sw.ols(formula, data)
    tracemalloc.start()
    sw.ols(formula, data).tidy()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
