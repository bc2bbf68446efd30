"""Standard errors, by the formula that the fit really used."""

from decimal import Decimal

from slopewise.covariance.kind import Notation
from slopewise.errors import Note
from slopewise.features.explain.document.worksheet import BETA, MSE, SXX, Blocks, Worksheet
from slopewise.present.arithmetic import (
    DIGITS,
    fed,
    fewest_digits,
    given,
    reproduces,
    root,
    shown,
    square,
    worked,
)
from slopewise.present.document import Equation, Math

M, V = r"\mathbf{M}", r"\mathbf{V}"


def standard_errors(sheet: Worksheet) -> Blocks:
    work = sheet.work
    if not work.sse:
        yield sheet.text("errors.perfect")
        return
    yield sheet.text("errors.intro")
    yield from _sandwich(sheet) if work.is_robust else _classical(sheet)
    se, beta = work.se[work.focus], Math(sheet.beta(work.focus))
    key = "errors.meaning" if se.is_finite() else "errors.undefined"
    yield sheet.text(key, beta=beta, term=work.names[work.focus], se=shown(se, 5))


def _classical(sheet: Worksheet) -> Blocks:
    work, sums, mse = sheet.work, sheet.work.sums, given(sheet.work.mse)
    if work.shape == "line":
        sxx = sums.centred(1, 1)
        yield worked(sheet.se(1), rf"\sqrt{{\frac{{{MSE}}}{{{SXX}}}}}", root(mse / sxx), work.se[1])
        spread = rf"\frac{{1}}{{{sheet.size}}} + \frac{{\bar{{x}}^2}}{{{SXX}}}"
        numbers = root(mse * (given(1) / sums.weight + square(sums.mean(1)) / sxx))
        yield worked(
            sheet.se(0), rf"\sqrt{{{MSE} \cdot \left({spread}\right)}}", numbers, work.se[0]
        )
    elif work.shape == "matrix":
        yield Equation(rf"\mathrm{{Var}}({BETA}) = \sigma^2 {sheet.inverse}")
        yield sheet.text("errors.diagonal", inverse=Math(sheet.inverse))
        for j in _listed(sheet):
            formula = rf"\sqrt{{{MSE} \cdot c{_diagonal(sheet, j)}}}"
            yield worked(sheet.se(j), formula, root(mse * work.inverse(j, j)), work.se[j])
    else:
        under = sheet.size if work.intercept else sheet.sum("x_i^2")
        formula = rf"\sqrt{{\frac{{{MSE}}}{{{under}}}}}"
        yield worked(sheet.se(0), formula, root(mse / sums.raw(0, 0)), work.se[0])


def _listed(sheet: Worksheet) -> list[int]:
    return [sheet.work.focus] if sheet.is_elided else list(range(len(sheet.work.names)))


def _diagonal(sheet: Worksheet, j: int) -> str:
    index = sheet.subscript(j)
    return f"_{{{index}{',' * (len(index) > 1)}{index}}}"


def _sandwich(sheet: Worksheet) -> Blocks:
    work = sheet.work
    yield sheet.text("robust.sandwich", *["robust.diagonal"] * bool(sheet.w), weight=Math(sheet.w))
    if work.estimate.plan.formula.instrumented:
        has_leverage = work.estimate.covariance.needs_leverage
        yield sheet.text("stages.sandwich", *["stages.leverage"] * has_leverage)
    if work.estimate.df_absorbed:
        yield sheet.text("within.sandwich")
    yield Equation(f"{V} = {sheet.inverse} {M} {sheet.inverse}")
    yield from _meat(sheet)
    if not work.se[work.focus].is_finite():
        return
    digits = DIGITS if sheet.is_elided else _digits_to_multiply(sheet)
    yield sheet.text("robust.numbers" if digits else "robust.cancelled")
    yield sheet.matrix(sheet.inverse, work.inverse, digits or DIGITS)
    yield sheet.matrix(M, work.meat, digits or DIGITS)
    yield sheet.matrix(V, work.covariance)
    for j in _listed(sheet):
        if work.se[j].is_finite():
            formula = rf"\sqrt{{V{_diagonal(sheet, j)}}}"
            yield worked(sheet.se(j), formula, root(work.se[j] ** 2), work.se[j])


def _meat(sheet: Worksheet) -> Blocks:
    estimate = sheet.work.estimate
    f = "f_i " * (estimate.plan.frequencies is not None)
    w = "w_i " * sheet.is_weighted
    notation = Notation(estimate.nobs, sheet.work.counted, f, w, sheet.inverse)
    for part in estimate.covariance.formulas(notation):
        yield sheet.text(part.code, **part.values) if isinstance(part, Note) else Equation(*part)


def _digits_to_multiply(sheet: Worksheet) -> int | None:
    work, columns = sheet.work, range(len(sheet.work.names))

    def suffice(digits: int) -> bool:
        bread = [[fed(work.inverse(i, j), digits) for j in columns] for i in columns]
        meat = [[fed(work.meat(i, j), digits) for j in columns] for i in columns]

        def entry(i: int, j: int) -> Decimal:
            terms = (bread[i][a] * meat[a][b] * bread[b][j] for a in columns for b in columns)
            return sum(terms, Decimal(0))

        wanted = ((i, j, work.covariance(i, j)) for i in columns for j in columns[i:])
        return all(not v or reproduces(entry(i, j), v, DIGITS) for i, j, v in wanted)

    return fewest_digits(suffice)
