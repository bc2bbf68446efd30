"""Fit a penalised model in one pass, whether its penalty is given or cross-validated."""

import math
from collections.abc import Iterator
from functools import partial
from numbers import Integral, Real
from typing import Any, NamedTuple, get_args

import numpy as np

from slopewise.design.block import Codes
from slopewise.design.coding import Design, design_of
from slopewise.design.learn import learn
from slopewise.design.plan import Plan
from slopewise.design.rows import Rows
from slopewise.engines.threads import THREADS
from slopewise.errors import (
    FEW,
    DataError,
    ModelError,
    Note,
    OptionError,
    check_choice,
    check_seed,
    some,
)
from slopewise.estimators.least_squares import check_rows
from slopewise.estimators.penalised.model import CoefficientPath, PenalisedModel
from slopewise.estimators.penalised.problem import PenalisedProblem, covariation_of, problem_of
from slopewise.estimators.penalised.tuning import PenaltyRule, tuned
from slopewise.inference.notes import without_folder
from slopewise.moments.folds import (
    USUAL_FOLDS,
    Dealer,
    FoldMoments,
    as_listed,
    at_random,
    moments_of_folds,
)
from slopewise.moments.splits import Split, split_in_time
from slopewise.moments.whole import Moments, moments_of_rows
from slopewise.moments.wide import MANY_COLUMNS
from slopewise.numerics.lanes import Floats

WARM_UP = 8  # a single penalty is reached by way of every eighth of the usual ones above it
WORST_CONDITION = 1e8  # of the products, beyond which no penalty at all would lose half the digits


class ListedFolds(NamedTuple):
    labels: Codes  # the fold of each kept row, counted from 0


def fit_penalised(
    rows: Rows,
    penalty: Any,
    l1_ratio: float,
    folds: int | ListedFolds | None = None,
    seed: int = 0,
    rule: PenaltyRule = "min",
    remarks: tuple[Note, ...] = (),
) -> PenalisedModel:
    """`penalty` is a number, or the candidates for cross-validation, or None for the usual ones."""
    is_given, penalties = isinstance(penalty, Real), _checked_penalties(penalty)
    _check_options(rows.plan, l1_ratio, seed, rule)
    if is_given and (folds is not None or rule != "min"):
        raise OptionError("penalised.error.nothing_to_choose")
    rows = learn(rows)
    is_forward = rows.plan.timing is not None
    # A single pass has no other to be checked against.
    rows = rows._replace(
        checked=bool(rows.plan.learned) or is_forward or rows.engine is not THREADS
    )
    by_fold = None if is_given else _moments_of_folds(rows, folds, seed)
    plan, moments = rows.plan, by_fold.whole if by_fold else _moments_of_all(rows)
    design = _checked_design(plan, moments)
    whole, scale = covariation_of(moments.gram, design.coding)
    problem = problem_of(whole, whole, scale, plan.formula.intercept, float(l1_ratio))
    if penalties is None:
        penalties = problem.usual_penalties()
    elif not penalties[-1]:
        _check_identified(problem)
    if is_given and l1_ratio:
        usual = problem.usual_penalties()
        penalties = np.append(usual[usual > penalties[0]][::WARM_UP], penalties)
    path = CoefficientPath(penalties, problem.solutions(penalties))
    drawn_by = None if is_forward or isinstance(folds, ListedFolds) else int(seed)
    tuning = by_fold and tuned(
        by_fold, is_forward, design.coding, whole, problem, penalties, drawn_by, rule
    )
    place = tuning.place(rule) if tuning else -1
    chosen, solution = float(penalties[place]), path.solutions[place]
    names = design.names[plan.formula.intercept :]
    model = PenalisedModel(
        plan,
        moments.layout,
        moments.census,
        moments.nobs,
        np.array([moments.lowest, moments.highest]),
        whole.means / scale,
        problem,
        chosen,
        solution,
        float(problem.rsquared(solution[None])[0]),
        problem.degrees_of_freedom(solution, chosen),
        path if tuning else None,
        tuning,
        (*map(without_folder, rows.table.notes), *remarks, *_on_twins(problem, names, solution)),
    )
    _check_range(model)
    return model


def _moments_of_all(rows: Rows) -> Moments:
    """Many columns are summed as one fold, which spares a wide table the wait for the compiler."""
    if rows.plan.response_column < MANY_COLUMNS or rows.engine is not THREADS:
        return moments_of_rows(rows)
    return moments_of_folds(rows, 1, partial(at_random, 1, 0)).whole


