"""Fit one model."""

from dataclasses import replace
from functools import partial
from typing import Unpack, get_args

from slopewise.arguments import public
from slopewise.covariance.choice import choose, groups_by_time
from slopewise.design.roles import several
from slopewise.design.sharing import together
from slopewise.errors import ModelError, OptionError, check_choice
from slopewise.estimators.choice import fit_rows
from slopewise.features.from_summary.compute.correlations import refuse_correlation_matrix
from slopewise.features.inputs import open_rows
from slopewise.features.timing import notes_on_lags
from slopewise.fit import Fit
from slopewise.inference.fitted import Fitted
from slopewise.inference.residuals import residual_sums
from slopewise.inference.robust import with_covariance
from slopewise.typing import (
    ColumnLike,
    ColumnsLike,
    DaskClient,
    DataLike,
    DataOptions,
    ErrorModel,
    Lang,
    MatrixLike,
    Vcov,
    VectorLike,
)


@public
def ols(
    formula: str | DataLike | None = None,
    data: DataLike | None = None,
    *,
    x: MatrixLike | None = None,
    y: VectorLike | None = None,
    intercept: bool | None = None,
    weights: ColumnLike | None = None,
    frequencies: ColumnLike | None = None,
    vcov: Vcov | None = None,
    lags: int | None = None,
    cluster: ColumnsLike | None = None,
    time: ColumnLike | None = None,
    unit: ColumnLike | None = None,
    errors: ErrorModel | None = None,
    client: DaskClient | None = None,
    lang: Lang | None = None,
    **reading: Unpack[DataOptions],
) -> Fit:
    """Fit a linear model by least squares: `ols("y ~ x", data)` or `ols(x=x, y=y)`.

    Args:
        formula: as in R, such as "log(wage) ~ age + age^2 + edu * sex". With two numeric columns it
            can be left out, and the second is the response.
        data: a path or glob; a pandas, polars, Arrow or Dask frame; or a dict of columns.
        x, y: arrays or lists, in place of a formula and data. `x` has a row for each observation.
        intercept: False leaves the intercept out of a model that has no formula.
        weights: analytic weights, inversely proportional to variances. A column's name or a vector.
        frequencies: how many times each row counts. A column's name or a vector.
        vcov: "classical" (the default), "HC0" to "HC3" for unequal variances, "HAC" for
            Newey-West, "DK" for Driscoll-Kraay, or with `cluster`, "CR2" or "CR3".
        lags: how many lags "HAC" or "DK" uses; ⌊4(T/100)^(2/9)⌋ for T periods by default.
        cluster: labels of clusters whose errors may be correlated. A column's name or a vector, or
            a list of two. "state:year" makes a cluster of each combination.
        time: when each row was observed, as whole numbers or dates. A column's name or a vector.
            `lag`, `lead` and `diff` in the formula go by it, and the rows may be in any order.
        unit: in a panel, what was observed, such as the firm. A column's name or a vector.
        errors: "AR1" fits errors that follow AR(1), by iterated Prais-Winsten. It needs `time`.
        client: a dask.distributed Client whose workers read the data.
        lang: the language of errors, and by default of all that the result prints.
        reading: `subset`, a condition on the rows; `define`, a dict from new columns' names to
            their expressions; and options for a file, as `read` takes them.

    Returns:
        The fitted model.

    Example:
        >>> sw.ols("MEDV ~ RM", "examples/boston.csv").params.round(2).tolist()
        [-34.67, 9.1]
        >>> round(sw.ols(x=[3, 3, 4, 5, 6], y=[9, 5, 12, 9, 14]).rsquared, 3)
        0.548
    """
    clusters = several("cluster", cluster)
    check_choice("errors", errors or "independent", get_args(ErrorModel))
    if errors == "AR1" and time is None:
        raise OptionError("time.needed", what='errors="AR1"')
    opened = open_rows(
        formula,
        data,
        {"weights": weights, "frequencies": frequencies, "time": time, "unit": unit, **clusters},
        x=x,
        y=y,
        intercept=intercept,
        client=client,
        keys=tuple(clusters),
        reading=reading,
        needs_order=errors == "AR1" or not groups_by_time(vcov),
    )
    plan = opened.rows.plan
    if errors and errors != "independent":
        plan = replace(plan, errors=errors)
    names = [opened.columns[role] for role in clusters if role in opened.columns]
    covariance = choose(vcov, lags, names, plan.timing.calendar if plan.timing else None)
    try:
        estimate, rows = fit_rows(opened.rows._replace(plan=plan))
    except ModelError:
        refuse_correlation_matrix(opened.rows)
        raise
    refuse_correlation_matrix(opened.rows, estimate.moments.census.total)
    if notes := (*opened.notes, *notes_on_lags(estimate, rows)):
        estimate = replace(estimate, remarks=estimate.remarks + notes)
    pandas = rows.table.index is not None
    if not covariance.is_robust or rows.table.in_memory or plan.timing:
        again = rows._replace(checked=not rows.table.in_memory)
        return Fit(Fitted(with_covariance(estimate, again, covariance), rows, pandas))
    # Reading costs most, so the covariance's pass also gathers what a summary will need.
    estimate, sums = together(
        partial(with_covariance, estimate, rows, covariance), partial(residual_sums, estimate, rows)
    )
    return Fit(Fitted(estimate, rows, pandas, known_sums=sums))
