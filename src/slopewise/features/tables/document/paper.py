"""Models side by side as journals print them, with each standard error under its coefficient."""

import math
from collections.abc import Iterator

from slopewise.features.tables.compute.rows import CoefficientRow
from slopewise.features.tables.document.foot import OWN, CellRow, specification_rows, statistic_rows
from slopewise.features.tables.document.setting import TableSetting
from slopewise.language.numbers import bracketed
from slopewise.present.document import MERGED, Tabular

STATISTICS = ("nobs", "rsquared", "rsquared_adj", OWN, "sigma", "f", "aic", "bic")


def paper_table(table: TableSetting) -> Tabular:
    responses = [table.label.variable(each.plan.formula.response) for each in table.estimates]
    above = [MERGED if now == last else now for last, now in zip([None, *responses], responses)]
    rows = [line for row in table.rows for line in _two_lines(table, row)]
    specification = specification_rows(table, with_classical=True)
    return Tabular(
        ["", *(model.name for model in table.models)],
        [*rows, *specification, *statistic_rows(table, STATISTICS)],
        align="l" + "r" * len(table.models),
        rules=[len(rows), len(rows) + len(specification)],
        footnotes=[table.say("standard_errors"), *table.footnotes()],
        groups=[table.say("row.response"), *above],
    )


def _two_lines(table: TableSetting, row: CoefficientRow) -> Iterator[CellRow]:
    above: CellRow = [table.label.row(row, "tables.intercept")]
    below: CellRow = [None]
    for place, model in enumerate(table.models):
        estimate, j = model.estimate, row.places.get(place)
        if j is None or math.isnan(estimate.params[j]):
            above.append(None if j is None else table.say("omitted"))
            below.append(None)
        else:
            coefficient = table.in_units(estimate.params[j], model, j)
            above.append(table.starred(coefficient, model.pvalues[j]))
            below.append(bracketed(table.in_units(estimate.bse[j], model, j)))
    yield from (above, below)
