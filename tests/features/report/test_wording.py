import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support.awkward import CASES, awkward_fit, columns

import slopewise as sw
from slopewise.language.catalogue import catalogue
from slopewise.present.document import Figure, Heading


def findings(fit, **options):
    text = fit.report(derivation=False, **options).to_text(width=2000)
    return text[: text.index("\nPlots")]


@pytest.fixture(scope="module")
def data():
    return pd.DataFrame(columns())


def test_boston_is_answered_first_in_words(examples):
    fit = sw.ols("MEDV ~ RM", examples / "boston.csv")
    text = findings(fit, at=7)
    for phrase in ("Yes.", "9.102 higher", "8.279 to 9.925", "48.4%", "r = 0.695", "MEDV of 29.04"):
        assert phrase in text
    blocks = fit.report()._document().blocks
    sections = [each.text for each in blocks if isinstance(each, Heading) and each.level == 1]
    assert sections == ["Findings", "Plots", "Tables", "Assumptions", "Derivation"]


def test_no_significance_is_not_taken_for_no_relation(data):
    text = findings(sw.ols("y ~ day", data))
    assert "do not show a relation" in text and "does not prove" in text
    assert "one day later" in text and "direction is uncertain" in text


def test_logarithms_are_read_as_percentages_and_turned_back(data):
    text = findings(sw.ols("log(y) ~ log(x)", data), at={"x": 5})
    fit = smf.ols("np.log(y) ~ np.log(x)", data).fit()
    found = fit.get_prediction(pd.DataFrame({"x": [5]})).summary_frame().iloc[0]
    mean = np.exp(found["mean"] + fit.resid).mean()
    low, high = np.exp(found[["obs_ci_lower", "obs_ci_upper"]])
    assert (
        f"10% higher, y is on average {100 * (1.1 ** fit.params.iloc[1] - 1):.3g}% higher" in text
    )
    assert f"mean y of {mean:.2f}" in text and f"between {low:.2f} and {high:.2f}" in text


@pytest.mark.parametrize(("term", "base"), [("g", "east"), ('C(g, base="north")', "north")])
def test_a_level_is_compared_with_the_base(data, term, base):
    means = data.groupby("g").y.mean()
    gap = means[base] - means["south"]
    sentence = f"Where g is south, y is on average {gap:.3f} lower than where it is {base}."
    assert sentence in findings(sw.ols(f"y ~ {term}", data), alpha=0.2)


@pytest.mark.parametrize("terms", ["x + x^2", "poly(x, 2)", 'C(g, "sum")', "x + twice"])
def test_a_coefficient_that_means_nothing_alone_is_not_read_out(data, terms):
    assert "on average" not in findings(sw.ols(f"y ~ {terms}", data))


def test_robust_errors_no_intercept_and_extrapolation_are_flagged(data):
    text = findings(sw.ols("y ~ 0 + x", data, vcov="HC3"), at=50)
    for phrase in ("robust standard errors", "uncentred", "add an intercept", "outside the range"):
        assert phrase in text
    assert "Yes." not in text


@pytest.mark.parametrize("case", CASES)
def test_an_awkward_fit_is_reported_without_an_undefined_finding(case):
    fit = awkward_fit(case)
    assert not re.search(r"\b(nan|inf)\b", findings(fit), re.IGNORECASE)
    report = fit.report(lang="ko")
    assert "풀이 과정" in report.to_text()
    if case in ("dropped", "perfect", "mean", "constant predictor", "leverage of one"):
        figures = [each for each in report._document().blocks if isinstance(each, Figure)]
        assert all(each.draw().axes for each in figures)


