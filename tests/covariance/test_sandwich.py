"""Every estimator, in every basis, against the textbook's formula on a dense design."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.sandwich import OPTIONS, label, textbook

import slopewise as sw
from slopewise.design import rows as design_rows
from slopewise.inference import basis
from slopewise.moments import whole


def sample(size=900, levels=90, seed=1):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "x": rng.normal(size=size),
            "t": rng.uniform(20, 24, size),
            "g": [f"g{k:03}" for k in rng.permutation(size) % levels],
            "k": rng.choice(list("abc"), size),
            "firm": rng.integers(200, size=size) * 1000,
            "year": rng.choice([f"y{k}" for k in range(150)], size),
            "w": rng.uniform(0.2, 3, size),
            "f": rng.integers(4, size=size),
        }
    )
    data["y"] = 1 + data.x + rng.normal(size=size) * (1 + data.x.abs())
    data.loc[[0, 17, 255, 256, size - 1], "x"] = np.nan
    data.loc[[5, 300], "w"] = 0.0
    return data


def dummies(labels, first=1):
    return list(pd.get_dummies(labels).to_numpy(float).T[first:])


DESIGNS = {
    "y ~ x + t + t^2": lambda d: [d.x**0, d.x, d.t, d.t**2],
    "y ~ 0 + x + t": lambda d: [d.x, d.t],
    "y ~ x + g + t": lambda d: [d.x**0, d.x, *dummies(d.g), d.t],
    "y ~ 0 + g + x": lambda d: [*dummies(d.g, 0), d.x],
    "y ~ g + x * k": lambda d: [
        *(d.x**0, *dummies(d.g), d.x, *dummies(d.k)),
        *(d.x * each for each in dummies(d.k)),
    ],
}


@pytest.fixture(params=["whitened", "raw", "peeled"])
def any_basis(request, monkeypatch):
    """Treat small data as large, and move the limits so that one basis is taken if it can be."""
    monkeypatch.setattr(whole, "SMALL", 0)
    monkeypatch.setattr(basis, "SMALL", 0)
    monkeypatch.setattr(basis, "CANCELLATION_IN_PRODUCTS", 1e3 * (request.param == "raw"))
    monkeypatch.setattr(basis, "CANCELLATION_AMONG_CELLS", 1e3 * (request.param != "whitened"))


def assert_same_matrix(found, right, tolerance=1e-9):
    scale = np.sqrt(np.abs(np.outer(right.diagonal(), right.diagonal())))
    assert (np.abs(np.asarray(found) - right) <= tolerance * scale).all()


@pytest.mark.parametrize("formula", DESIGNS)
@pytest.mark.parametrize("weights", [None, "w"])
def test_textbook_formulas(formula, weights, any_basis):
    data = sample()
    fit = sw.ols(formula, data, weights=weights)
    used = data.dropna().query("w > 0" if weights else "w >= 0")
    root = np.sqrt(used.w.to_numpy()) if weights else np.ones(len(used))
    design = (np.array(DESIGNS[formula](used)) * root).T
    for options in OPTIONS:
        right = textbook(design, used.y.to_numpy() * root, used, **options)
        assert_same_matrix(fit.with_vcov(**options).cov_params(), right)


@pytest.mark.parametrize("options", OPTIONS, ids=label)
def test_many_blocks_give_the_answer_of_one(options, any_basis, monkeypatch):
    data = sample(20_000, 100)
    fit = sw.ols("y ~ x + g", data, weights="w")
    at_once = fit.with_vcov(**options)
    monkeypatch.setattr(design_rows, "BYTES_PER_BLOCK", 0)
    assert len(fit._fitted.rows.partitions()) > 8
    parted = fit.with_vcov(**options)
    assert parted._fitted.estimate.covariance.details == at_once._fitted.estimate.covariance.details
    assert_same_matrix(parted.cov_params(), np.asarray(at_once.cov_params()), 1e-10)


@pytest.mark.parametrize("options", [each for each in OPTIONS if "lags" not in each], ids=label)
@pytest.mark.parametrize("weights", [None, "w"])
def test_a_frequency_is_a_repeated_row(options, weights, any_basis):
    data = sample(levels=20)
    counted = sw.ols("y ~ x + g", data, weights=weights, frequencies="f", **options)
    repeated = sw.ols("y ~ x + g", data.loc[data.index.repeat(data.f)], weights=weights, **options)
    assert_same_matrix(counted.cov_params(), np.asarray(repeated.cov_params()), 1e-11)
    assert counted.f_pvalue == approx(repeated.f_pvalue, rel=1e-8, abs=0, nan_ok=True)


@pytest.mark.parametrize("options", OPTIONS, ids=label)
@pytest.mark.parametrize("unit", [1e160, 1e-160])
def test_units_do_not_matter(options, unit, any_basis):
    data = sample(levels=20)
    plain = sw.ols("y ~ g + x * k", data, **options)
    scaled = sw.ols("y ~ g + x * k", data.assign(x=data.x * unit, y=data.y * unit), **options)
    np.testing.assert_allclose(scaled.tvalues, plain.tvalues, 1e-9)
    assert scaled.fvalue == approx(plain.fvalue, rel=1e-9, nan_ok=True)


@pytest.mark.parametrize("options", OPTIONS, ids=label)
def test_a_dropped_column_changes_nothing(options, any_basis):
    data = sample().assign(twice=lambda d: 2 * d.x)
    full, lean = (sw.ols(f, data, **options) for f in ("y ~ x + twice + t", "y ~ x + t"))
    np.testing.assert_allclose(full.bse, np.insert(np.asarray(lean.bse), 2, np.nan), 1e-11)
    assert full.fvalue == approx(lean.fvalue, rel=1e-11)


@pytest.mark.parametrize("options", OPTIONS, ids=label)
@pytest.mark.parametrize("implied", ["y ~ 0 + k + x", "y ~ 0 + x + rest + k"])
def test_overall_f_with_an_implied_constant(options, implied):
    data = sample().assign(
        y=lambda d: d.y + 1e9, x=lambda d: d.x.mul(64).round() / 64, rest=lambda d: 1 - d.x
    )
    right = sw.ols("y ~ k + x", data, **options).fvalue
    assert sw.ols(implied, data, **options).fvalue == approx(right, rel=1e-11)


def test_overall_f_with_no_constant_tests_every_coefficient():
    fit = sw.ols("y ~ 0 + x + t", sample(), vcov="HC1")
    params = np.asarray(fit.params)
    assert fit.fvalue == approx(params @ np.linalg.solve(fit.cov_params(), params) / 2)
