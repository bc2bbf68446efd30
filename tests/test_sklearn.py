import importlib
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import slopewise as sw
from slopewise.sklearn import LassoRegressor, OLSRegressor, RidgeRegressor


@pytest.fixture
def boston(examples):
    frame = pd.read_csv(examples / "boston.csv")
    return frame[["RM", "LSTAT"]], frame["MEDV"]


@parametrize_with_checks(
    [OLSRegressor(), RidgeRegressor(), LassoRegressor(), RidgeRegressor(0.1), LassoRegressor(0.1)]
)
def test_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_agrees_with_linear_regression(boston, fit_intercept):
    weights = np.random.default_rng(0).uniform(0, 3, 506)
    ours, theirs = (
        kind(fit_intercept=fit_intercept).fit(*boston, sample_weight=weights)
        for kind in (OLSRegressor, LinearRegression)
    )
    assert_allclose([ours.intercept_, *ours.coef_], [theirs.intercept_, *theirs.coef_], rtol=1e-10)
    assert_allclose(ours.predict(boston[0]), theirs.predict(boston[0]), rtol=1e-10)


def test_a_search_over_a_pipeline_exposes_the_fit(boston):
    steps = PolynomialFeatures(include_bias=False), OLSRegressor(vcov="HC3")
    pipeline = make_pipeline(*steps).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"polynomialfeatures__degree": [1, 2]}, cv=3)
    search.fit(*boston, olsregressor__sample_weight=np.ones(506))
    fit = pickle.loads(pickle.dumps(search.best_estimator_))[-1].fit_
    assert fit.terms == ("const", "RM", "LSTAT", "RM^2", "RM LSTAT", "LSTAT^2")
    data = boston[0].assign(y=boston[1])
    right = sw.ols("y ~ RM * LSTAT + RM^2 + LSTAT^2", data, vcov="HC3")
    assert_allclose(np.sort(np.asarray(fit.bse)), np.sort(np.asarray(right.bse)), rtol=1e-9)


def test_too_few_rows_still_predict():
    x, y = [[1, 5, 2], [2, 3, 7]], [3, 4]
    model = OLSRegressor().fit(x, y)
    assert_allclose(model.predict(x), y)
    with pytest.raises(sw.ModelError, match="no degrees of freedom"):
        model.fit_.summary()


def test_bad_options_are_value_errors(boston):
    with pytest.raises(ValueError, match="vcov cannot be"):
        OLSRegressor(vcov="HC9").fit(*boston)


def test_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    monkeypatch.delitem(sys.modules, "slopewise.sklearn")
    with pytest.raises(sw.SlopewiseError, match=r'pip install ".\[sklearn\]"'):
        importlib.import_module("slopewise.sklearn")


def test_after_an_encoder_with_sparse_output(examples):
    frame = pd.read_csv(examples / "boston.csv")
    model = make_pipeline(OneHotEncoder(), OLSRegressor()).fit(frame[["RAD"]], frame["MEDV"])
    assert_allclose(model.predict(frame[["RAD"]]), frame.groupby("RAD")["MEDV"].transform("mean"))


def test_a_splitter_gives_the_errors_of_a_search_over_a_scaled_lasso(boston):
    x, y, penalties = boston[0][:500], boston[1][:500], [3.0, 1.0, 0.1]
    peer = make_pipeline(StandardScaler(), Lasso(tol=1e-12))
    search = GridSearchCV(peer, {"lasso__alpha": penalties}, scoring="neg_mean_squared_error")
    ours = LassoRegressor(penalties, cv=KFold(5)).fit(x, y)
    assert_allclose(ours.fit_.validation()["mse"], -search.fit(x, y).cv_results_["mean_test_score"])
    assert_allclose(ours.predict(x), search.predict(x))
    assert "seed" not in str(ours.fit_) and ours.fit_.terms == ("const", "RM", "LSTAT")
    with pytest.raises(ValueError, match="each row once"):
        LassoRegressor(cv=TimeSeriesSplit()).fit(x, y)
