"""The transformation of Prais and Winsten, which leaves only the new part of each error."""

from slopewise.estimators.prais_winsten import rho_of
from slopewise.features.explain.compute.sums import decimal
from slopewise.features.explain.document.worksheet import Blocks, Worksheet, cell_digits
from slopewise.present.arithmetic import shown
from slopewise.present.document import Cell, Equation


def transformation(sheet: Worksheet) -> Blocks:
    work, sample, j = sheet.work, sheet.work.sample, sheet.work.focus
    plan, rho = work.estimate.plan, shown(decimal(rho_of(work.estimate)), 6)
    yield sheet.text("serial.why")
    yield Equation(r"\varepsilon_t = \rho \, \varepsilon_{t-1} + u_t")
    yield sheet.text("serial.transform", *["serial.weighted"] * (plan.weights is not None))
    yield Equation(r"y_t^* &= y_t - \rho \, y_{t-1}", r"y_1^* &= \sqrt{1 - \rho^2} \, y_1")
    yield sheet.text("serial.gap")
    yield Equation(r"y_t^* = \sqrt{\frac{1 - \rho^2}{1 - \rho^{2d}}} \, (y_t - \rho^d \, y_{t-d})")
    yield sheet.text("serial.rho", rho=rho)
    yield Equation(r"\hat\rho = \frac{\sum e_t \, e_{t-1}}{\sum e_{t-1}^2}")
    yield sheet.text(*["serial.absorbed"] * bool(plan.formula.absorbed), "within.table")
    columns = [
        [row[-1] for row in sample.given],
        sample.y,
        [row[j] for row in sample.given],
        [row[j] for row in sample.x],
    ]
    digits = list(map(cell_digits, columns))

    def cells(i: int) -> list[Cell]:
        return [shown(column[i], own) for column, own in zip(columns, digits)]

    x = f"x_{{i{sheet.subscript(j)}}}"
    yield sheet.row_table(["y_i", "y_i^*", x, f"{x}^*"], cells, [], sheet.say("serial.order"))
    yield sheet.text("serial.then")
