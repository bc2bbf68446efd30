"""What must hold for every estimator. A new one needs only its line in CASES."""

import pickle
from functools import partial

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.estimators.choice import ESTIMATORS, estimator_at
from slopewise.fit import fitted_of
from slopewise.language.catalogue import languages, say

AR1 = {"errors": "AR1", "time": "year", "unit": "firm"}
# The formula and the options that ask for each estimator.
CASES = {
    "two_stage": ("y ~ x + g | price ~ z1 + z2", {}),
    "absorbed_two_stage": ("y ~ x + g | firm + year | price ~ z1 + z2", {}),
    "least_squares": ("y ~ x + g + price", {}),
    "absorbed": ("y ~ x + g + price | firm + year", {}),
    "least_squares_ar1": ("y ~ x + g + price", AR1),
    "absorbed_ar1": ("y ~ x + g + price | firm", AR1),
    "two_stage_ar1": ("y ~ x + g | price ~ z1 + z2", AR1),
    "absorbed_two_stage_ar1": ("y ~ x + g | firm | price ~ z1 + z2", AR1),
}
COVARIANCES = {"classical": {}, "HC1": {"vcov": "HC1"}, "cluster": {"cluster": "town"}}
SIZE = 240


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(3)
    x, z1, z2, shock, noise = rng.normal(size=(5, SIZE))
    firm, year = np.divmod(np.arange(SIZE), 8)
    price = 5 + z1 - z2 / 2 + x / 3 + shock
    return pl.DataFrame(
        {
            "y": 1 + x - 2 * price + shock + noise + np.sin(firm),
            "x": x,
            "z1": z1,
            "z2": z2,
            "price": price,
            "firm": firm,
            "year": year,
            "g": rng.choice(list("abc"), SIZE),
            "town": rng.integers(12, size=SIZE),
            "count": rng.integers(1, 3, SIZE),
        }
    )


@pytest.fixture(params=[*map(estimator_at, ESTIMATORS.values())], ids=lambda each: each.name)
def estimator(request):
    return request.param


@pytest.fixture(params=COVARIANCES)
def fit(request, estimator):
    formula, options = CASES[estimator.name]

    def fitted(data, **more):
        result = sw.ols(formula, data, **options, **COVARIANCES[request.param], **more)
        assert type(fitted_of(result).estimate) is estimator
        return result

    return fitted


def assert_same(found, expected):
    assert (found.terms, found.nobs) == (expected.terms, expected.nobs)
    for name in ("params", "bse", "pvalues", "df_resid", "sigma", "rsquared", "fvalue"):
        assert_allclose(getattr(found, name), getattr(expected, name), 1e-9, err_msg=name)


def test_the_order_of_the_rows_does_not_matter(fit, data):
    assert_same(fit(data.sample(fraction=1, shuffle=True, seed=1)), fit(data))


def test_rows_may_arrive_in_chunks(fit, data, tmp_path):
    for at, part in enumerate(data.sort("g").iter_slices(70)):
        part.write_parquet(tmp_path / f"{at}.parquet")
    assert_same(fit(tmp_path / "*.parquet"), fit(data))


def test_a_weight_of_two_is_a_repeated_row(fit, data, estimator):
    if CASES[estimator.name][1] is AR1:
        pytest.skip("a unit has only one row in a period")
    repeated = fit(pl.concat([data, data.filter(pl.col("count") == 2)]))
    assert_same(fit(data, frequencies="count"), repeated)
    assert_allclose(fit(data, weights="count").params, repeated.params, 1e-9)


@pytest.mark.parametrize("unit", [1e-120, 1e3, 1e120])
def test_units_scale_the_coefficients_and_change_no_test(fit, data, unit):
    plain = fit(data)
    scaled = fit(data.with_columns(pl.col("price", "y") * unit, pl.col("z1") / unit))
    factors = [1.0 if term == "price" else unit for term in plain.terms]
    assert_allclose(scaled.params, np.multiply(plain.params, factors), 1e-9)
    assert_allclose(scaled.tvalues, plain.tvalues, 1e-9)
    assert_allclose([scaled.fvalue, scaled.rsquared], [plain.fvalue, plain.rsquared], 1e-9)


