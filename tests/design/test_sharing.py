"""Computations that share their passes over the rows."""

import threading
import time

import numpy as np
import polars as pl
import pytest

import slopewise as sw
from slopewise.design.rows import Rows
from slopewise.design.sharing import together
from slopewise.fit import fitted_of
from slopewise.sources.files.formats import store
from slopewise.sources.files.planner import Planner


@pytest.fixture
def streamed(tmp_path, monkeypatch):
    """A file that is read again for each pass, and a list with an entry for each reading."""
    random = np.random.default_rng(0)
    x, z, error = random.normal(size=(3, 400))
    columns = {"x": x, "z": z, "g": random.choice(["가", "나", "다"], 400), "id": range(400)}
    path = tmp_path / "rows.csv"
    pl.DataFrame({**columns, "y": np.exp(x + z * z / 4 + error / 3)}).write_csv(path)
    readings, partitions = [], Rows.partitions
    monkeypatch.setattr(store, "KEPT_BYTES", 0)
    monkeypatch.setattr(Rows, "partitions", lambda *given: readings.append(1) or partitions(*given))
    scan = Planner._each_block  # how a reader settles a column's type from all of its rows
    monkeypatch.setattr(Planner, "_each_block", lambda *given: readings.append(1) or scan(*given))
    return path, readings


@pytest.mark.parametrize(
    "formula", ["y ~ x", "y ~ x + z", "log(y) ~ x * g + z", "sqrt(y) ~ x * z + g"]
)
def test_a_report_reads_a_streamed_file_three_times_with_its_fit(streamed, formula):
    path, readings = streamed
    fit = sw.ols(formula, path)
    assert not fitted_of(fit).rows.table.in_memory
    assert fit.report().to_html().count("<svg") >= 5
    assert len(readings) == 3


def test_a_robust_fit_and_its_summary_read_it_twice(streamed):
    path, readings = streamed
    assert "Durbin" in str(sw.ols("y ~ x + z", path, vcov="HC3").summary())
    assert len(readings) == 2


def counting(rows, times):
    return lambda: [rows.reduce(lambda b: b.matrix.size, int.__add__) for _ in range(times)]


def test_the_rows_are_read_as_often_as_the_longest_computation_needs(streamed):
    path, readings = streamed
    rows = fitted_of(sw.ols("y ~ x", path)).rows
    readings.clear()
    nested = lambda: together(counting(rows, 1), counting(rows, 2))  # noqa: E731
    found = together(counting(rows, 0), counting(rows, 3), nested)
    assert found == [[], [400] * 3, [[400], [400] * 2]]
    assert len(readings) == 3


def test_other_rows_get_a_pass_of_their_own():
    short, long = (fitted_of(sw.ols(x=range(n), y=np.sin(range(n)))).rows for n in (5, 9))
    assert together(counting(short, 2), counting(long, 1)) == [[5, 5], [9]]


@pytest.mark.parametrize("in_the_pass", [False, True])
def test_an_error_ends_every_computation(in_the_pass):
    rows, before = fitted_of(sw.ols(x=[1, 2, 4], y=[1, 3, 2])).rows, set(threading.enumerate())

    def failing():
        return rows.reduce(lambda block: 1 / (not in_the_pass), max) / 0

    with pytest.raises(ZeroDivisionError):
        together(counting(rows, 2), failing, counting(rows, 2))
    deadline = time.monotonic() + 30
    while set(threading.enumerate()) - before and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not set(threading.enumerate()) - before
