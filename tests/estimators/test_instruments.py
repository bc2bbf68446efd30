"""Two-stage least squares on awkward designs: accuracy, identification and refusals."""

from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.moments import whole

FORMULA = "y ~ x | p ~ z1 + z2"


def sample(size=300, strength=1.0, seed=0):
    rng = np.random.default_rng(seed)
    x, z1, z2, shock, noise = rng.normal(size=(5, size))
    p = strength * (z1 + z2 / 2) + x / 2 + shock
    y = 1 + x - 2 * p + shock + noise
    labels = {"g": rng.choice(list("abc"), size), "firm": rng.integers(25, size=size)}
    return pl.DataFrame({"y": y, "x": x, "p": p, "z1": z1, "z2": z2, **labels})


def solved(matrix, right):
    """Gauss-Jordan elimination, in fractions."""
    rows = np.hstack((matrix, right))
    for i in range(len(rows)):
        rows[i] = rows[i] / rows[i, i]
        for j in set(range(len(rows))) - {i}:
            rows[j] = rows[j] - rows[j, i] * rows[i]
    return rows[:, len(rows) :]


def exactly(data):
    """The coefficients of FORMULA and their classical standard errors."""
    values = data.select(pl.lit(1.0), "x", "p", "z1", "z2", "y").to_numpy()
    values = np.vectorize(Fraction, otypes=[object])(values)
    products, x, z = values.T @ values, [0, 1, 2], [0, 1, 3, 4]
    slopes = solved(products[np.ix_(z, z)], products[np.ix_(z, x)])
    inverse = solved(slopes.T @ products[np.ix_(z, x)], np.eye(3, dtype=int).astype(object))
    beta = inverse @ slopes.T @ products[z, 5]
    residual = np.append(-beta, [0, 0, 1])
    variance = residual @ products @ residual / (len(data) - 3)
    return beta.astype(float), np.sqrt((variance * inverse.diagonal()).astype(float))


HARD = {
    "plain": lambda: sample(),
    "weak": lambda: sample(strength=1e-3),
    "far from zero": lambda: sample().with_columns(pl.col("p", "z1", "x", "y") + 1e8),
    "twin instruments": lambda: sample().with_columns(z2=pl.col("z1") + 1e-7 * pl.col("z2")),
    "near a regressor": lambda: sample().with_columns(pl.col("z1", "z2") / 1e6 + pl.col("x")),
    "nearly exact first stage": lambda: sample(strength=1e7),
    "nearly perfect": lambda: sample().with_columns(y=3 * pl.col("p") + 1e-9 * pl.col("y")),
}


@pytest.fixture(params=["precise", "float64 first"])
def path(request, monkeypatch):
    """Small data is summed in double-double at once, and large data first in float64."""
    if request.param != "precise":
        monkeypatch.setattr(whole, "SMALL", 0)


@pytest.mark.parametrize("name", HARD)
def test_ten_digits_hold_and_are_not_overstated(name, path):
    data = HARD[name]()
    fit, (params, bse) = sw.ols(FORMULA, data), exactly(data)
    assert fit.digits >= 10
    assert (np.abs(fit.params - params) <= 10**-fit.digits * np.maximum(np.abs(params), bse)).all()
    assert_allclose(fit.bse, bse, rtol=10**-fit.digits)


@pytest.mark.parametrize("options", [{}, {"vcov": "HC1"}, {"cluster": "firm"}])
def test_a_redundant_instrument_changes_no_test(options, path):
    data = sample().with_columns(z3=pl.col("z1") - 0.3 * pl.col("z2") + pl.col("x"))
    plain, padded = (sw.ols(each, data, **options) for each in (FORMULA, FORMULA + " + z3"))
    assert_allclose(padded.bse, plain.bse, 1e-10)
    numbers = [fit.first_stage().tidy().drop("check", "term").to_numpy() for fit in (padded, plain)]
    assert_allclose(*numbers, 1e-8)
    assert any("z3" in note for note in padded.notes)


def test_a_redundant_regressor_is_dropped_as_in_least_squares(path):
    data = sample().with_columns(twin=2 * pl.col("x"))
    fit = sw.ols("y ~ x + twin | p ~ z1 + z2", data)
    assert np.isnan(fit.params["twin"])
    assert_allclose(np.delete(fit.bse, 2), sw.ols(FORMULA, data).bse, 1e-10)
    assert "twin = 2*x" in fit.notes[0]


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ 1 | p + x ~ z1", "too few instruments: 2 columns"),
        ("y ~ x | g ~ z1", "too few instruments: 2 columns"),
        ("y ~ x | p ~ I(2 * x)", r"only 0 excluded instruments count, since I\(2 \* x\)"),
        ("y ~ x | firm | p ~ I(firm / 7)", "only 0 excluded instruments count"),
        ("y ~ 1 | p + I(p + apart) ~ z1 + z2", "cannot identify"),
        ("y ~ 1 | apart ~ z1 + z2", "cannot identify the coefficient of apart"),
    ],
)
def test_a_model_that_is_not_identified_is_refused(formula, words, path):
    data = sample()
    data = data.with_columns(apart=pl.Series(sw.ols("x ~ z1 + z2", data).resid))
    with pytest.raises(sw.ModelError, match=words):
        sw.ols(formula, data)


def test_a_column_that_instruments_itself_gives_least_squares(path):
    data = sample().with_columns(copy=pl.col("p"))
    fit, ordinary = (sw.ols(f, data, vcov="HC3") for f in ("y ~ x | p ~ copy", "y ~ x + p"))
    for name in ("params", "bse", "rsquared", "fvalue"):
        assert_allclose(getattr(fit, name), getattr(ordinary, name), 1e-10)
    assert "First-stage F" in str(fit.summary())


