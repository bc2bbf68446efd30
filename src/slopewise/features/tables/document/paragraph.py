"""The paragraph that reports a thesis table. It quotes the table's numbers, and claims no cause."""

import math
from collections.abc import Iterator

from slopewise.features.tables.compute.models import has_betas, meaning_of
from slopewise.features.tables.compute.rows import CoefficientRow
from slopewise.features.tables.document.foot import R2, F
from slopewise.features.tables.document.setting import TableSetting
from slopewise.features.tables.document.thesis import column_names
from slopewise.inference.collinearity import vif
from slopewise.inference.notes import HIGH_VIF
from slopewise.inference.standardised import standardised
from slopewise.language.inline import Symbol, join
from slopewise.language.numbers import count, degrees, fixed, percent
from slopewise.present.terms import listed

MOST_REPORTED = 12  # with more coefficients than this, only their number is given


def results_paragraph(table: TableSetting) -> str:
    """Report each model in turn, and then the coefficients of the last."""
    last = len(table.models) - 1
    sentences = []
    for place in range(last + 1):
        sentences += [*_on_step(table, place), *_on_model(table, place)]
    sentences += [*_on_coefficients(table, last), *_on_vif(table, last)]
    if sentences:
        sentences.append(table.say("text.level", alpha=percent(table.alpha)))
    return join(sentences)


def _verdict(table: TableSetting, p: float) -> str:
    return "significant" if p < table.alpha else "not_significant"


def _p(table: TableSetting, p: float) -> str:
    shown = table.p(p)
    return Symbol("p") + (" " if shown.startswith("<") else " = ") + shown


def _f(table: TableSetting, df: float, df_denom: float, value: float, p: float) -> str:
    return F + f"({count(df)}, {degrees(df_denom)}) = {table.statistic(value)}, " + _p(table, p)


def _on_model(table: TableSetting, place: int) -> Iterator[str]:
    model = table.models[place]
    estimate = model.estimate
    y = table.label.variable(estimate.plan.formula.response)
    name = model.name if table.models[1:] else table.say("text.alone")
    p = estimate.f_pvalue if estimate.df_model else math.nan
    if not math.isnan(p):
        test = _f(table, estimate.df_model, estimate.df_overall, estimate.fvalue, p)
        key = "text.within" if estimate.plan.formula.absorbed else "text.model"
        yield table.say(f"{key}.{_verdict(table, p)}", model=name, test=test)
    # A step's own sentence has its gain, so the share explained is given for the first and last.
    is_between = model.step is not None and place < len(table.models) - 1
    is_share = estimate.is_centred and has_betas(estimate) and not math.isnan(estimate.rsquared)
    if is_share and not is_between:
        rsquared = table.bounded(estimate.rsquared)
        share = fixed(100 * estimate.rsquared, len(rsquared.partition(".")[2]) - 2) + "%"
        values = {"r2": R2, "value": rsquared, "adjusted": table.bounded(estimate.rsquared_adj)}
        if estimate.plan.formula.offsets:
            y = table.say("text.less_offset", y=y)
        key = "explained" + "_with_effects" * bool(estimate.plan.formula.absorbed)
        yield table.say(f"text.{key}", model=name, y=y, share=share, **values)


def _on_step(table: TableSetting, place: int) -> Iterator[str]:
    step = table.models[place].step
    if step is None or math.isnan(step.source.p_value + step.rsquared_change):
        return
    before, after = (
        dict.fromkeys(map(table.label.term, (*formula.terms, *formula.absorbed)))
        for formula in (table.estimates[m].plan.formula for m in (place - 1, place))
    )
    added = [term for term in after if term not in before]
    is_listed = before.keys() < after.keys() and len(added) <= MOST_REPORTED
    source = step.source
    test = _f(table, source.df, step.df_denom, source.statistic, source.p_value)
    yield table.say(
        f"text.{'added' if is_listed else 'widened'}.{_verdict(table, source.p_value)}",
        model=table.models[place].name,
        terms=listed(added, table.lang) if is_listed else "",
        test="Δ" + R2 + f" = {table.bounded(step.rsquared_change)}, Δ" + test,
    )


def _on_coefficients(table: TableSetting, place: int) -> Iterator[str]:
    model = table.models[place]
    rows = [row for row in table.rows if row.parts and place in row.places]
    rows = [row for row in rows if not math.isnan(model.pvalues[row.places[place]])]
    if rows and table.models[1:]:
        yield table.say("text.last", model=model.name)
    if curves := dict.fromkeys(row.term for row in rows if row.is_of_spline):
        terms = [table.label.term(term) for term in curves if term]
        yield table.say("text.spline", terms=listed(terms, table.lang))
    rows = [row for row in rows if not row.is_of_spline]
    clear = [row for row in rows if model.pvalues[row.places[place]] < table.alpha]
    if len(rows) > MOST_REPORTED:
        yield table.say("text.counted", count=len(clear), total=len(rows))
        return
    yield from (_on_coefficient(table, place, row) for row in clear)
    if unclear := [row for row in rows if row not in clear]:
        quoted = [
            table.say("text.quoted", x=_name(table, row), test=_test(table, place, row))
            for row in unclear
        ]
        yield table.say("text.unclear", terms=quoted)
    if any(meaning_of(row, model.estimate) == "conditional" for row in rows):
        yield table.say("text.conditional")


def _on_coefficient(table: TableSetting, place: int, row: CoefficientRow) -> str:
    estimate, part = table.estimates[place], row.parts[0]
    meaning = meaning_of(row, estimate)
    values = {"y": table.label.variable(estimate.plan.formula.response), "x": _name(table, row)}
    if meaning == "difference":
        values |= {
            "x": table.label.variable(part.variable),
            "level": table.label.level(part),
            "reference": table.label.level(table.references[place][part.variable.label]),
        }
    key = "coefficient" if meaning == "conditional" else meaning
    sign = "positive" if estimate.params[row.places[place]] > 0 else "negative"
    return table.say(f"text.{key}.{sign}", test=_test(table, place, row), **values)


def _name(table: TableSetting, row: CoefficientRow) -> str:
    """A sentence has no heading above it, so a level comes with its factor."""
    (part, *others), label = row.parts, table.label
    if others or not part.is_level:
        return label.row(row)
    return table.say("text.group", x=label.variable(part.variable), level=label.level(part))


def _test(table: TableSetting, place: int, row: CoefficientRow) -> str:
    model, j = table.models[place], row.places[place]
    estimate = model.estimate
    if "beta" in column_names(table, place):
        size = f"β = {table.bounded(standardised(estimate)[j])}"
    else:
        size = Symbol("B") + f" = {table.in_units(estimate.params[j], model, j)}"
    t = Symbol("t") + f" = {table.statistic(estimate.tvalues[j])}"
    return join([size, t, _p(table, model.pvalues[j])], ", ")


def _on_vif(table: TableSetting, place: int) -> Iterator[str]:
    estimate = table.estimates[place]
    if "VIF" in column_names(table, place) and estimate.df_model > 1:
        largest = max(value for value in vif(estimate) if not math.isnan(value))
        key = "text.vif.low" if largest < HIGH_VIF else "text.vif.high"
        yield table.say(key, vif=table.statistic(largest), limit=int(HIGH_VIF))
