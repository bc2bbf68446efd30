"""Leverage, standardised residuals and Cook's distance."""

from decimal import Decimal

import numpy as np

from slopewise.errors import FEW, some
from slopewise.features.explain.compute.sums import ROUNDING, WorkedSums, decimal, unless_noise
from slopewise.features.explain.document.worksheet import MSE, SXX, Blocks, X
from slopewise.features.topics.compute.influence import RowInfluences
from slopewise.features.topics.document.sheet import FIRST, LAST, MOST_ROWS, TopicSheet, cell
from slopewise.language.numbers import column
from slopewise.numerics.lanes import Floats
from slopewise.present.arithmetic import given, root, square, stated, worked
from slopewise.present.document import Bullets, Equation, Math, Tabular


def influence(sheet: TopicSheet, work: RowInfluences) -> Blocks:
    estimate, i = sheet.estimate, work.worked
    k, df, mse = estimate.rank, estimate.df_resid, decimal(estimate.sigma) ** 2
    e, h, r = (decimal(each[i]) for each in (work.residual, work.leverage, work.std_resid))
    is_weighted, w = estimate.plan.weights is not None, decimal(work.weight[i])
    yield sheet.step(1, "leverage")
    yield sheet.text("influence.leverage", "influence.worked", row=_name(work, i), k=k)
    yield _leverage(sheet, work, h, w)

    yield sheet.step(2, "standardised")
    yield sheet.text("influence.standardised")
    over, scaled = (r"\sqrt{w_i} \, e_i", root(w) * e) if is_weighted else ("e_i", given(e))
    formula = rf"\frac{{{over}}}{{\sqrt{{{MSE} \cdot (1 - h_i)}}}}"
    yield worked("r_i", formula, scaled / root(given(mse) * (given(1) - h)), r)
    if np.isfinite(work.student_resid[i]):
        yield sheet.text("influence.studentised", df=df - 1)
        formula = r"r_i \sqrt{\frac{n - k - 1}{n - k - r_i^2}}"
        numbers = given(r) * root(given(df - 1) / (given(df) - square(r)))
        yield worked("t_i", formula, numbers, decimal(work.student_resid[i]))

    yield sheet.step(3, "cook")
    yield sheet.text("influence.cook")
    formula = r"\frac{r_i^2}{k} \cdot \frac{h_i}{1 - h_i}"
    numbers = (square(r) / k) * (given(h) / (given(1) - h))
    yield worked("D_i", formula, numbers, decimal(work.cooks_d[i]))

    yield sheet.step(4, "every_row")
    yield _table(sheet, work)
    yield sheet.text("influence.rules")
    rules = {
        "leverage": (work.leverage, 2 * k / estimate.nobs),
        "residual": (np.abs(work.student_resid), 2.0),
        "distance": (work.cooks_d, 4 / estimate.nobs),
        "large": (work.cooks_d, 1.0),
    }
    found = [_flagged(sheet, work, name, *rule) for name, rule in rules.items()]
    if (work.leverage == 1).any():
        found.append(sheet.say("influence.pinned"))
    yield Bullets(found)
    yield sheet.text("influence.advice")


def _name(work: RowInfluences, row: int) -> str:
    return str(work.name(row)).removesuffix(" 00:00:00")


def _leverage(sheet: TopicSheet, work: RowInfluences, h: Decimal, w: Decimal) -> Equation:
    is_weighted = sheet.estimate.plan.weights is not None
    if work.distance is None:
        inverse = rf"({X}^\top " + r"\mathbf{W}" * sheet.estimate.is_weighted + f"{X})^{{-1}}"
        formula = "w_i " * is_weighted + rf"\mathbf{{x}}_i^\top {inverse} \mathbf{{x}}_i"
        return stated("h_i", formula, h)
    sums = WorkedSums(sheet.estimate)
    x = sums.mean(1) + decimal(work.distance[work.worked])
    x = unless_noise(x, 8 * ROUNDING * abs(sums.mean(1)))
    numbers = given(1) / sums.weight + square(given(x) - sums.mean(1)) / sums.centred(1, 1)
    formula = rf"\frac{{(x_i - \bar{{x}})^2}}{{{SXX}}}"
    if is_weighted:
        formula = rf"w_i \left(\frac{{1}}{{\sum w_i}} + {formula}\right)"
        return worked("h_i", formula, given(w) * numbers, h)
    return worked("h_i", rf"\frac{{1}}{{n}} + {formula}", numbers, h)


def _table(sheet: TopicSheet, work: RowInfluences) -> Tabular:
    size = len(work.positions)
    rows = np.arange(size) if size <= MOST_ROWS else np.argsort(-work.cooks_d)[: FIRST + LAST]
    measures = work.residual, work.leverage, work.std_resid, work.student_resid, work.cooks_d
    return Tabular(
        [sheet.say("column.row"), *map(Math, ["e_i", "h_i", "r_i", "t_i", "D_i"])],
        zip([_name(work, row) for row in rows], *(column(each[rows], 4, 1) for each in measures)),
        align="r" * 6,
        footnotes=[sheet.say("influence.largest", shown=len(rows), rows=size)]
        if size > MOST_ROWS
        else [],
    )


def _flagged(
    sheet: TopicSheet, work: RowInfluences, name: str, values: Floats, limit: float
) -> str:
    """The rows past a limit, the furthest first. One that only rounding puts there is not past."""
    past = np.argsort(-values)[: np.count_nonzero(values > limit * (1 + 1e-12))]
    names = some((_name(work, row) for row in past), FEW)
    key = "influence.rows" if names else "influence.no_rows"
    rows = sheet.say(key, rule=name, names=names, count=len(past), bound=limit)
    return sheet.say(f"influence.rule_{name}", limit=cell(limit, 3), rows=rows)
