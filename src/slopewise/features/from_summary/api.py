"""Fit a model from summary statistics."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from slopewise.arguments import public
from slopewise.errors import Note, OptionError
from slopewise.features.from_summary.compute.correlations import matrix_of, pairs_of
from slopewise.features.from_summary.compute.estimate import estimate_of, variables_in
from slopewise.features.from_summary.compute.statistics import (
    SummaryStatistics,
    exact,
    of_correlations,
    of_sums,
    sample_size,
)
from slopewise.fit import Fit
from slopewise.formula.parse import parse
from slopewise.formula.terms import Formula
from slopewise.inference.fitted import Fitted
from slopewise.sources.frames import is_a
from slopewise.typing import ByVariable, CorrelationsLike, Lang

_NAME = re.compile(r"`([^`]+)`|([^\W\d][\w.]*)")


@public
def from_summary(
    formula: str | None = None,
    *,
    n: int | None = None,
    sum_x: float | None = None,
    sum_y: float | None = None,
    sum_xx: float | None = None,
    sum_yy: float | None = None,
    sum_xy: float | None = None,
    mean_x: float | None = None,
    mean_y: float | None = None,
    sxx: float | None = None,
    syy: float | None = None,
    sxy: float | None = None,
    means: ByVariable | None = None,
    sds: ByVariable | None = None,
    correlations: CorrelationsLike | None = None,
    lang: Lang | None = None,
) -> Fit:
    """Fit a model from the sums, or the means, deviations and correlations, that a book gives.

    Args:
        formula: plain variables, as in "y ~ a + b". With sums it only names them, and is "y ~ x"
            by default.
        n: the number of observations.
        sum_x, sum_y, sum_xx, sum_yy, sum_xy: Σx, Σy, Σx², Σy² and Σxy, for one predictor.
        mean_x, mean_y, sxx, syy, sxy: the means, and the sums of squares and of products about
            them. Each can take the place of its own sum.
        means, sds: each variable's mean and standard deviation (divisor n − 1), by name. With
            neither, the variables are standardised.
        correlations: a frame, a file, a dict of dicts, a dict by pairs of names, a matrix in the
            order of `means`, or one number for two variables. Either triangle is enough.
        lang: the language of errors, and by default of all that the result prints.

    Returns:
        A fit with no rows. It has all but the residuals and what is made from them.

    Example:
        >>> book = sw.from_summary(n=10, sum_x=59, sum_y=151, sum_xx=389, sum_yy=2651, sum_xy=1003)
        >>> book.params.round(2).tolist()
        [-1.07, 2.74]
        >>> r = {("y", "a"): 0.5, ("y", "b"): 0.4, ("a", "b"): 0.3}
        >>> round(sw.from_summary("y ~ a + b", n=50, correlations=r).rsquared, 3)
        0.319
    """
    raw = {"sum_x": sum_x, "sum_y": sum_y, "sum_xx": sum_xx, "sum_yy": sum_yy, "sum_xy": sum_xy}
    centred = {"mean_x": mean_x, "mean_y": mean_y, "sxx": sxx, "syy": syy, "sxy": sxy}
    sums = {name: value for name, value in (raw | centred).items() if value is not None}
    if not isinstance(formula, str | None):
        raise OptionError("from_summary.error.formula_first")
    if bool(sums) == any(each is not None for each in (means, sds, correlations)):
        raise OptionError("from_summary.error.which_form")
    if sums:
        parsed, statistics = _from_sums(formula or "y ~ x", sample_size(n), sums)
    else:
        parsed, statistics = _from_correlations(formula, sample_size(n), means, sds, correlations)
    pandas = is_a(correlations, "pandas", "DataFrame")
    return Fit(Fitted(estimate_of(parsed, statistics), pandas=pandas))


def _from_sums(text: str, n: int, sums: Mapping[str, float]) -> tuple[Formula, SummaryStatistics]:
    names = dict.fromkeys(quoted or plain for quoted, plain in _NAME.findall(text))
    formula = parse(text, tuple(names))
    x, *more, _ = variables_in(formula)
    if more:
        raise OptionError("from_summary.error.one_predictor")
    return formula, of_sums(n, sums, x)


def _from_correlations(
    text: str | None, n: int, means: Any, sds: Any, correlations: Any
) -> tuple[Formula, SummaryStatistics]:
    if correlations is None or (means is None) != (sds is None):
        raise OptionError("from_summary.error.incomplete")
    if text is None:
        raise OptionError("from_summary.error.no_formula")
    means, sds = _by_name("means", means), _by_name("sds", sds)
    pairs = pairs_of(correlations, list(means))
    known = dict.fromkeys([*(name for pair in pairs for name in pair), *means])
    formula = parse(text, tuple(known))
    names = variables_in(formula)
    r = matrix_of(pairs, names)
    if not means:
        standard = of_correlations(n, names, [Fraction(0)] * len(r), [Fraction(1)] * len(r), r)
        return formula, standard._replace(origin=Note("from_summary.of_correlations_alone"))
    centres, spreads = _each("means", means, names), _each("sds", sds, names)
    return formula, of_correlations(n, names, centres, spreads, r)


def _by_name(option: str, values: Any) -> dict[str, Any]:
    if values is not None and not (hasattr(values, "items") and len(values)):
        raise OptionError("from_summary.error.not_by_name", option=option)
    return {} if values is None else {str(name): value for name, value in values.items()}


def _each(option: str, values: Mapping[str, Any], names: Sequence[str]) -> list[Fraction]:
    if missing := [name for name in names if name not in values]:
        raise OptionError("from_summary.error.lacks", option=option, names=missing)
    return [exact(f"{option}[{name!r}]", values[name]) for name in names]
