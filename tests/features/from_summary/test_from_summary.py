"""A fit from a summary is the fit to rows that have that summary."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import slopewise as sw

SUMS = {"n": 10, "sum_x": 59, "sum_y": 151, "sum_xx": 389, "sum_yy": 2651, "sum_xy": 1003}
CENTRED = {"n": 10, "mean_x": 5.9, "mean_y": 15.1, "sxx": 40.9, "syy": 370.9, "sxy": 112.1}
MIXED = {"n": 10, "mean_x": 5.9, "sum_y": 151, "sum_xx": 389, "syy": 370.9, "sum_xy": 1003}
PAIRS = {("y", "a"): 0.5, ("y", "b"): 0.4, ("a", "b"): 0.3}
MATRIX = [[1, 0.5, 0.4], [0.5, 1, 0.3], [0.4, 0.3, 1]]
MOMENTS = {"n": 50, "means": {"y": 10, "a": 3, "b": 5}, "sds": {"y": 2, "a": 1, "b": 4}}
FILES = [
    ",y,a,b\ny,1,.5,.4\na,.5,1,.3\nb,.4,.3,1\n",
    "y,a,b\n1,.5,.4\n.5,1,.3\n.4,.3,1\n",
    "variable,y,a,b\ny,1,,\na,.5,1,\nb,.4,.3,1\n",
    "variable,y,a,b\nb,.4,.3,1\ny,1,.5,.4\na,.5,1,.3\nM,10,3,5\nSD,2,1,4\n",
    "variable,M,y,a,b\ny,10,1,.5,.4\na,3,,1,.3\nb,5,,,1\n",
]


def figures(fit):
    return [*fit.params, *fit.bse, *fit.pvalues, fit.rsquared, fit.fvalue, fit.sigma, fit.aic]


def flags(keywords):
    return [part for name, v in keywords.items() for part in (f"--{name.replace('_', '-')}", v)]


@pytest.mark.parametrize("given", [SUMS, CENTRED, MIXED])
def test_the_dose_example_from_its_sums(given, examples, run):
    fit = sw.from_summary(**given)
    assert figures(fit) == approx(figures(sw.ols(examples / "dose.csv")), rel=1e-13)
    text = fit.explain().to_text()
    assert run("explain", *flags(given)).stdout.split() == text.split()
    wanted = "5.9 15.1 40.9 370.9 112.1 2.74 −1.07 63.653 7.96 0.441065 6.21413 1.723735 3.757928"
    assert [each for each in [*wanted.split(), "0.828383"] if each not in text] == []
    assert fit.explain().tidy()["digits"].min() >= 12


@pytest.mark.parametrize("formula", ["y ~ a + b + c", "c ~ y + a", "y ~ 0 + b + a", "y ~ ."])
@pytest.mark.parametrize("seed", range(3))
def test_correlations_give_the_fit_to_the_rows(formula, seed, tmp_path):
    random = np.random.default_rng(seed)
    values = random.normal(size=(30, 4)) @ random.normal(size=(4, 4)) + random.normal(size=4) * 9
    d = pd.DataFrame(values, columns=[*"abcy"])
    fit = sw.from_summary(formula, n=30, means=d.mean(), sds=d.std(), correlations=d.corr())
    whole = sw.ols(formula, d)
    assert figures(fit) == approx(figures(whole), rel=1e-8)
    ours, theirs = (each.predict(d, "prediction") for each in (fit, whole))
    assert ours["upper"].to_numpy() == approx(theirs["upper"].to_numpy())
    assert not ours["extrapolates"].any()
    for topic in ("partial_f", "vif"):
        pd.testing.assert_frame_equal(*(each.explain(topic=topic).tidy() for each in (fit, whole)))
    fit.save(tmp_path / "fit.json")
    assert sw.load(tmp_path / "fit.json").explain().to_text() == fit.explain().to_text()


@pytest.mark.parametrize(
    "table",
    [
        MATRIX,
        np.array(MATRIX),
        [[1], [0.5, 1], [0.4, 0.3, 1]],
        {"a": {"y": 0.5}, "b": {"y": 0.4, "a": 0.3}},
        dict(zip("yab", MATRIX)),
        pl.DataFrame(np.array(MATRIX), schema=[*"yab"]),
        pd.DataFrame(MATRIX, [*"yab"], [*"yab"]).iloc[::-1],
        *FILES,
        "variable,y,a,b\ny,-,,\na,.5**,-,\nb,.4*,.3,-\n",
    ],
)
def test_every_layout_of_the_table_gives_the_same_fit(table, tmp_path):
    if isinstance(table, str):
        (path := tmp_path / "r.csv").write_text(table)
        table = path
    fit = sw.from_summary("y ~ a + b", correlations=table, **MOMENTS)
    assert fit.params[1:].tolist() == approx([2 * 0.38 / 0.91, 0.5 * 0.25 / 0.91])


@pytest.mark.parametrize("text", FILES)
@pytest.mark.parametrize("formula", ["y ~ a", "y ~ a + b"])
def test_a_correlation_matrix_is_not_fitted_as_rows(text, formula, tmp_path, run):
    (path := tmp_path / "r.csv").write_text(text)
    with pytest.raises(sw.DataError, match="correlation matrix"):
        sw.ols(formula, path)
    printed = json.loads(run("fit", path, formula, "--n", 50, "--format", "json").stdout)
    standardised = sw.from_summary(formula, n=50, correlations=PAIRS)
    assert printed["model"]["rsquared"] == approx(standardised.rsquared)


def test_a_few_rows_that_only_resemble_one_are_fitted():
    assert sw.ols("y ~ a", {"y": [1, 0.5, 0.4], "a": [0.6, 1, 0.3], "b": [0.4, 0.3, 1]}).nobs == 3


def test_a_perfect_fit_survives_the_rounding_of_its_sums():
    for seed in range(20):
        x = np.random.default_rng(seed).normal(5, 1, 12)
        y = 0.3 * x + 0.1
        raw = {"sum_x": x, "sum_y": y, "sum_xx": x * x, "sum_yy": y * y, "sum_xy": x * y}
        fit = sw.from_summary(n=12, **{name: each.sum() for name, each in raw.items()})
        assert fit.params.tolist() == approx([0.1, 0.3]) and fit.rsquared == approx(1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sum_xx": 40.9}, "cannot be negative.*348.1"),
        ({"sum_yy": 2000}, "Syy is"),
        ({"sum_xy": 1100}, "beyond ±1"),
        ({"sum_xx": 348.1}, "Sxx is 0"),
        ({"n": 10.5}, "whole number"),
        ({"n": None}, "number of observations"),
        ({"sum_xy": None}, "sum_xy or sxy"),
        ({"sxx": 40.9}, "not both"),
        ({"sum_x": float("nan")}, "Give a number"),
        ({"sum_x": float("inf")}, "too large"),
        ({"sum_x": "59"}, "Give a number"),
        ({"correlations": 0.5}, "one kind"),
        ({"formula": "y ~ a + b"}, "one predictor"),
        ({"formula": "y ~ I(x^2)"}, "plain names"),
    ],
)
def test_impossible_sums_are_refused(changes, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        sw.from_summary(**SUMS | changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"correlations": {("y", "a"): 0.9, ("y", "b"): 0.9, ("a", "b"): -0.5}}, "negative var"),
        ({"correlations": PAIRS | {("a", "b"): 1.2}}, "between −1 and 1"),
        ({"correlations": PAIRS | {("b", "a"): 0.35}}, "both as 0.3 and as 0.35"),
        ({"correlations": PAIRS | {("a", "a"): 4}}, "covariances"),
        ({"correlations": {("y", "a"): 0.5, ("y", "b"): 0.4}}, "is missing"),
        ({"correlations": [[1, 0.5], [0.5, 1]]}, "no names"),
        ({"sds": {"y": 2, "a": 0, "b": 4}}, "positive"),
        ({"sds": {"y": 2, "a": 1}}, "no value for b"),
        ({"sds": [2, 1, 4]}, "by its name"),
        ({"sds": None}, "together"),
        ({"n": 3}, "no degrees of freedom"),
    ],
)
def test_impossible_correlations_are_refused(changes, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        sw.from_summary("y ~ a + b", **{**MOMENTS, "correlations": PAIRS, **changes})


def test_what_needs_rows_says_so():
    fit = sw.from_summary(**SUMS)
    for ask in (fit.diagnose, fit.plot, lambda: fit.resid, lambda: fit.explain(topic="influence")):
        with pytest.raises(sw.ModelError, match="from a summary"):
            ask()


def test_fit_takes_typed_correlations_and_several_x(run):
    typed = "--means", "y=10, a=3, b=5", "--sds", "y=2 a=1", "--sds", "b=4", "--correlations"
    printed = run("fit", "y ~ a + b", "--n", 50, *typed, "y:a=.5, y:b=.4, a:b=.3").stdout
    fit = sw.from_summary("y ~ a + b", correlations=PAIRS, **MOMENTS)
    assert printed.split() == fit.summary().to_text().split()
    printed = run("fit", "--x", "1 2 3 4 5", "--x", "2 1 4 3 7", "--y", "1 3 2 5 4").stdout
    assert "y ~ x1 + x2" in printed
    assert "cannot go with a summary" in run("fit", *flags(SUMS), "--vcov", "HC3").stderr


def test_every_missing_sum_is_named_at_once():
    with pytest.raises(sw.OptionError, match=r"--sum-x or --mean-x.*--sum-y or --mean-y"):
        sw.from_summary(n=10, sxx=40.9, syy=370.9, sxy=112.1)


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_an_exercise_with_no_sum_of_y_squared_is_told_its_line(lang):
    # R: lm(dist ~ speed, cars)
    with pytest.raises(sw.OptionError, match=r"--sum-yy.*3\.93241.*17\.5791"):
        sw.from_summary(n=50, sum_x=770, sum_y=2149, sum_xx=13228, sum_xy=38482, lang=lang)


def test_the_lack_of_rows_is_said_once_and_with_its_own_cause():
    fit = sw.from_summary(**SUMS)
    assert str(fit.summary()).count("\n- ") == 1
    with pytest.raises(sw.ModelError, match="made from a summary has none"):
        fit.explain(topic="durbin_watson")
