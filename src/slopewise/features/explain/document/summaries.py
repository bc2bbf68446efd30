"""Where a solution starts if it has no rows: the sums, or the correlations, that were given."""

from decimal import Decimal

from slopewise.features.explain.document.matrices import cross_products
from slopewise.features.explain.document.worksheet import SXX, SXY, SYY, Blocks, Worksheet, Y, datum
from slopewise.language.maths import tex_number
from slopewise.present.arithmetic import given, square, tex, worked
from slopewise.present.document import Equation


def raw_sums(sheet: Worksheet) -> Blocks:
    raw, x = sheet.work.sums.raw, len(sheet.work.names) - 1
    sums = {"x_i": (0, x), "y_i": (0, -1)} if sheet.work.intercept else {}
    sums |= {"x_i^2": (x, x), "y_i^2": (-1, -1), "x_i y_i": (x, -1)}
    yield sheet.text("given.sums")
    yield _facts(sheet, {sheet.sum(name): raw(*places) for name, places in sums.items()})


def centred_sums(sheet: Worksheet) -> Blocks:
    sums = sheet.work.sums
    means = {r"\bar{x}": sums.mean(1), r"\bar{y}": sums.mean(-1)}
    places = {SXX: (1, 1), SYY: (-1, -1), SXY: (1, -1)}
    if sheet.work.given == "deviations":
        yield sheet.text("given.deviations")
        yield _facts(sheet, means | {name: sums.centred(*at) for name, at in places.items()})
        return
    yield sheet.text("given.correlations")
    spreads = {"s_x": _sd(sheet, 1), "s_y": _sd(sheet, -1), "r": _correlation(sheet, 1, -1)}
    yield _facts(sheet, means | spreads)
    for (name, at), factors in zip(places.items(), ("s_x^2", "s_y^2", r"r \, s_x s_y")):
        yield _centred(sheet, name, factors, *at)


def products(sheet: Worksheet) -> Blocks:
    """For several predictors, which only correlations can give."""
    sums = sheet.work.sums
    if sheet.work.intercept:
        yield sheet.text("given.correlations", "given.one_pair", name=sheet.work.names[1])
        yield _centred(sheet, "S_{1y}", r"r_{1y} \, s_1 s_y", 1, -1)
        yield sheet.text("given.about_zero")
        numbers = given(sums.centred(1, -1)) + given(sums.weight) * sums.mean(1) * sums.mean(-1)
        yield worked(r"\sum x_{i1} y_i", r"S_{1y} + n \bar{x}_1 \bar{y}", numbers, sums.raw(1, -1))
    yield from cross_products(sheet)
    yield Equation(f"{sheet.cross(Y, Y)} = {tex(sums.raw(-1, -1), 10)}")


def _facts(sheet: Worksheet, values: dict[str, Decimal]) -> Equation:
    facts = (f"{name} &= {tex_number(datum(value))}" for name, value in values.items())
    return Equation(f"n &= {sheet.work.estimate.nobs}", *facts)


def _sd(sheet: Worksheet, j: int) -> Decimal:
    return (sheet.work.sums.centred(j, j) / (sheet.work.estimate.nobs - 1)).sqrt()


def _correlation(sheet: Worksheet, i: int, j: int) -> Decimal:
    centred = sheet.work.sums.centred
    return centred(i, j) / (centred(i, i) * centred(j, j)).sqrt()


def _centred(sheet: Worksheet, symbol: str, factors: str, i: int, j: int) -> Equation:
    df, a, b = given(sheet.work.estimate.nobs - 1), _sd(sheet, i), _sd(sheet, j)
    numbers = df * square(a) if i == j else df * _correlation(sheet, i, j) * a * b
    return worked(symbol, rf"(n - 1) \, {factors}", numbers, sheet.work.sums.centred(i, j))
