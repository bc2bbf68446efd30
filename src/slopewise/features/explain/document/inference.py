"""What the sample says of the population: the t test, confidence intervals and a prediction."""

from decimal import Decimal

from slopewise.errors import some
from slopewise.features.explain.compute.sums import decimal
from slopewise.features.explain.document.errors import V
from slopewise.features.explain.document.matrices import MOST_TERMS
from slopewise.features.explain.document.meaning import whose
from slopewise.features.explain.document.variation import fitted_value
from slopewise.features.explain.document.worksheet import (
    BETA,
    MSE,
    SXX,
    Blocks,
    Worksheet,
    datum,
    p_equation,
)
from slopewise.language.maths import tex_number
from slopewise.language.numbers import percent, significant
from slopewise.present.arithmetic import (
    DIGITS,
    given,
    interval_digits,
    resolving,
    root,
    shown,
    square,
    stated,
    tex,
    worked,
    worked_interval,
)
from slopewise.present.document import Bullets, Callout, Equation, Math, Paragraph, join
from slopewise.present.estimates import coefficient_table

SIGNS = {"two-sided": r"\ne", "greater": ">", "less": "<"}


def t_test(sheet: Worksheet) -> Blocks:
    work, question, test = sheet.work, sheet.work.question, sheet.work.t_test
    j, side, null = work.focus, question.alternative, decimal(question.null)
    beta, c = sheet.beta(j, hat=False), tex_number(datum(null))
    yield sheet.text(
        f"test.{side}",
        alpha=percent(question.alpha),
        beta=Math(beta),
        null=datum(null),
        term=work.names[j],
    )
    yield from whose(sheet, j)
    yield Equation(f"H_0 &: {beta} = {c}", f"H_1 &: {beta} {SIGNS[side]} {c}")
    if not test.statistic.is_finite():
        yield sheet.text("test.undefined")
        return
    digits = min(8, max(DIGITS, test.statistic.adjusted() + DIGITS))
    numbers = (given(work.beta[j]) - null) / work.se[j]
    formula = rf"\frac{{{sheet.beta(j)} - c}}{{{sheet.se(j)}}}"
    yield worked("t", formula, numbers, test.statistic, digits)
    tail = question.alpha / 2 if side == "two-sided" else question.alpha
    yield sheet.text(
        "test.robust" if work.is_robust else "test.distribution",
        *work.estimate.covariance.about_df,
        "test.critical_below" if side == "less" else "test.critical",
        df=significant(_rounded(work.df(j)), 12, trim=True) if work.df(j) % 1 else int(work.df(j)),
        tail=tail,
    )
    quantile = _quantile(tail, work.df(j))
    yield Equation(f"{quantile} = {tex(test.critical, DIGITS + 1)}")
    yield from _regions(sheet, quantile)
    t = tex(abs(test.statistic) if side == "two-sided" else test.statistic, digits)
    chance = {
        "two-sided": rf"2 P(T \ge {t})",
        "greater": rf"P(T \ge {t})",
        "less": rf"P(T \le {t})",
    }
    yield sheet.text("test.p_value")
    yield p_equation(chance[side], test.p_value)
    verdict = "rejected" if test.p_value < question.alpha else "not_rejected"
    values = {"t": shown(test.statistic, digits), "alpha": percent(question.alpha)}
    yield Callout(sheet.say(f"test.{verdict}", claim=Math(f"{beta} {SIGNS[side]} {c}"), **values))


def _quantile(tail: float, df: float) -> str:
    return f"t({tex_number(tail)}, {_rounded(df)})"


def _rounded(df: float) -> float:
    """Estimated degrees of freedom keep the digits that the quantile beside them needs."""
    return int(df) if df % 1 == 0 else round(df, DIGITS)


