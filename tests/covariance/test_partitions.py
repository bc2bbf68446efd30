"""Files and Dask give the answer of memory, wherever the rows are cut."""

from itertools import pairwise

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, LocalCluster
from support.sandwich import OPTIONS, label

import slopewise as sw
from slopewise.sources.columns.distinct import distinct_in_order

FORMULA = "y ~ x * g + poly(t, 2)"
CUTS = [0, 0, 1, 3, 3, 5, 120, 122, 126, 290, 300, 300]  # empty parts, and some shorter than a lag


@pytest.fixture(scope="module")
def data():
    rng, size = np.random.default_rng(3), CUTS[-1]
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=size),
            "t": rng.uniform(1990, 2020, size),
            "g": [*rng.choice(["b", "c"], size - 10), *"a" * 10],  # the base level comes last
            "firm": rng.integers(40, size=size) + 2**60,
            "year": [f"y{k}" for k in rng.integers(30, size=size)],
            "w": rng.uniform(0.5, 2, size),
            "y": rng.normal(size=size).cumsum(),
        }
    )
    frame.loc[[2, 119, *range(122, 126)], "x"] = np.nan  # one part loses every row
    frame.loc[[7, 120, 121, 200], "year"] = None  # and one, every label
    return frame


@pytest.fixture(scope="module")
def parts(data):
    return [data.iloc[start:stop] for start, stop in pairwise(CUTS)]


@pytest.fixture(scope="module")
def folder(parts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    for k, part in enumerate(parts):
        pl.from_pandas(part).write_parquet(folder / f"{k:02}.parquet")
        pl.from_pandas(part).write_csv(folder / f"{k:02}.csv")
    return folder


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def assert_as_in_memory(source, data, options, **engine):
    found = sw.ols(FORMULA, source, weights="w", **options, **engine)
    right = sw.ols(FORMULA, data, weights="w", **options)
    assert found._fitted.estimate.covariance.details == right._fitted.estimate.covariance.details
    np.testing.assert_allclose(found.bse, right.bse, 1e-10)
    np.testing.assert_allclose(found.f_pvalue, right.f_pvalue, 1e-9)


@pytest.mark.parametrize("options", OPTIONS, ids=label)
@pytest.mark.parametrize("pattern", ["*.csv", "*.parquet"])
def test_files(data, folder, pattern, options):
    assert_as_in_memory(folder / pattern, data, options)


@pytest.mark.parametrize("options", [OPTIONS[k] for k in (3, 5, 7)], ids=label)
def test_workers(data, parts, folder, client, options):
    assert_as_in_memory(folder / "*.parquet", data, options, client=client)
    assert_as_in_memory(dd.from_map(pd.DataFrame, parts), data, options, client=client)


def test_a_label_is_the_same_in_any_type(data, tmp_path):
    frame = pl.from_pandas(data.assign(firm=data.firm - 2**60))
    frame[:150].write_parquet(tmp_path / "a.parquet")
    frame[150:].cast({"firm": pl.Float64}).write_parquet(tmp_path / "b.parquet")
    assert_as_in_memory(tmp_path / "*.parquet", data, {"cluster": "firm"})


@pytest.mark.parametrize("size", [0, 1, 500])
@pytest.mark.parametrize("step", [1, 10**6, 2**55])
def test_pairs_of_labels_are_coded_once_each(size, step):
    values = np.random.default_rng(size).integers(200, size=size) * step
    codes, distinct = distinct_in_order(values)
    assert list(distinct[codes]) == list(values)
    assert len(distinct) == len(set(values))
