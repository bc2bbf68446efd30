"""The tests' level, what a covariance covers, panels, aliased levels and codes for missing."""

import json
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support.findings import found_in, refit

import slopewise as sw


def panel(units=40, periods=6):
    rng = np.random.default_rng(0)
    unit, year = np.repeat(range(units), periods), np.tile(range(periods), units)
    x = rng.normal(size=units * periods)
    y = x + 3 * rng.normal(size=units)[unit] + rng.normal(size=units * periods)
    return pl.DataFrame({"unit": unit, "year": year, "x": x, "y": y})


def series(rho, size=240):
    rng = np.random.default_rng(1)
    x, errors = rng.normal(size=(2, size))
    for row in range(1, size):
        errors[row] += rho * errors[row - 1]
    months = np.arange(size)
    return {"x": x, "y": x + errors, "year": 2000 + months // 12, "quarter": months // 3}


def first_with_p_between(low, high):
    for seed in range(200):
        noise = np.convolve(np.random.default_rng(seed).normal(size=31), [1, 0.6], "valid")
        data = {"x": np.arange(30.0), "y": noise}
        if low < found_in(sw.ols("y ~ x", data))["durbin_watson"]["p_value"] < high:
            return data
    pytest.fail("no such sample")


@pytest.mark.parametrize(("low", "high"), [(0.006, 0.02), (0.03, 0.05)])
def test_a_test_that_rejects_at_5_percent_is_not_ok(low, high):
    fit = sw.ols("y ~ x", first_with_p_between(low, high))
    row = found_in(fit)["durbin_watson"]
    assert row["verdict"] == "suspect"
    assert "one-sided" in row["finding"]
    assert "no sign" not in row["finding"]
    assert "durbin_watson" not in fit.diagnose().warnings
    assert found_in(fit, alpha=0.005)["durbin_watson"]["verdict"] == "ok"


def test_the_command_takes_alpha(run, tmp_path):
    pl.DataFrame(first_with_p_between(0.06, 0.09)).write_csv(tmp_path / "t.csv")
    for options, verdict in [((), "ok"), (("--alpha", "0.1"), "suspect")]:
        printed = run("diagnose", tmp_path / "t.csv", "--format", "json", *options).stdout
        verdicts = {each["check"]: each["verdict"] for each in json.loads(printed)["checks"]}
        assert verdicts["durbin_watson"] == verdict


@pytest.mark.parametrize("alpha", [0, 5, "0.05", None, [0.05]])
def test_alpha_is_a_probability(alpha):
    with pytest.raises(sw.SlopewiseError, match="alpha"):
        sw.ols("y ~ x", panel()).diagnose(alpha=alpha)


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({"cluster": "unit"}, "handled"),
        ({"cluster": ["year", "unit"]}, "handled"),
        ({"cluster": "pair_of_units"}, "handled"),
        ({"cluster": "year"}, "warning"),
        ({"cluster": "half_a_unit"}, "warning"),
        ({"cluster": "row"}, "warning"),
        ({"vcov": "HAC"}, "warning"),
        ({"vcov": "HC3"}, "warning"),
    ],
)
def test_clusters_handle_only_the_rows_that_they_join(options, verdict):
    row = pl.int_range(240)
    data = panel().with_columns(row=row, half_a_unit=row // 3, pair_of_units=row // 12)
    for fit in (sw.ols("y ~ x", data, **options), sw.ols("y ~ x", data).with_vcov(**options)):
        found = found_in(fit)
        assert found["durbin_watson"]["verdict"] == found["within_units"]["verdict"] == verdict
        assert verdict == "handled" or found["durbin_watson"]["remedy"] == 'cluster="unit"'


@pytest.mark.parametrize(
    ("rho", "options", "verdict"),
    [
        (0.6, {"vcov": "HAC"}, "handled"),
        (0.6, {"vcov": "HAC", "lags": 0}, "warning"),
        (0.96, {"vcov": "HAC"}, "warning"),
        (0.6, {"cluster": "quarter"}, "warning"),
        (-0.6, {"cluster": "quarter"}, "warning"),
        (0.6, {}, "warning"),
    ],
)
def test_a_series_needs_lags_that_reach_its_correlation(rho, options, verdict):
    found = found_in(sw.ols("y ~ x", series(rho), **options))
    assert found["durbin_watson"]["verdict"] == verdict
    assert "within_units" not in found
    if remedy := found["durbin_watson"]["remedy"]:
        assert (
            found_in(refit("y ~ x", series(rho), remedy))["durbin_watson"]["verdict"] == "handled"
        )
    assert bool(remedy) == (verdict == "warning")


ARRANGED = {
    "by unit": lambda data: data,
    "by year": lambda data: data.sort("year"),
    "shuffled": lambda data: data.sample(fraction=1, shuffle=True, seed=0),
    "unbalanced": lambda data: data.sample(fraction=0.7, seed=0).sort("unit").drop("year"),
    "named": lambda data: data.with_columns(pl.format("firm {}", "unit").alias("unit")),
    "beyond float64": lambda data: data.with_columns(pl.col("unit").cast(pl.Int64) + 2**60),
    "gaps": lambda data: data.with_columns(x=pl.when(pl.col("x") < 1).then("x")),
    "lazy": lambda data: data.lazy(),
    "pandas": lambda data: pd.DataFrame(data.to_dict(as_series=False)).assign(note=[[1]] * 240),
}


@pytest.mark.parametrize("arranged", ARRANGED)
def test_a_panel_is_told_to_cluster(arranged):
    row = found_in(sw.ols("y ~ x", ARRANGED[arranged](panel())))["within_units"]
    assert (row["verdict"], row["remedy"]) == ("warning", 'cluster="unit"')


def test_a_panel_longer_than_the_rows_examined_is_found_in_a_file(run, tmp_path):
    panel(4000, 5).rename({"unit": "firm id"}).write_csv(tmp_path / "t.csv")
    assert "--cluster 'firm id'" in run("diagnose", tmp_path / "t.csv", "y ~ x").stdout


@pytest.mark.parametrize("options", [{}, {"cluster": "unit"}])
def test_few_clusters_are_noted(options):
    for units in (10, 40):
        notes = sw.ols("y ~ x", panel(units), **options).diagnose().to_text(width=400)
        assert bool(re.search(r"\b30\b.*cluster|cluster.*\b30\b", notes)) == (units < 30)


def test_no_clustering_is_offered_where_one_unit_determines_a_coefficient():
    data = panel().with_columns(treated=pl.col("unit") == 3)
    found = found_in(sw.ols("y ~ x + treated", data))
    assert found["within_units"]["verdict"] == "warning"
    assert found["within_units"]["remedy"] == found["durbin_watson"]["remedy"] == ""


def test_no_remedy_hides_a_leverage_of_one(run, tmp_path):
    """HC1 would cut the slope's error to a third."""
    data = {"x": [4] * 9 + [15], "y": [5.1, 6.8, 7.9, 6.2, 8.4, 5.6, 7.3, 6.6, 8.8, 13]}
    pl.DataFrame(data).write_csv(tmp_path / "t.csv")
    printed = run("diagnose", tmp_path / "t.csv").stdout
    assert "leverage" in printed
    assert "HC1" not in printed
    assert found_in(sw.ols("y ~ x", data))["influence"]["verdict"] == "not_applicable"
    assert "too small" in sw.ols("y ~ x", data, vcov="HC1").diagnose().to_text(width=400)


def test_no_sandwich_is_offered_or_trusted_at_a_leverage_of_one():
    data = series(0.6) | {"lone": np.arange(240) == 7}
    data["y"] = data["y"] * np.exp(data["x"] / 2)
    found = found_in(sw.ols("y ~ x + lone", data))
    assert found["white"]["verdict"] == found["durbin_watson"]["verdict"] == "warning"
    assert not any("vcov" in row["remedy"] for row in found.values())
    assert found_in(sw.ols("y ~ x + lone", data, vcov="HC1"))["white"]["verdict"] == "warning"


@pytest.mark.parametrize("formula", ["size + kind + x", "kind + size", "0 + size + kind + x"])
def test_an_aliased_level_is_collinearity(formula):
    rng = np.random.default_rng(0)
    size = np.repeat(["none", "small", "large"], 20)
    kind = np.where(size == "none", "absent", np.tile(["q", "r"], 30))
    data = {"size": size, "kind": kind, "x": rng.normal(size=60), "y": rng.normal(size=60)}
    found = found_in(sw.ols(f"y ~ {formula}", data))
    assert found["vif"]["verdict"] == "warning"
    assert found["condition_index"]["verdict"] != "ok"


def with_values(values, *codes):
    rng = np.random.default_rng(0)
    x = np.append(np.resize(values, 200), codes).astype(float)
    return {"x": rng.permutation(x), "y": rng.normal(size=len(x))}


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (range(1, 6), [99] * 3),
        (range(1, 6), [9] * 12),
        (range(1, 8), [98, 98, 99, 99, 99]),
        (range(18, 66), [99] * 4),
        ([0, 1], [9] * 5),
        (np.linspace(0, 90_000, 200), [-999] * 2),
        (np.linspace(-5, 30, 200), [-999.9] * 150),
        (np.linspace(150, 195, 200), [0] * 6),
        (np.linspace(20, 40, 200), [-1] * 6),
        (np.linspace(0.5, 9.5, 200), [-999, -999, 5000, 5000]),
    ],
)
def test_repeated_far_values_are_named_as_codes_for_missing(values, codes):
    for formula in ("y ~ x", "x ~ y"):
        finding = found_in(sw.ols(formula, with_values(values, *codes)))["missing_codes"]["finding"]
        for code in set(codes):
            assert f"x is {code} in {codes.count(code)} rows" in finding


def test_a_code_shows_through_a_transform():
    assert (
        "missing_codes"
        in sw.ols("y ~ log(x)", with_values(range(1, 9), 999, 999)).diagnose().warnings
    )


@pytest.mark.parametrize(
    "values",
    [
        range(100),
        range(1, 10),
        [0, 1],
        [-1, 1],
        [-1, 0, 1],
        [1, 3, 9],
        [1, 10, 100, 1000],
        [77, 88, 99],
        [9],
    ],
)
def test_ordinary_values_are_no_codes(values):
    assert "missing_codes" not in found_in(sw.ols("y ~ x", with_values(values)))


def test_korean_counts_rows_but_does_not_count_labels():
    data = {"x": np.arange(20.0), "y": np.sin(np.arange(20)) + 30 * (np.arange(20) == 5)}
    assert "6번째 관측값은" in str(sw.ols("y ~ x", data).diagnose("ko"))
    assert "인덱스 5의 관측값은" in str(sw.ols("y ~ x", pd.DataFrame(data)).diagnose("ko"))
