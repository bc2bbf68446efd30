"""The two stages of a fit with instruments."""

from decimal import Decimal

from slopewise.estimators.instrumented.estimate import TwoStage
from slopewise.features.explain.compute.sums import WorkedSums, decimal
from slopewise.features.explain.document.matrices import MOST_TERMS, coefficients, cross_products
from slopewise.features.explain.document.worksheet import (
    BETA,
    Blocks,
    Worksheet,
    X,
    Y,
    grid,
    with_gaps,
)
from slopewise.features.first_stage.document import first_stage_blocks
from slopewise.present.arithmetic import DIGITS, dot, worked
from slopewise.present.document import Equation, Math

Z, PI = r"\mathbf{Z}", r"\hat{\boldsymbol{\pi}}"
MOST_STAGES = 3  # that are worked in full
MOST_INSTRUMENTS = 4  # of a matrix that is written in full


def first_stage(sheet: Worksheet) -> Blocks:
    work, estimate = sheet.work, sheet.work.estimate
    assert isinstance(estimate, TwoStage)
    stages = estimate.stages
    names = [stages.instrument_names[j] for j in stages.kept_instruments]
    size = len(names)
    places = with_gaps(range(size) if size <= MOST_INSTRUMENTS else [0, size - 2, size - 1])
    listed = ["..." if j is None else names[j] for j in places]
    instrumented = [estimate.names[j] for j in stages.instrumented]
    yield sheet.text("stages.why", "stages.instruments", names=instrumented, instruments=listed)
    if sheet.w:
        yield sheet.text("squares.diagonal", weight=Math(sheet.w))
    for at, column in enumerate(stages.instrumented[:MOST_STAGES]):
        solution = stages.first_stage(column).solved()
        sums = WorkedSums(estimate, solution)
        slopes = [*map(decimal, solution.coefficients[solution.kept])]
        if not at:
            yield Equation(f"{sheet.cross(Z, Z)} = {grid(places, places, sums.raw, DIGITS + 2)}")
        j = work.names.index(instrumented[at])
        yield sheet.text("stages.one", name=instrumented[at])
        yield from _one_stage(sheet, j, places, [sums.raw(i, -1) for i in range(size)], slopes)
    if estimate.findings is not None:
        yield sheet.text("stages.tables")
        yield from first_stage_blocks(estimate, estimate.findings, work.question.alpha, sheet.lang)


def _one_stage(
    sheet: Worksheet, j: int, places: list[int | None], products: list[Decimal], pi: list[Decimal]
) -> Blocks:
    index = sheet.subscript(j)
    with_x = sheet.cross(Z, rf"\mathbf{{x}}_{{{index}}}")
    yield Equation(f"{with_x} = {grid(places, [0], lambda i, _: products[i], DIGITS + 2)}")
    solved = f"({sheet.cross(Z, Z)})^{{-1}} {with_x}"
    yield Equation.chain(PI, solved, grid(places, [0], lambda i, _: pi[i]))
    if len(pi) <= MOST_TERMS:
        z = sheet.work.sample.instruments[0]
        fitted = sum((a * b for a, b in zip(pi, z)), Decimal(0))
        yield sheet.text("stages.first_row")
        yield worked(rf"\hat{{x}}_{{1{index}}}", rf"\mathbf{{z}}_1^\top {PI}", dot(pi, z), fitted)


def second_stage(sheet: Worksheet) -> Blocks:
    fitted = sheet.design
    yield sheet.text("stages.second")
    yield Equation(
        f"{fitted} &= {Z}({sheet.cross(Z, Z)})^{{-1}} {sheet.cross(Z, X)}",
        f"{sheet.cross(fitted, fitted)}{BETA} &= {sheet.cross(fitted, Y)}",
    )
    yield from cross_products(sheet)
    yield from coefficients(sheet)
