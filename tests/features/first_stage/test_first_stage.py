"""The tests of the instruments, and the features that show them."""

import json
import math

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw

FORMULA = "y ~ x | p ~ z1 + z2"
COVARIANCES = [{}, {"vcov": "HC3"}, {"vcov": "HAC"}, {"cluster": "firm"}]


def sample(strength=1.0, seed=0, direct=0.0, size=200):
    """The true coefficient of p is −2. With `direct`, z2 is not a valid instrument."""
    rng = np.random.default_rng(seed)
    x, z1, z2, shock, noise = rng.normal(size=(5, size))
    p = strength * (z1 + z2 / 2) + x / 2 + shock
    y = 1 + x - 2 * p + 2 * shock + noise + direct * z2
    labels = {"g": rng.choice(list("ab"), size), "firm": rng.integers(40, size=size)}
    return pl.DataFrame({"y": y, "x": x, "p": p, "z1": z1, "z2": z2, **labels})


def statistics(fit, check):
    return fit.first_stage().tidy().filter(pl.col("check") == check)["statistic"].to_numpy()


def shape_of(intervals):
    return tuple(tuple(map(math.isfinite, ends)) for ends in intervals)


@pytest.mark.parametrize("options", [*COVARIANCES, {"cluster": "firm", "vcov": "CR2"}])
def test_the_set_holds_the_values_that_a_regression_does_not_reject(options):
    samples = [sample(), sample(direct=2), sample(0.0, 3), sample(0.1, 1), sample(0.0, 7)]
    shapes = set()
    for data in samples:
        intervals = sw.ols(FORMULA, data, **options).first_stage(alpha=0.1).anderson_rubin
        shapes.add(shape_of(intervals))

        def p_value(value, data=data):
            moved = data.with_columns(u=pl.col("y") - value * pl.col("p"))
            return sw.ols("u ~ x + z1 + z2", moved, **options).test("z1 = 0, z2 = 0").p_value

        for end in filter(math.isfinite, np.ravel(intervals)):
            assert p_value(end) == pytest.approx(0.1, rel=1e-7)
        for value in (-1e6, -2, 0, 3):
            assert any(low < value < high for low, high in intervals) == (p_value(value) > 0.1)
    bounded, disjoint = ((True, True),), ((False, True), (True, False))
    assert shapes >= {(), bounded, disjoint, ((False, False),)}


def test_the_summary_words_each_shape_of_set():
    said = " ".join(
        " ".join(str(sw.ols(FORMULA, data).summary()).split())
        for data in (sample(), sample(direct=2), sample(0.0, 3), sample(0.1, 1))
    )
    assert all(words in said for words in ("is [-", "is empty", "every value", "(−∞, "))


def test_the_conditional_f_sees_instruments_that_are_only_jointly_weak():
    data = sample()
    data = data.with_columns(q=pl.col("p") + np.random.default_rng(1).normal(size=len(data)))
    fit = sw.ols("y ~ x | p + q ~ z1 + z2", data)
    assert statistics(fit, "first_stage_f").min() > 30 > 10 > statistics(fit, "conditional_f").max()
    assert sum("are weak" in note for note in fit.notes) == 2
    with pytest.raises(sw.ModelError, match="exactly one instrumented"):
        _ = fit.first_stage().anderson_rubin


def test_the_effective_f_is_its_definition():
    data = sample()
    first = sw.ols("p ~ x + z1 + z2", data, vcov="HC1")
    z = np.column_stack([sw.ols(f"{name} ~ x", data).resid for name in ("z1", "z2")])
    slopes, covariance = np.asarray(first.params)[2:], np.asarray(first.cov_params())[2:, 2:]
    expected = slopes @ z.T @ z @ slopes / np.trace(covariance @ z.T @ z)
    assert_allclose(statistics(sw.ols(FORMULA, data, vcov="HC1"), "effective_f"), expected, 1e-10)


def test_an_interaction_with_a_dummy_has_a_robust_first_stage():
    data = sample()
    fit = sw.ols("y ~ g | p + p:g ~ z1 + z1:g", data, vcov="HC0")
    alone = sw.ols("p ~ z1", data.filter(pl.col("g") == "b"), vcov="HC0")
    assert_allclose(statistics(fit, "first_stage_f")[1], alone.fvalue, 1e-9)


