"""Options, refusals, and statistics that are undefined."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.sandwich import OPTIONS, label

import slopewise as sw
from slopewise.covariance.newey_west import default_lags
from slopewise.covariance.wald import wald
from slopewise.moments import whole

DATA = pd.DataFrame(
    {
        "x": [1.0, 2, 3, 4, 5, 6],
        "y": [2.0, 1, 5, 4, 8, 7],
        "z": [3, 1, 4, 1, 5, 9],
        "w": [1, 4, 1, 1, 8, 2],
        "g": list("abcabc"),
        "firm": [0, 0, 0, 1, 1, 1],
        "year": [1, 2, 1, 2, 3, 3],
    },
    index=list("pqrstu"),
)


def test_hc3_by_hand():
    fit = sw.ols("y ~ x", DATA, vcov="HC3")
    assert (fit.bse["x"], fit.pvalues["x"]) == approx((0.4099621692576969, 0.03497628952853233))
    assert fit.fvalue == approx(fit.tvalues["x"] ** 2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"vcov": "HC4"}, "Choose from"),
        ({"vcov": "HC3", "cluster": "g"}, "two different"),
        ({"vcov": "classical", "cluster": "g"}, "two different"),
        ({"vcov": "cluster"}, "one or two"),
        ({"cluster": ["g", "firm", "year"]}, "one or two"),
        ({"cluster": ["g", "g"]}, "twice"),
        ({"cluster": []}, "cluster"),
        ({"cluster": [1, 2, 3]}, "3 values"),
        ({"cluster": "firms"}, "firm"),
        ({"cluster": [0] * 6}, "same cluster"),
        ({"cluster": ["g", [0] * 6]}, "same cluster"),
        ({"lags": 2}, "only to"),
        ({"cluster": "g", "lags": 2}, "only to"),
        *[({"vcov": "HAC", "lags": lags}, "whole number") for lags in (-1, 1.5, True, "2")],
        ({"vcov": "HAC", "lags": 10**12}, "fewer lags"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(sw.SlopewiseError, match=words):
        sw.ols("y ~ x", DATA, **options)
    with pytest.raises(sw.SlopewiseError, match=words):
        sw.ols("y ~ x", DATA).with_vcov(**options)


def test_frequencies_have_no_time_order():
    with pytest.raises(sw.OptionError, match="own row"):
        sw.ols("y ~ x", DATA, frequencies="w", vcov="HAC")


@pytest.mark.parametrize("kind", ["HC2", "HC3"])
@pytest.mark.parametrize("small", [0, whole.SMALL])
def test_leverage_of_one_names_the_row(kind, small, monkeypatch):
    monkeypatch.setattr(whole, "SMALL", small)
    data = DATA.assign(g=list("aabaaa"))
    with pytest.raises(sw.ModelError, match=r"leverage is 1 at the row with index 'r'"):
        sw.ols("y ~ x + g", data, vcov=kind)
    assert np.isfinite(sw.ols("y ~ x + g", data, vcov=kind, frequencies=[2] * 6).bse).all()


def test_leverage_near_one_costs_digits():
    fit = sw.ols("y ~ x", DATA.assign(x=[1, 2, 3, 4, 5, 1e5]), vcov="HC3")
    assert "leverage within" in fit.notes[0]


def test_zero_weights_make_no_cluster():
    with pytest.raises(sw.ModelError, match="same cluster of 'firm'"):
        sw.ols("y ~ x", DATA, weights=[1, 1, 1, 0, 0, 0], cluster="firm")


def test_too_few_clusters_for_f():
    fit = sw.ols("y ~ x + z", DATA, cluster="firm")
    assert np.isnan([fit.fvalue, fit.f_pvalue]).all()
    assert np.isfinite(fit.pvalues).all()
    assert "2 clusters are too few" in fit.notes[0]
    assert "군집 2개" in str(fit.summary("ko"))


def test_a_factor_that_is_the_cluster_has_no_errors():
    fit = sw.ols("y ~ g", DATA, cluster="g")
    assert np.isnan(fit.bse).all()
    assert "no positive variance for const, g[b], g[c]" in fit.notes[0]


def test_a_negative_two_way_variance_is_undefined():
    """Residuals in a chequerboard cancel within each row and column, but not within a square."""
    firm, year = np.divmod(np.arange(16), 4)
    fit = sw.ols("y ~ 1", {"y": (-1.0) ** (firm + year)}, cluster=[firm, year])
    assert np.isnan(fit.bse[0])
    assert "not positive semi-definite" in fit.notes[0]


@pytest.mark.parametrize("options", [OPTIONS[k] for k in (3, 4, 6, 7)], ids=label)
@pytest.mark.parametrize("y", [0.1 + 0.7 * DATA.x, 0.1, 0.0])
def test_perfect_fit(options, y):
    fit = sw.ols("y ~ x", DATA.assign(y=y), **options)
    assert np.isnan([*fit.tvalues, fit.fvalue]).all()
    assert fit.notes == sw.ols("y ~ x", DATA.assign(y=y)).notes


@pytest.mark.parametrize("options", [OPTIONS[k] for k in (1, 4, 6, 7)], ids=label)
def test_with_vcov_is_the_fit_under_that_covariance(options):
    classical = sw.ols("y ~ x", DATA)
    direct, changed = sw.ols("y ~ x", DATA, **options), classical.with_vcov(**options)
    assert str(changed) == str(direct) != str(classical)
    assert str(direct.with_vcov()) == str(classical)
    assert changed._fitted.estimate.solution is classical._fitted.estimate.solution
    json.dumps(dict(changed._fitted.estimate.covariance.details))


def test_labels_as_vectors():
    right = list(sw.ols("y ~ x", DATA, cluster="g").bse)
    fit = sw.ols(x=DATA.x, y=DATA.y, cluster=DATA.firm)
    for labels in (DATA.g[::-1], list(DATA.g), DATA.g.to_numpy()):
        assert list(fit.with_vcov(cluster=labels).bse) == approx(right)
        assert list(sw.ols("y ~ x", DATA, cluster=labels).bse) == approx(right)


def test_with_vcov_keeps_the_rows():
    data = DATA.assign(g=["a", None, "c", "a", "b", "c"])
    with pytest.raises(sw.DataError, match=r"'g' is missing at .*'q'.*Fit again"):
        sw.ols("y ~ x", data).with_vcov(cluster="g")
    right = sw.ols("y ~ x", data.dropna(), cluster="firm")
    assert list(sw.ols("y ~ x", data, cluster="g").with_vcov(cluster="firm").bse) == approx(
        list(right.bse)
    )
    weighted = sw.ols("y ~ x", data, weights=[1, 0, 1, 1, 1, 1]).with_vcov(cluster="g")
    assert list(weighted.bse) == approx(list(right.with_vcov(cluster="g").bse))


@pytest.mark.parametrize("options", [{"vcov": "HC1"}, {"vcov": "HAC"}, {"cluster": DATA.g.values}])
def test_changed_rows_are_noticed(options):
    y = DATA.y.to_numpy().copy()
    fit = sw.ols(x=DATA.x.to_numpy(), y=y)
    y[0] += 0.001
    with pytest.raises(sw.DataError, match="changed"):
        fit.with_vcov(**options)


def test_no_lags_is_hc0():
    fits = sw.ols("y ~ x", DATA, vcov="HAC", lags=0), sw.ols("y ~ x", DATA, vcov="HC0")
    np.testing.assert_allclose(*[fit.cov_params() for fit in fits], 1e-14)


def test_default_lags():
    assert [default_lags(n) for n in (6, 99, 100, 51_199, 51_200)] == [2, 3, 4, 15, 16]


def test_wald_needs_a_variance_in_every_direction_tested():
    meat, effects = np.diag([4.0, 1.0, 1e-17]), np.array([2.0, 3.0])
    assert wald(effects, meat, np.eye(3)[:, :2]) == 5
    assert np.isnan(wald(effects, meat, np.eye(3)[:, 1:]))


def test_command_line(run, tmp_path):
    DATA.to_csv(tmp_path / "data.csv", index=False)
    result = run("fit", str(tmp_path / "data.csv"), "y ~ x", "--cluster", "g", "--cluster", "year")
    assert "clustered by g, year (3, 3 clusters)" in " ".join(result.output.split())
