"""Penalised fits as users meet them: formulas, notes, plots, files and commands."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from support.skewed import table

import slopewise as sw

DATA = table(4)


def test_a_formula_predicts_as_least_squares_does_when_there_is_no_penalty():
    formula = "y ~ ns(a, df=3) + b * g + offset(w)"
    options = {"subset": "a > 0.01", "define": {"v": "w + 1"}, "weights": "v"}
    shrunk, plain = sw.ridge(formula, DATA, 0, **options), sw.ols(formula, DATA, **options)
    new = table(9).with_columns(b=pl.col("b").shift())
    found, expected = shrunk.predict(new), plain.predict(new)
    assert shrunk.terms == plain.terms and found.columns == ["fitted", "extrapolates"]
    assert_allclose(found["fitted"], expected["fitted"], 1e-8)
    assert found["extrapolates"].equals(expected["extrapolates"]) and found["extrapolates"].any()


def test_lags_go_by_time():
    data = DATA.with_row_index("t").with_columns(before=pl.col("a").shift())
    lagged = sw.lasso("y ~ lag(a) + b", data, 0.01, time="t")
    assert_allclose(lagged.params, sw.lasso("y ~ before + b", data, 0.01).params)


def test_rows_that_are_left_out_take_no_place_in_a_fold():
    gaps = DATA.head(5).with_columns(a=None, g=pl.lit("unused"))
    messy = pl.concat([gaps, DATA.head(3).with_columns(w=0.0), DATA], how="vertical_relaxed")
    found, clean = (sw.lasso("y ~ a * g + b", each, weights="w") for each in (messy, DATA))
    assert_allclose(found.validation(), clean.validation(), 1e-9)
    assert found.nobs == len(DATA) and "5 (a: 5)" in found.notes[0] and ": 3" in found.notes[1]


def test_constant_and_repeated_columns_are_named():
    data = DATA.with_columns(flat=0.1, twin=2 * pl.col("a"))
    fit = sw.lasso("y ~ a + flat + twin + b", data, 1e-3)
    assert fit.params["flat"] == 0 and fit.params["a"] * fit.params["twin"] == 0
    assert "a, twin" in fit.notes[0] and fit.notes[1].startswith("flat does not vary")
    shared = sw.lasso("y ~ a + twin + b", data, 1e-3, 0.5)
    assert shared.params["a"] == pytest.approx(2 * shared.params["twin"]) and not shared.notes


@pytest.mark.parametrize("method", [sw.ridge, sw.lasso])
def test_a_constant_response_has_no_slopes(method):
    fit = method("y ~ a + b", DATA.with_columns(y=2.5))
    assert fit.params.tolist() == [2.5, 0, 0] and "y does not vary" in str(fit)


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y ~ a", {"penalty": -1}, "penalty cannot be -1"),
        ("y ~ a", {"penalty": "cv"}, "penalty cannot be 'cv'"),
        ("y ~ a", {"penalty": [1, np.nan]}, "penalty cannot be"),
        ("y ~ a", {"penalty": True}, "penalty cannot be True"),
        ("y ~ a", {"l1_ratio": 2}, "l1_ratio cannot be 2"),
        ("y ~ a", {"folds": 1}, "folds cannot be 1"),
        ("y ~ a", {"folds": 81}, "from 2 to 80"),
        ("y ~ a", {"penalty": 1, "rule": "1se"}, "one is given"),
        ("y ~ a", {"rule": "best"}, "1se"),
        ("y ~ a", {"vcov": "HC3"}, "vcov"),
        ("y ~ a", {"subset": "a < -99"}, "rows"),
        ("y ~ 1", {}, "no predictor"),
        ("y ~ a | g", {}, "absorbed"),
    ],
)
def test_what_cannot_be_fitted_is_refused(formula, options, words):
    with pytest.raises(sw.SlopewiseError, match=words):
        sw.lasso(formula, DATA, **options)


def test_pandas_comes_back_and_korean_is_korean():
    fit = sw.ridge("y ~ a + b", DATA.to_pandas(), lang="ko")
    assert all(isinstance(each, pd.DataFrame) for each in (fit.tidy(), fit.path()))
    assert str(fit).startswith("능형회귀") and str(fit.summary("en")).startswith("Ridge")


def test_plots_draw_the_numbers():
    fit = sw.lasso("y ~ a + b", DATA)
    path = fit.path().filter(term="a")
    lines = [line.get_ydata() for line in fit.plot().axes[0].lines]
    assert any(np.array_equal(line, path["per_sd"]) for line in lines)
    curve, least, within = fit.plot("cv").axes[0].lines
    assert_allclose(curve.get_ydata(), fit.validation()["mse"])
    assert (least.get_xdata()[0], within.get_xdata()[0]) == (fit.penalty_min, fit.penalty_1se)
    with pytest.raises(sw.ModelError, match="nothing was cross-validated"):
        sw.lasso("y ~ a", DATA, 0.1).plot("cv")


def test_save_writes_the_model_or_the_table(tmp_path):
    fit = sw.ridge("y ~ a + b", DATA, 0.2)
    fit.save(tmp_path / "m.json")
    fit.save(tmp_path / "m.md")
    assert (tmp_path / "m.md").read_text("utf-8").startswith("# Ridge")
    assert str(sw.load(tmp_path / "m.json").explain()) == str(fit.explain())
    text = (tmp_path / "m.json").read_text("utf-8")
    assert repr(DATA["y"].max()) not in text
    (tmp_path / "m.json").write_text(text.replace('"penalty": 0.2', '"penalty": 0.3'), "utf-8")
    with pytest.raises(sw.DataError):
        sw.load(tmp_path / "m.json")


def test_commands_fit_save_and_predict(run, examples, tmp_path):
    boston, model = str(examples / "boston.csv"), str(tmp_path / "m.json")
    fit = sw.lasso("MEDV ~ RM + log(LSTAT)", boston, l1_ratio=0.5, rule="1se")
    options = "--l1-ratio", "0.5", "--rule", "1se", "--save", model, "--format", "json"
    printed = json.loads(run("lasso", boston, fit.formula, *options).stdout)
    assert printed["model"]["penalty"] == pytest.approx(fit.penalty)
    found = pl.read_csv(run("predict", model, boston, "--keep", "RM").stdout.encode())
    assert found.columns == ["RM", "fitted", "extrapolates"]
    assert_allclose(found["fitted"], fit.predict(boston)["fitted"])
    assert "--interval" in run("predict", model, boston, "--interval", "prediction").output
    assert "cannot be added" in run("update", model, boston).output


@pytest.mark.parametrize("penalty", [None, 0.05])
def test_a_wide_table_is_summed_as_the_kernel_would_sum_it(penalty, monkeypatch):
    rng = np.random.default_rng(0)
    columns = {f"x{j}": 1e6 + rng.normal(size=len(DATA)) for j in range(5)}
    data = DATA.select("y", "a", "g", "w", n=rng.integers(3, size=len(DATA)), flat=0.1, **columns)
    options = {"formula": "y ~ . + I(x0^2) + a:g", "weights": "w", "frequencies": "n"}
    expected = sw.ridge(data=data, penalty=penalty, **options)
    for module in ("moments.wide", "moments.folds", "estimators.penalised.fitting"):
        monkeypatch.setattr(f"slopewise.{module}.MANY_COLUMNS", 0)
    monkeypatch.setattr("slopewise.moments.wide.ROWS_PER_COLUMN", 99)
    found = sw.ridge(data=data, penalty=penalty, **options)
    assert str(found) == str(expected)
    assert_allclose(found.predict(data), expected.predict(data), 1e-8)


def test_asking_for_p_values_says_why_there_are_none():
    fit = sw.ridge("y ~ a", DATA, 1, lang="ko")
    with pytest.raises(sw.ModelError, match="편향"):
        _ = fit.pvalues
    assert not hasattr(fit, "bse") and not hasattr(fit, "other")


def test_the_short_partitions_of_a_wide_table_are_joined(monkeypatch):
    rng = np.random.default_rng(0)
    data = pl.DataFrame(rng.normal(size=(1500, 66))).with_columns(
        y=pl.col("column_0") + rng.normal(size=1500),
        g=np.repeat(["c", "a", "b"], 500),  # each level first appears in another partition
        column_1=pl.when(pl.col("column_2") < 1.5).then("column_1"),
    )
    expected = sw.ridge("y ~ .", data, [1, 0.1], folds=3)
    monkeypatch.setattr("slopewise.sources.memory.ONE_THREAD_CELLS", 0)
    monkeypatch.setattr("slopewise.sources.memory.PARTITION_CELLS", 0)
    monkeypatch.setattr("slopewise.sources.memory.FEWEST_ROWS", 100)
    found = sw.ridge("y ~ .", data, [1, 0.1], folds=3)
    assert_allclose(found.validation(), expected.validation(), 1e-9)
    assert str(found) == str(expected)
