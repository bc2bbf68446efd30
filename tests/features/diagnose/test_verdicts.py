"""Sound models pass, planted faults are found, and the remedies run and work."""

import numpy as np
import pytest
from support.findings import found_in, refit

import slopewise as sw


def test_the_first_of_anscombes_sets_raises_nothing(anscombe):
    diagnosis = sw.ols("y1 ~ x1", anscombe).diagnose()
    assert not diagnosis.warnings
    assert "With only 11 observations" in str(diagnosis)


def test_the_second_is_curved(anscombe):
    reset = found_in(sw.ols("y2 ~ x2", anscombe))["reset"]
    assert (reset["verdict"], reset["remedy"]) == ("warning", "y2 ~ x2 + I(x2^2)")
    assert "curved" in reset["finding"]


def test_the_third_has_an_outlier(anscombe):
    found = found_in(sw.ols("y3 ~ x3", anscombe))
    assert found["outliers"]["rows"] == found["influence"]["rows"] == [3]
    assert found["reset"]["verdict"] == "ok"
    assert refit("y3 ~ x3", anscombe, found["outliers"]["remedy"]).rsquared > 0.9999


def test_the_fourth_has_a_leverage_point(anscombe):
    fit = sw.ols("y4 ~ x4", anscombe)
    assert fit.diagnose().warnings == ["leverage"]
    assert found_in(fit)["leverage"]["rows"] == [8]
    assert refit("y4 ~ x4", anscombe, found_in(fit)["leverage"]["remedy"]).nobs == 10
    row = fit.augment(dfbetas=True).row(7)
    assert row[3] == 1
    assert np.isnan(row[4:]).all()


DESIGNS = {
    "normal": lambda rng, n: {name: rng.normal(50, 2, n) for name in "abcd"},
    "skewed": lambda rng, n: {"a": rng.lognormal(size=n)},
    "levels": lambda rng, n: {"a": rng.integers(0, 5, n), "g": rng.choice(list("pqr"), n)},
}


@pytest.mark.parametrize("n", [30, 1000])
@pytest.mark.parametrize("design", DESIGNS)
def test_clean_data_seldom_alarms(design, n):
    rng, runs, alarms = np.random.default_rng(n), 100, 0
    for _ in range(runs):
        data = DESIGNS[design](rng, n)
        data["y"] = data["a"] + rng.normal(size=n)
        alarms += bool(sw.ols("y ~ .", data).diagnose().warnings)
    assert alarms < runs / 10


def test_many_rows_do_not_make_slight_faults_alarm():
    rng, n = np.random.default_rng(0), 400_000
    x, e = rng.normal(size=n), rng.standard_t(30, n + 1)
    y = x + 0.02 * x**2 + (e[1:] + 0.02 * e[:-1]) * (1 + 0.02 * x)
    found = found_in(sw.ols(x=x, y=y))
    for check in ("reset", "breusch_pagan", "durbin_watson", "jarque_bera"):
        assert found[check]["p_value"] < 1e-6
        assert found[check]["verdict"] == "minor"
    assert all(row["verdict"] != "warning" for row in found.values())
    assert "5,000" in found["shapiro_wilk"]["finding"]
    assert "5,000" in found["lack_of_fit"]["finding"]


def planted(fault, n=300):
    rng = np.random.default_rng(3)
    a, b, e = rng.uniform(1, 5, n), rng.normal(size=n), rng.normal(size=n)
    g = rng.choice(["p", "q"], n)
    if fault == "repeats":
        a, b = a.round(), b.round()
    elif fault == "twin":
        b = a + 0.01 * b
    elif fault == "copy":
        b = 2 * a
    elif fault in ("far", "pulling"):
        a[17] = 20
    errors = {
        "square": e + 0.7 * a**2,
        "valley": e + b**2 - b,
        "repeats": e + 0.7 * a**2,
        "cube": e + (a - 3) ** 3 + a**2,
        "interaction": e + 2 * a * (g == "p"),
        "fan": e * a,
        "runs": np.convolve(e, [1, 0.8, 0.5])[:n],
        "zigzag": np.convolve(e, [1, -0.8])[:n],
        "skew": (10 + a + b) * np.expm1(0.5 * e),
        "stray": e + 8 * (np.arange(n) == 17),
        "pulling": e - 10 * (np.arange(n) == 17),
    }
    return {"a": a, "b": b, "g": g, "y": 10 + a + b + errors.get(fault, e)}


