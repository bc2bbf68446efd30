"""An absorbed fit is the fit with dummies, in all that it reports."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.cli.main import main
from slopewise.estimators.absorbed import leverage


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(5)
    firm, year = np.divmod(np.flatnonzero(np.arange(280) % 11), 7)
    x, z, noise = rng.normal(size=(3, len(firm)))
    x += np.sin(firm) + year / 3
    return pd.DataFrame(
        {
            "y": x - z + x * z / 4 + np.cos(firm) + year / 5 + noise,
            "x": x,
            "z": z,
            "g": rng.choice(list("abc"), len(firm)),
            "firm": [f"f{each:02}" for each in firm],
            "state": firm // 8,
            "year": year + 2000,
            "town": rng.integers(6, size=len(firm)),
            "w": rng.uniform(0.2, 3, len(firm)),
            "count": rng.integers(1, 4, len(firm)),
        }
    )


def both(terms, effects, data, **options):
    dummies = " + ".join(":".join(f"C({n})" for n in each.split(":")) for each in effects)
    absorbed = sw.ols(f"y ~ {terms} | {' + '.join(effects)}", data, **options)
    return absorbed, sw.ols(f"y ~ {dummies} + {terms}", data, **options)


def assert_as_dummies(absorbed, dummies):
    for name in ("params", "bse"):
        expected = [getattr(dummies, name)[term] for term in absorbed.terms]
        assert_allclose(getattr(absorbed, name), expected, 1e-10)
    for name in ("nobs", "df_resid", "rsquared", "rsquared_adj", "sigma", "llf", "aic", "bic"):
        assert_allclose(getattr(absorbed, name), getattr(dummies, name), 1e-10, err_msg=name)
    assert_allclose(absorbed.resid, dummies.resid, atol=1e-10)


EFFECTS = [["firm"], ["year", "firm"], ["firm", "year", "town"], ["firm", "state:year"]]
WEIGHTS = [{}, {"weights": "w", "frequencies": "count"}]


@pytest.mark.parametrize("effects", EFFECTS, ids="+".join)
@pytest.mark.parametrize("weights", WEIGHTS, ids=["plain", "weighted"])
@pytest.mark.parametrize("vcov", ["classical", "HC1", "HC2", "HC3"])
def test_it_is_the_fit_with_dummies(data, effects, weights, vcov):
    assert_as_dummies(*both("x * g + z", effects, data, vcov=vcov, **weights))


def test_newey_west_is_as_with_dummies(data):
    assert_as_dummies(*both("x + z", ["firm", "year"], data, vcov="HAC", lags=2))


def test_tests_and_slopes_are_as_with_dummies(data):
    absorbed, dummies = both("x * z + x * g", ["firm", "year"], data, vcov="HC1")
    for question in ({"hypothesis": "x = z"}, {"terms": ["g", "x:g"]}):
        assert_allclose(absorbed.test(**question).p_value, dummies.test(**question).p_value, 1e-9)
    ours, theirs = (fit.slopes(["x", "z", "g"]).tidy() for fit in (absorbed, dummies))
    assert_allclose(ours[["estimate", "std_error"]], theirs[["estimate", "std_error"]], 1e-9)


def test_leverage_is_refused_where_it_is_not_exact(data, monkeypatch):
    monkeypatch.setattr(leverage, "MOST_LEVELS", 5)
    with pytest.raises(sw.ModelError, match="HC1 or clustered"):
        sw.ols("y ~ x | firm + year", data, vcov="HC3")


def test_a_row_that_bridges_two_sets_has_a_leverage_of_one(data):
    apart = data.assign(year=data.year + 10 * (data.state > 1))
    apart.loc[0, "year"] += 10
    with pytest.raises(sw.ModelError, match="leverage is 1"):
        sw.ols("y ~ x | firm + year", apart, vcov="HC2")


def test_the_effects_are_the_dummies_coefficients(data):
    absorbed, dummies = both("x + g", ["firm", "year"], data, weights="w")
    for effect, level, estimate in absorbed.fixed_effects().itertuples(index=False):
        expected = dict(dummies.params).get(f"{effect}[{level}]", 0.0)
        assert_allclose(estimate, expected + (effect == "firm") * dummies.params["const"], 0, 1e-10)
    assert len(absorbed.fixed_effects()) == 40 + 7


@pytest.mark.parametrize("effects", EFFECTS, ids="+".join)
def test_predictions_are_as_with_dummies(data, effects, tmp_path):
    absorbed, dummies = both("x * g + offset(z)", effects, data, weights="w")
    new = data.sample(30, random_state=0).assign(x=np.linspace(-9, 9, 30)).drop(columns="y")
    new.iloc[0, new.columns.get_loc("firm")] = None
    new.to_csv(tmp_path / "new.csv", index=False)
    absorbed.save(tmp_path / "model.json")
    expected = dummies.predict(new)
    assert_allclose(absorbed.predict(new)["fitted"], expected["fitted"], 1e-9)
    saved = sw.load(tmp_path / "model.json")
    assert_allclose(saved.predict(tmp_path / "new.csv")["fitted"], expected["fitted"], 1e-9)
    assert_allclose(saved.fixed_effects()["estimate"], absorbed.fixed_effects()["estimate"])
    assert_allclose(absorbed.predict()["fitted"], absorbed.fittedvalues, 1e-9)


def test_rows_that_cannot_be_predicted(data):
    apart = data.assign(year=data.year + 10 * (data.state > 1))
    fit = sw.ols("y ~ x + state | firm + year", apart)
    rows = {"x": 1, "firm": "f00", "year": [2001, 2011, 2001], "state": [0, 0, 1]}
    with pytest.warns(UserWarning, match="2 rows"):
        assert fit.predict(rows)["fitted"].isna().tolist() == [False, True, True]
    with pytest.raises(sw.DataError, match="'firm' is 'new' at row 1"):
        fit.predict({**rows, "firm": "new"})
    with pytest.raises(sw.ModelError, match="standard errors of the absorbed effects"):
        fit.predict(rows, interval="prediction")


def test_singletons_go_again_and_again(data):
    """Each row of the tail is alone only once the next has gone. The last has a new level of g."""
    tail = data[:4].assign(firm=["a", "a", "b", "b"], year=[2000, 1, 1, 2], g=list("abcA"), y=1e9)
    whole = pd.concat([tail, data], ignore_index=True)
    fit = sw.ols("y ~ x + g | firm + year", whole, weights="w")
    assert_as_dummies(fit, both("x + g", ["firm", "year"], data, weights="w")[1])
    assert any(note.startswith("4 rows were left out as singletons") for note in fit.notes)
    assert fit.resid.index.equals(whole.index[4:])
    assert sw.ols("y ~ x | firm", whole[3:], frequencies=[2] * (len(data) + 1)).notes == []
    with pytest.raises(sw.ModelError, match="Every row is alone"):
        sw.ols("y ~ x | firm:year", data)


@pytest.mark.parametrize("effects", [["firm"], ["firm", "year"]], ids="+".join)
def test_a_wild_value_in_a_singleton_does_no_harm(data, effects):
    whole = pd.concat([data[:1].assign(firm="alone", x=9e99, y=-1e30), data], ignore_index=True)
    fit = sw.ols(f"y ~ x + z | {' + '.join(effects)}", whole)
    assert_as_dummies(fit, both("x + z", effects, data)[1])


@pytest.mark.parametrize("column", ["state * 1e6", "state / 3 + year / 7", "exp(year / 300)"])
def test_a_column_that_the_effects_determine_is_dropped(data, column):
    fit = sw.ols(f"y ~ I({column}) + x | firm + year", data, weights="w")
    expected = sw.ols("y ~ x | firm + year", data, weights="w")
    assert_allclose(fit.params, [np.nan, expected.params["x"]], 1e-10)
    assert any("the absorbed effects determine it" in note for note in fit.notes)


def test_an_event_study_drops_the_base_that_it_names(data):
    events = data.assign(treated=1 * (data.state > 2))
    fit = sw.ols("y ~ treated:C(year, base=2002) | firm + year", events)
    assert [term for term in fit.terms if np.isnan(fit.params[term])] == ["treated:year[2002]"]


@pytest.mark.parametrize("cluster", ["firm", "state"])
def test_a_nested_effect_is_not_counted_in_clustered_errors(data, cluster):
    absorbed, dummies = both("x", ["firm", "year"], data, cluster=cluster)
    ratio = (absorbed.nobs - 1 - 7) / absorbed.df_resid
    assert_allclose(dummies.bse["x"] ** 2, absorbed.bse["x"] ** 2 * ratio, 1e-10)


def test_labels_match_by_name_across_files(data, tmp_path):
    """The same firms come as whole numbers, as floats, and as text."""
    numbered = data.assign(firm=data.firm.str[1:].astype(int) * 10**10).sample(
        frac=1, random_state=1
    )
    expected = sw.ols("y ~ x | firm + year", numbered, cluster="firm")
    mixed = numbered.firm.astype(object)
    mixed.iloc[::2] = mixed.iloc[::2].map(str)
    for at, kind in enumerate([int, float, int]):
        numbered[at::3].astype({"firm": kind}).to_csv(tmp_path / f"{at}.csv", index=False)
    for source in (tmp_path / "*.csv", numbered.assign(firm=mixed)):
        assert_allclose(sw.ols("y ~ x | firm + year", source, cluster="firm").bse, expected.bse)


def test_two_spellings_of_a_name_are_one_level(data):
    names = np.where(data.index % 2, "\ud55c", "\u1112\u1161\u11ab") + data.firm
    fit = sw.ols("y ~ x | firm", data.assign(firm=names), cluster="firm")
    assert_allclose(fit.bse, sw.ols("y ~ x | firm", data, cluster="firm").bse)


def test_a_comparison_tests_effects_as_it_would_dummies(data):
    pooled = sw.ols("y ~ x", data)
    pairs = [both(*model, data) for model in (("x", ["firm"]), ("x + z", ["firm", "year"]))]
    pairs.append(both("x + z + g", ["firm", "year"], data))
    ours, theirs = (sw.compare(pooled, *fits) for fits in zip(*pairs))
    assert_allclose(
        ours.tests().select_dtypes("number"), theirs.tests().select_dtypes("number"), 1e-9
    )
    assert "year fixed effects" in str(ours) and "Within R²" in str(ours)
    robust = sw.compare(pooled, pairs[0][0].with_vcov("HC1"))
    assert "absorb different effects" in str(robust)


def test_a_comparison_can_leave_out_the_singletons_of_one_model(data):
    whole = pd.concat([data[:1].assign(firm="alone"), data], ignore_index=True)
    fits = sw.ols("y ~ x", whole), sw.ols("y ~ x | firm", whole)
    assert "and singletons can both" in str(sw.compare(*fits))
    expected = sw.compare(sw.ols("y ~ x", data), sw.ols("y ~ x + C(firm)", data)).tests()
    assert_allclose(sw.compare(*fits, common_rows=True).tests()["statistic"], expected["statistic"])


def test_the_summary_in_both_languages(data):
    fit = sw.ols("y ~ x | firm + year", data)
    assert "firm (40 levels), year (7 levels)" in str(fit) and "uncentred" not in str(fit)
    assert "firm(수준 40개)" in str(fit.summary(lang="ko"))
    assert "firm 고정효과" in str(fit.summary(lang="ko", style="thesis"))
    demeaned = sw.ols("y ~ C(firm) + C(year)", data).resid
    assert_allclose(fit.rsquared_within, 1 - (fit.resid**2).sum() / (demeaned**2).sum())


def test_the_command_line(data, tmp_path):
    file, effects = str(tmp_path / "panel.csv"), str(tmp_path / "effects.csv")
    data.to_csv(file, index=False)
    arguments = ["fit", file, "y ~ x | firm", "--cluster", "firm", "--fixed-effects", effects]
    assert "Within R²" in CliRunner().invoke(main, arguments).output
    expected = sw.ols("y ~ x | firm", data).fixed_effects()
    assert_allclose(pd.read_csv(effects)["estimate"], expected["estimate"])


def test_what_cannot_absorb_says_so(data):
    with pytest.raises(sw.ModelError, match="ols_by cannot absorb"):
        sw.ols_by("y ~ x | firm", data, "state")
    with pytest.raises(sw.ModelError, match="rolling cannot absorb"):
        sw.rolling("y ~ x | firm", data, 20)
    with pytest.raises(sw.ModelError, match="needs a model with absorbed effects"):
        sw.ols("y ~ x", data).fixed_effects()
    many = {"y": np.arange(12_000.0), "x": np.ones(12_000), "id": np.arange(12_000) // 2}
    with pytest.raises(sw.LimitError, match=r"y ~ x \| id"):
        sw.ols("y ~ x + C(id)", many)


@pytest.mark.parametrize("formula", ["y ~ x + state | state + town", "y ~ x | half"])
def test_effects_that_look_like_instruments_get_a_note(data, formula):
    data = data.assign(half=data["town"] / 2)
    assert "If you meant instruments" in " ".join(sw.ols(formula, data).notes)
    assert not sw.ols("y ~ x | state + town", data).notes


def test_too_few_rows_are_traced_to_the_singletons(data):
    data = data.assign(pair=np.maximum(np.arange(len(data)), 1))
    with pytest.raises(sw.ModelError, match=f"{len(data) - 2} rows were left out for being alone"):
        sw.ols("y ~ x | pair", data)


def test_newey_west_with_no_time_says_that_a_panel_needs_one(data):
    assert "as one series" in " ".join(sw.ols("y ~ x | firm", data, vcov="HAC").notes)
    assert not sw.ols("y ~ x | firm", data, vcov="HAC", time="year", unit="firm").notes


def test_effects_alone_have_no_coefficient_to_show(data):
    fit = sw.ols("y ~ 1 | firm", data)
    for ask in (fit.explain, lambda: fit.plot("t"), lambda: fit.plot("coefficients")):
        with pytest.raises(sw.ModelError, match="needs a coefficient"):
            ask()


def test_a_diagnosis_from_few_checks_says_how_few(data):
    result = sw.ols("y ~ x + z + x:z | firm + year", data, time="year", unit="firm").diagnose()
    skipped = (result.tidy()["verdict"] == "not_applicable").sum()
    assert f"but {skipped} of the {len(result.tidy())} do not apply" in str(result)


@pytest.mark.parametrize(("call", "ours"), [("l(x, 1)", "lag"), ("i(year, x, ref=2003)", "base")])
def test_functions_of_fixest_are_translated(data, call, ours):
    with pytest.raises(sw.FormulaError, match=f"(?s)fixest's.*{ours}"):
        sw.ols(f"y ~ {call} | firm", data)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("L.x", "lag(x)"),
        ("F2.x", "lead(x, 2)"),
        ("d.x", "diff(x)"),
        ("i.year", "C(year)"),
        ("ib2003.year", "C(year, base=2003)"),
        ("x | firm[year]", "y ~ x + C(firm):year | firm"),
    ],
)
def test_a_name_from_stata_or_fixest_is_not_taken_for_a_typo(data, theirs, ours):
    with pytest.raises(sw.FormulaError) as caught:
        sw.ols(f"y ~ {theirs}", data)
    assert f"write {ours}." in str(caught.value) and "Did you mean" not in str(caught.value)


def test_the_summary_calls_an_f_that_does_not_exist_undefined(data):
    fit = sw.ols("y ~ x + z | firm", data, define={"half": "year > 2002"}, cluster="half")
    lines = [line for line in str(fit.summary()).splitlines() if "F (W" in line or "(F)" in line]
    assert np.isnan(fit.fvalue) and [line.split()[-1] for line in lines] == ["undefined"] * 2
