"""How closely the model fits: residuals, the error variance, the analysis of variance and R²."""

from decimal import Decimal

from slopewise.features.explain.document.matrices import MOST_TERMS
from slopewise.features.explain.document.meaning import ROUND, direction
from slopewise.features.explain.document.worksheet import (
    BETA,
    MSE,
    SSE,
    SSR,
    SST,
    SXX,
    SXY,
    SYY,
    Blocks,
    Worksheet,
    X,
    Y,
    cell_digits,
    datum,
)
from slopewise.language.maths import tex_name, tex_number
from slopewise.language.numbers import Number, count, p_value, percent
from slopewise.present.arithmetic import (
    DIGITS,
    MOST_DIGITS,
    Calculation,
    WorkedStep,
    dot,
    given,
    resolving,
    root,
    shown,
    square,
    stated,
    step,
    tex,
    worked,
)
from slopewise.present.document import Cell, Equation, Math, Tabular

MSR = r"\mathrm{MSR}"


def residuals(sheet: Worksheet) -> Blocks:
    work, sample = sheet.work, sheet.work.sample
    unit = work.mse.sqrt() or max(map(abs, sample.y)) or Decimal(1)
    if work.estimate.plan.formula.instrumented:
        yield sheet.text("stages.residuals")
    yield sheet.text("residuals.intro")
    digits = resolving(sample.fitted[0], unit)
    if work.shape != "mean" and len(work.names) <= MOST_TERMS:
        formula = {"line": r"\hat\beta_0 + \hat\beta_1 x_1", "origin": r"\hat\beta_1 x_1"}
        yield worked(
            r"\hat{y}_1",
            formula.get(work.shape, rf"\mathbf{{x}}_1^\top {BETA}"),
            fitted_value(sheet, sample.x[0]),
            sample.fitted[0],
            digits,
        )
    first = given(sample.y[0]) - sample.fitted[0]
    yield worked("e_1", r"y_1 - \hat{y}_1", first, sample.residuals[0])
    yield _residual_table(sheet, unit)
    if work.shape in ("line", "origin") and len(sample.numbers) == work.estimate.moments.kept:
        place = unit.adjusted() - 2
        fitted, errors = (
            [_at(v, place) for v in each] for each in (sample.fitted, sample.residuals)
        )
        yield sheet.text("residuals.rounded", fitted=fitted, residuals=errors)
    yield sheet.text("residuals.meaning")


def fitted_value(sheet: Worksheet, x: list[Decimal]) -> Calculation:
    """β̂₀ + β̂₁x₁ + ..., with each coefficient before its value."""
    beta = sheet.work.beta
    calculation = given(beta[0]) if sheet.work.intercept else given(beta[0]) * x[0]
    for b, value in zip(beta[1:], x[1:]):
        calculation += given(b) * value
    return calculation


def _residual_table(sheet: Worksheet, unit: Decimal) -> Tabular:
    work, sample = sheet.work, sheet.work.sample
    rows = range(len(sample.numbers))
    squares = [sample.weight(i) * sample.residuals[i] ** 2 for i in rows]
    coarse = (unit * unit).adjusted() - 3

    def squares_follow(place: int) -> bool:
        redone = (sample.weight(i) * Decimal(_at(sample.residuals[i], place)) ** 2 for i in rows)
        return all(_at(a, coarse) == _at(b, coarse) for a, b in zip(redone, squares))

    start = unit.adjusted() - 4
    place = next(filter(squares_follow, range(start, start - 6, -1)), start)
    has_x = work.shape in ("line", "origin")

    digits = max(cell_digits(column) for column in (sample.y, [row[-1] for row in sample.x]))

    def cells(i: int) -> list[Cell]:
        given_values = [*sample.x[i][-1:] * has_x, sample.y[i]]
        found = _at(sample.fitted[i], place), _at(sample.residuals[i], place)
        return [*(datum(each, digits) for each in given_values), *found, _at(squares[i], coarse)]

    header = [*["x_i"] * has_x, "y_i", r"\hat{y}_i", "e_i", f"{sheet.w}e_i^2"]
    totals = [*[None] * (len(header) - 1), _at(work.sse, coarse)]
    return sheet.row_table(header, cells, totals, sheet.say("residuals.unrounded"))


def _at(value: Decimal, place: int) -> Number:
    """A value rounded at the digit worth 10^place, so that a column's points line up."""
    digits = value.adjusted() - place + 1
    if -12 <= place <= 6 and digits <= MOST_DIGITS:
        return Number(f"{value:z.{max(-place, 0)}f}", float(value))
    return shown(value, min(max(digits, 1), MOST_DIGITS))


