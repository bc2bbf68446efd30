"""CR2 and CR3, against clubSandwich and against fitting again without each cluster."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

import slopewise as sw

REFERENCE = Path(__file__).parents[1] / "reference"
CASES = json.loads((REFERENCE / "few_clusters.json").read_text())
CARS = REFERENCE / "data" / "cars.csv"


def close(expected, rel=1e-8):
    return pytest.approx(np.array(expected, float), rel=rel, abs=0, nan_ok=True)


def fit_of(case, vcov):
    options = {name: case[name] for name in ("cluster", "weights", "frequencies") if case[name]}
    return sw.ols(case["formula"], REFERENCE / "data" / f"{case['file']}.csv", vcov=vcov, **options)


def name_of(case):
    return f"{case['formula']} by {case['cluster']}, {case['weights']}, {case['frequencies']}"


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_cr2_agrees_with_clubsandwich(case):
    fit = fit_of(case, "CR2")
    # The variance of a cluster's own dummy is often zero, of which R shows the rounding.
    terms = slice(None) if case["overall"] else slice(1, 3)
    assert np.asarray(fit.bse)[terms] == close(case["bse"][terms])
    assert fit.tidy()["df"].to_numpy()[terms] == close(case["df"][terms])
    assert np.asarray(fit.pvalues)[terms] == close(case["pvalues"][terms], 1e-7)
    assert np.asarray(fit.conf_int())[terms] == close(case["conf_int"][terms])
    names = [f"`{name}`" for name in fit.terms]
    joint, expected = fit.test([n for n in names if n != "`const`"][:2]), case["first_two"]
    assert (joint.statistic, joint.df[1], joint.p_value) == close([*expected.values()], 1e-7)
    if expected := case["overall"]:
        assert (fit.fvalue, fit.f_pvalue) == close(
            [expected["statistic"], expected["p_value"]], 1e-7
        )
    combined = fit.test(" + ".join(f"{j}*{name}" for j, name in enumerate(names, 1)))
    if case["combined"]["df"]:
        assert (combined.statistic**2, combined.df) == close([*case["combined"].values()])


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_cr3_is_the_jackknife(case):
    fit, expected = fit_of(case, "CR3"), list(case["jackknife"].values())
    if len(expected) < len(fit.terms):  # the clusters have their own dummies
        expected = [np.nan, *expected, *[np.nan] * (len(fit.terms) - 3)]
        assert any("cannot be estimated without one" in note for note in fit.notes)
    assert np.asarray(fit.bse) == close(expected)


def clustered(seed=0, size=240, clusters=8):
    rng = np.random.default_rng(seed)
    g = rng.choice(clusters, size, p=rng.dirichlet(np.full(clusters, 3.0)))
    x, z = rng.normal(size=(2, size)) + rng.normal(size=(2, clusters))[:, g]
    y = x + rng.normal(size=size) + rng.normal(size=clusters)[g]
    columns = {"y": y, "x": x, "z": z, "g": g, "w": rng.uniform(0.5, 3, size)}
    return pl.DataFrame({**columns, "part": rng.integers(3, size=size)})


def test_cr2_with_a_cluster_for_each_row_is_hc2():
    data = clustered().with_row_index("row")
    assert np.asarray(sw.ols("y ~ x", data, vcov="CR2", cluster="row").bse) == close(
        sw.ols("y ~ x", data, vcov="HC2").bse
    )


@pytest.mark.parametrize("weights", [None, "w"])
def test_large_clusters_and_awkward_units_change_nothing(weights):
    """No matrix has a row for each of a cluster's 75,000 observations."""
    data = clustered(size=300_000, clusters=4)
    plain = sw.ols("y ~ x + z", data, vcov="CR2", cluster="g", weights=weights).tidy()
    moved = data.reverse().with_columns(pl.col("x") + 1e6, pl.col("w") * 1e-30)
    found = sw.ols("y ~ x + z", moved, vcov="CR2", cluster="g", weights=weights).tidy()
    for column in ("std_error", "df"):
        assert found[column].to_numpy()[1:] == close(plain[column][1:])


def test_predictions_and_effects_have_their_own_degrees_of_freedom():
    fit = sw.ols("y ~ x * z", clustered(), vcov="CR2", cluster="g", weights="w")
    tests = [fit.test(f"const + {x}*x + 2*z + {2 * x}*x:z") for x in (0.5, 3)]
    assert abs(tests[0].df - tests[1].df) > 0.05
    predicted = fit.predict({"x": [0.5, 3], "z": [2, 2]})
    assert predicted.select("lower", "upper").to_numpy() == close([t.interval for t in tests])
    means = fit.means("x", at={"x": [0.5, 3], "z": 2}).tidy()
    assert means["df"].to_numpy() == close([t.df for t in tests])
    slope, test = fit.slopes("x", at={"z": 2}).tidy(), fit.test("x + 2*x:z")
    assert (slope["p_value"][0], slope["conf_low"][0]) == close([test.p_value, test.interval[0]])


def test_anova_and_comparison_use_hotellings_test():
    data, options = clustered(), {"vcov": "CR2", "cluster": "g"}
    fit = sw.ols("y ~ x + C(part)", data, **options)
    test = fit.test(terms="part")
    assert test.p_value == pytest.approx(stats.f.sf(test.statistic, *test.df))
    assert fit.anova(3).select("p_value", "df_denom").row(1) == close([test.p_value, test.df[1]])
    nested = sw.compare(sw.ols("y ~ x", data, **options), fit).tests()
    assert (nested["df_denom"][0], nested["p_value"][0]) == close([test.df[1], test.p_value])


