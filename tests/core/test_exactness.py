"""Against exact arithmetic, on both paths: the promise holds, and fit.digits does not overstate."""

from fractions import Fraction

import numpy as np
import pytest
from support.exact import digits, exact_fit

import slopewise as sw
from slopewise.estimators.choice import fit_rows
from slopewise.estimators.least_squares import LeastSquares
from slopewise.features.inputs import open_rows
from slopewise.moments import whole
from slopewise.sources.memory import MemoryTable

pytestmark = pytest.mark.usefixtures("mode")

KINDS = ["plain", "scale", "offset", "collinear", "perfect", "discrete", "outlier", "sorted"]


def awkward(kind, seed, n):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    k = int(rng.integers(2, 5))
    x = rng.normal(size=(k, n)) + rng.normal(size=n)
    noise = rng.normal(size=n)
    if kind == "collinear":
        x[1] = x[0] + 10.0 ** -rng.uniform(2, 9) * x[1]
    elif kind == "perfect":
        noise *= 10.0 ** -rng.uniform(3, 12.5)
    elif kind == "discrete":
        x, noise = np.sign(x) * 0.1 + 0.3, np.sign(noise) * 0.007
    elif kind == "outlier":
        x[:, rng.integers(n)] *= 10.0 ** rng.uniform(2, 8)
    elif kind == "sorted":
        x[0] = np.exp(np.linspace(0, 12, n))
    y = (rng.normal(size=k) * (np.arange(k) != 1)) @ x + noise
    if kind == "scale":
        x, y = x * 10.0 ** rng.uniform(-140, 140, (k, 1)), y * 10.0 ** rng.uniform(-140, 140)
    elif kind == "offset":
        x, y = x + 10.0 ** rng.uniform(0, 11, (k, 1)), y + 10.0 ** rng.uniform(0, 11)
    return x, y


def correct_digits(fit, coefficients, errors):
    scale = np.maximum(np.abs(coefficients), errors)
    return min(digits(fit.params, coefficients, scale), digits(fit.bse, errors))


def rows_of(x, y):
    return open_rows(None, None, x=x.T, y=y).rows


@pytest.fixture(params=["fast", "precise"])
def path(request, monkeypatch):
    monkeypatch.setattr(whole, "SMALL", 0 if request.param == "fast" else 1 << 60)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", KINDS)
def test_promise_holds_in_any_order_and_chunking(kind, seed, path, monkeypatch):
    x, y = awkward(kind, seed, n=[12, 100, 700][seed % 3])
    right = exact_fit([np.ones(len(y)), *x], y)
    order = np.random.default_rng(seed).permutation(len(y))
    whole_fit = sw.ols(x=x.T, y=y)
    partitions = MemoryTable.partitions
    monkeypatch.setattr(
        MemoryTable, "partitions", lambda table, a, b, _=None: partitions(table, a, b, len(y) // 5)
    )
    chunked = fit_rows(rows_of(x[:, order], y[order]))[0]
    for fit in (whole_fit, chunked):
        assert correct_digits(fit, *right) >= max(10, fit.digits)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", KINDS)
def test_fast_path_knows_its_error_on_repeating_rows(kind, seed):
    """Identical blocks would round identically, were the errors not made independent."""
    x, y = awkward(kind, seed, n=64)
    rows = rows_of(np.tile(x, 4000), np.tile(y, 4000))
    moments = whole.moments_of_rows(rows)
    estimate = LeastSquares.from_moments(rows.plan, moments)
    right = exact_fit([np.ones(64), *x], y, repeats=4000)
    assert not moments.precise
    if estimate.rank == len(x) + 1 and estimate.residual_length:
        assert max(correct_digits(estimate, *right), 0) >= estimate.digits
    fit = fit_rows(rows)[0]
    assert correct_digits(fit, *right) >= max(10, fit.digits)


def test_ordinary_data_stays_on_the_fast_path():
    x, y = awkward("plain", 0, 400_000)
    assert not sw.ols(x=x.T + 1000, y=y)._fitted.estimate.moments.precise


@pytest.mark.parametrize("seed", range(3))
def test_weights_factors_and_products(seed, path):
    rng = np.random.default_rng(seed)
    n = 600
    t, z, g = 1e6 + rng.normal(size=n), rng.normal(size=n), rng.integers(3, size=n)
    w, y = rng.uniform(0.1, 9, n), z * g + rng.normal(size=n)
    data = {"y": y, "t": t, "z": z, "g": g, "w": w}
    fit = sw.ols("y ~ t * z + C(g) * t", data, weights="w")
    tz = [Fraction(a) * Fraction(b) for a, b in zip(t, z)]
    b, c = (g == 1) * 1.0, (g == 2) * 1.0
    right = exact_fit([np.ones(n), t, z, b, c, tz, t * b, t * c], y, w)
    assert correct_digits(fit, *right) >= max(10, fit.digits)


def test_thread_count_changes_nothing():
    from slopewise.engines.engine import Engine

    class OneThread(Engine):
        def map(self, function, items):
            return map(function, items)

    rows = rows_of(*awkward("plain", 1, 500_000))
    alone = fit_rows(rows._replace(engine=OneThread()))[0]
    assert np.array_equal(fit_rows(rows)[0].params, alone.params)
