"""From the table of sums to the coefficients, for a model with at most one predictor."""

from slopewise.features.effects.compute.meanings import meaning_of
from slopewise.features.explain.document.meaning import ROUND, direction, meaning
from slopewise.features.explain.document.worksheet import (
    SXX,
    SXY,
    SYY,
    Blocks,
    Worksheet,
    cell_digits,
    datum,
)
from slopewise.language.maths import tex_number
from slopewise.present.arithmetic import (
    Calculation,
    given,
    resolving,
    square,
    stated,
    step,
    tex,
    worked,
)
from slopewise.present.document import Equation, Math


def table(sheet: Worksheet) -> Blocks:
    work, sample = sheet.work, sheet.work.sample
    x = len(work.names) - 1
    # Each column multiplies some of a row's values. The response is at place -1.
    columns = {"x_i": [x], "y_i": [-1], "x_i^2": [x, x], "y_i^2": [-1, -1], "x_i y_i": [x, -1]}
    if work.shape == "mean":
        columns = {name: places for name, places in columns.items() if x not in places}
    elif work.shape == "origin":
        del columns["x_i"], columns["y_i"]
    totals = {
        name: work.sums.raw(*places) if len(places) == 2 else work.sums.raw(0, *places)
        for name, places in columns.items()
    }
    plain = {"x_i": x, "y_i": -1} if work.shape != "mean" else {"y_i": -1}
    if not sheet.w:
        plain = {name: place for name, place in plain.items() if name not in columns}

    digits = max(cell_digits(column) for column in (sample.y, [row[x] for row in sample.x]))

    def cells(row: int) -> list[str]:
        values = [*sample.x[row], sample.y[row]]
        products = [
            sample.weight(row) * values[places[0]] * (values[places[1]] if places[1:] else 1)
            for places in columns.values()
        ]
        return [
            datum(each, digits) for each in (*map(values.__getitem__, plain.values()), *products)
        ]

    yield sheet.text("sums.table")
    yield sheet.row_table(
        [*plain, *(sheet.w + name for name in columns)],
        cells,
        [*[None] * len(plain), *map(datum, totals.values())],
    )
    facts = [f"{sheet.sum(name)} &= {tex_number(datum(value))}" for name, value in totals.items()]
    if sheet.size != "n":
        facts.insert(0, f"{sheet.size} &= {tex_number(datum(work.sums.weight))}")
    yield Equation(f"n &= {work.estimate.nobs}", *facts)


def deviations(sheet: Worksheet) -> Blocks:
    sums, size = sheet.work.sums, sheet.size
    yield sheet.text("sums.weighted_means" if size != "n" else "sums.means")
    for name, j in (("x", 1), ("y", -1)):
        yield worked(
            rf"\bar{{{name}}}",
            rf"\frac{{{sheet.sum(name + '_i')}}}{{{size}}}",
            given(sums.raw(0, j)) / sums.weight,
            sums.mean(j),
            resolving(sums.mean(j), sums.deviation(j)),
        )
    yield sheet.text("sums.squares")
    dx, dy = r"(x_i - \bar{x})", r"(y_i - \bar{y})"
    sx, sy = sheet.sum("x_i"), sheet.sum("y_i")
    cancelled = []
    for symbol, i, j, definition, product, correction in (
        (SXX, 1, 1, f"{dx}^2", "x_i^2", f"({sx})^2"),
        (SYY, -1, -1, f"{dy}^2", "y_i^2", f"({sy})^2"),
        (SXY, 1, -1, dx + dy, "x_i y_i", f"({sx})({sy})"),
    ):
        both = square(sums.raw(0, i)) if i == j else given(sums.raw(0, i)) * sums.raw(0, j)
        equation, redoable = step(
            symbol,
            rf"{sheet.sum(product)} - \frac{{{correction}}}{{{size}}}",
            given(sums.raw(i, j)) - both / sums.weight,
            sums.centred(i, j),
        )
        if redoable:
            first = equation.steps[0].removeprefix(symbol)
            yield Equation(f"{symbol} &= {sheet.sum(definition)}", first, *equation.steps[1:])
        else:
            yield stated(symbol, sheet.sum(definition), sums.centred(i, j))
            cancelled += [Math(symbol)] if sums.centred(i, j) else []
    if cancelled:
        yield sheet.text("sums.cancelled", names=cancelled)
    way, found = direction(sums.centred(1, -1)), meaning_of(sheet.work.estimate, sheet.work.kept[1])
    if found.kind == "level" and way != "flat":
        yield sheet.text(f"sums.level_{way}", x=found.variable, this=found.level, base=found.base)
    elif not sheet.work.estimate.plan.factors:
        yield sheet.text(f"sums.{way}")


