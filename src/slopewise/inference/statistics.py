"""The classical statistics, each from a few primitives. Every formula here serves one fit or many.

Arrays about terms have the terms on their first axis. A batch of fits adds trailing axes.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from slopewise.errors import OptionError
from slopewise.numerics.eliminate import EPSILON
from slopewise.sources.columns.distinct import distinct_floats

PROMISED_DIGITS = 10
MOST_DIGITS = 15.0
LAST_ROUNDINGS = 2e-15  # the relative error of the few float64 operations that finish any figure


def ratio(numerator: Any, denominator: Any) -> Any:
    """A quotient that is NaN, quietly, unless the denominator is positive."""
    if isinstance(denominator, np.ndarray):
        return numerator / np.where(denominator > 0, denominator, np.nan)
    return numerator / (denominator if denominator > 0 else np.nan)


def t_critical(df: Any, tail: float) -> Any:
    """The t that leaves a probability of `tail` above it."""
    if np.size(df) > 100:  # a batch has few distinct values, and each is slow to invert
        codes, distinct = distinct_floats(np.nan_to_num(np.asarray(df, float)).ravel())
        return -special.stdtrit(distinct, tail)[codes].reshape(np.shape(df))
    return -special.stdtrit(df, tail)


def t_tail(df: Any, t: Any) -> Any:
    """P(T > t)."""
    return special.stdtr(df, -t)


def two_sided(df: Any, t: Any) -> Any:
    """P(|T| > |t|)."""
    return 2 * t_tail(df, np.abs(t))


def f_tail(df_numerator: Any, df_denominator: Any, f: Any) -> Any:
    return special.fdtrc(df_numerator, df_denominator, f)


def f_critical(df_numerator: int, df_denominator: float, tail: float) -> float:
    """The F that leaves a probability of `tail` above it."""
    return float(1 / special.fdtri(df_denominator, df_numerator, tail))


def digits_of(error: Any) -> Any:
    """How many digits a relative error leaves."""
    return np.clip(-np.log10(error + 1e-300), 0.0, MOST_DIGITS)


def log_likelihood(nobs: Any, residual_length: Any, log_weight: Any) -> Any:
    """The log-likelihood under normal errors, at its maximum over σ²."""
    log_variance = -2 * np.log(ratio(np.sqrt(nobs), residual_length))
    return (log_weight - nobs * (np.log(2 * np.pi) + log_variance + 1)) / 2


def check_probability(option: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, float | np.floating) or not 0 < value < 1:
        example = "0.05" if option == "alpha" else "0.95"
        raise OptionError(
            "model.not_a_probability", option=option, value=repr(value), example=example
        )


class Statistics:
    """A subclass supplies the primitives below, as attributes or properties."""

    params: Any
    unscaled_errors: Any  # √(XᵀX)⁻¹ⱼⱼ
    nobs: Any
    rank: Any
    has_constant: Any  # the columns span a constant, so that R² is centred
    residual_length: Any  # √SSE
    explained_length: Any  # √SSR
    log_weight: Any  # Σ log w
    is_weighted: Any  # by weights or by frequencies
    error: Any  # a bound on the relative rounding error of any coefficient or standard error

    @property
    def df_absorbed(self) -> Any:
        """Parameters that were fitted, but have no column."""
        return 0

    @property
    def df_resid(self) -> Any:
        return self.nobs - self.rank - self.df_absorbed

    @property
    def df_model(self) -> Any:
        return self.rank - self.has_constant

    @property
    def df_tests(self) -> Any:
        """The degrees of freedom of t, and of the denominator of F. A covariance may differ."""
        return self.df_resid

    @property
    def df_params(self) -> Any:
        """The degrees of freedom of each coefficient's t, which some covariances set one by one."""
        return self.df_tests

    @property
    def df_overall(self) -> Any:
        """The degrees of freedom of the overall F's denominator."""
        return self.df_tests

    @property
    def total_length(self) -> Any:
        return np.hypot(self.explained_length, self.residual_length)

    @property
    def sigma(self) -> Any:
        return self.residual_length * np.sqrt(ratio(1.0, self.df_resid))

    @property
    def rsquared(self) -> Any:
        return ratio(self.explained_length, self.total_length) ** 2

    @property
    def rsquared_adj(self) -> Any:
        unexplained = ratio(self.residual_length, self.total_length) ** 2
        return 1 - unexplained * ratio(self.nobs - self.has_constant, self.df_resid)

    @property
    def fvalue(self) -> Any:
        return ratio(ratio(self.explained_length, self.sigma) ** 2, self.df_model)

    @property
    def f_pvalue(self) -> Any:
        return f_tail(self.df_model, self.df_overall, self.fvalue)

    @property
    def llf(self) -> Any:
        return log_likelihood(self.nobs, self.residual_length, self.log_weight)

    @property
    def aic(self) -> Any:
        return -2 * self.llf + 2 * (self.nobs - self.df_resid)

    @property
    def bic(self) -> Any:
        return -2 * self.llf + np.log(np.maximum(self.nobs, 1)) * (self.nobs - self.df_resid)

    @property
    def digits(self) -> Any:
        """A cautious count of the digits that hold in every coefficient and standard error."""
        error = self.error + LAST_ROUNDINGS
        if self.is_weighted:  # the weights' square roots are rounded
            sizes = np.abs(self.params) / self.unscaled_errors
            weakest = np.fmin.reduce(sizes, axis=0, initial=np.inf)
            moved = ratio(self.residual_length, np.fmax(weakest, self.sigma))
            error = error + EPSILON * np.nan_to_num(moved)
        return np.floor(10 * digits_of(error)) / 10

    @cached_property
    def bse(self) -> Any:
        return self.standard_errors()

    def standard_errors(self) -> Any:
        return self.sigma * self.unscaled_errors

    @cached_property
    def tvalues(self) -> Any:
        return ratio(self.params, self.bse)

    @cached_property
    def pvalues(self) -> Any:
        return two_sided(self.df_params, self.tvalues)

    def conf_int(self, alpha: float) -> tuple[Any, Any]:
        check_probability("alpha", alpha)
        margin = t_critical(self.df_params, alpha / 2) * self.bse
        return self.params - margin, self.params + margin

    def tidy_columns(self, alpha: float) -> dict[str, Any]:
        low, high = self.conf_int(alpha)
        return {
            "estimate": self.params,
            "std_error": self.bse,
            "statistic": self.tvalues,
            "p_value": self.pvalues,
            "conf_low": low,
            "conf_high": high,
        }

    def glance_columns(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in GLANCE}


GLANCE = (
    *("nobs", "df_model", "df_resid", "rsquared", "rsquared_adj", "sigma"),
    *("fvalue", "f_pvalue", "llf", "aic", "bic", "digits"),
)
