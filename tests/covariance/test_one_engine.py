"""One fit, a single group and a full window are the same computation, under every covariance."""

import unicodedata
from dataclasses import dataclass
from operator import add

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.covariance import Covariance, choice
from slopewise.covariance.kind import Meat
from slopewise.covariance.totals import Totals
from slopewise.design import rows as design_rows
from slopewise.inference.batch import separately

COVARIANCES = [
    {},
    *[{"vcov": f"HC{version}"} for version in range(4)],
    {"vcov": "HAC"},
    {"vcov": "HAC", "lags": 7},
    {"cluster": "firm"},
    {"cluster": ["firm", "year"]},
]
FORMULAS = ["y ~ x", "y ~ x * g", "y ~ 0 + g + x", "y ~ 0 + x + t", "y ~ t + t^2 + x", "y ~ 1"]
FIGURES = ["nobs", "df_resid", "df_model", "sigma", "rsquared", "fvalue", "f_pvalue", "llf"]


def sample(rng, size):
    data = pd.DataFrame(
        {
            "x": rng.normal(size=size) * 10.0 ** rng.integers(-3, 4),
            "t": 2000 + rng.uniform(0, 20, size),
            "g": rng.permutation(np.resize(list("abc"), size)),
            "firm": rng.integers(20, size=size),
            "year": [f"y{k}" for k in rng.integers(15, size=size)],
            "w": rng.uniform(0.2, 5, size),
            "f": rng.integers(4, size=size),
            "one": 0,
        }
    )
    data["y"] = data.x / data.x.std() + rng.normal(size=size) * rng.uniform(0.2, 3, size)
    data.loc[rng.integers(size, size=2), "x"] = np.nan
    return data


def batches(formula, data, **options):
    """Batches whose last fit has all the rows."""
    yield sw.ols_by(formula, data, by="one", **options)
    yield sw.rolling(formula, data, window=len(data), **options)


def assert_same(fits, place, fit, rtol=1e-9):
    for name in ("params", "bse", "pvalues"):
        found, right = np.asarray(getattr(fits, name))[place], np.asarray(getattr(fit, name))
        assert_allclose(found, right, rtol, err_msg=name)
    for name in FIGURES:
        found = np.asarray(getattr(fits, name))[place]
        assert_allclose(found, getattr(fit, name), 10 * rtol, 1e-300, err_msg=name)


