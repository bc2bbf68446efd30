"""Each shortcut against the long way round: fitting every candidate."""

import numpy as np
import polars as pl
import pytest
from pytest import approx
from support.skewed import table

import slopewise as sw


@pytest.mark.parametrize("formula", ["y ~ a + sqrt(b) + g", "log(y) ~ a + b", "y ~ 0 + a + b"])
def test_every_candidate_has_the_likelihood_of_its_formula(formula):
    data = table(2)
    logs, counts = np.log(data["y"].to_numpy()), data["f"].to_numpy()
    options = {"weights": "w", "frequencies": "f"}
    for row in sw.ols(formula, data, **options).transforms().tidy().iter_rows(named=True):
        power = row["response_power"]
        jacobian = counts @ (np.log(abs(power) or 1) + (power - 1) * logs)
        assert row["llf"] == approx(sw.ols(row["formula"], data, **options).llf + jacobian, 1e-10)


def test_a_power_law_is_straightened():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 50, 200)
    found = sw.ols(x=x, y=3 * x**-1.3 * rng.lognormal(0, 0.1, 200)).transforms()
    assert found.formula == found.fit.formula == "log(y) ~ log(x)"
    assert len(found.plot().axes) == 4


def test_a_negative_response_leaves_the_predictors():
    data = table(3).with_columns(y=9 * pl.col("a").log() + pl.col("b") + pl.col("w") - 4)
    found = sw.ols("y ~ a + b", data, weights="d").transforms()
    assert (found.formula, found.box_cox) == ("y ~ log(a) + b", None)
    assert found.tidy()["llf"][0] == approx(found.fit.llf, rel=1e-10)
    assert "positive" in found.notes[0]


def test_collinear_predictors_are_not_raised():
    data = table(6).with_columns(total=pl.col("a") + pl.col("b"))
    found = sw.ols("y ~ a + b + total + w", data).transforms()
    assert set(found.tidy()["predictor"]) == {"", "w"}


@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_a_negative_response_in_any_units(unit):
    found = sw.ols("y ~ a + b", table(7).with_columns(y=-unit * pl.col("y"))).transforms()
    assert found.tidy()["llf"][0] == approx(found.fit.llf, rel=1e-10)


def test_an_exact_law_is_found_and_its_aic_is_called_a_bound():
    x = np.arange(1.0, 20)
    found = sw.ols(x=x, y=1 + 2 * np.log(x)).transforms()
    assert found.formula == "y ~ log(x)"
    assert "upper bounds" in found.notes[0]


def test_the_best_fit_keeps_the_language_of_the_search():
    fit = sw.ols("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [1, 5, 8, 17, 24, 37]})
    assert fit.transforms(lang="ko").fit.summary().lang == "ko"
