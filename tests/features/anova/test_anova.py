import numpy as np
import pandas as pd
import pytest

import slopewise as sw

COLUMNS = ["term", "df", "sum_sq", "mean_sq", "statistic", "p_value"]


def test_the_textbook_table(examples):
    table = sw.ols(examples / "dose.csv").anova()
    assert table.columns == COLUMNS
    assert table["term"].to_list() == ["regression", "residual", "total"]
    assert table["df"].to_list() == [1, 8, 9]
    np.testing.assert_allclose(table["sum_sq"], [370.9 - 63.653, 63.653, 370.9], atol=1e-3)
    assert table["statistic"][0] == pytest.approx(6.21413**2, rel=1e-5)


def test_terms_are_taken_in_the_order_written(six):
    table = sw.ols("y ~ x + g", pd.DataFrame(six)).anova(type=1)
    assert isinstance(table, pd.DataFrame) and list(table) == COLUMNS
    assert list(table["term"]) == ["x", "g", "residual"]
    np.testing.assert_allclose(table["sum_sq"], [405 / 14, 5 / 21, 25 / 3], rtol=1e-13)


@pytest.mark.parametrize("vcov", ["classical", "HC1"])
@pytest.mark.parametrize("type", [1, 2, 3])
def test_no_base_level_or_coding_changes_the_table(sample, type, vcov):
    """One cell is empty, and it is the base of one coding."""
    kept = ~((sample["g"] == "a") & (sample["h"] == "u"))
    data = {name: column[kept] for name, column in sample.items()}
    first, *others = (
        sw.ols(f"y ~ x * {g} + {g} * h", data, vcov=vcov).anova(type).drop("term")
        for g in ("g", 'C(g, base="b")', "C(g, sum)")
    )
    for other in others:
        np.testing.assert_allclose(other, first, rtol=1e-11)


def test_a_redundant_column_leaves_nothing_to_its_parts(sample):
    fit = sw.ols("y ~ x + z + total + v", {**sample, "total": sample["x"] + sample["z"]})
    assert fit.anova(1)["df"].to_list() == [1, 1, 0, 1, 56]
    assert fit.anova(3)["df"].to_list() == [0, 0, 0, 1, 56]
    assert fit.anova(2)["statistic"][3] == pytest.approx(fit.tvalues["v"] ** 2)
    assert "x, z, total have fewer degrees of freedom" in str(fit.anova_summary(2))


@pytest.mark.parametrize("seed", range(6))
def test_type_2_is_a_difference_of_two_fits(seed):
    """Few rows in many cells leave several empty."""
    random = np.random.default_rng(seed)
    data = {name: random.choice(list("pqrs"), 24) for name in "gh"}
    data |= {"x": 1e6 + random.normal(size=24), "y": random.normal(size=24)}
    table = sw.ols("y ~ x + g * h", data).anova(2)
    pairs = [("g*h", "x + g*h"), ("x + h", "x + g + h"), ("x + g", "x + g + h")]
    for row, pair in zip(table.to_dicts(), [*pairs, ("x + g + h", "x + g*h")]):
        small, large = (sw.ols(f"y ~ {terms}", data) for terms in pair)
        assert row["df"] == small.df_resid - large.df_resid
        gain = small.sigma**2 * small.df_resid - large.sigma**2 * large.df_resid
        assert row["sum_sq"] == pytest.approx(gain, rel=1e-9)


def test_a_frequency_is_a_repeated_row(sample):
    repeated = {name: np.repeat(column, sample["f"]) for name, column in sample.items()}
    counted, plain = sw.ols("y ~ x * g", sample, frequencies="f"), sw.ols("y ~ x * g", repeated)
    np.testing.assert_allclose(counted.anova(3)[:, 1:], plain.anova(3)[:, 1:], rtol=1e-11)
    np.testing.assert_allclose(counted.effect_sizes()[:, 1:4], plain.effect_sizes()[:, 1:4])


