"""The variance inflation factor."""

from slopewise.errors import FEW, some
from slopewise.features.explain.document.worksheet import SSE, SST, Blocks
from slopewise.features.topics.compute.inflation import InflatedColumn, Inflations
from slopewise.features.topics.document.sheet import TopicSheet, cell
from slopewise.inference.notes import HIGH_VIF
from slopewise.present.arithmetic import given, resolving, root, tex, worked
from slopewise.present.document import Callout, Equation, Math, Tabular, join

VIF = r"\mathrm{VIF}_j"


def variance_inflation(sheet: TopicSheet, work: Inflations) -> Blocks:
    one, formula = work.worked, sheet.estimate.plan.formula
    others = some([each.name for each in work.predictors if each is not one], FEW)
    yield sheet.step(1, "auxiliary")
    keys = ["vif.why", "vif.regress", *["vif.uncentred"] * (not formula.intercept)]
    yield sheet.text(*keys, name=one.name, others=others)
    yield Equation(f"{SST}_j &= {tex(one.sst)}", f"{SSE}_j &= {tex(one.sse)}")
    explained = given(1) - given(one.sse) / one.sst
    yield worked(
        "R_j^2", rf"1 - \frac{{{SSE}_j}}{{{SST}_j}}", explained, one.rsquared, _digits(one)
    )

    yield sheet.step(2, "vif")
    yield sheet.text("vif.tolerance")
    yield worked(VIF, r"\frac{1}{1 - R_j^2}", given(1) / (given(1) - one.rsquared), one.vif)
    yield worked(rf"\sqrt{{{VIF}}}", "", root(one.vif), one.vif.sqrt())
    yield sheet.text("vif.meaning", name=one.name, times=cell(one.vif.sqrt(), 3))

    yield sheet.step(3, "every_column")
    yield Tabular(
        [sheet.say("column.term"), Math("R_j^2"), sheet.say("column.tolerance"), "VIF"],
        (
            [each.name, cell(each.rsquared, _digits(each)), cell(1 / each.vif), cell(each.vif)]
            for each in work.predictors
        ),
    )
    high = some([each.name for each in work.predictors if each.vif > HIGH_VIF], FEW)
    said = [sheet.say("vif.high" if high else "vif.low", names=high, limit=int(HIGH_VIF))]
    if high and work.shares_variables:
        said.append(sheet.say("vif.by_design"))
    yield Callout(join(said), tone="warning" if high else "good")


def _digits(column: InflatedColumn) -> int:
    return resolving(column.rsquared, 1 / column.vif)
