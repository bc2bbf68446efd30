"""The restrictions that a user asks to test, checked against what the fit can estimate."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from slopewise.design.coding import columns_at_named_bases
from slopewise.errors import FEW, FormulaError, ModelError, OptionError, some
from slopewise.formula.hypothesis import Hypothesis, named, parse_hypothesis
from slopewise.formula.parse import parse
from slopewise.inference.estimate import Estimate
from slopewise.inference.restrictions import CANCELLED, combinations_in
from slopewise.numerics.gram import Indices


def hypothesis_of(
    estimate: Estimate, text: str | Sequence[str] | None, terms: str | Sequence[str] | None = None
) -> Hypothesis:
    """Read restrictions such as "x = 1", "x > 0" or "a = 0, b = c", or else whole terms."""
    asked = terms if text is None else text
    parts = [asked] if isinstance(asked, str) else asked
    is_text = isinstance(parts, list | tuple) and all(isinstance(each, str) for each in parts)
    if not (is_text and parts) or (text is not None and terms is not None):
        raise OptionError("hypothesis.not_given")
    if text is None:
        return _terms_are_zero(estimate, parts)
    hypothesis = parse_hypothesis(", ".join(parts), estimate.names, estimate.params)
    _check_estimable(estimate, hypothesis, estimate.dropped)
    return hypothesis


def _terms_are_zero(estimate: Estimate, terms: Sequence[str]) -> Hypothesis:
    """A dropped column of these terms adds nothing to the others, and needs no restriction."""
    names, dropped = estimate.names, estimate.dropped
    spans = {term.label: span for term, span in estimate.spans.items()}
    columns: list[int] = []
    for typed in terms:
        if len(found := named(typed, tuple(spans)) or _as_printed(estimate, typed, spans)) == 1:
            columns += spans[found[0]]
        elif len(found := named(typed, names)) == 1:
            columns.append(names.index(found[0]))
        elif found := [*filter(re.compile(re.escape(typed).replace(r"\*", ".*")).fullmatch, names)]:
            columns += map(names.index, found)
        else:
            raise OptionError("hypothesis.no_term", name=typed, terms=some(list(spans), FEW))
    tested = [j for j in dict.fromkeys(columns) if j not in dropped]
    if not tested:
        raise ModelError("hypothesis.no_columns", terms=list(terms))
    restrictions = tuple(f"{names[j]} = 0" for j in tested)
    hypothesis = Hypothesis(np.eye(len(names))[tested], np.zeros(len(tested)), "=", restrictions)
    _check_estimable(estimate, hypothesis, np.setdiff1d(dropped, columns))
    return hypothesis


def _as_printed(estimate: Estimate, typed: str, labels: Collection[str]) -> list[str]:
    """The label of a term that is typed as in the formula: ns(x, 3) prints as ns(x, df=3)."""
    formula, plan = estimate.plan.formula, estimate.plan
    with suppress(FormulaError):
        terms = parse(f"{formula.response.source} ~ {typed}", (*plan.columns, *plan.labels)).terms
        return [term.label for term in terms if len(terms) == 1 and term.label in labels]
    return []


def _check_estimable(estimate: Estimate, hypothesis: Hypothesis, dropped: Indices) -> None:
    """Refuse a restriction whose value depends on which redundant column was dropped."""
    solution, names = estimate.solution, estimate.names
    # A base level that the formula names is zero by the user's choice, as in an event study.
    bases = columns_at_named_bases(estimate.plan, estimate.layout)
    dropped = np.setdiff1d(dropped, [j for j in bases if not hypothesis.matrix[:, j].any()])
    if not len(dropped):
        return
    relations = combinations_in(solution)[:, dropped]
    on_kept, on_dropped = hypothesis.matrix[:, solution.kept], hypothesis.matrix[:, dropped]
    tolerance = CANCELLED * np.abs(on_kept) @ np.abs(relations)
    faults = np.argwhere(np.abs(on_dropped - on_kept @ relations) > tolerance)
    if not len(faults):
        return
    row, at = faults[0]
    label, name = hypothesis.labels[row], names[dropped[at]]
    partners = [names[j] for j in solution.kept[relations[:, at] != 0]]
    if not partners:
        raise ModelError("hypothesis.empty_column", label=label, name=name)
    raise ModelError("hypothesis.inestimable", label=label, name=name, partners=some(partners, FEW))
