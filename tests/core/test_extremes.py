"""Data at the edges of float64, and names and types that could be taken for something else."""

import copy

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.exact import digits, exact_fit

import slopewise as sw
from slopewise.moments import whole
from slopewise.sources import memory

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("mode")]

X, Y = np.arange(1.0, 7), np.array([2.0, 1, 5, 4, 8, 7])


def assert_exact(fit, columns, y, weights=None, repeats=1, promised=10):
    coefficients, errors = exact_fit(columns, y, weights, repeats)
    scale = np.maximum(np.abs(coefficients), errors)
    correct = min(digits(fit.params, coefficients, scale), digits(fit.bse, errors))
    assert correct >= fit.digits >= promised
    assert len(fit.resid) == len(y) * repeats


@pytest.fixture(params=["fast", "precise"])
def partitioned(request, monkeypatch):
    monkeypatch.setattr(whole, "SMALL", 0 if request.param == "fast" else 1 << 60)
    monkeypatch.setattr(memory, "ONE_THREAD_CELLS", 0)


def test_a_first_block_of_no_weight_does_not_set_the_shift():
    x = np.geomspace(1e16, 1, 3000)
    y = 5 + x * np.random.default_rng(0).normal(2, 1, len(x))
    assert_exact(sw.ols(x=x, y=y, weights=x**-2), [x**0, x], y, x**-2)


@pytest.mark.parametrize("ends", [(1e-100, 1e-100), (1e100, 1e110), (1e-200, 1)])
def test_weights_of_any_size(ends, partitioned):
    x, y = np.random.default_rng(1).normal(size=(2, 300))
    weights = np.geomspace(*ends, len(x))
    assert_exact(sw.ols(x=x, y=y, weights=weights), [x**0, x], y, weights)


def test_a_row_of_tiny_weight_keeps_its_residual():
    assert sw.ols(x=X, y=Y, weights=[1e-320, 1, 1, 1, 1, 1]).resid[0] == approx(1.5)


@pytest.mark.parametrize("unit", [1e100, 1e-100])
def test_cells_that_partitions_scale_apart(unit, partitioned):
    g, (x, y) = np.arange(60) // 20, np.random.default_rng(2).normal(size=(2, 60))
    x *= unit * 8.0**g
    fit = sw.ols('y ~ C(g, coding="sum") * x', {"g": g, "x": x, "y": y})
    a, b = ((g == level) * 1.0 - (g == 2) for level in (0, 1))
    assert_exact(fit, [x**0, a, b, x, a * x, b * x], y)


@pytest.mark.parametrize("seed", range(6))
def test_digits_allow_for_rounding_that_repeats_in_cells(seed):
    g, (x, noise, w) = np.arange(12) % 3, np.random.default_rng(seed).uniform(1, 2, (3, 12))
    data = {"g": g, "x": x + 1e8, "y": x + noise, "w": w}
    fit = sw.ols("y ~ C(g) + C(g):x", {k: v.repeat(8000) for k, v in data.items()}, weights="w")
    cells = [(g == level) * 1.0 for level in range(3)]
    columns = [x**0, *cells[1:], *[cell * data["x"] for cell in cells]]
    assert_exact(fit, columns, data["y"], w, repeats=8000, promised=8)


@pytest.mark.parametrize(
    "arguments",
    [
        {"x": X * 1e300, "y": Y * 1e-300},
        {"x": X * 1e-300, "y": Y * 1e300},
        {"x": X * 5e-324, "y": Y},
        {"x": X, "y": Y * 1e-320},
        {"x": np.column_stack((X + 1e9, X + Y**2 + 1e9)), "y": Y * 1e302, "intercept": False},
        {"x": X, "y": Y, "weights": X * 1e-200},
        {"x": X, "y": Y, "weights": X * 1e200},
        {"x": X, "y": Y, "frequencies": X * 1e15},
        {"x": X, "y": Y, "frequencies": X * 1e20},
    ],
)
def test_what_float64_cannot_hold_is_refused(arguments):
    with pytest.raises(sw.SlopewiseError, match=r"too large|too small|up to"):
        sw.ols(**arguments)


def test_booleans_with_no_intercept_are_zeros_and_ones():
    x = np.column_stack((X > 3, X % 2 == 0))
    fit = sw.ols(x=x, y=Y, intercept=False)
    assert fit.terms == ("x1", "x2")
    assert_exact(fit, x.T * 1.0, Y)
    assert fit.predict(x)["fitted"].to_list() == approx(fit.fittedvalues)


def test_the_response_can_be_the_weights():
    assert_exact(sw.ols(x=X, y=Y, weights="y"), [X**0, X], Y, Y)


def test_a_column_called_const_is_not_the_intercept():
    assert sw.ols("y ~ const", {"const": X, "y": Y}).params.to_dict() == approx(
        {"const": 0, "const_": 9 / 7}
    )


def test_params_act_as_a_series_would():
    fit = sw.ols(x=X, y=Y)
    assert "x" in fit.params and "z" not in fit.params
    assert fit.params.copy()["x"] == copy.deepcopy(fit.params)["x"] == fit.params.values[1]
    both = ["x", "const"]
    assert fit.cov_params()[both, both].tolist() == fit.cov_params()[::-1, ::-1].tolist()
    assert pd.DataFrame(index=both).assign(b=fit.params)["b"].tolist() == fit.params.tolist()
    with pytest.raises(sw.SlopewiseError):
        fit.params["const", "x"]


def test_condition_number_of_a_wide_model(monkeypatch):
    monkeypatch.setattr("slopewise.inference.collinearity.WIDE", 5)
    y, *columns = np.random.default_rng(3).normal(size=(31, 100))
    x = np.transpose(columns)
    checks = sw.ols(x=x, y=y, intercept=False).summary().to_dict()["checks"]
    assert checks["condition_number"] == approx(np.linalg.cond(x), rel=1e-9)