def test_a_saved_model_says_the_same(fit, data, tmp_path):
    fitted = fit(data)
    fitted.save(tmp_path / "model.json")
    for restored in (sw.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted))):
        assert_same(restored, fitted)
        assert str(restored.summary()) == str(fitted.summary())
        assert_allclose(restored.predict(data)["fitted"], fitted.fittedvalues, 1e-9)


def test_a_feature_is_refused_with_the_reason(estimator, data, monkeypatch):
    formula, options = CASES[estimator.name]
    fitted = sw.ols(formula, data, **options)
    monkeypatch.setattr(estimator, "lacks", {"influence": "fit.perfect"})
    for lang in languages():
        with pytest.raises(sw.ModelError) as refusal:
            fitted.cross_validate(lang=lang)
        assert "cross_validate" in str(refusal.value)
        assert str(refusal.value).endswith(str(say(lang, "fit.perfect")))


def test_an_error_model_that_is_not_listed_for_a_formula_is_refused(data, monkeypatch):
    monkeypatch.delitem(ESTIMATORS, ("effects", "AR1"))
    with pytest.raises(sw.OptionError, match="errors cannot be 'AR1'"):
        sw.ols("y ~ x | firm", data, **AR1)


def test_each_reason_is_in_every_language(estimator):
    assert all(say(lang, key) for key in estimator.lacks.values() for lang in languages())


@pytest.fixture(params=[0, 0.5, 1], ids=["ridge", "elastic_net", "lasso"])
def shrunk(request):
    """Penalised fits have no covariance, so they are held to the same rules by their estimates."""
    return partial(sw.lasso, "y ~ x * g + price", l1_ratio=request.param)


def test_a_given_penalty_does_not_depend_on_the_order_of_the_rows(shrunk, data):
    assert_allclose(shrunk(data.reverse(), 0.1).params, shrunk(data, 0.1).params, 1e-9)


def test_chunks_give_the_same_folds(shrunk, data, tmp_path):
    for at, part in enumerate(data.sort("g").iter_slices(70)):
        part.write_parquet(tmp_path / f"{at}.parquet")
    found, expected = shrunk(tmp_path / "*.parquet"), shrunk(data.sort("g"))
    assert_allclose(found.validation(), expected.validation(), 1e-9)
    assert_allclose(found.params, expected.params, 1e-9)


def test_under_a_penalty_a_weight_of_two_is_a_repeated_row(shrunk, data):
    repeated = shrunk(pl.concat([data, data.filter(pl.col("count") == 2)]), 0.1)
    for role in ("weights", "frequencies"):
        assert_allclose(shrunk(data, 0.1, **{role: "count"}).params, repeated.params, 1e-9)


@pytest.mark.parametrize("unit", [1e-120, 1e3, 1e120])
def test_units_do_not_change_which_penalty_is_chosen(shrunk, data, unit):
    plain = shrunk(data)
    # Only a mixture of the two penalties depends on the response's unit.
    own = 1 if plain.l1_ratio == 0.5 else unit
    scaled = shrunk(data.with_columns(pl.col("x") / unit, pl.col("y") * own))
    assert_allclose(scaled.tidy()["per_sd"], plain.tidy()["per_sd"] * own, 1e-9)
    assert_allclose(
        scaled.predict(data.with_columns(pl.col("x") / unit))["fitted"],
        plain.predict(data)["fitted"] * own,
        1e-9,
    )


def test_a_saved_penalised_model_says_the_same(shrunk, data, tmp_path):
    fitted = shrunk(data)
    fitted.save(tmp_path / "model.json")
    for restored in (sw.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted))):
        assert str(restored) == str(fitted) and restored.path().equals(fitted.path())
        assert restored.predict(data).equals(fitted.predict(data))