@pytest.mark.parametrize("seed", range(3 * len(COVARIANCES) * 2))
def test_a_single_group_and_a_full_window_are_the_fit(seed):
    rng, options = np.random.default_rng(seed), COVARIANCES[seed % len(COVARIANCES)]
    formula, data = FORMULAS[seed // len(COVARIANCES)], sample(rng, int(rng.integers(60, 120)))
    if rng.random() < 0.5:
        options = {**options, "weights": "w"}
    if rng.random() < 0.3 and options.get("vcov") != "HAC":
        options = {**options, "frequencies": "f"}
    fit = sw.ols(formula, data, **options)
    for fits in batches(formula, data, **options):
        assert_same(fits, -1, fit)
        assert np.asarray(fits.digits)[-1] == pytest.approx(fit.digits, abs=0.2)
        assert fits.status[-1] == ("no robust variance" if np.isnan(fit.bse).any() else "ok")


@pytest.mark.parametrize("options", COVARIANCES[1:8], ids=str)
@pytest.mark.parametrize("spread", [1e2, 1e4, 1e6, 1e9])
def test_they_lose_the_same_digits_and_say_so(options, spread):
    rng = np.random.default_rng(1)
    data = sample(rng, 90).assign(g=np.repeat(list("abc"), 30), firm=np.arange(90) // 3)
    data["y"] *= np.where(data.g == "b", spread, 1)
    fit = sw.ols("y ~ g", data, **options)
    lost = "few digits" if fit.digits < 10 else "ok"
    for fits in batches("y ~ g", data, **options):
        assert_allclose(np.asarray(fits.bse)[-1], fit.bse, 2 * 10**-fit.digits)
        assert np.asarray(fits.digits)[-1] == pytest.approx(fit.digits, abs=0.2)
        assert fits.status[-1] == ("no robust variance" if np.isnan(fit.bse).any() else lost)
    assert (lost == "few digits") == (1e4 <= spread <= 1e6)


@pytest.mark.parametrize(
    ("formula", "options", "status", "words"),
    [
        ("y ~ x + alone", {"vcov": "HC3"}, "leverage one", "leverage is 1"),
        ("y ~ x", {"cluster": "same"}, "one cluster", "same cluster"),
        ("y ~ x", {"vcov": "HAC", "lags": 10**30}, "too many lags", "fewer lags"),
    ],
)
def test_what_one_fit_refuses_is_a_status_of_many(formula, options, status, words):
    data = sample(np.random.default_rng(2), 30).dropna().assign(same=1)
    data["alone"] = np.arange(len(data)) == 4
    with pytest.raises(sw.SlopewiseError, match=words):
        sw.ols(formula, data, **options)
    for fits in batches(formula, data, **options):
        assert fits.status[-1] == status
        assert np.isnan(np.asarray(fits.bse)[-1]).all()


@pytest.mark.parametrize("options", COVARIANCES[1:], ids=str)
def test_each_window_has_its_own_robust_errors(options, monkeypatch):
    monkeypatch.setattr(separately, "TILE_WORK", 2000)
    rng = np.random.default_rng(3)
    data = sample(rng, 100).assign(side=rng.integers(2, size=100))
    fits = sw.rolling("y ~ x", data, window=30, on="t", by="side", weights="w", **options)
    for place in np.flatnonzero(fits.status == "ok")[::9]:
        row = data.iloc[place]
        window = data[(data.side == row.side) & (data.t <= row.t)].sort_values("t")[-30:]
        right = sw.ols("y ~ x", window, weights="w", **options)
        assert_same(fits, place, right)
        assert_allclose(fits[place].bse, right.bse, 1e-10)
    assert (fits.status == "ok").sum() > 20


@pytest.mark.parametrize("options", COVARIANCES[4:], ids=str)
def test_groups_that_span_many_blocks(options, monkeypatch):
    monkeypatch.setattr(design_rows, "BYTES_PER_BLOCK", 0)
    rng = np.random.default_rng(4)
    data = sample(rng, 9000).assign(side=rng.choice(3, 9000, p=[0.9, 0.096, 0.004]))
    data.loc[:99, "side"] = 3
    fits = sw.ols_by("y ~ x", data, by="side", weights="w", **options)
    for side, rows in data.groupby("side"):
        assert_same(fits, side, sw.ols("y ~ x", rows, weights="w", **options))


@pytest.mark.parametrize("role", ["weights", "frequencies"])
def test_weights_in_a_column_with_no_name(role):
    data = sample(np.random.default_rng(10), 60)
    right, unnamed = sw.ols("y ~ x", data, **{role: "f"}), data.rename(columns={"f": ""})
    for fits in batches("y ~ x", unnamed, **{role: ""}):
        assert_same(fits, -1, right)


def test_a_group_claims_no_more_digits_than_hold():
    arm = np.arange(200) % 2
    y = 1 + np.random.default_rng(0).normal(size=200) * np.where(arm, 1e7, 1)
    exact = np.sqrt(((y[arm == 0] - y[arm == 0].mean()) ** 2).sum()) / 99
    fits = sw.ols_by("y ~ arm", {"arm": arm, "y": y, "one": arm * 0}, by="one", vcov="HC3")
    assert abs(fits.bse[0, 0] / exact - 1) <= 10.0 ** -min(fits.digits[0], 10)


def test_a_group_matches_cluster_labels_as_a_fit_does():
    data = sample(np.random.default_rng(5), 120)
    forms = np.resize(["NFC", "NFD"], len(data))
    data["shop"] = [unicodedata.normalize(form, f"가게{k}") for form, k in zip(forms, data.firm)]
    right = sw.ols("y ~ x", data, cluster="firm")
    assert_allclose(sw.ols("y ~ x", data, cluster="shop").bse, right.bse, 1e-12)
    for fits in batches("y ~ x", data, cluster="shop"):
        assert_same(fits, -1, right)


def test_newey_west_follows_a_dated_index_in_fits_groups_and_steps():
    data = sample(np.random.default_rng(6), 80).set_index(pd.date_range("2020", periods=80))
    right, shuffled = sw.ols("y ~ x", data, vcov="HAC"), data.sample(frac=1, random_state=0)
    fit = sw.ols("y ~ x", shuffled, vcov="HAC")
    assert_allclose(fit.bse, right.bse, 1e-12)
    assert "do not account for" not in " ".join(str(fit.explain()).split())
    fits = sw.ols_by("y ~ x", shuffled, by="one", vcov="HAC")
    assert_same(fits, 0, right)
    assert_allclose(fits[0].bse, right.bse, 1e-12)


@pytest.mark.parametrize("clusters", [29, 30])
def test_few_clusters_are_noted(clusters):
    data = sample(np.random.default_rng(7), 300).assign(firm=np.arange(300) % clusters)
    for result in sw.ols("y ~ x", data, cluster="firm"), *batches("y ~ x", data, cluster="firm"):
        assert any("as few as 29 clusters" in note for note in result.notes) == (clusters < 30)
        assert any("as few as" in note for note in result.notes) == (clusters < 30)


def test_robust_windows_that_would_take_too_long_are_refused():
    data = {"x": np.arange(70_000.0), "y": np.arange(70_000.0) % 7}
    with pytest.raises(sw.LimitError, match="shorter window"):
        sw.rolling("y ~ x", data, window=None, vcov="HC1")


def test_windows_take_a_covariance_on_the_command_line(run, tmp_path):
    data, path = sample(np.random.default_rng(8), 40), tmp_path / "data.csv"
    data.to_csv(path, index=False)
    asked = ("fit", str(path), "y ~ x", "--window", "40", "--vcov", "HC3")
    assert "HC3, within each window" in " ".join(run(*asked).output.split())
    run(*asked, "-o", str(tmp_path / "fits.csv"))
    found = pd.read_csv(tmp_path / "fits.csv").std_error[-2:]
    assert_allclose(found, sw.ols("y ~ x", data, vcov="HC3").bse, 1e-10)


@dataclass(frozen=True)
class Doubled(Covariance):
    """Twice the variances of HC0."""

    names = ("doubled",)

    def meat(self, model):
        squares = model.sum(lambda scores: scores.squared(0).sums, add)
        return Meat(2 * squares, model.df_resid, self)


def test_a_new_kind_needs_only_its_class_and_the_list(monkeypatch):
    listed = [*choice.kinds(), Doubled]
    monkeypatch.setattr(choice, "kinds", lambda: listed)
    data = sample(np.random.default_rng(9), 50)
    fit = sw.ols("y ~ x", data, vcov="doubled")
    assert_allclose(np.square(fit.bse), 2 * np.square(fit.with_vcov("HC0").bse))
    for fits in batches("y ~ x", data, vcov="doubled"):
        assert_same(fits, -1, fit)
    assert "doubled" in str(fit)
    assert "unequal variance" not in str(fit)
    assert "sandwich" in str(fit.explain())
    assert str(fit.diagnose())


@dataclass(frozen=True)
class RowByRow(Covariance):
    """HC3 again, from the rows themselves, as a kind such as HC4 would have to be written."""

    names = ("row by row",)
    needs_whitened_rows = needs_leverage = True

    def meat(self, model):
        def squares(scores):
            rows = scores.whitened()
            copies = 1 if rows.frequencies is None else np.maximum(rows.frequencies, 1)
            own = rows.columns * rows.residuals / (1 - rows.leverages) / np.sqrt(copies)
            return Totals(np.nan_to_num(own).T, fits=scores.fits).squared()

        return Meat(model.sum(squares, add), model.df_resid, self)


@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ x | firm", "y ~ g | x ~ z"])
def test_a_new_kind_can_use_each_observations_leverage(formula, monkeypatch):
    listed = [*choice.kinds(), RowByRow]
    monkeypatch.setattr(choice, "kinds", lambda: listed)
    data = sample(np.random.default_rng(11), 400).eval("z = x / x.std() + t / 50")
    options = {"weights": "w", "frequencies": "f"}
    right = sw.ols(formula, data, vcov="HC3", **options)
    assert_allclose(sw.ols(formula, data, vcov="row by row", **options).bse, right.bse, 1e-9)
    for fits in batches(formula, data, vcov="row by row", **options) if "|" not in formula else ():
        assert_same(fits, -1, right)
