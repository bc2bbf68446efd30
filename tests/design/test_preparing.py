"""`subset=` and `define=` give what the same rows and columns would, had they been made by hand."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.interpolate import BSpline

import slopewise as sw
from slopewise.design import preparation
from slopewise.design.transforms import quantiles
from slopewise.design.transforms.splines import spline_basis
from slopewise.numerics.kernel import forced
from slopewise.numerics.piecewise import written_out

DEFINE = {
    "score": "rowmean(q1, q2, 6 - q3, min=2)",
    "z": "scale(score)",
    "band": "ifelse(age < 45, 'young', 'old')",
    "precision": "1 / (1 + x^2)",
    "site": "floor(firm / 3)",
}
SUBSET = "age >= 25 & g != 'c' & day < '2020-09-01'"


@pytest.fixture(scope="module")
def raw():
    random, n = np.random.default_rng(0), 300
    data = pd.DataFrame({"x": random.normal(size=n), "age": random.integers(18, 80, n)})
    data["g"], data["firm"] = random.choice(list("abc"), n), random.integers(30, size=n)
    data["day"], data["n"] = pd.date_range("2020-01-01", periods=n), random.integers(4, size=n)
    for item in ("q1", "q2", "q3"):
        data[item] = np.where(random.random(n) < 0.15, np.nan, random.integers(1, 6, n))
    data["y"] = data.x + data.age / 20 + random.normal(size=n)
    return data.set_axis(data.index * 2 + 100)


@pytest.fixture(scope="module")
def by_hand(raw):
    items = raw[["q1", "q2"]].assign(q3=6 - raw.q3)
    score = items.mean(axis=1).where(items.count(axis=1) >= 2)
    made = raw.assign(score=score, z=(score - score.mean()) / score.std(), site=raw.firm // 3)
    made = made.assign(band=np.where(raw.age < 45, "young", "old"), precision=1 / (1 + raw.x**2))
    return made[(made.age >= 25) & (made.g != "c") & (made.day < "2020-09-01")]


CALLS = {
    "ols": lambda d, **k: sw.ols("y ~ z * band", d, weights="precision", cluster="site", **k),
    "splines": lambda d, **k: sw.ols("y ~ ns(age, 3) + score", d, vcov="HAC", lags=2, **k),
    "groups": lambda d, **k: sw.ols_by("y ~ score", d, by="band", **k),
    "windows": lambda d, **k: sw.rolling("y ~ score", d, 30, **k),
    "select": lambda d, **k: sw.select("y ~ x + score + band", d, **k).fit,
    "correlate": lambda d, **k: sw.correlate(d, ["y", "z", "x"], "spearman", **k),
    "describe": lambda d, **k: sw.describe(d, ["y", "z"], by="band", **k),
    "reliability": lambda d, **k: sw.reliability(d, ["y", "z", "x"], **k),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_every_function_takes_both(call, raw, by_hand, monkeypatch):
    monkeypatch.setattr(preparation, "ROWS_AT_ONCE", 40)  # the last partition keeps no row
    result = call(raw, subset=SUBSET, define=DEFINE)
    pd.testing.assert_frame_equal(result.tidy(), call(by_hand).tidy(), rtol=1e-9)
    assert f"left out {len(raw) - len(by_hand)} rows" in " ".join(result.notes)


def test_rows_keep_their_names(raw, by_hand):
    fit = sw.ols("y ~ x", raw, subset=SUBSET)
    assert fit.resid.index.equals(by_hand.index)
    numbered = sw.ols("y ~ x", pl.from_pandas(raw), subset=SUBSET).augment()["row"]
    assert numbered.to_list() == (raw.index.get_indexer(by_hand.index) + 1).tolist()
    clustered = sw.ols("y ~ x", by_hand, cluster="firm")
    np.testing.assert_allclose(fit.with_vcov(cluster=raw.firm.to_numpy()).bse, clustered.bse)
    data = {"x": [1, -1, 2, 0, 3], "y": [1, 2, 3, 4, 6]}
    with pytest.raises(sw.DataError, match="at row 4"):
        sw.ols("y ~ log(x)", data, subset="x >= 0")


@pytest.mark.filterwarnings("ignore:The subset")
def test_a_saved_model_predicts_from_raw_columns(raw, by_hand, tmp_path):
    formula = "y ~ z + band + bs(x, df=5)"
    sw.ols(formula, raw, subset=SUBSET, define=DEFINE).save(tmp_path / "model.json")
    model, expected = sw.load(tmp_path / "model.json"), sw.ols(formula, by_hand).predict(by_hand)
    raw.to_csv(tmp_path / "new.csv", index=False)
    pd.testing.assert_frame_equal(model.predict(raw).loc[by_hand.index], expected)
    pd.testing.assert_frame_equal(model.predict(raw, subset=SUBSET), expected)
    given = model.predict(by_hand[["z", "band", "x"]])
    np.testing.assert_allclose(given["fitted"], expected["fitted"])
    from_file = model.predict(tmp_path / "new.csv")["fitted"].to_numpy()
    np.testing.assert_allclose(from_file, model.predict(raw)["fitted"])
    row = {"q1": 3, "q2": None, "q3": 3, "age": 30, "x": [0, 9]}
    assert model.predict(row)["fitted"].is_finite().all()
    assert model.predict(row)["extrapolates"].to_list() == [False, True]
    assert "precision" not in (tmp_path / "model.json").read_text()


def test_added_rows_pass_through_the_same_subset(raw):
    keywords = {"subset": SUBSET, "define": DEFINE}
    whole = sw.ols("y ~ score + band", raw, **keywords)
    updated = sw.ols("y ~ score + band", raw[:100], **keywords).update(raw[100:])
    np.testing.assert_allclose(updated.params, whole.params)
    assert updated.notes == whole.notes


def test_rows_cannot_be_added_where_a_definition_was_learned_from_the_old_ones(raw):
    fit = sw.ols("y ~ z", raw[:100], define=DEFINE)
    with pytest.raises(sw.ModelError, match=r"scale\(score\) was learned"):
        fit.update(raw[100:])


@pytest.mark.parametrize(
    "term", ["rowmean(q1, q2)", "I(q1 > 2 | q2 > 2)", "cut(age, c(30, 50, 70))"]
)
def test_a_term_loses_the_rows_that_its_definition_would(raw, term):
    formula = "y ~ center(x) + {}"
    inline = sw.ols(formula.format(term), raw, vcov="HC3")
    defined = sw.ols(formula.format("v"), raw, define={"v": term}, vcov="HC3")
    np.testing.assert_allclose(inline.bse, defined.bse)
    assert inline.resid.index.equals(defined.resid.index) and inline.nobs < len(raw)
    assert "NaN" not in str(inline.report()) + str(inline.means("x"))


def test_no_mean_is_given_outside_the_breaks(raw):
    means = sw.ols("y ~ cut(age, c(30, 50, 70))", raw).means("age", at={"age": [20, 40]}).tidy()
    assert means["estimate"].isna().tolist() == [True, False]


def test_slopes_follow_the_new_functions(raw):
    fit = sw.ols("y ~ asinh(x) + ifelse(x > 0, log(x), 0) + pmax(x, 0.5) + rowmean(x, q1)", raw)
    up, down = (fit.predict(raw.assign(x=raw.x + h))["fitted"] for h in (1e-7, -1e-7))
    assert fit.slopes("x").tidy()["estimate"][0] == pytest.approx((up - down).mean() / 2e-7, 1e-5)


def test_a_defined_square_is_not_read_as_a_slope(raw):
    fit = sw.ols("y ~ x + square", raw, define={"square": "x^2"})
    assert "x, square are made from the same columns" in " ".join(fit.slopes().notes)
    assert "Where x is 1 higher" in str(sw.ols("y ~ x + age", raw).report())
    assert "Where x is 1 higher" not in str(fit.report())


def test_a_defined_column_can_be_absorbed(raw, by_hand):
    fit = sw.ols("y ~ z | site + g", raw, subset=SUBSET, define=DEFINE)
    dummies = sw.ols("y ~ z + C(site) + g", by_hand)
    assert fit.bse["z"] == pytest.approx(dummies.bse["z"])


def test_a_value_may_be_undefined_where_it_is_not_used(raw):
    expected = sw.ols("y ~ log(x)", raw[raw.x > 0.5]).params
    fit = sw.ols("y ~ v", raw, define="v = log(x)", subset="x > 0 & v > log(0.5)")
    np.testing.assert_allclose(fit.params, expected)
    with pytest.raises(sw.DataError, match="not a finite number"):
        sw.ols("y ~ v", raw, define="v = log(x)")


@pytest.mark.parametrize(
    "text", ["g in ('a', 'b')", 'g in ["a", "b"]', "g not in ('c',)", "g == 'a' or g == 'b'"]
)
def test_pythons_spellings(raw, text):
    assert sw.ols("y ~ x", raw, subset=text).nobs == (raw.g != "c").sum()


def test_dates_and_ordered_categories_compare_as_they_look():
    times = pd.date_range("2024-01-01", periods=48, freq="h", tz="Asia/Seoul")
    size = pd.Categorical(["small", "medium", "large"] * 16, ["small", "medium", "large"])
    data = pd.DataFrame({"at": times, "size": size, "y": range(48)})
    assert sw.ols("y ~ 1", data, subset="at >= '2024-01-02'").nobs == 24
    assert sw.ols("y ~ 1", data, subset="size > 'small'").nobs == 32


@pytest.mark.parametrize("seed", range(12))
def test_knots_are_exact_quantiles_however_the_rows_come(seed, monkeypatch, tmp_path):
    monkeypatch.setattr(quantiles, "FIRST_SAMPLE", 8)
    monkeypatch.setattr(quantiles, "MOST_KEPT", 16)
    monkeypatch.setattr(quantiles, "MARGIN", 0.3)  # so that brackets often miss
    monkeypatch.setattr(preparation, "ROWS_AT_ONCE", 150)
    random = np.random.default_rng(seed)
    x, n = random.normal(size=600).round(seed % 4 + 1), random.integers(4, size=600) ** 3
    x, n = np.sort(x) if seed % 3 == 0 else x, n if seed % 2 else np.ones(600)
    data = {"x": x, "n": n, "y": random.normal(size=600)}
    fit = sw.ols("y ~ ns(x, 7)", data, frequencies="n" if seed % 2 else None, subset="y < 99")
    fit.save(tmp_path / "model.json")
    (knots,) = json.loads((tmp_path / "model.json").read_text())["transforms"].values()
    expected = np.quantile(x.repeat(n.astype(int)), np.linspace(0, 1, 8))
    np.testing.assert_allclose(knots, expected, atol=1e-13)


def test_a_spline_of_few_values_drops_its_empty_columns():
    fit = sw.ols("y ~ bs(x)", {"x": [0.1, 0.7] * 4, "y": [1, 3, 2, 4, 1, 3, 2, 4]})
    np.testing.assert_allclose(fit.params, [1.5, np.nan, np.nan, 2])


def test_labelled_columns_keep_their_labels_beside_a_subset_of_codes(tmp_path):
    data = pd.DataFrame({"region": [1, 2, 3, 4] * 5, "y": np.arange(20.0) ** 2})
    labels = {"region": dict(enumerate(["N", "E", "S", "W"], 1))}
    data.to_stata(tmp_path / "data.dta", write_index=False, value_labels=labels)
    for subset in ("region != 4", "region != 'W'"):
        fit = sw.ols("y ~ region", tmp_path / "data.dta", subset=subset)
        assert list(fit.terms) == ["const", "region[E]", "region[S]"]


@pytest.mark.parametrize(
    ("formula", "keywords", "message"),
    [
        ("y ~ spline(x)", {}, "no function 'spline'"),
        ("y ~ v", {"define": {"v": "rowMeans(q1, q2)"}}, "Did you mean 'rowmean'"),
        ("y ~ x", {"define": {"x": "x + 1"}}, "Choose a new name"),
        ("y ~ x", {"define": {"v": 3}}, "both as text"),
        ("y ~ x", {"subset": "g = 'a'"}, "write =="),
        ("y ~ x", {"subset": "age"}, "must be a condition"),
        ("y ~ x", {"subset": [True, False]}, "written as text"),
        ("y ~ x", {"subset": "age > 200"}, "left out 300"),
        ("y ~ x", {"subset": "q1 == NA"}, "is.na"),
        ("y ~ x", {"subset": "day > '1/2/2020'"}, "2024-01-31"),
        ("y ~ x", {"subset": "age == '30'"}, "leave out the quotes"),
        ("y ~ ifelse(x > 0, 'a', 1)", {}, "text"),
        ("y ~ ns(x, df=3, knots=0)", {}, "not both"),
        ("y ~ bs(x, df=2)", {}, "at least 3"),
        ("y ~ ns(x, knots=c(0, 50))", {}, "outside its boundary"),
        ("y ~ cut(x, c(0, 1, 1))", {}, "repeated"),
        ("y ~ log(cut(x, 3))", {}, "gives categories"),
    ],
)
def test_a_mistake_is_named(raw, formula, keywords, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        sw.ols(formula, raw, **keywords)


def test_the_commands(run, raw, by_hand, tmp_path):
    raw.to_csv(file := tmp_path / "raw.csv", index=False)
    options = ["--subset", SUBSET, *(f"--define={name} = {text}" for name, text in DEFINE.items())]
    model = tmp_path / "model.json"
    for command in (["fit", "y ~ z", "--save", model], ["compare", "y ~ z", "y ~ z + band"]):
        shown = run(command[0], file, *command[1:], *options).stdout
        assert f"left out {len(raw) - len(by_hand)} rows" in " ".join(shown.split())
    expected = sw.ols("y ~ z", by_hand).predict(by_hand)["fitted"]
    output = run("predict", model, file, "--subset", SUBSET, "--keep", "age", "--format", "csv")
    predicted = pl.read_csv(output.stdout.encode())
    np.testing.assert_allclose(predicted["fitted"], expected)
    assert predicted["age"].to_list() == by_hand.age.tolist()


@pytest.mark.parametrize("boundary", ["", ", Boundary.knots=c(-1, 1.5)"])
@pytest.mark.parametrize("gappy", [False, True])
def test_knots_come_from_the_fitted_rows_in_every_pass(gappy, boundary, monkeypatch, tmp_path):
    monkeypatch.setattr(quantiles, "FIRST_SAMPLE", 50)
    x, z, other, y = np.random.default_rng(0).normal(size=(4, 3000))
    w = np.where(other > 1, 0.0, 2.0) if gappy else np.ones(3000)
    z[(x < -0.5) & (y > 0) & gappy] = np.nan
    data = {"x": x, "z": z, "other": other, "w": w, "y": y}
    fit = sw.ols(f"y ~ other + z + ns(x, 4{boundary})", data, weights="w")
    fit.save(tmp_path / "model.json")
    (knots,) = json.loads((tmp_path / "model.json").read_text())["transforms"].values()
    used = ~np.isnan(z) & (w > 0) & (((x >= -1) & (x <= 1.5)) | (not boundary))
    np.testing.assert_allclose(knots[1:-1], np.quantile(x[used], [0.25, 0.5, 0.75]), atol=1e-15)


@pytest.mark.parametrize("mode", ["compiled", "interpreted"])
@pytest.mark.parametrize("degree", [1, 3, 5])
def test_a_spline_read_by_a_kernel_is_scipys_basis(degree, mode):
    x = np.append(np.random.default_rng(0).normal(size=297), [np.nan, -1, 0, 2])
    knots = (-1.0, -0.5, 0.0, 0.0, 1.0, 2.0)
    size = len(knots) - 2 + degree
    basis = spline_basis(knots, degree, False, size)
    with forced(mode):
        found = [written_out(basis.of(x, column)) for column in range(size)]
    expected = BSpline(np.pad(knots, degree, "edge"), np.eye(size + 1), degree)(x)[:, 1:]
    np.testing.assert_allclose(np.transpose(found), expected, rtol=1e-11, atol=1e-13)


def test_predicting_needs_no_instrument_even_if_it_is_a_spline():
    data = dict(zip("xvy", np.random.default_rng(0).normal(size=(3, 50))))
    fit = sw.ols("y ~ 1 | x ~ ns(v, 3)", data)
    np.testing.assert_allclose(fit.predict({"x": data["x"]})["fitted"], fit.fittedvalues)