def _regions(sheet: Worksheet, quantile: str) -> Blocks:
    work, side, critical = sheet.work, sheet.work.question.alternative, sheet.work.t_test.critical
    null, se = decimal(work.question.null), work.se[work.focus]
    margin, formula = given(critical) * se, rf"{quantile} \cdot {sheet.se(work.focus)}"
    low, high = null - critical * se, null + critical * se
    digits = interval_digits(low, high)
    yield sheet.text("test.scale", beta=Math(sheet.beta(work.focus)))
    if side == "two-sided":
        yield worked_interval(rf"c \pm {formula}", null, margin, low, high)
    elif side == "greater":
        yield worked(f"c + {formula}", "", given(null) + margin, high, digits)
    else:
        yield worked(f"c - {formula}", "", given(null) - margin, low, digits)
    scales = [
        ("t", tex(-critical, DIGITS + 1), tex(critical, DIGITS + 1)),
        (sheet.beta(work.focus), tex(low, digits), tex(high, digits)),
    ]
    inside = {
        "two-sided": r"{1} \le {0} \le {2}",
        "greater": r"{0} \le {2}",
        "less": r"{0} \ge {1}",
    }
    outside = {"two-sided": ["{0} < {1}", "{0} > {2}"], "greater": ["{0} > {2}"]}
    either = f" {sheet.say('test.or')} "
    t_in, beta_in = (Math(inside[side].format(*scale)) for scale in scales)
    t_out, beta_out = (
        join((Math(part.format(*scale)) for part in outside.get(side, ["{0} < {1}"])), either)
        for scale in scales
    )
    yield Bullets(
        [
            sheet.say("test.acceptance", t=t_in, beta=beta_in),
            sheet.say("test.rejection", t=t_out, beta=beta_out),
        ]
    )


def intervals(sheet: Worksheet) -> Blocks:
    work, alpha = sheet.work, sheet.work.question.alpha
    if not work.t_test.statistic.is_finite():
        yield sheet.text("interval.undefined")
        return
    level = percent(1 - alpha, 10)
    yield sheet.text("interval.intro", level=level)
    for j in (1, 0) if work.shape == "line" else (work.focus,):
        if work.se[j].is_finite():
            quantile = _quantile(alpha / 2, work.df(j))
            formula = rf"{sheet.beta(j)} \pm {quantile} \cdot {sheet.se(j)}"
            margin = given(work.quantile(work.df(j))) * work.se[j]
            yield worked_interval(formula, work.beta[j], margin, *work.interval(j))
    beta = Math(sheet.beta(work.focus, hat=False))
    yield sheet.text(
        "interval.meaning", level=level, beta=beta, **_ends(*work.interval(work.focus))
    )
    if work.shape == "matrix":
        yield sheet.text("interval.table")
        yield coefficient_table(work.estimate, sheet.lang, alpha)


def _ends(low: Decimal, high: Decimal, fewer: int = 0) -> dict[str, str]:
    digits = interval_digits(low, high)
    digits = resolving(max(abs(low), abs(high)), high - low, digits - fewer)
    return {"low": shown(low, digits), "high": shown(high, digits)}


def prediction(sheet: Worksheet) -> Blocks:
    work, point = sheet.work, sheet.point
    yield _where(sheet)
    if not point.fitted.is_finite():
        yield sheet.text("predict.undefined")
        return
    if work.shape == "matrix":
        yield Equation(rf"\mathbf{{x}}_0 = {sheet.vector(point.x.__getitem__)}")
    elif work.shape != "mean":
        yield Equation(f"x_0 = {tex_number(datum(point.x[-1]))}")
    formulas = {"line": r"\hat\beta_0 + \hat\beta_1 x_0", "origin": r"\hat\beta_1 x_0"}
    formulas |= {"mean": r"\hat\beta_0", "matrix": rf"\mathbf{{x}}_0^\top {BETA}"}
    formula = formulas[work.shape]
    numbers, digits = fitted_value(sheet, point.x), resolving(point.fitted, point.se)
    if work.estimate.plan.formula.offsets:
        yield sheet.text("predict.offset")
        formula, numbers = formula + " + o_0", numbers + point.offset
    if len(work.names) <= MOST_TERMS:
        yield worked(r"\hat{y}_0", formula, numbers, point.fitted, digits)
    else:
        yield stated(r"\hat{y}_0", formula, point.fitted, digits)
    if point.se > 0 or (work.sse and point.se.is_zero()):
        yield from _both_intervals(sheet)
    if point.original is not None:
        name, middle, low, high, is_curved = point.original
        values = {"y": _predicted(sheet), "original": name}
        keys = ["predict.scale"]
        if all(each.is_finite() for each in (middle, low, high)) and low < high:
            keys += ["predict.turned_back", *["predict.median"] * is_curved]
            values |= {"fit": shown(middle, resolving(middle, high - low, 4))}
            values |= _ends(low, high, fewer=2)
        yield sheet.text(*keys, **values)
    if point.extrapolates:
        yield Callout(sheet.say("predict.extrapolates"), tone="warning")


