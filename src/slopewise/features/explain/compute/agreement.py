"""How far the second computation agrees with the engine, and what cost it any digits."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from slopewise.features.explain.compute.solved import Solved
from slopewise.features.explain.compute.sums import decimal
from slopewise.features.explain.compute.textbook import Textbook

MOST_DIGITS = 15
ENOUGH_DIGITS = 10
UNREMARKABLE_DIGITS = 12  # agreement that needs no explaining
NOTABLE_LOSS = 2
SQUARES_LIMIT = 150  # the power of ten at which a square's square leaves float64


class CheckedQuantity(NamedTuple):
    quantity: str
    column: int | None  # for a coefficient or its standard error
    textbook: Decimal
    engine: Decimal
    digits: int


class Loss(NamedTuple):
    cause: str
    digits: int = 0
    name: str = ""


class Agreement(NamedTuple):
    comparisons: list[CheckedQuantity]
    worst: CheckedQuantity
    losses: list[Loss]


def agreement_of(solved: Solved, hand: Textbook) -> Agreement:
    comparisons = [each for each in _comparisons(solved, hand) if each.engine.is_finite()]
    worst = min(comparisons, key=lambda each: each.digits)
    losses = []
    if worst.digits < UNREMARKABLE_DIGITS:
        losses = list(_losses(solved))
        if not _account_for(losses, comparisons):
            losses.append(Loss("unexplained"))
        losses = losses or [Loss("small")]
    return Agreement(comparisons, worst, losses)


def _account_for(losses: list[Loss], comparisons: list[CheckedQuantity]) -> bool:
    """Whether the losses explain the disagreement in the SSE and the standard errors.

    Other quantities may be near zero by chance. A loss may be suffered twice.
    """
    steady = min(each.digits for each in comparisons if each.quantity in ("sse", "std_error"))
    return steady >= ENOUGH_DIGITS - 1 - 2 * sum(loss.digits for loss in losses)


def _compared(
    quantity: str, textbook: float, engine: Decimal, unit: Decimal, column: int | None = None
) -> CheckedQuantity:
    """Digits are counted from the engine's leading one, or from `unit`'s if its value is 0."""
    hand = decimal(textbook)
    error = abs(hand - engine) / (abs(engine) or unit)
    if hand == engine or f"{hand:.{MOST_DIGITS - 1}e}" == f"{engine:.{MOST_DIGITS - 1}e}":
        digits = MOST_DIGITS
    else:
        digits = min(MOST_DIGITS - 1, max(0, int(-error.log10()))) if error.is_finite() else 0
    return CheckedQuantity(quantity, column, hand, engine, digits)


@np.errstate(all="ignore")
def _comparisons(solved: Solved, hand: Textbook) -> list[CheckedQuantity]:
    sums, j, one = solved.sums, solved.focus, Decimal(1)
    whole = solved.sst or sums.raw(-1, -1)
    found = []
    for name, value in hand.deviations.items():
        a, b = {"sxx": (1, 1), "syy": (-1, -1), "sxy": (1, -1)}[name]
        unit = whole if a == b else (sums.centred(1, 1) * whole).sqrt()
        found.append(_compared(name, value, sums.centred(a, b), unit))
    for i, value in enumerate(hand.beta):
        unit = (whole * solved.inverse(i, i)).sqrt() if not solved.beta[i] else one
        found.append(_compared("estimate", value, solved.beta[i], unit, i))
    found.append(_compared("sse", hand.sse, solved.sse, whole))
    if solved.is_ordinary and solved.sample.numbers:
        found.append(_compared("shortcut", hand.shortcut, solved.sse, whole))
    found.append(_compared("mse", hand.mse, solved.mse, whole))
    if solved.is_ordinary and solved.estimate.df_model:
        found.append(_compared("rsquared", hand.rsquared, solved.rsquared, one))
    predicted = list(_of_forecast(solved, hand, whole.sqrt()))
    if not solved.sse or hand.covariance is None:
        return found + predicted
    se, null = np.sqrt(hand.covariance.diagonal()), solved.question.null
    found += [_compared("std_error", value, solved.se[i], one, i) for i, value in enumerate(se)]
    margin, (low, high) = float(solved.quantile(solved.df(j))) * se[j], solved.interval(j)
    return [
        *found,
        _compared("t", (hand.beta[j] - null) / se[j], solved.t_test.statistic, one),
        _compared("lower", hand.beta[j] - margin, low, solved.se[j]),
        _compared("upper", hand.beta[j] + margin, high, solved.se[j]),
        *predicted,
    ]


def _of_forecast(solved: Solved, hand: Textbook, unit: Decimal) -> Iterator[CheckedQuantity]:
    if (point := solved.forecast) is not None:
        x = np.array(point.x, np.float64)
        yield _compared("fitted", float(x @ hand.beta) + float(point.offset), point.fitted, unit)
        if solved.sse and hand.covariance is not None:
            yield _compared("fitted_se", float(np.sqrt(x @ hand.covariance @ x)), point.se, unit)


def _losses(solved: Solved) -> Iterator[Loss]:
    """A difference loses as many digits as its terms are orders of magnitude larger than it."""
    sums, columns = solved.sums, range(len(solved.names))
    powers = [sums.raw(j, j).adjusted() for j in (*columns, -1) if sums.raw(j, j)]
    if max(map(abs, powers)) > SQUARES_LIMIT:
        yield Loss("range", MOST_DIGITS)
    inflations = [sums.raw(j, j) * solved.inverse(j, j) for j in columns]
    worst = max(columns[solved.intercept :], key=inflations.__getitem__, default=0)
    cause = "far" if solved.shape == "line" else "collinear"
    ratios = [(cause, inflations[worst], solved.names[worst])]
    if solved.estimate.has_constant:
        ratios.append(("far", sums.raw(-1, -1) / solved.sst, solved.response))
    ratios.append(("close", solved.sst / solved.sse, ""))
    ratios.append(("weak", 1 / solved.rsquared, ""))
    for cause, size, name in ratios:
        if size.is_finite() and size.adjusted() >= NOTABLE_LOSS:
            yield Loss(cause, size.adjusted(), name)
