"""Fit a model whose coefficients are shrunk by a penalty."""

from collections.abc import Mapping
from typing import Any, Literal, Unpack

from slopewise.arguments import public
from slopewise.estimators.penalised.fitting import fit_penalised
from slopewise.features.inputs import open_rows
from slopewise.features.penalised.result import PenalisedFit
from slopewise.typing import DataLike, Lang, PenalisedOptions, Penalties

ROLES = ("weights", "frequencies", "time", "unit")
INPUTS = ("x", "y", "intercept", "client")


@public
def ridge(
    formula: str | DataLike | None = None,
    data: DataLike | None = None,
    penalty: Penalties | None = None,
    *,
    rule: Literal["min", "1se"] = "min",
    folds: int | None = None,
    seed: int = 0,
    lang: Lang | None = None,
    **fitting: Unpack[PenalisedOptions],
) -> PenalisedFit:
    """Ridge regression, which minimises Σwe²/(2Σw) + λ/2·Σb² over standardised columns.

    Args:
        formula, data: as in `ols`. There may be more columns than rows.
        penalty: λ. By default, cross-validation chooses among 100. A list gives the candidates.
        rule: "min" chooses the least error, and "1se" the largest λ within a standard error of it.
        folds: how many folds; ten by default. With `time`, each is predicted from earlier times.
        seed: fixes which rows fall in each fold, where they are drawn at random.
        lang: the language of errors, and of all that the result prints.
        fitting: keywords of `ols`, such as x, y, weights, subset, client and a file's options.

    Returns:
        The fitted model, with its coefficients in the data's units.

    Example:
        >>> sw.ridge("MEDV ~ RM + LSTAT", boston, penalty=0.1).params.round(2).tolist()
        [-0.76, 4.9, -0.59]
    """
    return _fitted(formula, data, penalty, 0.0, folds, seed, rule, fitting)


@public
def lasso(
    formula: str | DataLike | None = None,
    data: DataLike | None = None,
    penalty: Penalties | None = None,
    l1_ratio: float = 1,
    *,
    rule: Literal["min", "1se"] = "min",
    folds: int | None = None,
    seed: int = 0,
    lang: Lang | None = None,
    **fitting: Unpack[PenalisedOptions],
) -> PenalisedFit:
    """The lasso or elastic net, which minimises Σwe²/(2Σw) + λ·[α·Σ|b| + (1 − α)/2·Σb²].

    Args:
        formula, data: as in `ols`. Columns are standardised, and may outnumber the rows.
        penalty: λ. By default, cross-validation chooses among 100. A list gives the candidates.
        l1_ratio: α. It is 1 for the lasso, and between 0 and 1 for the elastic net.
        rule: "min" chooses the least error, and "1se" the largest λ within a standard error of it.
        folds: how many folds; ten by default. With `time`, each is predicted from earlier times.
        seed: fixes which rows fall in each fold, where they are drawn at random.
        lang: the language of errors, and of all that the result prints.
        fitting: keywords of `ols`, such as x, y, weights, subset, client and a file's options.

    Returns:
        The fitted model, with its coefficients in the data's units.

    Example:
        >>> float(sw.lasso("MEDV ~ RM + LSTAT + AGE", boston, penalty=1).params["AGE"])
        0.0
    """
    return _fitted(formula, data, penalty, l1_ratio, folds, seed, rule, fitting)


def _fitted(
    formula: Any,
    data: Any,
    penalty: Any,
    l1_ratio: float,
    folds: int | None,
    seed: int,
    rule: Literal["min", "1se"],
    fitting: Mapping[str, Any],
) -> PenalisedFit:
    reading = dict(fitting)
    roles, inputs = ({name: reading.pop(name, None) for name in each} for each in (ROLES, INPUTS))
    rows, _, notes = open_rows(formula, data, roles, **inputs, reading=reading)
    model = fit_penalised(rows, penalty, l1_ratio, folds, seed, rule, notes)
    return PenalisedFit(model, _pandas=rows.table.index is not None)
