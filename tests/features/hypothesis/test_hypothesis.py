import math

import numpy as np
import pytest
from scipy import stats
from support.exact import exact_fit

import slopewise as sw


def test_the_worked_example(examples):
    fit = sw.ols(examples / "dose.csv")
    test = fit.test(f"`{fit.terms[1]}` = 0")
    assert test.statistic == pytest.approx(6.21413, abs=1e-5)
    assert test.interval == pytest.approx((1.723735, 3.757928), abs=1e-6)
    assert (test.df, test.critical) == (8, pytest.approx(2.306004135204167))


@pytest.mark.parametrize(("relation", "sign"), [(">", 1), ("<", -1)])
def test_one_sided_text_is_the_alternative(six, relation, sign):
    fit = sw.ols("y ~ x", six)
    test, t = fit.test(f"x {relation} 1", alpha=0.1), (9 / 7 - 1) / fit.bse["x"]
    assert test.statistic == pytest.approx(t)
    assert test.p_value == pytest.approx(stats.t.sf(sign * t, 4))
    assert test.critical == pytest.approx(sign * stats.t.isf(0.1, 4))
    limit, endless = test.interval[::sign]
    assert endless == sign * math.inf
    assert fit.test(f"x {relation} {limit!r}").p_value == pytest.approx(0.1)


def test_a_tiny_p_value_keeps_its_digits(six):
    six["y"] = [y + 1e6 * x for x, y in zip(six["x"], six["y"])]
    p_value = sw.ols("y ~ x", six).test("x = 0").p_value
    assert p_value / 8.996205295553995e-26 == pytest.approx(1, rel=1e-12)


def test_implied_restrictions_add_no_degrees_of_freedom(sample):
    fit = sw.ols("y ~ x + z + v", sample)
    test = fit.test("0.1*x = 0.3, z = 0.7, x - 3*z = 0.9")
    assert test.df == (2, 56)
    assert test.statistic == pytest.approx(fit.test("x = 3, z = 0.7").statistic, rel=1e-12)
    assert "x - 3*z = 0.9 follows" in test.notes[0]


def test_contradictory_restrictions_are_refused(sample):
    with pytest.raises(sw.ModelError, match="'x = z' contradicts"):
        sw.ols("y ~ x + z", sample).test("x = 0, z = 1, x = z")


def test_only_what_is_estimable_can_be_tested(six):
    fit = sw.ols("y ~ x + z + twice", {**six, "twice": [2 * x for x in six["x"]]})
    for text in ("twice = 0", "x = 0", "z = 0, x + twice = 1"):
        with pytest.raises(sw.ModelError, match=r"not estimable: 'twice' was dropped.* with x"):
            fit.test(text)
    plain = sw.ols("y ~ x + z", six).test("x = 1, z = 0")
    assert fit.test("x + 2*twice = 1, z = 0").statistic == pytest.approx(plain.statistic)
    with pytest.raises(sw.ModelError, match="zero in every row"):
        sw.ols("y ~ x + nil", {**six, "nil": [0] * 6}).test("nil = 0")


def test_too_few_clusters(six):
    fit = sw.ols("y ~ x + z", six, cluster=[0, 0, 0, 1, 1, 1])
    with pytest.raises(sw.ModelError, match="too few clusters"):
        fit.test("x = 0, z = 0")
    assert fit.test("x = 0").p_value == pytest.approx(fit.pvalues["x"])


def test_a_perfect_fit_has_no_statistic(six):
    fit = sw.ols("y ~ x + z", {**six, "y": [0.1 + 0.2 * x for x in six["x"]]})
    for test in (fit.test("z = 0"), fit.test("x = 1, z = 0")):
        assert math.isnan(test.statistic) and math.isnan(test.p_value)
        assert "perfect" in str(test) and "rejected" not in str(test)
    assert fit.test("z = 0").estimate == 0


@pytest.mark.parametrize("vcov", ["classical", "HC3"])
def test_a_joint_test_keeps_its_digits_on_raw_powers(vcov):
    """Powers of the year span what orthogonal polynomials do, so the tests must be the same."""
    random = np.random.default_rng(1)
    data = {"t": np.arange(1990.0, 2020), "z": random.normal(size=30), "y": random.normal(size=30)}
    raw = sw.ols("y ~ t + t^2 + t^3 + t^4 + z", data, vcov=vcov)
    orthogonal = sw.ols("y ~ poly(t, 4) + z", data, vcov=vcov)
    for tested in (slice(0, 5), slice(1, 5), slice(2, 6)):
        ours, right = (
            fit.test(", ".join(f"`{name}` = 0" for name in fit.terms[tested])).statistic
            for fit in (raw, orthogonal)
        )
        assert ours == pytest.approx(right, rel=1e-11)


def test_a_combination_keeps_its_digits_far_from_zero():
    random = np.random.default_rng(2)
    t, y = 1.75e9 + np.arange(20.0), random.normal(size=20)
    right, errors = exact_fit([np.ones(20), t - 1750000007], y)
    test = sw.ols("y ~ t", {"t": t, "y": y}).test("const + 1750000007*t = 0")
    assert (test.estimate, test.std_error) == pytest.approx((right[0], errors[0]), rel=1e-13)


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e160, 1), (1, 1e160), (1e-160, 1e-100)])
@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ 0 + x + z"])
def test_units_do_not_matter(sample, formula, x_unit, y_unit):
    scaled = {**sample, "x": sample["x"] * x_unit, "y": sample["y"] * y_unit}
    fit, plain = sw.ols(formula, scaled), sw.ols(formula, sample)
    for text in ("x = {}", "x = {}, z = 0"):
        statistic = fit.test(text.format(y_unit / x_unit)).statistic
        assert statistic == pytest.approx(plain.test(text.format(1)).statistic, rel=1e-11)
    np.testing.assert_allclose(fit.anova(2)["statistic"], plain.anova(2)["statistic"])
    np.testing.assert_allclose(fit.effect_sizes()[:, 1:4], plain.effect_sizes()[:, 1:4])


@pytest.mark.parametrize("options", [{"alpha": 5}, {"lang": "xx"}, {"hypothesis": [[0, 1]]}])
def test_bad_options(six, options):
    with pytest.raises(sw.OptionError):
        sw.ols("y ~ x", six).test(**{"hypothesis": "x = 0", **options})


def test_a_list_of_restrictions_is_a_joint_test(six):
    fit = sw.ols("y ~ x + z", six)
    assert fit.test(["x = 0", "z = 0"]).statistic == pytest.approx(fit.fvalue)


def test_numbers_that_would_overflow_are_refused(six):
    with pytest.raises(sw.ModelError, match="too large"):
        sw.ols("y ~ x", six).test("1e-300*x = 1e300")
