"""Formulas against statsmodels, and invariances that any coding must keep."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.sources.memory import MemoryTable


@pytest.fixture
def data():
    rng, n = np.random.default_rng(5), 300
    table = pd.DataFrame({name: rng.normal(3, 1, n) ** 2 for name in "xzyw"})
    table["g"], table["h"] = rng.choice(list("cab"), n), rng.choice(list("qp"), n)
    table["k"], table["flag"] = rng.choice([10, 2, 33], n), rng.random(n) < 0.4
    table.loc[::17, "x"], table.loc[::23, "g"] = np.nan, None
    return table


@pytest.mark.parametrize(
    "formula",
    [
        *("g * h", "g:h", "0 + g:h", "g / h", "g / x", "x * g * h", "0 + x + g + h", "x:z + x:g"),
        *("g:h:C(k)", "C(k, Sum) * x", "x:flag", "0 + flag + x", "flag * g", "(x + z + h)**2"),
        *("np.log(x) + np.sqrt(z):h", "I(x > 9) + I(z / w)", 'I(h == "p") + x', "0 + x + z"),
    ],
)
def test_same_model_as_statsmodels_with_full_rank(data, formula):
    data = data.dropna()
    ours, theirs = (
        sw.ols("y ~ " + formula, data, weights="w"),
        smf.wls("y ~ " + formula, data, weights=data.w),
    )
    theirs = theirs.fit()
    assert len(ours.params) == np.isfinite(ours.params).sum() == len(theirs.params)
    assert_allclose(ours.fittedvalues, theirs.fittedvalues, 1e-9)
    for name in ("rsquared", "rsquared_adj", "fvalue", "f_pvalue", "llf", "aic", "bic", "df_model"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-9, err_msg=name)


def test_names_and_order(data):
    assert sw.ols("y ~ g * C(k) + x", data).terms == (
        *("const", "g[b]", "g[c]", "k[10]", "k[33]", "x"),
        *("g[b]:k[10]", "g[c]:k[10]", "g[b]:k[33]", "g[c]:k[33]"),
    )


@pytest.mark.parametrize("coding", ["Sum", "Treatment('b')"])
def test_contrasts(data, coding):
    formula = f"y ~ C(g, {coding}) * x"
    ours, theirs = sw.ols(formula, data), smf.ols(formula, data).fit()
    assert_allclose(sorted(ours.params), sorted(theirs.params), 1e-10)
    assert_allclose(sorted(ours.bse), sorted(theirs.bse), 1e-10)


def test_learned_transforms(data):
    data = data.dropna()
    q, r = np.linalg.qr(np.vander(data.x - data.x.mean(), 5, increasing=True))
    columns = np.c_[(q * np.sign(np.diag(r)))[:, 1:], (data.z - data.z.mean()) / data.z.std()]
    fit = sw.ols("y ~ poly(x, 4) + scale(z)", data)
    assert_allclose(fit.params, sw.ols(x=columns, y=data.y).params, 1e-10)


@pytest.mark.parametrize("formula", ["y ~ poly(x, 2) * g + scale(z)", "y ~ 0 + x:g + center(z)"])
def test_a_frequency_is_a_repeated_row_in_any_chunks(data, formula, monkeypatch):
    data = data.assign(f=data.k % 5).sort_values("g", ascending=False)  # the base level comes late
    repeated = sw.ols(formula, data.loc[data.index.repeat(data.f)])
    partitions = MemoryTable.partitions
    monkeypatch.setattr(MemoryTable, "partitions", lambda t, a, b, _=None: partitions(t, a, b, 40))
    counted = sw.ols(formula, data, frequencies="f")
    assert counted.terms == repeated.terms
    for name in ("params", "bse", "nobs", "rsquared", "llf", "bic"):
        assert_allclose(getattr(counted, name), getattr(repeated, name), 1e-11)


def test_a_level_only_in_dropped_rows_is_no_level(data):
    data.loc[0, "h"] = "a"  # x is missing there
    fit = sw.ols("y ~ x + h", data)
    assert fit.terms == ("const", "x", "h[q]")
    assert len(fit.resid) == fit.nobs


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_extreme_units_within_a_factor(data, unit):
    usual, fit = (sw.ols("y ~ g / x", data.assign(x=data.x * each)) for each in (1, unit))
    assert_allclose(fit.tvalues, usual.tvalues, 1e-11)
    assert_allclose(fit.resid, usual.resid, 1e-9)


def test_an_id_as_a_factor_is_refused():
    rows = np.arange(50_000)
    with pytest.raises(sw.LimitError, match="'id'"):
        sw.ols("y ~ C(id)", {"y": rows % 7, "id": rows})