def test_what_rests_on_one_cluster_has_no_jackknife_variance():
    data = clustered().with_columns(treated=(pl.col("g") == 0).cast(float))
    fit = sw.ols("y ~ x + treated", data, vcov="CR3", cluster="g")
    assert np.isnan(fit.bse).tolist() == [False, False, True] and np.isnan(fit.fvalue)
    assert np.isnan(fit.cov_params()["treated", "treated"])
    with pytest.warns(UserWarning, match="no variance for 1 row"):
        errors = fit.predict({"x": [0, 0], "treated": [0, 1]})["std_error"].to_numpy()
    assert errors == close([fit.bse["const"], np.nan])
    with pytest.raises(sw.ModelError, match="one cluster"):
        fit.test("treated = 0")


@pytest.mark.parametrize("vcov", ["CR2", "CR3"])
@pytest.mark.parametrize("weights", [None, "w"])
def test_groups_and_windows_equal_their_own_fits(vcov, weights):
    data = clustered().filter((pl.col("part") != 1) | (pl.col("g") > 2))
    data = data.with_columns(z=pl.when(pl.col("part") == 2).then(pl.col("g") == 0).otherwise("z"))
    options = {"vcov": vcov, "cluster": "g", "weights": weights}
    groups = sw.ols_by("y ~ x + z", data, by="part", **options)
    windows = sw.rolling("y ~ x + z", data, len(data) - 1, **options)
    pairs = [(groups, part, data.filter(part=part)) for part in range(3)]
    for fits, place, rows in [*pairs, (windows, len(data) - 1, data[1:])]:
        own, table = sw.ols("y ~ x + z", rows, **options), fits.tidy()
        for column in ("std_error", "p_value", "conf_low"):
            assert table[column].to_numpy()[3 * place :][:3] == close(own.tidy()[column])
        assert [fits.glance()["f_pvalue"][place]] == close([own.f_pvalue])


@pytest.mark.parametrize("vcov", ["CR2", "CR3"])
def test_a_saved_model_keeps_its_degrees_of_freedom(vcov, tmp_path):
    fit = sw.ols("y ~ x + z + I(g == 0)", clustered(), vcov=vcov, cluster="g", weights="w")
    fit.save(tmp_path / "model.json")
    new = {"x": [1.0], "z": [2.0], "g": [1]}
    for copy in (sw.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit))):
        assert np.asarray(copy.pvalues) == close(fit.pvalues, 1e-12)
        assert [copy.f_pvalue] == close([fit.f_pvalue])
        assert copy.test("x, z").df == pytest.approx(fit.test("x, z").df)
        assert copy.predict(new)["lower"][0] == pytest.approx(fit.predict(new)["lower"][0])


@pytest.mark.parametrize("lang", ["en", "ko"])
@pytest.mark.parametrize("vcov", ["CR2", "CR3"])
def test_documents_name_the_covariance(vcov, lang):
    fit = sw.ols("mpg ~ wt", CARS, vcov=vcov, cluster="carb", weights="qsec")
    summary, df = str(fit.summary(lang)), fit.test("wt").df
    assert vcov in summary and (vcov == "CR3" or f"{df:.2f}" in summary)
    assert f"t(0.025, {round(df, 6)})" in str(fit.explain(lang))
    assert not fit.notes
    assert vcov in fit.report(lang=lang, derivation=False).to_markdown()


@pytest.mark.parametrize("vcov", ["CR2", "CR3"])
def test_explain_checks_the_errors_by_the_textbooks_formulas(vcov):
    data = clustered(size=120).with_columns(f=pl.col("part") + 1)
    fit = sw.ols("y ~ x + z", data, vcov=vcov, cluster="g", weights="w", frequencies="f")
    check = str(fit.explain()).partition("The check")[2]
    assert "se(β̂₁)" in check and re.search(r"at least 1[1-5] significant digits", check)


@pytest.mark.parametrize("vcov", ["CR2", "CR3"])
@pytest.mark.parametrize("weights", [None, "w", "steady"])
@pytest.mark.parametrize("effects", ["unit", "unit + part", "unit + g:part", "part + year + unit"])
def test_absorbed_effects_equal_their_dummies(vcov, weights, effects):
    rows = pl.int_range(pl.len())
    data = clustered(size=400).with_columns(unit=pl.col("g") * 2 + rows % 2, year=rows % 7)
    data = data.with_columns(steady=pl.col("unit") + 0.1)
    data = data.filter(pl.len().over("g", "part") > 2)
    options = {"vcov": vcov, "cluster": "g", "weights": weights}
    absorbed = sw.ols(f"y ~ x + z | {effects}", data, **options).tidy()
    dummies = sw.ols("y ~ x + z + " + re.sub(r"(\w+)", r"C(\1)", effects), data, **options).tidy()
    for column in ("std_error", "p_value"):
        assert absorbed[column].to_numpy() == close(dummies[column][1:3], 1e-7)


def test_the_note_on_few_clusters_points_to_the_remedies():
    (note,) = sw.ols("mpg ~ wt", CARS, cluster="carb").notes
    assert "CR2" in note and "CR3" in note and "bootstrap" in note


def test_refusals():
    for cluster in (None, ["carb", "gear"]):
        with pytest.raises(sw.OptionError, match="CR2 takes one column"):
            sw.ols("mpg ~ wt", CARS, vcov="CR2", cluster=cluster)
    with pytest.raises(sw.ModelError, match="same cluster"):
        sw.ols("y ~ x", clustered(clusters=1), vcov="CR3", cluster="g")
    with pytest.raises(sw.LimitError, match="absorb"):
        sw.ols("y ~ x + C(g)", clustered(size=3000, clusters=500), vcov="CR2", cluster="g")
