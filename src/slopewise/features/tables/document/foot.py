"""The rows under the coefficients, each a label and then one cell for each model."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from slopewise.errors import Note, check_choice, some
from slopewise.features.tables.compute.models import TabledModel
from slopewise.features.tables.document.setting import TableSetting
from slopewise.formula.terms import Term
from slopewise.inference.estimate import Estimate, Statistic
from slopewise.language.catalogue import say
from slopewise.language.inline import Symbol, Text
from slopewise.language.numbers import Number, count, degrees, fixed
from slopewise.present.document import Cell
from slopewise.present.estimates import STATISTIC_FORMATS, covariance_name

CellRow = list[Cell]
OWN = "estimator"  # stands for all the statistics that the estimators add
R2, F = Symbol("R") + "²", Symbol("F")


def specification_rows(table: TableSetting, with_classical: bool) -> list[CellRow]:
    """What each model holds beside the coefficients shown, and how it was fitted."""
    label, estimates = table.label, table.estimates

    def row(key: str, show: Callable[[Estimate], Cell]) -> CellRow:
        return [table.say(f"row.{key}"), *map(show, estimates)]

    def terms(listed: Iterable[Term]) -> str:
        return ", ".join(some(map(label.term, listed)))

    def clusters(estimate: Estimate) -> Cell:
        counts = [*map(count, estimate.covariance.details.get("clusters", ()))]
        return counts[0] if len(counts) == 1 else "; ".join(counts)

    def errors(estimate: Estimate) -> str:
        name, lags = covariance_name(estimate, table.lang), estimate.covariance.reach
        return name if lags is None else table.say("with_lags", name=name, lags=lags)

    rows = [*_inclusions(table), row("offset", lambda e: terms(_offsets(e)))]
    if any(_method(estimate) != "ols" for estimate in estimates):
        rows.append(row("estimator", lambda e: table.say(f"method.{_method(e)}")))
    rows += [
        row("instrumented", lambda e: terms(e.plan.formula.instrumented)),
        row("instruments", lambda e: terms(e.plan.formula.instruments)),
        row("weights", lambda e: e.plan.weights and label.column(e.plan.weights)),
        row("frequencies", lambda e: e.plan.frequencies and label.column(e.plan.frequencies)),
    ]
    if with_classical or any(estimate.covariance.is_robust for estimate in estimates):
        rows.append(row("errors", errors))
    rows += [
        row("cluster", lambda e: "; ".join(map(label.column, _clustered_by(e)))),
        row("clusters", clusters),
    ]
    return _filled(rows)


def _filled(rows: Iterable[CellRow]) -> list[CellRow]:
    return [row for row in map(without_undefined, rows) if any(row[1:])]


def without_undefined(row: Iterable[Cell]) -> CellRow:
    """A table to publish leaves a blank where a statistic does not exist."""
    return [None if isinstance(cell, Number) and math.isnan(cell.value) else cell for cell in row]


def _offsets(estimate: Estimate) -> list[Term]:
    return [Term((offset,)) for offset in estimate.plan.formula.offsets]


def _clustered_by(estimate: Estimate) -> Sequence[str]:
    return estimate.covariance.details.get("cluster", ())


def _method(estimate: Estimate) -> str:
    if estimate.plan.formula.instrumented:
        return "two_stage"
    return "prais_winsten" if estimate.plan.errors == "AR1" else "ols"


def _inclusions(table: TableSetting) -> Iterator[CellRow]:
    """Yes or no: the controls that are not shown, and each effect, absorbed or as dummies."""

    def answers(models: set[int]) -> Iterator[str]:
        return (table.say("yes" if m in models else "no") for m in range(len(table.models)))

    if table.controls:
        yield [table.say("row.controls"), *answers({m for r in table.controls for m in r.places})]
    effects: dict[frozenset[str], tuple[Term, set[int]]] = {}
    found = [(row.term, model) for row in table.hidden_dummies for model in row.places if row.term]
    found += [(t, m) for m, each in enumerate(table.estimates) for t in each.plan.formula.absorbed]
    for term, model in found:
        key = frozenset(variable.label for variable in term.variables)
        effects.setdefault(key, (term, set()))[1].add(model)
    for row in table.rows:  # A model that shows its dummies has the effect too.
        if row.is_dummy and row.term_key in effects:
            effects[row.term_key][1].update(row.places)
    for term, models in effects.values():
        yield [table.say("row.effects", name=table.label.term(term)), *answers(models)]


def statistic_rows(table: TableSetting, default: Sequence[str]) -> list[CellRow]:
    """The statistics that the user chose, or else the default ones, if any model has them."""
    chosen = default if table.layout.statistics is None else table.layout.statistics
    # Some take a pass over the data, so only those that were chosen are worked out.
    rows = {
        name: [[label, *map(show, table.models)]] if name in chosen else []
        for name, label, show in _statistics(table)
    }
    own: dict[str, CellRow] = {}
    kinds: dict[str, list[CellRow]] = {}  # so that all the first-stage Fs stand together
    for place, estimate in enumerate(table.estimates, 1):
        for statistic in estimate.statistics():
            if (label := _heading(table, statistic.label)) not in own:
                own[label] = [label, *[None] * len(table.models)]
                kinds.setdefault(_name(statistic.label), []).append(own[label])
            own[label][place] = _shown(table, statistic)
    rows |= kinds | {OWN: [row for kind in kinds.values() for row in kind]}
    return _filled(row for name in chosen for row in rows[name])


def check_statistics(table: TableSetting) -> None:
    if table.layout.statistics:
        own = (_name(each.label) for estimate in table.estimates for each in estimate.statistics())
        known = tuple(dict.fromkeys([*(name for name, _, _ in _statistics(table)), OWN, *own]))
        for name in table.layout.statistics:
            check_choice("statistics", name, known)


def _heading(table: TableSetting, label: Note) -> str:
    """A statistic of one column, such as a first-stage F, calls it by its label."""
    values = dict(label.values)
    for row in table.all_rows:
        if label.values.get("name") in row.names:
            values["name"] = table.label.row(row)
    heading = say(table.lang, label.code, **values)
    return Text(
        *(Symbol(p) if p in ("R", "F") else p for p in re.split(r"\b(R(?=²)|F(?=:))", heading))
    )


def _name(label: Note) -> str:
    """The name that chooses a statistic, such as first_stage_f. It ends the key of its label."""
    return str(label.values.get("check", label).code.rpartition(".")[2])


def _shown(table: TableSetting, statistic: Statistic) -> Cell:
    formats = {"fixed": table.bounded, "significant": table.statistic, "p_value": table.p}
    return (STATISTIC_FORMATS | formats)[statistic.style](statistic.value)


def _statistics(table: TableSetting) -> Iterator[tuple[str, str, Callable[[TabledModel], Cell]]]:
    def of_test(show: Callable[[Estimate], Cell]) -> Callable[[TabledModel], Cell]:
        return lambda model: show(model.estimate) if model.estimate.df_model else None

    def criterion(name: str) -> Callable[[TabledModel], Cell]:
        return lambda m: (
            fixed(getattr(m.estimate, name), 1) if m.estimate.can("likelihood") else None
        )

    def f_change(model: TabledModel) -> Cell:
        source = model.step and model.step.source
        return source and table.starred(table.statistic(source.statistic), source.p_value)

    def durbin_watson(model: TabledModel) -> Cell:
        sums = model.fit.residual_sums
        return None if sums is None else table.statistic(sums.durbin_watson)

    wald = " (Wald)" * all(estimate.covariance.is_robust for estimate in table.estimates)
    yield "nobs", Symbol("N"), lambda m: count(m.estimate.nobs)
    yield "rsquared", R2, lambda m: table.bounded(m.estimate.rsquared)
    adjusted = table.say("row.rsquared_adj", r2=R2)
    yield "rsquared_adj", adjusted, lambda m: table.bounded(m.estimate.rsquared_adj)
    yield "rsquared_change", "Δ" + R2, lambda m: m.step and table.bounded(m.step.rsquared_change)
    yield "sigma", say(table.lang, "summary.sigma"), lambda m: table.spread(m.estimate.sigma)
    yield "f", F + wald, of_test(lambda e: table.starred(table.statistic(e.fvalue), e.f_pvalue))
    yield "df", Symbol("df"), of_test(lambda e: f"{e.df_model}, {degrees(e.df_overall)}")
    yield "f_pvalue", Symbol("p"), of_test(lambda e: table.p(e.f_pvalue))
    yield "f_change", "Δ" + F + wald, f_change
    yield "durbin_watson", "Durbin-Watson", durbin_watson
    yield "aic", "AIC", criterion("aic")
    yield "bic", "BIC", criterion("bic")