def _where(sheet: Worksheet) -> Paragraph:
    point = sheet.point
    if not point.at:
        return sheet.text("predict.anywhere")
    settings = [
        f"{name} = {datum(Decimal(value)) if isinstance(value, float) else value}"
        for name, value in point.at.items()
    ]
    keys = ["predict.at"]
    if point.borrowed and sheet.work.given != "rows":
        keys.append("given.at_means")
    elif point.borrowed:
        keys.append("predict.chosen" if len(point.borrowed) == len(point.at) else "predict.filled")
    return sheet.text(
        *keys, y=_predicted(sheet), settings=some(settings, MOST_TERMS), names=point.borrowed
    )


def _predicted(sheet: Worksheet) -> str:
    """Any offset is added back, so it is the response itself."""
    return sheet.work.estimate.plan.formula.response.label


def _both_intervals(sheet: Worksheet) -> Blocks:
    work, point, alpha = sheet.work, sheet.point, sheet.work.question.alpha
    level, quantile = percent(1 - alpha, 10), _quantile(alpha / 2, point.df)
    se, t = r"\mathrm{se}(\hat{y}_0)", given(work.quantile(point.df))
    yield sheet.text("predict.mean", level=level)
    yield from _error_of_mean(sheet, se)
    formula = rf"\hat{{y}}_0 \pm {quantile} \cdot {se}"
    yield worked_interval(formula, point.fitted, t * point.se, *point.confidence)
    keys = ["predict.single", *["predict.unit_weight"] * sheet.is_weighted]
    yield sheet.text(*keys, *["predict.not_robust"] * work.is_robust, level=level)
    formula = rf"\hat{{y}}_0 \pm {quantile} \sqrt{{{MSE} + {se}^2}}"
    margin = t * root(given(work.mse) + square(point.se))
    yield worked_interval(formula, point.fitted, margin, *point.prediction)
    yield sheet.text(
        "predict.meaning",
        y=_predicted(sheet),
        level=level,
        **_ends(*point.confidence, fewer=3),
        **{f"one_{end}": value for end, value in _ends(*point.prediction, fewer=3).items()},
    )


def _error_of_mean(sheet: Worksheet, se: str) -> Blocks:
    work, point, sums = sheet.work, sheet.point, sheet.work.sums
    x, numbers = r"\mathbf{x}_0", given(0)
    if work.is_robust:
        if work.shape != "matrix":
            yield Equation(f"{x} = {sheet.vector(point.x.__getitem__)}")
        yield worked(se, rf"\sqrt{{{x}^\top {V} {x}}}", root(point.se**2), point.se)
        return
    if work.shape == "matrix":
        leverage = point.se**2 / work.mse
        yield stated("h_0", rf"{x}^\top {sheet.inverse} {x}", leverage)
        formula, numbers = r"\cdot h_0", given(leverage)
    elif work.shape == "line":
        spread = rf"\frac{{1}}{{{sheet.size}}} + \frac{{(x_0 - \bar{{x}})^2}}{{{SXX}}}"
        formula = rf"\cdot \left({spread}\right)"
        distance = square(given(point.x[1]) - sums.mean(1))
        numbers = given(1) / sums.weight + distance / sums.centred(1, 1)
    elif work.shape == "origin":
        formula = rf"\cdot \frac{{x_0^2}}{{{sheet.sum('x_i^2')}}}"
        numbers = square(point.x[0]) / sums.raw(0, 0)
    else:
        formula, numbers = rf"\cdot \frac{{1}}{{{sheet.size}}}", given(1) / sums.weight
    yield worked(se, rf"\sqrt{{{MSE} {formula}}}", root(given(work.mse) * numbers), point.se)