def error_variance(sheet: Worksheet) -> Blocks:
    work, estimate = sheet.work, sheet.work.estimate
    is_least = estimate.can("sums_of_squares")
    yield sheet.text("error.sse" if is_least else "stages.sse")
    equation, redoable = _shortcut(sheet)
    if work.given == "rows":
        yield stated(SSE, sheet.sum("e_i^2"), work.sse)
    if work.given != "rows":
        yield sheet.text("given.sse")
        yield equation
    elif is_least and (redoable or (len(work.names) > MOST_TERMS and work.sse)):
        yield sheet.text("error.shortcut")
        yield equation
    elif is_least and work.sse:
        formula = Math(equation.steps[0].replace("&", ""))
        yield sheet.text("error.cancelled", formula=formula)
    df, less, key = given(estimate.nobs) - len(work.names), sheet.k, "error.df"
    if absorbed := estimate.df_absorbed:
        df, less, key = df - absorbed, f"{less} - a", "within.df"
    elif not is_least:
        key = "stages.df"
    yield sheet.text(key, k=len(work.names), a=absorbed, df=estimate.df_resid, less=Math(less))
    yield worked(MSE, rf"\frac{{{SSE}}}{{n - {less}}}", given(work.sse) / df, work.mse)
    yield worked(r"\hat\sigma", rf"\sqrt{{{MSE}}}", root(work.mse), work.mse.sqrt())
    meaning = "meaning" if estimate.plan.weights is None else "weighted_meaning"
    meaning = "serial_meaning" if estimate.plan.has_ar1_errors else meaning
    yield sheet.text(
        f"error.{meaning if work.sse else 'perfect'}",
        sse=shown(work.sse, 5),
        mse=shown(work.mse, ROUND),
        sigma=shown(work.mse.sqrt(), ROUND),
    )


def _shortcut(sheet: Worksheet) -> WorkedStep:
    work, sums = sheet.work, sheet.work.sums
    if work.shape == "line":
        explained = square(sums.centred(1, -1)) / sums.centred(1, 1)
        formula = rf"{SYY} - \frac{{{SXY}^2}}{{{SXX}}}"
        return step(SSE, formula, given(sums.centred(-1, -1)) - explained, work.sse)
    if work.shape == "matrix":
        formula = rf"{sheet.cross(Y, Y)} - {BETA}^\top {sheet.cross(X, Y)}"
        if len(work.names) > MOST_TERMS:
            return WorkedStep(stated(SSE, formula, work.sse), False)
        products = dot(work.beta, [sums.raw(j, -1) for j in range(len(work.names))])
        return step(SSE, formula, given(sums.raw(-1, -1)) - products.value(32), work.sse)
    over = sheet.sum("y_i" if work.intercept else "x_i y_i")
    under = sheet.size if work.intercept else sheet.sum("x_i^2")
    formula = rf"{sheet.sum('y_i^2')} - \frac{{({over})^2}}{{{under}}}"
    explained = square(sums.raw(0, -1)) / sums.raw(0, 0)
    return step(SSE, formula, given(sums.raw(-1, -1)) - explained, work.sse)


def anova(sheet: Worksheet) -> Blocks:
    work, estimate = sheet.work, sheet.work.estimate
    yield sheet.text("anova.centred" if estimate.has_constant else "anova.uncentred")
    definition = sheet.sum(r"(y_i - \bar{y})^2" if estimate.has_constant else "y_i^2")
    if work.shape == "matrix" and work.intercept:
        sums = work.sums
        shortcut = rf"{sheet.cross(Y, Y)} - \frac{{({sheet.sum('y_i')})^2}}{{{sheet.size}}}"
        numbers = given(sums.raw(-1, -1)) - square(sums.raw(0, -1)) / sums.weight
        yield worked(SST, f"{definition} = {shortcut}", numbers, work.sst)
    else:
        yield stated(SST, SYY if work.shape == "line" else definition, work.sst)
    yield worked(SSR, f"{SST} - {SSE}", given(work.sst) - work.sse, work.ssr)
    msr, f = work.ssr / estimate.df_model, work.f_test
    formula = rf"\frac{{{SSR}}}{{{estimate.df_model}}}"
    yield worked(MSR, formula, given(work.ssr) / estimate.df_model, msr)
    tested: list[Cell] = [None, None]
    if work.sse:
        yield worked("F", rf"\frac{{{MSR}}}{{{MSE}}}", given(msr) / work.mse, f.statistic)
        tested = [shown(f.statistic), p_value(f.p_value)]
    df_total = estimate.df_model + estimate.df_resid
    regression, residual, whole, *header = (
        sheet.say(f"anova.{key}")
        for key in ("regression", "residual", "total", "source", "ss", "df", "ms", "f", "p")
    )
    yield Tabular(
        header,
        [
            [regression, shown(work.ssr), count(estimate.df_model), shown(msr), *tested],
            [residual, shown(work.sse), count(estimate.df_resid), shown(work.mse), None, None],
            [whole, shown(work.sst), count(df_total), None, None, None],
        ],
        rules=[-1],
    )
    if work.is_robust and work.sse:
        wald = {"f": float(estimate.fvalue), "p": p_value(estimate.f_pvalue)}
        key = "anova.robust" + "_weighted" * sheet.is_weighted
        yield sheet.text(key if estimate.f_pvalue >= 0 else "anova.no_wald", **wald)
    elif work.sse:
        yield from _overall_test(sheet)


