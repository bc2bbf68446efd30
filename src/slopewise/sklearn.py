"""Ordinary least squares as a scikit-learn regressor."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from slopewise.arguments import public, public_methods
from slopewise.covariance.choice import choose
from slopewise.design.rows import Rows
from slopewise.errors import ModelError, SlopewiseError, check_choice, require
from slopewise.estimators.choice import fit_rows
from slopewise.estimators.least_squares import LeastSquares
from slopewise.features.inputs import open_rows
from slopewise.fit import Fit
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted
from slopewise.inference.robust import with_covariance
from slopewise.moments.whole import moments_of_rows
from slopewise.numerics.lanes import Floats
from slopewise.typing import MatrixLike, Vcov, VectorLike

require("sklearn", "sklearn", "slopewise.sklearn")

from sklearn.base import BaseEstimator, RegressorMixin  # noqa: E402
from sklearn.utils.validation import (  # noqa: E402
    _check_sample_weight,
    check_is_fitted,
    validate_data,
)


class FitError(SlopewiseError, ValueError):
    """Any of our errors, as the ValueError that scikit-learn expects."""


@public_methods
class OLSRegressor(RegressorMixin, BaseEstimator):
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
        matrix, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, y_numeric=True)
        matrix = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
        if sample_weight is not None:
            sample_weight = _check_sample_weight(sample_weight, matrix, ensure_non_negative=True)
        named = hasattr(self, "feature_names_in_")
        x = dict(zip(self.feature_names_in_, matrix.T)) if named else matrix
        with _as_value_errors():
            check_choice("fit_intercept", self.fit_intercept, (True, False, np.True_, np.False_))
            covariance, roles = choose(self.vcov, self.lags), {"weights": sample_weight}
            rows = open_rows(None, None, roles, x=x, y=y, intercept=bool(self.fit_intercept)).rows
            try:
                estimate, rows = fit_rows(rows)
            except ModelError as error:  # a search's fold may be short, and still has to predict
                estimate, self._fit = _interpolating(rows), error.recast(NoInference)
            else:
                self._fit = Fit(Fitted(with_covariance(estimate, rows, covariance), rows))  # type: ignore[assignment]
        params = np.nan_to_num(estimate.params)
        self.intercept_ = float(params[0]) if self.fit_intercept else 0.0
        self.coef_, self.rank_ = params[-matrix.shape[1] :], estimate.rank
        return self

    @property
    def fit_(self) -> Fit:
        """The whole `slopewise.Fit`, with its summary, tests and intervals."""
        check_is_fitted(self)
        if isinstance(self._fit, NoInference):
            raise self._fit
        return self._fit

    def predict(self, X: MatrixLike) -> Floats:
        """Predict the response. `fit_.predict` also gives intervals.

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


class NoInference(ModelError, AttributeError):
    """The rows were too few to estimate the error, so there are coefficients but no `fit_`."""


def _interpolating(rows: Rows) -> Estimate:
    return LeastSquares.from_moments(rows.plan, moments_of_rows(rows, precise=True))


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except SlopewiseError as error:
        raise error.recast(FitError) from error
