"""What a reader should know about a fit before trusting its table."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PureWindowsPath

import numpy as np

from slopewise.design.plan import Plan, variables_of
from slopewise.design.transforms.registry import bases_in
from slopewise.errors import FEW, Note, some
from slopewise.formula.terms import columns_in
from slopewise.inference.estimate import Estimate
from slopewise.inference.statistics import PROMISED_DIGITS
from slopewise.moments.census import Census

HIGH_VIF = 10.0  # the textbook threshold


def notes_of(estimate: Estimate) -> tuple[Note, ...]:
    found = [*notes_on_data(estimate), *estimate.notes()]
    found += [*_on_columns(estimate), *_on_fit(estimate), *notes_on_covariance(estimate)]
    return tuple(note for at, note in enumerate(found) if note not in found[:at])


def notes_on_covariance(estimate: Estimate) -> list[Note]:
    if estimate.sandwich is None or not estimate.sigma:
        return []
    found = [*estimate.sandwich.notes, *estimate.covariance.cautions(estimate.df_tests)]
    plan = estimate.plan
    if estimate.covariance.follows_order and plan.formula.absorbed and plan.timing is None:
        found.append(Note("absorbed.row_order"))
    return found


def notes_on_data(estimate: Estimate) -> list[Note]:
    """The notes that say which rows and formula were used."""
    census = estimate.moments.census
    return [*estimate.remarks, *notes_on_plan(estimate.plan), *census.notes, *notes_on_rows(census)]


def notes_on_plan(plan: Plan) -> Iterator[Note]:
    """How the columns were made: the definitions that were used, and each spline's knots."""
    yield from plan.preparation.only_for([*plan.columns, *plan.labels]).notes()
    for node, basis in bases_in(*[v.node for v in variables_of(plan.formula)]).items():
        if note := basis.note(plan.learned.get(node, ())):
            yield note


def without_folder(note: Note) -> Note:
    """Summaries and saved models are passed on, so their notes name a file but not its folder."""
    if "file" not in note.values:
        return note
    # Windows allows both kinds of slash, so its rules also read the paths of other systems.
    names = (PureWindowsPath(path).name for path in str(note.values["file"]).split(" … "))
    return Note(note.code, {**note.values, "file": " … ".join(names)})


def notes_on_rows(census: Census) -> Iterator[Note]:
    if census.incomplete:
        causes = [f"{name}: {count:,}" for name, count in census.gaps.items()]
        yield Note("fit.missing", {"count": census.incomplete, "causes": some(causes, FEW)})
    if census.weightless:
        yield Note("fit.zero_weight", {"count": census.weightless})


def _on_columns(estimate: Estimate) -> Iterator[Note]:
    plan, names, solution = estimate.plan, estimate.design.names, estimate.solution
    for name, kind in plan.kinds.items():
        if kind == "date":
            yield Note("fit.date", {"name": name})
    for factor, levels in zip(plan.factors, estimate.moments.layout):
        if len(levels.values) == 1:
            yield Note("fit.one_level", {"name": factor.label, "level": levels.names[0]})
    empty = [names[j] for j in solution.dropped if solution.norms[j] == 0]
    if empty:
        yield Note("fit.empty", {"names": some(empty, FEW)})
    redundant = [j for j in solution.dropped if solution.norms[j] > 0]
    if plan.formula.absorbed:
        if absorbed := [j for j in redundant if not solution.relation(j).any()]:
            yield Note("absorbed.determined", {"names": some([names[j] for j in absorbed], FEW)})
        redundant = [j for j in redundant if j not in absorbed]
    for j in redundant[:FEW]:
        key = "absorbed.collinear" if plan.formula.absorbed else "fit.collinear"
        yield Note(key, {"name": names[j], "relation": _relation(estimate, j)})
    if redundant[FEW:]:
        more = some([names[j] for j in redundant[FEW:]], FEW)
        yield Note("fit.more_collinear", {"names": more})
    if inflated := _inflated(estimate):
        values = {"names": some(list(inflated), FEW), "vif": max(inflated.values())}
        topic = "instruments" if plan.formula.instrumented else "fit"
        yield Note(f"{topic}.nearly_collinear", values)


def _on_fit(estimate: Estimate) -> Iterator[Note]:
    if estimate.total_length == 0:
        is_absorbed = estimate.plan.formula.absorbed
        key = "absorbed.constant_response" if is_absorbed else "fit.constant_response"
        yield Note(key, {"name": estimate.plan.formula.response.label})
    elif estimate.residual_length == 0:
        yield Note("fit.perfect")
    if not estimate.is_centred:
        yield Note("fit.uncentred")
    if estimate.digits < PROMISED_DIGITS:  # a covariance that is to blame has its own note
        digits = estimate.classical.digits
        if digits < PROMISED_DIGITS:
            yield Note("fit.few_digits", {"digits": int(digits)})


def _inflated(estimate: Estimate) -> dict[str, float]:
    """Predictors with a high VIF, but not those that the formula itself repeats, as x and x²."""
    plan, design = estimate.plan, estimate.design
    if not estimate.is_centred or estimate.df_model < 2:
        return {}
    reads = [columns_in(*[v.node for v in term.variables]) for term in plan.formula.terms]
    uses = Counter(name for names in reads for name in names)
    inflated = {}
    for term, names, span in zip(plan.formula.terms, reads, design.spans):
        if term in plan.formula.instrumented:  # weak instruments would look like collinearity
            continue
        if len(span) == 1 and not plan.factors_in(term) and all(uses[n] == 1 for n in names):
            raw = int(design.coding.source[np.searchsorted(design.coding.target, span[0])])
            vif = (estimate.unscaled_errors[span[0]] * estimate.centred_length(raw)) ** 2
            if vif > HIGH_VIF:
                inflated[design.names[span[0]]] = float(vif)
    return inflated


def _relation(estimate: Estimate, column: int) -> str:
    """What makes a column redundant, as text such as `total = a + b`."""
    names, parts = estimate.design.names, []
    for j, weight in enumerate(estimate.solution.relation(column)):
        if weight:
            size, is_constant = f"{abs(weight):.6g}", j == 0 and estimate.plan.formula.intercept
            text = size if is_constant else names[j] if size == "1" else f"{size}*{names[j]}"
            parts.append(f"{'-' if weight < 0 else '+'} {text}")
    text = " ".join(some(parts, FEW)).removeprefix("+ ")
    return f"{names[column]} = {'-' + text[2:] if text.startswith('- ') else text or 0}"
