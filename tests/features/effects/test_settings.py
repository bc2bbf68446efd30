"""The values and cells at which effects are taken, and how much each row counts."""

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.cli.main import main
from slopewise.inference.variables import ColumnSummary

NESTED = {
    "site": [site for site in "PQR" for _ in range(6)],
    "plot": [f"{site}{j}" for site in "PQR" for j in (1, 2) for _ in range(3)],
    "y": [9, 10, 11, 10, 11, 12, 11, 12, 13, 13, 14, 15, 14, 15, 16, 15, 16, 17],
}


def estimates(effects):
    return effects.tidy().select("estimate", "std_error").to_numpy()


def test_nested_levels_with_labels_of_their_own():
    fit = sw.ols("y ~ site / plot", NESTED)
    assert_allclose(fit.means("site").tidy()["estimate"], [10.5, 13, 15.5])
    assert_allclose(fit.anova(3).select("df", "sum_sq", "statistic").row(0), (2, 75, 37.5))
    assert_allclose(fit.slopes("site").tidy()["estimate"], [2.5, 5])
    for names in ("plot", ["site", "plot"]):
        assert_allclose(fit.means(names).tidy()["estimate"], [10, 11, 12, 14, 15, 16])


@pytest.mark.parametrize("terms", ["a / b", "a / b / c + x", "(a / b) * g", "a * g / b"])
def test_nested_labels_change_nothing(terms):
    rng = np.random.default_rng(0)
    levels = {name: rng.choice(list("pqr")[:n], 300) for name, n in zip("abcg", (3, 3, 2, 2))}
    shared = pl.DataFrame({**levels, "x": rng.normal(size=300), "y": rng.normal(size=300)})
    own = shared.with_columns(b=pl.col("a") + pl.col("b")).with_columns(c=pl.col("b") + pl.col("c"))
    right, found = (sw.ols(f"y ~ {terms}", data, vcov="HC1") for data in (shared, own))
    assert_allclose(estimates(found.means("a")), estimates(right.means("a")))
    assert_allclose(estimates(found.means()), estimates(right.means()))
    assert_allclose(sorted(found.params[~np.isnan(found.params)]), sorted(right.params))
    for type in (1, 2, 3):
        assert_allclose(found.anova(type)[:, 1:].to_numpy(), right.anova(type)[:, 1:].to_numpy())


def test_sites_with_different_numbers_of_plots():
    data = pl.DataFrame(NESTED).with_columns(plot=pl.Series(list("aabccc" + "dddddd" + "eeeeef")))
    fit, plots = sw.ols("y ~ site / plot", data), data.group_by("site", "plot").mean()
    for others, rows in (("balanced", plots), ("observed", data)):
        right = rows.group_by("site").agg(pl.mean("y")).sort("site")["y"]
        assert_allclose(fit.means("site", others=others).tidy()["estimate"], right)
    assert fit.anova(3)["df"].to_list() == [2, 3, 12]


@pytest.mark.parametrize("values", [(0, 1), (1, 2), (-0.5, 0.5)])
def test_a_column_of_two_values_is_set_to_those(values):
    rng = np.random.default_rng(0)
    treat, married = np.take(values, rng.random((2, 200)) < [[0.5], [0.17]])
    data = {"treat": treat, "married": married, "y": rng.normal(size=200)}
    fit = sw.ols("y ~ treat * married", data)
    want = fit.params["treat"] + np.array(values) * fit.params["treat:married"]
    assert_allclose(fit.slopes("treat", by="married").tidy()["estimate"], want)
    assert fit.means("treat").tidy()["treat"].to_list() == list(values)
    assert len(fit.means(["treat", "married"]).tidy()) == 4


def test_two_values_in_each_block_may_be_three_in_all():
    low, high = (ColumnSummary(2, start + 0.5, 1, start, start + 1, 2) for start in (0, 1))
    assert low.merged(low).has_two_values
    assert not low.merged(high).has_two_values


def test_averages_say_whether_they_are_weighted(tmp_path):
    rng = np.random.default_rng(0)
    x, y, g = *rng.normal(size=(2, 60)), rng.choice(["a", "b"], 60)
    data = pl.DataFrame({"x": x, "g": g, "y": y, "w": rng.integers(1, 9, 60) + 9 * (x > 0)})
    fit, repeated = (
        sw.ols("y ~ g * x + x^2", data, **{k: "w"}) for k in ("weights", "frequencies")
    )
    for ask in (
        lambda fit, **how: fit.slopes(**how),
        lambda fit, **how: fit.slopes("x", by="g", **how),
        lambda fit, **how: fit.means("g", **how),
        lambda fit, **how: fit.means("g", others="observed", **how),
    ):
        weighted, plain = ask(fit, weighted=True), ask(fit)
        assert_allclose(estimates(weighted)[:, 0], estimates(ask(repeated))[:, 0])
        assert not np.allclose(estimates(weighted), estimates(plain))
        assert "are weighted by w" in " ".join(weighted.notes)
        assert "are unweighted" in " ".join(plain.notes)
    with pytest.raises(sw.OptionError, match="no weights"):
        repeated.slopes(weighted=True)
    data.write_csv(tmp_path / "t.csv")
    arguments = [str(tmp_path / "t.csv"), "y ~ x", "--weights", "w", "--weighted", "--lang", "en"]
    assert "are weighted by w" in CliRunner().invoke(main, ["effects", *arguments]).stdout
