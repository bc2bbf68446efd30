"""Least squares, ridge and the lasso as scikit-learn regressors."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from slopewise.arguments import public, public_methods
from slopewise.covariance.choice import choose
from slopewise.design.rows import Rows
from slopewise.errors import ModelError, OptionError, SlopewiseError, check_choice, require
from slopewise.estimators.choice import fit_rows
from slopewise.estimators.least_squares import LeastSquares
from slopewise.estimators.penalised.fitting import ListedFolds, fit_penalised
from slopewise.features.inputs import open_rows
from slopewise.features.penalised.result import PenalisedFit
from slopewise.fit import Fit
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted
from slopewise.inference.robust import with_covariance
from slopewise.moments.whole import moments_of_rows
from slopewise.numerics.lanes import Floats
from slopewise.typing import MatrixLike, Penalties, Vcov, VectorLike

require("sklearn", "sklearn", "slopewise.sklearn")

from sklearn.base import BaseEstimator, RegressorMixin  # noqa: E402
from sklearn.model_selection import BaseCrossValidator, check_cv  # noqa: E402
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data  # noqa: E402

Splits: TypeAlias = int | BaseCrossValidator | Iterable[tuple[VectorLike, VectorLike]]


class FitError(SlopewiseError, ValueError):
    """Any of our errors, as the ValueError that scikit-learn expects."""


@public_methods
class LinearRegressor(RegressorMixin, BaseEstimator):
    """What the regressors share: they take sparse or dense columns, and predict from `coef_`."""

    fit_intercept: bool
    coef_: Floats
    intercept_: float

    def predict(self, X: MatrixLike) -> Floats:
        """Predict the response. That of an `OLSRegressor` has intervals in `fit_.predict`.

        Args:
            X: rows with the columns that were fitted.

        Returns:
            The fitted value of each row.

        Example:
            >>> from slopewise.sklearn import OLSRegressor
            >>> OLSRegressor().fit([[1], [2], [3]], [2, 4, 9]).predict([[4]]).round(2).tolist()
            [12.0]
        """
        check_is_fitted(self)
        matrix = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        return matrix @ self.coef_ + self.intercept_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _rows(self, X: MatrixLike, y: VectorLike, sample_weight: VectorLike | None) -> Rows:
        matrix, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, y_numeric=True)
        matrix = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
        if sample_weight is not None:
            sample_weight = _check_sample_weight(sample_weight, matrix, ensure_non_negative=True)
        named = hasattr(self, "feature_names_in_")
        x = dict(zip(self.feature_names_in_, matrix.T)) if named else matrix
        check_choice("fit_intercept", self.fit_intercept, (True, False, np.True_, np.False_))
        roles = {"weights": sample_weight}
        return open_rows(None, None, roles, x=x, y=y, intercept=bool(self.fit_intercept)).rows


@public_methods
class OLSRegressor(LinearRegressor):
    """Least squares for pipelines and searches, exact on unscaled and collinear columns.

    Args:
        fit_intercept: whether the model has a constant.
        vcov, lags: the covariance of `fit_`, as in `slopewise.ols`.

    Attributes:
        coef_, intercept_: the coefficients, with 0 for a column that was dropped as collinear.
    """

    @public
    def __init__(
        self, *, fit_intercept: bool = True, vcov: Vcov = "classical", lags: int | None = None
    ) -> None:
        self.fit_intercept, self.vcov, self.lags = fit_intercept, vcov, lags

    def fit(self, X: MatrixLike, y: VectorLike, sample_weight: VectorLike | None = None) -> Self:
        """Fit the model.

        Args:
            X: a row for each observation. A sparse matrix, as from an encoder, is made dense.
            y: the response.
            sample_weight: analytic weights.

        Returns:
            This estimator.

        Example:
            >>> from slopewise.sklearn import OLSRegressor
            >>> OLSRegressor().fit([[1], [2], [3]], [2, 4, 9]).coef_.round(2).tolist()
            [3.5]
        """
        with _as_value_errors():
            covariance, rows = choose(self.vcov, self.lags), self._rows(X, y, sample_weight)
            try:
                estimate, rows = fit_rows(rows)
            except ModelError as error:  # a search's fold may be short, and still has to predict
                estimate, self._fit = _interpolating(rows), error.recast(NoInference)
            else:
                self._fit = Fit(Fitted(with_covariance(estimate, rows, covariance), rows))  # type: ignore[assignment]
        params = np.nan_to_num(estimate.params)
        self.intercept_ = float(params[0]) if self.fit_intercept else 0.0
        self.coef_, self.rank_ = params[bool(self.fit_intercept) :], estimate.rank
        return self

    @property
    def fit_(self) -> Fit:
        """The whole `slopewise.Fit`, with its summary, tests and intervals."""
        check_is_fitted(self)
        if isinstance(self._fit, NoInference):
            raise self._fit
        return self._fit


@public_methods
class PenalisedRegressor(LinearRegressor):
    """What `RidgeRegressor` and `LassoRegressor` share. They standardise the columns themselves.

    Attributes:
        coef_, intercept_: the coefficients, in the data's units.
        penalty_: λ, as it was given or chosen.
        fit_: the whole `PenalisedFit`, with its path and plots.
    """

    penalty: Penalties | None
    l1_ratio: float
    rule: Literal["min", "1se"]
    cv: Splits | None
    seed: int

    def fit(self, X: MatrixLike, y: VectorLike, sample_weight: VectorLike | None = None) -> Self:
        """Fit the model.

        Args:
            X: a row for each observation. A sparse matrix, as from an encoder, is made dense.
            y: the response.
            sample_weight: analytic weights.

        Returns:
            This estimator.

        Example:
            >>> from slopewise.sklearn import RidgeRegressor
            >>> RidgeRegressor(penalty=1).fit([[1], [2], [3]], [2, 4, 9]).coef_.round(2).tolist()
            [1.75]
        """
        with _as_value_errors():
            rows = self._rows(X, y, sample_weight)
            choice = {}
            if not np.isscalar(self.penalty):  # a search may try one penalty beside a list of them
                choice = {"folds": _folds_of(self.cv, X, y, sample_weight), "rule": self.rule}
            model = fit_penalised(rows, self.penalty, self.l1_ratio, seed=self.seed, **choice)
        self.fit_, self.penalty_ = PenalisedFit(model), model.penalty
        self.intercept_ = float(model.params[0]) if self.fit_intercept else 0.0
        self.coef_ = model.params[bool(self.fit_intercept) :].copy()
        return self


class RidgeRegressor(PenalisedRegressor):
    """Ridge regression for pipelines and searches.

    Args:
        penalty, rule, seed: as in `slopewise.ridge`. None cross-validates the penalty.
        cv: how many folds, or a splitter, or its splits, in which each row is tested once.
        fit_intercept: whether the model has a constant.
    """

    l1_ratio = 0.0

    @public
    def __init__(
        self,
        penalty: Penalties | None = None,
        *,
        rule: Literal["min", "1se"] = "min",
        cv: Splits | None = None,
        seed: int = 0,
        fit_intercept: bool = True,
    ) -> None:
        self.penalty, self.rule, self.cv, self.seed = penalty, rule, cv, seed
        self.fit_intercept = fit_intercept


class LassoRegressor(PenalisedRegressor):
    """The lasso or the elastic net, for pipelines and searches.

    Args:
        penalty, l1_ratio, rule, seed: as in `slopewise.lasso`. None cross-validates the
            penalty.
        cv: how many folds, or a splitter, or its splits, in which each row is tested once.
        fit_intercept: whether the model has a constant.
    """

    @public
    def __init__(
        self,
        penalty: Penalties | None = None,
        *,
        l1_ratio: float = 1.0,
        rule: Literal["min", "1se"] = "min",
        cv: Splits | None = None,
        seed: int = 0,
        fit_intercept: bool = True,
    ) -> None:
        self.penalty, self.rule, self.cv, self.seed = penalty, rule, cv, seed
        self.l1_ratio, self.fit_intercept = l1_ratio, fit_intercept


class NoInference(ModelError, AttributeError):
    """The rows were too few to estimate the error, so there are coefficients but no `fit_`."""


def _folds_of(cv: Any, X: Any, y: Any, weights: Any) -> Any:
    """A number of folds stays as it is. Splits become the fold of each row that has a weight."""
    if cv is None or np.isscalar(cv):
        return cv
    size = len(np.asarray(y))
    labels, tested = np.zeros(size, np.int32), np.zeros(size, np.int64)
    for fold, (training, test) in enumerate(check_cv(cv).split(X, y)):
        labels[test] = fold
        tested[test] += 1
        if not np.array_equal(np.sort(np.append(training, test)), np.arange(size)):
            raise OptionError("penalised.error.bad_splits")
    if (tested != 1).any():
        raise OptionError("penalised.error.bad_splits")
    return ListedFolds(labels[np.broadcast_to(1 if weights is None else weights, size) > 0])


def _interpolating(rows: Rows) -> Estimate:
    return LeastSquares.from_moments(rows.plan, moments_of_rows(rows, precise=True))


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except SlopewiseError as error:
        raise error.recast(FitError) from error
