"""The steps that turn a transformed response back into y, on the branch where the data lay."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import takewhile
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.evaluate import Evaluator
from slopewise.design.new_rows import MadeUp
from slopewise.design.plan import Plan, numeric
from slopewise.formula.terms import Call, Constant, Expression, Name, Operation, columns_in
from slopewise.numerics.lanes import Floats
from slopewise.sources.table import Chunk

LOGARITHMS = {"log": 1.0, "log2": math.log(2), "log10": math.log(10)}


class InverseStep(NamedTuple):
    """v + c, c·v, eᵛ, eᵛ − 1, log v, the c-th root of v, or v/(1 + v)."""

    kind: Literal["add", "times", "exp", "expm1", "log", "root", "share"]
    c: float = math.nan
    base: Expression | None = None  # of a root: what was raised to the power
    sign: Floats | float = 1.0  # of that base, which says on which branch the root is


Steps = tuple[InverseStep, ...]


def inverse_of(plan: Plan, start: Expression | None = None) -> Steps | None:
    """The steps from the response, or from `start`, back to its column; None if there are none."""
    node, steps = start or numeric(plan.formula.response), []
    while not isinstance(node, Name):
        if (undone := _outermost(node, plan)) is None:
            return None
        node = undone[0]
        steps += undone[1]
    # A difference, or a lag of a transform, is not in the units of the column inside it.
    shift = node.shift
    is_plain = shift is None or (shift.function != "diff" and isinstance(shift.argument, Name))
    return tuple(steps) if is_plain else None


def _outermost(node: Expression, plan: Plan) -> tuple[Expression, list[InverseStep]] | None:
    match node:
        case Call(function, inner) if function in LOGARITHMS:
            return inner, [InverseStep("times", LOGARITHMS[function]), InverseStep("exp")]
        case Call("center" | "scale" as function, inner):
            mean, deviation = plan.learned[node]
            unit = deviation if function == "scale" else 1.0
            return inner, [InverseStep("times", unit), InverseStep("add", mean)]
        case Call("log1p", inner):
            return inner, [InverseStep("expm1")]
        case Call("exp", inner):
            return inner, [InverseStep("log")]
        case Call("sqrt", inner):
            return inner, [InverseStep("root", 0.5, inner)]
        case Call("negate", inner):
            return inner, [InverseStep("times", -1.0)]
        case Operation("/", inner, Operation("-", Constant(float(whole)), same)) if inner == same:
            return inner, [InverseStep("share"), InverseStep("times", whole)]
        case Operation(operator, left, right) if bool(columns_in(left)) != bool(columns_in(right)):
            inner, fixed = (left, right) if columns_in(left) else (right, left)
            c = float(Evaluator(plan, MadeUp(Chunk(1, {}, {}))).values(fixed)[0][0])
            steps = _steps_for(operator, c, inner, inner is left)
            return None if steps is None else (inner, steps)
    return None


def _steps_for(
    operator: str, c: float, inner: Expression, constant_last: bool
) -> list[InverseStep] | None:
    match operator, constant_last:
        case "+", _:
            return [InverseStep("add", -c)]
        case "-", True:
            return [InverseStep("add", c)]
        case "-", False:
            return [InverseStep("times", -1.0), InverseStep("add", c)]
        case "*", _ if c:
            return [InverseStep("times", 1 / c)]
        case "/", True:
            return [InverseStep("times", c)]
        case "/", False if c:
            return [InverseStep("times", 1 / c), InverseStep("root", -1.0, inner)]
        case "^", True if c:
            return [InverseStep("root", c, inner)]
        case "^", False if c > 0 and c != 1:
            return [InverseStep("log"), InverseStep("times", 1 / math.log(c))]
    return None


def is_curved(steps: Steps) -> bool:
    """Whether the mean of y differs from what the transform's mean turns back into."""
    return bool(curves_in(steps))


def curves_in(steps: Steps) -> list[InverseStep]:
    return [step for step in steps if step.kind not in ("add", "times")]


def roots_in(steps: Steps) -> list[InverseStep]:
    return [step for step in steps if step.kind == "root"]


def rate_of(steps: Steps) -> float:
    """The r for which y is linear in exp(r·v), as it is for any logarithm; otherwise 0."""
    if [step.kind for step in curves_in(steps)] not in (["exp"], ["expm1"]):
        return 0.0
    before = takewhile(lambda step: step.kind in ("add", "times"), steps)
    return math.prod(step.c for step in before if step.kind == "times")


def is_even_root(c: float) -> bool:
    return c > 0 and 1 / c % 2 == 0


def guesses_a_root(steps: Steps, signs: Sequence[float]) -> bool:
    """Whether an even power is undone without knowing the sign of its base."""
    return any(root.c % 2 == 0 and not sign for root, sign in zip(roots_in(steps), signs))


def on_branches(steps: Steps, signs: Sequence[float], fitted: Floats) -> Steps:
    """Put each root on the data's branch. If the data lay on both sides of a pole, the fit's."""
    remaining = iter(signs)
    chosen: list[InverseStep] = []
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
        steps = on_branches(steps, signs, values[:1])
        return np.where(is_beyond(steps, values), np.nan, undo(steps, values))


def is_beyond(steps: Steps, v: Floats) -> NDArray[np.bool_]:
    """Whether the transform never takes each value."""
    beyond = np.zeros(len(v), np.bool_)
    bounded = [at for at, step in enumerate(steps) if step.kind in ("log", "share", "root")]
    for at, (kind, c, _, sign) in enumerate(steps[: bounded[-1] + 1] if bounded else ()):
        if kind == "root" and c % 2 == 1:
            beyond |= (c < 0) & (sign * v <= 0)
        elif at in bounded:
            beyond |= v <= 0
        if at < bounded[-1]:
            v = undo_step(steps[at], v)
    return beyond


def undo(steps: Steps, v: Floats, squares: bool = False) -> Floats:
    """A value that the transform never takes gives the end of y's range that it lies beyond."""
    for step in steps:
        v = undo_step(step, v, squares)
    return v


def undo_step(step: InverseStep, v: Floats, squares: bool = False) -> Floats:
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
    if squares and is_even_root(c):
        return v ** (1 / c)
    if c > 0 and c % 2 == 1:  # an odd power has only one branch
        return np.sign(v) * np.abs(v) ** (1 / c)
    if np.ndim(sign) == 0 and sign == 1:
        return np.maximum(v, 0.0) ** (1 / c)
    return sign * np.abs(np.maximum(sign * v if c % 2 == 1 else v, 0.0)) ** (1 / c)


def with_slope(steps: Steps, v: Floats, squares: bool = False) -> tuple[Floats, Floats]:
    """The values and their derivatives, by the chain rule."""
    slopes: list[Any] = []
    for step in steps:
        before, v = v, undo_step(step, v, squares)
        if step.kind != "add":
            slopes.append(_slope(step, before, v))
    return v, reduce(np.multiply, slopes) if slopes else np.ones_like(v)


def _slope(step: InverseStep, v: Floats, undone: Floats) -> Floats | float:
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