def _moments_of_folds(rows: Rows, folds: int | ListedFolds | None, seed: int) -> FoldMoments:
    if isinstance(folds, ListedFolds):
        count, least = int(folds.labels.max(initial=0)) + 1, 2
        dealer: Dealer = partial(as_listed, folds.labels)
    elif not (folds is None or (isinstance(folds, Integral) and folds >= 2)):
        raise OptionError("penalised.error.bad_folds", folds=repr(folds))
    elif rows.plan.timing is not None:  # random folds would predict the past from the future
        split = _split_in_time(rows, folds, rows.plan.timing.calendar.time)
        return moments_of_folds(rows, split.parts, split.dealer)
    else:
        count, least = int(folds or USUAL_FOLDS), int(folds or 2)
        dealer = partial(at_random, count, seed)
    moments = moments_of_folds(rows, count, dealer, shared=True)
    if moments.whole.nobs > 1 and len(moments.grams) < least:
        raise OptionError("validate.error.bad_folds", folds=count, rows=moments.whole.kept)
    return moments


def _split_in_time(rows: Rows, folds: int | None, time: str) -> Split:
    try:
        return split_in_time(rows, None, folds, time)
    except DataError as error:
        if error.note.code == "validate.error.not_times":
            check_rows(rows.plan, moments_of_rows(rows))  # with no rows at all, that is the cause
            error.then("penalised.error.few_times")
        raise


def _checked_penalties(penalty: Any) -> Floats | None:
    """Falling, and each once."""
    if penalty is None:
        return None
    listed = np.atleast_1d(np.asarray(penalty, object)).tolist()
    if not listed or not all(_is_number(each) and 0 <= each < math.inf for each in listed):
        raise OptionError("penalised.error.bad_penalty", penalty=repr(penalty)[:60])
    return np.unique(np.array(listed, float))[::-1]


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _check_options(plan: Plan, l1_ratio: float, seed: int, rule: str) -> None:
    if not _is_number(l1_ratio) or not 0 <= l1_ratio <= 1:
        raise OptionError("penalised.error.bad_l1_ratio", l1_ratio=repr(l1_ratio))
    check_seed(seed)
    check_choice("rule", rule, get_args(PenaltyRule))
    if plan.formula.absorbed or plan.formula.instrumented:
        raise ModelError("penalised.error.plain_formula")


def _checked_design(plan: Plan, moments: Moments) -> Design:
    check_rows(plan, moments)
    if moments.nobs < 2:
        raise moments.census.with_causes(ModelError("penalised.error.one_row"))
    design = design_of(plan, moments.layout)
    if not design.names[plan.formula.intercept :]:
        raise ModelError("penalised.error.no_predictors")
    return design


def _check_identified(problem: PenalisedProblem) -> None:
    used = np.flatnonzero(problem.units[:-1])
    sizes = np.linalg.eigvalsh(problem.products[np.ix_(used, used)])
    if len(sizes) and sizes[0] * WORST_CONDITION < sizes[-1]:
        raise ModelError("penalised.error.needs_penalty")


def _check_range(model: PenalisedModel) -> None:
    """Refuse a coefficient that float64 would turn into infinity or zero in the data's units."""
    with np.errstate(all="ignore"):
        slopes = model.params[model.has_intercept :]
    lost = ~np.isfinite(slopes) | ((slopes == 0) & (model.standardised(model.solution) != 0))
    if lost.any():
        raise DataError("model.out_of_range", name=model.predictors[lost.argmax()])


def _on_twins(
    problem: PenalisedProblem, names: tuple[str, ...], solution: Floats
) -> Iterator[Note]:
    """The lasso may split a coefficient in any way between columns that are alike."""
    if problem.l1_ratio == 1:
        active, lengths = np.flatnonzero(solution), np.sqrt(problem.products.diagonal()[:-1])
        reach = (1 - 1e-12) * np.outer(lengths[active], lengths)
        alike = (np.abs(problem.products[active, :-1]) > reach) & (lengths > 0)
        if len(twins := np.flatnonzero(alike[alike.sum(axis=1) > 1].any(axis=0))):
            yield Note("penalised.twins", {"names": some([names[j] for j in twins], FEW)})