def test_a_perfect_fit_is_called_so(path):
    fit = sw.ols(FORMULA, sample().with_columns(y=1 + 2 * pl.col("p")), cluster="firm")
    assert_allclose(fit.params, [1, 0, 2], atol=1e-13)
    assert "perfect" in str(fit.summary()) and fit.sigma == 0


@pytest.mark.parametrize("vcov", ["classical", "HC1"])
def test_dummies_that_span_a_constant_give_the_same_model(vcov):
    plain, cells = (sw.ols(f"y ~ {s} | p ~ z1 + z2", sample(), vcov=vcov) for s in ("g", "0 + g"))
    for name in ("rsquared", "rsquared_adj", "fvalue", "df_model"):
        assert_allclose(getattr(cells, name), getattr(plain, name), 1e-10)


@pytest.mark.parametrize(
    "options", [{}, {"vcov": "HC1"}, {"vcov": "HC3"}, {"vcov": "HAC"}, {"cluster": "g"}]
)
def test_absorbed_effects_equal_their_dummies(options, path):
    data = sample().with_columns(w=1 + pl.col("z2").abs())
    absorbed, dummies = (
        sw.ols(f"y ~ x {effect} | p ~ z1 + z2", data, weights="w", **options)
        for effect in ("| firm", "+ C(firm)")
    )
    for name in ("x", "p"):
        assert_allclose(absorbed.params[name], dummies.params[name], 1e-10)
        assert_allclose(absorbed.bse[name], dummies.bse[name], 1e-10)
    assert_allclose(absorbed.rsquared, dummies.rsquared, 1e-10)
    assert_allclose(absorbed.predict(data.drop("z1"))["fitted"], dummies.fittedvalues, 1e-9)
    tests = [fit.first_stage().tidy()["statistic"] for fit in (absorbed, dummies)]
    assert_allclose(*tests, 1e-8)


@pytest.mark.parametrize(
    "instruments", ["z1 + log(z2 + 9)", "C(firm)", "z1 + h", "z1:g", "poly(z1, 2) + z2:x"]
)
def test_a_prediction_needs_no_instruments(instruments):
    data = sample().with_columns(h=pl.col("g").reverse())
    fit = sw.ols(f"y ~ x + g | p ~ {instruments}", data, vcov="HC1")
    new = fit.predict({"x": [0.5], "g": ["b"], "p": [1.0]})
    row = np.array([1, 0.5, 1, 0, 1.0])
    assert_allclose(new["fitted"][0], row @ fit.params, 1e-12)
    assert_allclose(new["std_error"][0], np.sqrt(row @ fit.cov_params() @ row), 1e-10)
    assert not new["extrapolates"][0]
    assert_allclose(fit.slopes("p").tidy()["std_error"], fit.bse["p"], 1e-10)
    assert_allclose(fit.test("p = 0").statistic, fit.tvalues["p"], 1e-10)
    assert len(fit.means("g").tidy()) == 3


@pytest.mark.parametrize(
    "method", ["anova", "augment", "cross_validate", "effect_sizes", "transforms"]
)
def test_what_holds_only_for_least_squares_is_refused(method):
    with pytest.raises(sw.ModelError, match=f"{method}.* is not available"):
        getattr(sw.ols(FORMULA, sample()), method)()


def test_many_fits_and_searches_are_refused():
    data = sample()
    for call in (
        lambda: sw.ols_by(FORMULA, data, by="g"),
        lambda: sw.rolling(FORMULA, data, 50),
        lambda: sw.select(FORMULA, data),
        lambda: sw.ols(FORMULA, data).update(data),
    ):
        with pytest.raises(sw.SlopewiseError, match="instruments"):
            call()


@pytest.mark.parametrize("effects", ["", "| g"])
def test_the_wild_bootstrap_fits_both_stages_again(effects):
    """Every sign pattern of 12 clusters, by Davidson and MacKinnon's recipe."""
    data = sample(96, strength=0.4).with_columns(town=pl.int_range(96) % 12)
    fit = sw.ols(f"y ~ x {effects} | p ~ z1 + z2", data, cluster="town")
    y, p, town = (data[name].to_numpy() for name in ("y", "p", "town"))
    constants = data["g"].to_dummies().to_numpy() if effects else np.ones(96)
    x = np.column_stack((constants, data["x"]))
    z = np.column_stack((x, data["z1"], data["z2"]))
    on_x, on_z, null = x @ np.linalg.pinv(x), z @ np.linalg.pinv(z), -1.6

    def t_of(y, p):
        fitted = p @ (on_z - on_x)
        slope = (fitted * y).sum(-1, keepdims=True) / (fitted * p).sum(-1, keepdims=True)
        scores = fitted * ((y - slope * p) @ (np.eye(96) - on_x)) @ np.eye(12)[town]
        return (slope[..., 0] - null) * (fitted * p).sum(-1) / np.linalg.norm(scores, axis=-1)

    u = (y - null * p) @ (np.eye(96) - on_x)
    first = z @ np.linalg.lstsq(np.column_stack((z, u)), p)[0][:-1]
    signs = (1 - 2 * (np.arange(4096)[:, None] >> np.arange(12) & 1))[:, town]
    drawn = first + signs * (p - first)
    values = t_of(y - u + null * (drawn - p) + signs * u, drawn)
    expected = np.mean(np.abs(values) >= abs(t_of(y, p)) * (1 - 1e-9))
    assert fit.test(f"p = {null}", bootstrap=9999).p_value == pytest.approx(expected, abs=3 / 4096)