@pytest.mark.parametrize(
    ("fault", "checks", "remedy"),
    [
        ("square", "reset", "y ~ a + b + g + I(a^2)"),
        ("valley", "curvature", "y ~ a + b + g + I(b^2)"),
        ("repeats", "lack_of_fit", "y ~ a + b + g + I(a^2)"),
        ("cube", "reset", "y ~ a + b + g + I(a^2) + I(a^3)"),
        ("interaction", "reset", "y ~ a + b + g + a:g"),
        ("fan", "breusch_pagan white", 'vcov="HC3"'),
        ("runs", "durbin_watson breusch_godfrey", 'vcov="HAC"'),
        ("zigzag", "durbin_watson breusch_godfrey", 'vcov="HAC"'),
        ("skew", "shapiro_wilk jarque_bera omnibus", "log(y) ~ a + b + g"),
        ("twin", "vif condition_index", "y ~ a + g"),
        ("copy", "vif", "y ~ a + g"),
        ("stray", "outliers", "weights=[i != 18 for i in range(1, 301)]"),
        ("far", "leverage", "weights=[i != 18 for i in range(1, 301)]"),
        ("pulling", "influence", "weights=[i != 18 for i in range(1, 301)]"),
    ],
)
def test_a_planted_fault_is_found_and_mended(fault, checks, remedy):
    data = planted(fault)
    before = found_in(sw.ols("y ~ a + b + g", data))
    after = found_in(refit("y ~ a + b + g", data, remedy))
    for check in checks.split():
        assert (before[check]["verdict"], before[check]["remedy"]) == ("warning", remedy)
        assert after[check]["verdict"] in ("ok", "handled")


@pytest.mark.parametrize(
    ("formula", "remedy"),
    [
        ("y ~ poly(a, 2) + b", "y ~ poly(a, 3) + b"),
        ("y ~ a + a^2 + b", "y ~ a + I(a^2) + b + I(a^3)"),
    ],
)
def test_a_curve_gains_the_next_power(formula, remedy):
    assert found_in(sw.ols(formula, planted("cube")))["reset"]["remedy"] == remedy


def test_a_missing_intercept_is_put_back():
    assert found_in(sw.ols("y ~ 0 + a + b", planted("none")))["reset"]["remedy"] == "y ~ a + b"


def test_the_right_weights_mend_unequal_variance():
    data = planted("fan")
    assert not sw.ols("y ~ a + b", data, weights=data["a"] ** -2).diagnose().warnings


@pytest.mark.parametrize("formula", ["y ~ a + a^2 + b", "y ~ 0 + g + I(a + 50) + b"])
def test_collinearity_that_the_formula_makes_is_no_alarm(formula):
    found = found_in(sw.ols(formula, planted("none")))
    assert found["vif"]["statistic"] > 10
    assert (found["vif"]["verdict"], found["condition_index"]["verdict"]) == ("minor", "ok")


def test_collinearity_shows_through_an_interaction():
    assert found_in(sw.ols("y ~ a * b", planted("twin")))["vif"]["remedy"] == "y ~ a"


def test_small_levels_with_their_own_slopes_are_no_leverage_points():
    random, levels = np.random.default_rng(12), list("aaaabbbbbccccccddddddddddddddd")

    def verdict(far=0.0):
        x = random.normal(size=30)
        x[-1] += far
        data = {"g": levels, "x": x, "y": x + random.normal(size=30)}
        found = sw.ols("y ~ g * x", data).diagnose().tidy()
        return dict(zip(found["check"], found["verdict"]))["leverage"]

    assert "warning" not in [verdict() for _ in range(20)]
    assert verdict(far=100.0) == "warning"
