"""Every group and window has its ten digits, against exact arithmetic."""

import json

import numpy as np
import polars as pl
import pytest
from support.exact import digits, exact_fit

import slopewise as sw

pytestmark = pytest.mark.usefixtures("mode")

SIZE = 12


def stretches():
    """Runs of rows that are hard in different ways, to be fitted side by side."""
    random = np.random.default_rng(3)
    for kind in range(9):
        x, z, e = random.normal(size=(3, SIZE))
        y, w = 1 + x - z + e, np.ones(SIZE)
        yield [
            (x + 1e12, z - 1e9, y + 1e11, w),
            (x * 1e160, z * 1e155, y * 1e160, w),
            (x, z, y, w),
            (x * 1e-170, z, y * 1e-170, w),
            (x, x + 1e-9 * z, y, w),
            (x, z, 1 + 2 * x + 1e-13 * e, w),
            (np.append(1e13, x[1:]), z, y, np.append(4.0**-45, w[1:])),
            (np.append(x[1:], 1e13), z, y, np.append(w[1:], 4.0**-45)),
            (x, z, y, 4.0 ** random.integers(-9, 9, SIZE)),
        ][kind]


@pytest.fixture(scope="module")
def hard():
    frame = pl.DataFrame(dict(zip("xzyw", np.hstack(list(stretches())))))
    return frame.with_columns(g=np.arange(len(frame)) // SIZE)


def assert_exact(fits, place, rows):
    x, z, y, w = (rows[name].to_list() for name in "xzyw")
    params, errors = exact_fit([[1] * len(y), x, z], y, w)
    assert fits.status[place] == "ok"
    assert digits(fits.params[place], params, np.maximum(np.abs(params), errors)) >= 10
    assert digits(fits.bse[place], errors) >= 10


@pytest.mark.parametrize("parts", [1, 3])
def test_groups(hard, tmp_path, parts):
    for part in range(parts):
        hard[part::parts].write_parquet(tmp_path / f"{part}.parquet")
    fits = sw.ols_by("y ~ x + z", tmp_path / "*.parquet", by="g", weights="w")
    for g in fits:
        assert_exact(fits, g, hard.filter(g=g))
        assert fits[g].nobs == SIZE


@pytest.mark.parametrize("lead", [0, 5, 11])
def test_windows_forget_the_rows_that_left(hard, lead):
    data = pl.concat([hard[:lead], hard])
    fits = sw.rolling("y ~ x + z", data, SIZE, weights="w")
    for g in range(len(hard) // SIZE):
        assert_exact(fits, lead + (g + 1) * SIZE - 1, hard.filter(g=g))


def test_filip_as_a_group_and_as_a_window(nist):
    rows = pl.read_csv(nist / "Filip.csv")
    sets = json.loads((nist / "certified.json").read_text())
    certified = next(each for each in sets if each["name"] == "Filip")
    data = pl.concat([rows.with_columns(pl.col("x") * (2 - g), g=g) for g in (0, 1)])
    formula = "y ~ poly(x, 10, raw=True)"
    for fits in (sw.ols_by(formula, data, by="g"), sw.rolling(formula, data, len(rows))):
        assert digits(fits.params[-1], np.array(certified["estimate"], float)) >= 13
        assert digits(fits.bse[-1], np.array(certified["std_error"], float)) >= 13


@pytest.mark.parametrize("mode", ["compiled"], indirect=True)  # interpreted, it takes minutes
def test_large_batches_keep_the_rank_rule():
    """Enough rows for the compiled kernels, several partitions and several tiles."""
    random, size = np.random.default_rng(4), 150_000
    x, z, y = random.normal(size=(3, size))
    g = random.integers(0, 9000, size)
    data = pl.DataFrame({"x": x + 1e6, "z": z, "both": x + 1e6 + z, "y": y, "w": 1, "g": g})
    for window in (40, 60_000, None):
        fits = sw.rolling("y ~ x + z + both", data, window)
        assert set(fits.status[(window or 9) :]) == {"collinear"}
        alone = sw.ols("y ~ x + z", data.tail(window or size))
        np.testing.assert_allclose(fits.params[-1, :3], alone.params, 1e-9)
    fits = sw.ols_by("y ~ x + z", data, by="g")
    for key in (0, 8191, 8999):
        assert_exact(fits, key, data.filter(g=key))
