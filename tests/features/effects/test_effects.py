import json
import math
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw

pytestmark = pytest.mark.filterwarnings("error")


def mean_fit(fit, rows, **changes):
    return fit.predict(rows.with_columns(**changes))["fitted"].mean()


@pytest.mark.parametrize(
    "terms",
    [
        "age + age^2 + age^3",
        "poly(age, 4) * sex",
        "poly(log(age), 3, raw=TRUE):tenure",
        "scale(age) * center(tenure) + offset(sqrt(age))",
        "I(tenure / age) + I(age / (1 + tenure)) + I(age^-1.5) + I(2^(age / 30))",
        "log2(age):edu + log10(age):log1p(age) + exp(-age / 20)",
        "0 + sin(age / 9) + cos(age / 7) + abs(tenure - age - 0.05) + I(age^(tenure / 40))",
    ],
)
def test_a_slope_is_the_derivative_of_the_mean_prediction(wages, terms):
    fit = sw.ols(f"wage ~ {terms}", wages)
    at = {k: mean_fit(fit, wages, age=pl.col("age") + k / 100) for k in (-2, -1, 1, 2)}
    right = (8 * (at[1] - at[-1]) - (at[2] - at[-2])) / 0.12
    assert_allclose(fit.slopes("age").tidy()["estimate"], right, rtol=1e-8)


def test_additive_slopes_are_the_coefficients(wages):
    data = wages.with_columns(old=pl.col("age") > 50)
    fit = sw.ols('wage ~ tenure + old + C(edu, base="school") + C(year)', data, cluster="firm")
    found = fit.slopes().tidy()
    assert found["contrast"][:3].to_list() == ["dy/dx", "True - False", "college - school"]
    assert_allclose(found[:, 2:].to_numpy(), fit.tidy()[1:, 1:].to_numpy(), rtol=1e-10)


def test_slopes_at_values_and_by_levels(wages):
    fit = sw.ols("wage ~ age * tenure + age:sex", wages)
    b = dict(zip(fit.terms, np.asarray(fit.params)))
    found = fit.slopes("age", at={"tenure": [1, 10]}, by="sex").tidy()
    for row in found.to_dicts():
        right = b["age"] + b["age:tenure"] * row["tenure"] + b["age:sex[M]"] * (row["sex"] == "M")
        assert_allclose(row["estimate"], right)
    assert len(found) == 4
    means = wages.group_by("sex").agg(pl.col("tenure").mean()).sort("sex")["tenure"].to_numpy()
    right = b["age"] + b["age:tenure"] * means + [0, b["age:sex[M]"]]
    assert_allclose(fit.slopes("age", by="sex").tidy()["estimate"], right)
    typical = wages["tenure"].mean() + wages["tenure"].std() * np.array([-1, 0, 1])
    assert_allclose(fit.slopes("age", by="tenure").tidy()["tenure"], typical.clip(0))


def test_a_column_that_is_both_factor_and_number(wages):
    data = wages.with_columns(old=pl.col("age") > 50)
    fit = sw.ols("wage ~ C(f) + f:tenure + old * sex + I(old * age)", data)
    right = [mean_fit(fit, data, f=pl.lit(level)) for level in sorted(set(data["f"]))]
    assert_allclose(fit.means("f", others="observed").tidy()["estimate"], right)
    grid = pl.DataFrame({"age": [data["age"].mean()], "tenure": data["tenure"].mean()})
    for name in ("f", "old"):
        grid = grid.join(data.select(name).unique(), how="cross")
    right = [mean_fit(fit, grid, sex=pl.lit(level)) for level in "FM"]
    assert_allclose(fit.means("sex").tidy()["estimate"], right)
    step = mean_fit(fit, data, old=pl.lit(True)) - mean_fit(fit, data, old=pl.lit(False))
    assert_allclose(fit.slopes("old").tidy()["estimate"], step)
    assert fit.slopes("age", by="old").tidy()["old"].to_list() == [False, True]


def test_a_frequency_is_a_repeated_row(wages):
    formula, repeated = "wage ~ age^2 * sex", wages[np.repeat(np.arange(len(wages)), wages["f"])]
    one, other = sw.ols(formula, wages, frequencies="f"), sw.ols(formula, repeated)
    for ask in (lambda fit: fit.slopes(), lambda fit: fit.means("sex")):
        assert_allclose(ask(one).tidy()[:, -4:].to_numpy(), ask(other).tidy()[:, -4:].to_numpy())


def test_many_blocks_agree_with_one(wages):
    formula = "wage ~ log(age) * edu + sex"
    one, many = sw.ols(formula, wages), sw.ols(formula, pl.concat([wages] * 700).sort("edu"))
    for ask in (lambda fit: fit.slopes(by="edu"), lambda fit: fit.means("sex")):
        assert_allclose(ask(many).tidy()["estimate"], ask(one).tidy()["estimate"], rtol=1e-9)


