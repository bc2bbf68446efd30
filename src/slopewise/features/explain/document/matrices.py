"""From the design matrix to the coefficients, for several predictors."""

from decimal import Decimal

from slopewise.features.explain.document.meaning import interaction, meaning
from slopewise.features.explain.document.sums import coefficient_digits
from slopewise.features.explain.document.worksheet import BETA, Blocks, Worksheet, X, Y, datum, grid
from slopewise.language.maths import tex_matrix, tex_name, tex_number
from slopewise.present.arithmetic import DIGITS, dot, fed, fewest_digits, reproduces, tex, worked
from slopewise.present.document import Equation

MOST_ROWS = 10  # of X, written in full
MOST_TERMS = 16  # of a sum, written in full


def products(sheet: Worksheet) -> Blocks:
    work, sample = sheet.work, sheet.work.sample
    size = work.estimate.moments.kept
    rows: list[int | None] = [*range(size)] if size <= MOST_ROWS else [0, 1, 2, None, -1]
    key = "serial.design" if work.estimate.plan.has_ar1_errors else "matrix.design"
    yield sheet.text(key if work.intercept else "matrix.design_no_constant")
    yield Equation(f"{X} = {grid(rows, sheet.places, lambda i, j: sample.x[i][j])}")
    yield Equation(f"{Y} = {grid(rows, [0], lambda i, _: sample.y[i])}")
    yield from cross_products(sheet)
    yield Equation(f"{sheet.cross(Y, Y)} = {tex_number(datum(work.sums.raw(-1, -1)))}")


def cross_products(sheet: Worksheet) -> Blocks:
    work, x = sheet.work, sheet.design
    yield sheet.text("matrix.products", *["matrix.elided"] * sheet.is_elided, k=len(work.names))
    digits = _digits_to_solve(sheet)
    yield sheet.matrix(sheet.cross(x, x), work.sums.raw, digits)
    yield Equation(f"{sheet.cross(x, Y)} = {sheet.vector(lambda i: work.sums.raw(i, -1), digits)}")


def coefficients(sheet: Worksheet) -> Blocks:
    work, focus = sheet.work, sheet.work.focus
    needed = None if sheet.is_elided else _digits_to_multiply(sheet)
    digits = needed or DIGITS
    yield sheet.text("matrix.solve")
    yield sheet.matrix(sheet.inverse, work.inverse, digits)
    estimates = tex_matrix(
        [r"\vdots" if j is None else tex(work.beta[j], coefficient_digits(sheet, j))]
        for j in sheet.places
    )
    steps = [f"{sheet.inverse} {sheet.cross(sheet.design, Y)}"]
    if needed:
        steps.append(f"{sheet.inverse} {sheet.vector(lambda i: work.sums.raw(i, -1), digits)}")
    yield Equation.chain(BETA, *steps, estimates)
    if not (needed or sheet.is_elided):
        yield sheet.text("matrix.cancelled")
    elif len(work.names) <= MOST_TERMS:
        yield sheet.text("matrix.one_row")
        row = dot(*_factors(sheet, focus))
        yield worked(sheet.beta(focus), "", row, work.beta[focus], coefficient_digits(sheet, focus))
    yield sheet.text("matrix.fitted")
    yield _fitted_equation(sheet)
    if work.estimate.plan.formula.absorbed or work.estimate.plan.formula.instrumented:
        yield sheet.text("stages.meaning" if sheet.design != X else "within.meaning")
        return
    if not (work.intercept and focus == 0):
        yield meaning(sheet, focus)
    yield from interaction(sheet)


def _factors(sheet: Worksheet, j: int) -> tuple[list[Decimal], list[Decimal]]:
    """Row j of (XᵀX)⁻¹, and Xᵀy."""
    work, columns = sheet.work, range(len(sheet.work.names))
    return [work.inverse(j, i) for i in columns], [work.sums.raw(i, -1) for i in columns]


def _digits_to_multiply(sheet: Worksheet) -> int | None:
    rows = [dot(*_factors(sheet, j)) for j in range(len(sheet.work.names))]
    return fewest_digits(lambda digits: _give_beta(sheet, [row.value(digits) for row in rows]))


def _digits_to_solve(sheet: Worksheet) -> int:
    """Digits with which the normal equations give the coefficients shown, to first order."""
    if sheet.is_elided:
        return DIGITS
    work, columns = sheet.work, range(len(sheet.work.names))

    def suffice(digits: int) -> bool:
        misfits = [
            fed(work.sums.raw(i, -1), digits)
            - sum(fed(work.sums.raw(i, j), digits) * work.beta[j] for j in columns)
            for i in columns
        ]
        moves = [sum(work.inverse(j, i) * misfits[i] for i in columns) for j in columns]
        return _give_beta(sheet, [beta + move for beta, move in zip(work.beta, moves)])

    return fewest_digits(suffice) or DIGITS


def _give_beta(sheet: Worksheet, redone: list[Decimal]) -> bool:
    """A coefficient of exactly 0 is exempt, since no rounded product comes to that."""
    return all(
        not beta or reproduces(value, beta, coefficient_digits(sheet, j))
        for j, (value, beta) in enumerate(zip(redone, sheet.work.beta))
    )


def _fitted_equation(sheet: Worksheet) -> Equation:
    work, terms = sheet.work, []
    for j in range(len(work.names)) if len(work.names) <= MOST_TERMS else sheet.places:
        if j is None:
            terms.append(r"+ \cdots")
            continue
        name = "" if work.intercept and j == 0 else rf" \, {tex_name(work.names[j])}"
        size = tex(abs(work.beta[j]), coefficient_digits(sheet, j))
        terms.append(f"{'-' if work.beta[j] < 0 else '+'} {size}{name}")
    each = 3 if max(map(len, terms)) < 30 else 2
    first, *further = (" ".join(terms[at : at + each]) for at in range(0, len(terms), each))
    return Equation(
        rf"\hat{{y}} &= {first.removeprefix('+ ')}", *(rf"&\quad {line}" for line in further)
    )
