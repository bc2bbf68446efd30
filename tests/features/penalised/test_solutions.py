"""The coefficients against their optimality conditions, scikit-learn, and refitting each fold."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import ElasticNet, Ridge

import slopewise as sw
from slopewise.moments.folds import at_random
from slopewise.numerics.kernel import forced

each_share = pytest.mark.parametrize("l1_ratio", [0, 0.3, 1])


def sample(kind, seed=0):
    rng = np.random.default_rng(seed)
    rows, columns = (14, 30) if "wide" in kind else (90, 9)
    x = rng.normal(size=(rows, columns))
    if kind == "correlated":
        x = x[:, :1] + 1e-3 * x
    if "binary" in kind:  # many ties among the gradients
        x = (x > 0.8) * 1.0
    if kind == "redundant":
        x[:, 3], x[:, 4], x[:, 5], x[:, 6] = x[:, 0], -3 * x[:, 1], x[:, 0] + x[:, 1], 0.1
    y = x[:, :3] @ [3, 2, -1] + rng.normal(size=rows)
    if kind == "plain":
        x = x * 10.0 ** rng.integers(-3, 4, columns) + 50
    return x, (y.round() if "binary" in kind else y) + 20, rng.uniform(0.2, 3, rows)


def standardised(x, w):
    means = np.average(x, axis=0, weights=w)
    deviations = np.sqrt(np.average((x - means) ** 2, axis=0, weights=w))
    deviations[np.ptp(x, axis=0) == 0] = np.inf
    return (x - means) / deviations, deviations


def worst_violation(x, y, w, params, penalty, l1_ratio):
    z, deviations = standardised(x, w)
    e = (y - params[0] - x @ params[1:]) * w / w.sum()
    b = params[1:] * np.where(np.isinf(deviations), 0, deviations)
    gradient, l1 = z.T @ e - penalty * (1 - l1_ratio) * b, penalty * l1_ratio
    violations = np.where(b != 0, np.abs(gradient - l1 * np.sign(b)), np.abs(gradient) - l1)
    return max(violations.max(), abs(e.sum()))


@each_share
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "kind", ["plain", "correlated", "redundant", "binary", "wide", "wide binary"]
)
def test_the_whole_path_is_optimal(kind, seed, l1_ratio):
    x, y, w = sample(kind, seed)
    w = w if seed else np.ones(len(y))
    path = sw.lasso(x=x, y=y, weights=w, penalty=1e-6, l1_ratio=l1_ratio).path()
    for (penalty,), step in path.group_by("penalty"):
        assert worst_violation(x, y, w, step["estimate"].to_numpy(), penalty, l1_ratio) < 1e-9


@each_share
@pytest.mark.parametrize("kind", ["plain", "wide"])
def test_scikit_learn_agrees_under_the_documented_conversion(kind, l1_ratio):
    x, y, w = sample(kind)
    peer = ElasticNet(0.1, l1_ratio=l1_ratio, tol=1e-14, max_iter=10**6)
    peer = (peer if l1_ratio else Ridge(0.1 * w.sum())).fit(standardised(x, w)[0], y, w)
    ours = sw.lasso(x=x, y=y, weights=w, penalty=0.1, l1_ratio=l1_ratio)
    assert_allclose(ours.tidy()["per_sd"][1:], peer.coef_, atol=1e-8)


def test_without_an_intercept_columns_are_scaled_but_not_centred():
    x, y, w = sample("binary")
    deviations = standardised(x, w)[1]
    peer = ElasticNet(0.1, l1_ratio=0.5, fit_intercept=False, tol=1e-14, max_iter=10**6)
    ours = sw.lasso(x=x, y=y, weights=w, intercept=False, penalty=0.1, l1_ratio=0.5)
    assert_allclose(ours.params, peer.fit(x / deviations, y, w).coef_ / deviations, atol=1e-8)


@each_share
@pytest.mark.parametrize("intercept", [True, False])
def test_cross_validation_against_refitting(l1_ratio, intercept):
    x, y, w = sample("binary")
    x[:, -1] = np.arange(len(y)) == 0  # constant in one training set
    penalties, options = [1, 0.3, 0.1, 0.01], {"l1_ratio": l1_ratio, "intercept": intercept}
    [labels] = at_random(3, 5, [len(y)])

    def error(penalty, held):
        fit = sw.lasso(x=x[~held], y=y[~held], weights=w[~held], penalty=penalty, **options)
        e = y[held] - fit.predict(x[held])["fitted"].to_numpy()
        return np.average(e**2, weights=w[held])

    errors = np.array([[error(each, labels == fold) for each in penalties] for fold in range(3)])
    shares = np.bincount(labels, w) / w.sum()
    mse = shares @ errors
    std_error = np.sqrt(shares @ (errors - mse) ** 2 / 2)
    fit = sw.lasso(x=x, y=y, weights=w, penalty=penalties, folds=3, seed=5, rule="1se", **options)
    assert_allclose(fit.validation().select("mse", "std_error"), np.c_[mse, std_error], 1e-9)
    best = mse.argmin()
    within = max(np.compress(mse <= mse[best] + std_error[best], penalties))
    assert (fit.penalty_min, fit.penalty_1se, fit.penalty) == (penalties[best], within, within)
    given = sw.lasso(x=x, y=y, weights=w, penalty=within, **options)
    assert_allclose(fit.params, given.params, atol=1e-10)


def test_no_penalty_is_least_squares_if_that_is_identified():
    x, y, _ = sample("plain")
    assert_allclose(sw.lasso(x=x, y=y, penalty=0).params, sw.ols(x=x, y=y).params, 1e-9)
    with pytest.raises(sw.ModelError, match="positive penalty"):
        sw.ridge(x=sample("redundant")[0], y=y, penalty=0)


def test_the_elastic_net_reaches_a_slight_penalty_in_large_units():
    x, y, _ = sample("plain")
    fit = sw.lasso(x=x, y=1e6 * y, l1_ratio=0.5)
    assert fit.rsquared > sw.ols(x=x, y=y).rsquared - 0.02


def test_the_observations_of_a_table_of_frequencies_are_spread_over_the_folds():
    table = {"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [803, 205, 301, 707]}
    fit = sw.lasso("y ~ x", table, frequencies="n")
    assert fit.nobs == 2016 and fit.params["x"] == pytest.approx(707 / 1008 - 205 / 1008, abs=0.01)


@each_share
@pytest.mark.parametrize("spelt", [False, True])
def test_with_a_time_each_span_is_predicted_from_the_past_alone(l1_ratio, spelt):
    x, y, w = sample("binary")
    time, unit = np.divmod(np.random.default_rng(0).permutation(len(y)), 3)
    table = {"a": x[:, 0], "b": x[:, 1], "y": y + time, "w": w, "unit": unit, "time": time}
    if spelt:
        table["time"] = np.array([f"{2000 + each // 4}Q{each % 4 + 1}" for each in time])
    penalties, options = [1, 0.1, 0.01], {"l1_ratio": l1_ratio, "weights": "w"}

    def squares(penalty, start):
        past, span = time < start, (start <= time) & (time < start + 7)
        rows = ({name: own[some] for name, own in table.items()} for some in (past, span))
        predicted = sw.lasso("y ~ a + b", next(rows), penalty, **options).predict(next(rows))
        return w[span] @ (table["y"][span] - predicted["fitted"].to_numpy()) ** 2

    mse = [sum(squares(each, at) for at in (9, 16, 23)) / w[time >= 9].sum() for each in penalties]
    fit = sw.lasso("y ~ a + b", table, penalties, folds=3, time="time", unit="unit", **options)
    assert_allclose(fit.validation()["mse"], mse, 1e-9)
    assert "3-fold cross-validation forward in time" in " ".join(str(fit).split())


def test_two_times_are_too_few_to_choose_a_penalty():
    table = {"x": [1, 2, 4, 3], "y": [2, 1, 5, 5], "t": [1, 2, 1, 2], "firm": [1, 1, 2, 2]}
    with pytest.raises(sw.DataError, match="Give the penalty"):
        sw.lasso("y ~ x", table, time="t", unit="firm")
    assert sw.lasso("y ~ x", table, 0.1, time="t", unit="firm").nobs == 4


@pytest.mark.parametrize("mode", ["compiled", "interpreted"])
@pytest.mark.parametrize("l1_ratio", [0.5, 1])
@pytest.mark.parametrize(("rows", "shared"), [(600, 0), (600, 3), (110, 1)])
def test_a_path_with_many_active_columns_is_optimal(rows, shared, l1_ratio, mode):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 130)) + shared * rng.normal(size=(rows, 1))
    y = x @ rng.normal(size=130) + rng.normal(size=rows)
    with forced(mode):
        path = sw.lasso(x=x, y=y, penalty=1e-4, l1_ratio=l1_ratio).path()
    for (penalty,), step in path.group_by("penalty"):
        params = step["estimate"].to_numpy()
        assert worst_violation(x, y, np.ones(rows), params, penalty, l1_ratio) < 1e-9
