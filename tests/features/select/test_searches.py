"""Each shortcut against the long way round: fitting every candidate."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from pytest import approx
from support.skewed import table

import slopewise as sw


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("start", "terms"),
    [("1", "a b c d g c:g"), ("1", "a b total c g"), ("0", "g h a b"), ("1", "a g:h g:c")],
)
def test_best_subset(seed, start, terms):
    data, terms = table(seed), terms.split()
    subsets = [s for size in range(1, len(terms) + 1) for s in combinations(terms, size)]
    allowed = [s for s in subsets if "c:g" not in s or {"c", "g"} <= set(s)]
    lowest = min(sw.ols(f"y ~ {start} + {' + '.join(s)}", data).aic for s in allowed)
    found = sw.select(f"y ~ {start} + {' + '.join(terms)}", data, method="best")
    assert found.tidy()["aic"][-1] == approx(lowest, rel=1e-10) == found.fit.aic


@pytest.mark.parametrize("method", ["stepwise", "forward", "backward", "best"])
def test_margins_kept_terms_and_common_rows(method):
    data = table(1).with_columns(a=pl.col("a") - 1, d=pl.when(pl.col("f") > 1).then(table(9)["d"]))
    data = data.with_columns(y=pl.col("y") + 9 * pl.col("a") ** 2 + 9 * pl.col("a") * pl.col("b"))
    found = sw.select("y ~ a * b + a^2 + d + h", data, method=method, criterion="bic", keep="h")
    assert set(found.terms) == {"a", "b", "a:b", "I(a^2)", "h"}
    assert found.fit.nobs == data["d"].count()
    assert "too small" in " ".join(found.fit.notes)
    assert "too small" in " ".join(str(found).split())


def test_smallest_perfect_model_wins():
    data = table(0).with_columns(y=1 + 2 * pl.col("b"))
    assert sw.select("y ~ a + b + c", data, method="backward").terms == ("b",)


def test_best_subset_has_a_limit():
    x = np.random.default_rng(0).normal(size=(99, 32))
    with pytest.raises(sw.LimitError, match="30"):
        sw.select(x=x[:, 1:], y=x[:, 0], method="best")


def test_lags_are_chosen_on_the_rows_that_have_them_all():
    x, noise = np.random.default_rng(0).normal(size=(2, 4, 30))
    unit, time = np.divmod(np.arange(120), 30)
    y = np.roll(x, 1, axis=1) + noise / 2
    data = pl.DataFrame({"y": y.ravel(), "x": x.ravel(), "t": time, "u": unit}).reverse()
    panel, formula = {"time": "t", "unit": "u"}, "y ~ x + lag(x) + lag(x, 2) + lag(x, 3)"
    chosen = sw.select(formula, data, criterion="bic", keep="lag(x, 2)", **panel)
    direct = sw.ols("y ~ lag(x) + lag(x, 2)", data, subset="t >= 3", **panel)
    assert chosen.fit.nobs == 4 * 27 and dict(chosen.fit.params) == approx(dict(direct.params))
