"""Choose a model's terms."""

from collections.abc import Sequence
from typing import Literal, Unpack

from slopewise.arguments import public
from slopewise.errors import FormulaError, OptionError, check_choice
from slopewise.features.ols.api import ols
from slopewise.features.select.compute.f_to_enter import Thresholds, f_steps, thresholds_of
from slopewise.features.select.compute.search import CRITERIA, METHODS, TermSearch
from slopewise.features.select.compute.submodels import Submodels
from slopewise.features.select.result import Selection
from slopewise.fit import fitted_of
from slopewise.formula.parse import parse
from slopewise.inference.fitted import Fitted
from slopewise.typing import DataLike, Lang, SelectOptions


@public
def select(
    formula: str | DataLike | None = None,
    data: DataLike | None = None,
    *,
    method: Literal["stepwise", "forward", "backward", "best"] = "stepwise",
    criterion: Literal["aic", "bic", "cp", "adjr2", "f", "AIC", "BIC", "Cp", "F"] = "aic",
    keep: str | Sequence[str] = (),
    alpha_enter: float | None = None,
    alpha_remove: float | None = None,
    f_enter: float | None = None,
    f_remove: float | None = None,
    lang: Lang | None = None,
    **fitting: Unpack[SelectOptions],
) -> Selection:
    """Choose among a formula's terms, from one pass over the rows that are complete in them all.

    Args:
        formula, data: as in `ols`. The formula's terms are the candidates.
        method: "stepwise" adds or drops one term at a time, starting from none; "forward" only
            adds; "backward" only drops, starting from all; "best" finds the best of all subsets.
        criterion: "aic", "bic", Mallows's "cp", "adjr2" for the highest adjusted R², or "f" for
            partial F tests.
        keep: terms that every model must have.
        alpha_enter, alpha_remove: for "f", a term enters with a p-value below the first, 0.05 by
            default, and is removed with one above the second, 0.10 by default.
        f_enter, f_remove: values of F, such as 4, in place of those levels.
        lang: the language of the printed result.
        fitting: keywords of `ols`, such as weights, time, client and a file's options.

    Returns:
        The steps of the search, the chosen `formula` and `fit`, and the best `subsets`.

    Example:
        >>> sw.select("MEDV ~ RM + LSTAT + INDUS", boston, criterion="bic").formula
        'MEDV ~ RM + LSTAT'
    """
    measure = criterion.lower() if isinstance(criterion, str) else criterion
    check_choice("method", method, METHODS)
    check_choice("criterion", measure, CRITERIA)
    levels = {"alpha_enter": alpha_enter, "alpha_remove": alpha_remove}
    thresholds = _thresholds(method, measure, levels | {"f_enter": f_enter, "f_remove": f_remove})
    if robust := fitting.keys() & {"vcov", "lags", "cluster"}:
        raise OptionError("select.error.robust", keyword=robust.pop())
    full = fitted_of(ols(formula, data, **fitting))
    full.estimate.require("select", "refitting", "likelihood")
    kept = frozenset(_positions(full, [keep] if isinstance(keep, str) else keep))
    estimate = full.estimate
    if len(estimate.dropped) and not estimate.moments.precise:
        estimate = estimate.fit(full.rows, precise=True)[0]  # submodels need the rank rule
    search = TermSearch(Submodels(estimate), measure, kept)
    steps = tuple(f_steps(search, method, thresholds) if thresholds else search.run(method))
    return Selection(full, search, method, thresholds, steps, _pandas=full.pandas)


def _thresholds(method: str, measure: str, options: dict[str, float | None]) -> Thresholds | None:
    given = {name: value for name, value in options.items() if value is not None}
    if measure != "f":
        if given:
            raise OptionError("select.error.only_for_f", option=next(iter(given)))
        return None
    if method == "best":
        raise OptionError("select.error.best_by_f")
    return thresholds_of(given, method)


def _positions(full: Fitted, keep: Sequence[str]) -> list[int]:
    formula, positions = full.estimate.plan.formula, []
    candidates = [set(term.variables) for term in formula.terms]
    for text in keep:
        for term in parse(f"{formula.response.source} ~ {text}", full.rows.table.names).terms:
            if set(term.variables) not in candidates:
                raise FormulaError("select.error.not_a_term", term=term.source)
            positions.append(candidates.index(set(term.variables)))
    return positions
