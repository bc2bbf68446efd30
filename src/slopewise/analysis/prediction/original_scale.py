"""Predictions of y itself, from a model of a transform of y."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.analysis.prediction.predictor import Predictions
from slopewise.analysis.prediction.smearing import POINTS, Smearing, common_sign, smearing_of
from slopewise.design.evaluate import Evaluator
from slopewise.design.new_rows import MadeUp
from slopewise.design.plan import Plan, numeric, state_key
from slopewise.design.rows import Rows
from slopewise.formula.terms import Call, Constant, Expression, Name, Operation, columns_in
from slopewise.inference.estimate import Estimate
from slopewise.numerics.lanes import Floats
from slopewise.sources.table import Chunk

LOGARITHMS = {"log": 1.0, "log2": math.log(2), "log10": math.log(10)}
FEWEST_TO_SHORTEN = 2000  # rows, below which trying shorter rules costs more than it saves


class Step(NamedTuple):
    """v + c, c·v, eᵛ, eᵛ − 1, log v, the c-th root of v, or v/(1 + v)."""

    kind: Literal["add", "times", "exp", "expm1", "log", "root", "share"]
    c: float = math.nan
    base: Expression | None = None  # of a root: what was raised to the power
    sign: Floats | float = 1.0  # of that base, which says on which branch the root is


Steps = tuple[Step, ...]


def inverse_of(plan: Plan) -> Steps | None:
    """The steps from the response back to its column, or None if there is no way back."""
    node, steps = numeric(plan.formula.response), []
    while not isinstance(node, Name):
        if (undone := _undo(node, plan)) is None:
            return None
        node = undone[0]
        steps += undone[1]
    return tuple(steps)


def is_curved(steps: Steps) -> bool:
    """Whether the mean of y differs from what the transform's mean turns back into."""
    return bool(_curves(steps))


def _curves(steps: Steps) -> list[Step]:
    return [step for step in steps if step.kind not in ("add", "times")]


def _roots(steps: Steps) -> list[Step]:
    return [step for step in steps if step.kind == "root"]


def guesses_a_root(steps: Steps, signs: Sequence[float]) -> bool:
    """Whether an even power is undone without knowing the sign of its base."""
    return any(root.c % 2 == 0 and not sign for root, sign in zip(_roots(steps), signs))


def rate_of(steps: Steps) -> float:
    """The r for which y is linear in exp(r·v), as it is for any logarithm; otherwise 0."""
    if [step.kind for step in _curves(steps)] not in (["exp"], ["expm1"]):
        return 0.0
    before = takewhile(lambda step: step.kind in ("add", "times"), steps)
    return math.prod(step.c for step in before if step.kind == "times")