def test_a_perfect_fit_has_exact_zeros_and_no_f(six):
    fit = sw.ols("y ~ x + z", {**six, "y": [0.1 + 0.2 * x for x in six["x"]]})
    for type in (1, 2, 3):
        assert fit.anova(type)["sum_sq"][1:].to_list() == [0, 0]
        assert fit.anova(type)["statistic"].is_nan().all()


def test_too_few_clusters_leave_a_note(sample):
    fit = sw.ols("y ~ x + g", sample, cluster="h")
    assert fit.anova(2)["statistic"].is_nan().to_list() == [False, True, True]
    assert "F is undefined for g" in str(fit.anova_summary(2))


@pytest.mark.parametrize(
    "formula", ["y ~ 1", "y ~ 0 + x", "y ~ 0 + g * h", "y ~ g / x + offset(z)", "y ~ x * g + I(x)"]
)
def test_unusual_models_have_every_table(sample, formula):
    fit = sw.ols(formula, sample)
    for type in (None, 1, 2, 3):
        assert "residual" in str(fit.anova_summary(type))
    assert fit.anova(1)["df"].sum() == 60 - ("0 +" not in formula)
    assert len(fit.effect_sizes()) == len(fit.terms) - ("0 +" not in formula)
    assert "VIF" in str(fit.summary(style="thesis"))


@pytest.mark.parametrize("type", [0, 4, "II", True, 2.0])
def test_an_unknown_type_is_refused(six, type):
    with pytest.raises(sw.OptionError, match="type cannot be"):
        sw.ols("y ~ x", six).anova(type)


@pytest.mark.parametrize(("lang", "tolerance"), [("en", "Tolerance"), ("ko", "공차")])
def test_the_thesis_table(six, lang, tolerance):
    lines = str(sw.ols("y ~ x + z", six).summary(lang, style="thesis")).splitlines()
    header = next(line.split() for line in lines if "VIF" in line)
    assert header[1:] == ["B", "SE", "β", "t", "p", tolerance, "VIF"]
    standard = {name: np.divide(six[name], np.std(six[name])) for name in "xyz"}
    row = next(line.split() for line in lines if line.startswith("x "))
    assert row[3] == f"{sw.ols('y ~ x + z', standard).params['x']:.3f}"
    assert row[-2:] == ["0.515", "1.940"]


def test_type_3_on_rows_enough_for_the_fast_path():
    random = np.random.default_rng(7)
    g, h = random.integers(0, 3, (2, 600_000))
    x, noise = random.normal(size=(2, 600_000))
    data = {"g": g, "h": np.where((g == 2) & (h == 2), 0, h), "x": x, "y": x + g + noise}
    fit = sw.ols("y ~ x * C(g) + C(g) * C(h)", data, vcov="HC1")
    assert not fit._fitted.estimate.moments.precise
    table = fit.anova(3)
    assert table["df"].to_list()[:-1] == [1, 1, 1, 2, 3]
    mean_slope = fit.test("x + x:g[1]/3 + x:g[2]/3 = 0")
    assert table["statistic"][0] == pytest.approx(mean_slope.statistic**2, rel=1e-10)


@pytest.mark.parametrize(
    "terms",
    ["{g} / {h}", "0 + {g} * {h}", "0 + {g} + {h}", "x * {g} * {h}", "x:{g} + {g}:{h} + {h}"],
)
@pytest.mark.parametrize("g", ["g", "C(g, sum)"])
def test_type_3_tests_the_coefficients_of_a_sum_coded_fit(sample, terms, g):
    sample["x"] = sample["x"] + 1e9
    fit = sw.ols("y ~ " + terms.format(g=g, h="h"), sample, vcov="HC1")
    summed = sw.ols("y ~ " + terms.format(g="C(g, sum)", h="C(h, sum)"), sample, vcov="HC1")
    for found, span in zip(fit.anova(3)["statistic"], summed._fitted.estimate.design.spans):
        test = summed.test(", ".join(f"`{summed.terms[j]}` = 0" for j in span))
        assert found == pytest.approx(test.statistic ** (2 if len(span) == 1 else 1), rel=1e-9)