def test_a_leverage_above_one_is_refused_with_its_cause():
    with pytest.raises(sw.ModelError, match="above 1 at row 96"):
        sw.ols(FORMULA, sample(0.1, 7), vcov="HC3")


def test_too_few_clusters_leave_the_strength_untested():
    fit = sw.ols(FORMULA, sample(), cluster="g")
    assert np.isnan(statistics(fit, "first_stage_f")).all()
    assert any("cannot be tested" in note for note in fit.notes)


@pytest.mark.parametrize("options", COVARIANCES)
def test_a_saved_model_keeps_its_first_stage(options, tmp_path):
    fit = sw.ols(FORMULA, sample(), **options)
    fit.save(tmp_path / "model.json")
    loaded = sw.load(tmp_path / "model.json")
    assert str(loaded.first_stage(alpha=0.2)) == str(fit.first_stage(alpha=0.2))
    assert str(loaded.with_vcov().first_stage()) == str(sw.ols(FORMULA, sample()).first_stage())


def test_a_model_without_instruments_has_no_first_stage():
    with pytest.raises(sw.ModelError, match="no instruments"):
        sw.ols("y ~ x", sample()).first_stage()


def test_the_command_prints_the_first_stage(run, tmp_path):
    sample(0.0, 1).write_csv(path := tmp_path / "data.csv")
    assert "1단계 F" in run("first-stage", path, FORMULA, "--lang", "ko").stdout
    found = json.loads(run("first-stage", path, FORMULA, "--format", "json").stdout)
    assert found["checks"][0]["check"] == "first_stage_f"
    assert found["anderson_rubin"] == [[None, None]]
    assert "Wu-Hausman" in run("fit", path, FORMULA, "--cluster", "firm").stdout


def test_diagnose_tests_the_instruments_and_skips_what_needs_least_squares():
    def verdicts(data):
        return dict(sw.ols(FORMULA, data).diagnose().tidy().select("check", "verdict").rows())

    sound = verdicts(sample())
    assert sound["weak_instruments"] == sound["overidentification"] == "ok"
    assert sound["reset"] == sound["influence"] == sound["durbin_watson"] == "not_applicable"
    assert verdicts(sample(0.05))["weak_instruments"] == "warning"
    assert verdicts(sample(direct=2))["overidentification"] == "warning"


def test_compare_tests_nested_models_by_wald():
    data = sample()
    small, large = (sw.ols(f"y ~ {terms} | p ~ z1 + z2", data) for terms in ("x", "x + g"))
    assert_allclose(sw.compare(small, large).tests()["statistic"], large.tvalues[2] ** 2, 1e-10)
    beside = sw.compare(sw.ols("y ~ p", data), small)
    assert not len(beside.tests()) and "Wu-Hausman" in beside.notes[0]


@pytest.mark.parametrize("options", [*COVARIANCES, {"weights": "firm"}])
@pytest.mark.parametrize(
    "formula", [FORMULA, "y ~ 1 | p ~ z1", "y ~ g | p + x ~ z1 * z2", "y ~ x | firm | p ~ z1 + z2"]
)
def test_explain_works_both_stages_and_agrees_with_the_textbook(formula, options):
    if "firm" in formula and options.get("vcov") == "HC3":  # which has no second computation
        options = {"vcov": "HC1"}
    explanation = sw.ols(formula, sample(), **options).explain()
    checked = explanation.tidy()
    assert {"estimate", "std_error"} <= set(checked["quantity"]) and checked["digits"].min() >= 9
    assert "The first stage" in str(explanation) and "The second stage" in str(explanation)


@pytest.mark.parametrize("formula", [FORMULA, "y ~ 1 | p ~ z1", "y ~ x | firm | p ~ z1 + z2"])
@pytest.mark.parametrize(("lang", "words"), [("en", "Are the instruments"), ("ko", "도구변수")])
def test_the_report_asks_about_the_instruments(formula, lang, words):
    text = sw.ols(formula, sample(), cluster="firm").report(lang=lang).to_text()
    assert words in text and "Anderson-Rubin" in text
    assert "accounts for" not in text and "Analysis of variance" not in text
