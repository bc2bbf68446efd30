import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.cli.main import main

REFERENCE = Path(__file__).parents[2] / "reference"
R = json.loads((REFERENCE / "moderation.json").read_text())
AIR, CARS = str(REFERENCE / "data/air.csv"), str(REFERENCE / "data/cars.csv")


@pytest.mark.parametrize("case", R["pairs"], ids=lambda case: case["adjust"] + case["vcov"])
def test_pairs_agree_with_emmeans(case):
    fit = sw.ols("ozone ~ C(month) + wind", AIR, vcov=case["vcov"])
    table = fit.means("month").pairs(adjust=case["adjust"]).tidy()
    table = table[[table["contrast"].to_list().index(each) for each in case["contrast"]]]
    for name in ("estimate", "std_error", "p_value", "conf_low", "conf_high"):
        is_tukey = case["adjust"] == "tukey" and name not in ("estimate", "std_error")
        assert_allclose(table[name], case[name], rtol=1e-7, atol=1e-5 * is_tukey)


@pytest.mark.parametrize(("means", "df"), [(3, 1), (3, 2.5), (10, 7), (100, 3), (100, 5000)])
def test_the_studentised_range_agrees_with_scipy(means, df):
    from scipy.stats import studentized_range

    from slopewise.inference.studentised_range import range_tail

    q = np.array([0.5, 3.0, 6.0, 20.0])
    assert_allclose(range_tail(q, means, df), studentized_range.sf(q, means, df), atol=1e-6)


def test_tukey_counts_only_the_means_that_were_compared():
    warp = pl.read_csv(REFERENCE / "data/warp.csv").filter(
        (pl.col("wool") != "A") | (pl.col("tension") != "L")
    )
    crossed = sw.ols("breaks ~ wool * tension", warp).means(["wool", "tension"]).pairs()
    cells = warp.with_columns(cell=pl.col("wool") + pl.col("tension"))
    expected = sw.ols("breaks ~ cell", cells).means("cell").pairs().tidy()["p_value"]
    assert_allclose(crossed.tidy()["p_value"].fill_nan(None).drop_nulls(), expected, rtol=1e-8)
    assert "for 5 means" in crossed.notes[0]


def test_means_on_the_original_scale():
    means = sw.ols("log(ozone) ~ C(month) + wind", AIR).means("month", scale="original")
    table, case = means.tidy(), R["original"]
    assert_allclose(table["back_transformed"], case["response"], rtol=1e-9)
    for name in ("std_error", "conf_low", "conf_high"):
        assert_allclose(table[name] / case["smearing"], case[name], rtol=1e-9)
    assert_allclose(table["estimate"] / case["smearing"], case["response"], rtol=1e-9)
    assert str(means).startswith("Adjusted means of ozone")


def test_slopes_have_no_pairs():
    with pytest.raises(sw.ModelError, match="adjusted means"):
        sw.ols("ozone ~ wind + temp", AIR).slopes().pairs()


def test_the_command_compares_pairs():
    words = ["effects", AIR, "ozone ~ C(month)", "--means", "month", "--pairs", "--lang", "ko"]
    assert "Bonferroni" in CliRunner().invoke(main, [*words, "--adjust", "holm"]).output


def test_codes_that_were_fitted_as_a_number_are_not_passed_off_as_groups():
    number, factor = (sw.ols(f"ozone ~ {x} + wind", AIR) for x in ("month", "C(month)"))
    assert number.means("month").tidy()["month"].to_list() == [5, 6, 7, 8, 9]
    assert "write C(month)" in number.means("month").pairs().notes[1]
    assert "write C(" not in str(factor.means("month").pairs())
