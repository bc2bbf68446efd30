"""For every kind of model, the second computation agrees with the engine or says why not."""

from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import slopewise as sw
from slopewise.design import rows
from slopewise.language.catalogue import catalogue

WAGES = Path(__file__).parents[2] / "reference" / "data" / "wages.csv"
COVARIANCES = {
    "MSE": {},
    "In HC0": {"vcov": "HC0"},
    "n/(n − k)": {"vcov": "HC1"},
    "/(1 − hᵢ))": {"vcov": "HC2"},
    "/(1 − hᵢ)²": {"vcov": "HC3"},
    "L = 3": {"vcov": "HAC", "lags": 3},
    "G/(G − 1)": {"cluster": "firm"},
    "M₁ + M₂ − M₁₂": {"cluster": ["firm", "year"]},
}


def flat(steps):
    return " ".join(str(steps).split())


def fewest_digits(steps):
    return steps.tidy()["digits"].min()


@pytest.fixture(scope="module")
def wages():
    return pl.read_csv(WAGES, null_values="NA")


@pytest.mark.parametrize(
    ("formula", "phrase"),
    [
        ("wage ~ sex", "sex is a factor with 2 levels"),
        ("log(wage) ~ age + age^2 + edu * sex", "Only some of the 8 columns"),
        ("wage ~ age + age^2", "is not a slope by itself"),
        ("wage ~ 0 + edu", "no column of ones"),
        ("wage ~ 0 + age + tenure", "uncentred"),
        ("wage ~ 0 + age", "through the origin"),
        ("wage ~ 1", "the mean of wage"),
        ("wage ~ age + offset(tenure)", "is added back"),
        ("wage ~ age + I(2 * age) + tenure", "leave out the columns"),
        ("wage ~ poly(age, 2) + C(edu, sum)", "sum coding"),
        ("wage ~ I(age > 40)", "True counts as 1"),
        ("wage ~ age:edu + C(firm)", "more coefficients"),
    ],
)
def test_every_kind_of_model(wages, formula, phrase):
    fit = sw.ols(formula, wages)
    steps = fit.explain()
    assert phrase in flat(steps)
    assert "NaN" not in flat(steps).split("95%")[0]
    assert fewest_digits(steps) >= 9
    assert "검산" in fit.explain("ko").to_html()


@pytest.mark.parametrize("phrase", COVARIANCES)
@pytest.mark.parametrize(
    ("formula", "weights"),
    [
        ("wage ~ age", {}),
        ("wage ~ age + edu", {"weights": "w"}),
        ("wage ~ 0 + age", {"weights": "w", "frequencies": "f"}),
    ],
)
def test_every_covariance_shows_and_checks_its_own_formula(wages, formula, weights, phrase):
    if "lags" in COVARIANCES[phrase]:
        weights = {"weights": "w"}
    fit = sw.ols(formula, wages, **weights, **COVARIANCES[phrase])
    steps = fit.explain()
    assert phrase in flat(steps)
    errors = steps.tidy().filter(quantity="std_error")["textbook"]
    assert errors.to_numpy() == pytest.approx(np.asarray(fit.bse), rel=1e-10)
    assert fewest_digits(steps) >= 10
    assert "표준오차" in fit.explain("ko").to_markdown()


@pytest.mark.parametrize("options", [{}, {"vcov": "HAC", "lags": 7}, {"cluster": ["a", "b"]}])
def test_many_blocks_merge(monkeypatch, options):
    monkeypatch.setattr(rows, "BYTES_PER_BLOCK", 1)
    random = np.random.default_rng(5)
    x, e = random.normal(size=(2, 9000))
    x[2000:4200] = np.nan  # a whole block is left out
    labels = {"a": random.integers(0, 40, 9000), "b": random.choice([*"pqrstuvw"], 9000)}
    steps = sw.ols("y ~ x", {"x": x, "y": x + e, **labels}).with_vcov(**options).explain()
    assert fewest_digits(steps) >= 10
    assert f"6800 {x[-1]:.7g}" in flat(steps)


@pytest.mark.parametrize("options", COVARIANCES.values())
def test_a_sparse_design_matrix_agrees_too(wages, monkeypatch, options):
    monkeypatch.setattr("slopewise.features.explain.compute.columns.MOST_DENSE", 0)
    assert fewest_digits(sw.ols("wage ~ age * sex + edu", wages, **options).explain()) >= 8


def test_the_check_catches_a_wrong_engine(wages):
    fit = sw.ols("wage ~ age", wages, vcov="HC1")
    wrong = fit._fitted.estimate.sandwich._replace(meat=fit._fitted.estimate.meat * 1.001)
    estimate = replace(fit._fitted.estimate, sandwich=wrong)
    steps = sw.Fit(replace(fit._fitted, estimate=estimate)).explain()
    assert fewest_digits(steps) <= 3
    assert "do not account for all of this difference" in flat(steps)


@pytest.mark.parametrize(
    ("x_offset", "unit", "noise", "reason"),
    [(1e7, 1, 1, "far from zero"), (0, 1e160, 1, "range of floating"), (0, 1, 1e-7, "so close")],
)
def test_lost_digits_are_explained(x_offset, unit, noise, reason):
    x, e = np.random.default_rng(1).normal(size=(2, 30))
    steps = sw.ols(x=(x + x_offset) * unit, y=x + noise * e).explain()
    assert fewest_digits(steps) < 6
    assert reason in flat(steps)
    assert "do not account for" not in flat(steps)


@pytest.mark.parametrize("y", [[0.2, 0.4, 0.6, 0.8], [5, 5, 5, 5], [0, 0, 0, 0]])
@pytest.mark.parametrize("vcov", ["classical", "HC1"])
def test_a_perfect_fit_is_not_tested(y, vcov):
    fit = sw.ols(x=[0.1, 0.2, 0.3, 0.4], y=y, vcov=vcov)
    text = flat(fit.explain()).split("The check")[0]
    assert "the test cannot be made" in text
    assert "NaN" not in text
    assert "10⁻" not in text
    assert "검정할 수 없습니다" in flat(fit.explain("ko"))


def test_a_point_takes_levels_dates_and_truths():
    days = [date(2024, 1, 1) + timedelta(i * i) for i in range(9)]
    data = {"day": days, "g": [*"abc" * 3], "on": [True, False] * 4 + [True], "y": [*range(9)]}
    fit = sw.ols("y ~ day + g + on", data)
    steps = fit.explain(at={"day": "2024-02-01", "g": "b", "on": "false"})
    assert "day = 2024-02-01, g = b, on = False" in flat(steps)
    expected = fit.predict({"day": [date(2024, 2, 1)], "g": ["b"], "on": [False]})["fitted"][0]
    assert steps.tidy().filter(quantity="fitted")["textbook"][0] == pytest.approx(expected, 1e-5)
    assert "No value was given for day, on" in flat(fit.explain(at={"g": "c"}))
    for at in (3, {"g": "z"}, {"day": "soon"}):
        with pytest.raises(sw.SlopewiseError):
            fit.explain(at=at)


def test_both_languages_have_every_sentence():
    assert catalogue("en", "explain").keys() == catalogue("ko", "explain").keys()


def test_a_long_design_matrix_shows_its_gap(wages):
    assert r"\vdots & \vdots & \vdots" in sw.ols("wage ~ age + tenure", wages).explain().to_latex()