def points_for(steps: Steps, weighted: bool) -> int:
    """How many points the residuals' rule needs. A logarithm has its own exact mean."""
    match _curves(steps):
        case [Step("root", c)] if _is_even_root(c):  # m points average degree 2m − 1 exactly
            return min(round(1 / c) // 2 + 1, POINTS)
    return 4 if rate_of(steps) and not weighted else POINTS


def _is_even_root(c: float) -> bool:
    return c > 0 and 1 / c % 2 == 0


def smearing_for(estimate: Estimate, rows: Rows, steps: Steps, weighted: bool) -> Smearing:
    """One pass for all that the steps need. Without `weighted`, new rows have a weight of 1."""
    bases = [root.base for root in _roots(steps) if root.base is not None]
    rate = estimate.sigma * rate_of(steps)
    return smearing_of(estimate, rows, points_for(steps, weighted), rate, bases)


def signs_from_rows(estimate: Estimate, rows: Rows) -> tuple[float, ...]:
    steps = inverse_of(estimate.plan) or ()
    return smearing_for(estimate, rows, steps, weighted=False).signs if _roots(steps) else ()


def signs_from_moments(estimate: Estimate, steps: Steps) -> tuple[float, ...]:
    """The roots' signs where the rows are gone. An even power has lost its own."""
    column, moments = estimate.plan.response_column, estimate.moments
    v = np.array([moments.lowest[column], moments.highest[column]])
    if not np.isfinite(v).all():
        v = np.array([estimate.response_mean])
    signs = []
    with np.errstate(all="ignore"):
        for step in steps:
            if step.kind == "root":
                is_known = step.c % 2 == 1 and not estimate.plan.formula.offsets
                signs.append(common_sign(v) if is_known else 0.0)
                step = step._replace(sign=np.sign(v) if step.c % 2 == 1 else 1.0)
            v = _undone(step, v)
    return tuple(signs)


def _undo(node: Expression, plan: Plan) -> tuple[Expression, list[Step]] | None:
    match node:
        case Call(function, inner) if function in LOGARITHMS:
            return inner, [Step("times", LOGARITHMS[function]), Step("exp")]
        case Call("center" | "scale" as function, inner):
            mean, deviation = plan.learned[state_key(node)]
            unit = deviation if function == "scale" else 1.0
            return inner, [Step("times", unit), Step("add", mean)]
        case Call("log1p", inner):
            return inner, [Step("expm1")]
        case Call("exp", inner):
            return inner, [Step("log")]
        case Call("sqrt", inner):
            return inner, [Step("root", 0.5, inner)]
        case Call("negate", inner):
            return inner, [Step("times", -1.0)]
        case Operation("/", inner, Operation("-", Constant(float(whole)), same)) if inner == same:
            return inner, [Step("share"), Step("times", whole)]
        case Operation(operator, left, right) if bool(columns_in(left)) != bool(columns_in(right)):
            inner, fixed = (left, right) if columns_in(left) else (right, left)
            c = float(Evaluator(plan, MadeUp(Chunk(1, {}, {}))).values(fixed)[0][0])
            steps = _undo_operation(operator, c, inner, inner is left)
            return None if steps is None else (inner, steps)
    return None


def _undo_operation(
    operator: str, c: float, inner: Expression, constant_last: bool
) -> list[Step] | None:
    match operator, constant_last:
        case "+", _:
            return [Step("add", -c)]
        case "-", True:
            return [Step("add", c)]
        case "-", False:
            return [Step("times", -1.0), Step("add", c)]
        case "*", _ if c:
            return [Step("times", 1 / c)]
        case "/", True:
            return [Step("times", c)]
        case "/", False if c:
            return [Step("times", 1 / c), Step("root", -1.0, inner)]
        case "^", True if c:
            return [Step("root", c, inner)]
        case "^", False if c > 0 and c != 1:
            return [Step("log"), Step("times", 1 / math.log(c))]
    return None


def _on_branches(steps: Steps, signs: Sequence[float], fitted: Floats) -> Steps:
    """Put each root on the data's branch. If the data lay on both sides of a pole, the fit's."""
    remaining, chosen = iter(signs), []
    for step in steps:
        if step.kind == "root":
            sign: Floats | float = next(remaining, 0.0)
            if not sign and step.c < 0 and step.c % 2 == 1:
                sign = np.sign(undo(tuple(chosen), fitted))
            step = step._replace(sign=sign if np.ndim(sign) else sign or 1.0)
        if step[:2] != ("times", 1.0):
            chosen.append(step)
    return tuple(chosen)


def turned_back(steps: Steps, signs: Sequence[float], values: Floats) -> Floats:
    """A fit and the ends of its interval as values of y; NaN if the transform never takes one."""
    with np.errstate(all="ignore"):
        steps = _on_branches(steps, signs, values[:1])
        return np.where(_is_beyond(steps, values), np.nan, undo(steps, values))


def undo(steps: Steps, v: Floats) -> Floats:
    """A value that the transform never takes gives the end of y's range that it lies beyond."""
    for step in steps:
        v = _undone(step, v)
    return v


def _undone(step: Step, v: Floats, squares: bool = False) -> Floats:
    """With `squares`, a negative square root is squared all the same, as Duan's estimate has it."""
    kind, c, _, sign = step
    match kind:
        case "add":
            return v + c
        case "times":
            return v * c
        case "exp" | "expm1":
            return getattr(np, kind)(v)
        case "log":
            return np.log(np.maximum(v, 0.0))
        case "share":
            return 1 / (1 + 1 / np.maximum(v, 0.0))
    if squares and _is_even_root(c):
        return v ** (1 / c)
    if c > 0 and c % 2 == 1:  # an odd power has only one branch
        return np.sign(v) * np.abs(v) ** (1 / c)
    if np.ndim(sign) == 0 and sign == 1:
        return np.maximum(v, 0.0) ** (1 / c)
    return sign * np.abs(np.maximum(sign * v if c % 2 == 1 else v, 0.0)) ** (1 / c)


def _with_slope(steps: Steps, v: Floats, squares: bool = False) -> tuple[Floats, Floats]:
    """The values and their derivatives, by the chain rule."""
    slopes = []
    for step in steps:
        before, v = v, _undone(step, v, squares)
        if step.kind != "add":
            slopes.append(_slope(step, before, v))
    return v, reduce(np.multiply, slopes) if slopes else np.ones_like(v)


def _slope(step: Step, v: Floats, undone: Floats) -> Floats | float:
    match step.kind:
        case "times":
            return step.c
        case "exp":
            return undone
        case "expm1":
            return np.exp(v)
        case "log":
            return 1 / v
        case "share":
            return 1 / (1 + v) ** 2
    return undone / (step.c * v) if v.all() else np.where(v == 0, 0.0, undone / (step.c * v))


Errors = list[tuple[Floats | float, float]]  # what is added to a fit, each with its share


def _errors_of(steps: Steps, smearing: Smearing, sigma: Floats | float) -> Errors:
    if not is_curved(steps):
        return [(0.0, 1.0)]
    if rate := rate_of(steps):  # exp(r·(v + e)) = exp(r·v)·exp(r·e), so one error stands for all
        return [(smearing.log_mean_at(sigma * rate) / rate, 1.0)]
    return [(point * sigma, share) for point, share in zip(*smearing.rule)]


def _mean(steps: Steps, errors: Errors, centre: Floats) -> Floats:
    def at(v: Floats) -> Floats:
        return reduce(lambda v, step: _undone(step, v, squares=True), steps, v)

    if len(errors) == 1:
        return at(centre + errors[0][0])
    return reduce(np.add, (share * at(centre + error) for error, share in errors))


def _mean_with_slope(steps: Steps, errors: Errors, centre: Floats) -> tuple[Floats, Floats]:
    if len(errors) == 1:
        return _with_slope(steps, centre + errors[0][0], squares=True)
    mean, mean_slope = np.zeros((2, len(centre)))
    for error, share in errors:
        value, slope = _with_slope(steps, centre + error, squares=True)
        mean += share * value
        mean_slope += share * slope
    return mean, mean_slope


def smeared_mean(steps: Steps, smearing: Smearing, fitted: Floats, sigma: float) -> Floats:
    """Duan's (1983) mean: the average of what the fit plus each residual turns back into."""
    with np.errstate(all="ignore"):
        steps = _on_branches(steps, smearing.signs, fitted)
        return _mean(steps, _errors_of(steps, smearing, sigma), fitted)


def _enough_for(
    found: Predictions, steps: Steps, smearing: Smearing, sigma: Floats | float
) -> Smearing:
    """A shorter rule is quicker. Take it if it gives the same means right across these rows."""
    per_row = any(np.ndim(step.sign) for step in steps)
    if per_row or len(smearing.diagonal) < POINTS or len(found.fitted) < FEWEST_TO_SHORTEN:
        return smearing
    centres = np.linspace(np.fmin.reduce(found.lower), np.fmax.reduce(found.upper), 17)
    widest = float(np.fmax.reduce(np.ravel(sigma)))

    def means(rule: Smearing) -> Floats:
        points, shares = rule.rule
        return shares @ undo(steps, centres + widest * points[:, None])

    right = means(smearing)
    for size in (4, 6, 8, 12) if np.isfinite(right).all() else ():
        if (np.abs(means(short := smearing.shortened(size)) / right - 1) < 1e-13).all():
            return short
    return smearing


def _is_beyond(steps: Steps, v: Floats) -> NDArray[np.bool_]:
    """Whether the transform never takes each value."""
    beyond = np.zeros(len(v), np.bool_)
    bounded = [at for at, step in enumerate(steps) if step.kind in ("log", "share", "root")]
    for at, (kind, c, _, sign) in enumerate(steps[: bounded[-1] + 1] if bounded else ()):
        if kind == "root" and c % 2 == 1:
            beyond |= (c < 0) & (sign * v <= 0)
        elif at in bounded:
            beyond |= v <= 0
        if at < bounded[-1]:
            v = _undone(steps[at], v)
    return beyond


def on_original_scale(
    found: Predictions, steps: Steps, smearing: Smearing, sigma: Floats | float, interval: str
) -> Predictions:
    """`sigma` is the size of each row's error. A prediction interval's ends simply turn back."""
    with np.errstate(all="ignore"):
        steps = _on_branches(steps, smearing.signs, found.fitted)
        errors = _errors_of(steps, _enough_for(found, steps, smearing, sigma), sigma)

        def end_of(end: Floats) -> Floats:
            if interval == "prediction":
                return undo(steps, end)
            mean = _mean(steps, errors, end)
            if (beyond := _is_beyond(steps, end)).any():
                mean[beyond] = undo(steps, end)[beyond]
            return mean

        fitted, slope = _mean_with_slope(steps, errors, found.fitted)
        std_error = np.abs(slope * found.std_error)
        ends = end_of(found.lower), end_of(found.upper)
        lower, upper = np.minimum(*ends), np.maximum(*ends)
        if (undefined := ~np.isfinite(fitted) | _is_beyond(steps, found.fitted)).any():
            fitted[undefined] = std_error[undefined] = np.nan
            if interval == "confidence":
                lower[undefined] = upper[undefined] = np.nan
    return found._replace(fitted=fitted, std_error=std_error, lower=lower, upper=upper)
