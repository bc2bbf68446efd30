"""Errors that are correlated over time: covariances, Prais-Winsten, and the tests for them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support.findings import durbin_watson

import slopewise as sw
from slopewise.design import rows

PANEL = {"time": "year", "unit": "firm"}


def found(fit, check, **options):
    return fit.diagnose(**options).tidy().set_index("check").loc[check]


def transformed(data, rho):
    """The rows of Prais and Winsten, with the constant as c."""
    data = data.sort_values(["firm", "year"]).assign(c=1.0)
    values = data[["y", "c", "x"]].mul(np.sqrt(data["w"]), axis=0)
    share = (rho ** data.groupby("firm")["year"].diff()).fillna(0.0)
    new = values - values.shift().fillna(0.0).mul(share, axis=0)
    return new.mul(np.sqrt((1 - rho**2) / (1 - share**2)), axis=0).join(data[["firm", "year"]])


@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ x + C(firm)"])
def test_newey_west_pairs_rows_by_unit_and_distance(new_panel, formula):
    data = new_panel(kept=0.5)
    data = data[data["year"] != 2005]  # a gap that every unit has
    fit = sw.ols(formula, data, vcov="HAC", lags=3, **PANEL)
    dummies = pd.get_dummies(data["g" if "g" in formula else "firm"], drop_first=True)
    x = np.column_stack([np.ones(len(data)), data["x"], dummies])
    year, firm = data["year"].to_numpy(), data["firm"].to_numpy()
    kernel = np.maximum(1 - np.abs(year[:, None] - year) / 4, 0) * (firm[:, None] == firm)
    scores = np.linalg.pinv(x).T * fit.resid.to_numpy()[:, None]
    assert_allclose(fit.bse, np.sqrt(np.diag(scores.T @ kernel @ scores)), rtol=1e-9)


def test_driscoll_kraay_with_no_lags_clusters_by_time(panel):
    fit = sw.ols("y ~ x + g", panel, time="year", vcov="DK", lags=0)
    assert_allclose(fit.pvalues, sw.ols("y ~ x + g", panel, cluster="year").pvalues)


def test_the_size_of_the_blocks_changes_nothing(new_panel, monkeypatch):
    data = new_panel(units=30, periods=300)

    def figures():
        fits = [sw.ols("y ~ lag(x)", data, **PANEL, vcov=vcov, lags=5) for vcov in ("HAC", "DK")]
        fits.append(sw.ols("y ~ x:g", data, **PANEL, errors="AR1"))
        tests = [found(fits[2], check, order=4) for check in ("durbin_watson", "breusch_godfrey")]
        return np.hstack([*[fit.bse for fit in fits], *[test["p_value"] for test in tests]])

    whole = figures()
    monkeypatch.setattr(rows, "BYTES_PER_BLOCK", 1)
    assert_allclose(figures(), whole, rtol=1e-8)


@pytest.mark.parametrize(
    "options",
    [{}, {"cluster": "firm"}, {"vcov": "HAC"}, {"vcov": "DK"}, {"vcov": "CR2", "cluster": "firm"}],
)
def test_prais_winsten_is_least_squares_on_the_transformed_rows(panel, options):
    fit = sw.ols("y ~ x", panel, weights="w", errors="AR1", **PANEL, **options)
    by_hand = sw.ols("y ~ 0 + c + x", transformed(panel, fit.rho), **PANEL, **options)
    assert_allclose(fit.pvalues, by_hand.pvalues, rtol=1e-7)
    assert durbin_watson(fit) == pytest.approx(durbin_watson(by_hand))
    assert_allclose(fit.resid, panel["y"] - fit.params["const"] - fit.params["x"] * panel["x"])


@pytest.mark.parametrize("options", [{}, {"vcov": "CR2", "cluster": "firm"}, {"vcov": "HAC"}])
def test_prais_winsten_absorbs_what_dummies_fit(panel, options):
    options = {"weights": "w", "errors": "AR1", **PANEL, **options}
    absorbed, dummies = (sw.ols(f, panel, **options) for f in ("y ~ x | firm", "y ~ x + firm"))
    assert absorbed.bse["x"] == pytest.approx(dummies.bse["x"], rel=1e-9)
    assert_allclose(absorbed.resid, dummies.resid, atol=1e-9)


def test_prais_winsten_keeps_its_digits_beside_a_large_mean(panel):
    panel["x"] = np.round(panel["x"] * 1024) / 1024  # so that adding 2³⁰ is exact
    near, far = (
        sw.ols("y ~ x", panel.assign(x=panel.x + by), errors="AR1", **PANEL) for by in (0, 2**30)
    )
    assert far.params["x"] == pytest.approx(near.params["x"], rel=1e-10)


def test_a_prediction_interval_is_for_the_whole_error(new_panel, tmp_path):
    data = new_panel(units=300, rho=0.8)
    sw.ols("y ~ x + g", data, errors="AR1", **PANEL).save(tmp_path / "model.json")
    fit = sw.load(tmp_path / "model.json")
    band = fit.predict(data, interval="prediction")
    assert fit.rho == pytest.approx(0.8, abs=0.03)
    assert data["y"].between(band["lower"], band["upper"]).mean() == pytest.approx(0.95, abs=0.02)


def test_a_unit_root_is_refused():
    t = np.arange(40)
    with pytest.raises(sw.ModelError, match="differences"):
        sw.ols("y ~ 1", {"y": 1.2**t, "t": t}, time="t", errors="AR1")


def test_the_tests_in_a_panel_are_their_definitions(panel):
    fit, data = sw.ols("y ~ x", panel, **PANEL), panel.sort_values(["firm", "year"])
    e, x = fit.resid[data.index].to_numpy(), np.column_stack([np.ones(len(data)), data["x"]])
    year, firm = data["year"].to_numpy(), data["firm"].to_numpy()
    lag = {j: (year[:, None] - year == j) & (firm[:, None] == firm) for j in (1, 2, 3)}
    d = (np.eye(len(e)) - lag[1])[lag[1].any(axis=1)]
    assert durbin_watson(fit) == pytest.approx(np.sum((d @ e) ** 2) / (e @ e))
    wider = np.column_stack([x, *[each @ e for each in lag.values()]])
    explained = wider @ np.linalg.lstsq(wider, e)[0]
    statistic = found(fit, "breusch_godfrey", order=3)["statistic"]
    assert statistic == pytest.approx(len(e) * (explained @ explained) / (e @ e))


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x | firm", "y ~ x | firm + year"])
def test_short_panels_with_independent_errors_give_even_p_values(new_panel, formula):
    """Unit effects make residuals negatively correlated, which is no fault of the errors."""
    fits = (sw.ols(formula, new_panel(100, 5, rho=0, seed=seed), **PANEL) for seed in range(40))
    p = pd.DataFrame(fit.diagnose().tidy().set_index("check")["p_value"] for fit in fits)
    for check in ("durbin_watson", "breusch_godfrey"):
        assert p[check].mean() == pytest.approx(0.5, abs=0.14)


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x | firm"])
def test_correlation_within_units_is_found_and_its_remedy_works(panel, formula):
    finding = found(sw.ols(formula, panel, **PANEL), "breusch_godfrey")
    assert (finding["verdict"], finding["remedy"]) == ("warning", 'cluster="firm"')
    clustered = sw.ols(formula, panel, cluster="firm", **PANEL)
    assert found(clustered, "breusch_godfrey")["verdict"] == "handled"


@pytest.mark.parametrize("lang", ["en", "ko"])
@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ lag(x)", {"vcov": "HAC"}),
        ("y ~ diff(x) | firm", {"vcov": "DK", "weights": "w"}),
        ("y ~ x + g", {"errors": "AR1", "weights": "w"}),
        ("y ~ g | firm | x ~ I(x^3)", {"errors": "AR1", "cluster": "firm"}),
    ],
)
def test_the_worked_solution_checks_out(panel, formula, options, lang):
    text = str(sw.ols(formula, panel, **PANEL, **options).explain(lang=lang))
    assert ("agree to at least 1" in text) if lang == "en" else "일치" in text


def test_the_report_of_prais_winsten_speaks_of_the_rows_as_they_are(new_panel):
    data = new_panel(rho=0.9)
    fit = sw.ols("y ~ x", data, errors="AR1", **PANEL)
    text = " ".join(str(fit.report()).split())
    assert f"typically lies about {fit.sigma / np.sqrt(1 - fit.rho**2):.3g}" in text
    assert "accounts for" not in text


@pytest.fixture
def crossed(panel):
    """With a second factor, and a column of 0 and 1 for each level of both."""
    data = panel.assign(h=np.where(panel["year"] % 2, "odd", "even"))
    data = data.assign(v=np.cos(np.arange(len(data))), odd=1.0 * (data["h"] == "odd"))
    _, *levels = sorted(data["g"].unique())
    dummies = {f"is_{level}": 1.0 * (data["g"] == level) for level in levels}
    return data.assign(**dummies, p=data["x"] + data["v"]), f"({' + '.join(dummies)})"


@pytest.mark.parametrize("instruments", ["", " | p ~ x"])
def test_crossed_factors_under_ar1_are_their_dummies(crossed, instruments):
    data, dummies = crossed
    fit, by_hand = (
        sw.ols(f"y ~ {terms}{instruments}", data, errors="AR1", **PANEL)
        for terms in ("g * h", f"{dummies} * odd")
    )
    assert_allclose(fit.params, by_hand.params, 1e-8)
    assert_allclose(fit.bse, by_hand.bse, 1e-8)


def test_slopes_and_means_under_ar1_are_averages_of_predictions(crossed):
    data, _ = crossed
    fit = sw.ols("y ~ x * h + g", data, errors="AR1", **PANEL)

    def mean(**values):
        return fit.predict(data.assign(**values))["fitted"].mean()

    even, odd = mean(h="even"), mean(h="odd")
    slopes = fit.slopes(["x", "h"]).tidy()["estimate"]
    assert_allclose(slopes, [mean(x=1.0) - mean(x=0.0), odd - even])
    assert_allclose(fit.means("h", others="observed").tidy()["estimate"], [even, odd])


@pytest.mark.parametrize("terms", ["x", "x + v + year"])
def test_ar1_is_not_drawn_as_if_it_minimised_the_rows_own_deviations(crossed, terms):
    fit = sw.ols(f"y ~ {terms}", crossed[0], errors="AR1", **PANEL)
    for kind in ("deviations", "added_variable"):
        with pytest.raises(sw.ModelError, match="fitted together with the one before"):
            fit.plot(kind)
    assert "Prais-Winsten" in fit.report().to_html()


def test_a_factor_of_one_level_changes_nothing_under_ar1(panel):
    fit, plain = (
        sw.ols(formula, panel.assign(k="only"), errors="AR1", **PANEL)
        for formula in ("y ~ x + k", "y ~ x")
    )
    assert_allclose(fit.params, plain.params)


def test_models_with_ar1_errors_are_compared_by_the_larger_ones_wald_test(panel):
    small, large, within = (
        sw.ols(formula, panel, errors="AR1", **PANEL)
        for formula in ("y ~ x", "y ~ x + g", "y ~ x + g | firm")
    )
    (p_value,) = sw.compare(small, large).tests()["p_value"]
    assert p_value == pytest.approx(large.test(terms="g").p_value)
    for pair in ((sw.ols("y ~ x", panel), large), (large, within)):
        result = sw.compare(*pair)
        assert not len(result.tests()) and "not tested against" in " ".join(str(result).split())
