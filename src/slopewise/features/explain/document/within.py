"""The within transformation, which takes absorbed effects off every column."""

from decimal import Decimal

from slopewise.features.explain.document.worksheet import Blocks, Worksheet, cell_digits
from slopewise.present.arithmetic import shown
from slopewise.present.document import Cell, Equation


def transformation(sheet: Worksheet) -> Blocks:
    work, sample, j = sheet.work, sheet.work.sample, sheet.work.focus
    effects = [term.label for term in work.estimate.plan.formula.absorbed]
    keys = ["within.several" if effects[1:] else "within.one", *["within.weighted"] * bool(sheet.w)]
    yield sheet.text("within.why", *keys, effects=effects)
    x = f"x_{{i{sheet.subscript(j)}}}"
    own_y, own_x = r"\bar{y}_i", r"\bar" + x.replace("x", "{x}")
    left_y, left_x = r"\tilde{y}_i", r"\tilde" + x.replace("x", "{x}")
    yield Equation(f"{left_y} &= y_i - {own_y}", f"{left_x} &= {x} - {own_x}")
    yield sheet.text("within.table")
    pairs = [
        [(row[-1], y) for row, y in zip(sample.given, sample.y)],
        [(row[j], left[j]) for row, left in zip(sample.given, sample.x)],
    ]
    digits = [cell_digits([before for before, _ in column]) for column in pairs]

    def parts(before: Decimal, after: Decimal, digits: int) -> list[Cell]:
        return [shown(value, digits) for value in (before, before - after, after)]

    def cells(i: int) -> list[Cell]:
        return [cell for column, own in zip(pairs, digits) for cell in parts(*column[i], own)]

    header = ["y_i", own_y, left_y, x, own_x, left_x]
    yield sheet.row_table(header, cells, [None, None, "0"] * 2, sheet.say("within.total"))
    yield sheet.text("within.then")