def coefficients(sheet: Worksheet) -> Blocks:
    work, sums = sheet.work, sheet.work.sums
    if work.shape == "line":
        yield from _algebra(sheet)
    yield sheet.text(f"solve.{work.shape}")
    if work.shape == "line":
        slope = given(sums.centred(1, -1)) / sums.centred(1, 1)
        yield _estimate(sheet, 1, rf"\frac{{{SXY}}}{{{SXX}}}", slope)
        intercept = given(sums.mean(-1)) - given(work.beta[1]) * sums.mean(1)
        yield _estimate(sheet, 0, r"\bar{y} - \hat\beta_1 \bar{x}", intercept)
    else:
        over = sheet.sum("y_i" if work.intercept else "x_i y_i")
        under = sheet.size if work.intercept else sheet.sum("x_i^2")
        quotient = given(sums.raw(0, -1)) / sums.raw(0, 0)
        yield _estimate(sheet, 0, rf"\frac{{{over}}}{{{under}}}", quotient)
    if work.shape == "mean":
        yield sheet.text("solve.is_weighted_mean" if sheet.is_weighted else "solve.is_mean")
        return
    yield sheet.text("solve.fitted_line")
    least = _round_digits(sheet)
    line = _line(sheet, *(max(least, coefficient_digits(sheet, j)) for j in (0, -1)))
    rough = _line(sheet, least, least)
    yield Equation(rf"\hat{{y}} &= {line}", *[rf"&\approx {rough}"] * (rough != line))
    yield meaning(sheet, len(work.names) - 1)
    found = meaning_of(work.estimate, work.kept[-1])
    if work.intercept and found.kind == "level":
        yield sheet.text("solve.base_intercept", x=found.variable, base=found.base)
    elif work.intercept:
        lowest, highest = work.estimate.range_of(work.kept[1])
        is_near = work.estimate.plan.factors or lowest <= 0 <= highest
        yield sheet.text("solve.intercept" if is_near else "solve.far_intercept")


def _algebra(sheet: Worksheet) -> Blocks:
    """The steps from the normal equations to the slope."""
    x, xx, y, xy = map(sheet.sum, ("x_i", "x_i^2", "y_i", "x_i y_i"))
    yield sheet.text("solve.divide", size=Math(sheet.size))
    yield Equation(r"b_0 = \bar{y} - b_1 \bar{x}")
    yield sheet.text("solve.substitute")
    yield Equation(
        rf"(\bar{{y}} - b_1 \bar{{x}}) {x} + b_1 {xx} &= {xy}",
        rf"b_1 \left({xx} - \bar{{x}} {x}\right) &= {xy} - \bar{{y}} {x}",
    )
    means = (Math(rf"\bar{{{v}}} = {total} / {sheet.size}") for v, total in zip("xy", (x, y)))
    yield sheet.text("solve.recognise", **dict(zip(("mean_x", "mean_y"), means)))
    yield Equation(rf"b_1 {SXX} = {SXY}")


def coefficient_digits(sheet: Worksheet, j: int) -> int:
    """How many digits place the coefficient within its standard error."""
    return resolving(sheet.work.beta[j], sheet.work.se[j])


def _estimate(sheet: Worksheet, j: int, formula: str, calculation: Calculation) -> Equation:
    digits = coefficient_digits(sheet, j)
    return worked(sheet.beta(j), formula, calculation, sheet.work.beta[j], digits)


def _round_digits(sheet: Worksheet) -> int:
    """The digits of the rounded line: few, but enough to pass through data far from zero."""
    work = sheet.work
    last = len(work.names) - 1
    rows = work.sample.x
    x = rows[0][last] if rows else (work.sums.raw(last, last) / work.sums.weight).sqrt()
    reach = max(abs(work.beta[0]), abs(work.beta[last] * x))
    spread = work.sums.deviation(-1) if work.intercept else reach
    return max(ROUND, resolving(reach, spread, ROUND) - 1)


def _line(sheet: Worksheet, intercept_digits: int, slope_digits: int) -> str:
    beta = sheet.work.beta
    if not sheet.work.intercept:
        return rf"{tex(beta[0], slope_digits)} \, x"
    sign = "-" if beta[1] < 0 else "+"
    return rf"{tex(beta[0], intercept_digits)} {sign} {tex(abs(beta[1]), slope_digits)} \, x"
