"""The regression table of theses and APA papers. With several models, it is hierarchical."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from slopewise.features.tables.compute.models import has_betas
from slopewise.features.tables.compute.rows import CoefficientRow
from slopewise.features.tables.document.foot import OWN, CellRow, specification_rows, statistic_rows
from slopewise.features.tables.document.setting import TableSetting
from slopewise.inference.collinearity import vif
from slopewise.inference.standardised import standardised
from slopewise.language.inline import Symbol
from slopewise.language.numbers import Number, percent
from slopewise.numerics.lanes import Floats
from slopewise.present.document import MERGED, Cell, Tabular

ALONE = ("B", "SE", "beta", "t", "p", "tolerance", "VIF")
IN_STEPS = ("B", "SE", "beta", "t")  # and the last model's VIF
STATISTICS = (
    *("rsquared", "rsquared_adj", "rsquared_change", "f", "df", "f_change"),
    *(OWN, "durbin_watson", "nobs"),
)
INDENT = "\N{NO-BREAK SPACE}" * 3


class ModelColumn(NamedTuple):
    heading: str
    show: Callable[[int], Cell]  # the cell of the model's coefficient j


def thesis_table(table: TableSetting) -> Tabular:
    blocks = [[*_columns(table, place)] for place in range(len(table.models))]

    def across(cells: Sequence[Any]) -> list[Any]:
        """Each model's cell, merged over that model's columns."""
        wide = ([cell, *[MERGED] * (len(own) - 1)] for cell, own in zip(cells, blocks))
        return [cell for cells in wide for cell in cells]

    responses = [table.label.variable(each.plan.formula.response) for each in table.estimates]
    foot = [*specification_rows(table, with_classical=False), *statistic_rows(table, STATISTICS)]
    headed = {row.parts[0].variable.label for row in table.rows if _factor(row)}
    footnotes = [*_legend(table, responses), *table.footnotes(headed)]
    body = [*_body(table, blocks)]
    names = [model.name for model in table.models]
    return Tabular(
        [table.say("variable"), *(column.heading for own in blocks for column in own)],
        [*body, *([label, *across(cells)] for label, *cells in foot)],
        align="l" + "r" * sum(map(len, blocks)),
        rules=[len(body)],
        footnotes=footnotes,
        groups=["", *across(names)] if names[1:] else (),
    )


def column_names(table: TableSetting, place: int) -> list[str]:
    """Intervals are shown where a level other than 95% was asked for."""
    default = (
        ALONE if len(table.models) == 1 else IN_STEPS + ("VIF",) * (place == len(table.models) - 1)
    )
    names = table.layout.columns or default + ("CI",) * (table.alpha != 0.05)
    undefined = () if has_betas(table.estimates[place]) else ("beta", "tolerance", "VIF")
    return [name for name in names if name not in undefined] or ["B"]


def _columns(table: TableSetting, place: int) -> Iterator[ModelColumn]:
    model, names = table.models[place], column_names(table, place)
    estimate = model.estimate
    with_stars = next((name for name in ("t", "B", "beta") if name in names), None)

    def cell(name: str, values: Floats, show: Callable[[float], Number] | None, j: int) -> Cell:
        if math.isnan(estimate.params[j]):
            return table.say("omitted") if name == names[0] else None
        if math.isnan(values[j]):
            return None
        number = show(values[j]) if show else table.in_units(values[j], model, j)
        return table.starred(number, model.pvalues[j]) if name == with_stars else number

    for name in names:
        for heading, values, show in _contents(table, place, name):
            yield ModelColumn(heading, partial(cell, name, values, show))


def _contents(
    table: TableSetting, place: int, name: str
) -> Iterator[tuple[str, Floats, Callable[[float], Number] | None]]:
    """A column's heading, values and format. With no format, it is in the data's units."""
    estimate = table.estimates[place]
    match name:
        case "B":
            yield Symbol("B"), estimate.params, None
        case "SE":
            yield Symbol("SE"), estimate.bse, None
        case "beta":
            yield "β", standardised(estimate), table.bounded
        case "t":
            yield Symbol("t"), estimate.tvalues, table.statistic
        case "p":
            yield Symbol("p"), table.models[place].pvalues, table.p
        case "tolerance":
            yield table.say("tolerance"), 1 / vif(estimate), table.bounded
        case "VIF":
            yield "VIF", vif(estimate), table.statistic
        case "CI":
            tails = table.alpha / 2, 1 - table.alpha / 2
            for tail, limits in zip(tails, estimate.conf_int(table.alpha)):
                yield percent(tail), limits, None


def _factor(row: CoefficientRow) -> str | None:
    return row.parts[0].variable.label if row.is_dummy and len(row.parts) == 1 else None


def _body(table: TableSetting, blocks: Sequence[Sequence[ModelColumn]]) -> Iterator[CellRow]:
    """A factor's levels are set in under a row that names it and its reference level."""
    for factor, group in groupby(table.rows, _factor):
        rows = [*group]
        if factor:
            name, level = table.label.variable(rows[0].parts[0].variable), table.reference(factor)
            heading = table.say("with_reference", name=name, level=level) if level else name
            yield [heading, *(None for own in blocks for _ in own)]
        for row in rows:
            yield [
                INDENT + table.label.level(row.parts[0]) if factor else table.label.row(row),
                *(
                    column.show(row.places[place]) if place in row.places else None
                    for place, own in enumerate(blocks)
                    for column in own
                ),
            ]


def _legend(table: TableSetting, responses: Sequence[str]) -> Iterator[str]:
    yield table.say("response", names=table.by_model(responses))
    places = range(len(table.models))
    scaled = [table.estimates[m].plan.formula for m in places if has_betas(table.estimates[m])]
    if any("beta" in column_names(table, place) for place in places):
        yield table.say("betas", b=Symbol("B"))
    if any(formula.absorbed for formula in scaled):
        yield table.say("within")
    if not all(formula.spans_constant for formula in scaled):
        yield table.say("about_zero")
