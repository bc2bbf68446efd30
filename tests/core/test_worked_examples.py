"""The two worked examples, through the library and the command."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from statsmodels.stats import stattools

import slopewise as sw
from slopewise.language.characters import width

BOSTON = """-34.6706 2.650 -13.084 0.000 -39.877 -29.465 9.1021 0.419 21.722 8.279 9.925 506 504
0.484 0.483 471.8 2.49e-74 -1673.1 3350 3359 102.585 612.449 1.02e-133 0.726 8.190 0.684 58.4"""


def test_dose(examples):
    fit = sw.ols("duration ~ dose", examples / "dose.csv")
    assert list(fit.params) == approx([15.1 - 5.9 * 112.1 / 40.9, 112.1 / 40.9], rel=1e-13)
    fitted = [7.15, 7.15, 9.89, 12.63, 15.37, 15.37, 18.11, 20.86, 20.86, 23.60]
    assert list(fit.fittedvalues) == approx(fitted, abs=5e-3)
    assert (sum(fit.resid**2), fit.sigma**2) == (approx(63.653, abs=5e-4), approx(7.96, abs=5e-3))
    found = fit.bse[1], *fit.conf_int()["dose"], fit.rsquared
    assert found == approx((0.441065, 1.723735, 3.757928, 0.828383), abs=5e-7)


def test_boston_as_readers_check_it(examples):
    fit = sw.ols("MEDV ~ RM", pd.read_csv(examples / "boston.csv"))
    found = fit.params[1], fit.cov_params()["RM"][1] ** 0.5, fit.tvalues[1]
    assert found == approx((9.10211, 0.41903, 21.72203), abs=5e-6)
    assert sum(fit.resid**2) / fit.df_resid == approx(fit.sigma**2)
    assert isinstance(fit.tidy(), pd.DataFrame)
    assert fit.params["Intercept"] == fit.params["const"] == fit.params[0]
    with pytest.raises(sw.SlopewiseError, match="RM"):
        fit.params["rm"]


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_boston_summary_has_every_figure(run, examples, lang):
    printed = run("fit", examples / "boston.csv", "MEDV ~ RM", "--lang", lang).stdout
    assert set(BOSTON.split()) <= set(printed.split())
    table = printed.split("\n\n")[2].splitlines()
    assert len({width(line) for line in table}) == 1


@pytest.mark.parametrize("formula", ["MEDV ~ RM + LSTAT + C(CHAS)", "MEDV ~ 0 + RM + TAX"])
def test_summary_statistics_against_statsmodels(examples, formula):
    data = pd.read_csv(examples / "boston.csv")
    theirs = smf.wls(formula, data, weights=data.NOX).fit()
    ours = sw.ols(formula, data, weights="NOX").summary().to_dict()["checks"]
    right = [theirs.condition_number, *stattools.omni_normtest(theirs.wresid)]
    right += [*stattools.jarque_bera(theirs.wresid), stattools.durbin_watson(theirs.wresid)]
    names = "condition_number omnibus omnibus_p_value jarque_bera jarque_bera_p_value skew kurtosis"
    assert [ours[name] for name in [*names.split(), "durbin_watson"]] == approx(right, rel=1e-9)


def test_tiny_and_huge_coefficients_keep_their_digits():
    x, y = np.arange(1.0, 7), np.array([2.0, 1, 5, 4, 8, 7])
    assert "1.286e-20" in str(sw.ols(x=x * 1e20, y=y))
    assert "1.286e+200" in str(sw.ols(x=x, y=y * 1e200))


def test_json_is_strict(run):
    result = run("fit", "-", "y ~ x + z", "--format", "json", input="x,z,y\n1,2,2\n2,4,1\n3,6,5\n")
    found = json.loads(result.stdout, parse_constant=pytest.fail)
    assert [row["estimate"] for row in found["terms"]] == [approx(-1 / 3), 1.5, None]
    assert found["model"]["nobs"] == 3
    assert "z = 2*x" in found["notes"][0]


def test_an_error_is_a_few_lines(run, examples):
    result = run("fit", examples / "boston.csv", "MEDV ~ RMM")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "'RM'" in result.stderr


def test_a_fit_cannot_be_changed(examples):
    fit = sw.ols("MEDV ~ RM", examples / "boston.csv")
    for name in ("params", "estimate", "anything"):
        with pytest.raises(AttributeError):
            setattr(fit, name, 0)
    for values in (fit.params, fit.resid):
        with pytest.raises(ValueError, match="read-only"):
            values[0] = 0
