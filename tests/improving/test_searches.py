"""Each shortcut against the long way round: fitting every candidate."""

import json
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from pytest import approx

import slopewise as sw
from slopewise.features.validate.compute import FoldAssigner


def table(seed, n=80):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=n)
    data = {name: np.exp(0.4 * (shared + rng.normal(size=n))) for name in "abcdw"}
    data |= {"g": rng.choice(list("pqr"), n), "h": rng.choice(list("uv"), n)}
    noise = rng.normal(size=n)
    y = np.exp(0.3 * (data["a"] - data["b"] + data["c"] * (data["g"] == "p") + noise))
    return pl.DataFrame(
        {**data, "y": y, "total": data["a"] + data["b"], "f": rng.integers(1, 4, n)}
    )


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


def test_folds_against_refitting():
    data, formula = table(4), "y ~ a + b + g"
    labels, squares = FoldAssigner(len(data), 5, 7).take(len(data)), 0
    for fold in range(5):
        held = data.filter(labels == fold)
        fitted = sw.ols(formula, data.filter(labels != fold), weights="w").predict(held)["fitted"]
        squares += (held["w"] * (held["y"] - fitted) ** 2).sum()
    found = sw.ols(formula, data, weights="w").cross_validate(5, seed=7)
    assert found.rmse == approx((squares / len(data)) ** 0.5, rel=1e-11)
    assert found.folds()["nobs"].to_list() == [16] * 5


def test_a_lone_level_cannot_be_predicted():
    data = table(5).with_columns(g=pl.Series(["z", *table(5)["g"][1:]]))
    found = sw.ols("y ~ g", data).cross_validate()
    assert np.isnan([found.press, found.rmse]).all()
    assert len(found.notes) == 2


@pytest.mark.parametrize("command", ["select", "transform", "validate"])
def test_commands(run, examples, command):
    arguments = command, examples / "boston.csv", "MEDV ~ LSTAT + AGE"
    assert "LSTAT" in run(*arguments, "--lang", "ko").stdout
    assert "notes" in json.loads(run(*arguments, "--format", "json").stdout)
    assert run(*arguments, "--format", "csv").stdout.count("\n") > 2
