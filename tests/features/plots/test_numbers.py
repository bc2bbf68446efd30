"""What is drawn, read back from the figure and held against statsmodels and SciPy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.nonparametric.smoothers_lowess import lowess
from support.awkward import columns

import slopewise as sw
from slopewise.features.plots.compute import sample
from slopewise.features.plots.compute.shapes import trend


@pytest.fixture(scope="module")
def data():
    frame = pd.DataFrame(columns())
    return frame[frame.w > 0]


def points(ax):
    return np.asarray(ax.collections[0].get_offsets()).T


def texts(ax):
    return " ".join(each.get_text().replace("\n", " ") for each in ax.texts)


@pytest.mark.parametrize("formula", ["y ~ x", "np.log(y) ~ np.log(x) + I(x**2)", "y ~ 0 + x"])
def test_the_curve_and_both_bands(data, formula):
    ax = sw.ols(formula, data).plot(alpha=0.1).axes[0]
    x, fitted = ax.lines[0].get_data()
    wanted = smf.ols(formula, data).fit().get_prediction(pd.DataFrame({"x": x})).summary_frame(0.1)
    assert (x[0], x[-1]) == (data.x.min(), data.x.max())
    np.testing.assert_allclose(fitted, wanted["mean"])
    for band, name in zip(ax.collections[1:], ("mean_ci", "obs_ci"), strict=True):
        ends = wanted[[f"{name}_lower", f"{name}_upper"]].to_numpy()
        np.testing.assert_allclose(np.unique(band.get_paths()[0].vertices[:, 1]), np.unique(ends))


def test_each_level_has_its_own_line(data):
    ax = sw.ols("y ~ x * g", data).plot().axes[0]
    for line, (level, rows) in zip(ax.lines, data.groupby("g"), strict=True):
        x, y = line.get_data()
        np.testing.assert_allclose(y, np.polyval(np.polyfit(rows.x, rows.y, 1), x))
        assert f"g = {level}" in [each.get_text() for each in ax.get_legend().get_texts()]


def test_deviations_run_from_the_line_to_the_points(examples):
    ax = sw.ols(None, examples / "dose.csv").plot("deviations").axes[0]
    segments = np.array(ax.collections[1].get_segments())
    assert (segments[:, 0, 0] == segments[:, 1, 0]).all()
    assert np.sum(np.diff(segments[:, :, 1]) ** 2) == pytest.approx(63.653, abs=1e-3)


@pytest.mark.parametrize("others", ["", " + g"])
def test_d_is_level_along_each_contour(data, others):
    figure = sw.ols(f"y ~ x + z{others}", data, weights="w").plot("contour", term=["x", "z"])
    ax = figure.axes[0]
    for ring, label in zip(ax.patches, ax.get_legend().get_texts(), strict=True):
        for b, c in ring.get_xy()[::50]:
            rest = data.assign(y=data.y - b * data.x - c * data.z)
            least = smf.wls(f"y ~ 1{others}", rest, weights=data.w).fit().ssr
            assert least == pytest.approx(float(label.get_text().split()[-1]), rel=1e-3)


@pytest.mark.parametrize(
    ("alternative", "cuts"),
    [("two-sided", [0.05, 0.95]), ("greater", [0.9]), ("less", [0.1])],
)
def test_the_t_density_and_its_rejection_region(examples, alternative, cuts):
    fit = sw.ols(None, examples / "dose.csv")
    ax = fit.plot("t", null=2, alternative=alternative, alpha=0.1).axes[0]
    density, *marks, observed = ax.lines
    np.testing.assert_allclose(density.get_ydata(), stats.t.pdf(density.get_xdata(), 8))
    np.testing.assert_allclose([each.get_xdata()[0] for each in marks], stats.t.ppf(cuts, 8))
    assert observed.get_xdata()[0] == pytest.approx((112.1 / 40.9 - 2) / 0.441065, rel=1e-5)
    assert ("is rejected" in texts(ax)) == (alternative == "greater")


def test_coefficients_have_the_fits_own_intervals(data):
    ax = sw.ols("y ~ x + z", data, vcov="HC3").plot("coefficients").axes[0]
    wanted = smf.ols("y ~ x + z", data).fit(cov_type="HC3", use_t=True).conf_int()[1:]
    np.testing.assert_allclose(np.array(ax.collections[0].get_segments())[:, :, 0], wanted)


def test_the_four_checks_on_a_weighted_fit(data):
    residuals, qq, scale, leverage = sw.ols("y ~ x", data, weights="w").plot("diagnostics").axes
    fit = smf.wls("y ~ x", data, weights=data.w).fit()
    whitened = fit.model.wexog
    h = np.diag(whitened @ np.linalg.pinv(whitened))
    r = fit.wresid.to_numpy() / np.sqrt(fit.scale * (1 - h))
    normal = stats.norm.ppf((np.arange(len(r)) + 0.5) / len(r))
    np.testing.assert_allclose(points(residuals), [fit.fittedvalues, fit.wresid])
    np.testing.assert_allclose(points(qq), [normal, np.sort(r)])
    np.testing.assert_allclose(points(scale), [fit.fittedvalues, np.sqrt(np.abs(r))])
    np.testing.assert_allclose(points(leverage), [h, r])
    assert residuals.texts[0].get_text() == str(fit.wresid.abs().idxmax())


def test_added_variable_axes_are_residuals_on_the_other_terms(data):
    ax = sw.ols("y ~ x + z + g", data, weights="w").plot("added_variable", term="x").axes[0]
    wanted = [smf.wls(f"{v} ~ z + g", data, weights=data.w).fit().resid for v in "xy"]
    np.testing.assert_allclose(points(ax), wanted)


def test_a_component_takes_in_every_power_of_its_predictor(data):
    formula = "y ~ x + I(x**2) + z"
    ax = sw.ols(formula, data).plot("component_residual", term="x").axes[0]
    fit = smf.ols(formula, data).fit()
    own = fit.params.iloc[1] * data.x + fit.params.iloc[2] * data.x**2
    np.testing.assert_allclose(points(ax), [data.x, own - own.mean() + fit.resid])


def test_two_factors_in_the_matrix_have_their_own_jitter():
    rng = np.random.default_rng(0)
    data = {name: rng.choice(["p", "q"], 400) for name in "ab"} | {"y": rng.normal(size=400)}
    axes = sw.ols("y ~ a + b", data).plot("matrix").axes
    places = points(next(ax for ax in axes if ax.collections))
    assert abs(np.corrcoef(places - places.round())[0, 1]) < 0.2


def test_the_matrix_gives_each_pairs_correlation(data):
    axes = sw.ols("y ~ x", data).plot("matrix").axes
    np.testing.assert_allclose(points(axes[1]), [data.x, data.y])
    assert texts(axes[1]) == f"r = {data.x.corr(data.y):.2f}"


def test_the_trend_is_lowess():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 6, 300)
    y = np.sin(x) + rng.normal(0, 0.3, 300)
    knots, smooth = trend(x, y, np.ones(300))
    np.testing.assert_allclose(smooth, lowess(y, x, it=0, xvals=knots), atol=0.01)


def test_a_sample_is_bounded_repeatable_and_keeps_the_outlier(monkeypatch, tmp_path):
    monkeypatch.setattr(sample, "MOST_ROWS", 6000)
    monkeypatch.setattr("slopewise.design.rows.BYTES_PER_BLOCK", 1)
    x, noise = np.random.default_rng(0).normal(size=(2, 40_000))
    noise[31_234], x[::9] = 9, np.nan
    pd.DataFrame({"x": x, "y": x + noise}).to_parquet(tmp_path / "long.parquet")
    fit = sw.ols("y ~ x", tmp_path / "long.parquet")

    first, again = (
        sample.sample_of(fit._fitted.estimate, fit._fitted.rows).points for _ in range(2)
    )
    assert 5500 < len(set(first.position)) == len(first.position) < 6500
    np.testing.assert_array_equal(first.position, again.position)
    np.testing.assert_array_equal(first.response, (x + noise)[first.position])
    ax = fit.plot("residuals").axes[0]
    assert len(ax.images) == 1
    assert "31235" in texts(ax) and "of the 35,555 rows" in texts(ax)

    expected, observed = points(fit.plot("qq").axes[0])
    everything = np.sort(fit.augment()["std_resid"].to_numpy())
    ranks = np.searchsorted(everything, observed - 1e-9) + 0.5
    exact = stats.norm.ppf(ranks / len(everything))
    np.testing.assert_allclose(expected[-10:], exact[-10:])
    np.testing.assert_allclose(expected, exact, atol=0.12)