def test_dates(six):
    fit = sw.ols("y ~ day + g", {**six, "day": [date(2024, 1, day) for day in six["x"]]})
    means = fit.means("day", at={"day": ["2024-01-02", date(2024, 1, 5)]})
    assert means.tidy()["day"].to_list() == [datetime(2024, 1, 2), datetime(2024, 1, 5)]
    assert_allclose(means.tidy()["estimate"], [8 / 3, 19 / 3])
    assert "2024-01-02" in str(means)
    assert "2024-01-03 12:00" in str(fit.means("g"))
    assert fit.means("day").plot().axes[0].get_xlabel() == "day"


def test_what_cannot_be_estimated_is_missing_with_a_note(six):
    for unit in (1, 1e18):
        x = unit * np.array(six["x"], float)
        slopes = sw.ols("y ~ x + x2 + z", {**six, "x": x, "x2": 2 * x}).slopes()
        assert slopes.tidy()["estimate"].is_nan().to_list() == [True, True, False]
        assert "Not estimable" in slopes.notes[0]
    cells = {"g": list("aabaab"), "h": list("uvuuvu"), "y": six["y"]}
    assert_allclose(sw.ols("y ~ g * h", cells).means("g").tidy()["estimate"], [3.75, math.nan])
    assert "vertical" in sw.ols("y ~ sqrt(x - 1)", six).slopes().notes[0]
    assert "jumps" in sw.ols("y ~ x + I(x > 3)", six).slopes().notes[0]
    assert "outside" in sw.ols("y ~ x", six).means(at={"x": 70}).notes[0]


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda fit: fit.slopes("y"), "right of the formula"),
        (lambda fit: fit.slopes("z"), "no slope"),
        (lambda fit: fit.slopes(3), "variables cannot be"),
        (lambda fit: fit.means(at={"g": "d"}), "no level 'd'"),
        (lambda fit: fit.means(at={"x": "many"}), "finite numbers"),
        (lambda fit: fit.means(at={"x": []}), "no values"),
        (lambda fit: fit.means("g", others="mean"), "others"),
        (lambda fit: fit.means("g", at={"x": range(2000)}), "limit"),
    ],
)
def test_refusals(six, ask, words):
    with pytest.raises(sw.SlopewiseError, match=words):
        ask(sw.ols("y ~ x + g + I(z > 3)", six))


@pytest.mark.parametrize(("lang", "title"), [("en", "Adjusted means"), ("ko", "조정평균")])
def test_plots_show_the_estimates(wages, lang, title):
    fit = sw.ols("wage ~ age^2 + age * sex + edu", wages)
    means = fit.means(["edu", "sex"], lang=lang)
    (ax,) = means.plot().axes
    assert title in ax.get_title("left")
    assert title in str(means)
    assert_allclose(ax.lines[1].get_ydata(), means.tidy().filter(sex="M")["estimate"])
    x, y = (
        fit.slopes("age", at={"age": [20, 30, 40, 60]}, lang=lang)
        .plot()
        .axes[0]
        .lines[0]
        .get_data()
    )
    assert len(x) > 20
    assert_allclose(np.diff(y) / np.diff(x), 2 * fit.params[1])
    assert len(fit.slopes(by="sex", lang=lang).plot().axes) == 3
    assert len(fit.slopes(lang=lang).plot().axes[0].get_yticklabels()) == 4


def test_the_command(run, examples, tmp_path):
    words = "effects", examples / "boston.csv", "MEDV ~ RM + RM^2 + C(CHAS)"
    picture = tmp_path / "slopes.png"
    result = run(*words, "--slopes", "RM", "--at", "RM=5,7", "--format", "json", "--plot", picture)
    b = sw.ols(words[2], words[1]).params
    found = [row["estimate"] for row in json.loads(result.stdout)["effects"]]
    assert_allclose(found, [b[1] + 10 * b[2], b[1] + 14 * b[2]])
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert "조정평균" in run(*words, "--means", "CHAS", "--lang", "ko").stdout
    assert run(*words, "--means", "CHAS", "--format", "csv").stdout.startswith("CHAS,estimate")
    assert "--at cannot be" in run(*words, "--at", "RM").stderr
    assert "for slopes" in run(*words, "--means", "CHAS", "--by", "RM").stderr


@pytest.mark.parametrize("cut", ["cut(x, c(-Inf, 3, 6, Inf))", "cut(x, 3, right=FALSE)"])
def test_a_cut_has_a_contrast_for_each_later_interval(cut):
    data = {"x": np.arange(12.0), "y": np.random.default_rng(0).normal(size=12)}
    fit = sw.ols(f"y ~ {cut}", data)
    slopes = fit.slopes().tidy()
    assert slopes["estimate"].to_list() == pytest.approx(fit.params.tolist()[1:])
    assert slopes["std_error"].to_list() == pytest.approx(fit.bse.tolist()[1:])
    assert slopes["contrast"][0].partition(" - ")[0] in fit.terms[1]


def test_means_with_more_predictors_than_an_array_has_axes():
    values = np.random.default_rng(0).normal(size=(200, 71))
    means = sw.ols(x=values[:, 1:], y=values[:, 0]).means().tidy()
    assert np.allclose(means["estimate"].to_list(), [values[:, 0].mean()])
