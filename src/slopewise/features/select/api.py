"""Choose a model's terms."""

from collections.abc import Sequence
from typing import Literal, Unpack

from slopewise.arguments import chosen_language, public
from slopewise.errors import FormulaError, OptionError, check_choice
from slopewise.features.ols.api import ols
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
    criterion: Literal["aic", "bic", "AIC", "BIC"] = "aic",
    keep: str | Sequence[str] = (),
    lang: Lang | None = None,
    **fitting: Unpack[SelectOptions],
) -> Selection:
    """Choose among a formula's terms, from one pass over the rows that are complete in them all.

    Args:
        formula, data: as in `ols`. The formula's terms are the candidates.
        method: "stepwise" adds or drops one term at a time, starting from none; "forward" only
            adds; "backward" only drops, starting from all; "best" finds the best of all subsets.
        criterion: "aic" or "bic".
        keep: terms that every model must have.
        lang: the language of the printed result.
        fitting: keywords of `ols`, such as weights, client and a file's options.

    Returns:
        The steps of the search, and the chosen `formula` and `fit`.

    Example:
        >>> sw.select("MEDV ~ RM + LSTAT + INDUS", boston, criterion="bic").formula
        'MEDV ~ RM + LSTAT'
    """
    measure = criterion.lower() if isinstance(criterion, str) else criterion
    check_choice("method", method, METHODS)
    check_choice("criterion", measure, CRITERIA)
    lang = chosen_language(lang)
    if robust := fitting.keys() & {"vcov", "lags", "cluster"}:
        raise OptionError("select.error.robust", keyword=robust.pop())
    full = fitted_of(ols(formula, data, **fitting))
    full.estimate.require("select", "refitting", "likelihood")
    kept = frozenset(_positions(full, [keep] if isinstance(keep, str) else keep))
    estimate = full.estimate
    if len(estimate.solution.dropped) and not estimate.moments.precise:
        estimate = estimate.fit(full.rows, precise=True)[0]  # submodels need the rank rule
    steps = TermSearch(Submodels(estimate), measure, kept).run(method)
    return Selection(full, method, measure, tuple(steps), lang=lang, _pandas=full.pandas)


def _positions(full: Fitted, keep: Sequence[str]) -> list[int]:
    formula, positions = full.estimate.plan.formula, []
    candidates = [set(term.variables) for term in formula.terms]
    for text in keep:
        for term in parse(f"{formula.response.source} ~ {text}", full.rows.table.names).terms:
            if set(term.variables) not in candidates:
                raise FormulaError("select.error.not_a_term", term=term.source)
            positions.append(candidates.index(set(term.variables)))
    return positions