def _overall_test(sheet: Worksheet) -> Blocks:
    work, estimate, alpha = sheet.work, sheet.work.estimate, sheet.work.question.alpha
    df, f = (int(estimate.df_model), int(estimate.df_resid)), work.f_test
    yield sheet.text("anova.tests" + "_uncentred" * (not estimate.has_constant))
    if work.intercept or not estimate.has_constant:  # otherwise H₀ is not that they are zero
        betas = [sheet.beta(j, hat=False) for j in range(work.intercept, len(work.names))]
        betas = betas if len(betas) <= 4 else [*betas[:2], r"\cdots", betas[-1]]
        other = rf"{betas[0]} \ne 0"
        if betas[1:]:
            other = rf"\beta_j \ne 0 \quad {tex_name(sheet.say('anova.for_some'))}"
        yield Equation(f"H_0 &: {' = '.join(betas)} = 0", f"H_1 &: {other}")
    yield sheet.text("anova.critical", df1=df[0], df2=df[1], alpha=percent(alpha))
    yield Equation(f"F({tex_number(alpha)}; {df[0]}, {df[1]}) = {tex(f.critical)}")
    verdict = "significant" if f.p_value < alpha else "not_significant"
    yield sheet.text(f"anova.{verdict}", f=shown(f.statistic), alpha=percent(alpha))


def determination(sheet: Worksheet) -> Blocks:
    work, sums = sheet.work, sheet.work.sums
    if not work.sst:
        yield sheet.text("r2.undefined")
        return
    if work.shape == "line":
        spreads = root(given(sums.centred(1, 1)) * sums.centred(-1, -1))
        r = work.rsquared.sqrt().copy_sign(work.beta[1]) if work.rsquared else work.rsquared
        formula = rf"\frac{{{SXY}}}{{\sqrt{{{SXX} \cdot {SYY}}}}}"
        yield worked("r", formula, given(sums.centred(1, -1)) / spreads, r, _near_one(r))
        yield sheet.text(
            "r2.correlation", *["r2.weighted_r"] * sheet.is_weighted, f"r2.{direction(r)}"
        )
    whole = SYY if work.shape == "line" else SST
    digits, unexplained = _near_one(work.rsquared), given(work.sse) / work.sst
    yield worked(
        "R^2", rf"1 - \frac{{{SSE}}}{{{whole}}}", given(1) - unexplained, work.rsquared, digits
    )
    keys = ["r2.centred" if work.estimate.has_constant else "r2.uncentred"]
    keys += ["r2.weighted"] * sheet.is_weighted
    share = shown(100 * work.rsquared, digits - 3) + "%"
    yield sheet.text(*keys, *["r2.is_square"] * (work.shape == "line"), share=share)
    if work.shape == "matrix":
        yield from _adjusted(sheet)


def _adjusted(sheet: Worksheet) -> Blocks:
    work, estimate = sheet.work, sheet.work.estimate
    df_total = estimate.df_model + estimate.df_resid
    less = "(n - 1)" if estimate.has_constant else "n"
    adjusted = Decimal(float(estimate.rsquared_adj))
    yield worked(
        r"R^2_{\mathrm{adj}}",
        rf"1 - \frac{{{MSE}}}{{{SST} / {less}}}",
        given(1) - given(work.mse) / (given(work.sst) / df_total),
        adjusted,
        _near_one(adjusted),
    )
    yield sheet.text("r2.adjusted")


def _near_one(value: Decimal) -> int:
    """Digits enough that a close fit does not pass for a perfect one."""
    return min(12, max(DIGITS, resolving(value, 1 - abs(value)) - 1))