@pytest.mark.parametrize(
    ("lang", "barred"),
    [("en", r"\bcaus|accept|effect|impact|leads to|increases"), ("ko", "영향|원인|채택합|채택됩")],
)
def test_no_sentence_claims_a_cause_or_accepts_a_null(lang, barred):
    sentences = [*catalogue(lang, "report").values(), *catalogue(lang, "plots").values()]
    assert [each for each in sentences if re.search(barred, each)] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": {"z": 1}}, "predictors are: x, g"),
        ({"at": {"g": "west"}}, "no level 'west'"),
        ({"at": 3}, "Name each predictor"),
        ({"path": "report.pdf"}, "End it with one of"),
        ({"lang": "fr"}, "'en', 'ko'"),
    ],
)
def test_a_bad_request_says_what_to_do(data, options, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        sw.ols("y ~ x + g", data).report(**options)


@pytest.mark.parametrize(
    ("x", "y", "lang", "sentence"),
    [
        (
            "복용량(mg)",
            "지속기간(일)",
            "ko",
            "복용량이 1mg 많으면 지속기간이 평균 2.741일 늘어나는 경향이",
        ),
        ("둘레(인치)", "부피(ft3)", "ko", "둘레가 1인치 증가하면 부피가 평균 2.741ft3 증가하는"),
        ("키(cm)", "비율(%)", "ko", "키가 1cm 증가하면 비율이 평균 2.741%p 증가하는"),
        (
            "점수(사전)",
            "점수(2024)",
            "ko",
            "점수(사전)가 1만큼 증가하면 점수(2024)가 평균 2.741만큼",
        ),
        ("age (years)", "stay [days]", "en", "age is 1 year higher, stay is on average 2.741 days"),
    ],
)
def test_a_unit_in_brackets_goes_with_the_numbers(examples, x, y, lang, sentence):
    data = pd.read_csv(examples / "dose.csv").set_axis([x, y], axis=1)
    report = sw.ols(f"`{y}` ~ `{x}`", data).report(lang=lang, derivation=False)
    assert sentence in report.to_text(width=2000)


@pytest.mark.parametrize("area", ["report", "explain", "phrases"])
def test_no_korean_particle_is_fixed_after_a_field(area):
    fixed = re.compile(r"(?<!\})\}\$?(은|는|이|가|을|를|과|와|으로|로)(?![가-힣])")
    assert [each for each in catalogue("ko", area).values() if fixed.search(each)] == []


def test_no_template_shows_through_in_korean(data):
    text = (
        sw.ols("y ~ 성별", data.assign(성별=np.where(data.yes, "남", "여"))).explain("ko").to_text()
    )
    assert "종속변수는 y입니다" in text and "클수록" not in text


@pytest.mark.parametrize("terms", ["x * z", "g * yes", "x * g + z", "x * z * g", "day * g * yes"])
def test_an_interaction_is_drawn_with_a_line_for_each_value(data, terms):
    blocks = sw.ols(f"y ~ {terms}", data).report(derivation=False)._document().blocks
    (figure,) = (b for b in blocks if isinstance(b, Figure) and "interaction" in b.caption)
    axes = figure.draw().axes
    assert len(axes) == {"x * z * g": 3, "day * g * yes": 2}.get(terms, 1)
    assert {len(ax.lines) for ax in axes} == {2 if terms == "g * yes" else 3}


def test_simple_slopes_agree_with_a_fit_centred_at_each_value(data):
    text = findings(sw.ols("y ~ x * z", data, vcov="HC3"))
    rows = re.findall(r"\n(\S+) +ŷ = .* x +(\S+) +(\S+) to (\S+)", text)
    assert len(rows) == 3
    for at, *shown in rows:
        fit = smf.ols("y ~ x * z", data.assign(z=data.z - float(at))).fit(
            cov_type="HC3", use_t=True
        )
        wanted = [fit.params["x"], *fit.conf_int().loc["x"]]
        assert [*map(float, shown)] == pytest.approx(wanted, rel=5e-4)


@pytest.mark.parametrize("variable", ["I(x / k)", "I(1 / x)"])
def test_a_derived_variable_has_each_groups_slope_in_itself(data, variable):
    text = findings(sw.ols(f"y ~ {variable} * g", data))
    assert "itself depends" not in text
    for name, rows in data.groupby("g"):
        intercept, slope = smf.ols(f"y ~ {variable}", rows).fit().params
        line = re.search(rf"\n{name} +ŷ = (\S+) (.) (\S+) {re.escape(variable)}", text)
        shown = [float(each.replace("−", "-")) for each in (line[1], line[2] + line[3])]
        assert shown == pytest.approx([intercept, slope], rel=5e-4)


def test_a_dropped_interaction_leaves_its_terms_to_be_judged(data):
    assert "x is significant" in findings(sw.ols("y ~ x * lone", data))


def test_a_groups_predictions_stay_within_its_own_range(data):
    apart = data.assign(x=data.x + 20 * (data.g != "north"))
    table = findings(sw.ols("y ~ x * g", apart.assign(y=apart.x + data.z))).split("mean y  ")[1]
    shown = [*map(float, re.findall(r"\n([\d.]+) ", table))]
    assert "g = north" in table and len(shown) == 5 and max(shown) < 9
